//! What an approval or a review is of, as the workdir has it now.

use std::collections::BTreeSet;
use std::path::Path;

use dda_core::{Digest, Error, Hashed, Result, Step};
use dda_record::approval::{Kind, Subject};
use dda_record::event::Summary;
use dda_record::figures;
use dda_record::review::Stage;
use dda_record::rounds::Routine;
use dda_record::state::Run;
use serde_json::json;

use crate::files::plan::require_unchanged;
use crate::files::variant::planned_code;
use crate::files::{definitions, rounds};
use crate::gates::{Gate, Judge, corrections};

impl Judge<'_> {
    /// The artifacts of `kind` as they are now, each with the text that an approval has to keep.
    pub(crate) fn subjects(
        &self,
        kind: Kind,
        file: Option<&Path>,
    ) -> Result<Vec<(Subject, Option<Hashed>)>> {
        let plan = self.plan()?;
        let whole = |text: &Hashed| vec![(Subject::of(kind, text.digest()), Some(text.clone()))];
        let named = |(name, text): (String, Hashed)| {
            (Subject::named(kind, &name, text.digest()), Some(text))
        };
        let review =
            |stage| Ok::<_, Error>(vec![(Subject::of(kind, self.subject_of(stage)?), None)]);
        Ok(match (kind, file) {
            (Kind::Spec, _) => whole(&plan.spec_text),
            (Kind::Config | Kind::Approvers, _) => whole(&plan.config_text),
            (Kind::Tier, _) => vec![(Subject::tier(plan.spec.tier), None)],
            (Kind::Definition, Some(file)) => vec![named(definitions::at(self.workdir, file)?)],
            (Kind::Definition, None) => {
                definitions::of(self.workdir, &plan.spec)?.into_iter().map(named).collect()
            }
            (Kind::Correction, file) => {
                corrections::drafts(self.workdir, file)?.into_iter().map(named).collect()
            }
            (Kind::Repeats, _) => {
                Routine::of(self.state).map(|it| (it.subject(), None)).into_iter().collect()
            }
            (Kind::Teardown, _) => review(Stage::Teardown)?,
            (Kind::Results, _) => review(Stage::Results)?,
            (Kind::Report, _) => {
                let report = self.state.reports.last();
                report
                    .map(|report| (Subject::of(kind, report.event.digest()), None))
                    .into_iter()
                    .collect()
            }
        })
    }

    pub(crate) fn require_approvable(&self, kind: Kind) -> Result<()> {
        if !matches!(kind, Kind::Correction | Kind::Report | Kind::Repeats) {
            self.state.require_open()?;
        }
        match kind {
            Kind::Spec => self.intake().and_then(|_| self.written_plan()).map(drop),
            Kind::Tier => self.lowest_tier().map(drop),
            Kind::Teardown => self.require_a_failure(Stage::Teardown),
            Kind::Results => self.require_a_failure(Stage::Results),
            Kind::Report => self.intact_report().map(drop),
            Kind::Repeats => self.require_repeatable(),
            _ => Ok(()),
        }
    }

    /// A later round skips the gates of the plan, so they have to pass here, on the code that it will get.
    fn require_repeatable(&self) -> Result<()> {
        self.state.require_not_abandoned()?;
        require_unchanged(self.workdir, self.state.require_lock()?)?;
        self.require(&Gate::BEFORE_THE_LOCK, None)?;
        let planned = &self.state.require_lock()?.event.summary.variants;
        match planned.iter().find(|id| self.state.frozen(self.state.holder_of(id)).is_none()) {
            Some(id) => Err(Error::refused(
                format!("the code of `{id}` is not frozen yet, and this approval names it"),
                Step::Go,
            )),
            None => Ok(()),
        }
    }

    /// The plan and the code, as they are now.
    pub(crate) fn routine(&self) -> Result<Routine> {
        let (workdir, state, plan) = (self.workdir, self.state, self.plan()?);
        let planned = Summary::of(&plan.spec).variants;
        let frozen = planned
            .iter()
            .filter_map(|id| Some((id.clone(), state.frozen(state.holder_of(id))?.source())));
        let drafts = planned_code(workdir, state, &planned)?.into_iter();
        let drafts = drafts.map(|(id, variant)| (id, variant.freeze("").source()));
        let lock = state
            .lock()
            .cloned()
            .map_or_else(|| rounds::last_lock(workdir, state), |it| Ok(Some(it)))?;
        let definitions = definitions::of(workdir, &plan.spec)?.into_iter();
        Ok(Routine {
            spec: plan.spec_text.digest(),
            config: plan.config_text.digest(),
            definitions: definitions.map(|(name, text)| (name, text.digest())).collect(),
            packages: lock.map(|lock| lock.event.packages).unwrap_or_default(),
            code: drafts.chain(frozen).collect(),
        })
    }
}

impl Judge<'_> {
    /// A digest of what is under review. A verdict holds for as long as this stays the same, so it
    /// leaves out the packet's wording, and code that is still a draft.
    pub(crate) fn subject_of(&self, stage: Stage) -> Result<Digest> {
        self.subject_with(stage, if stage == Stage::Results { self.written_draft()? } else { None })
    }

    pub(crate) fn subject_with(&self, stage: Stage, draft: Option<Hashed>) -> Result<Digest> {
        let plan = self.plan()?;
        let mut parts = vec![plan.spec_text.digest()];
        parts.extend(definitions::of(self.workdir, &plan.spec)?.values().map(Hashed::digest));
        if stage == Stage::Results {
            parts.push(draft.map_or(Digest::ZERO, |draft| draft.digest()));
            parts.push(self.state.require_lock()?.event.lock);
            parts.extend(self.cases()?.iter().map(|held| held.adopted.case));
            let tried: BTreeSet<_> = self.whole_state()?.runs.iter().map(fingerprint).collect();
            parts.extend(tried);
        }
        let parts: Vec<_> = parts.iter().map(|part| &part.as_bytes()[..]).collect();
        Ok(Digest::derive(&format!("dda {stage}"), &parts))
    }
}

/// What was tried and what came of it, without the id, so that making a run again changes nothing.
pub(crate) fn fingerprint(run: &Run) -> Digest {
    let start = &run.start;
    let figures = run.outputs().and_then(|outputs| outputs.get(figures::FILE));
    let params = json!(start.params).to_string();
    Digest::derive(
        "dda tried",
        &[
            start.variant.as_bytes(),
            params.as_bytes(),
            start.source.as_bytes(),
            start.snapshot.as_bytes(),
            figures.unwrap_or(&Digest::ZERO).as_bytes(),
        ],
    )
}
