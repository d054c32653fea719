//! The command line.

mod agents;
mod custodian;
mod people;

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};
use dda_agents::hosts::Host;
use dda_record::guard::Guard;
use dda_workflow::Gate;
use serde_json::Value;

pub use agents::{GuardsCommand, RoleArgs};
pub use custodian::{CustodianArgs, OwnFile, ReleaseCommand};
pub use people::{ApproveArgs, ApproverCommand, Artifact, CorrectArgs, ReviewCommand};

/// Make a data analysis provable: lock the question, run it sealed, replay it bit for bit.
#[derive(Parser)]
#[command(
    name = "dda",
    version,
    after_help = "\
Example:
  dda init study --data visits.csv --code analysis.ipynb --question \"Did it help?\" --seen none
  cd study && dda go
  dda export ../study.zip
  dda status                           # always gives the command to run next

Exit codes: 0 fine; 1 a check or a variant failed, or the step was refused;
2 bad usage or unreadable input; 3 waiting for a person; 4 the evidence was altered; 5 verify could not check everything."
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    /// The folder of the analysis [default: the nearest one upward]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    pub workdir: Option<PathBuf>,
    /// Print one JSON object on stdout, also on failure
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    /// If the step needs a person, wait for them and go on, for up to this many seconds [default: a day]
    #[arg(long, global = true, value_name = "SECONDS", num_args = 0..=1, require_equals = true, default_missing_value = "86400", help_heading = "Global options")]
    pub wait: Option<u64>,
}

#[derive(Clone, clap::Args)]
pub struct Place {
    /// The folder of the analysis, like --workdir
    pub dir: Option<PathBuf>,
}

