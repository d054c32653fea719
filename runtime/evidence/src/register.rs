//! The user's register, outside any repository: a copy of each analysis's evidence, and which data
//! each has looked at.
//!
//! ```text
//! analyses/<id>/journal.jsonl, objects/, workdir, lock, checkpoint
//! looks/<key>/<id>
//! reads/<key>/<session>
//! replays/<key>
//! rounds/<id of the first>/<id>
//! running/<key>
//! keys/<digest of a public key>
//! ```

use std::path::{Path, PathBuf};

use dda_core::{Digest, Result};
use dda_record::journal::is_analysis_id;

use crate::Objects;
use crate::access::Readers;
use crate::folder::Folder;
use crate::workdir::{JOURNAL, OBJECTS};

const WORKDIR: &str = "workdir";

/// The user's own copy of the evidence, which no git command can roll back.
#[derive(Clone, Debug)]
pub struct Register(Folder);

/// How a source file is recognised.
#[derive(Clone, Debug)]
pub enum Sighting {
    /// By its content, wherever it lies.
    Bytes(Digest),
    /// By its place, whatever it holds.
    Path(PathBuf),
}

impl Sighting {
    fn folder(&self, kind: &str) -> String {
        let key = match self {
            Self::Bytes(digest) => *digest,
            Self::Path(path) => {
                Digest::derive("dda source path", &[path.as_os_str().as_encoded_bytes()])
            }
        };
        format!("{kind}/{key}")
    }
}

impl Register {
    /// The register in the folder `state`, which need not exist yet.
    pub fn at(state: &Path) -> Self {
        Self(Folder::at(state.into()))
    }

    /// The folder that holds it.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn entry(&self, id: &str) -> Folder {
        Folder::for_only(Readers::Owner, self.path().join("analyses").join(id))
    }

    pub(crate) fn objects(&self, id: &str) -> Objects {
        Objects::inside(self.entry(id), OBJECTS)
    }

    pub(crate) fn note_workdir(&self, id: &str, workdir: &Path) -> Result<()> {
        let (entry, path) = (self.entry(id), workdir.as_os_str().as_encoded_bytes());
        if entry.read(WORKDIR)?.as_deref() == Some(path) {
            Ok(())
        } else {
            entry.replace(WORKDIR, path)
        }
    }

    /// The folder in which the analysis was last written to.
    pub(crate) fn last_workdir(&self, id: &str) -> Option<String> {
        String::from_utf8(self.entry(id).read(WORKDIR).ok()??).ok()
    }

    /// The analysis that was last written to in `workdir`.
    pub(crate) fn last_at(&self, workdir: &Path) -> Option<String> {
        let here = self.0.list("analyses").into_iter().filter(|id| {
            let noted = self.entry(id).read(WORKDIR).ok().flatten();
            is_analysis_id(id) && noted.as_deref() == Some(workdir.as_os_str().as_encoded_bytes())
        });
        here.max_by_key(|id| {
            let journal = self.entry(id).path().join(JOURNAL);
            journal.metadata().and_then(|metadata| metadata.modified()).ok()
        })
    }

    /// Remembers that the analysis `id` has looked at this source.
    pub fn note_look(&self, id: &str, at: &Sighting) -> Result<()> {
        self.note(format!("{}/{id}", at.folder("looks")))
    }

    /// Remembers that the analysis `id` is a round of the analysis `first`.
    pub fn note_round(&self, first: &str, id: &str) -> Result<()> {
        self.note(format!("rounds/{first}/{id}"))
    }

    /// The later rounds of the analysis `first` that this account has begun.
    pub fn rounds_of(&self, first: &str) -> Vec<String> {
        self.ids_in(&format!("rounds/{first}"))
    }

    /// An agent has read this round the kernel. `session` has the form of an analysis's id.
    pub fn note_read(&self, session: &str, at: &Sighting) -> Result<()> {
        self.note(format!("{}/{session}", at.folder("reads")))
    }

    fn note(&self, name: String) -> Result<()> {
        if self.0.has(&name) { Ok(()) } else { self.0.replace(&name, b"") }
    }

    /// Where clones leave word for each other of the runs that they are making.
    pub(crate) fn root(&self) -> &Folder {
        &self.0
    }

    /// Remembers whether the runs that `key` stands for replayed to their record.
    pub fn note_replay(&self, key: Digest, matched: bool) -> Result<()> {
        self.0.write(&format!("replays/{key}"), matched.to_string().as_bytes(), false)
    }

    /// The outcome that was remembered for the replay `key`, if any.
    pub fn replay(&self, key: Digest) -> Option<bool> {
        String::from_utf8(self.0.read(&format!("replays/{key}")).ok()??).ok()?.parse().ok()
    }

    /// Remembers that this user, as an analyst, reaches a custodian with `words`.
    pub fn note_command(&self, words: &[String]) -> Result<()> {
        self.0.write(&Self::command(words), b"", false)
    }

    /// Whether that was noted.
    pub fn has_run(&self, words: &[String]) -> bool {
        self.0.read(&Self::command(words)).is_ok_and(|it| it.is_some())
    }

    fn command(words: &[String]) -> String {
        format!("commands/{}", Digest::of(format!("{words:?}").as_bytes()))
    }

    /// Remembers where an approver's key lies, so that `doctor` can look at it.
    pub fn note_key_file(&self, key: &str, file: &Path) -> Result<()> {
        let file = std::path::absolute(file).unwrap_or_default();
        self.0.replace(
            &format!("keys/{}", Digest::of(key.as_bytes())),
            file.to_string_lossy().as_bytes(),
        )
    }

    /// Where the approver's `key` was noted to lie, if that file is still there.
    pub fn key_file(&self, key: &str) -> Option<PathBuf> {
        let noted = self.0.read(&format!("keys/{}", Digest::of(key.as_bytes()))).ok()??;
        Some(PathBuf::from(String::from_utf8(noted).ok()?)).filter(|file| file.exists())
    }

    /// The analyses that have looked at this.
    pub fn lookers(&self, at: &Sighting) -> Vec<String> {
        self.ids_in(&at.folder("looks"))
    }

    /// The sessions in which an agent read this round the kernel.
    pub fn readers(&self, at: &Sighting) -> Vec<String> {
        self.ids_in(&at.folder("reads"))
    }

    fn ids_in(&self, folder: &str) -> Vec<String> {
        self.0.list(folder).into_iter().filter(|id| is_analysis_id(id)).collect()
    }
}
