//! Closing an analysis with its answer, and G9: what may be committed.

use std::collections::BTreeSet;
use std::path::Path;

use dda_core::{Digest, Error, Host, Result};
use dda_evidence::Workdir;
use dda_snapshot::locate;
use serde::{Deserialize, Serialize};

use crate::event::Event;
use crate::gates::{Gate, Judge};
use crate::record::check_chain;
use crate::session::Session;
use crate::{Notes, committed_code, corrections, definitions, report};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Archived {
    pub report: Digest,
}

impl Judge<'_> {
    /// G9, but for the gates before it.
    pub(crate) fn archivable(&self, scan: bool) -> Result<String> {
        committed_code::that_ran(self.workdir, self.state)?;
        let (seq, line) = self.state.last_needed.unwrap_or((0, Digest::ZERO));
        if !self.workdir.has_committed(seq, line)? {
            return Err(Error::refused(
                "the branch lacks the latest evidence",
                "run `dda archive`",
            ));
        }
        let mut clean = String::new();
        if scan {
            let forbidden = self.forbidden()?;
            forbidden.require_untracked()?;
            clean = forbidden.source_in_history().map_or(", with no raw data or secret".into(), |alias| {
                format!(". git tracks no raw data or secret now, but still has a copy of `{alias}` from an earlier commit or `git add`")
            });
        }
        let closed = if self.state.archived.is_some() { "it is archived: " } else { "" };
        Ok(format!("{closed}every gate passes, and the evidence is committed{clean}"))
    }
}

fn slashed(path: &Path, from: &Path) -> Option<String> {
    let names = path.strip_prefix(from).ok()?.iter().map(|name| name.to_str());
    Some(names.collect::<Option<Vec<_>>>()?.join("/"))
}

/// The definitions and corrections in the workdir: what a person would commit by hand.
fn own_files(workdir: &Workdir) -> Vec<String> {
    let folders = [definitions::FOLDER, corrections::FOLDER];
    let found = folders
        .iter()
        .filter_map(|folder| locate(workdir.root(), &[format!("{folder}/**/*")]).ok()?);
    let paths = found.flatten().filter_map(|file| slashed(&file.path, workdir.root()));
    let is_own = |path: &String| {
        let is_yaml =
            crate::documents::EXTENSIONS.iter().any(|end| path.ends_with(&format!(".{end}")));
        folders.iter().any(|folder| path.starts_with(&format!("{folder}/"))) && is_yaml
    };
    paths.filter(is_own).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Runs every gate in full, closes the analysis and commits it. Returns why each gate passes.
///
/// # Errors
/// If a gate fails, or raw data or a secret is tracked or would be committed.
pub fn archive(workdir: &Workdir, host: &Host, notes: &mut Notes) -> Result<Vec<(Gate, String)>> {
    let session = Session::open(workdir, notes)?;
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

    let mut session = Session::open(workdir, notes)?;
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
