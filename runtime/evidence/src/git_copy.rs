//! `refs/dda/<analysis id>`: a chain of commits that no branch operation touches. Each holds only
//! what one append added.
//!
//! ```text
//! lines             the new lines; they replace any earlier ones from their first `seq` on
//! objects/<digest>  the objects that those lines name
//! workdir           where the workdir is in the repository
//! ```

use dda_core::{Digest, Error, Hashed, Result};
use dda_record::journal::{Journal, Line, is_analysis_id};
use gix::ObjectId;
use gix::objs::tree::EntryKind::Blob;

use crate::git::{GitContext, Repo};

const PREFIX: &str = "refs/dda/";

pub struct GitCopy<'repo> {
    repo: &'repo Repo,
    pub name: String,
    tip: Option<ObjectId>,
}

impl<'repo> GitCopy<'repo> {
    pub fn name_of(id: &str) -> String {
        format!("{PREFIX}{id}")
    }

    pub fn of(repo: &'repo Repo, id: &str) -> Result<Self> {
        let name = Self::name_of(id);
        Ok(Self { repo, tip: repo.tip(&name)?, name })
    }

    /// As it stands on a remote, whose commits are in `repo`.
    pub fn at(repo: &'repo Repo, id: &str, tip: ObjectId) -> Self {
        Self { repo, name: Self::name_of(id), tip: Some(tip) }
    }

    /// The analyses that have a ref.
    pub fn ids(repo: &Repo) -> Result<Vec<String>> {
        let ids = repo.refs_below(PREFIX)?.into_iter().map(|mut name| name.split_off(PREFIX.len()));
        Ok(ids.filter(|id| is_analysis_id(id)).collect())
    }

    /// The analysis that was last written to at `place` in the repository.
    pub fn last_at(repo: &Repo, place: &str) -> Result<Option<String>> {
        let mut found = Vec::new();
        for id in Self::ids(repo)? {
            let git_copy = GitCopy::of(repo, &id)?;
            if git_copy.place()?.as_deref() == Some(place) {
                let last_written = git_copy.tip.map(|tip| git_copy.lines_in(tip)).transpose()?;
                found.push((last_written.map(|(first, _)| first.at), id));
            }
        }
        Ok(found.into_iter().max().map(|(_, id)| id))
    }

    pub fn place(&self) -> Result<Option<String>> {
        let place = self.tip.map(|tip| self.repo.file_in(tip, "workdir")).transpose()?.flatten();
        Ok(place.map(|place| String::from_utf8_lossy(&place).into_owned()))
    }

    /// The newest first.
    fn commits(&self) -> impl Iterator<Item = Result<ObjectId>> {
        std::iter::successors(self.tip.map(Ok), |commit: &Result<ObjectId>| {
            self.parent_of(*commit.as_ref().ok()?).transpose()
        })
    }

    fn parent_of(&self, commit: ObjectId) -> Result<Option<ObjectId>> {
        let (git, name) = (self.repo.git(), &self.name);
        let commit = git.find_commit(commit).or_git(&format!("read {name}"))?;
        let parent = commit.parent_ids().next().map(gix::Id::detach);
        if parent.is_some_and(|parent| !git.has_object(parent)) && git.is_shallow().unwrap_or(false)
        {
            return Err(Error::input(
                format!("this shallow clone has only the end of {name}, and more of it is needed"),
                "run `git fetch --unshallow origin 'refs/dda/*:refs/dda/*'`",
            ));
        }
        Ok(parent)
    }

    fn broken(&self, problem: &str) -> Error {
        Error::altered(
            format!("{} was altered: {problem}", self.name),
            format!(
                "fetch it again, or run `git update-ref -d {}` and then `dda recover`",
                self.name
            ),
        )
    }

    /// The first of a commit's lines, and all their bytes.
    fn lines_in(&self, commit: ObjectId) -> Result<(Line, Vec<u8>)> {
        let bytes = self.repo.file_in(commit, "lines")?.unwrap_or_default();
        let first = Line::parse(bytes.split(|&byte| byte == b'\n').next().unwrap_or_default());
        Ok((first.map_err(|problem| self.broken(&format!("a line {problem}")))?, bytes))
    }

    /// The journal that git holds. Commits are read back only until they meet `known`: usually just one.
    pub fn journal(&self, known: &Journal) -> Result<Journal> {
        let (mut pieces, mut kept) = (Vec::new(), 0);
        let mut first_seq = u64::MAX;
        for commit in self.commits() {
            let (first, mut bytes) = self.lines_in(commit?)?;
            if first.seq < first_seq {
                let still_valid = usize::try_from(first_seq - first.seq).unwrap_or(usize::MAX);
                let lines = bytes.split_inclusive(|&byte| byte == b'\n').take(still_valid);
                bytes.truncate(lines.map(<[u8]>::len).sum());
                pieces.push(bytes);
                first_seq = first.seq;
                if known.leads_to(&first) {
                    kept = first_seq as usize;
                    break;
                }
            }
        }
        pieces.reverse();
        Ok(Journal::parse_after(kept, &pieces.concat(), known)
            .map_err(|problem| self.broken(&problem))?
            .journal)
    }

    /// Whether its last line is that of `journal`.
    pub fn ends_as(&self, journal: &Journal) -> Result<bool> {
        let (Some(tip), Some([_, last])) = (self.tip, journal.ends()) else { return Ok(false) };
        Ok(self.lines_in(tip)?.1.ends_with((last + "\n").as_bytes()))
    }

    pub fn object(&self, digest: Digest) -> Result<Option<Hashed>> {
        for commit in self.commits() {
            let found = self.repo.file_in(commit?, &format!("objects/{digest}"))?.map(Hashed::new);
            if let Some(object) = found.filter(|object| object.digest() == digest) {
                return Ok(Some(object));
            }
        }
        Ok(None)
    }

    /// Adds a commit, unless the ref has moved since it was read. The caller holds dda's lock.
    pub fn extend(
        &mut self,
        lines: &[u8],
        objects: &[Hashed],
        place: &str,
        message: &str,
    ) -> Result<()> {
        let repo = self.repo;
        let mut files = vec![
            ("lines".to_owned(), Blob, repo.write_blob(lines)?),
            ("workdir".to_owned(), Blob, repo.write_blob(place.as_bytes())?),
        ];
        for object in objects {
            files.push((
                format!("objects/{}", object.digest()),
                Blob,
                repo.write_blob(object.bytes())?,
            ));
        }
        let tree = repo.write_tree(repo.git().empty_tree().id, &files, &[])?;
        // Only dda moves this ref, so under dda's lock git's lock file is one that a kill left.
        std::fs::remove_file(repo.common.join(format!("{}.lock", self.name))).ok();
        self.tip = Some(repo.commit(&self.name, self.tip, tree, message)?);
        repo.sync_file(&self.name)
    }
}
