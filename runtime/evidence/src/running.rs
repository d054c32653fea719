//! What other processes are doing. Unlike a process id, a file lock cannot outlive its process or be
//! mistaken for another's.

use std::fs::File;

use dda_core::{Digest, Result};

use crate::Workdir;
use crate::folder::Folder;

/// Shows that a run's process is alive, for as long as it is held.
pub struct Running {
    folders: [Folder; 2],
    name: String,
    _lock: File,
}

/// The right to be the one at a task, in this repository and in the account's other clones.
pub struct Turn {
    _locks: [File; 2],
}

fn lock_name(run: &str) -> String {
    format!("running/{}", Digest::of(run.as_bytes()).short())
}

impl Workdir {
    /// Shows `run` as alive to other processes, for as long as the result is held.
    pub fn mark_running(&self, run: &str) -> Result<Running> {
        let (own, register, name) = (self.repo.private(), self.register().root(), lock_name(run));
        let lock = own.lock(&name)?;
        // Another clone learns of the run through the register, and must not take it for killed.
        register.write(&name, own.path().to_string_lossy().as_bytes(), false)?;
        Ok(Running { _lock: lock, folders: [own, register.clone()], name })
    }

    /// Whether a live process has marked `run`, in this clone or another of the user's.
    pub fn is_running(&self, run: &str) -> bool {
        let name = lock_name(run);
        let noted = self.register().root().read(&name).ok().flatten();
        let elsewhere =
            noted.map(|path| Folder::at(String::from_utf8_lossy(&path).as_ref().into()));
        elsewhere.into_iter().chain([self.repo.private()]).any(|folder| folder.is_locked(&name))
    }

    /// Waits until nobody else is at `task`. The file stays: were it removed, one process could hold
    /// the old file's lock while another holds a new one's.
    pub fn take_turn(&self, task: &str) -> Result<File> {
        self.repo.private().lock(&format!("turns/{task}"))
    }

    /// `None` while someone else is at `task` in the analysis `id`.
    pub fn try_turn(&self, id: &str, task: &str) -> Result<Option<Turn>> {
        let name = format!(
            "turns/{}",
            Digest::derive("dda turn", &[id.as_bytes(), task.as_bytes()]).short()
        );
        let Some(here) = self.repo.private().try_lock(&name)? else { return Ok(None) };
        let everywhere = self.register().entry(id).try_lock(&name)?;
        Ok(everywhere.map(|everywhere| Turn { _locks: [here, everywhere] }))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // An unlocked file that stays behind means the same as none.
        for folder in &self.folders {
            folder.remove(&self.name).ok();
        }
    }
}
