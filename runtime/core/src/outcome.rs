use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Digest, Error, Limits};

/// Stands for a value that is not committed.
pub const WITHHELD: &str = "(withheld)";
/// Stands for all the figures whose names are not committed.
pub const OTHER_NAMES: &str = "(other names)";

/// What a run did.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Why it did not complete.
    pub stop: Option<Stop>,
    /// How much it used.
    pub fuel: u64,
    /// What it printed.
    pub stdout: Vec<u8>,
    /// What it printed as errors.
    pub stderr: Vec<u8>,
    /// The files left under `/out`, by path below it.
    pub outputs: BTreeMap<String, Vec<u8>>,
    /// The chunked files that it read from.
    pub read: BTreeSet<String>,
    /// Their chunks that it read from.
    pub chunks_read: BTreeSet<Digest>,
    /// The bytes that were fetched and hashed for it.
    pub bytes_checked: u64,
    /// The error behind [`Cause::Host`].
    pub host_error: Option<Error>,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It ran to its end, without an error.
    Completed,
    /// It stopped by its own doing, and replays to the same.
    Failed,
    /// It was stopped from outside. It counts as tried, and is never replayed.
    Aborted,
}

impl Status {
    /// That of a run with this `stop`, or with none.
    pub fn of(stop: Option<&Stop>) -> Self {
        use Cause::*;
        match stop.map(|stop| stop.cause) {
            None => Self::Completed,
            Some(Exit | Trap | Fuel | Memory | Output | Stdout | Files | Figures) => Self::Failed,
            Some(Time | Interrupt | Kill | Stack | Host | Refused) => Self::Aborted,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Aborted => "aborted",
        })
    }
}

/// Why a run did not complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// It exited with a code other than 0.
    Exit,
    /// It crashed.
    Trap,
    /// It reached [`Limits::fuel`].
    Fuel,
    /// It reached [`Limits::memory_mb`].
    Memory,
    /// It reached [`Limits::output_mb`].
    Output,
    /// It reached [`Limits::stdout_mb`].
    Stdout,
    /// It reached [`Limits::files`].
    Files,
    /// `/out/figures.json` is not a set of named figures.
    Figures,
    /// It reached [`Limits::seconds`].
    Time,
    /// Ctrl-C.
    Interrupt,
    /// dda's process ended before the run did.
    Kill,
    /// The native stack overflowed, at a depth that differs from one processor to another.
    Stack,
    /// The machine failed it, as with a chunk that cannot be read.
    Host,
    /// A custodian did not release it.
    Refused,
}

impl Cause {
    /// The name and value of the limit that this cause stands for, if it is one.
    pub fn limit(self, limits: &Limits) -> Option<(&'static str, u64)> {
        match self {
            Self::Fuel => Some(("fuel", limits.fuel)),
            Self::Memory => Some(("memory_mb", limits.memory_mb)),
            Self::Time => Some(("seconds", limits.seconds)),
            Self::Output => Some(("output_mb", limits.output_mb)),
            Self::Stdout => Some(("stdout_mb", limits.stdout_mb)),
            Self::Files => Some(("files", limits.files)),
            _ => None,
        }
    }
}

/// What ended a run that did not complete.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stop {
    /// Decides its [`Status`].
    pub cause: Cause,
    /// The exit code, for [`Cause::Exit`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<u32>,
    /// For people. Its wording may change, so a replay does not compare it.
    pub detail: String,
}

impl Stop {
    /// With no exit code.
    pub fn new(cause: Cause, detail: impl Into<String>) -> Self {
        Self { cause, code: None, detail: detail.into() }
    }

    /// For a guest that exited with `code`.
    pub fn exit(code: u32) -> Self {
        Self { cause: Cause::Exit, code: Some(code), detail: format!("it exited with code {code}") }
    }

    /// The stop for reaching the limit that `cause` stands for.
    pub fn at_limit(cause: Cause, limits: &Limits) -> Self {
        let what = match cause {
            Cause::Fuel => "it ran out of fuel",
            Cause::Memory => "it reached the memory limit",
            Cause::Time => "it reached the time limit",
            Cause::Output => "it reached the output limit under /out and /tmp",
            Cause::Stdout => "it reached the output limit on stdout and stderr",
            _ => "it reached the limit on files under /out and /tmp",
        };
        let limit = cause.limit(limits).map(|(name, value)| format!(" (limits.{name} = {value})"));
        Self::new(cause, format!("{what}{}", limit.unwrap_or_default()))
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}

impl std::error::Error for Stop {}
