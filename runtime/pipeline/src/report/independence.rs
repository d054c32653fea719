//! Finding the figures and outputs that do not depend on the data: a run is made again on the
//! synthetic twin, with its own code, parameters and seed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dda_core::{Error, Host, Limits, Result, Status};
use dda_evidence::Workdir;
use dda_snapshot::{Manifest, twin};
use rayon::prelude::*;

use super::SameOnTwin;
use crate::code::Code;
use crate::figures::{self, all_figures};
use crate::job::{Finished, Setting};
use crate::plan::Plan;
use crate::record::forged;
use crate::replay::Replayer;
use crate::sources::{self, in_source};
use crate::state::{Run, State};
use crate::supply::Supply;

/// Made-up data may send a search round for ever. One that takes this much more than the real
/// run plainly depends on the data.
const SPARE_FUEL: u64 = 20_000_000_000;

pub fn same_on_twin(
    (workdir, host, supply): (&Workdir, &Host, &Arc<Supply>),
    state: &State,
    (runs, renderer): (&BTreeSet<String>, u32),
) -> Result<SameOnTwin> {
    host.progress.doing("trying the cited runs on the synthetic twin");
    let replayer = Replayer::new(workdir, host, state, Arc::clone(supply));
    let found = runs.par_iter().map(|id| {
        let run = state.find_run(id)?;
        let Some(end) = run.result() else {
            return Ok((id.clone(), BTreeSet::new()));
        };
        let played = replayer.on_twin(run, &replayer.twin_for(run)?, &mut BTreeMap::new())?;
        let Some(played) = played else { return Ok((id.clone(), BTreeSet::new())) };
        let made_up = played.parsed_figures();
        // The first renderer flagged only figures.
        let outputs = end.outputs.iter().filter(|(name, digest)| {
            renderer > 1 && *name != figures::FILE && played.end.outputs.get(*name) == Some(digest)
        });
        let outputs = outputs.map(|(name, _)| format!("/{name}"));
        let same = all_figures(workdir, &**supply, end)?
            .into_iter()
            .filter(|(name, value)| made_up.get(name) == Some(value));
        Ok((id.clone(), same.map(|(name, _)| name).chain(outputs).collect()))
    });
    let mut found = found.collect::<Result<SameOnTwin>>()?;
    found.retain(|_, same| !same.is_empty());
    Ok(found)
}

impl Replayer<'_> {
    fn twin_for(&self, run: &Run) -> Result<Manifest> {
        let lock = self
            .state
            .lock_named(run.start.lock)
            .ok_or_else(|| forged("a run has no lock".into()))?;
        let expect = Plan::of(lock, self.workdir)?.spec.expect;
        let mut twins = sources::manifest(self.workdir, run.start.snapshot)?;
        for (alias, source) in &mut twins.sources {
            let names: Vec<_> = source.files.iter().map(|file| file.name.clone()).collect();
            let schema = source.table.as_ref().map(|table| &table.schema);
            let expectation = expect.get(alias).cloned().unwrap_or_default();
            *source = twin(alias, &names, schema, &expectation, &*self.supply)
                .map_err(in_source(alias))?;
        }
        Ok(twins)
    }

    /// `None` if it, or a step that it needs, fails there. `steps` holds those that were played.
    fn on_twin(
        &self,
        run: &Run,
        twins: &Manifest,
        steps: &mut BTreeMap<String, Option<Arc<Finished>>>,
    ) -> Result<Option<Arc<Finished>>> {
        let start = &run.start;
        if let Some(played) = steps.get(&start.run) {
            return Ok(played.clone());
        }
        let mut inputs = BTreeMap::new();
        for (variant, needed) in &start.needs {
            let Some(step) = self.on_twin(self.state.find_run(needed)?, twins, steps)? else {
                return Ok(None);
            };
            inputs.extend(step.as_inputs(variant)?);
        }
        let freeze = self.freeze_of(run)?;
        let at_hand = Code::is_at_hand(&self.supply, freeze)?;
        let code = Code::frozen(&self.supply, freeze).filter(|_| at_hand);
        let code = code.unwrap_or_else(|| self.own_code(freeze))?;
        let spent = run.result().map_or(0, |end| end.fuel);
        let fuel = start.limits.fuel.min(spent.saturating_mul(2).saturating_add(SPARE_FUEL));
        let limits = Limits { fuel, ..Self::patient(start.limits) };
        let setting = Setting::new(twins, &freeze.load(self.workdir)?, code.engine()).with(inputs);
        let outcome = code
            .load(self.host, 1)?
            .run(&setting.job(&start.params, start.seed, limits), Arc::clone(&self.supply) as _);
        let mut played = Finished::new(&start.run, outcome);
        played.host_error.take().map_or(Ok(()), Err)?;
        if let Some(stop) =
            played.end.stop.as_ref().filter(|stop| stop.cause == dda_core::Cause::Interrupt)
        {
            return Err(Error::refused(stop.to_string(), "run the command again"));
        }
        let played = (played.end.status == Status::Completed).then(|| Arc::new(played));
        steps.insert(start.run.clone(), played.clone());
        Ok(played)
    }
}
