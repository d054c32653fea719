//! Verifying an analysis: its data, its runs, their code and its report.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use dda_core::text::count;
use dda_core::{Digest, Host, Result, Status};
use dda_evidence::Workdir;

use crate::Notes;
use crate::compare::Findings;
use crate::event::End;
use crate::gates::note_replay;
use crate::record::{Chain, check_chain};
use crate::replay::Replayer;
use crate::report::{Again, Citing, Reported};
use crate::shard::{Shard, Share};
use crate::state::{Dated, Run, State};
use crate::supply::Supply;

/// What a verification is to make again, besides the runs and their code.
#[derive(Clone, Debug, Default)]
pub struct Depth {
    /// Columns from the stored raw bytes, even if this account has derived them before.
    pub deep: bool,
    /// Sources from the reviewer's own copies, each by its alias.
    pub data: Vec<(String, PathBuf)>,
    /// The latest report, if there is one.
    pub report: bool,
    /// That report as today's renderer has it, too.
    pub todays_report: bool,
    /// The workdir came out of a bundle, so it has no live files.
    pub in_bundle: bool,
    /// Only this share of the runs.
    pub shard: Option<Shard>,
}

pub struct Verdict {
    pub chain: Chain,
    pub replayed: usize,
    pub found: Findings,
    /// The bytes of data that were read and hashed.
    pub bytes_checked: u64,
    /// The digest of the report, if it was rendered again.
    pub rendered: Option<Digest>,
    /// What the report rests on.
    pub citing: Option<Citing>,
    /// By name, if they were asked for and the report holds.
    pub todays_report: BTreeMap<String, Vec<u8>>,
    pub share: Option<Share>,
}

impl Verdict {
    pub(crate) fn of(chain: Chain) -> Self {
        let (replayed, found, bytes_checked, rendered, citing, todays_report, share) =
            Default::default();
        Self { chain, replayed, found, bytes_checked, rendered, citing, todays_report, share }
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

/// Checks the chain, replays every profile and run that was not aborted, on all cores, and ties each
/// to its source. It changes no evidence.
///
/// # Errors
/// If the record or a chunk that is read was altered. A mismatch is no error, nor is what could not
/// be checked.
pub fn verify(workdir: &Workdir, host: &Host, depth: &Depth, notes: &mut Notes) -> Result<Verdict> {
    let mut verdict = Verdict::of(check_chain(workdir)?);
    let (chain, found) = (&verdict.chain, &mut verdict.found);
    let state = &chain.state;
    let all = state.replayable();
    let stored: BTreeSet<_> =
        all.iter().filter_map(|run| run.result()).flat_map(End::digests).collect();
    workdir.store().lacking(&Vec::from_iter(stored))?;

    let reported = state.report_to_verify().filter(|_| depth.report).map(|report| &report.event);
    let journal = &chain.reading.journal;
    let report = reported.map(|report| Again::of(workdir, journal, report, None)).transpose()?;
    let mut replayer = Replayer::new(workdir, host, state, Supply::of(workdir, host)?);
    let cited = report.as_ref().map(Again::cited).transpose()?.unwrap_or_default();
    replayer.wanted = &cited.outputs | &cited.withheld;
    let runs = depth.shard.map_or_else(|| all.clone(), |shard| shard.among(&all, &replayer.wanted));
    let ids = || runs.iter().map(|run| run.start.run.clone()).collect();
    verdict.share = depth.shard.map(|shard| Share { shard, runs: ids() });

    replayer.check_sources(depth, found, notes)?;
    // A replay on a snapshot that is not the data would prove nothing.
    if !found.mismatches.is_empty() {
        return Ok(verdict);
    }
    let replayed = replayer.check_runs(&runs, depth, found, notes)?;
    (verdict.replayed, verdict.bytes_checked) = (replayed.runs, replayed.bytes_checked);
    let is_sound = found.mismatches.is_empty();
    if verdict.share.is_none() && (found.unchecked.is_empty() || !is_sound) {
        note_replay(workdir, state, is_sound);
    }

    let renders = is_sound && depth.report && depth.shard.is_none_or(Shard::renders_the_report);
    match report.filter(|_| renders) {
        Some(report) if replayed.has_all_code && replayer.has_all(&replayer.wanted) => {
            let report = report.with_replayed(workdir, journal, &replayer.supply)?;
            report.compare((workdir, host, &replayer.supply), state, found)?;
            found.mismatches.extend(report.edits(workdir, state, notes)?);
            verdict.rendered = reported.map(Reported::digest);
            verdict.citing = Some(report.citing(state)?);
            if depth.todays_report && found.mismatches.is_empty() {
                verdict.todays_report = report
                    .as_of_today(workdir, journal)?
                    .with_replayed(workdir, journal, &replayer.supply)?
                    .render(&replayer.supply)?
                    .files;
            }
        }
        Some(_) => found.leave(
            &[],
            "the report was not rendered again, for want of runs that it cites",
            "complete their replay",
        ),
        None if renders && !state.reports.is_empty() => found.leave(
            &[],
            "the latest report was made in another clone, before the records were joined",
            "run `dda report`",
        ),
        None => {}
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
    let failed =
        runs.iter().filter(|run| run.result().is_some_and(|end| end.status == Status::Failed));
    note_on(failed.count(), "recorded as failed; fuel is not compared for those");
    let wasmtime = host.kernel.version().wasmtime;
    note_on(
        runs.iter().filter(|run| run.start.kernel.wasmtime != wasmtime).count(),
        "recorded with another version of wasmtime; fuel was not compared for those",
    );
    Ok(verdict)
}
