//! Committing dda's own files to the user's branch, leaving every other path as it is in HEAD, in
//! the index and on disk.

use std::collections::HashSet;

use dda_core::{Error, Result};
use gix::ObjectId;
use gix::bstr::BStr;
use gix::index::entry::{Flags, Mode, Stat};
use gix::objs::tree::EntryKind;
use gix::state::InProgress;

use super::{GitContext, Repo};

impl Repo {
    /// A commit in the middle of a merge or a rebase would become part of it.
    pub fn require_at_rest(&self) -> Result<()> {
        let is_picking = || {
            let [pick, revert] = ["CHERRY_PICK_HEAD", "REVERT_HEAD"].map(|name| self.tip(name));
            Ok::<_, Error>(pick?.or(revert?).is_some())
        };
        match self.git().state() {
            // gix looks for files, and a reftable holds those two.
            None | Some(InProgress::Bisect) if !(self.has_reftable() && is_picking()?) => Ok(()),
            _ => Err(Error::refused(
                "dda has to commit, and git is in the middle of a merge, rebase or the like",
                "finish or abort it (`git status` says how), then run the command again",
            )),
        }
    }

    /// Fails unless files below `place` could be committed now. Returns why the git program has to
    /// do it, if it has.
    pub fn require_committable(&self, place: &str) -> Result<Option<String>> {
        self.require_at_rest()?;
        self.require_a_free_index()?;
        let index = self.index()?;
        let submodules = index.entries().iter().filter(|entry| entry.mode.is_submodule());
        let mut submodules = submodules.map(|entry| entry.path(&index).to_string());
        if let Some(submodule) = submodules.find(|path| place.starts_with(&format!("{path}/"))) {
            return Err(Error::input(
                format!("the workdir lies in {submodule}, a submodule that is not checked out"),
                "move the workdir out of it, or aside while you run `git submodule update --init`",
            ));
        }
        let why = self.beyond_gix(&index);
        why.iter().try_for_each(|why| self.require_the_program(why)).map(|()| why)
    }

    /// Commits `files`, each a path from the top of the work tree and its bytes, and takes off
    /// `gone`. All lie below `place`.
    pub fn commit_to_branch(
        &self,
        place: &str,
        (files, gone): (&[(String, Vec<u8>)], &[String]),
        message: &str,
    ) -> Result<()> {
        if self.require_committable(place)?.is_some() {
            return self.commit_by_program(files, gone, message);
        }
        let blobs = files
            .iter()
            .map(|(path, bytes)| Ok((path.clone(), self.kind_of(path), self.write_blob(bytes)?)));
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

    fn metadata(&self, path: &str) -> Option<gix::index::fs::Metadata> {
        gix::index::fs::Metadata::from_path_no_follow(&self.top.join(path)).ok()
    }

    fn kind_of(&self, path: &str) -> EntryKind {
        let is_executable = self.metadata(path).is_some_and(|file| file.is_executable())
            && self.git().config_snapshot().boolean("core.fileMode") != Some(false);
        if is_executable { EntryKind::BlobExecutable } else { EntryKind::Blob }
    }

    fn index_with(
        &self,
        blobs: &[(String, EntryKind, ObjectId)],
        gone: &[String],
    ) -> Result<gix::index::File> {
        let mut index = gix::index::File::clone(&*self.index()?);
        let paths = || blobs.iter().map(|(path, ..)| path.as_str());
        let ours: HashSet<&BStr> =
            paths().chain(gone.iter().map(String::as_str)).map(Into::into).collect();
        let folders: HashSet<_> = paths().flat_map(|path| folders_of(path.into())).collect();
        // As in the tree, a file takes the place of a folder of its name, and a folder that of a file.
        index.remove_entries(|_, path, _| {
            ours.contains(path)
                || folders.contains(path)
                || folders_of(path).any(|folder| ours.contains(folder))
        });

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
        for (path, kind, blob) in blobs {
            let stat =
                self.metadata(path).and_then(|file| Stat::from_fs(&file).ok()).unwrap_or_default();
            index.dangerously_push_entry(
                stat,
                *blob,
                Flags::empty(),
                if *kind == EntryKind::Blob { Mode::FILE } else { Mode::FILE_EXECUTABLE },
                path.as_str().into(),
            );
        }
        index.sort_entries();
        // The cached trees describe the old entries.
        index.remove_tree();
        Ok(index)
    }
}

fn folders_of(path: &BStr) -> impl Iterator<Item = &BStr> {
    memchr::memchr_iter(b'/', path).map(|end| path[..end].into())
}
