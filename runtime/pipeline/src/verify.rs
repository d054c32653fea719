//! Replaying recorded runs, and comparing each with its record.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use dda_core::text::count;
use dda_core::{Digest, Host, Result, Status};
use dda_evidence::Workdir;
use serde::{Deserialize, Serialize};

use crate::Notes;
use crate::event::End;
use crate::figures::{self, recorded_figures};
use crate::gates::note_replay;
use crate::job::Finished;
use crate::record::{Chain, check_chain};
use crate::replay::Replayer;
use crate::report::{Again, Reported};
use crate::shard::{Shard, Share};
use crate::state::{Dated, Run, State};
use crate::supply::Supply;

/// What a verification is to make again, besides the runs.
#[derive(Clone, Debug, Default)]
pub struct Depth {
    /// Columns from the stored raw bytes, and modules from their source.
    pub deep: bool,
    /// Sources from the reviewer's own copies, each by its alias.
    pub data: Vec<(String, PathBuf)>,
    /// The latest report, if there is one.
    pub report: bool,
    /// The workdir came out of a bundle, so its columns are always derived, and it has no live files.
    pub in_bundle: bool,
    /// Only this share of the runs.
    pub shard: Option<Shard>,
}

pub struct Verdict {
    pub chain: Chain,
    pub replayed: usize,
    pub mismatches: Vec<Mismatch>,
    /// The bytes of data that were read and hashed.
    pub bytes_checked: u64,
    /// The digest of the report, if it was rendered again.
    pub rendered: Option<Digest>,
    pub share: Option<Share>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mismatch {
    /// `None` if it is in a snapshot or the report.
    pub run: Option<String>,
    pub variant: Option<String>,
    /// Such as `stdout`, `fuel`, `figure lift`, `output table.csv` or `column total of orders`.
    pub what: String,
    pub recorded: String,
    pub replayed: String,
    pub in_report: bool,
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
        }
    }

    pub(crate) fn of_report(what: String, recorded: impl ToString, now: impl ToString) -> Self {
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

impl State {
    pub(crate) fn replayable(&self) -> Vec<&Run> {
        self.looks().filter(|run| run.result().is_some()).collect()
    }

    /// The latest, unless it was made in another clone.
    pub(crate) fn report_to_verify(&self) -> Option<&Dated<Reported>> {
        self.reports.last().filter(|_| self.report_covers.is_some())
    }
}

/// Checks the chain, then replays every profile and run that was not aborted, on all cores. It
/// changes no evidence, and needs a compiler only to go deep.
///
/// # Errors
/// If the record or a chunk that is read was altered or is missing. A mismatch is no error.
pub fn verify(workdir: &Workdir, host: &Host, depth: &Depth, notes: &mut Notes) -> Result<Verdict> {
    let chain = check_chain(workdir)?;
    let state = &chain.state;
    let all = state.replayable();
    let store = workdir.store();
    let stored: BTreeSet<_> =
        all.iter().filter_map(|run| run.result()).flat_map(End::digests).collect();
    store.lacking(&Vec::from_iter(stored))?;

    let reported = state.report_to_verify().filter(|_| depth.report);
    let report = reported
        .map(|report| Again::of(workdir, &chain.reading.journal, &report.event, None))
        .transpose()?;
    let mut replayer = Replayer::new(workdir, host, state, Supply::of(workdir, host)?);
    replayer.wanted = report.as_ref().map(Again::cited).transpose()?.unwrap_or_default().outputs;
    let runs = depth.shard.map_or_else(|| all.clone(), |shard| shard.among(&all, &replayer.wanted));
    let ids = || runs.iter().map(|run| run.start.run.clone()).collect();
    let share = depth.shard.map(|shard| Share { shard, runs: ids() });
    let report = report.filter(|_| depth.shard.is_none_or(Shard::renders_the_report));
    let mut mismatches = replayer.bring_data(depth, notes)?;
    if (depth.deep || depth.in_bundle) && mismatches.is_empty() {
        mismatches = replayer.derive_sources(notes)?;
    }
    // A replay on a snapshot that is not the data would prove nothing.
    if !mismatches.is_empty() {
        return Ok(Verdict {
            chain,
            replayed: 0,
            mismatches,
            bytes_checked: 0,
            rendered: None,
            share,
        });
    }
    let wasmtime = host.kernel.version().wasmtime;
    let (as_recorded, without_engine) = replayer.by_engine_at_hand(&runs)?;
    let compared = replayer.replay(&as_recorded, |run, replayed| {
        let rigour = if run.start.kernel.wasmtime == wasmtime {
            Rigour::Everything
        } else {
            Rigour::AllButFuel
        };
        Ok((compare(workdir, run, &replayed, rigour)?, replayed.bytes_checked))
    })?;
    let bytes_checked = compared.iter().map(|(_, bytes)| bytes).sum();
    mismatches.extend(compared.into_iter().flat_map(|(mismatches, _)| mismatches));
    mismatches.extend(replayer.replay_with_own_code(&without_engine)?);
    if depth.deep {
        mismatches.extend(replayer.rebuild_modules(&as_recorded, notes)?);
    }

    if share.is_none() {
        note_replay(workdir, state, mismatches.is_empty());
    }
    let mut rendered = None;
    if let Some(report) = report.filter(|_| mismatches.is_empty()) {
        mismatches = report.compare((workdir, host, &replayer.supply), state, notes)?;
        mismatches.extend(report.edits(workdir, state, notes)?);
        rendered = reported.map(|report| report.event.digest());
    }

    notes.extend(reported.and_then(|_| state.current_report().err()).map(|stale| stale.cause));
    if !depth.in_bundle {
        notes.extend(chain.reading.notes.iter().cloned());
        notes.extend(crate::status::changes_since_lock(workdir, state)?);
    }
    let mut note_on = |number: usize, text: &str| {
        notes.extend((number > 0).then(|| format!("{} {text}", count(number, "run"))))
    };
    note_on(state.looks().count() - all.len(), "not replayed: aborted, or still going");
    note_on(
        without_engine.len(),
        "replayed with your own engine, as the recorded one is not here; fuel was not compared for those",
    );
    let failed =
        runs.iter().filter(|run| run.result().is_some_and(|end| end.status == Status::Failed));
    note_on(failed.count(), "recorded as failed; fuel is not compared for those");
    let elsewhere = runs.iter().filter(|run| run.start.kernel.wasmtime != wasmtime);
    note_on(
        elsewhere.count(),
        "recorded with another version of wasmtime; fuel was not compared for those",
    );
    let replayed = runs.len();
    Ok(Verdict { chain, replayed, mismatches, bytes_checked, rendered, share })
}

/// How much of a replay has to match its record.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rigour {
    Everything,
    AllButFuel,
    /// For another build of the code, whose stderr and reading of its own files may differ too.
    Results,
}

pub(crate) fn compare(
    workdir: &Workdir,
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
    if recorded.outputs.get(figures::FILE) != replayed.outputs.get(figures::FILE) {
        let was = recorded_figures(workdir, recorded)?;
        let now =
            replay.figures().and_then(|file| figures::parse(file.bytes()).ok()).unwrap_or_default();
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
