//! Making a run again on the synthetic data, with its own code, parameters and seed, to tell what
//! of its result depends on the data.

use std::collections::BTreeMap;
use std::sync::Arc;

use dda_core::{Cause, Error, Limits, Result, Status};
use dda_record::chain::forged;
use dda_record::event::{End, Start};
use dda_record::plan::Plan;
use dda_record::sources::{self, in_source};
use dda_record::state::Run;
use dda_snapshot::{Manifest, SYNTHETIC_ROWS, SYNTHETIC_RULES, synthesize};

use crate::code::Code;
use crate::compare::{Findings, Mismatch};
use crate::job::{Finished, Setting};
use crate::replay::Replayer;

/// Made-up data may send a search round for ever. One that takes this much more than the real
/// run plainly depends on the data.
const SPARE_FUEL: u64 = 20_000_000_000;

/// The steps that were played, by run. `None` stands for one that failed.
type Steps = BTreeMap<String, Option<Finished>>;

impl Replayer<'_> {
    /// `None` if a step that it needs fails there. `fuel` is what it took on the data.
    pub fn on_synthetic(&self, start: &Start, fuel: u64) -> Result<Option<Finished>> {
        self.play((start, fuel), &self.synthetic_for(start)?, &mut Steps::new())
    }

    /// Whether a failure leaves on the synthetic data just what it left on the data, and so showed none of it.
    pub fn fails_alike(&self, start: &Start, end: &End) -> Result<bool> {
        let played = self.on_synthetic(start, end.fuel)?;
        Ok(played.is_some_and(|played| played.end.shows_the_same_as(end)))
    }

    /// A label rests on what the record says of this.
    pub fn check_failure(&self, run: &Run, found: &mut Findings) -> Result<()> {
        let Some((end, synthetic)) =
            run.result().and_then(|end| Some((end, end.alike_on_synthetic?)))
        else {
            return Ok(());
        };
        if self.fails_alike(&run.start, end)? {
            return Ok(());
        }
        if synthetic == SYNTHETIC_RULES
            && self.host.kernel.counts_fuel()
            && Code::is_at_hand(&self.stores, self.freeze_of(run)?)?
        {
            let what = "how it fails on synthetic data";
            found.mismatches.push(Mismatch::of_run(run, what, "alike", "otherwise"));
        } else {
            found.leave(
                &[run],
                "a run is recorded to fail alike on synthetic data, and here it fails otherwise",
                "verify a bundle, with the dda that made it",
            );
        }
        Ok(())
    }

    fn synthetic_for(&self, start: &Start) -> Result<Manifest> {
        let lock =
            self.state.lock_named(start.lock).ok_or_else(|| forged("a run has no lock".into()))?;
        let expect = Plan::of(lock, &*self.stores)?.spec.expect;
        let mut synthetic = sources::manifest(&*self.stores, start.snapshot)?;
        for (alias, source) in &mut synthetic.sources {
            let names: Vec<_> = source.files.iter().map(|file| file.name.clone()).collect();
            let schema = source.table.as_ref().map(|table| &table.schema);
            let expectation = expect.get(alias).cloned().unwrap_or_default();
            *source =
                synthesize(alias, &names, schema, (&expectation, SYNTHETIC_ROWS), &*self.stores)
                    .map_err(in_source(alias))?;
        }
        Ok(synthetic)
    }

    fn play(
        &self,
        (start, spent): (&Start, u64),
        synthetic: &Manifest,
        steps: &mut Steps,
    ) -> Result<Option<Finished>> {
        let mut inputs = BTreeMap::new();
        for (variant, needed) in &start.needs {
            if !steps.contains_key(needed) {
                let step = self.state.find_run(needed)?;
                let spent = step.result().map_or(0, |end| end.fuel);
                let played = self.play((&step.start, spent), synthetic, steps)?;
                let played = played.filter(|it| it.end.status == Status::Completed);
                steps.insert(needed.clone(), played);
            }
            let Some(step) = &steps[needed] else { return Ok(None) };
            inputs.extend(step.as_inputs(variant, &self.state.find_run(needed)?.start.params)?);
        }
        let freeze = self.state.freeze_of(start);
        let freeze = freeze.ok_or_else(|| forged("a run has no frozen code".into()))?;
        let at_hand = Code::is_at_hand(&self.stores, freeze)?;
        let code = Code::frozen(&self.stores, freeze).filter(|_| at_hand);
        let code = code.unwrap_or_else(|| self.own_code(freeze))?;
        let fuel = start.limits.fuel.min(spent.saturating_mul(2).saturating_add(SPARE_FUEL));
        let limits = Limits { fuel, ..Self::patient(start.limits) };
        let mounted = (synthetic, code.engine());
        inputs.extend(crate::python::as_locked((self.state, start), mounted, &*self.stores)?);
        let setting =
            Setting::new(synthetic, &freeze.load(&*self.stores)?, code.engine()).with(inputs);
        let outcome = code
            .load(self.host, 1)?
            .run(&setting.job(&start.params, start.seed, limits), Arc::clone(&self.stores) as _);
        let mut played = Finished::new(&start.run, outcome);
        self.stores.read_on_synthetic().extend(&played.chunks_read);
        played.host_error.take().map_or(Ok(()), Err)?;
        if let Some(stop) = played.end.stop.as_ref().filter(|it| it.cause == Cause::Interrupt) {
            return Err(Error::refused(stop.to_string(), "run the command again"));
        }
        Ok(Some(played))
    }
}
