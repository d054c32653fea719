//! Where an analysis stands: a fold over its journal, and nothing else.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use dda_core::{Cause, Digest, Error, Result, Status, Step};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::abridged::Tallies;
use crate::approval::{Approval, Asked};
use crate::approvers::Approver;
use crate::code_order::CodeOrder;
use crate::custody::{Receipt, Signed};
use crate::event::{Adopted, End, Event, Exposure, Freeze, Listed, LockEvent, Query, Start};
use crate::grid::Choices;
use crate::guard::Switch;
use crate::journal::{Journal, Line};
use crate::report::{Reopened, Reported};
use crate::review::{Answer, Review};
use crate::roles::Roles;
use crate::rounds::{Repeat, Round};
use crate::shuffle::Test;
use crate::witness::Witnessed;

const PARSED_AT_ONCE: usize = 2048;
const BEGIN_ANOTHER: &str =
    "begin another with `dda init FOLDER`, and name this one in its `follows`";
/// No variant can have this id.
pub const PROFILE: &str = "(profile)";

/// An event, and its place in the journal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dated<T> {
    /// What happened.
    pub event: T,
    /// The number of its line.
    pub seq: u64,
    /// The time on its line.
    pub at: String,
    /// It first happened in another clone.
    pub joined: bool,
}

impl<T> Dated<T> {
    fn on(line: &Line, event: T) -> Self {
        Self { event, seq: line.seq, at: line.at.clone(), joined: line.joined }
    }
}

/// One version of the locked plan, with the data that is bound to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lock {
    /// As it was journaled.
    pub event: LockEvent,
    /// 1 for the first lock, and one more for each amendment.
    pub version: usize,
    /// The number of its line.
    pub seq: u64,
    /// The time on its line.
    pub at: String,
    /// `None` while a source is still to be bound.
    pub snapshot: Option<Digest>,
    /// What the random numbers of its runs derive from.
    pub seed: Digest,
    /// A look came before it, or may have.
    pub after_look: bool,
    /// The same, as the clone that made it saw it. A join does not change it.
    pub after_own_look: bool,
    #[serde(skip)]
    pub(crate) choices: OnceLock<Choices>,
}

impl Lock {
    /// Its snapshot, or a refusal that names the sources still to be bound.
    pub fn require_snapshot(&self) -> Result<Digest> {
        self.snapshot.ok_or_else(|| {
            Error::refused(
                format!("the lock has no snapshot of {} yet", self.event.pending.join(", ")),
                Step::Snapshot,
            )
        })
    }
}

/// A run that was started, whether or not it ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// What was journaled before it saw any data.
    pub start: Start,
    /// When it started.
    pub at: String,
    /// `None` while it runs, or if it was killed and no writer has come since.
    pub end: Option<End>,
    /// The number of the line that has its end, or else its start.
    pub(crate) seq: u64,
    /// The digest of the line that has its start.
    pub line: Digest,
    /// It began in another clone.
    pub joined: bool,
    /// A custodian makes it.
    pub is_held: bool,
}

impl Run {
    fn on(line: &Line, start: Start, state: &State) -> Self {
        let is_held = state.custodian_of(start.lock).is_some();
        let (at, seq, joined) = (line.at.clone(), line.seq, line.joined);
        Self { start, at, end: None, seq, line: line.digest(), joined, is_held }
    }

    /// Its end, unless it was aborted.
    pub fn result(&self) -> Option<&End> {
        self.end.as_ref().filter(|end| end.status != Status::Aborted)
    }

    /// The digest of each output, by name; `None` until it has an end.
    pub fn outputs(&self) -> Option<&BTreeMap<String, Digest>> {
        self.end.as_ref().map(|end| &end.outputs)
    }

    /// Whether it is dda's own profile of the data, and no variant.
    pub fn is_profile(&self) -> bool {
        self.start.variant == PROFILE
    }
}