#[derive(Clone, Subcommand)]
pub enum Command {
    /// Begin an analysis, and a git repository if there is none
    #[command(
        after_help = "Example:\n  dda init study --data visits.csv --code analysis.ipynb --question \"Did it help?\" --seen none\n  dda init checkout-test\n  dda init --example demo\n  dda init --example=python demo"
    )]
    Init {
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        own: OwnFiles,
        /// Fill it with a small synthetic analysis. `auto` is SQL if that engine is here, and else Rust; `paper` has models, and `luck` a shuffle test
        #[arg(long, value_name = "LANGUAGE", num_args = 0..=1, require_equals = true, default_missing_value = "auto", conflicts_with_all = ["data", "code", "question", "seen"])]
        example: Option<Example>,
    },
    /// Rehearse, lock, profile, run, test and report, as far as that needs no person. It is safe to repeat
    #[command(after_help = "Example:\n  dda go")]
    Go {
        #[command(flatten)]
        place: Place,
        /// Go on with code whose rehearsal fell short by the fault of the made-up values
        #[arg(long)]
        anyway: bool,
    },
    /// Begin the next round of this analysis: the same plan and code, on new data
    #[command(
        after_help = "Example:\n  dda repeat ../february --data orders=../exports/february.csv\n  dda repeat ../february"
    )]
    Repeat {
        /// A new folder for that round
        dir: PathBuf,
        /// The new files of a source [default: the same paths, or the same query asked again]
        #[arg(long, value_name = "[ALIAS=]PATH", num_args = 1..)]
        data: Vec<String>,
    },
    /// Show the files, columns, types and row count of a source, and no values
    #[command(after_help = "Example:\n  dda meta orders\n  dda meta orders --levels arm")]
    Meta {
        /// The source [default: all in the config]
        alias: Option<String>,
        /// Also list the few labels of this category column. That is journaled, and is no look
        #[arg(long, value_name = "COL", requires = "alias")]
        levels: Vec<String>,
    },
    /// Try a variant on made-up data. It is no try, and nothing is frozen
    #[command(after_help = "Example:\n  dda rehearse variants/baseline.sql")]
    Rehearse(RehearseArgs),
    /// Write the made-up data as files, for work in any other tool. Nothing is recorded
    #[command(after_help = "Example:\n  dda synthetic ../made-up")]
    Synthetic {
        /// A new or empty folder
        folder: PathBuf,
    },
    /// Fix the question, the plan and the data, and commit them
    #[command(
        after_help = "Example:\n  dda lock\n  dda lock --amend \"add a variant without refunds\""
    )]
    Lock {
        #[command(flatten)]
        place: Place,
        /// Replace the lock, for this reason. After a look at the data it is labelled post-data
        #[arg(long, value_name = "REASON")]
        amend: Option<String>,
    },
    /// Bind the sources that did not exist yet at the lock
    #[command(after_help = "Example:\n  dda snapshot")]
    Snapshot(Place),
    /// Describe each column of the locked data, and check the spec's `expect`. This is a look
    #[command(after_help = "Example:\n  dda profile")]
    Profile {
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        limits: LimitArgs,
    },
    /// Run a variant on the locked snapshot, and record it
    #[command(after_help = "Example:\n  dda run --all\n  dda run variants/baseline.sql\n  \
        dda run baseline --param trim=0.01 --why \"one huge order\"\n  \
        dda run --variant baseline-2 variants/baseline.sql --supersedes baseline")]
    Run(RunArgs),
    /// Run each cell of the spec's `grid` that has not been run, on all cores
    #[command(after_help = "Example:\n  dda grid\n  dda grid baseline")]
    Grid {
        /// One planned variant [default: all that have a grid]
        variant: Option<String>,
        #[command(flatten)]
        limits: LimitArgs,
    },
    /// Make the spec's shuffle test: run every try again on shuffled data, to see what luck gives
    #[command(after_help = "Example:\n  dda test")]
    Test(Place),
    /// Render answer.md into reports/, with every number traced to its run
    #[command(after_help = "Example:\n  dda report\n  dda report --copy paper.docx")]
    Report {
        #[command(flatten)]
        place: Place,
        /// Also have pandoc write it to this .docx, .odt or .pdf file
        #[arg(long, value_name = "FILE")]
        copy: Option<PathBuf>,
    },
    /// Write one file with which a stranger can verify the analysis
    #[command(
        after_help = "Example:\n  dda export ../analysis.zip\n  dda export ../analysis.zip --no-data"
    )]
    Export {
        /// The zip archive to write
        file: PathBuf,
        /// Leave the data out. The reviewer then needs a copy of their own
        #[arg(long)]
        no_data: bool,
        /// Leave out the engines that a release lists. The reviewer then needs dda and those engines
        #[arg(long)]
        no_engine: bool,
    },
    /// Write the web page with which anyone can verify a bundle, with nothing installed
    #[command(after_help = "Example:\n  dda page dda-verify.html")]
    Page {
        /// The HTML file to write
        #[arg(default_value = "dda-verify.html")]
        file: PathBuf,
    },
    /// Check every gate, commit the evidence, and close the analysis
    #[command(after_help = "Example:\n  dda archive")]
    Archive(Place),
    /// Go on with an archived analysis, on the record
    #[command(
        after_help = "Example:\n  dda reopen --reason \"the referee asks for clustered errors\""
    )]
    Reopen {
        #[command(flatten)]
        place: Place,
        /// Why; the next report shows it
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// Replay every recorded run, render the report again, and compare both with the record
    #[command(
        after_help = "Example:\n  dda verify\n  dda verify analysis.zip\n  dda verify --deep\n  dda verify ../clone --data orders=exports/orders.csv"
    )]
    Verify(VerifyArgs),
    /// Check the journal, its copies, its signatures and its witnesses, without replaying
    #[command(after_help = "Example:\n  dda verify-chain")]
    VerifyChain {
        #[command(flatten)]
        place: Place,
        /// Also compare with this git remote, besides `origin` and the analysis's witnesses
        #[arg(long, value_name = "NAME")]
        remote: Vec<String>,
        /// Ask no remote
        #[arg(long, conflicts_with = "remote")]
        offline: bool,
    },
    /// Check one gate in full, and say why it passes or fails
    #[command(after_help = "Example:\n  dda gate G3")]
    Gate {
        /// G0 intake, G1 define, G2 tier, G3 teardown, G4 lock, G5 profile, G6 analyze, G7 verify, G8 report or G9 archive
        gate: Gate,
        #[command(flatten)]
        place: Place,
    },
    /// Have the plan or the results read by someone who took no part
    #[command(subcommand, after_help = "Example:\n  dda review run teardown\n  dda review list")]
    Review(ReviewCommand),
    /// Give your word, as a person, on the plan or another artifact
    #[command(
        after_help = "Example:\n  dda approve plan\n  dda approve plan --telegram --wait\n  dda approve correction corrections/refunds.yaml --key ~/.ssh/id_ed25519"
    )]
    Approve(ApproveArgs),
    /// Say who approved each artifact as it is now, and fail if one is missing or stale
    #[command(after_help = "Example:\n  dda approved\n  dda approved spec")]
    Approved {
        /// [default: all that the tier needs]
        what: Option<Artifact>,
    },
    /// Set up the people who may approve
    #[command(subcommand, after_help = "Example:\n  dda approver add lead")]
    Approver(ApproverCommand),
    /// Draft the definition of a metric
    #[command(after_help = "Example:\n  dda define conversion")]
    Define {
        /// The metric, as the spec's `metrics` names it
        name: String,
    },
    /// Draft a correction, which binds later analyses once a person approves it
    #[command(
        after_help = "Example:\n  dda correct refunds --what \"Refunds were counted as sales\" --check \"refunds_counted == 0\""
    )]
    Correct(CorrectArgs),
    /// Have the record witnessed outside this account [default: as the config says, or by origin]
    #[command(
        after_help = "Example:\n  dda witness\n  dda witness --remote backup --authority https://tsa.example.org"
    )]
    Witness {
        #[command(flatten)]
        place: Place,
        /// Push the analysis's ref to this git remote
        #[arg(long, value_name = "NAME")]
        remote: Vec<String>,
        /// Have this RFC 3161 authority timestamp the journal's head
        #[arg(long, value_name = "URL")]
        authority: Vec<String>,
    },
    /// Close the analysis without an answer. What it tried stays on the record
    #[command(
        after_help = "Example:\n  dda abandon --reason \"The export lacks the control group\""
    )]
    Abandon {
        #[command(flatten)]
        place: Place,
        /// Why, for the record
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// Bring back evidence that git, a crash or an older copy dropped
    #[command(after_help = "Example:\n  dda recover\n  dda recover --from ../other-clone")]
    Recover {
        #[command(flatten)]
        place: Place,
        /// Also join in the events of this analysis's workdir in another clone
        #[arg(long, value_name = "DIR")]
        from: Vec<PathBuf>,
        /// Also join in the events that this git remote has witnessed
        #[arg(long, value_name = "NAME")]
        remote: Vec<String>,
    },
    /// Say where the analysis stands, and what to run next
    #[command(after_help = "Example:\n  dda status")]
    Status(Place),
    /// List every lock and everything that was tried
    #[command(after_help = "Example:\n  dda log")]
    Log(Place),
    /// Show a recorded run, or print one of its outputs
    #[command(
        after_help = "Example:\n  dda show baseline\n  dda show baseline by_arm.csv > by_arm.csv"
    )]
    Show {
        /// A variant, for its latest run; or the id of a run
        variant: String,
        /// A file that it left under /out, or stdout or stderr
        output: Option<String>,
    },
    /// Say what changed between two runs: code, parameters, data and figures
    #[command(after_help = "Example:\n  dda diff baseline baseline-2")]
    Diff {
        /// A variant, for its latest run; or the id of a run
        a: String,
        /// The same, for the other
        b: String,
    },
    /// Bind an agent's session to this analysis, so that its hooks guard it
    #[command(
        after_help = "Example:\n  dda start --session 7f3a\n  dda start --session 9c1e --seat judge"
    )]
    Start {
        #[command(flatten)]
        place: Place,
        /// The host's id for the session [default: the one whose hook saw this command]
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        #[command(flatten)]
        seat: RoleArgs,
    },
    /// Release an agent's session, as a person
    #[command(after_help = "Example:\n  dda stop --session 7f3a")]
    Stop {
        /// [default: every session of this analysis]
        #[arg(long, value_name = "ID")]
        session: Option<String>,
    },
    /// Let one call through that a guard would refuse, as a person. The report says so
    #[command(after_help = "Example:\n  dda allow research --reason \"Look up the tax rate\"")]
    Allow {
        /// data, evidence, research, person, seat, plan, publish or claims
        guard: Guard,
        /// Why, for the report's footer
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Show the guards, or switch them, as a person
    #[command(after_help = "Example:\n  dda guards status\n  dda guards disable research")]
    Guards {
        #[command(subcommand)]
        command: Option<GuardsCommand>,
    },
    /// List what agents claimed, with the evidence for each, and what the guards refused
    #[command(after_help = "Example:\n  dda audit")]
    Audit {
        #[command(flatten)]
        place: Place,
        /// Only this session
        #[arg(long, value_name = "ID")]
        session: Option<String>,
    },
    /// Hold data for analysts who may not see it: make the key and the file, and invite an analyst
    #[command(
        after_help = "Example:\n  dda custodian --config vault.yaml --data claims=claims.csv --analyst team-a --login team-a.pub"
    )]
    Custodian(CustodianArgs),
    /// The custodian's end: answer the one request on stdin
    #[command(after_help = "Example:\n  dda serve --config vault.yaml --analyst team-a")]
    Serve {
        #[command(flatten)]
        file: OwnFile,
        /// Whose request it is. It belongs in the forced command of their key
        #[arg(long, value_name = "NAME", default_value = "analyst")]
        analyst: String,
    },
    /// The custodian's review of what would leave
    #[command(subcommand, after_help = "Example:\n  dda release show --config vault.yaml")]
    Release(ReleaseCommand),
    /// Print the settings with which an agent's host calls dda, or merge them into its own
    #[command(after_help = "Example:\n  dda install\n  dda install claude-code --write")]
    Install {
        #[arg(default_value = "hermes", value_parser = agents::host())]
        host: Host,
        /// Merge the settings, and write dda's skills and plugin beside them
        #[arg(long)]
        write: bool,
    },
    /// Answer one event of an agent's host, from stdin. The host runs this
    #[command(after_help = "Example:\n  dda hook claude-code < event.json")]
    Hook {
        #[arg(value_parser = agents::host())]
        host: Host,
    },
    /// Offer one role's commands as MCP tools, over stdio. Approval is never among them
    #[command(after_help = "Example:\n  dda mcp\n  dda mcp --seat judge --workdir study")]
    Mcp(RoleArgs),
    /// Print a script that completes dda's commands in a shell
    #[command(after_help = "Example:\n  dda completions bash > dda.bash && source dda.bash")]
    Completions { shell: clap_complete::Shell },
    /// Check this machine, and the analysis if there is one
    #[command(after_help = "Example:\n  dda doctor")]
    Doctor(Place),
    /// List or install the engines that run SQL and Python
    #[command(subcommand, after_help = "Example:\n  dda engine list\n  dda engine install sql")]
    Engine(EngineCommand),
}

