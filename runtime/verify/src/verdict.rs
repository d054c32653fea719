//! Verifying an analysis: its data, its runs, their code and its report.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dda_core::text::count;
use dda_core::{Digest, Host, Result, Status};
use dda_record::chain::Chain;
use dda_record::report::Reported;
use dda_signing::ssh::PublicKey;
use dda_snapshot::Input;

use crate::compare::Findings;
use crate::replay::Replayer;
use crate::report::{Again, Citing};
use crate::shard::{Shard, Share};
use crate::shuffle::check::{Family, families};
use crate::stores::Stores;

/// What a verification is to make again, besides the runs and their code.
#[derive(Clone, Default)]
pub struct Depth {
    /// Columns from the stored raw bytes, even if this account has derived them before.
    pub deep: bool,
    /// The reviewer's own copies of sources, by alias.
    pub given: BTreeMap<String, Vec<Input>>,
    /// Files that may be copies of the sources that are not stored.
    pub live: Vec<Input>,
    /// The sources that this account has derived before; see [`Findings::derived`].
    pub derived: BTreeSet<Digest>,
    /// The shuffle tests, and the latest report if there is one.
    pub report: bool,
    /// That report as today's renderer has it, too.
    pub todays_report: bool,
    /// The evidence is a bundle, which its reader cannot fix.
    pub in_bundle: bool,
    /// The keys whose word the reader takes, as custodians, for runs that cannot be replayed here.
    pub trusted: Vec<PublicKey>,
    /// The runs and tests that a custodian has just made again for the reader, and whether to the same.
    pub replayed_there: BTreeMap<String, bool>,
    /// Only this share of the runs.
    pub shard: Option<Shard>,
}

/// What a verification found.
#[derive(Default)]
pub struct Verdict {
    /// Whether every run replayed to its record and is tied; `None` if that is still open.
    pub runs_hold: Option<bool>,
    /// How many runs were made again.
    pub replayed: usize,
    /// How many shuffle tests were.
    pub tests: usize,
    /// The ids of the runs and tests that were not, and have a custodian's receipt.
    pub attested: Vec<String>,
    /// What differs, and what is still open.
    pub found: Findings,
    /// The bytes of data that were read and hashed.
    pub bytes_checked: u64,
    /// The digest of the report, if it was rendered again.
    pub rendered: Option<Digest>,
    /// What the report rests on.
    pub citing: Option<Citing>,
    /// By name, if they were asked for and the report holds.
    pub todays_report: BTreeMap<String, Vec<u8>>,
    /// The runs that fell to this shard, if it is one.
    pub share: Option<Share>,
}