/// What the events of a journal add up to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// The analysis's id.
    pub id: String,
    /// The id of the earlier analysis that this one carries on from.
    pub follows: Option<String>,
    /// The first lock, then its amendments.
    pub locks: Vec<Lock>,
    /// The runs of variants, in the journal's order. A state that is [abridged](Self::abridged) has only some.
    pub runs: Vec<Run>,
    /// The runs that profiled the data, which are not among `runs`.
    pub profiles: Vec<Run>,
    /// Every shuffle test that was begun.
    pub tests: Vec<Dated<Test>>,
    /// Of custodians. A state that has any is never abridged.
    #[serde(skip)]
    pub receipts: Vec<(Signed, Receipt)>,
    /// A receipt is not of this record, or something that a custodian makes has ended without one.
    pub(crate) has_a_false_result: bool,
    /// The columns whose labels were shown.
    pub listed: Vec<Listed>,
    /// What databases were asked outside a lock.
    pub queries: Vec<Query>,
    /// `None` unless it is a later round of another analysis.
    pub repeat: Option<Repeat>,
    /// The latest copy of each other round's record.
    pub rounds: Vec<Dated<Round>>,
    /// The looks that other analyses, or agents, have had at this data.
    pub exposures: Vec<Exposure>,
    /// What was mended, and when.
    pub mends: Vec<(String, Vec<String>)>,
    /// Every review on the record, of any stage.
    pub reviews: Vec<Review>,
    /// The reason that was given.
    pub abandoned: Option<Dated<String>>,
    /// Each time that a guard was switched.
    pub switches: Vec<Dated<Switch>>,
    /// Every report that was written, oldest first.
    pub reports: Vec<Dated<Reported>>,
    /// The digest of the report that it was closed with.
    pub archived: Option<Dated<Digest>>,
    /// Each time that it was taken out of the archive.
    pub reopenings: Vec<Dated<Reopened>>,
    /// The ids of the runs that began after the first.
    pub runs_after_reopening: BTreeSet<String>,
    /// The line that the latest report's head names; `None` if it was made in another clone.
    pub report_covers: Option<u64>,
    /// The line and the kind of the last event that a report has to tell.
    pub last_change: Option<(u64, String)>,
    /// The number and the digest of the last line that has to be committed.
    pub last_needed: Option<(u64, Digest)>,
    /// The digest of the last line that ended a look with a result. It stands for all the results.
    pub last_result: Option<Digest>,
    /// Each list of approvers that was journaled.
    pub listings: Vec<Dated<Vec<Approver>>>,
    /// Each with the line that its head names. [`crate::ledger::Ledger`] says which count.
    pub approvals: Vec<(Dated<Approval>, Option<u64>)>,
    /// Each with the line that its head names.
    pub witnesses: Vec<(Dated<Witnessed>, Option<u64>)>,
    /// The approvals that were asked for.
    pub requests: Vec<Dated<Asked>>,
    /// The nonces of the requests that were declined.
    pub declined: Vec<String>,
    /// The answers to reviewers' findings.
    pub answers: Vec<Answer>,
    /// The latest version of each.
    pub cases: Vec<Adopted>,
    /// The code that was frozen, by variant, oldest first.
    pub freezes: BTreeMap<String, Vec<Freeze>>,
    /// Exposure was declared or found before the first look.
    pub exposed: bool,
    /// The variants whose code was fixed by the time the first run began.
    pub fixed_in_time: BTreeSet<String>,
    /// Which code was recorded before anything had been shown.
    pub code_order: CodeOrder,
    /// A run claims to need one that did not come before it.
    pub needs_unknown_run: bool,
    /// Of the last line that was folded.
    head: Option<Digest>,
    first_look: Option<u64>,
    first_run: Option<u64>,
    pub(crate) run_index: HashMap<String, usize>,
    /// `None` unless it is abridged.
    pub(crate) tallies: Option<Tallies>,
    pub(crate) roles: Roles,
    branch: Option<Branch>,
}

