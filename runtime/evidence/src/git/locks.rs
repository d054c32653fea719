//! git's own lock files. A kill leaves them behind, and git then refuses to work, so dda takes them
//! in a way that lets its next writer tell them from those of a git command that is still running.
//! Everything here is done under dda's lock.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use dda_core::{Error, IoContext, Result};
use gix::ObjectId;

use super::{GitContext, Repo};
use crate::folder::Folder;

/// What dda's lock on the index holds, before the tree that is being committed.
const COMMITTING: &str = "dda is committing ";
const NEXT_INDEX: &str = "dda-index";
const PATIENCE: Duration = Duration::from_secs(2);

/// In dda's folder while it moves a ref: the lock files that this takes, one a line.
const MOVING: &str = "moving-a-ref";
/// A lock that was made later than this after that note is another program's.
const MOMENT: Duration = Duration::from_secs(5);

impl Repo {
    /// Clears whatever locks a writer held when it was killed.
    pub fn clear_git_locks(&self) -> Result<()> {
        let (private, common) = (self.private(), Folder::at(self.common.clone()));
        if let Some(locks) = private.read(MOVING)? {
            let made = |path: PathBuf| path.metadata().and_then(|file| file.modified()).ok();
            let noted = made(private.path().join(MOVING));
            for lock in String::from_utf8_lossy(&locks).lines() {
                let delay =
                    made(self.common.join(lock)).and_then(|made| made.duration_since(noted?).ok());
                if lock.ends_with(".lock") && delay.is_some_and(|delay| delay < MOMENT) {
                    common.remove(lock)?;
                }
            }
            private.remove(MOVING)?;
        }
        self.release_index()
    }

    /// Waits a moment for a git command that is at work on the index.
    pub fn require_a_free_index(&self) -> Result<()> {
        let (folder, _, lock) = self.index_files();
        let is_free = || {
            let note = folder.read_up_to(&lock, COMMITTING.len() as u64)?;
            Ok(note.is_none_or(|note| note == COMMITTING.as_bytes()))
        };
        wait_for(&folder.path().join(&lock), is_free)
    }

    /// Runs `update`, which moves `reference` through gix.
    pub fn moving<T>(&self, reference: &str, update: impl FnOnce() -> Result<T>) -> Result<T> {
        let git = self.git();
        let mut names = vec!["packed-refs".to_owned()];
        if reference == "HEAD" {
            let own = dunce::canonicalize(git.git_dir()).or_cannot("resolve", git.git_dir())?;
            let head = own.strip_prefix(&self.common).unwrap_or(&own).join(reference);
            names.push(head.to_string_lossy().into());
            names.extend(git.head_name().or_git("read HEAD")?.map(|branch| branch.to_string()));
        }
        let locks: String = names.iter().flat_map(|name| [name, ".lock\n"]).collect();
        self.private().write(MOVING, locks.as_bytes(), false)?;
        let updated = update();
        self.private().remove(MOVING).and(updated)
    }

    /// Locks the index, and runs `commit`. If HEAD then has `tree`, the index becomes `next`.
    pub fn with_the_index(
        &self,
        tree: ObjectId,
        next: impl FnOnce() -> Result<Vec<u8>>,
        commit: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (folder, _, lock) = self.index_files();
        take_lock(&folder.path().join(lock), &format!("{COMMITTING}{tree}"))?;
        let committed =
            next().and_then(|index| folder.replace(NEXT_INDEX, &index)).and_then(|()| commit());
        committed.and(self.release_index())
    }

    fn release_index(&self) -> Result<()> {
        let (folder, index, lock) = self.index_files();
        let note = folder.read(&lock)?.unwrap_or_default();
        let Some(tree) = note.strip_prefix(COMMITTING.as_bytes()) else {
            return folder.remove(NEXT_INDEX);
        };
        let head = self.head_tree()?.to_string();
        if head.as_bytes() == tree && folder.has(NEXT_INDEX) {
            let index = folder.path().join(index);
            std::fs::rename(folder.path().join(NEXT_INDEX), &index).or_cannot("replace", &index)?;
        }
        folder.remove(NEXT_INDEX)?;
        folder.remove(&lock)
    }

    /// The index's folder, its name, and the name of its lock.
    fn index_files(&self) -> (Folder, String, String) {
        let path = self.git().index_path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        (Folder::at(path.with_file_name("")), name.to_string(), format!("{name}.lock"))
    }
}

/// The lock appears with `note` already in it.
fn take_lock(lock: &Path, note: &str) -> Result<()> {
    let take = || {
        let mut file = tempfile::NamedTempFile::new_in(lock.with_file_name(""))?;
        file.write_all(note.as_bytes())?;
        file.persist_noclobber(lock).map(drop).map_err(|failure| failure.error)
    };
    wait_for(lock, || match take() {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        taken => taken.map(|()| true).or_cannot("make", lock),
    })
}

fn wait_for(lock: &Path, is_done: impl Fn() -> Result<bool>) -> Result<()> {
    let began = Instant::now();
    while !is_done()? {
        if began.elapsed() > PATIENCE {
            return Err(Error::refused(
                format!("cannot commit: {} exists", lock.display()),
                "wait for the other git command, or remove the file if there is none; then run the command again",
            ));
        }
        std::thread::sleep(PATIENCE / 100);
    }
    Ok(())
}
