//! Committing dda's own files to the user's branch, leaving every other path as it is in HEAD, in
//! the index and on disk.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use dda_core::{Error, Result};
use gix::ObjectId;
use gix::bstr::BStr;
use gix::index::entry::{Flags, Mode, Stat};

use crate::git::{GitContext, Repo};

impl Repo {
    fn head(&self) -> Result<Option<ObjectId>> {
        Ok(self.git().head().or_git("read HEAD")?.id().map(gix::Id::detach))
    }

    pub fn committed(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.head()?.map(|head| self.file_in(head, path)).transpose()?.flatten())
    }

    /// A commit in the middle of a merge or a rebase would become part of it.
    pub fn require_at_rest(&self) -> Result<()> {
        match self.git().state() {
            None | Some(gix::state::InProgress::Bisect) => Ok(()),
            Some(_) => Err(Error::refused(
                "dda has to commit, and git is in the middle of a merge, rebase or the like",
                "finish or abort it (`git status` says how), then run the command again",
            )),
        }
    }

    /// Commits `files`, each a path from the top of the work tree and its bytes, and takes off `gone`.
    pub fn commit_to_branch(
        &self,
        files: &[(String, Vec<u8>)],
        gone: &[String],
        message: &str,
    ) -> Result<()> {
        self.require_at_rest()?;
        let blobs = files.iter().map(|(path, bytes)| Ok((path.clone(), self.write_blob(bytes)?)));
        let blobs = blobs.collect::<Result<Vec<_>>>()?;
        let head = self.head()?;
        let base = self.head_tree()?;
        let tree = self.write_tree(base, &blobs, gone)?;

        let index = || {
            let mut bytes = Vec::new();
            let index = self.index_with(&blobs, gone)?;
            index.write_to(&mut bytes, Default::default()).or_git("write the index").map(|_| bytes)
        };
        self.with_the_index(tree, index, || {
            if tree != base {
                self.commit("HEAD", head, tree, &format!("{message}\n"))?;
            }
            Ok(())
        })
    }

    fn index_with(
        &self,
        blobs: &[(String, ObjectId)],
        gone: &[String],
    ) -> Result<gix::index::File> {
        let mut index = gix::index::File::clone(&*self.index()?);
        let ours: HashSet<&BStr> = blobs
            .iter()
            .map(|(path, _)| path)
            .chain(gone)
            .map(|path| path.as_str().into())
            .collect();
        index.remove_entries(|_, path, _| ours.contains(path));

        // git distrusts the size and time of a file that is as new as the index. A newer index would
        // end that distrust and hide an edit, so mark those entries as git itself does.
        let written = index.timestamp().unix_seconds();
        for entry in index
            .entries_mut()
            .iter_mut()
            .filter(|entry| i64::from(entry.stat.mtime.secs) >= written)
        {
            entry.stat.size = 0;
        }
        for (path, blob) in blobs {
            let metadata = gix::index::fs::Metadata::from_path_no_follow(&self.top.join(path)).ok();
            let stat =
                metadata.and_then(|metadata| Stat::from_fs(&metadata).ok()).unwrap_or_default();
            index.dangerously_push_entry(
                stat,
                *blob,
                Flags::empty(),
                Mode::FILE,
                path.as_str().into(),
            );
        }
        index.sort_entries();
        // The cached trees describe the old entries.
        index.remove_tree();
        Ok(index)
    }

    /// The folders in which the index has a file at `path`, each with a slash after it.
    pub fn folders_holding(&self, path: &str) -> Result<Vec<String>> {
        let index = self.index()?;
        let folders = index
            .entries()
            .iter()
            .filter_map(|entry| entry.path(&index).strip_suffix(path.as_bytes()));
        let folders = folders.filter(|folder| folder.last().is_none_or(|last| *last == b'/'));
        Ok(folders.map(|folder| String::from_utf8_lossy(folder).into()).collect())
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
}
