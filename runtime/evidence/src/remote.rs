//! The ref on a git remote. This goes through the `git` program, which has the user's credentials.

use std::path::Path;
use std::time::Duration;

use dda_core::text::{count, shell_word};
use dda_core::{Error, IoContext, Result};
use dda_record::journal::Journal;
use dda_scratch::Scratch;
use gix::ObjectId;

use crate::folder::Folder;
use crate::git::{GitContext, Repo};
use crate::git_copy::GitCopy;
use crate::survey::divergence;
use crate::workdir::{JOURNAL, OBJECTS, analysis_in};
use crate::{Objects, Workdir};

const PATIENCE: Duration = Duration::from_secs(60);
const FETCH: [&str; 7] = [
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--refmap=",
    "--",
];

/// What a remote holds. It was fetched into a scratch repository, so a judge has written nothing.
struct Fetched {
    tip: ObjectId,
    journal: Journal,
    repo: Repo,
    folder: Scratch,
}

impl Workdir {
    /// Whether git knows a remote of this name. One that looks like an option never counts.
    pub fn has_remote(&self, name: &str) -> bool {
        !name.starts_with('-') && self.repo.git().remote_names().iter().any(|known| *known == name)
    }

    /// `origin`, or else the only remote.
    pub fn default_remote(&self) -> Option<String> {
        let names: Vec<_> =
            self.repo.git().remote_names().iter().map(ToString::to_string).collect();
        names.iter().find(|name| *name == "origin" || names.len() == 1).cloned()
    }

    /// Runs git in the repository, with a variable that may send its writes `elsewhere`. Returns
    /// its stdout.
    fn git(&self, arguments: &[&str], elsewhere: Option<(&str, &Path)>) -> Result<String> {
        let mut call = self.repo.call(arguments);
        call.command.envs(elsewhere);
        call.patience = PATIENCE;
        let remedy = "check the remote and your access to it, then run the command again";
        Ok(String::from_utf8_lossy(&call.run()?.or(remedy)?).into())
    }

    fn fetch(&self, remote: &str, known: &Journal) -> Result<Option<Fetched>> {
        if !self.has_remote(remote) {
            return Err(Error::input(
                format!("this repository has no remote `{remote}`"),
                "give the name of one, or add it with `git remote add NAME URL`",
            ));
        }
        self.fetch_from(remote, known)
    }

    /// `remote` is a name or an address.
    fn fetch_from(&self, remote: &str, known: &Journal) -> Result<Option<Fetched>> {
        let id = known.id().unwrap_or_default();
        let name = GitCopy::name_of(&id);
        let listed = self.git(&["ls-remote", "--", remote, &name], None)?;
        let Some(tip) = listed.lines().find_map(|line| line.strip_suffix(&format!("\t{name}")))
        else {
            return Ok(None);
        };
        let tip = ObjectId::from_hex(tip.as_bytes()).or_git("read the remote's ref")?;

        let folder = scratch_folder()?;
        let bare = folder.path().join("git");
        let format = format!("--object-format={}", tip.kind());
        self.git(
            &["init", "--quiet", "--bare", "--template=", &format, &bare.to_string_lossy()],
            None,
        )?;
        let fetch = [&FETCH[..], &[remote, &name]].concat();
        if self.has_remote(remote) {
            let ours = self.repo.common.join("objects");
            Folder::at(bare.clone()).write(
                "objects/info/alternates",
                ours.as_os_str().as_encoded_bytes(),
                false,
            )?;
            if !self.repo.git().has_object(tip) {
                self.git(&fetch, Some(("GIT_OBJECT_DIRECTORY", &bare.join("objects"))))?;
            }
        } else {
            // It need share nothing with this repository, not even its kind of hash.
            self.git(&fetch, Some(("GIT_DIR", &bare)))?;
        }
        let repo = Repo::open(&bare)?;
        let journal = GitCopy::at(&repo, &id, tip)
            .journal(known)
            .map_err(|error| error.within(format!("on {remote}")))?;
        Ok(Some(Fetched { tip, journal, repo, folder }))
    }

