//! The git repository that a workdir lies in. gix does the work, and the `git` program is called
//! only where the repository asks for what gix cannot do.

mod branch;
mod by_program;
mod ignore;
mod kinds;
mod locks;
mod program;
mod refs;
mod tracked;

pub use tracked::Tracked;

use std::io;
use std::path::{Path, PathBuf};

use dda_core::{Error, IoContext, Result};
use gix::ObjectId;
use gix::objs::tree::EntryKind;

use crate::access::Readers;
use crate::folder::{Folder, sync_folder_of};

pub struct Repo {
    shared: gix::ThreadSafeRepository,
    /// The top of the work tree.
    pub top: PathBuf,
    /// git's own directory, the one that all worktrees share.
    pub common: PathBuf,
    /// Of dda's folder in it, which holds a copy of the data.
    pub readers: Readers,
}

/// Turns one of gix's errors into ours.
pub trait GitContext<T> {
    fn or_git(self, action: &str) -> Result<T>;
}

impl<T> GitContext<T> for gix::Result<T> {
    fn or_git(self, action: &str) -> Result<T> {
        use io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        self.or_else(|error| match error.downcast_any_ref::<io::Error>().map(io::Error::kind) {
            // These are no fault of the repository.
            Some(kind @ (PermissionDenied | QuotaExceeded | ReadOnlyFilesystem | StorageFull)) => {
                Err(io::Error::from(kind)).or_cannot(action, "in git's directory")
            }
            _ => {
                let causes: Vec<_> = error.iter_errors().map(ToString::to_string).collect();
                Err(Error::input(
                    format!("cannot {action}: {}", causes.join(": ")),
                    "check the repository with `git status` and `git fsck`, then run the command again",
                ))
            }
        })
    }
}

impl Repo {
    /// The repository around `folder`, if there is one.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        let Some(top) = folder.ancestors().find(|folder| folder.join(".git").exists()) else {
            return Ok(None);
        };
        let repo = Self::of(gix::open(top).or_git("open the git repository")?, top)?;
        repo.require_a_known_kind().map(|()| Some(repo))
    }

    /// It is made aside and moved into place, as git and dda both stop at half a repository.
    pub fn init(folder: &Path) -> Result<Self> {
        const ASIDE: &str = ".dda-new-repository-";
        let aside = folder.join(format!("{ASIDE}{}", crate::random_id::<8>()?));
        let own = folder.join(".git");
        let made = gix::init(&aside)
            .or_git("make a git repository")
            .and_then(|_| std::fs::rename(aside.join(".git"), &own).or_cannot("make", &own));
        // Another dda may have come first, or been killed here.
        made.or_else(|error| if own.exists() { Ok(()) } else { Err(error) })?;
        for name in
            Folder::at(folder.into()).list(".").iter().filter(|name| name.starts_with(ASIDE))
        {
            std::fs::remove_dir_all(folder.join(name)).ok();
        }
        Self::open(folder)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        Self::of(gix::open(folder).or_git("open a git repository")?, folder)
    }

    fn of(git: gix::Repository, top: &Path) -> Result<Self> {
        let common =
            dunce::canonicalize(git.common_dir()).or_cannot("resolve", git.common_dir())?;
        let readers = if kinds::is_shared(&git) { Readers::Group } else { Readers::Owner };
        Ok(Self { shared: git.into_sync(), top: top.into(), common, readers })
    }

    pub fn git(&self) -> gix::Repository {
        self.shared.to_thread_local()
    }

    /// dda's folder inside git's, where `git add` and `git clean` do not reach.
    pub fn private(&self) -> Folder {
        Folder::for_only(self.readers, self.common.join("dda"))
    }

    pub fn index(&self) -> Result<gix::worktree::Index> {
        self.git().index_or_empty().or_git("read the index")
    }

    /// The empty tree, before the first commit.
    pub fn head_tree(&self) -> Result<ObjectId> {
        let git = self.git();
        let Some(head) = self.head()? else { return Ok(git.empty_tree().id) };
        Ok(git.find_commit(head).and_then(|head| head.tree_id()).or_git("read HEAD")?.detach())
    }

    /// `path` is for the error.
    pub fn blob(&self, blob: ObjectId, path: &str) -> Result<Vec<u8>> {
        Ok(self.git().find_object(blob).or_git(&format!("read {path}"))?.detach().data)
    }

    /// The file at `path` in a commit.
    pub fn file_in(&self, commit: ObjectId, path: &str) -> Result<Option<Vec<u8>>> {
        let read = || -> gix::Result<_> {
            match self.git().find_commit(commit)?.tree()?.lookup_entry(path.split('/'))? {
                Some(entry) => Ok(Some(entry.object()?.detach().data)),
                None => Ok(None),
            }
        };
        read().or_git(&format!("read {path} from commit {commit}"))
    }

    pub fn write_blob(&self, bytes: &[u8]) -> Result<ObjectId> {
        let blob = self.git().write_blob(bytes).or_git("write a git object")?.detach();
        self.sync(blob).map(|()| blob)
    }

    /// Writes the tree `base` with `files` put in it, and without `gone`.
    pub fn write_tree(
        &self,
        base: ObjectId,
        files: &[(String, EntryKind, ObjectId)],
        gone: &[String],
    ) -> Result<ObjectId> {
        let write = || -> gix::Result<_> {
            let git = self.git();
            let mut editor = git.edit_tree(base)?;
            for path in gone {
                editor.remove(path.as_str())?;
            }
            for (path, kind, blob) in files {
                editor.upsert(path.as_str(), *kind, *blob)?;
            }
            let tree = git.find_tree(editor.write()?)?;
            let paths = files.iter().map(|(path, ..)| path).chain(gone);
            let folders =
                paths.flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]));
            let mut written = vec![tree.id];
            for folder in folders.collect::<std::collections::BTreeSet<_>>() {
                written
                    .extend(tree.lookup_entry(folder.split('/'))?.map(|entry| entry.object_id()));
            }
            Ok(written)
        };
        let trees = write().or_git("write a git tree")?;
        trees.iter().try_for_each(|tree| self.sync(*tree))?;
        Ok(trees[0])
    }

    /// gix syncs nothing, and a ref to an object that a power cut emptied would break the repository.
    fn sync(&self, object: ObjectId) -> Result<()> {
        let name = object.to_string();
        self.sync_file(&format!("objects/{}/{}", &name[..2], &name[2..]))
    }

    /// A file that is not there is in a pack, which git has synced.
    pub fn sync_file(&self, name: &str) -> Result<()> {
        let path = self.common.join(name);
        match std::fs::File::open(&path) {
            Ok(file) if cfg!(unix) => {
                file.sync_all().and_then(|()| sync_folder_of(&path)).or_cannot("sync", &path)
            }
            _ => Ok(()),
        }
    }
}
