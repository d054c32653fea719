use dda_core::{Digest, Result};

use crate::Workdir;
use crate::folder::Folder;

/// Shows that a run's process is alive, for as long as it is held. Unlike a process id, a file lock
/// cannot outlive its process or be mistaken for another's.
pub struct Running {
    folder: Folder,
    name: String,
    _lock: std::fs::File,
}

fn lock_name(run: &str) -> String {
    format!("running/{}", Digest::of(run.as_bytes()).short())
}

impl Workdir {
    pub fn mark_running(&self, run: &str) -> Result<Running> {
        let (folder, name) = (self.repo.private(), lock_name(run));
        Ok(Running { _lock: folder.lock(&name)?, folder, name })
    }

    /// Waits until nobody else is at `task`. The file stays: were it removed, one process could hold
    /// the old file's lock while another holds a new one's.
    pub fn take_turn(&self, task: &str) -> Result<std::fs::File> {
        self.repo.private().lock(&format!("turns/{task}"))
    }

    pub fn is_running(&self, run: &str) -> bool {
        self.repo.private().is_locked(&lock_name(run))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // An unlocked file that stays behind means the same as none.
        self.folder.remove(&self.name).ok();
    }
}