#[derive(Clone, Default, PartialEq, clap::Args)]
pub struct OwnFiles {
    /// A file of data, or a glob in quotes. Its alias is its name without the ending, unless you give one
    #[arg(long, value_name = "[ALIAS=]PATH", num_args = 1..)]
    pub data: Vec<String>,
    /// In place of --data: a file with the entry that the data's custodian gave you
    #[arg(long, value_name = "FILE", conflicts_with = "data")]
    pub custodian: Option<PathBuf>,
    /// A notebook, a script or a query, which is copied to variants/. The first is the primary
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub code: Vec<PathBuf>,
    /// What the analysis is to answer, in one sentence
    #[arg(long, value_name = "TEXT")]
    pub question: Option<String>,
    /// `none`, or what you have already seen of this data
    #[arg(long, value_name = "TEXT")]
    pub seen: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Example {
    Auto,
    Sql,
    Python,
    Rust,
    Paper,
    Luck,
}

#[derive(Clone, Subcommand)]
pub enum EngineCommand {
    /// Say which engines are installed
    #[command(after_help = "Example:\n  dda engine list")]
    List,
    /// Make an engine, and compile it for this machine
    #[command(
        after_help = "Example:\n  dda engine install python\n  dda engine install sql --from dda-sql.wasm"
    )]
    Install {
        #[arg(value_parser = ["sql", "python"])]
        name: String,
        /// Take it from this file: a module for sql, the pinned wheel for python
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
    },
    /// Copy the SQL engine and the profile's module, for a machine that has no Rust
    #[command(after_help = "Example:\n  dda engine pack /usr/local/share/dda")]
    Pack {
        /// Where to write `engines/`
        folder: PathBuf,
    },
}

