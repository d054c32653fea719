//! The three ways to become a writer, and which journal each goes on from.

use std::fs::File;
use std::path::{Path, PathBuf};

use dda_core::text::count;
use dda_core::{Error, ErrorKind, Hashed, Result, Step};
use dda_record::journal::Journal;

use crate::folder::Folder;
use crate::git_copy::GitCopy;
use crate::survey::{Survey, read_journal};
use crate::workdir::{JOURNAL, OBJECTS, analysis_in};
use crate::{Objects, Workdir, Writer};

impl Workdir {
    /// Opens the analysis for appending, after restoring whatever is merely behind.
    ///
    /// # Errors
    /// `Altered` if a copy is broken or they differ: only [`Workdir::recover`] goes on from there.
    pub fn writer(&self) -> Result<Writer<'_>> {
        self.checked.forget();
        self.resume()
    }

    /// Like [`Workdir::writer`], for a step that has let other writers go on meanwhile. It reads a
    /// copy again only if something else has written to that.
    pub fn resume(&self) -> Result<Writer<'_>> {
        let (survey, locks) = self.locked_survey(self.lock_repository()?)?;
        self.refuse_a_copy(&survey)?;
        let journal = survey.fullest()?;
        Writer::catch_up(Vec::new(), self, survey, journal, &[], locks)
    }

    /// Like [`Workdir::writer`], but begins an analysis if there is none, or if this workdir is a
    /// copy of another.
    pub fn begin(&self) -> Result<Writer<'_>> {
        self.checked.forget();
        let lock = self.lock_repository()?;
        let own = self.own_journal();
        // A path that only the register remembers is free to be used again.
        if own.is_ok_and(|own| own.journal.lines().is_empty())
            && GitCopy::last_at(&self.repo, &self.place)?.is_none()
        {
            return Writer::first(self, None, lock);
        }
        let (survey, [lock, register_lock]) = self.locked_survey(lock)?;
        let journal = survey.fullest()?;
        if self.original(&survey)?.is_none() {
            return Writer::catch_up(Vec::new(), self, survey, journal, &[], [lock, register_lock]);
        }
        if !survey.in_git.covers(&survey.own?.journal) {
            return Err(Error::refused(
                "this workdir is a copy that holds events which the original lacks",
                "in the original, run `dda recover --from` with the path of this copy",
            ));
        }
        Writer::first(self, Some(journal), lock)
    }

    /// Like [`Workdir::writer`], but also replaces what was altered, and joins journals that went
    /// different ways: the three copies, the sides of a merge, and those of the workdirs `others`.
    /// What it replaces is set aside in git's directory.
    pub fn recover(&self, others: &[PathBuf]) -> Result<Writer<'_>> {
        *self.written() = Journal::default();
        self.checked.forget();
        let (survey, locks) = self.locked_survey(self.lock_repository()?)?;
        self.refuse_a_copy(&survey)?;
        let mut recovered = Vec::new();
        let mut copies = vec![survey.in_git.clone()];
        for (copy, folder) in
            [(&survey.registered, self.register().entry(&survey.id)), (&survey.own, self.folder())]
        {
            match copy {
                Ok(copy) => copies.push(copy.journal.clone()),
                Err(error) if error.kind == ErrorKind::Altered => {
                    recovered.push(self.set_aside(&folder, JOURNAL, "journal")?)
                }
                Err(error) => return Err(error.clone()),
            }
        }
        let sides = self.repo.conflicting(&self.git_path(JOURNAL))?;
        let sides = sides.iter().filter_map(|side| Journal::parse(side, &survey.in_git).ok());
        copies.extend(
            sides.map(|side| side.journal).filter(|side| side.id().as_ref() == Some(&survey.id)),
        );
        for other in others {
            copies.push(other_journal(other, &survey)?);
        }

        let mut journal = Journal::default();
        for copy in copies {
            if copy.covers(&journal) {
                journal = copy;
            } else if !journal.covers(&copy) {
                recovered.push(format!(
                    "joined {} from a journal that went another way",
                    count(journal.join(&crate::now(), &copy), "event")
                ));
            }
        }
        if journal.lines().is_empty() {
            return Err(Error::altered(
                "no sound copy of the journal is left",
                "get a fresh clone of the analysis",
            ));
        }
        for digest in journal.objects_from(0) {
            if self.objects().get(digest).is_err_and(|error| error.kind == ErrorKind::Altered) {
                let name = format!("{OBJECTS}/{digest}");
                recovered.push(self.set_aside(&self.folder(), &name, "object")?);
                self.folder().remove(&name)?;
            }
        }
        let others: Vec<_> =
            others.iter().map(|other| Objects::inside(analysis_in(other), OBJECTS)).collect();
        Writer::catch_up(recovered, self, survey, journal, &others, locks)
    }

    pub(crate) fn lock_repository(&self) -> Result<File> {
        self.repo.refuse_a_hook()?;
        let lock = self.repo.private().lock("lock")?;
        self.repo.clear_git_locks().map(|()| lock)
    }

    fn locked_survey(&self, repository_lock: File) -> Result<(Survey<'_>, [File; 2])> {
        let own = self.own_journal();
        let id = self.require_id(&own)?;
        // Two clones share one register, and no repository.
        let register_lock = self.register().entry(&id).lock("lock")?;
        Ok((self.survey(id, &own.unwrap_or_default().journal)?, [repository_lock, register_lock]))
    }

    fn refuse_a_copy(&self, survey: &Survey) -> Result<()> {
        self.original(survey)?.map_or(Ok(()), |original| {
            Err(Error::refused(
                format!("this workdir is a copy of ./{original}"),
                Step::Init.amid("run ", ", which makes it a new analysis that follows that one"),
            ))
        })
    }

    fn set_aside(&self, folder: &Folder, name: &str, what: &str) -> Result<String> {
        let altered = Hashed::new(folder.read(name)?.unwrap_or_default());
        Objects::inside(self.repo.private(), "set-aside").put(&altered)?;
        Ok(format!(
            "set an altered {what} aside in git's directory, as dda/set-aside/{}",
            altered.digest()
        ))
    }
}

fn other_journal(workdir: &Path, survey: &Survey) -> Result<Journal> {
    let journal = read_journal(&analysis_in(workdir), &survey.in_git)?.journal;
    if journal.id().as_ref() == Some(&survey.id) {
        return Ok(journal);
    }
    Err(Error::input(
        format!("{} does not hold this analysis", workdir.display()),
        "give --from the workdir in another clone of it",
    ))
}
