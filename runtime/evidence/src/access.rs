//! Who may read the folders that hold a copy of the data, or figures that are not committed yet.

use std::io;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Readers {
    Owner,
    /// The group of a shared repository, which writes there too.
    Group,
}

#[cfg(unix)]
impl Readers {
    /// Gives them what the owner has, and everyone else nothing.
    pub fn admit_to(self, path: &Path) -> io::Result<()> {
        use std::os::unix::fs::{MetadataExt, PermissionsExt};

        const KEEPS_ITS_GROUP: u32 = 0o2000;
        let found = path.symlink_metadata()?;
        let (mode, owner) = (found.mode() & 0o7777, found.mode() & 0o700);
        let wanted = match self {
            Self::Owner => owner,
            Self::Group if found.is_dir() => owner | (owner >> 3) | KEEPS_ITS_GROUP,
            Self::Group => owner | (owner >> 3),
        };
        if mode == wanted || found.is_symlink() {
            return Ok(());
        }
        match std::fs::set_permissions(path, PermissionsExt::from_mode(wanted)) {
            // It is another member's, or the file system keeps no permissions.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(()),
            set => set,
        }
    }

    /// Whether they can read `file`, if they can get to the repository `git`.
    pub fn may_read(self, file: &Path, git: &Path) -> bool {
        use std::os::unix::fs::MetadataExt;

        let group = git.metadata().map(|git| git.gid()).ok();
        let allows = |path: &Path| {
            path.metadata().is_ok_and(|found| {
                let shift = if Some(found.gid()) == group { 3 } else { 0 };
                let needed = if found.is_dir() { 0o1 } else { 0o4 };
                (found.mode() >> shift) & needed != 0
            })
        };
        self == Self::Owner || file.ancestors().filter(|path| !git.starts_with(path)).all(allows)
    }
}

/// On Windows a folder inherits the access list of the one that it lies in.
#[cfg(not(unix))]
impl Readers {
    pub fn admit_to(self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn may_read(self, _: &Path, _: &Path) -> bool {
        true
    }
}
