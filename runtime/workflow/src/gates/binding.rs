//! Which approved corrections bind an analysis.

use dda_core::{ChunkSource, Error, Hashed, Result};
use dda_record::approval::{Assurance, Kind, Subject};
use dda_record::event::{Adopted, Event};
use dda_record::ledger::{Ledger, UNSIGNED};
use dda_record::plan::Plan;
use dda_record::state::State;

use crate::files::session::Session;
use crate::gates::Judge;
use crate::gates::corrections::Case;

/// A correction that this analysis is held to.
pub struct InForce {
    /// The version that the journal holds.
    pub adopted: Adopted,
    /// What that version says.
    pub case: Case,
}

/// The cases approved in one analysis. A weaker approval cannot change or retire one. A case only
/// adds checks, so one that nobody signed binds even where an approver was listed.
fn approved_in(state: &State, ledger: &Ledger) -> Vec<(Assurance, Adopted)> {
    let unsigned = ledger.void.iter().map(|void| &void.approval);
    let unsigned = unsigned.filter(|one| one.event.assurance() == Assurance::Unverified);
    let mut given: Vec<_> = unsigned.map(|one| (one, UNSIGNED.to_owned())).collect();
    given.extend(ledger.entries.iter().map(|entry| (&entry.approval, entry.by())));
    given.sort_by_key(|(approval, _)| approval.seq);
    let mut cases: Vec<(Assurance, Adopted)> = Vec::new();
    for (approval, by) in given {
        let assurance = approval.event.assurance();
        for subject in approval.event.subjects.iter().filter(|one| one.kind == Kind::Correction) {
            let name = subject.name.clone().unwrap_or_default();
            cases.retain(|(earlier, case)| case.name != name || *earlier > assurance);
            if !cases.iter().any(|(_, case)| case.name == name) {
                let (analysis, approved) = (state.id.clone(), by.clone());
                cases.push((assurance, Adopted { name, case: subject.digest, analysis, approved }));
            }
        }
    }
    cases
}

/// The events that bring in the repository's cases which `plan` triggers, and any later version of
/// one that was brought in before.
pub(crate) fn adoptions(session: &Session, plan: &Plan) -> Result<Vec<(Event, Hashed)>> {
    let mut events = Vec::new();
    for neighbour in session.workdir.neighbours(&session.workdir.notes)? {
        let lines = neighbour.journal.lines();
        if neighbour.journal.id().as_ref() == Some(&session.state.id)
            || !lines.iter().any(|line| line.kind == "approval")
        {
            continue;
        }
        let elsewhere = |error: Error| {
            error.within(format!(
                "the corrections of analysis {}",
                neighbour.journal.id().unwrap_or_default()
            ))
        };
        let state = State::fold(&neighbour.journal).map_err(elsewhere)?;
        let mut subjects =
            state.approvals.iter().flat_map(|(approval, _)| &approval.event.subjects);
        if !subjects.any(|subject| subject.kind == Kind::Correction) {
            continue;
        }
        for (_, adopted) in approved_in(&state, &Ledger::of(&state, &neighbour).map_err(elsewhere)?)
        {
            let text = neighbour.fetch(adopted.case).map_err(elsewhere)?;
            let case = Case::parse(&adopted.name, &text)?;
            let binds = case.retired.is_none() && case.triggers.match_plan(plan);
            let held = session.state.cases.iter().find(|held| held.is_version_of(&adopted));
            if held.map_or(binds, |held| held.case != adopted.case) {
                session.workdir.notes.extend(binds.then(|| {
                    let check =
                        case.check.iter().map(|check| format!("; its figures must meet `{check}`"));
                    let ask = case.ask.iter().map(|ask| format!("; its reviewer is asked: {ask}"));
                    let terms: String = check.chain(ask).collect();
                    format!(
                        "the correction `{}` ({}) binds this analysis{terms}",
                        adopted.name,
                        case.what.trim()
                    )
                }));
                events.push((Event::Case(adopted), text));
            }
        }
    }
    Ok(events)
}

impl Judge<'_> {
    /// Refuses an approval of a correction that would be recorded, and change nothing.
    pub(crate) fn require_effect(
        &self,
        subject: &Subject,
        text: &Hashed,
        assurance: Assurance,
    ) -> Result<()> {
        let name = subject.name.as_deref().unwrap_or_default();
        match approved_in(self.state, &self.ledger).iter().find(|(_, case)| case.name == name) {
            None if Case::parse(name, text)?.retired.is_some() => Err(Error::refused(
                format!("this analysis has approved no correction `{name}` that it could retire"),
                "retire it in the analysis in which it was approved, which `dda log` names",
            )),
            Some((earlier, case)) if *earlier > assurance => Err(Error::refused(
                format!(
                    "the correction `{name}` is {}, and nothing weaker changes it",
                    case.approved
                ),
                self.ledger.authority.how_to_sign(&format!("correction {name}")),
            )),
            _ => Ok(()),
        }
    }

    /// Those brought in at a lock, which no amendment shakes off, and this analysis's own.
    pub fn cases(&self) -> Result<Vec<InForce>> {
        let mut cases = Vec::new();
        let own = approved_in(self.state, &self.ledger).into_iter().map(|(_, case)| case);
        for adopted in self.state.cases.iter().cloned().chain(own) {
            let case = Case::parse(&adopted.name, &self.workdir.object(adopted.case)?)?;
            let triggered =
                adopted.analysis != self.state.id || case.triggers.match_plan(self.plan()?);
            if triggered && case.retired.is_none() {
                cases.push(InForce { adopted, case });
            }
        }
        Ok(cases)
    }
}
