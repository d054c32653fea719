//! What git tracks: the files of the current branch, and those that are staged.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use dda_core::Result;
use gix::ObjectId;
use gix::index::entry::{Flags, Mode};

use super::{GitContext, Repo};
use crate::Workdir;

/// A file in the index, or in a tree.
pub struct Listed {
    pub path: String,
    pub blob: ObjectId,
    pub mode: Mode,
    pub flags: Flags,
}

/// One version of a file that is staged or committed.
pub struct Tracked {
    /// From the top of the repository.
    pub path: String,
    /// `None` if it is not in this partial clone.
    pub size: Option<u64>,
    /// Whether it lies below this workdir.
    pub is_in_workdir: bool,
    blob: ObjectId,
}

impl Repo {
    pub fn committed(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.head()?.map(|head| self.file_in(head, path)).transpose()?.flatten())
    }

    /// The same, for a file that need not be checked out: a partial clone fetches it, as git does.
    pub fn fetch_committed(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.committed(path) {
            Err(_) if self.is_a_partial_clone() => {
                self.call(&["cat-file", "blob", &format!("HEAD:{path}")]).output().map(Some)
            }
            found => found,
        }
    }

    /// Every file in the index, also below a folder that a sparse one holds as a single entry.
    pub(super) fn staged(&self) -> Result<Vec<Listed>> {
        self.files_in(&**self.index()?, "", Flags::empty())
    }

    fn files_below(&self, tree: ObjectId, folder: &str, flags: Flags) -> Result<Vec<Listed>> {
        let index = self.git().index_from_tree(&tree).or_git("read a git tree")?;
        self.files_in(&index, folder, flags)
    }

    fn files_in(
        &self,
        index: &gix::index::State,
        folder: &str,
        more: Flags,
    ) -> Result<Vec<Listed>> {
        let mut files = Vec::new();
        for entry in index.entries().iter().filter(|entry| !entry.mode.is_submodule()) {
            let (path, flags) = (format!("{folder}{}", entry.path(index)), entry.flags | more);
            if entry.mode.is_sparse() {
                files.extend(self.files_below(entry.id, &path, flags)?);
            } else {
                files.push(Listed { path, blob: entry.id, mode: entry.mode, flags });
            }
        }
        Ok(files)
    }

    /// The folders in which the index has a file at `path`, each with a slash after it.
    pub fn folders_holding(&self, path: &str) -> Result<Vec<String>> {
        let staged = self.staged()?;
        let folders = staged.iter().filter_map(|file| file.path.strip_suffix(path));
        let folders = folders.filter(|folder| folder.is_empty() || folder.ends_with('/'));
        Ok(folders.map(String::from).collect())
    }

    /// The versions of `path` that an unresolved merge holds.
    pub fn conflicting(&self, path: &str) -> Result<Vec<Vec<u8>>> {
        self.in_index(path, 2..=3)
    }

    /// Stage 0 is what is staged, and 2 and 3 are the sides of a conflict.
    pub fn in_index(&self, path: &str, stages: RangeInclusive<u32>) -> Result<Vec<Vec<u8>>> {
        let index = self.index()?;
        let found = index
            .entries()
            .iter()
            .filter(|entry| stages.contains(&entry.stage_raw()) && entry.path(&index) == path);
        found.map(|entry| self.blob(entry.id, path)).collect()
    }

    /// `file` as git names it, if it lies in the work tree.
    pub(super) fn name_of(&self, file: &Path) -> Option<String> {
        let names = file.strip_prefix(&self.top).ok()?.iter().map(|name| name.to_string_lossy());
        Some(names.collect::<Vec<_>>().join("/"))
    }
}

impl Workdir {
    /// Every file of the repository that is in the index or in `HEAD`.
    pub fn tracked(&self) -> Result<Vec<Tracked>> {
        let (repo, git) = (&self.repo, self.repo.git());
        let committed = repo.files_below(repo.head_tree()?, "", Flags::empty())?;
        let files = repo.staged()?.into_iter().chain(committed).map(|file| (file.path, file.blob));
        let files = files.collect::<BTreeSet<_>>().into_iter().map(|(path, blob)| {
            let size = git.find_header(blob).ok().map(|header| header.size());
            Tracked { is_in_workdir: path.starts_with(&self.place), path, size, blob }
        });
        Ok(files.collect())
    }

    /// Its bytes as git has them, whatever the work tree holds.
    pub fn read_tracked(&self, file: &Tracked) -> Result<Vec<u8>> {
        self.repo.blob(file.blob, &file.path)
    }

    /// Those of `files` that are in the index, from the top of the repository.
    pub fn staged_among(&self, files: &[PathBuf]) -> Result<Vec<String>> {
        let names: HashSet<_> = files.iter().filter_map(|file| self.repo.name_of(file)).collect();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let staged = self.repo.staged()?.into_iter().map(|file| file.path);
        Ok(staged.filter(|path| names.contains(path)).collect())
    }

    /// Whether git has an object with the bytes of `file`, whatever names it.
    pub fn git_has_a_copy_of(&self, file: &Path) -> bool {
        let git = self.repo.git();
        let hash = || {
            let mut opened = std::fs::File::open(file).ok()?;
            let (size, kind) = (opened.metadata().ok()?.len(), gix::objs::Kind::Blob);
            let (progress, stop) = (&mut gix::progress::Discard, &false.into());
            gix::objs::compute_stream_hash(
                git.object_hash(),
                kind,
                &mut opened,
                size,
                progress,
                stop,
            )
            .ok()
            .filter(|_| size > 0)
        };
        hash().is_some_and(|blob| git.has_object(blob))
    }
}
