//! Which session is bound to which analysis, and what was observed of it. All of it lies in the
//! user's state folder, and none of it is evidence.
//!
//! ```text
//! sessions/<key>/binding.json, parent, shell.json, log.jsonl
//! sessions/starting-<key of a folder>
//! ```

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use dda_core::{Digest, Error, IoContext, Result};
use dda_workflow::guard::Role;
use serde::{Deserialize, Serialize};

use crate::observed::{Entry, Observed};

const MAX_ANCESTORS: usize = 32;
/// How long a person may take to let `dda start` run.
const CARD_LIFE: Duration = Duration::from_secs(300);

/// Puts one session under the guards of one analysis.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binding {
    /// The host's id for it.
    pub session: String,
    /// What it is there to do.
    pub seat: Role,
    /// Where the analysis is.
    pub workdir: PathBuf,
    /// Its id.
    pub analysis: String,
    /// A person has released it. It is kept for the audit.
    #[serde(default)]
    pub stopped: bool,
}

/// The folder of an account's sessions.
pub struct Sessions(PathBuf);

/// Stands for a session in file names and in the journal. It has the form of an analysis's id.
pub fn key(session: &str) -> String {
    Digest::derive("dda session", &[session.as_bytes()]).to_string()[..32].into()
}

fn read(file: &Path) -> Result<Option<String>> {
    match fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).or_cannot("read", file),
    }
}

fn replace(file: &Path, text: &str) -> Result<()> {
    let temporary = file.with_extension(dda_evidence::random_id::<4>()?);
    let written =
        fs::create_dir_all(file.with_file_name("")).and_then(|()| fs::write(&temporary, text));
    written.and_then(|()| fs::rename(&temporary, file)).or_cannot("write", file)
}

impl Sessions {
    /// In the state folder `state`. Nothing is made before the first write.
    pub fn under(state: &Path) -> Self {
        Self(state.join("sessions"))
    }

    fn file(&self, session: &str, name: &str) -> PathBuf {
        self.0.join(key(session)).join(name)
    }

    /// Replaces any earlier binding of that session.
    pub fn bind(&self, binding: &Binding) -> Result<()> {
        let json = serde_json::to_string(binding)
            .map_err(|_| Error::input("the workdir's path is not UTF-8", "rename the folder"))?;
        replace(&self.file(&binding.session, "binding.json"), &json)
    }

    fn binding_in(file: &Path) -> Result<Option<Binding>> {
        let parsed = read(file)?.map(|text| serde_json::from_str(&text)).transpose();
        parsed.map_err(|error| {
            Error::input(
                format!("{} is damaged: {error}", file.display()),
                "a person runs `dda start --session ID` again",
            )
        })
    }

    /// The session's own binding, or else that of its nearest ancestor.
    pub fn binding(&self, session: &str) -> Result<Option<Binding>> {
        let mut session = session.to_owned();
        for _ in 0..MAX_ANCESTORS {
            if let Some(binding) = Self::binding_in(&self.file(&session, "binding.json"))? {
                return Ok(Some(binding).filter(|binding| !binding.stopped));
            }
            match read(&self.file(&session, "parent"))? {
                Some(parent) => session = parent,
                None => break,
            }
        }
        Ok(None)
    }

    /// Only the first parent that is named counts.
    pub fn note_parent(&self, session: &str, parent: &str) -> Result<()> {
        let file = self.file(session, "parent");
        if session == parent || file.exists() { Ok(()) } else { replace(&file, parent) }
    }

    /// The host's process, and the folder that its shell for `session` was left in.
    pub fn shell(&self, session: &str) -> Option<(u32, PathBuf)> {
        serde_json::from_str(&read(&self.file(session, "shell.json")).ok()??).ok()
    }

    /// Keeps what [`Sessions::shell`] returns.
    pub fn note_shell(&self, session: &str, process: u32, folder: &Path) -> Result<()> {
        let json = serde_json::json!([process, folder.to_string_lossy()]);
        replace(&self.file(session, "shell.json"), &json.to_string())
    }

    /// Those that were stopped too.
    pub fn all(&self) -> Vec<Binding> {
        let folders = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut all: Vec<_> = folders
            .filter_map(|folder| Self::binding_in(&folder.path().join("binding.json")).ok()?)
            .collect();
        all.sort_by(|one, other| one.session.cmp(&other.session));
        all
    }

    fn card(&self, folder: &Path) -> PathBuf {
        self.0.join(format!("starting-{}", key(&folder.to_string_lossy())))
    }

    /// A hook has seen `session` about to run `dda start` in `folder`, so that needs no `--session`.
    pub fn leave_card(&self, folder: &Path, session: &str) -> Result<()> {
        replace(&self.card(folder), session)
    }

    /// The session that left a card for `folder` in the last five minutes. A card works once.
    pub fn take_card(&self, folder: &Path) -> Option<String> {
        let file = self.card(folder);
        let is_fresh =
            file.metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age < CARD_LIFE);
        let session = read(&file).ok()??;
        fs::remove_file(&file).ok().filter(|()| is_fresh).map(|()| session)
    }

    /// One write, so that the lines of hooks that run side by side do not mix.
    pub fn observe(&self, binding: &Binding, observed: Vec<Observed>) -> Result<()> {
        if observed.is_empty() {
            return Ok(());
        }
        let entries = observed.into_iter().map(|what| Entry::now(&binding.analysis, what));
        let lines: String =
            entries.map(|entry| format!("{}\n", serde_json::json!(entry))).collect();
        let file = self.file(&binding.session, "log.jsonl");
        let log = fs::File::options().create(true).append(true).open(&file);
        log.and_then(|mut log| log.write_all(lines.as_bytes())).or_cannot("append to", &file)
    }

    /// What was observed of `session` while it worked on `analysis`. A line that a crash tore is left out.
    pub fn log(&self, session: &str, analysis: &str) -> Result<Vec<Entry>> {
        let file = self.file(session, "log.jsonl");
        let bytes =
            if file.exists() { fs::read(&file).or_cannot("read", &file)? } else { Vec::new() };
        let entries = bytes
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
        Ok(entries.filter(|entry| entry.analysis == analysis).collect())
    }
}
