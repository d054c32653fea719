//! A temporary folder that only its owner can enter, that git ignores, and that goes however the
//! process ends.
//!
//! On Unix a shell waits beside the process, and removes the folder if the process dies. What
//! outlasts that too, as in a power cut, goes when the next one is made in the same place.
//!
//! ```
//! let scratch = dda_scratch::Scratch::new()?;
//! let path = scratch.path().to_owned();
//! std::fs::write(path.join("rows.csv"), "1\n")?;
//! drop(scratch);
//! assert!(!path.exists());
//! # Ok::<(), std::io::Error>(())
//! ```
#![warn(missing_docs)]

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Child;

const PREFIX: &str = ".dda-scratch-";
/// Locked for as long as the folder is in use.
const IN_USE: &str = "in-use";

/// The folder, which is removed when this is dropped.
pub struct Scratch {
    outer: PathBuf,
    inner: PathBuf,
    in_use: Option<File>,
    keeper: Option<Child>,
}

impl Scratch {
    /// In the system's temporary folder.
    pub fn new() -> io::Result<Self> {
        Self::inside(&std::env::temp_dir())
    }

    /// In `parent`, which has to exist.
    pub fn inside(parent: &Path) -> io::Result<Self> {
        let random = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
        let outer = std::path::absolute(parent)?.join(format!("{PREFIX}{random:016x}"));
        // The keeper comes first, so that the folder is never without one.
        let (keeper, inner) = (platform::keeper(&outer), outer.join("files"));
        let mut scratch = Self { outer, inner, in_use: None, keeper };
        platform::make_private(&scratch.outer)?;
        fs::write(scratch.outer.join(".gitignore"), "*\n")?;
        // It gets its name once it is locked, or another process would take the folder for a dead one.
        let unnamed = scratch.outer.join("new");
        scratch.in_use.insert(File::create(&unnamed)?).lock()?;
        fs::rename(unnamed, scratch.outer.join(IN_USE))?;
        fs::create_dir(&scratch.inner)?;
        scratch.remove_dead_ones(parent);
        Ok(scratch)
    }

    /// It begins empty.
    pub fn path(&self) -> &Path {
        &self.inner
    }

    fn remove_dead_ones(&self, parent: &Path) {
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let folder = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
                && folder != self.outer
                && platform::have_one_owner(&folder, &self.outer)
                && File::open(folder.join(IN_USE)).is_ok_and(|file| file.try_lock_shared().is_ok())
            {
                fs::remove_dir_all(folder).ok();
            }
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // The files go first, while git still ignores them.
        fs::remove_dir_all(&self.inner).ok();
        self.in_use = None;
        fs::remove_dir_all(&self.outer).ok();
        if let Some(keeper) = &mut self.keeper {
            keeper.kill().and_then(|()| keeper.wait()).ok();
        }
    }
}

#[cfg(unix)]
mod platform {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command, Stdio};

    /// Its stdin closes however dda ends, and Ctrl-C does not reach another process group. A
    /// compiler that dda started may still be writing, hence the second try.
    const KEEPER: &str = r#"trap '' HUP INT TERM; PATH=/usr/bin:/bin:$PATH; read _
        rm -rf -- "$1/files" "$1" || { sleep 5; rm -rf -- "$1"; }"#;

    /// `None` on a system without a shell.
    pub fn keeper(folder: &Path) -> Option<Child> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", KEEPER, "sh"]).arg(folder).current_dir("/").process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
    }

    pub fn make_private(folder: &Path) -> std::io::Result<()> {
        std::fs::DirBuilder::new().mode(0o700).create(folder)
    }

    pub fn have_one_owner(one: &Path, other: &Path) -> bool {
        let owner = |path: &Path| path.symlink_metadata().map(|found| found.uid()).ok();
        owner(one) == owner(other)
    }
}

/// On Windows each account has a temporary folder of its own.
#[cfg(not(unix))]
mod platform {
    use std::path::Path;

    pub fn keeper(_: &Path) -> Option<std::process::Child> {
        None
    }

    pub fn make_private(folder: &Path) -> std::io::Result<()> {
        std::fs::create_dir(folder)
    }

    pub fn have_one_owner(_: &Path, _: &Path) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_one_removes_a_dead_folder_and_no_other() {
        let parent = Scratch::new().unwrap();
        let live = Scratch::inside(parent.path()).unwrap();
        let [dead, foreign] = [PREFIX, "other"].map(|name| parent.path().join(name));
        for folder in [&dead, &foreign] {
            fs::create_dir(folder).unwrap();
            fs::write(folder.join(IN_USE), "").unwrap();
        }
        Scratch::inside(parent.path()).unwrap();
        assert_eq!([live.path(), &foreign, &dead].map(Path::exists), [true, true, false]);
    }
}
