//! Everything that a report may say, as plain data. `dda-verify` computes it from the journal.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{Digest, KernelVersion, Language, LockLabel, RunLabel, Status, Tier};
pub(crate) use dda_core::{OTHER_NAMES, WITHHELD};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

/// Stands alone in [`Run::same_on_synthetic`] if a run that shows cells fails on the synthetic data.
pub const NOT_TRIED: &str = "/cells/";

/// The facts of one analysis at one head of its journal.
#[derive(Clone, Debug)]
pub struct Facts {
    /// The version to render. Where their wording differs, the code asks for it in place.
    pub renderer: u32,
    /// Its id.
    pub analysis: String,
    /// The journal's head.
    pub head: Digest,
    /// How many events lead up to the head.
    pub events: u64,
    /// The time of the last.
    pub at: String,
    /// That of the lock in force.
    pub question: String,
    /// The choice that rests on the answer, if one does.
    pub decision: Option<String>,
    /// That of the lock in force.
    pub tier: Tier,
    /// The locked spec's fields.
    pub spec_fields: String,
    /// The prose that the analyst wrote below them.
    pub spec_prose: String,
    /// The first lock, and then each amendment. There is at least one.
    pub locks: Vec<Lock>,
    /// The primary first.
    pub planned: Vec<Planned>,
    /// Everything that was tried, in order.
    pub runs: Vec<Run>,
    /// How many distinct pairs of variant and parameters those are.
    pub tried: usize,
    /// By the digest of the source.
    pub code: BTreeMap<Digest, Code>,
    /// Planned code that is not what it was before the first look, and replaced no result.
    pub edits: Vec<Edit>,
    /// Of the lock in force first, and then any that only an earlier lock held.
    pub sources: Vec<Source>,
    /// The Python packages of every lock, by the names of their wheels.
    pub packages: BTreeSet<(String, Digest)>,
    /// How the live files differed from the snapshot when the report was made.
    pub drift: Vec<String>,
    /// Of the spec's metrics.
    pub definitions: Vec<Definition>,
    /// `None` if the spec has no `rules`.
    pub ruling: Option<Ruling>,
    /// Every call, whether or not it brought a verdict.
    pub reviews: Vec<Review>,
    /// The reviewers that are commands, and whose files changed between their reviews.
    pub changed_reviewers: Vec<String>,
    /// Of all the reviews.
    pub findings: Vec<Finding>,
    /// Never that of the report itself, which comes after it.
    pub approvals: Vec<Approval>,
    /// Who vouches for the journal from outside.
    pub witnesses: Vec<Witness>,
    /// Whatever else a reader has to know, a sentence each.
    pub disclosures: Vec<String>,
    /// What happened, in order.
    pub timeline: Vec<Moment>,
    /// In order, this one among them. None if it repeats nothing.
    pub rounds: Vec<Round>,
    /// Each time that it was taken out of the archive.
    pub reopenings: Vec<Reopening>,
    /// `None` unless a custodian has held the data.
    pub custody: Option<Custody>,
    /// Some lock has a `shuffle`.
    pub planned_a_test: bool,
    /// Every shuffle test that was begun in this clone.
    pub tests: Vec<Test>,
    /// How many were begun in another, before the records were joined.
    pub tests_elsewhere: usize,
}

impl Test {
    /// Whether the shuffles reached the primary result at all.
    pub fn moved_the_primary(&self) -> bool {
        self.cells.get(self.primary).is_some_and(|cell| !cell.is_constant)
    }
}

impl Facts {
    /// The shuffle test that covers the plan and every try.
    pub fn standing_test(&self) -> Option<&Test> {
        self.tests.iter().rfind(|test| test.stands)
    }

    /// The same, if `figure` is its own and no variant's.
    pub(crate) fn test_behind(&self, figure: &str) -> Option<&Test> {
        self.standing_test().filter(|_| figure.starts_with("shuffle_"))
    }
}

