//! Replaying recorded runs, and comparing each with its record.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use dda_core::text::count;
use dda_core::{ChunkSource, Digest, Error, Kernel, Limits, Result, Status};
use dda_evidence::Workdir;
use rayon::prelude::*;
use serde::Serialize;

use crate::event::End;
use crate::figures::{self, recorded_figures};
use crate::job::{Finished, job};
use crate::record::{Chain, check_chain};
use crate::state::{Run, State};
use crate::{Notes, sources};

/// Fuel bounds a replay, so a slower machine can be given this many times the recorded time limit.
const PATIENCE: u64 = 10;

pub struct Verdict {
    pub chain: Chain,
    pub replayed: usize,
    pub mismatches: Vec<Mismatch>,
    /// The bytes of data that were read and hashed.
    pub bytes_checked: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Mismatch {
    pub run: String,
    pub variant: String,
    /// Such as `stdout`, `fuel`, `figure lift` or `output table.csv`.
    pub what: String,
    pub recorded: String,
    pub replayed: String,
}

/// Checks the chain, then replays every run that was not aborted, on all cores. It needs no
/// compiler and changes no evidence.
///
/// # Errors
/// If the record or a chunk that is read was altered or is missing. A mismatch is no error.
pub fn verify(workdir: &Workdir, kernel: &dyn Kernel, notes: &mut Notes) -> Result<Verdict> {
    let chain = check_chain(workdir)?;
    let state = &chain.state;
    let runs: Vec<_> = state.runs.iter().filter(|run| run.result().is_some()).collect();
    let store = workdir.store();
    let stored: BTreeSet<_> =
        runs.iter().filter_map(|run| run.result()).flat_map(End::digests).collect();
    stored.into_par_iter().try_for_each(|digest| store.get(digest).map(drop))?;

    let wasmtime = kernel.version().wasmtime;
    let compared = replay(workdir, kernel, state, &runs, Arc::new(store), |run, replayed| {
        Ok((
            compare(workdir, run, &replayed, run.start.kernel.wasmtime == wasmtime)?,
            replayed.bytes_checked,
        ))
    })?;

    notes.extend(chain.reading.notes.iter().cloned());
    notes.extend(crate::status::changes_since_lock(workdir, state)?);
    let mut note_on = |number: usize, text: &str| {
        notes.extend((number > 0).then(|| format!("{} {text}", count(number, "run"))))
    };
    note_on(state.runs.len() - runs.len(), "not replayed: aborted, or still going");
    let failed =
        runs.iter().filter(|run| run.result().is_some_and(|end| end.status == Status::Failed));
    note_on(failed.count(), "recorded as failed; fuel is not compared for those");
    let elsewhere = runs.iter().filter(|run| run.start.kernel.wasmtime != wasmtime);
    note_on(
        elsewhere.count(),
        "recorded with another version of wasmtime; fuel was not compared for those",
    );

    let bytes_checked = compared.iter().map(|(_, bytes)| bytes).sum();
    let mismatches = compared.into_iter().flat_map(|(mismatches, _)| mismatches).collect();
    let replayed = runs.len();
    Ok(Verdict { chain, replayed, mismatches, bytes_checked })
}

/// Replays `runs` with each module and manifest loaded once, and returns what `then` makes of each.
pub(crate) fn replay<T: Send>(
    workdir: &Workdir,
    kernel: &dyn Kernel,
    state: &State,
    runs: &[&Run],
    chunks: Arc<dyn ChunkSource>,
    then: impl Fn(&Run, Finished) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    if let Some(run) =
        runs.iter().find(|run| run.start.kernel.behaviour != kernel.version().behaviour)
    {
        return Err(Error::input(
            format!(
                "run {} needs version {} of the sandbox",
                run.start.run, run.start.kernel.behaviour
            ),
            "install a newer dda",
        ));
    }
    let programs = load_each(
        runs,
        |run| run.start.module,
        |run| kernel.load(&workdir.object(run.start.module)?),
    )?;
    let manifests = load_each(
        runs,
        |run| run.start.snapshot,
        |run| sources::manifest(workdir, run.start.snapshot),
    )?;
    let sources = load_each(
        runs,
        |run| run.start.source,
        |run| {
            let unfrozen = || {
                Error::altered(
                    format!("run {} has no frozen code", run.start.run),
                    "run `dda verify-chain`",
                )
            };
            state.freeze_of(&run.start).ok_or_else(unfrozen)?.load(workdir)
        },
    )?;

    // The longest first, so that no core is left alone with one at the end.
    let mut queue: Vec<_> = runs.iter().enumerate().collect();
    queue.sort_by_key(|(_, run)| Reverse(run.result().map(|end| end.fuel)));
    let results = queue.into_iter().par_bridge().map(|(index, run)| {
        let start = &run.start;
        let limits =
            Limits { seconds: start.limits.seconds.saturating_mul(PATIENCE), ..start.limits };
        let job = job(
            &manifests[&start.snapshot],
            &sources[&start.source],
            &start.params,
            start.seed,
            limits,
        );
        let mut replayed =
            Finished::new(&start.run, programs[&start.module].run(&job, Arc::clone(&chunks)));
        match replayed.host_error.take() {
            Some(error) => Err(error.within(format!("run {} of {}", start.run, start.variant))),
            None => Ok((index, then(run, replayed)?)),
        }
    });
    Ok(results.collect::<Result<BTreeMap<_, _>>>()?.into_values().collect())
}

fn load_each<T: Send>(
    runs: &[&Run],
    key: impl Fn(&Run) -> Digest,
    load: impl Fn(&Run) -> Result<T> + Sync,
) -> Result<BTreeMap<Digest, T>> {
    let distinct: BTreeMap<_, _> = runs.iter().map(|run| (key(run), *run)).collect();
    distinct.into_par_iter().map(|(key, run)| Ok((key, load(run)?))).collect()
}

fn compare(
    workdir: &Workdir,
    run: &Run,
    replay: &Finished,
    same_wasmtime: bool,
) -> Result<Vec<Mismatch>> {
    let (Some(recorded), replayed) = (run.result(), &replay.end) else { return Ok(Vec::new()) };
    let mut mismatches = Vec::new();
    let mut differ = |what: &str, recorded: String, replayed: String| {
        let (run, variant) = (run.start.run.clone(), run.start.variant.clone());
        mismatches.push(Mismatch { run, variant, what: what.into(), recorded, replayed });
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
    for (name, was, now) in streams.into_iter().filter(|(_, was, now)| was != now) {
        differ(name, was.to_string(), now.to_string());
    }
    for name in recorded.outputs.keys().chain(replayed.outputs.keys()).collect::<BTreeSet<_>>() {
        let (was, now) = (recorded.outputs.get(name), replayed.outputs.get(name));
        if was != now {
            differ(&format!("output {name}"), or_none(was), or_none(now));
        }
    }
    if recorded.read != replayed.read {
        differ("files read", format!("{:?}", recorded.read), format!("{:?}", replayed.read));
    }
    // Fuel is inexact at most traps, and changes between versions of wasmtime.
    if recorded.status == Status::Completed && same_wasmtime && recorded.fuel != replayed.fuel {
        differ("fuel", recorded.fuel.to_string(), replayed.fuel.to_string());
    }
    Ok(mismatches)
}

fn or_none(value: Option<&impl fmt::Display>) -> String {
    value.map_or("none".into(), ToString::to_string)
}
