//! G4 to G7: what the record has to hold once the plan is locked.

use std::collections::HashSet;

use dda_core::text::count;
use dda_core::{Error, Host, Result, RunLabel, Status, Step};
use dda_record::figures::{named_figure, recorded_figures};
use dda_record::plan::Plan;
use dda_record::review::Stage;
use dda_record::shuffle::Design;
use dda_record::state::{Lock, Run};
use dda_verify::compare::Findings;
use dda_verify::verdict::Depth;
use serde_json::{Value, json};

use crate::files::plan::{lock_in_force, require_unchanged};
use crate::files::session::check_chain;
use crate::files::{advice, sources};
use crate::gates::Judge;
use crate::gates::binding::InForce;
use crate::run::request::require_source;
use crate::run::verify::{replay_key, verify};

impl Judge<'_> {
    pub(crate) fn lock_holds(&self) -> Result<&Lock> {
        lock_in_force(self.workdir, self.state)
    }

    pub(crate) fn locked(&self) -> Result<String> {
        self.state.require_not_abandoned()?;
        let lock = self.state.require_lock()?;
        require_unchanged(self.workdir, lock)?;
        if !self.workdir.is_committed(lock.event.lock)? {
            return Err(Error::refused(
                "the branch lacks the commit of the lock",
                Step::Lock.amid("run ", ", which commits it"),
            ));
        }
        Ok(format!(
            "version {}, {}, unchanged and committed",
            lock.version,
            self.state.lock_label(lock)
        ))
    }

    pub(crate) fn profiled(&self, hash_it: bool) -> Result<String> {
        let lock = self.state.require_lock()?;
        let snapshot = lock.require_snapshot()?;
        let is_whole = if hash_it { sources::is_whole } else { sources::is_stored };
        if let Some((alias, _)) = dda_record::sources::bound(self.workdir, lock)?
            .sources
            .iter()
            .find(|(_, source)| !is_whole(self.workdir, source))
        {
            return Err(Error::refused(
                format!("the store does not hold the whole snapshot of `{alias}`"),
                Step::Recover.amid("put its files where the config names them, then run ", ""),
            ));
        }
        let expected =
            |lock: &Lock| Plan::of(lock, self.workdir).map(|plan| json!(plan.spec.expect));
        let expect = expected(lock)?;
        if expect == json!({}) {
            return Ok("the snapshot is whole, and the spec has no `expect`".into());
        }
        for profile in
            self.state.profiles.iter().rev().filter(|profile| profile.start.snapshot == snapshot)
        {
            let figures =
                profile.result().map(|end| recorded_figures(self.workdir, end)).transpose()?;
            let Some(unmet) = figures.and_then(|figures| figures.get("unmet")?.as_u64()) else {
                continue;
            };
            if self.state.lock_named(profile.start.lock).map(expected).transpose()?.as_ref()
                != Some(&expect)
            {
                continue;
            }
            if unmet == 0 {
                return Ok(format!(
                    "the snapshot is whole, and profile {} found that it meets `expect`",
                    profile.start.run
                ));
            }
            return Err(Error::refused(
                format!(
                    "profile {} found {} unmet",
                    profile.start.run,
                    count(unmet, "expectation")
                ),
                Step::Amend.amid("correct the data, the config or `expect`, then run ", ""),
            ));
        }
        Err(Error::refused("no profile has checked the spec's `expect`", Step::Profile))
    }

    pub(crate) fn analysed(&self) -> Result<String> {
        let state = self.state;
        let lock = state.require_lock()?;
        lock.require_snapshot()?;
        let holders = lock.event.summary.variants.iter().map(|planned| state.holder_of(planned));
        for frozen in holders.filter_map(|id| state.frozen(id)) {
            require_source(lock, &frozen.variant, frozen.language)?;
        }
        let waiting = self.still_to_run();
        if !waiting.is_empty() {
            return Err(Error::refused(
                format!(
                    "the planned {} not run: {}",
                    if waiting.len() == 1 { "variant was" } else { "variants were" },
                    waiting.join(", ")
                ),
                Step::RunPlanned,
            ));
        }
        let explained = state.runs.iter().filter(|run| run.start.why.is_some());
        let explained: HashSet<_> =
            explained.map(|run| (&run.start.variant, &run.start.params)).collect();
        let is_unplanned = |run: &Run| state.run_label(run) == RunLabel::Exploratory;
        let unplanned = state.count_runs(is_unplanned);
        if unplanned > 0
            && let Some(run) = state.runs.iter().find(|run| {
                is_unplanned(run) && !explained.contains(&(&run.start.variant, &run.start.params))
            })
        {
            let command = advice::same_again(state, run).unwrap_or_default();
            return Err(Error::refused(
                format!(
                    "run {} of `{}` is unplanned, and has no reason",
                    run.start.run, run.start.variant
                ),
                Step::Suggested(format!("{command} --why REASON")).amid("give it one: ", ""),
            ));
        }
        let tested = self.tested()?;
        let failed =
            state.count_runs(|run| run.result().is_none_or(|end| end.status != Status::Completed));
        Ok(format!(
            "every planned run was made; of {}, {unplanned} unplanned with a reason, and {failed} not completed{tested}",
            count(state.count_runs(|_| true), "run"),
        ))
    }

    fn tested(&self) -> Result<&'static str> {
        if Plan::of(self.state.require_lock()?, self.workdir)?.spec.shuffle.is_none() {
            return Ok("");
        }
        let state = self.whole_state()?;
        Design::wanted(state, self.workdir)?;
        let cause = match state.tests.last() {
            _ if state.standing_test(self.workdir)?.is_some() => {
                return Ok("; the shuffle test covers every try");
            }
            None => "the planned shuffle test was not made",
            Some(last) if last.event.luck.is_none() => "the shuffle test has not ended",
            Some(_) => "the shuffle test is stale, as more was tried or the plan changed since",
        };
        Err(Error::refused(cause, Step::Test))
    }

    pub(crate) fn verified(&self, host: Option<&Host>) -> Result<String> {
        // The tier and the reviewers are read from the files, so an edit must not stand in for the lock.
        require_unchanged(self.workdir, self.state.require_lock()?)?;
        if !self.state.runs.iter().any(|run| run.result().is_some()) {
            return Err(Error::refused("there is no run to replay", Step::RunPlanned));
        }
        let mut reasons = vec![self.replayed(host)?];
        let cases = self.cases()?;
        cases.iter().try_for_each(|held| self.require_met(held))?;
        reasons.extend(
            (!cases.is_empty()).then(|| format!("{} met", count(cases.len(), "correction"))),
        );
        self.require_approved_config()?;
        if self.state.repeat.is_some() {
            // Other code than was approved for the repeats may have come since the lock.
            self.torn_down()?;
        }
        reasons.push(self.reviewed(Stage::Results)?);
        Ok(reasons.join("; "))
    }

    fn replayed(&self, host: Option<&Host>) -> Result<String> {
        let Some(host) = host else {
            return match self.workdir.register().replay(replay_key(self.state)) {
                Some(true) => Ok("the last `dda verify` replayed every run".into()),
                Some(false) => Err(Error::refused(
                    "a run did not replay to its record",
                    Step::Verify.amid("run ", ", which says how"),
                )),
                None => Err(Error::refused("these runs have not been replayed here", Step::Verify)),
            };
        };
        let verdict = verify(self.workdir, host, &check_chain(self.workdir)?, Depth::default())?;
        let Findings { mismatches, mut unchecked, .. } = verdict.found;
        match mismatches.first() {
            None if !unchecked.is_empty() => {
                let open = unchecked.swap_remove(0);
                Err(Error::refused(open.cause, open.remedy))
            }
            None => Ok(format!("replayed {}", count(verdict.replayed, "run"))),
            Some(mismatch) => Err(Error::refused(
                format!(
                    "a replay of `{}` differs in {}",
                    mismatch.variant.as_deref().unwrap_or("the snapshot"),
                    mismatch.what
                ),
                Step::Verify.amid("do not rely on its numbers; ", " says more"),
            )),
        }
    }

    fn require_met(&self, InForce { adopted, case }: &InForce) -> Result<()> {
        let Some(check) = &case.check else { return Ok(()) };
        let found = match check.holds(|name| self.figure(name)) {
            Ok(true) => return Ok(()),
            Ok(false) => {
                let values = check
                    .figures()
                    .map(|name| format!("{name} is {}", self.figure(name).unwrap_or_default()));
                values.collect::<Vec<_>>().join(", ")
            }
            Err(problem) => problem,
        };
        let state = self.state;
        let culprit = check.figures().next().zip(state.lock()).and_then(|(name, lock)| {
            let (variant, _) = lock.event.summary.split_name(name);
            advice::once_repaired(state, state.result_of(state.role_of(variant), lock.snapshot?)?)
        });
        let fix = "fix the variant, and run it under a new id";
        let remedy = culprit.map_or(format!("{fix} with --supersedes").into(), |command| {
            Step::Suggested(command).amid(format!("{fix}: "), "")
        });
        Err(Error::refused(
            format!(
                "the correction `{}` ({}) needs `{check}`, and {found}",
                adopted.name,
                case.what.trim()
            ),
            remedy,
        ))
    }

    fn figure(&self, name: &str) -> Result<Value, String> {
        let state = self.whole_state().map_err(|error| error.cause)?;
        named_figure(self.workdir, state, name).map(|(.., value)| value)
    }
}
