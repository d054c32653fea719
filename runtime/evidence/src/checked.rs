//! The journal's files as this process has checked them, so that a step reads each once.
//!
//! Nothing of it is stored, and every step but [`Workdir::resume`](crate::Workdir::resume) begins
//! by forgetting it. So a change that leaves a file's stamp as it was is found by the next command.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use dda_core::Result;
use dda_record::journal::{Journal, Parsed};

use crate::folder::{Folder, Stamp};
use crate::survey::read_journal;
use crate::workdir::JOURNAL;

#[derive(Default)]
pub(crate) struct Checked(Mutex<HashMap<PathBuf, (Stamp, Parsed)>>);

impl Checked {
    fn files(&self) -> MutexGuard<'_, HashMap<PathBuf, (Stamp, Parsed)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn forget(&self) {
        self.files().clear();
    }

    /// The journal in `folder`, which is read again only if its file has been written to.
    pub fn read(&self, folder: &Folder, known: &Journal) -> Result<Parsed> {
        // Taken first, so that a write during the reading outdates it.
        let stamp = folder.stamp(JOURNAL);
        let held =
            self.files().remove(folder.path()).filter(|held| Some(&held.0) == stamp.as_ref());
        let parsed = held.map_or_else(|| read_journal(folder, known), |held| Ok(held.1))?;
        self.files().extend(stamp.map(|stamp| (folder.path().into(), (stamp, parsed.clone()))));
        Ok(parsed)
    }

    /// Makes `journal` the one in `folder`, whose file has `held`, or else has to be written anew.
    pub fn write(&self, folder: &Folder, held: Option<&Journal>, journal: &Journal) -> Result<()> {
        let lengths = held.map(|held| (held.lines().len(), held.shared_with(journal)));
        if lengths == Some((journal.lines().len(), journal.lines().len())) {
            return Ok(());
        }
        // git does not wait for dda's lock, and a new stamp must not cover what it did.
        let checked = self.files().remove(folder.path());
        let is_untouched = checked.is_some_and(|(stamp, parsed)| {
            Some(stamp) == folder.stamp(JOURNAL)
                && !parsed.torn
                && Some(parsed.journal.head()) == held.map(Journal::head)
        });
        match lengths {
            Some((length, shared)) if length == shared && length > 0 => {
                folder.append(JOURNAL, &journal.bytes(length..))?;
            }
            _ => folder.replace(JOURNAL, &journal.bytes(..))?,
        }
        let stamp = folder.stamp(JOURNAL).filter(|_| is_untouched && journal.is_whole());
        let parsed = Parsed { journal: journal.clone(), torn: false };
        self.files().extend(stamp.map(|stamp| (folder.path().into(), (stamp, parsed))));
        Ok(())
    }
}
