//! Making recorded runs again.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dda_core::text::count;
use dda_core::{ChunkSink, ChunkSource, Digest, Error, Host, Limits, Program, Result};
use dda_record::event::Freeze;
use dda_record::sources;
use dda_record::state::{Run, State};
use dda_snapshot::Manifest;
use rayon::prelude::*;

use crate::code::Code;
use crate::job::{Finished, Setting, inputs};
use crate::python;
use crate::shared::Shared;
use crate::stores::Stores;

/// Fuel bounds a replay, so a slower machine can be given this many times the recorded time limit.
const PATIENCE: u64 = 10;

/// Makes the runs of one record again, on this machine.
pub struct Replayer<'a> {
    /// What runs them.
    pub host: &'a Host,
    /// The record that they are in.
    pub state: &'a State,
    /// Where their code and data come from.
    pub stores: Arc<Stores>,
    /// The outputs that the stores is to have once they are replayed.
    pub wanted: BTreeSet<Digest>,
}

impl<'a> Replayer<'a> {
    /// With no output wanted yet.
    pub fn new(host: &'a Host, state: &'a State, stores: Arc<Stores>) -> Self {
        Self { host, state, stores, wanted: BTreeSet::new() }
    }

    pub(crate) fn patient(limits: Limits) -> Limits {
        Limits { seconds: limits.seconds.saturating_mul(PATIENCE), ..limits }
    }

    /// The code that `run` was started with; `Altered` if the record has none.
    pub fn freeze_of(&self, run: &Run) -> Result<&Freeze> {
        self.state.freeze_of(&run.start).ok_or_else(|| {
            Error::altered(
                format!("run {} has no frozen code", run.start.run),
                "run `dda verify-chain`",
            )
        })
    }

    /// With its chunks, if a custodian holds it and the reader has given a copy.
    pub(crate) fn manifest(&self, snapshot: Digest) -> Result<Manifest> {
        sources::manifest(&*self.stores, self.stores.as_seen(snapshot))
    }

