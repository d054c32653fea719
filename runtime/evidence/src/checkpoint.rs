//! What a full check found, kept in the register so that a later command need not read a long
//! journal again. It is no evidence, and holds only while nothing else has written to any copy.
//!
//! It misses an old object that is edited in place. [`Workdir::read`] and [`Workdir::writer`] find
//! that, as neither ever uses a checkpoint.

use std::sync::{MutexGuard, PoisonError};

use dda_core::{Digest, Result};
use dda_record::journal::Journal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::git_copy::GitCopy;
use crate::workdir::{JOURNAL, OBJECTS};
use crate::{Workdir, Writer};

const FILE: &str = "checkpoint";
const MAX_FIRST_LINE: u64 = 1024;

/// Its file is the digest of this, and then this as JSON.
#[derive(Serialize, Deserialize)]
struct Checkpoint<T> {
    stamps: String,
    ends: [String; 2],
    state: T,
}

impl Workdir {
    /// The [`Self::stamps_now`] from before the last full check, renewed by this process's own writes.
    fn vouched(&self) -> MutexGuard<'_, Option<String>> {
        self.vouched.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes with any write to a journal's file, with any object that comes or goes, and with the
    /// program, since another may fold to another state.
    fn stamps_now(&self, id: &str) -> Option<String> {
        let (own, registered) =
            (self.folder().stamp(JOURNAL)?, self.register().entry(id).stamp(JOURNAL)?);
        let program = std::env::current_exe().ok()?.metadata().ok()?;
        let others = (self.folder().stamp(OBJECTS)?, program.len(), program.modified().ok()?);
        (own.size == registered.size)
            .then(|| format!("{:?}", (self.root(), &own, &registered, others)))
    }

    /// The copy in git, if it and the others are still as they were checked.
    fn as_checked(&self, id: &str, journal: &Journal) -> Option<GitCopy<'_>> {
        let git_copy = GitCopy::of(&self.repo, id).ok()?;
        let holds = self.is_vouched(id)
            && git_copy.ends_as(journal).ok()?
            && git_copy.place().ok()?? == self.place
            && self.repo.conflicting(&self.git_path(JOURNAL)).ok()?.is_empty();
        holds.then_some(git_copy)
    }

    fn is_vouched(&self, id: &str) -> bool {
        self.vouched().as_ref().is_some_and(|then| Some(then) == self.stamps_now(id).as_ref())
    }

    /// The state that was kept, if nothing has changed since. If not, the caller checks everything,
    /// and may then [keep](Self::keep_checkpoint) what it finds.
    pub fn checkpoint<T: DeserializeOwned>(&self) -> Option<T> {
        (*self.written(), *self.vouched()) = (Journal::default(), None);
        let top = self.read_file_up_to(JOURNAL, MAX_FIRST_LINE).ok()??;
        let id = Journal::parse(&top, &Journal::default()).ok()?.journal.id()?;
        *self.vouched() = self.stamps_now(&id);

        let bytes = self.register().entry(&id).read(FILE).ok()??;
        let (digest, json) = bytes.split_first_chunk()?;
        let json = Some(json).filter(|json| Digest::of(json).as_bytes() == digest)?;
        let Checkpoint { stamps, ends, state } = serde_json::from_slice(json).ok()?;
        let journal = Journal::between(&ends).filter(|_| *self.vouched() == Some(stamps))?;
        self.as_checked(&id, &journal)?;
        *self.written() = journal;
        Some(state)
    }

    /// Keeps the `state` that `journal` folds to. The caller has found all three copies to be that
    /// journal, since it asked for the [checkpoint](Self::checkpoint). A failure only costs time.
    pub fn keep_checkpoint(&self, journal: &Journal, state: &impl Serialize) {
        let keep = || {
            let (stamps, ends) = (self.vouched().clone()?, journal.ends()?);
            let json = serde_json::to_vec(&Checkpoint { stamps, ends, state }).ok()?;
            let bytes = [&Digest::of(&json).as_bytes()[..], &json].concat();
            self.register().entry(&journal.id()?).write(FILE, &bytes, false).ok()
        };
        keep();
    }

    /// Like [`Workdir::resume`], after a [checkpoint](Self::checkpoint). The writer's journal is
    /// abridged, unless something has changed, and all has been checked again.
    pub fn resume_from_checkpoint(&self) -> Result<Writer<'_>> {
        let journal = self.last_written();
        if let Some(id) = journal.id() {
            let locks = [self.lock_repository()?, self.register().entry(&id).lock("lock")?];
            if let Some(git_copy) = self.as_checked(&id, &journal) {
                return Writer::after(self, id, journal, git_copy, locks);
            }
        }
        self.writer()
    }

    /// Renews the stamps after `write`, unless they would then cover someone else's.
    pub(crate) fn vouching(&self, id: &str, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let was_vouched = self.is_vouched(id);
        let written = write();
        *self.vouched() = (was_vouched && written.is_ok()).then(|| self.stamps_now(id)).flatten();
        written
    }

    /// Checks the committed objects of the lines from `first` on, and returns those that are missing.
    /// Once one is found altered, no checkpoint lets a command past it.
    pub(crate) fn lacking_objects(&self, journal: &Journal, first: usize) -> Result<Vec<Digest>> {
        self.objects().lacking(&journal.objects_from(first)).inspect_err(|_| {
            journal.id().and_then(|id| self.register().entry(&id).remove(FILE).ok());
        })
    }
}