#[derive(Clone, clap::Args)]
pub struct RunArgs {
    /// The id that this code is frozen under [default: the file's name, without its ending]
    #[arg(long, value_name = "ID")]
    pub variant: Option<String>,
    /// Its file: .sql, .py, .ipynb, .rs, .wat or .wasm. A bare name means that file in variants/
    #[arg(required_unless_present = "all")]
    pub file: Option<PathBuf>,
    /// Make every planned run that has not been made
    #[arg(long, conflicts_with_all = ["variant", "file", "param", "needs", "supersedes"])]
    pub all: bool,
    /// The reason for a run that the plan does not hold
    #[arg(long, value_name = "TEXT")]
    pub why: Option<String>,
    /// Take over the role of this planned variant, to correct it. Both stay on the record
    #[arg(long, value_name = "ID")]
    pub supersedes: Option<String>,
    #[command(flatten)]
    pub inputs: InputArgs,
}

#[derive(Clone, clap::Args)]
pub struct RehearseArgs {
    /// The variant: .sql, .py, .ipynb, .rs, .wat or .wasm. A bare name means that file in variants/
    pub file: PathBuf,
    #[command(flatten)]
    pub inputs: InputArgs,
}

#[derive(Clone, clap::Args)]
pub struct InputArgs {
    /// A parameter: a number, true, false or text. With none, a run makes every cell of its grid
    #[arg(long, value_name = "K=V", value_parser = parameter)]
    pub param: Vec<(String, Value)>,
    /// Also mount this variant's outputs at /in/ID, besides those that the spec's `needs` gives
    #[arg(long, value_name = "ID")]
    pub needs: Vec<String>,
    #[command(flatten)]
    pub limits: LimitArgs,
}