/// What the custodians' receipts say.
#[derive(Clone, Debug)]
pub struct Custody {
    /// The fingerprints of their keys.
    pub keys: BTreeSet<String>,
    /// No lock held data that the analyst could open.
    pub held_all: bool,
    /// A person approved each result before it left.
    pub reviewed: bool,
    /// As the custodian knows them.
    pub analyst: String,
    /// The time of the receipt that knows of the most looks.
    pub at: String,
    /// How many that analyst had had at this data by then.
    pub looks: u64,
    /// Those of this analysis that the record lacks.
    pub dropped: u64,
    /// Those of other analyses.
    pub elsewhere: u64,
    /// The looks that began in another clone, whose receipts do not fix what came before them.
    pub joined: usize,
    /// How many outputs were not released.
    pub kept_back: usize,
    /// The reasons for which runs and tests were not.
    pub refusals: BTreeSet<String>,
}

/// A shuffle test.
#[derive(Clone, Debug)]
pub struct Test {
    /// When it began.
    pub at: String,
    /// The column, with its source, clusters and strata.
    pub shuffled: String,
    /// The column alone.
    pub column: String,
    /// The one whose size is tested.
    pub figure: String,
    /// How many shuffles.
    pub draws: u32,
    /// The plan had it before the first look.
    pub is_planned: bool,
    /// It has ended, and nothing was tried or amended since that would change it.
    pub stands: bool,
    /// None until it has ended.
    pub cells: Vec<TestedCell>,
    /// The place of the primary among them.
    pub primary: usize,
    /// The places of those that are planned, and make the curve.
    pub curve: Vec<usize>,
    /// `None` until it has ended.
    pub joint_p: Option<f64>,
    /// For the lowest estimate of a shuffle, the next and so on: the 2.5%, 50% and 97.5% points.
    pub band: Vec<[f64; 3]>,
    /// A run of each try that it does not cover.
    pub left_out: Vec<String>,
    /// The other sources that were read, and that have a column of that name.
    pub namesakes: Vec<String>,
}

/// One try in a shuffle test.
#[derive(Clone, Debug)]
pub struct TestedCell {
    /// The id of its first run.
    pub run: String,
    /// Its figure on the real data, if it gave one.
    pub value: Option<f64>,
    /// By itself.
    pub p: f64,
    /// Allowing for all the others.
    pub adjusted_p: f64,
    /// The draws in which it gave no number.
    pub failed: u32,
    /// It gave one number whatever the shuffle.
    pub is_constant: bool,
}

/// Going on with an analysis that was archived.
#[derive(Clone, Debug)]
pub struct Reopening {
    /// When that was.
    pub at: String,
    /// In the analyst's words.
    pub reason: String,
    /// The report that it had been closed with.
    pub report: Digest,
    /// The head that this report stands for.
    pub head: Digest,
    /// How many events lead up to the reopening.
    pub events: u64,
    /// The [`answer`](crate::answer) of that report, without its outputs.
    pub answer: String,
}

/// One round of an analysis that is repeated.
#[derive(Clone, Debug, PartialEq)]
pub struct Round {
    /// Its id.
    pub analysis: String,
    /// Of its journal, as far as that is known.
    pub head: Digest,
    /// The time of its first event.
    pub began: String,
    /// The reason that was given.
    pub abandoned: Option<String>,
    /// Whether it came to a report.
    pub is_reported: bool,
    /// Of its lock in force.
    pub label: Option<LockLabel>,
    /// How many distinct pairs of variant and parameters it started.
    pub tried: usize,
    /// Its plan or its code is not that of this round.
    pub differs: bool,
    /// It has other results now than those that it reported, which are these.
    pub has_changed: bool,
    /// How many it has looked at.
    pub snapshots: usize,
    /// In all its tables.
    pub rows: Option<u64>,
    /// Of its planned variants, each in its primary cell.
    pub results: Vec<RoundResult>,
}

/// What a planned variant gave in one round.
#[derive(Clone, Debug, PartialEq)]
pub struct RoundResult {
    /// As it was planned.
    pub variant: String,
    /// Of the run.
    pub label: RunLabel,
    /// As they are committed.
    pub figures: IndexMap<String, Value>,
}

/// A lock or an amendment.
#[derive(Clone, Debug)]
pub struct Lock {
    /// From 1.
    pub version: usize,
    /// Of what it fixes.
    pub digest: Digest,
    /// Whether it came before the data was seen.
    pub label: LockLabel,
    /// When it was made.
    pub at: String,
    /// How many events lead up to it, its own included.
    pub events: u64,
    /// Of an amendment.
    pub reason: Option<String>,
}

