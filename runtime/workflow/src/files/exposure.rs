//! Finding out whether another analysis has seen this data.

use std::collections::BTreeSet;
use std::path::Path;

use dda_core::{ChunkSource, Digest, Error, Language, Result};
use dda_evidence::Notes;
use dda_evidence::{Sighting, Workdir};
use dda_record::event::{Event, Exposure};
use dda_record::layout::VARIANTS;
use dda_record::plan::Plan;
use dda_record::state::State;
use dda_snapshot::{Manifest, SourceManifest, locate};

use crate::files::session::Session;
use crate::files::variant::read_notebook;

/// Each source, by its contents and by where its files lie.
pub struct Sightings(Vec<(String, Sighting)>);

/// The digests of its files, and one of its table that stays the same however that is saved.
fn contents(source: &SourceManifest) -> impl Iterator<Item = Digest> {
    let table =
        source.table.as_ref().filter(|table| table.schema.rows > 0 && !source.held).map(|table| {
            let chunks = table.chunks.iter().flatten().map(|chunk| &chunk.digest.as_bytes()[..]);
            Digest::derive("dda table", &Vec::from_iter(chunks.collect::<BTreeSet<_>>()))
        });
    source.files.iter().filter(|file| file.size > 0).map(|file| file.sha256).chain(table)
}

impl Sightings {
    pub fn of(session: &Session, plan: &Plan, manifest: &Manifest) -> Self {
        let mut sightings = Vec::new();
        for (alias, root) in plan.sources() {
            let bytes =
                manifest.sources.get(alias).into_iter().flat_map(contents).map(Sighting::Bytes);
            let live =
                locate(session.workdir.root(), &root.paths).ok().flatten().unwrap_or_default();
            // A server's address is a secret, so its answer is known by the variable and the query.
            let asked = root
                .url_env
                .iter()
                .zip(&root.query)
                .map(|(name, query)| format!("${name} {query}").into());
            let paths = live.into_iter().map(|file| file.path).chain(asked).map(Sighting::Path);
            sightings.extend(bytes.chain(paths).map(|sighting| (alias.clone(), sighting)));
        }
        Self(sightings)
    }

    /// Tells the register which analyses of the repository have looked at this data. They may have
    /// done so under another account, or in a container whose register is gone.
    pub fn learn_from_the_repository(&self, workdir: &Workdir) -> Result<()> {
        for neighbour in workdir.neighbours(&Notes::default())? {
            let Ok(state) = State::fold(&neighbour.journal) else { continue };
            let snapshots: BTreeSet<_> = state.looks().map(|run| run.start.snapshot).collect();
            let manifests = snapshots
                .into_iter()
                .filter_map(|snapshot| Manifest::parse(&neighbour.fetch(snapshot).ok()?).ok());
            let mut seen = BTreeSet::new();
            manifests
                .for_each(|manifest| seen.extend(manifest.sources.values().flat_map(contents)));
            for (_, sighting) in &self.0 {
                if matches!(sighting, Sighting::Bytes(digest) if seen.contains(digest)) {
                    workdir.register().note_look(&state.id, sighting)?;
                }
            }
        }
        Ok(())
    }

    /// Journals each look by another analysis that is not on the record yet.
    pub fn record_exposure(&self, session: &mut Session) -> Result<()> {
        let mut found = Vec::new();
        for (alias, sighting) in &self.0 {
            let register = session.workdir.register();
            // Each month's file may lie in the same place. Another round's rows are compared instead.
            let is_compared = |id: &String| {
                matches!(sighting, Sighting::Path(_))
                    && session.state.rounds.iter().any(|it| it.event.analysis == *id)
            };
            let analyses = register.lookers(sighting).into_iter().filter(|id| !is_compared(id));
            let analyses = analyses.map(|id| (id, false));
            for (analysis, agent) in
                analyses.chain(register.readers(sighting).into_iter().map(|id| (id, true)))
            {
                let exposure = Exposure {
                    analysis,
                    source: Some(alias.clone()),
                    agent,
                    ..Exposure::default()
                };
                let known =
                    session.state.exposures.contains(&exposure) || found.contains(&exposure);
                if exposure.analysis != session.writer.id() && !known {
                    session.workdir.notes.push(format!(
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

/// Journals each notebook in `variants/` that holds outputs, and the file `also` under its name.
/// Nothing can show what data those came from.
pub(crate) fn record_saved_outputs(
    session: &mut Session,
    also: Option<(&Path, &str)>,
) -> Result<()> {
    let folder = std::fs::read_dir(session.workdir.root().join(VARIANTS));
    let files = folder.into_iter().flatten().flatten();
    let files = files.map(|it| (it.path(), format!("{VARIANTS}/{}", it.file_name().display())));
    let files: BTreeSet<_> =
        files.chain(also.map(|(file, name)| (file.into(), name.into()))).collect();
    for (file, analysis) in files {
        let exposure = Exposure { analysis, notebook: true, ..Exposure::default() };
        if Language::of(&file) == Some(Language::Notebook)
            && !session.state.exposures.contains(&exposure)
            && read_notebook(&file).is_ok_and(|notebook| notebook.had_outputs)
        {
            session.workdir.notes.push(format!(
                "the {} has saved outputs; they are left out, and that it had them is disclosed as exposure",
                exposure.who()
            ));
            session.record(Event::Exposure(exposure), &[])?;
        }
    }
    Ok(())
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
