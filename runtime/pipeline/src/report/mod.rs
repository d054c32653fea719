//! The report: rendering it from the record, and telling whether it still stands.

mod code;
mod dossier;
mod first;
mod history;
mod independence;
mod standing;

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{Digest, Error, Hashed, Host, Result};
use dda_evidence::Workdir;
use dda_report::RENDERER;
use dda_report::dossier::Ruling;
use serde::{Deserialize, Serialize};

pub(crate) use dossier::{dossier, sources_of};
pub(crate) use standing::Again;
pub use standing::{CitedRun, Citing};

use crate::event::Event;
use crate::gates::{Gate, Judge};
use crate::review::Stage;
use crate::secrets::Scanner;
use crate::session::Session;
use crate::supply::Supply;
use crate::{Notes, committed_code, documents, lock, sources};

pub const DRAFT: &str = "answer.md";
pub const FOLDER: &str = "reports";
/// A report is checked byte for byte.
const ATTRIBUTES: (&str, &str) = ("reports/.gitattributes", "* -text -ident -filter\n");

/// For each run, the figures that come out the same on the synthetic twin.
pub type SameOnTwin = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reported {
    /// The journal's head when the footer was computed.
    pub head: Digest,
    pub draft: Digest,
    pub renderer: u32,
    /// By path below `reports/`.
    pub files: BTreeMap<String, Digest>,
    /// Only the analyst's machine can see it, so it is recorded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<String>,
    /// The version of the rules that made the twin.
    pub twin: u32,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub same_on_twin: SameOnTwin,
}

impl Reported {
    /// What an approval of the report signs.
    pub fn digest(&self) -> Digest {
        let parts =
            self.files.iter().flat_map(|(name, digest)| [name.as_bytes(), digest.as_bytes()]);
        Digest::derive("dda report", &parts.collect::<Vec<_>>())
    }

    /// Its files, from the workdir.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.files.keys().map(|name| format!("{FOLDER}/{name}"))
    }

    /// A journal may come from anyone, and these names are read, written and removed.
    pub(crate) fn has_plain_names(&self) -> bool {
        let is_plain = |part: &str| {
            !part.is_empty()
                && !part.starts_with('.')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        self.files.keys().all(|name| name.split('/').all(is_plain))
    }
}

pub struct Written {
    pub reported: Reported,
    pub tried: usize,
    pub cited: usize,
    pub ruling: Option<Ruling>,
}

impl Judge<'_> {
    pub(crate) fn draft(&self) -> Result<Option<Hashed>> {
        let file = self.workdir.root().join(DRAFT);
        file.exists().then(|| documents::read_text(self.workdir, &file)).transpose()
    }

    /// Any draft has to pass what `report` checks of its text.
    pub(crate) fn require_sound_draft(&self) -> Result<()> {
        let Some(draft) = self.draft()? else { return Ok(()) };
        let facts = dossier(
            self.workdir,
            &self.workdir.read()?.journal,
            RENDERER,
            &[],
            &SameOnTwin::new(),
        )?;
        let cited = dda_report::cited(&String::from_utf8_lossy(draft.bytes()), &facts)?;
        cited.doubts.first().map_or(Ok(()), |doubt| {
            Err(Error::refused(format!("{DRAFT}: {doubt}"), "then run the command again"))
        })
    }

    /// The draft, unless it is dda's own: that claims nothing beyond the figures.
    pub(crate) fn written_draft(&self) -> Result<Option<Hashed>> {
        let Some(draft) = self.draft()? else { return Ok(None) };
        let own = dda_report::first_draft(&dossier::of_results(self.workdir, self.state)?);
        Ok((draft.bytes() != own.as_bytes()).then_some(draft))
    }
}

