//! The arguments of the commands that involve reviewers and approvers.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Subcommand, ValueEnum};
use dda_record::approval::Kind;
use dda_record::review::Stage;

#[derive(Clone, Copy, ValueEnum)]
pub enum Artifact {
    /// The spec, the tier and the config together
    Plan,
    Spec,
    Tier,
    Config,
    Report,
    Definition,
    Correction,
    /// Go on after the review of the plan has failed
    Teardown,
    /// Go on after the review of the results has failed
    Results,
    /// The locked plan and its code, for each later round that changes neither
    Repeats,
}

impl Artifact {
    pub fn kinds(self) -> &'static [Kind] {
        match self {
            Self::Plan => &Kind::PLAN,
            Self::Spec => &[Kind::Spec],
            Self::Tier => &[Kind::Tier],
            Self::Config => &[Kind::Config],
            Self::Report => &[Kind::Report],
            Self::Definition => &[Kind::Definition],
            Self::Correction => &[Kind::Correction],
            Self::Teardown => &[Kind::Teardown],
            Self::Results => &[Kind::Results],
            Self::Repeats => &[Kind::Repeats],
        }
    }

    pub fn has_files(self) -> bool {
        matches!(self, Self::Definition | Self::Correction)
    }
}

#[derive(Clone, Args)]
#[command(group = ArgGroup::new("means").args(["key", "telegram", "no_sign"]))]
pub struct ApproveArgs {
    pub what: Artifact,
    /// One definition or correction [default: the spec's metrics, or all in corrections/]
    pub file: Option<PathBuf>,
    /// The folder of the analysis, like --workdir
    pub dir: Option<PathBuf>,
    /// Sign with this SSH key, for VERIFIED [default: an approver's key in ~/.ssh]
    #[arg(long, value_name = "PATH")]
    pub key: Option<PathBuf>,
    /// Ask the approvers by phone, for CONFIRMED. PUBLISH refuses that
    #[arg(long)]
    pub telegram: bool,
    /// Record it with no signature, as UNVERIFIED: only below PUBLISH, and while no approver is listed
    #[arg(long)]
    pub no_sign: bool,
}

#[derive(Clone, Subcommand)]
pub enum ApproverCommand {
    /// List a person in the config. With no flag it makes them a key, and asks for its passphrase
    #[command(after_help = "Example:\n  dda approver add lead --key ~/.ssh/id_ed25519.pub")]
    Add {
        /// What the record is to call them
        name: String,
        /// A key that they have: the public file, or the private one
        #[arg(long, value_name = "PATH")]
        key: Option<PathBuf>,
        /// Their numeric user id on Telegram
        #[arg(long, value_name = "ID")]
        telegram_user_id: Option<i64>,
    },
}

fn stage() -> impl TypedValueParser<Value = Stage> {
    let stages = PossibleValuesParser::new(["teardown", "results"]);
    stages.map(|word| if word == "teardown" { Stage::Teardown } else { Stage::Results })
}

#[derive(Clone, Subcommand)]
pub enum ReviewCommand {
    /// Print what a reviewer is sent
    #[command(after_help = "Example:\n  dda review packet teardown")]
    Packet {
        /// [default: teardown, until there is a run]
        #[arg(value_parser = stage())]
        stage: Option<Stage>,
        /// Whose packet, where there are two reviewers
        #[arg(long, value_name = "NAME")]
        reviewer: Option<String>,
    },
    /// Ask the config's reviewers about the plan (teardown), or about the results
    #[command(after_help = "Example:\n  dda review run teardown")]
    Run {
        #[arg(value_parser = stage())]
        stage: Stage,
    },
    /// Sign your findings, as a reviewer who is a person
    #[command(
        after_help = "Example:\n  dda review submit teardown --blocking \"Refunds are not left out\"",
        group = ArgGroup::new("findings").args(["blocking", "minor", "no_findings"]).required(true).multiple(true)
    )]
    Submit {
        #[arg(value_parser = stage())]
        stage: Stage,
        /// A finding that could change the answer
        #[arg(long, value_name = "TEXT")]
        blocking: Vec<String>,
        /// A finding that needs only an answer
        #[arg(long, value_name = "TEXT")]
        minor: Vec<String>,
        /// You found no fault
        #[arg(long, conflicts_with_all = ["blocking", "minor"])]
        no_findings: bool,
        /// The id at the end of the packet that you read, so that you sign no other
        #[arg(long, value_name = "ID")]
        packet: Option<String>,
        /// Your SSH key [default: the listed one, in ~/.ssh]
        #[arg(long, value_name = "PATH")]
        key: Option<PathBuf>,
    },
    /// Say what you did about a finding
    #[command(after_help = "Example:\n  dda review answer F1 \"Refunds are now left out\"")]
    Answer {
        /// Its id, from `dda review list`
        finding: String,
        /// What you changed, or why nothing needs to
        text: String,
    },
    /// List every call to a reviewer, and every finding
    #[command(after_help = "Example:\n  dda review list")]
    List,
}

#[derive(Clone, Args)]
pub struct CorrectArgs {
    /// Its name in corrections/
    pub name: Option<String>,
    /// What went wrong
    #[arg(long, value_name = "TEXT")]
    pub what: Option<String>,
    /// Bind analyses that use this alias or file name [default: this one's sources, metrics and tags]
    #[arg(long, value_name = "NAME")]
    pub source: Vec<String>,
    /// Bind analyses that have this metric
    #[arg(long, value_name = "NAME")]
    pub metric: Vec<String>,
    /// Bind analyses that have this tag or topic
    #[arg(long, value_name = "NAME")]
    pub tag: Vec<String>,
    /// What their figures must meet
    #[arg(long, value_name = "CONDITION")]
    pub check: Option<String>,
    /// A question for their reviewer, to which yes is the good answer
    #[arg(long, value_name = "TEXT")]
    pub ask: Option<String>,
}
