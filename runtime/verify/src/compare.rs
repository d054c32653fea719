//! How a replay differs from its record, and what could not be compared.

use std::collections::BTreeSet;
use std::fmt;

use dda_core::{ChunkSource, Digest, Result, Status, WITHHELD};
use dda_record::event::End;
use dda_record::figures::{self, Figures, recorded_figures, with_only};
use dda_record::state::Run;
use serde::{Deserialize, Serialize};

use crate::job::Finished;

/// The verdict if anything differs from its record, or the evidence cannot be read.
pub const FAILED: &str = "verify: failed";
/// The verdict if nothing differs, and something could not be checked.
pub const INCOMPLETE: &str = "verify: incomplete";

/// What stands in the way of `verify: ok`.
#[derive(Default)]
pub struct Findings {
    /// What a reader has to know, whatever the verdict.
    pub notes: Vec<String>,
    /// What was found wrong.
    pub mismatches: Vec<Mismatch>,
    /// What is still open.
    pub unchecked: Vec<Unchecked>,
    /// The sources with personal data whose columns were replayed on, and not held against their files.
    pub columns_only: Vec<String>,
    /// The sources that were derived in full, each by its [`derivation`](crate::derive::derivation).
    pub derived: Vec<Digest>,
}

/// Something that is neither confirmed nor found wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unchecked {
    /// Why it could not be checked.
    pub cause: String,
    /// What would complete the check.
    pub remedy: String,
    /// The runs that it concerns, if any.
    pub runs: Vec<String>,
}

impl Findings {
    /// The line that a check ends in.
    pub fn verdict(&self) -> &'static str {
        match (self.mismatches.is_empty(), self.unchecked.is_empty()) {
            (false, _) => FAILED,
            (true, false) => INCOMPLETE,
            (true, true) => "verify: ok",
        }
    }

    /// Notes that something, which concerns `runs`, could not be checked.
    pub fn leave(&mut self, runs: &[&Run], cause: impl Into<String>, remedy: impl Into<String>) {
        let runs = runs.iter().map(|run| run.start.run.clone()).collect();
        self.add(Unchecked { cause: cause.into(), remedy: remedy.into(), runs });
    }

    /// Each cause is told once.
    pub fn add(&mut self, new: Unchecked) {
        match self.unchecked.iter_mut().find(|known| known.cause == new.cause) {
            Some(known) => known.runs.extend(new.runs),
            None => self.unchecked.push(new),
        }
    }
}

/// One thing that came out otherwise than it was recorded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mismatch {
    /// `None` if it is in a snapshot or the report.
    pub run: Option<String>,
    /// That run's.
    pub variant: Option<String>,
    /// Such as `stdout`, `fuel`, `figure lift`, `output table.csv` or `column total of orders`.
    pub what: String,
    /// Its value or digest in the record.
    pub recorded: String,
    /// The same, as it was made again.
    pub replayed: String,
    /// Whether it is the report that differs.
    pub in_report: bool,
    /// The shuffle test that differs, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
}

impl Mismatch {
    pub(crate) fn of_data(what: String, recorded: impl ToString, replayed: impl ToString) -> Self {
        Self {
            run: None,
            variant: None,
            what,
            recorded: recorded.to_string(),
            replayed: replayed.to_string(),
            in_report: false,
            test: None,
        }
    }

    pub(crate) fn of_test(id: &str, recorded: String, replayed: String) -> Self {
        Self { test: Some(id.into()), ..Self::of_data("what it found".into(), recorded, replayed) }
    }

    /// One that is in the report, and in no run.
    pub fn of_report(what: String, recorded: impl ToString, now: impl ToString) -> Self {
        Self { in_report: true, ..Self::of_data(what, recorded, now) }
    }

    pub(crate) fn of_run(
        Run { start, .. }: &Run,
        what: &str,
        recorded: impl ToString,
        replayed: impl ToString,
    ) -> Self {
        let (run, variant) = (Some(start.run.clone()), Some(start.variant.clone()));
        Self { run, variant, ..Self::of_data(what.into(), recorded, replayed) }
    }
}

