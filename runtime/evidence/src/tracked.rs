//! What git tracks: the files of the current branch, and those that are staged.

use std::collections::BTreeSet;

use dda_core::Result;
use gix::ObjectId;

use crate::Workdir;
use crate::git::GitContext;

pub struct Tracked {
    /// From the top of the repository.
    pub path: String,
    pub size: u64,
    pub is_in_workdir: bool,
    blob: ObjectId,
}

impl Workdir {
    pub fn tracked(&self) -> Result<Vec<Tracked>> {
        let git = self.repo.git();
        let staged = self.repo.index()?;
        let committed = git.index_from_tree(&self.repo.head_tree()?).or_git("read HEAD")?;
        let files = [&**staged, &committed].into_iter().flat_map(|index| {
            let files = index
                .entries()
                .iter()
                .filter(|entry| !entry.mode.is_submodule() && !entry.mode.is_sparse());
            files.map(|entry| (entry.path(index).to_string(), entry.id))
        });
        // A partial clone lacks some blobs, and those are left out.
        let files = files.collect::<BTreeSet<_>>().into_iter().filter_map(|(path, blob)| {
            let size = git.find_header(blob).ok()?.size();
            Some(Tracked { is_in_workdir: path.starts_with(&self.place), path, size, blob })
        });
        Ok(files.collect())
    }

    pub fn read_tracked(&self, file: &Tracked) -> Result<Vec<u8>> {
        self.repo.blob(file.blob, &file.path)
    }
}