/// A planned variant, and its results.
#[derive(Clone, Debug)]
pub struct Planned {
    /// Its id.
    pub variant: String,
    /// The variant itself, or its latest correction.
    pub holder: String,
    /// Each parameter's planned values, of which the first are the primary cell.
    pub grid: BTreeMap<String, Vec<Value>>,
    /// The holder's completed run of the primary cell, on the snapshot in force.
    pub result: Option<String>,
    /// The same for each cell of the grid that has one, the primary too. Empty without a grid.
    pub cells: Vec<String>,
    /// An amendment after a look made it the primary variant, or gave it another primary cell.
    pub is_primary_since_a_look: bool,
    /// The prose of the notebook that gave `result`, by the numbers of its cells.
    pub markdown: BTreeMap<usize, String>,
}

/// One try, however it ended.
#[derive(Clone, Debug)]
pub struct Run {
    /// As a citation names it.
    pub id: String,
    /// The id of what was run.
    pub variant: String,
    /// What it was given.
    pub params: BTreeMap<String, Value>,
    /// What the order of events makes of it.
    pub label: RunLabel,
    /// Aborted, if it has no end.
    pub status: Status,
    /// The kind of thing that stopped it. A guest's own words may hold rows, so they are not here.
    pub stopped: Option<String>,
    /// The analyst's reason for it.
    pub why: Option<String>,
    /// The planned variant whose role it took over.
    pub supersedes: Option<String>,
    /// For each variant whose outputs it was given, the run.
    pub needs: BTreeMap<String, String>,
    /// When it began.
    pub at: String,
    /// Only a completed run has any.
    pub figures: IndexMap<String, Value>,
    /// Its `figures.json`, if that has figures that are not committed.
    pub withheld: Option<Digest>,
    /// The figures that came out the same on the synthetic data, and such outputs after a slash.
    /// Only cited runs are tried on it.
    pub same_on_synthetic: BTreeSet<String>,
    /// The files that it left under `/out`, but for `figures.json`.
    pub outputs: BTreeMap<String, Digest>,
    /// Those of them in which no row of a source was found.
    pub summaries: BTreeSet<String>,
    /// What it and the steps that it needs read of the data, such as `orders: arm, total`.
    /// Empty if they read none.
    pub read: Vec<String>,
    /// The manifest of its data.
    pub snapshot: Digest,
    /// It began after the analysis had been archived once.
    pub after_reopening: bool,
    /// False if an amendment has taken another snapshot since.
    pub on_current_snapshot: bool,
    /// Its key in [`Facts::code`].
    pub source: Digest,
    /// The module that was run.
    pub module: Digest,
    /// Of all its randomness.
    pub seed: Digest,
    /// How much it used.
    pub fuel: u64,
    /// What ran it.
    pub kernel: KernelVersion,
}

impl Run {
    /// Whether a figure of that name, if there is one, is only in its `figures.json`.
    pub fn withholds(&self, name: &str) -> bool {
        let value = self.figures.get(name).or_else(|| self.figures.get(OTHER_NAMES));
        self.withheld.is_some() && value.is_some_and(|value| value == WITHHELD)
    }
}

/// A variant's source, as it is shown.
#[derive(Clone, Debug)]
pub struct Code {
    /// That of the main file.
    pub language: Language,
    /// Each file's path in the workdir and its text, the main one first. None for a ready module.
    pub files: Vec<(String, String)>,
    /// The engine or the compiler, in words.
    pub made_with: Option<String>,
    /// The manifest of the engine, if one interprets it.
    pub engine: Option<Digest>,
}

/// A change to planned code.
#[derive(Clone, Debug)]
pub struct Edit {
    /// The id of the one that changed.
    pub variant: String,
    /// The variant that it took over from, which had shown nothing of the data.
    pub repairs: Option<String>,
    /// A profile or a result had been shown by then.
    pub is_late: bool,
    /// `None` if the record holds no earlier code. Both are keys in [`Facts::code`].
    pub before: Option<Digest>,
    /// The code as it was then run.
    pub after: Digest,
}

