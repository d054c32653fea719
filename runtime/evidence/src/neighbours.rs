//! The other analyses of a repository, whether or not their workdirs are still there.

use std::collections::BTreeMap;
use std::path::Path;

use dda_core::{ChunkSource, Digest, Error, Hashed, Result};
use dda_record::journal::Journal;

use crate::git::Repo;
use crate::git_copy::GitCopy;
use crate::survey::read_journal;
use crate::workdir::{ANALYSIS, JOURNAL, OBJECTS, analysis_in};
use crate::{Notes, Objects, Workdir};

/// An analysis of the same repository.
pub struct Neighbour<'w> {
    /// The fullest copy.
    pub journal: Journal,
    workdir: &'w Workdir,
    /// Where the current branch has its workdir.
    place: Option<String>,
}

impl Workdir {
    /// Every analysis that the index or a ref names, this one too. A fresh clone has no refs, and a
    /// deleted workdir is in no index. What cannot be read is named in `notes`.
    pub fn neighbours(&self, notes: &Notes) -> Result<Vec<Neighbour<'_>>> {
        let mut found = BTreeMap::new();
        let mut unread =
            |error: Error| notes.push(format!("a record in this repository is left out: {error}"));
        for place in self.repo.folders_holding(&format!("{ANALYSIS}/{JOURNAL}"))? {
            let committed = self
                .repo
                .fetch_committed(&format!("{place}{ANALYSIS}/{JOURNAL}"))?
                .unwrap_or_default();
            let committed =
                Journal::parse(&committed, &Journal::default()).unwrap_or_default().journal;
            let live = read_journal(&analysis_in(&self.repo.top.join(&place)), &committed);
            let live = live.map_err(&mut unread).unwrap_or_default().journal;
            let journal = if live.covers(&committed) { live } else { committed };
            found.extend(
                journal
                    .id()
                    .map(|id| (id, Neighbour { journal, workdir: self, place: Some(place) })),
            );
        }
        for id in GitCopy::ids(&self.repo)? {
            let git_copy = GitCopy::of(&self.repo, &id)?;
            let neighbour = found.entry(id).or_insert(Neighbour {
                journal: Journal::default(),
                workdir: self,
                place: None,
            });
            match git_copy.journal(&neighbour.journal) {
                Ok(in_git) if !neighbour.journal.covers(&in_git) => neighbour.journal = in_git,
                Ok(_) => {}
                Err(error) => unread(error),
            }
        }
        Ok(found.into_values().collect())
    }

    /// The analysis `id` as the register has it, in whichever repository it lies.
    pub fn registered(&self, id: &str) -> Result<Option<Neighbour<'_>>> {
        let journal = read_journal(&self.register().entry(id), &Journal::default())?.journal;
        Ok(journal.id().is_some().then_some(Neighbour { journal, workdir: self, place: None }))
    }

    /// The store of the repository in which this account last wrote to the analysis `id`.
    pub fn store_of(&self, id: &str) -> Option<Objects> {
        let root = self.register().last_workdir(id)?;
        let nearest = Path::new(&root).ancestors().find(|folder| folder.is_dir())?;
        Some(Objects::inside(Repo::around(nearest).ok()??.private(), "store"))
    }

    /// The journal of the analysis in the folder `name`, from the workdir, or else with the id `name`
    /// or an id that begins with it.
    pub fn other_analysis(&self, name: &str) -> Result<Option<Journal>> {
        let folder = analysis_in(&self.root().join(name));
        let in_folder = folder
            .has(JOURNAL)
            .then(|| read_journal(&folder, &Journal::default()))
            .transpose()?
            .unwrap_or_default()
            .journal;
        let id = in_folder.id().unwrap_or(name.into());
        let is_it = |journal: &Journal| {
            id.len() >= 8 && journal.id().is_some_and(|known| known.starts_with(&id))
        };
        let neighbours =
            self.neighbours(&Notes::default())?.into_iter().map(|neighbour| neighbour.journal);
        let registered = dda_record::journal::is_analysis_id(&id)
            .then(|| read_journal(&self.register().entry(&id), &in_folder).ok())
            .flatten();
        let copies = neighbours.chain(registered.map(|copy| copy.journal)).chain([in_folder]);
        Ok(copies.filter(is_it).max_by_key(|journal| journal.lines().len()))
    }
}

impl ChunkSource for Neighbour<'_> {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        let repo = &self.workdir.repo;
        let path = self.place.as_ref().map(|place| format!("{place}{ANALYSIS}/{OBJECTS}/{digest}"));
        let committed =
            path.map(|path| repo.fetch_committed(&path)).transpose()?.flatten().map(Hashed::new);
        if let Some(object) = committed.filter(|object| object.digest() == digest) {
            return Ok(object);
        }
        let id = self.journal.id().unwrap_or_default();
        if let Ok(Some(object)) = self.workdir.register().objects(&id).get(digest) {
            return Ok(object);
        }
        GitCopy::of(repo, &id)?.object(digest)?.ok_or_else(|| {
            Error::input(
                format!(
                    "its file {ANALYSIS}/{OBJECTS}/{digest} is on neither the branch nor the ref"
                ),
                "run `dda recover` in that analysis's workdir, and commit it",
            )
        })
    }
}
