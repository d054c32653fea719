//! Reading and moving refs. gix cannot read a reftable, so there the git program does it.

use dda_core::Result;
use gix::ObjectId;
use gix::actor::Signature;

use super::{GitContext, Repo};

/// The name and the address in the commits of a user who has told git none.
pub const UNNAMED: (&str, &str) = ("dda", "dda@localhost");

impl Repo {
    /// `None` before the first commit.
    pub(super) fn head(&self) -> Result<Option<ObjectId>> {
        if self.has_reftable() {
            return self.tip("HEAD");
        }
        Ok(self.git().head().or_git("read HEAD")?.id().map(gix::Id::detach))
    }

    pub fn tip(&self, name: &str) -> Result<Option<ObjectId>> {
        let (git, action) = (self.git(), format!("read {name}"));
        if !self.has_reftable() {
            let reference = git.try_find_reference(name).or_git(&action)?;
            return Ok(reference.and_then(|reference| Some(reference.try_id()?.detach())));
        }
        match self.call(&["rev-parse", "--quiet", "--verify", name]).run()? {
            ended if ended.says_no() => Ok(None),
            ended => {
                let id = ended.or("check the repository with `git status`")?;
                ObjectId::from_hex(id.trim_ascii()).or_git(&action).map(Some)
            }
        }
    }

    /// Their full names.
    pub fn refs_below(&self, prefix: &str) -> Result<Vec<String>> {
        if self.has_reftable() {
            let names = self.call(&["for-each-ref", "--format=%(refname)", prefix]).output()?;
            return Ok(String::from_utf8_lossy(&names).lines().map(String::from).collect());
        }
        let git = self.git();
        let references = git.references().or_git("list refs")?;
        let references = references.prefixed(prefix).or_git("list refs")?.flatten();
        Ok(references.map(|one| one.name().as_bstr().to_string()).collect())
    }

    /// Commits `tree`, and moves `reference` there only if it is still at `parent`.
    pub fn commit(
        &self,
        reference: &str,
        parent: Option<ObjectId>,
        tree: ObjectId,
        message: &str,
    ) -> Result<ObjectId> {
        let (name, email) = (UNNAMED.0.into(), UNNAMED.1.into());
        let unnamed = Signature { name, email, time: gix::date::Time::now_utc() };
        let mut time = gix::date::parse::TimeBuf::default();
        let (git, unnamed) = (self.git(), unnamed.to_ref(&mut time));
        let [committer, author] =
            [git.committer(), git.author()].map(|who| who.and_then(Result::ok).unwrap_or(unnamed));
        let action = format!("commit to {reference}");
        // Synced before the ref names it. `commit_as` then finds the same object already there.
        let commit =
            git.new_commit_as(committer, author, message, tree, parent).or_git(&action)?.id;
        self.sync(commit)?;
        if self.has_reftable() {
            let old = parent.map(|parent| parent.to_string()).unwrap_or_default();
            self.call(&["update-ref", reference, &commit.to_string(), &old]).output()?;
            return Ok(commit);
        }
        self.moving(reference, || {
            let moved = git.commit_as(committer, author, reference, message, tree, parent);
            Ok(moved.or_git(&action)?.detach())
        })
    }
}