    /// How many of the events in `journal` are on `remote`. `None` if it lacks the ref.
    ///
    /// # Errors
    /// `Refused` if it holds more, `Altered` if it holds others, and `Input` if it cannot be reached.
    pub fn compare_with(&self, remote: &str, journal: &Journal) -> Result<Option<usize>> {
        let fetched = self.fetch(remote, journal)?;
        fetched.map(|fetched| vouched_for(remote, &fetched.journal, journal)).transpose()
    }

    /// The same for a reader, who gives the `address` of a repository and expects the ref there.
    pub fn compare_with_address(&self, address: &str, journal: &Journal) -> Result<usize> {
        let fetched = self.fetch_from(address, journal)?.ok_or_else(|| {
            Error::refused(
                format!("{address} does not hold this analysis"),
                "check the address, or ask the analyst to run `dda witness`",
            )
        })?;
        vouched_for(address, &fetched.journal, journal).map_err(|error| Error {
            remedy: "do not rely on this copy; ask the analyst for the whole record".into(),
            ..error
        })
    }

    /// Pushes the ref, which holds `journal`. The caller is a writer.
    pub fn push_to(&self, remote: &str, journal: &Journal) -> Result<()> {
        let name = GitCopy::name_of(&journal.id().unwrap_or_default());
        let theirs = self.fetch(remote, journal)?;
        theirs
            .iter()
            .try_for_each(|theirs| require_covered(remote, &theirs.journal, journal).map(drop))?;
        // Two clones' refs can hold the same events in other commits, and the content was just compared.
        let lease = format!(
            "--force-with-lease={name}:{}",
            theirs.map(|theirs| theirs.tip.to_string()).unwrap_or_default()
        );
        self.git(
            &["push", "--quiet", "--no-follow-tags", &lease, remote, &format!("{name}:{name}")],
            None,
        )
        .map(drop)
    }

    /// A scratch workdir with what `remote` holds, for [`Workdir::recover`].
    pub fn copy_from(&self, remote: &str) -> Result<Scratch> {
        let known = self.read()?.journal;
        let Fetched { tip, journal, repo, folder } =
            self.fetch(remote, &known)?.ok_or_else(|| {
                Error::input(
                    format!("{remote} does not hold this analysis"),
                    "run `dda witness` in a clone that does",
                )
            })?;
        let analysis = analysis_in(folder.path());
        let objects = Objects::inside(analysis.clone(), OBJECTS);
        let git_copy = GitCopy::at(&repo, &journal.id().unwrap_or_default(), tip);
        for digest in
            journal.objects_from(0).into_iter().filter(|digest| !self.objects().has(*digest))
        {
            git_copy.object(digest)?.iter().try_for_each(|object| objects.put_unsynced(object))?;
        }
        analysis.write(JOURNAL, &journal.bytes(..), false).map(|()| folder)
    }
}

fn scratch_folder() -> Result<Scratch> {
    Scratch::new().or_cannot("make a folder in", std::env::temp_dir())
}

/// An honest copy is often made before the record is archived and witnessed, which hides nothing.
fn vouched_for(remote: &str, theirs: &Journal, ours: &Journal) -> Result<usize> {
    let shared = ours.shared_with(theirs);
    let mut later = theirs.lines()[shared..].iter();
    if shared == ours.lines().len()
        && later.all(|line| ["archive", "witness"].contains(&&*line.kind))
    {
        return Ok(shared);
    }
    require_covered(remote, theirs, ours)
}

fn require_covered(remote: &str, theirs: &Journal, ours: &Journal) -> Result<usize> {
    let remedy = format!(
        "run `dda recover --remote {}`, which keeps the events of both",
        shell_word(remote)
    );
    if ours.covers(theirs) {
        Ok(ours.shared_with(theirs))
    } else if theirs.covers(ours) {
        let lacking = theirs.lines().len().saturating_sub(ours.lines().len());
        Err(Error::refused(
            format!(
                "the journal is behind its witness {remote}: it lacks {}",
                count(lacking, "event")
            ),
            remedy,
        ))
    } else {
        let witness = format!("its witness {remote}");
        Err(Error::altered(divergence("the journal", &witness, ours.shared_with(theirs)), remedy))
    }
}
