//! Finding out whether another analysis has seen this data.

use dda_core::{Error, Result};
use dda_evidence::{Sighting, Workdir};
use dda_snapshot::{Manifest, locate};

use crate::Notes;
use crate::event::{Event, Exposure};
use crate::plan::Plan;
use crate::session::Session;
use crate::state::State;

/// Each source's files, by their bytes and by where they lie.
pub struct Sightings(Vec<(String, Sighting)>);

impl Sightings {
    pub fn of(session: &Session, plan: &Plan, manifest: &Manifest) -> Self {
        let mut sightings = Vec::new();
        for (alias, root) in plan.sources() {
            let files = manifest.sources.get(alias).into_iter().flat_map(|source| &source.files);
            let bytes = files.filter(|file| file.size > 0).map(|file| Sighting::Bytes(file.sha256));
            let live =
                locate(session.workdir.root(), &root.paths).ok().flatten().unwrap_or_default();
            let paths = live.into_iter().map(|file| Sighting::Path(file.path));
            sightings.extend(bytes.chain(paths).map(|sighting| (alias.clone(), sighting)));
        }
        Self(sightings)
    }

    /// Journals each look by another analysis that is not on the record yet.
    pub fn record_exposure(&self, session: &mut Session, notes: &mut Notes) -> Result<()> {
        let mut found = Vec::new();
        for (alias, sighting) in &self.0 {
            let register = session.workdir.register();
            let analyses = register.lookers(sighting).into_iter().map(|id| (id, false));
            for (analysis, agent) in
                analyses.chain(register.readers(sighting).into_iter().map(|id| (id, true)))
            {
                let exposure = Exposure { analysis, source: Some(alias.clone()), agent };
                let known =
                    session.state.exposures.contains(&exposure) || found.contains(&exposure);
                if exposure.analysis != session.writer.id() && !known {
                    notes.push(format!(
                        "{} has already looked at the data of `{alias}`",
                        exposure.who()
                    ));
                    found.push(exposure);
                }
            }
        }
        session.record_all(
            &found
                .into_iter()
                .map(|exposure| (Event::Exposure(exposure), Vec::new()))
                .collect::<Vec<_>>(),
        )
    }

    /// Tells the register that this analysis is about to look.
    pub fn register_look(&self, session: &Session) -> Result<()> {
        self.0.iter().try_for_each(|(_, sighting)| {
            session.workdir.register().note_look(session.writer.id(), sighting)
        })
    }
}

/// The analysis that the spec follows. One that a lock has bound need not be at hand any more.
pub(crate) fn followed(workdir: &Workdir, state: &State, plan: &Plan) -> Result<Option<State>> {
    let Some(name) = plan.spec.followed() else { return Ok(None) };
    let found =
        workdir.other_analysis(name)?.filter(|journal| journal.id().as_ref() != Some(&state.id));
    match (found, state.lock()) {
        (Some(journal), _) => State::fold(&journal).map(Some),
        (None, Some(lock)) if Plan::of(lock, workdir)?.spec.followed() == Some(name) => Ok(None),
        _ => Err(Error::refused(
            format!("the spec follows `{name}`, which is no other analysis that is at hand"),
            "set `follows` to its folder, from this one, or to its id",
        )),
    }
}