/// The tail of another clone's journal, while it is being folded in.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Branch {
    shared: u64,
    has_looked: bool,
    /// What it fixed before its own first run; `None` once that has begun.
    fixed: Option<BTreeSet<String>>,
}

impl State {
    /// # Errors
    /// If an event is of a kind or shape that this dda does not know.
    pub fn fold(journal: &Journal) -> Result<Self> {
        let mut state = Self::default();
        state.catch_up(journal).map(|()| state)
    }

    /// Folds in the lines that are new, or all of them if the journal has gone another way.
    pub fn catch_up(&mut self, journal: &Journal) -> Result<()> {
        // What another writer has added may bear on the runs that are left out.
        let head = self.head.filter(|_| self.is_whole() || !journal.is_whole());
        let known =
            head.and_then(|head| journal.lines().iter().rposition(|it| it.digest() == head));
        if known.is_none() {
            assert!(journal.is_whole(), "an abridged journal comes with its own state");
            *self = Self { id: journal.id().unwrap_or_default(), ..Self::default() };
        }
        let new = &journal.lines()[known.map_or(0, |last| last + 1)..];
        for lines in new.chunks(PARSED_AT_ONCE) {
            let events = lines.par_iter().with_min_len(PARSED_AT_ONCE / 4);
            let events: Vec<_> =
                events.map(|line| Event::on(line).and_then(Self::checked)).collect();
            for (line, event) in lines.iter().zip(events) {
                let event = event.map_err(|error| {
                    Error::input(
                        format!(
                            "line {} of the journal is an event that this dda cannot read: {error}",
                            line.seq + 1
                        ),
                        "install a newer dda",
                    )
                })?;
                self.apply(journal, line, event);
                self.head = Some(line.digest());
            }
        }
        Ok(())
    }

    /// Whether it has folded the last line of `journal`, and no more.
    pub fn is_at(&self, journal: &Journal) -> bool {
        self.head == Some(journal.head())
    }

    fn checked(event: Event) -> serde_json::Result<Event> {
        let problem = match &event {
            Event::Report(reported) if !reported.has_plain_names() => {
                "a report's file has an odd name"
            }
            Event::Lock(lock) if lock.summary.check_grid().is_err() => "its grid is not valid",
            _ => return Ok(event),
        };
        Err(serde::de::Error::custom(problem))
    }

