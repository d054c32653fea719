//! Closing an analysis with its answer, and opening it again.

use std::collections::BTreeSet;
use std::path::Path;

use dda_core::{Digest, Error, Host, Result, Step};
use dda_evidence::Workdir;
use dda_record::event::Event;
use dda_record::layout::{CORRECTIONS, DEFINITIONS};
use dda_record::report::Archived;
use dda_snapshot::locate;

use crate::files::secrets::Scanner;
use crate::files::session::{Session, check_chain};
use crate::files::{committed_code, documents};
use crate::gates::{Gate, Judge};
use crate::publish::report;

fn slashed(path: &Path, from: &Path) -> Option<String> {
    let names = path.strip_prefix(from).ok()?.iter().map(|name| name.to_str());
    Some(names.collect::<Option<Vec<_>>>()?.join("/"))
}

/// The definitions and corrections in the workdir: what a person would commit by hand.
fn own_files(workdir: &Workdir) -> Vec<String> {
    let folders = [DEFINITIONS, CORRECTIONS];
    let found = folders
        .iter()
        .filter_map(|folder| locate(workdir.root(), &[format!("{folder}/**/*")]).ok()?);
    let paths = found.flatten().filter_map(|file| slashed(&file.path, workdir.root()));
    let is_own = |path: &String| {
        let is_yaml = documents::EXTENSIONS.iter().any(|end| path.ends_with(&format!(".{end}")));
        folders.iter().any(|folder| path.starts_with(&format!("{folder}/"))) && is_yaml
    };
    paths.filter(is_own).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Runs every gate in full, closes the analysis and commits it. Returns why each gate passes.
///
/// # Errors
/// If a gate fails, or raw data or a secret is tracked or would be committed.
pub fn archive(workdir: &Workdir, host: &Host) -> Result<Vec<(Gate, String)>> {
    let session = Session::open(workdir)?;
    workdir.require_committable()?;
    if session.state.lock().is_some() {
        session.restore_commit()?;
    }
    drop(session);
    let state = check_chain(workdir)?.state;
    let judge = Judge::of(workdir, &state)?;
    let mut rulings = Vec::new();
    for gate in Gate::ALL.into_iter().filter(|gate| *gate < Gate::G9) {
        rulings.push((gate, judge.rule(gate, Some(host)).map_err(|error| error.within(gate))?));
    }
    let code = committed_code::that_ran(workdir, &state).map_err(|error| error.within(Gate::G9))?;
    let own = [own_files(workdir), code].concat();
    let (forbidden, reported) = (judge.forbidden()?, judge.intact_report()?);
    forbidden.require_untracked().map_err(|error| error.within(Gate::G9))?;
    for path in own.iter().cloned().chain(reported.paths()) {
        let bytes = workdir.read_path(&path)?.unwrap_or_default();
        forbidden.require_not_in(&path, &bytes).map_err(|error| error.within(Gate::G9))?;
    }

    let mut session = Session::open(workdir)?;
    if session.state.last_needed != state.last_needed {
        return Err(Error::refused(
            "the record grew while the gates were checked",
            "run `dda archive` again",
        ));
    }
    if session.state.archived.is_none() {
        session.record(Event::Archive(Archived { report: reported.digest() }), &[])?;
    }
    report::commit(&session, "Archive the analysis", &own)?;
    rulings.push((Gate::G9, Judge::of(workdir, &session.state)?.archivable(true)?));
    Ok(rulings)
}

/// Takes the analysis out of the archive. Returns the digest of the report that it was closed with.
pub fn reopen(workdir: &Workdir, reason: &str) -> Result<Digest> {
    if reason.trim().is_empty() {
        return Err(Error::input("the reason is empty", "say after --reason why the work goes on"));
    }
    let mut session = Session::open(workdir)?;
    session.state.require_not_abandoned()?;
    let Some(report) = session.state.archived.as_ref().map(|it| it.event) else {
        return Err(Error::refused(
            "this analysis is not archived, so it is open already",
            Step::Go,
        ));
    };
    workdir.require_committable()?;
    Scanner::of(&Judge::of(workdir, &session.state)?.plan()?.config)
        .require_none("the reason", reason.as_bytes())?;
    session.record(Event::Reopen { reason: reason.trim().into() }, &[])?;
    session.commit("Reopen the analysis", &dda_core::text::inert(reason)).map(|()| report)
}