#[derive(Clone, clap::Args)]
pub struct LimitArgs {
    /// Set fuel, memory_mb, seconds, output_mb, stdout_mb or files for this run
    #[arg(long, value_name = "K=N", value_parser = parameter)]
    pub limit: Vec<(String, Value)>,
}

fn copy_of_source(argument: &str) -> Result<(String, PathBuf), &'static str> {
    let (alias, path) = argument.split_once('=').ok_or("write it as ALIAS=PATH")?;
    Ok((alias.into(), path.into()))
}

fn parameter(argument: &str) -> Result<(String, Value), &'static str> {
    let (name, text) = argument.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.into(), dda_record::grid::parameter_value(text)))
}

#[derive(Clone, clap::Args)]
pub struct VerifyArgs {
    /// The folder of the analysis, or a file that `dda export` wrote
    #[arg(value_name = "DIR_OR_BUNDLE")]
    pub dir: Option<PathBuf>,
    /// Derive the columns from the raw bytes even if this account has before, and hash all of them
    #[arg(long)]
    pub deep: bool,
    /// Your own copy of a source: a file, a folder or a glob
    #[arg(long, value_name = "ALIAS=PATH", value_parser = copy_of_source)]
    pub data: Vec<(String, PathBuf)>,
    /// Check every signer, and a custodian, against your own list of SSH keys, and of lines `telegram USER_ID`
    #[arg(long, value_name = "FILE")]
    pub trust: Option<PathBuf>,
    /// Have the custodian that this command reaches make its runs again, and take its word
    #[arg(long, value_name = "COMMAND", conflicts_with = "shard")]
    pub custodian: Option<String>,
    /// Check that no event was dropped, against the git repository that `dda witness` pushed to
    #[arg(long, value_name = "URL")]
    pub witness: Vec<String>,
    /// Write the verified report into this new folder, as this dda renders it
    #[arg(long, value_name = "DIR", conflicts_with_all = ["shard", "merge"])]
    pub render: Option<PathBuf>,
    /// Replay only this share of the runs, such as 2/4; with --json, the result is for --merge
    #[arg(long, value_name = "I/N")]
    pub shard: Option<dda_verify::shard::Shard>,
    /// Replay nothing, and put together the results of every shard
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["shard", "data"])]
    pub merge: Vec<PathBuf>,
}