    fn apply(&mut self, journal: &Journal, line: &Line, event: Event) {
        if !line.joined {
            self.branch = None;
            self.code_order.join(None);
        }
        if event.outdates_a_report() {
            self.last_change = Some((line.seq, line.kind.clone()));
        }
        if !event.is_upkeep() {
            self.last_needed = Some((line.seq, line.digest()));
        }
        match event {
            Event::Init { follows } => self.follows = follows,
            Event::Mend { mended } => self.mends.push((line.at.clone(), mended)),
            Event::Join { shared } => {
                let shared = self.branch.as_ref().map_or(shared, |outer| outer.shared.min(shared));
                let has_looked = self.first_look.is_some_and(|first| first < shared);
                self.branch = Some(Branch { shared, has_looked, fixed: Some(BTreeSet::new()) });
                self.code_order.join(Some(shared));
            }
            Event::Lock(event) => self.add_lock(line, event),
            Event::Snapshot { lock, snapshot } => {
                if let Some(lock) = self.locks.iter_mut().find(|known| known.event.lock == lock) {
                    lock.snapshot.get_or_insert(snapshot);
                }
            }
            Event::Exposure(exposure) => {
                self.exposed |= self.first_look.is_none() || line.joined;
                self.exposures.push(exposure);
            }
            Event::Levels(listed) => self.listed.push(listed),
            Event::Query(query) => self.queries.push(query),
            Event::Repeat(repeat) => {
                self.follows = Some(repeat.after.clone());
                self.repeat.get_or_insert(repeat);
            }
            Event::Round(round) => {
                self.rounds.retain(|held| held.event.analysis != round.analysis);
                self.rounds.push(Dated::on(line, round));
            }
            Event::Freeze(freeze) => {
                self.code_order.record(line.seq, (&freeze.variant, freeze.source()), Some(&freeze));
                if self.first_run.is_none() {
                    self.fixed_in_time.insert(freeze.variant.clone());
                }
                if let Some(fixed) = self.branch.as_mut().and_then(|branch| branch.fixed.as_mut()) {
                    fixed.insert(freeze.variant.clone());
                }
                self.freezes.entry(freeze.variant.clone()).or_default().push(freeze);
            }
            Event::Start(start) => self.add_run(line, start),
            Event::Profile(start) => self.add_profile(line, start),
            Event::Test(begun) => {
                let (luck, refusal, has_a_receipt, pieces) = Default::default();
                let test =
                    Test { begun, line: line.digest(), luck, refusal, has_a_receipt, pieces };
                self.tests.push(Dated::on(line, test));
            }
            Event::Tested { test, luck, pieces } => {
                let begun = self.tests.iter_mut().rfind(|it| it.event.begun.test == test);
                if let Some(test) = begun.map(|it| &mut it.event).filter(|it| it.is_open()) {
                    (test.luck, test.pieces) = (Some(luck), pieces);
                }
            }
            Event::Receipt(signed) => {
                if let Some(end) = self.add_receipt(signed) {
                    self.add_end(line, end);
                }
            }
            Event::Approvers { approvers } => self.listings.push(Dated::on(line, approvers)),
            Event::Approval(approval) => {
                let covers = journal.seq_before(line.seq, approval.head);
                self.approvals.push((Dated::on(line, approval), covers));
            }
            Event::Witness(witnessed) => {
                let covers = journal.seq_before(line.seq, witnessed.head);
                self.witnesses.push((Dated::on(line, witnessed), covers));
            }
            Event::Ask(asked) => self.requests.push(Dated::on(line, asked)),
            Event::Decline { nonce, .. } => self.declined.push(nonce),
            Event::Review(call) => {
                self.reviews.push(Review { call: Dated::on(line, call), verdict: None })
            }
            Event::Verdict(verdict) => {
                if let Some(review) =
                    self.reviews.iter_mut().find(|review| review.call.event.call == verdict.call)
                {
                    review.verdict.get_or_insert(Dated::on(line, verdict));
                }
            }
            Event::Answer(answer) => self.answers.push(answer),
            Event::Case(case) => {
                self.cases.retain(|held| !held.is_version_of(&case));
                self.cases.push(case);
            }
            Event::Guard(switch) => self.switches.push(Dated::on(line, switch)),
            Event::Report(reported) => {
                self.report_covers = journal.seq_before(line.seq, reported.head);
                self.reports.push(Dated::on(line, reported));
            }
            Event::Archive(archived) => self.archived = Some(Dated::on(line, archived.report)),
            Event::Reopen { reason } => {
                let closed = self.archived.take().map(|it| it.event);
                let report = self.reports.iter().rfind(|it| Some(it.event.digest()) == closed);
                let reopened = report.map(|it| Reopened { reason, report: it.event.clone() });
                self.reopenings.extend(reopened.map(|it| Dated::on(line, it)));
            }
            Event::Abandon { reason } => self.abandoned = Some(Dated::on(line, reason)),
            Event::End(end) => {
                let is_held = self.look(&end.run).is_some_and(|run| run.is_held);
                self.has_a_false_result |= is_held || !end.kept_back.is_empty();
                self.add_end(line, end);
            }
        }
    }

