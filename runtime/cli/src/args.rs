//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use serde_json::Value;

/// Make a data analysis provable: lock the question, run it sealed, replay it bit for bit.
#[derive(Parser)]
#[command(
    name = "dda",
    version,
    after_help = "\
Example:
  dda init study && cd study     # then write the spec and the config in .analysis/
  dda lock
  dda run --variant baseline variants/baseline.rs
  dda verify

Exit codes: 0 fine; 1 a check or a variant failed, or the step was refused;
2 bad usage or unreadable input; 4 the evidence was altered."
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
}

#[derive(clap::Args)]
pub struct Place {
    /// The folder of the analysis, like --workdir
    pub dir: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Begin an analysis, and a git repository if there is none
    #[command(after_help = "Example:\n  dda init checkout-test")]
    Init(Place),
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
    /// Run a variant on the locked snapshot, and record it
    #[command(after_help = "Example:\n  dda run --variant baseline variants/baseline.rs\n  \
        dda run --variant baseline variants/baseline.rs --param trim=0.01 --why \"one huge order\"\n  dda run --all")]
    Run(RunArgs),
    /// Replay every recorded run, and compare it with its record
    #[command(after_help = "Example:\n  dda verify\n  dda verify ../checkout-test")]
    Verify(Place),
    /// Check the journal, its anchors and its objects, without replaying
    #[command(after_help = "Example:\n  dda verify-chain")]
    VerifyChain(Place),
    /// Bring back evidence that git, a crash or an older copy dropped
    #[command(after_help = "Example:\n  dda recover\n  dda recover --from ../other-clone")]
    Recover {
        #[command(flatten)]
        place: Place,
        /// Also join in the events of this analysis's workdir in another clone
        #[arg(long, value_name = "DIR")]
        from: Vec<PathBuf>,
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
    /// Check this machine, and the analysis if there is one
    #[command(after_help = "Example:\n  dda doctor")]
    Doctor(Place),
}

#[derive(clap::Args)]
pub struct RunArgs {
    /// The id that this code is frozen under
    #[arg(long, value_name = "ID", required_unless_present = "all")]
    pub variant: Option<String>,
    /// Its file: .rs, .wat or .wasm
    #[arg(required_unless_present = "all")]
    pub file: Option<PathBuf>,
    /// Make every planned run that has not been made
    #[arg(long, conflicts_with_all = ["variant", "file", "param"])]
    pub all: bool,
    /// The reason for a run that the plan does not hold
    #[arg(long, value_name = "TEXT")]
    pub why: Option<String>,
    /// A parameter: a number, true, false or text
    #[arg(long, value_name = "K=V", value_parser = parameter)]
    pub param: Vec<(String, Value)>,
    /// Set fuel, memory_mb, seconds, output_mb, stdout_mb or files for this run
    #[arg(long, value_name = "K=N", value_parser = parameter)]
    pub limit: Vec<(String, Value)>,
}

fn parameter(argument: &str) -> Result<(String, Value), &'static str> {
    let (name, text) = argument.split_once('=').ok_or("write it as NAME=VALUE")?;
    let value = match serde_json::from_str(text) {
        // An integer too long for 64 bits would be rounded.
        Ok(Value::Number(number)) if number.is_f64() && !text.contains(['.', 'e', 'E']) => {
            text.into()
        }
        Ok(value @ (Value::Number(_) | Value::Bool(_) | Value::String(_))) => value,
        _ => text.into(),
    };
    Ok((name.into(), value))
}
