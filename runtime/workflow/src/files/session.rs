//! A writer together with the state that its journal folds to.

use dda_core::text::inert;
use dda_core::{Cause, Hashed, Outcome, Result, Step, Stop};
use dda_evidence::{ANALYSIS, CONFIG, SPEC, Workdir, Writer};
use dda_record::approval::Kind;
use dda_record::chain::{Chain, check};
use dda_record::event::{Event, Exposure};
use dda_record::layout::{CORRECTIONS, DEFINITIONS};
use dda_record::state::{Lock, Run, State};
use dda_verify::job::Finished;

use crate::files::committed_code;
use crate::files::documents::EXTENSIONS;
use crate::files::plan::read_text;

pub struct Session<'w> {
    pub workdir: &'w Workdir,
    pub writer: Writer<'w>,
    pub state: State,
}

impl<'w> Session<'w> {
    pub fn open(workdir: &'w Workdir) -> Result<Self> {
        Self::over(workdir, workdir.writer()?)
    }

    /// From the checkpoint if that holds. The state and the journal are then abridged, and serve
    /// only to make a run.
    pub fn open_quickly(workdir: &'w Workdir) -> Result<Self> {
        workdir
            .checkpoint()
            .map_or_else(|| Self::open(workdir), |state| Self::resume(workdir, state))
    }

    /// Opens it again, and folds only what came after [`Session::into_state`].
    pub fn resume(workdir: &'w Workdir, state: State) -> Result<Self> {
        let writer = match state.is_whole() {
            true => workdir.resume()?,
            false if state.is_at(&workdir.last_written()) => workdir.resume_from_checkpoint()?,
            false => workdir.writer()?,
        };
        Self { workdir, writer, state }.recovered()
    }

    pub fn over(workdir: &'w Workdir, writer: Writer<'w>) -> Result<Self> {
        Self { workdir, writer, state: State::default() }.recovered()
    }

    /// Finishes the recovery that needs to know what the events mean.
    fn recovered(mut self) -> Result<Self> {
        self.workdir.notes.extend(std::mem::take(&mut self.writer.recovered));
        self.state.catch_up(self.writer.journal())?;
        self.inherit_exposure()?;
        self.close_killed_runs()?;
        self.restore_plan()?;
        Ok(self)
    }

    pub fn record(&mut self, event: Event, objects: &[&Hashed]) -> Result<()> {
        self.record_all(&[(event, objects.to_vec())])
    }

    pub fn record_all(&mut self, events: &[(Event, Vec<&Hashed>)]) -> Result<()> {
        if !events.is_empty() {
            self.writer
                .append_all(events.iter().map(|(event, objects)| (event, objects.as_slice())))?;
            self.state.catch_up(self.writer.journal())?;
        }
        Ok(())
    }

    /// Commits the lock in force, unless the branch has it already.
    pub fn commit_lock(&self) -> Result<bool> {
        let lock = self.state.require_lock()?;
        let snapshot = lock.snapshot.unwrap_or(lock.event.snapshot);
        if self.workdir.is_committed(lock.event.lock)? && self.workdir.is_committed(snapshot)? {
            return Ok(false);
        }
        let summary = lock.event.reason.as_ref().unwrap_or(&lock.event.summary.question);
        let action = if lock.version == 1 { "Lock the question" } else { "Amend the lock" };
        let label = self.state.lock_label(lock);
        let body = format!("{}\n\ndda-lock: {}", inert(summary), lock.event.lock);
        let subject = format!("{action} (version {}, {label})", lock.version);
        let code = committed_code::unchanged(self.workdir, &lock.event.code)?;
        // To repeat an amendment would make another.
        self.commit_with((&subject, &body), code, &[]).map(|()| true).map_err(|error| {
            let before = format!("{}; to commit this lock, run ", error.remedy);
            error.with_remedy(Step::Lock.amid(before, ""))
        })
    }

    /// Commits the evidence, with the workdir's definitions and corrections that it names.
    pub fn commit(&self, subject: &str, body: &str) -> Result<()> {
        self.commit_with((subject, body), Vec::new(), &[])
    }

