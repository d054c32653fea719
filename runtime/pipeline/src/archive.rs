//! Closing an analysis with its answer, and G9: what may be committed.

use std::collections::BTreeSet;
use std::path::Path;

use dda_core::text::shell_word;
use dda_core::{Digest, Error, Host, Result};
use dda_evidence::Workdir;
use dda_snapshot::locate;
use serde::{Deserialize, Serialize};

use crate::derive::locked_sources;
use crate::event::Event;
use crate::gates::{Gate, Judge};
use crate::record::check_chain;
use crate::secrets::Scanner;
use crate::session::Session;
use crate::{Notes, committed_code, corrections, definitions, report};

/// A secret is short, so a larger file is taken to be something else.
const MAX_SCANNED_BYTES: u64 = 8 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Archived {
    pub report: Digest,
}

/// What the repository must not hold.
struct Forbidden {
    /// The size and SHA-256 of each locked file, and its source.
    copies: Vec<(u64, Digest, String)>,
    /// The live files, from the top of the repository, and their source.
    paths: Vec<(String, String)>,
    secrets: Scanner,
}

impl Forbidden {
    fn require_no_data(
        &self,
        path: &str,
        size: u64,
        bytes: impl Fn() -> Result<Vec<u8>>,
    ) -> Result<()> {
        let mut alias = self.paths.iter().find(|(live, _)| live == path).map(|(_, alias)| alias);
        if alias.is_none() && size > 0 && self.copies.iter().any(|(locked, ..)| *locked == size) {
            let digest = Digest::of(&bytes()?);
            alias = self
                .copies
                .iter()
                .find(|(_, locked, _)| *locked == digest)
                .map(|(.., alias)| alias);
        }
        alias.map_or(Ok(()), |alias| {
            Err(Error::refused(
                format!("{path} is the raw data of `{alias}`, and dda archives none"),
                "move it out of the analysis's own folders",
            ))
        })
    }
}

impl Judge<'_> {
    fn forbidden(&self) -> Result<Forbidden> {
        let workdir = self.workdir;
        let mut forbidden = Forbidden {
            copies: Vec::new(),
            paths: Vec::new(),
            secrets: Scanner::of(&self.plan()?.config),
        };
        for locked in locked_sources(workdir, self.state)? {
            let (alias, files) = (&locked.alias, &locked.source.files);
            forbidden
                .copies
                .extend(files.iter().map(|file| (file.size, file.sha256, alias.clone())));
            let live =
                locate(workdir.root(), &locked.config.paths).ok().flatten().unwrap_or_default();
            let live = live.iter().filter_map(|file| slashed(&file.path, workdir.repository()));
            forbidden.paths.extend(live.map(|path| (path, alias.clone())));
            if let Some(key) =
                locked.source.table.and_then(|table| workdir.store().get(table.key?).ok()?)
            {
                forbidden
                    .secrets
                    .know(&String::from_utf8_lossy(key.bytes()), "the key of the pseudonyms");
            }
        }
        Ok(forbidden)
    }

    /// Data is looked for in all that git tracks, and secrets in what it tracks of the workdir.
    fn require_clean_repository(&self, forbidden: &Forbidden) -> Result<()> {
        for file in self.workdir.tracked()? {
            let untrack = |error: Error| Error {
                remedy: format!(
                    "run `git rm --cached {}` at the top of the repository, commit, and add it to .gitignore; git's history keeps what was committed",
                    shell_word(&file.path)
                ),
                ..error.within("git tracks what it must not")
            };
            let bytes = || self.workdir.read_tracked(&file);
            forbidden.require_no_data(&file.path, file.size, bytes).map_err(untrack)?;
            if file.is_in_workdir && file.size <= MAX_SCANNED_BYTES {
                forbidden.secrets.require_none(&file.path, &bytes()?).map_err(untrack)?;
            }
        }
        Ok(())
    }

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
        if scan {
            self.require_clean_repository(&self.forbidden()?)?;
        }
        let closed = if self.state.archived.is_some() { "it is archived: " } else { "" };
        let clean = if scan { ", with no raw data or secret" } else { "" };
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
    judge.require_clean_repository(&forbidden).map_err(|error| error.within(Gate::G9))?;
    for path in own.iter().cloned().chain(reported.paths()) {
        let bytes = workdir.read_path(&path)?.unwrap_or_default();
        let data = forbidden.require_no_data(&path, bytes.len() as u64, || Ok(bytes.clone()));
        data.and_then(|()| forbidden.secrets.require_none(&path, &bytes))
            .map_err(|error| error.within(Gate::G9))?;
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
