//! A commit by `git commit --only`, with the user's hooks and signature. If it fails, or a hook
//! changes one of the files, the branch, the index and the files are left as they were.

use std::collections::BTreeMap;

use dda_core::{Error, Hashed, Result};
use gix::ObjectId;
use gix::index::entry::Flags;

use super::Repo;
use super::program::Call;
use super::refs::UNNAMED;
use super::tracked::Listed;
use crate::Objects;
use crate::folder::Folder;

/// Tells a dda that a hook starts which repository's lock its parent holds.
const COMMITTING: &str = "DDA_COMMITTING";
const FROM_STDIN: [&str; 2] = ["--pathspec-from-file=-", "--pathspec-file-nul"];
/// With these, git would take no notice of the file.
const OVERLOOKED: [(Flags, &str); 2] =
    [(Flags::SKIP_WORKTREE, "--no-skip-worktree"), (Flags::ASSUME_VALID, "--no-assume-unchanged")];

fn each_ended_by_nul(lines: impl Iterator<Item = String>) -> Vec<u8> {
    lines.flat_map(|line| (line + "\0").into_bytes()).collect()
}

impl Repo {
    pub(super) fn commit_by_program(
        &self,
        files: &[(String, Vec<u8>)],
        gone: &[String],
        message: &str,
    ) -> Result<()> {
        let (head, staged) = (self.head()?, self.staged()?);
        let staged: BTreeMap<_, _> = staged.iter().map(|file| (&file.path, file)).collect();
        let gone = gone.iter().filter(|path| staged.contains_key(path));
        let ours = files.iter().map(|(path, _)| path).chain(gone);
        let ours: Vec<_> = ours.map(|path| (path.as_str(), staged.get(path).copied())).collect();

        let committed = self.try_to_commit(&ours, message);
        let changed = self.put_back(files);
        let error = match (committed, changed) {
            (Ok(()), Ok(None)) => return Ok(()),
            (Err(error), Ok(None)) | (_, Err(error)) => error,
            (committed, Ok(Some(path))) => {
                committed.iter().try_for_each(|()| self.move_head_back_to(head))?;
                let error = Error::refused(
                    format!(
                        "a git hook changed {path}, which has to keep its bytes, so dda put it back and made no commit"
                    ),
                    "have the hook leave the analysis's files alone, then run the command again; what it wrote is in git's directory, under dda/set-aside",
                );
                Error { detail: committed.err().and_then(|failed| failed.detail), ..error }
            }
        };
        self.restage(&ours).ok();
        Err(error)
    }

    fn try_to_commit(&self, ours: &[(&str, Option<&Listed>)], message: &str) -> Result<()> {
        let on = |arguments: &[&str], wanted: &dyn Fn(Option<&Listed>) -> bool| {
            let paths = ours.iter().filter(|(_, staged)| wanted(*staged));
            let paths = each_ended_by_nul(paths.map(|(path, _)| format!(":(literal){path}")));
            self.call_as_committer(&[arguments, &FROM_STDIN].concat()).with_stdin(paths)
        };
        if ours.iter().any(|(_, staged)| staged.is_none()) {
            let sparse = self.git().config_snapshot().boolean("core.sparseCheckout") == Some(true);
            let add = ["add", "--intent-to-add", "--force", "--sparse"];
            on(&add[..3 + usize::from(sparse)], &|staged| staged.is_none()).output()?;
        }
        for (flag, option) in OVERLOOKED {
            let flagged = ours.iter().flat_map(|(_, staged)| *staged);
            let flagged = flagged.filter(|file| file.flags.contains(flag));
            let paths = each_ended_by_nul(flagged.map(|file| file.path.clone()));
            if !paths.is_empty() {
                self.call(&["update-index", option, "-z", "--stdin"]).with_stdin(paths).output()?;
            }
        }
        let has_news = ["commit", "--dry-run", "--only", "--untracked-files=no"];
        if on(&has_news, &|_| true).run()?.says_no() {
            return Ok(());
        }
        let ended = on(&["commit", "--quiet", "--only", "--message", message], &|_| true).run()?;
        ended.or("").map(drop).map_err(|failed| {
            let error = Error::refused(
                "git refused dda's commit; nothing on the record is lost",
                "put right what git says, then run the command again; or commit the analysis's files yourself",
            );
            Error { detail: failed.detail, ..error }
        })
    }

    fn call_as_committer(&self, arguments: &[&str]) -> Call {
        let (git, mut call) = (self.git(), self.call(arguments));
        call.command.env(COMMITTING, &self.common);
        for (role, who) in [("AUTHOR", git.author()), ("COMMITTER", git.committer())] {
            if who.is_none() {
                call.command.env(format!("GIT_{role}_NAME"), UNNAMED.0);
                call.command.env(format!("GIT_{role}_EMAIL"), UNNAMED.1);
            }
        }
        call
    }

    /// A writer that a hook of dda's own commit starts would wait for that commit for ever.
    pub fn refuse_a_hook(&self) -> Result<()> {
        let is_a_hook = std::env::var_os(COMMITTING).is_some_and(|git| self.common == git);
        if is_a_hook && self.private().is_locked("lock") {
            return Err(Error::refused(
                "a git hook cannot write to the record during a commit that dda makes",
                format!("have the hook skip this command while {COMMITTING} is set"),
            ));
        }
        Ok(())
    }

    /// Undoes what a hook did to `files`, and returns the first that it had changed.
    fn put_back<'a>(&self, files: &'a [(String, Vec<u8>)]) -> Result<Option<&'a str>> {
        let (top, mut changed) = (Folder::at(self.top.clone()), None);
        for (path, bytes) in files {
            let now = top.read(path)?;
            if now.as_ref() != Some(bytes) {
                let aside = Objects::inside(self.private(), "set-aside");
                now.map(Hashed::new).iter().try_for_each(|now| aside.put(now))?;
                top.replace(path, bytes)?;
                changed = changed.or(Some(path.as_str()));
            }
        }
        Ok(changed)
    }

    fn move_head_back_to(&self, old: Option<ObjectId>) -> Result<()> {
        let Some(new) = self.head()?.map(|new| new.to_string()) else { return Ok(()) };
        let call = match old {
            Some(old) => self.call(&["update-ref", "HEAD", &old.to_string(), &new]),
            None => self.call(&["update-ref", "-d", "HEAD", &new]),
        };
        call.output().map(drop)
    }

    /// Gives these paths the entries that they had in the index, where those have changed.
    fn restage(&self, before: &[(&str, Option<&Listed>)]) -> Result<()> {
        let (staged, null) = (self.staged()?, self.git().object_hash().null());
        let now: BTreeMap<_, _> =
            staged.iter().map(|file| (file.path.as_str(), file.blob)).collect();
        let changed = before.iter().filter(|(path, was)| was.map(|was| &was.blob) != now.get(path));
        let entries = changed.map(|(path, was)| {
            let (mode, blob) = was.map_or((0, null), |was| (was.mode.bits(), was.blob));
            format!("{mode:o} {blob}\t{path}")
        });
        let call = self.call(&["update-index", "-z", "--index-info"]);
        call.with_stdin(each_ended_by_nul(entries)).output().map(drop)
    }
}