/// Derives the sources, replays every profile and run that was not aborted, ties each to its source,
/// and makes the shuffle tests and the report again.
///
/// # Errors
/// If an object that is read was altered. A mismatch is no error, nor is what could not be checked.
pub fn verify(
    Chain { journal, state, .. }: &Chain,
    stores: &Arc<Stores>,
    host: &Host,
    depth: &Depth,
) -> Result<Verdict> {
    let mut verdict = Verdict::default();
    let (all, objects, found) = (state.replayable(), &**stores, &mut verdict.found);
    let reported = state.report_to_verify().filter(|_| depth.report).map(|report| &report.event);

    let report = reported.map(|report| Again::of(objects, journal, report, None)).transpose()?;
    let mut replayer = Replayer::new(host, state, Arc::clone(stores));
    let cited = report.as_ref().map(Again::cited).transpose()?.unwrap_or_default();
    replayer.wanted = &cited.outputs | &cited.withheld;
    let runs = depth.shard.map_or_else(|| all.clone(), |shard| shard.among(&all, &replayer.wanted));
    let ids = || runs.iter().map(|run| run.start.run.clone()).collect();
    verdict.share = depth.shard.map(|shard| Share { shard, runs: ids(), draws: Vec::new() });

    replayer.check_sources(depth, found)?;
    // A replay on a snapshot that is not the data would prove nothing.
    if !found.mismatches.is_empty() {
        return Ok(verdict);
    }
    let attested = replayer.attested()?;
    verdict.attested = attested.iter().cloned().collect();
    let runs = Vec::from_iter(runs.into_iter().filter(|run| !attested.contains(&run.start.run)));
    let replayed = replayer.check_runs(&runs, depth, found)?;
    (verdict.replayed, verdict.bytes_checked) = (replayed.runs, replayed.bytes_checked);
    let is_sound = found.mismatches.is_empty();
    if verdict.share.is_none() && (found.unchecked.is_empty() || !is_sound) {
        verdict.runs_hold = Some(is_sound);
    }

    let families = if depth.report && is_sound { families(state, objects)? } else { Vec::new() };
    let (of_custodians, families): (Vec<_>, Vec<_>) = families
        .into_iter()
        .partition(|family| family.runs().any(|run| attested.contains(&run.start.run)));
    verdict.attested.extend(of_custodians.iter().flat_map(Family::ids));
    if !families.is_empty() {
        let runs = replayer.with_steps(families.iter().flat_map(Family::runs));
        let has_data =
            replayer.with_their_data(&runs, depth, &mut Findings::default())?.len() == runs.len();
        match replayer.tied_code(&runs, depth)?.filter(|_| has_data) {
            Some((code_of, version)) => {
                let open = found.unchecked.len();
                let code = (code_of, version.as_deref());
                let draws = replayer.check_tests(&families, code, depth.shard, found)?;
                match &mut verdict.share {
                    Some(share) => share.draws = draws,
                    None if found.unchecked.len() == open => {
                        verdict.tests = families.iter().flat_map(Family::ids).count()
                    }
                    None => {}
                }
            }
            None => found.leave(
                &[],
                "a shuffle test was not made again, for want of the code or the data of its tries",
                "complete their replay",
            ),
        }
    }

    let renders = found.mismatches.is_empty()
        && depth.report
        && depth.shard.is_none_or(Shard::renders_the_report);
    match report.filter(|_| renders) {
        Some(report) if replayed.has_all_code && replayer.has_all(&replayer.wanted) => {
            let report = report.with_replayed(journal, stores)?;
            report.compare((host, stores), state, found)?;
            verdict.rendered = reported.map(Reported::digest);
            verdict.citing = Some(report.citing(state)?);
            if depth.todays_report && found.mismatches.is_empty() {
                verdict.todays_report = report
                    .as_of_today(objects, journal)?
                    .with_replayed(journal, stores)?
                    .render(&replayer.stores)?
                    .files;
            }
        }
        Some(_) => found.leave(
            &[],
            "the report was not rendered again, for want of runs that it cites",
            if verdict.attested.is_empty() {
                "complete their replay"
            } else {
                "ask the analyst for a bundle, which holds what the custodian released"
            },
        ),
        None if renders && !state.reports.is_empty() => found.leave(
            &[],
            "the latest report was made in another clone, before the records were joined",
            "run `dda report`",
        ),
        None => {}
    }

    // A gate is the analyst's own, and so is the choice of the custodian.
    if depth.report && depth.shard.is_none() {
        crate::held::weigh(state, &verdict.attested, depth, found);
    }
    found
        .notes
        .extend(reported.and_then(|_| state.current_report().err()).map(|stale| stale.cause));
    if !state.rounds.is_empty() {
        let others = count(state.rounds.len(), "other round");
        found.notes.push(format!("the figures of {others} are quoted from their records, and were not replayed; verify each by itself"));
    }
    let mut note_on = |number: usize, text: &str| {
        found.notes.extend((number > 0).then(|| format!("{} {text}", count(number, "run"))))
    };
    note_on(state.looks().count() - all.len(), "not replayed: aborted, or still going");
    let failed =
        runs.iter().filter(|run| run.result().is_some_and(|end| end.status == Status::Failed));
    note_on(failed.count(), "recorded as failed; fuel is not compared for those");
    let (wasmtime, counts_fuel) = (host.kernel.version().wasmtime, host.kernel.counts_fuel());
    note_on(
        runs.iter().filter(|run| counts_fuel && run.start.kernel.wasmtime != wasmtime).count(),
        "recorded with another version of wasmtime; fuel was not compared for those",
    );
    Ok(verdict)
}