/// Renders `answer.md`, which it drafts if there is none, journals the report and commits it.
///
/// # Errors
/// If one of G4 to G7 fails, or the draft has a number that traces to no run.
pub fn report(workdir: &Workdir, host: &Host, notes: &mut Notes) -> Result<Written> {
    let session = Session::open(workdir, notes)?;
    workdir.require_committable()?;
    if session.state.lock().is_some() {
        session.restore_commit()?;
    }
    // A replay takes a while, so other writers may go on meanwhile.
    let (journal, state) = (session.writer.journal().clone(), session.into_state());
    let judge = Judge::of(workdir, &state)?;
    judge.require(&[Gate::G4, Gate::G5, Gate::G6], Some(host))?;
    let draft = match judge.draft()? {
        Some(draft) => draft,
        None => {
            let draft = match state.reports.last().filter(|_| state.archived.is_some()) {
                Some(last) => workdir.object(last.event.draft)?,
                None => {
                    Hashed::new(dda_report::first_draft(&dossier::of_results(workdir, &state)?))
                }
            };
            workdir.write_file(DRAFT, draft.bytes())?;
            notes.push(match (&state.archived, judge.reviewed(Stage::Results)) {
                (Some(_), _) => format!("put back the archived {DRAFT}"),
                (_, Ok(_)) => format!("wrote {DRAFT}; put it in your own words, and run `dda report` again"),
                (_, Err(_)) => format!("wrote {DRAFT}; put it in your own words before the review of the results, which reads it"),
            });
            draft
        }
    };
    let (text, supply) = (String::from_utf8_lossy(draft.bytes()), Supply::of(workdir, host)?);
    let scanner = Scanner::of(&judge.plan()?.config);
    scanner.require_none(DRAFT, draft.bytes())?;

    let drift =
        sources::drift(workdir, judge.plan()?, &lock::bound(workdir, state.require_lock()?)?);
    let mut reported = match judge.report_to_keep(&journal, &drift) {
        Some(kept) => kept.clone(),
        None => {
            state.require_open()?;
            let cited = dda_report::cited(
                &text,
                &dossier(workdir, &journal, RENDERER, &drift, &SameOnTwin::new())?,
            )?;
            judge.require(&[Gate::G7], Some(host))?;
            Reported {
                head: journal.head(),
                draft: draft.digest(),
                renderer: RENDERER,
                files: BTreeMap::new(),
                drift,
                twin: dda_snapshot::TWIN,
                same_on_twin: independence::same_on_twin(
                    (workdir, host, &supply),
                    &state,
                    (&cited.runs, RENDERER),
                )?,
            }
        }
    };
    let again = Again::of(workdir, &journal, &reported, Some(draft.clone()))?;
    let (rendered, ruling) = (again.render(&supply)?, again.dossier.ruling);
    let files: BTreeMap<_, _> =
        rendered.files.iter().map(|(name, bytes)| (name.clone(), Digest::of(bytes))).collect();
    for (name, bytes) in &rendered.files {
        scanner.require_none(&format!("{FOLDER}/{name}"), bytes)?;
    }

    let mut session = Session::open(workdir, notes)?;
    if session.state.last_change != state.last_change {
        return Err(Error::refused(
            "the record grew while the report was made",
            "run `dda report` again",
        ));
    }
    if reported.files != files {
        if let Some(doubt) = rendered.doubts.first() {
            return Err(Error::refused(format!("{DRAFT}: {doubt}"), "then run `dda report` again"));
        }
        session.state.require_open()?;
        reported.files = files;
        session.record(Event::Report(reported.clone()), &[&draft])?;
    }
    for (name, bytes) in &rendered.files {
        workdir.write_file(&format!("{FOLDER}/{name}"), bytes)?;
    }
    workdir.write_file(ATTRIBUTES.0, ATTRIBUTES.1.as_bytes())?;
    commit(&session, "Report the answer", &committed_code::as_run(workdir, &session.state)?)?;
    notes.extend(rendered.flags);
    notes.extend(reported.drift.iter().cloned());
    Ok(Written { tried: state.tried(), cited: rendered.reported, ruling, reported })
}

/// Commits the evidence, the latest report and `also`, and removes what only earlier reports had.
pub(crate) fn commit(session: &Session, subject: &str, also: &[String]) -> Result<()> {
    let Some((last, earlier)) = session.state.reports.split_last() else { return Ok(()) };
    let mut paths: Vec<_> = last.event.paths().collect();
    let mut gone: BTreeSet<_> = earlier
        .iter()
        .flat_map(|report| report.event.paths())
        .filter(|path| !paths.contains(path))
        .collect();
    gone.iter().try_for_each(|path| session.workdir.remove_file(path))?;
    if session.state.archived.is_some() {
        gone.extend(committed_code::deleted(session.workdir, &session.state));
    }
    paths.extend([DRAFT, ATTRIBUTES.0].map(String::from).into_iter().chain(also.iter().cloned()));
    let body = format!("dda-report: {}", last.event.digest());
    session.commit_with((subject, &body), paths, &Vec::from_iter(gone))
}
