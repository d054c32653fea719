//! Comparing the three copies of the evidence. Nothing here writes evidence.

use dda_core::text::count;
use dda_core::{Error, Result, Step};
use dda_record::journal::{FORMAT, Journal, Parsed};
use serde::Serialize;

use crate::Workdir;
use crate::folder::Folder;
use crate::git_copy::GitCopy;
use crate::workdir::{ANALYSIS, JOURNAL, analysis_in};

/// The three copies as they were found. One that is missing is an empty journal.
pub(crate) struct Survey<'w> {
    pub id: String,
    pub own: Result<Parsed>,
    pub git_copy: GitCopy<'w>,
    pub in_git: Journal,
    pub registered: Result<Parsed>,
}

/// What a judge sees.
pub struct Reading {
    /// The fullest journal that could be found. It is the workdir's own unless there is a `problem`.
    pub journal: Journal,
    /// What is wrong with the evidence, if anything.
    pub problem: Option<Error>,
    /// How the copy under `refs/dda` stands.
    pub git_copy: Agreement,
    /// How the register's copy stands.
    pub register: Agreement,
    /// This workdir was copied from another in the same repository.
    pub is_copy: bool,
    /// What the next writer will put right; none of it is tampering.
    pub notes: Vec<String>,
}

/// How one of the other copies stands to the workdir's journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Agreement {
    /// It ends in the same line.
    Agrees,
    /// It agrees as far as it goes.
    Lagging,
    /// There is none, so nothing could be checked against it.
    Absent,
}

impl Reading {
    /// Of three copies that are all `journal`.
    pub fn of_agreeing(journal: Journal) -> Self {
        let (git_copy, register) = (Agreement::Agrees, Agreement::Agrees);
        Self { journal, problem: None, git_copy, register, is_copy: false, notes: Vec::new() }
    }

    /// Fails if there is a problem.
    pub fn sound(self) -> Result<Self> {
        self.problem.clone().map_or(Ok(self), Err)
    }
}

pub(crate) fn read_journal(folder: &Folder, known: &Journal) -> Result<Parsed> {
    let bytes = folder.read(JOURNAL)?.unwrap_or_default();
    let parsed = Journal::parse(&bytes, known).map_err(|problem| {
        Error::altered(
            format!("{} was altered: {problem}", folder.path().join(JOURNAL).display()),
            Step::Recover,
        )
    })?;
    match parsed.journal.init() {
        Some(init) if init.format > FORMAT => Err(Error::input(
            format!("this analysis has format {}, and this dda reads up to {FORMAT}", init.format),
            "install a newer dda",
        )),
        _ => Ok(parsed),
    }
}

impl Workdir {
    /// The id in the journal, or else that of the analysis that was last here.
    pub(crate) fn identify(&self, own: &Result<Parsed>) -> Result<Option<String>> {
        if let Some(id) = own.as_ref().ok().and_then(|own| own.journal.id()) {
            return Ok(Some(id));
        }
        Ok(GitCopy::last_at(&self.repo, &self.place)?
            .or_else(|| self.register().last_at(self.root())))
    }

    pub(crate) fn own_journal(&self) -> Result<Parsed> {
        self.checked.read(&self.folder(), &self.last_written())
    }

    pub(crate) fn require_id(&self, own: &Result<Parsed>) -> Result<String> {
        self.identify(own)?.ok_or_else(|| match own {
            Ok(_) => Error::input(format!("{} has no journal yet", self.root().display()), Step::Init),
            Err(error) if error.step != Some(Step::Recover) => error.clone(),
            Err(error) => Error {
                remedy: format!("no other copy is at hand: run `git checkout -- {ANALYSIS}`, or get a fresh clone"),
                ..error.clone()
            },
        })
    }