    fn add_end(&mut self, line: &Line, end: End) {
        let run = match self.run_index.get(&end.run) {
            Some(&index) => self.runs.get_mut(index),
            None => self.profiles.iter_mut().find(|profile| profile.start.run == end.run),
        };
        let Some(Run { start, end: known, seq, .. }) = run else { return };
        // One clone may take a run for killed while it still goes on in another.
        let presumed = |end: &End| {
            end.status == Status::Aborted
                && end.stop.as_ref().is_some_and(|stop| stop.cause == Cause::Kill)
        };
        if known.as_ref().is_none_or(presumed) {
            self.code_order.end(start, &end);
            if end.status != Status::Aborted {
                self.last_result = Some(line.digest());
            }
            (*known, *seq) = (Some(end), line.seq);
        }
    }

    /// The run or the profile with this very id.
    pub fn look(&self, id: &str) -> Option<&Run> {
        let run = self.run_index.get(id).map(|&index| &self.runs[index]);
        run.or_else(|| self.profiles.iter().find(|profile| profile.start.run == id))
    }

    pub(crate) fn look_mut(&mut self, id: &str) -> Option<&mut Run> {
        match self.run_index.get(id) {
            Some(&index) => self.runs.get_mut(index),
            None => self.profiles.iter_mut().find(|profile| profile.start.run == id),
        }
    }

    fn add_lock(&mut self, line: &Line, event: LockEvent) {
        if self.lock_named(event.lock).is_some() {
            return;
        }
        self.code_order.record_all(line.seq, &event.code, &event.drafts);
        let amended = event.amends.and_then(|amended| self.lock_named(amended));
        let seed = amended
            .map_or_else(|| Digest::derive("dda seed", &[event.lock.as_bytes()]), |lock| lock.seed);
        self.follows = event.follows.clone().or(self.follows.take());
        self.exposed |= event.summary.exposure_declared && self.first_look.is_none();
        self.locks.push(Lock {
            version: self.locks.len() + 1,
            seq: line.seq,
            at: line.at.clone(),
            snapshot: event.pending.is_empty().then_some(event.snapshot),
            seed,
            after_look: self.first_look.is_some(),
            after_own_look: self
                .branch
                .as_ref()
                .map_or(self.first_look.is_some(), |it| it.has_looked),
            choices: OnceLock::new(),
            event,
        });
    }

    fn add_look(&mut self, line: &Line, start: &Start) {
        self.code_order.record_all(line.seq, &start.code, &start.drafts);
        self.code_order.begin(start);
        // Nothing orders two clones' events, so what one did is taken to follow the other's look.
        if let Some(branch) = &mut self.branch {
            branch.has_looked = true;
            for lock in self.locks.iter_mut().filter(|lock| lock.seq >= branch.shared) {
                lock.after_look |= lock.event.lock != start.lock;
            }
        }
        self.first_look.get_or_insert(line.seq);
    }

    fn add_profile(&mut self, line: &Line, start: Start) {
        if !self.profiles.iter().any(|profile| profile.start.run == start.run) {
            self.add_look(line, &start);
            self.profiles.push(Run::on(line, start, self));
        }
    }

    fn add_run(&mut self, line: &Line, start: Start) {
        if self.run_index.contains_key(&start.run) {
            return;
        }
        self.add_look(line, &start);
        if let Some(branch) = &mut self.branch
            && let Some(fixed) = branch.fixed.take()
            && self.first_run.is_none_or(|first| first >= branch.shared)
        {
            self.fixed_in_time.retain(|variant| fixed.contains(variant));
        }
        self.first_run.get_or_insert(line.seq);
        let mut run = Run::on(line, start, self);
        self.runs_after_reopening
            .extend((!self.reopenings.is_empty()).then(|| run.start.run.clone()));
        // Only an earlier run can be needed, which also keeps labels from going round in a circle.
        self.needs_unknown_run |=
            run.start.needs.values().any(|needed| !self.run_index.contains_key(needed));
        run.start.needs.retain(|_, needed| self.run_index.contains_key(needed));
        self.run_index.insert(run.start.run.clone(), self.runs.len());
        self.roles.add(self.runs.len(), &run.start);
        self.runs.push(run);
    }