/// A locked source of data.
#[derive(Clone, Debug, Serialize)]
pub struct Source {
    /// Its name in the config.
    pub alias: String,
    /// False if only an earlier lock held it.
    pub current: bool,
    /// What its owner can confirm.
    pub files: Vec<File>,
    /// `None` for a source with no table.
    pub rows: Option<u64>,
    /// What a database was asked, if it is the answer to that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// dda took lines of its files for no data, where the config did not say so.
    #[serde(skip)]
    pub is_tidied: bool,
    /// The columns that variants saw only as pseudonyms.
    pub pseudonymised: Vec<String>,
    /// What was skipped or converted in reading it.
    pub notes: Vec<String>,
}

/// One raw file of a source.
#[derive(Clone, Debug, Serialize)]
pub struct File {
    /// As it was locked.
    pub name: String,
    /// In bytes.
    pub size: u64,
    /// Of the whole file, as `sha256sum` prints it.
    pub sha256: Digest,
}

/// What a metric means.
#[derive(Clone, Debug)]
pub struct Definition {
    /// The metric's.
    pub name: String,
    /// The analyst's own label.
    pub version: String,
    /// Of the locked text.
    pub digest: Digest,
    /// Its meaning, formula and the rest, each under its heading.
    pub facts: Vec<(String, String)>,
}

/// The spec's `rules`, held against the figures. The first that applies decides.
#[derive(Clone, Debug)]
pub struct Ruling {
    /// In the spec's order.
    pub rules: Vec<Rule>,
    /// The index of the one that applies, if any does.
    pub applies: Option<usize>,
    /// Why none could be applied, such as a figure that is missing.
    pub problem: Option<String>,
    /// The figures that were weighed.
    pub figures: Vec<Weighed>,
    /// False if the rules are not those of the last lock before the first look.
    pub written_beforehand: bool,
}

/// One of the spec's `rules`, in words.
#[derive(Clone, Debug)]
pub struct Rule {
    /// `None` for "otherwise".
    pub when: Option<String>,
    /// What is to be done.
    pub then: String,
}

/// A figure that a rule compares.
#[derive(Clone, Debug)]
pub struct Weighed {
    /// As the rule names it.
    pub name: String,
    /// The id of the run that gave it.
    pub run: String,
    /// Its name in that run.
    pub figure: String,
}

/// One call to one reviewer.
#[derive(Clone, Debug)]
pub struct Review {
    /// `plan` or `results`.
    pub of: String,
    /// The reviewer's label.
    pub reviewer: String,
    /// When it was made.
    pub at: String,
    /// Whether a verdict came, with no blocking finding.
    pub passed: bool,
    /// In words, such as `2 findings, 1 blocking` or `no verdict (timeout)`.
    pub outcome: String,
    /// What it does not prove.
    pub caveat: Option<String>,
}

/// A fault that a reviewer found.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Such as `F1`.
    pub id: String,
    /// `plan` or `results`.
    pub of: String,
    /// The reviewer's label.
    pub reviewer: String,
    /// Whether it failed the review.
    pub blocking: bool,
    /// In the reviewer's words.
    pub text: String,
    /// `None` while it is open.
    pub answer: Option<String>,
}

/// An approval that counts.
#[derive(Clone, Debug)]
pub struct Approval {
    /// Such as `spec, tier DECIDE, config`.
    pub of: String,
    /// `VERIFIED`, `CONFIRMED` or `UNVERIFIED`.
    pub assurance: String,
    /// `None` if nobody signed.
    pub signer: Option<String>,
    /// Of the key, for VERIFIED.
    pub fingerprint: Option<String>,
    /// When it was given.
    pub at: String,
    /// What it does not prove.
    pub caveat: Option<String>,
}

/// Someone outside the account who holds a head of the journal.
#[derive(Clone, Debug)]
pub struct Witness {
    /// Such as `the remote origin`.
    pub witness: String,
    /// How many events from the start it vouches for, if that is known.
    pub events: Option<u64>,
    /// What it showed, in words.
    pub detail: String,
}

/// One entry of the timeline.
#[derive(Clone, Debug)]
pub struct Moment {
    /// When it happened.
    pub at: String,
    /// What sort of thing it was.
    pub mark: Mark,
    /// A short sentence. Runs of one variant that follow one another are one moment.
    pub text: String,
}

/// How a moment stands out in the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// The first lock.
    Lock,
    /// A later one.
    Amendment,
    /// The data was seen for the first time.
    FirstLook,
    /// It was seen again.
    Look,
    /// Anything else.
    Other,
}