/// How much of a replay has to match its record.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rigour {
    /// For the same module on the same wasmtime.
    Everything,
    /// For another version of wasmtime, which counts fuel otherwise.
    AllButFuel,
    /// For another build of the code, whose stderr and reading of its own files may differ too.
    Results,
}

/// How `replay` differs from the recorded end of `run`.
pub(crate) fn compare(
    objects: &dyn ChunkSource,
    run: &Run,
    replay: &Finished,
    rigour: Rigour,
) -> Result<Vec<Mismatch>> {
    let (Some(recorded), replayed) = (run.result(), &replay.end) else { return Ok(Vec::new()) };
    let mut mismatches = Vec::new();
    let mut differ = |what: &str, recorded: String, replayed: String| {
        mismatches.push(Mismatch::of_run(run, what, recorded, replayed));
    };
    let ending = |end: &End| (end.status, end.stop.as_ref().map(|stop| (stop.cause, stop.code)));
    if ending(recorded) != ending(replayed) {
        let told = |end: &End| {
            end.stop
                .as_ref()
                .map_or(end.status.to_string(), |stop| format!("{} ({stop})", end.status))
        };
        differ("status", told(recorded), told(replayed));
    }
    if recorded.figures.is_some()
        || recorded.outputs.get(figures::FILE) != replayed.outputs.get(figures::FILE)
    {
        let [was, now] = recorded_and_replayed(objects, recorded, replay)?;
        for name in was.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
            if was.get(name) != now.get(name) {
                differ(&format!("figure {name}"), or_none(was.get(name)), or_none(now.get(name)));
            }
        }
    }
    let streams = [
        ("stdout", recorded.stdout, replayed.stdout),
        ("stderr", recorded.stderr, replayed.stderr),
    ];
    let streams =
        streams.into_iter().filter(|(name, ..)| *name == "stdout" || rigour != Rigour::Results);
    for (name, was, now) in streams.filter(|(_, was, now)| was != now) {
        differ(name, was.to_string(), now.to_string());
    }
    for name in recorded.outputs.keys().chain(replayed.outputs.keys()).collect::<BTreeSet<_>>() {
        let (was, now) = (recorded.outputs.get(name), replayed.outputs.get(name));
        if was != now {
            differ(&format!("output {name}"), or_none(was), or_none(now));
        }
    }
    if recorded.read != replayed.read && rigour != Rigour::Results {
        differ("files read", format!("{:?}", recorded.read), format!("{:?}", replayed.read));
    }
    // A label rests on this, whichever build is replayed.
    let has_read = replayed.status == Status::Failed && !replayed.failed_before_the_data();
    if rigour == Rigour::Results && recorded.failed_before_the_data() && has_read {
        differ("data read", "none".into(), "some".into());
    }
    // Fuel is inexact at most traps, and changes between versions of wasmtime.
    if recorded.status == Status::Completed
        && rigour == Rigour::Everything
        && recorded.fuel != replayed.fuel
    {
        differ("fuel", recorded.fuel.to_string(), replayed.fuel.to_string());
    }
    Ok(mismatches)
}

fn or_none(value: Option<&impl fmt::Display>) -> String {
    value.map_or("none".into(), ToString::to_string)
}

/// The committed figures of a run, and those of its replay with the same ones withheld. What was
/// withheld is taken from the record, so that the rules for it may change.
pub(crate) fn recorded_and_replayed(
    objects: &dyn ChunkSource,
    recorded: &End,
    replay: &Finished,
) -> Result<[Figures; 2]> {
    let (was, all) = (recorded_figures(objects, recorded)?, replay.parsed_figures());
    let now = match recorded.figures {
        None => all,
        Some(_) if recorded.gives_a_row() && replay.end.gives_a_row() => Figures::new(),
        Some(_) => with_only(&all, |name| was.contains_key(name), |name| was[name] != WITHHELD),
    };
    Ok([was, now])
}