    /// Reads in the reverse of the order of writing, so that an append that is under way makes the
    /// others seem to lag, and never the workdir.
    pub(crate) fn survey(&self, id: String, known: &Journal) -> Result<Survey<'_>> {
        let registered = self.checked.read(&self.register().entry(&id), known);
        let git_copy = GitCopy::of(&self.repo, &id)?;
        let in_git = git_copy.journal(known)?;
        let own = self.checked.read(&self.folder(), known);
        Ok(Survey { id, own, git_copy, in_git, registered })
    }

    /// The workdir in this repository that this one is a copy of, if it is one.
    pub(crate) fn original(&self, survey: &Survey) -> Result<Option<String>> {
        let elsewhere = survey.git_copy.place()?.filter(|place| *place != self.place);
        Ok(elsewhere.filter(|place| {
            let there = read_journal(&analysis_in(&self.repo.top.join(place)), &survey.in_git);
            there.is_ok_and(|there| there.journal.id().as_ref() == Some(&survey.id))
        }))
    }

    /// Checks the chain, the copies and every committed object, and changes none of them.
    pub fn read(&self) -> Result<Reading> {
        self.checked.forget();
        let first_look = self.own_journal();
        let id = self.require_id(&first_look)?;
        let survey = self.survey(id, &first_look.unwrap_or_default().journal)?;
        let own = survey.own.clone().unwrap_or_default();
        let registered = survey.registered.clone().unwrap_or_default().journal;

        let mut notes = Vec::new();
        if own.torn {
            notes.push(
                "a crash left part of a line at the end of the journal; the next write drops it"
                    .into(),
            );
        }
        let original = self.original(&survey)?;
        if let Some(original) = &original {
            notes.push(format!("this is a copy of ./{original}; `dda init` makes it a new analysis that follows that one"));
        }
        let agreement = |copy: &Journal| match copy.lines() {
            [] => Agreement::Absent,
            _ if copy.head() == own.journal.head() => Agreement::Agrees,
            _ => Agreement::Lagging,
        };
        let (git_copy, register) = (agreement(&survey.in_git), agreement(&registered));
        let (journal, problem) = match survey.fullest() {
            Ok(fullest) if fullest.head() == own.journal.head() => {
                let problem = self.check_objects(&fullest).err();
                (fullest, problem)
            }
            Ok(fullest) => {
                let mut problem = behind(&own.journal, &fullest);
                let elsewhere =
                    self.register().last_workdir(&survey.id).filter(|last| self.root() != last);
                problem.cause.extend(
                    elsewhere.map(|last| format!("; the analysis was last written to in {last}")),
                );
                (fullest, Some(problem))
            }
            Err(problem) => {
                let copies = [registered, survey.in_git, own.journal].into_iter();
                (copies.max_by_key(|copy| copy.lines().len()).unwrap_or_default(), Some(problem))
            }
        };
        Ok(Reading { journal, problem, git_copy, register, is_copy: original.is_some(), notes })
    }

    fn check_objects(&self, journal: &Journal) -> Result<()> {
        self.lacking_objects(journal, 0)?.first().map_or(Ok(()), |digest| {
            Err(Error::refused(
                format!("the journal names {ANALYSIS}/objects/{digest}, which is missing"),
                Step::Recover,
            ))
        })
    }
}

impl Survey<'_> {
    /// The copy that covers the other two.
    ///
    /// # Errors
    /// `Altered` if one is broken, or none covers the rest.
    pub fn fullest(&self) -> Result<Journal> {
        let own = &self.own.as_ref().map_err(Error::clone)?.journal;
        let registered = &self.registered.as_ref().map_err(Error::clone)?.journal;
        let copies = [own, &self.in_git, registered];
        if let Some(fullest) =
            copies.into_iter().find(|copy| copies.iter().all(|other| copy.covers(other)))
        {
            return Ok(fullest.clone());
        }
        let apart = |one: &Journal, other: &Journal| !one.covers(other) && !other.covers(one);
        let (ours, one, theirs, other) = if apart(own, &self.in_git) {
            ("the journal", own, self.git_copy.name.as_str(), &self.in_git)
        } else if apart(own, registered) {
            ("the journal", own, "your register", registered)
        } else {
            (self.git_copy.name.as_str(), &self.in_git, "your register", registered)
        };
        Err(Error::altered(
            divergence(ours, theirs, one.shared_with(other)),
            Step::Recover.amid("run ", ", which keeps the events of both"),
        ))
    }
}

/// How to tell of two journals, by their names, that have only `shared` lines in common.
pub(crate) fn divergence(ours: &str, theirs: &str, shared: usize) -> String {
    format!(
        "{ours} differs from {theirs} from line {} on: it was rewritten, or two clones both appended",
        shared + 1
    )
}

fn behind(own: &Journal, fullest: &Journal) -> Error {
    let dropped = fullest.lines().len().saturating_sub(own.lines().len());
    let cause = match own.lines() {
        [] => {
            format!("{ANALYSIS}/{JOURNAL} is gone, and its copies hold {}", count(dropped, "event"))
        }
        _ => format!("the journal is behind its copies: it lacks {}", count(dropped, "event")),
    };
    Error::refused(cause, Step::Recover)
}