    /// Also commits the files `also`, and takes `gone` off the branch.
    pub fn commit_with(
        &self,
        (subject, body): (&str, &str),
        mut also: Vec<String>,
        gone: &[String],
    ) -> Result<()> {
        let locked = self.state.lock().into_iter().flat_map(|lock| lock.event.definitions.keys());
        let approved =
            self.state.approvals.iter().flat_map(|(approval, _)| &approval.event.subjects);
        let cases = approved.filter(|one| one.kind == Kind::Correction).flat_map(|one| &one.name);
        let named =
            locked.map(|name| (DEFINITIONS, name)).chain(cases.map(|name| (CORRECTIONS, name)));
        let files =
            named.flat_map(|(folder, name)| EXTENSIONS.map(|end| format!("{folder}/{name}.{end}")));
        also.extend(files);
        self.writer.commit(&format!("{subject}\n\n{body}"), &also, gone)
    }

    /// Lets other writers go on.
    pub fn into_state(self) -> State {
        self.state
    }

    /// Commits the lock again if the branch has lost it. One that the user has staged, as when
    /// they move the workdir, is theirs to commit.
    pub fn restore_commit(&self) -> Result<bool> {
        let lock = self.state.require_lock()?.event.lock;
        Ok(!self.workdir.is_staged(lock)? && self.commit_lock()?)
    }

    fn inherit_exposure(&mut self) -> Result<()> {
        let Some(followed) = self.writer.followed.take() else { return Ok(()) };
        let analysis = followed.id().unwrap_or_default();
        self.workdir.notes.push(format!(
            "this workdir was a copy, and is now a new analysis that follows {analysis}"
        ));
        self.inherit_from(&State::fold(&followed)?)
    }

    /// Whatever an analysis that this one follows has seen, this one has seen.
    pub fn inherit_from(&mut self, earlier: &State) -> Result<()> {
        let exposure = Exposure { analysis: earlier.id.clone(), ..Exposure::default() };
        if (earlier.has_looked() || earlier.exposed) && !self.state.exposures.contains(&exposure) {
            self.record(Event::Exposure(exposure), &[])?;
        }
        Ok(())
    }

    fn close_killed_runs(&mut self) -> Result<()> {
        let is_own = |run: &&Run| run.end.is_none() && !run.is_held;
        let unended = self.state.looks().filter(is_own).map(|run| &run.start);
        let mut ends = Vec::new();
        for start in unended.filter(|start| !self.workdir.is_running(&start.run)) {
            let stop = Stop::new(Cause::Kill, "its process ended before the run did");
            self.workdir.notes.push(format!(
                "run {} of {} was killed; it counts as tried",
                start.run, start.variant
            ));
            ends.push((
                Event::End(
                    Finished::new(&start.run, Outcome { stop: Some(stop), ..Outcome::default() })
                        .end,
                ),
                Vec::new(),
            ));
        }
        self.record_all(&ends)
    }

    /// Puts back a spec or config that is missing, or that went back to an earlier lock along with
    /// the journal. Anything else is the user's edit, and stays.
    fn restore_plan(&self) -> Result<()> {
        let Some(lock) = self.state.lock() else { return Ok(()) };
        for name in [SPEC, CONFIG] {
            let locked =
                |lock: &Lock| if name == SPEC { lock.event.spec } else { lock.event.config };
            let rolled_back = self.writer.restored
                && read_text(self.workdir, name).is_ok_and(|text| {
                    text.digest() != locked(lock)
                        && self.state.locks.iter().any(|earlier| locked(earlier) == text.digest())
                });
            if rolled_back || !self.workdir.has_file(name) {
                self.workdir.write_file(
                    &format!("{ANALYSIS}/{name}"),
                    self.workdir.object(locked(lock))?.bytes(),
                )?;
                self.workdir.notes.push(format!("restored {ANALYSIS}/{name} from the lock"));
            }
        }
        Ok(())
    }
}

/// Checks a workdir's journal against its other copies, and then as [`check`] does.
///
/// # Errors
/// `Refused` if the journal is behind a copy; `Altered` if anything was changed.
pub fn check_chain(workdir: &Workdir) -> Result<Chain> {
    check(workdir.read()?.sound()?.journal, workdir)
}