    /// Whether each of these objects is here. Empty ones are never stored.
    pub(crate) fn has_all<'d>(&self, objects: impl IntoIterator<Item = &'d Digest>) -> bool {
        objects.into_iter().all(|digest| self.stores.has(*digest) || *digest == Digest::of(b""))
    }

    /// Replays `runs` on all cores with their frozen code, and returns what `then` makes of each:
    /// `None` for one that needs outputs which are neither here nor made by the others.
    pub fn replay<T: Send>(
        &self,
        runs: &[&Run],
        then: impl Fn(&Run, Finished) -> Result<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        let frozen = |freeze: &Freeze| {
            Code::frozen(&self.stores, freeze).expect("a run's freeze has a module")
        };
        self.replay_with(runs, frozen, then)
    }

    /// Like [`Replayer::replay`], with the code that `code_of` gives. Each module is loaded once.
    pub(crate) fn replay_with<T: Send>(
        &self,
        runs: &[&Run],
        code_of: impl Fn(&Freeze) -> Result<Code> + Sync,
        then: impl Fn(&Run, Finished) -> Result<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        let freezes = runs.iter().map(|run| self.freeze_of(run)).collect::<Result<Vec<_>>>()?;
        let programs = once_each(
            &freezes,
            |frozen| frozen.program(),
            |frozen| {
                let code = code_of(frozen)?;
                Ok((code.load(self.host, runs.len())?, code.engine().cloned()))
            },
        )?;
        let program_of = |run: &Run| self.freeze_of(run).map(|frozen| &programs[&frozen.program()]);
        let manifests =
            once_each(runs, |run| run.start.snapshot, |run| self.manifest(run.start.snapshot))?;
        let setting_of = |Run { start, .. }: &Run| {
            (start.lock, start.snapshot, start.variant.clone(), start.source, start.engine)
        };
        let settings = once_each(runs, setting_of, |run| {
            let (_, engine) = program_of(run)?;
            let (manifest, engine) = (&manifests[&run.start.snapshot], engine.as_ref());
            let more =
                python::as_locked((self.state, &run.start), (manifest, engine), &*self.stores)?;
            Ok(Setting::new(manifest, &self.freeze_of(run)?.load(&*self.stores)?, engine)
                .with(more))
        })?;

        self.host.progress.doing(&format!("replaying {}", count(runs.len(), "run")));
        let needed: BTreeSet<_> = runs.iter().flat_map(|run| run.start.needs.values()).collect();
        let chunks = Shared::among(runs.len(), &self.stores);
        let mut results = BTreeMap::new();
        for mut batch in batches(runs) {
            // The longest first, so that no core is left alone with one at the end.
            batch.sort_by_key(|(_, run)| Reverse(run.result().map(|end| end.fuel)));
            let replayed = batch.into_iter().par_bridge().map(|(index, run)| {
                let steps = run.start.needs.values().filter_map(|id| self.state.find_run(id).ok());
                let inputs = steps.filter_map(Run::outputs).flat_map(BTreeMap::values);
                if !self.has_all(&Vec::from_iter(inputs.map(|it| self.stores.as_seen(*it)))) {
                    return Ok((index, None));
                }
                let (program, _) = program_of(run)?;
                self.host.progress.replay(&run.start.run, false);
                let finished = self.once(run, &**program, &settings[&setting_of(run)], &chunks);
                let finished = finished.map_err(|error| {
                    error.within(format!("run {} of {}", run.start.run, run.start.variant))
                })?;
                self.host.progress.replay(&run.start.run, true);
                if needed.contains(&run.start.run) {
                    finished.keep_outputs(&*self.stores)?;
                    for name in run.end.iter().flat_map(|end| &end.kept_back) {
                        let kept = finished.end.outputs.get(name).zip(finished.outputs.get(name));
                        kept.iter().try_for_each(|(note, it)| self.stores.remake(**note, it))?;
                    }
                }
                let mut wanted = finished
                    .outputs
                    .values()
                    .filter(|output| self.wanted.contains(&output.digest()));
                wanted.try_for_each(|output| self.stores.keep(output))?;
                Ok((index, Some(then(run, finished)?)))
            });
            results.extend(replayed.collect::<Result<Vec<_>>>()?);
        }
        Ok(results.into_values().collect())
    }

    fn once(
        &self,
        run: &Run,
        program: &dyn Program,
        setting: &Setting,
        chunks: &Arc<dyn ChunkSource>,
    ) -> Result<Finished> {
        let start = &run.start;
        let setting = setting.clone().with(inputs(self.state, start, &self.stores)?);
        let job = setting.job(&start.params, start.seed, Self::patient(start.limits));
        let mut finished = Finished::new(&start.run, program.run(&job, Arc::clone(chunks)));
        run.end.iter().for_each(|recorded| finished.withhold_as(recorded));
        finished.host_error.take().map_or(Ok(finished), Err)
    }
}

/// A clone has no outputs, so each run comes in a later batch than those whose outputs it needs.
pub(crate) fn batches<'a>(runs: &[&'a Run]) -> Vec<Vec<(usize, &'a Run)>> {
    let (mut batches, mut batch_of) = (Vec::<Vec<_>>::new(), BTreeMap::new());
    for (index, &run) in runs.iter().enumerate() {
        let batch = run
            .start
            .needs
            .values()
            .filter_map(|needed| batch_of.get(needed))
            .max()
            .map_or(0, |batch| batch + 1);
        batch_of.insert(&run.start.run, batch);
        batches.resize_with(batches.len().max(batch + 1), Vec::new);
        batches[batch].push((index, run));
    }
    batches
}

/// What `load` makes of one of `items` for each distinct `key`, on all cores.
pub(crate) fn once_each<I: Sync, K: Ord + Send, T: Send>(
    items: &[&I],
    key: impl Fn(&I) -> K,
    load: impl Fn(&I) -> Result<T> + Sync,
) -> Result<BTreeMap<K, T>> {
    let distinct: BTreeMap<_, _> = items.iter().map(|item| (key(item), *item)).collect();
    distinct.into_par_iter().map(|(key, item)| Ok((key, load(item)?))).collect()
}