    /// Every profile, and then every run.
    pub fn looks(&self) -> impl Iterator<Item = &Run> {
        self.profiles.iter().chain(&self.runs)
    }

    /// The lock in force.
    pub fn lock(&self) -> Option<&Lock> {
        self.locks.last()
    }

    /// The lock in force, or a refusal if there is none.
    pub fn require_lock(&self) -> Result<&Lock> {
        self.lock().ok_or_else(|| Error::refused("the question is not locked yet", Step::Lock))
    }

    /// Refuses an analysis that is archived or abandoned.
    pub fn require_open(&self) -> Result<()> {
        if self.archived.is_some() {
            return Err(Error::refused(
                "this analysis is archived",
                format!("go on with it by `dda reopen --reason TEXT`; or {BEGIN_ANOTHER}"),
            ));
        }
        self.require_not_abandoned()
    }

    /// Refuses an abandoned analysis, but lets an archived one through.
    pub fn require_not_abandoned(&self) -> Result<()> {
        self.abandoned.as_ref().map_or(Ok(()), |abandoned| {
            Err(Error::refused(
                format!("this analysis was abandoned: {}", abandoned.event),
                BEGIN_ANOTHER,
            ))
        })
    }

    /// The first lock with this digest.
    pub fn lock_named(&self, digest: Digest) -> Option<&Lock> {
        self.locks.iter().find(|lock| lock.event.lock == digest)
    }

    /// Whether the journal holds a look at the data.
    pub fn has_looked(&self) -> bool {
        self.first_look.is_some()
    }

    /// What the variant's id is tied to: the first source, with its module once it has one.
    pub fn frozen(&self, variant: &str) -> Option<&Freeze> {
        let freezes = self.freezes.get(variant)?;
        let first = freezes.first()?;
        freezes
            .iter()
            .find(|freeze| freeze.files == first.files && freeze.module.is_some())
            .or(Some(first))
    }

    /// The freeze whose source and module a run used.
    pub fn freeze_of(&self, start: &Start) -> Option<&Freeze> {
        let freezes = self.freezes.get(&start.variant)?;
        freezes.iter().find(|freeze| {
            freeze.module == Some(start.module)
                && freeze.engine == start.engine
                && freeze.source() == start.source
        })
    }

    /// The run with this id, or else the latest run of the variant with this id, or of `profile`.
    /// Of a grid, it is the primary cell.
    pub fn find_run(&self, id: &str) -> Result<&Run> {
        let by_id = self.run_index.get(id).map(|&index| &self.runs[index]);
        by_id
            .or_else(|| {
                self.primary_runs(id, self.lock()?.snapshot?)
                    .next()
                    .filter(|run| !run.start.params.is_empty())
            })
            .or_else(|| self.runs.iter().rfind(|run| run.start.variant == id))
            .or_else(|| self.profiles.iter().rfind(|run| run.start.run == id || id == "profile"))
            .ok_or_else(|| {
                Error::input(
                    format!("no variant or run is called `{id}`"),
                    "run `dda log` to see what was run",
                )
            })
    }

    /// How many distinct pairs of variant and parameters were started.
    pub fn tried(&self) -> usize {
        let pairs = self.runs.iter().map(|run| (&run.start.variant, &run.start.params));
        pairs.collect::<std::collections::HashSet<_>>().len() + self.tried_only_in_tallies()
    }

    /// An id like `variant` that is neither frozen nor planned.
    pub fn unused_id(&self, variant: &str) -> String {
        let stem = variant
            .rsplit_once('-')
            .filter(|(_, number)| number.parse::<u32>().is_ok())
            .map_or(variant, |(stem, _)| stem);
        let planned =
            |id: &String| self.lock().is_some_and(|lock| lock.event.summary.variants.contains(id));
        let mut candidates = (2_u32..).map(|number| format!("{stem}-{number}"));
        candidates.find(|id| !self.freezes.contains_key(id) && !planned(id)).unwrap_or_default()
    }
}
