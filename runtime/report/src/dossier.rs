//! Everything that a report may say, as plain data. `dda-verify` computes it from the journal.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{Digest, KernelVersion, Language, LockLabel, RunLabel, Status, Tier};
pub(crate) use dda_core::{OTHER_NAMES, WITHHELD};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Dossier {
    /// The version to render. Where their wording differs, the code asks for it in place.
    pub renderer: u32,
    pub analysis: String,
    /// The journal's head, how many events lead up to it, and the time of the last.
    pub head: Digest,
    pub events: u64,
    pub at: String,
    pub question: String,
    /// The choice that rests on the answer, if one does.
    pub decision: Option<String>,
    pub tier: Tier,
    /// The locked spec's fields, and the prose that the analyst wrote below them.
    pub spec_fields: String,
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
    /// How the live files differed from the snapshot when the report was made.
    pub drift: Vec<String>,
    pub definitions: Vec<Definition>,
    /// `None` if the spec has no `rules`.
    pub ruling: Option<Ruling>,
    pub reviews: Vec<Review>,
    /// The reviewers that are commands, and whose files changed between their reviews.
    pub changed_reviewers: Vec<String>,
    pub findings: Vec<Finding>,
    /// Never that of the report itself, which comes after it.
    pub approvals: Vec<Approval>,
    pub witnesses: Vec<Witness>,
    /// Whatever else a reader has to know, a sentence each.
    pub disclosures: Vec<String>,
    pub timeline: Vec<Moment>,
}

#[derive(Clone, Debug)]
pub struct Lock {
    pub version: usize,
    pub digest: Digest,
    pub label: LockLabel,
    pub at: String,
    /// How many events lead up to it, its own included.
    pub events: u64,
    /// Of an amendment.
    pub reason: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Planned {
    pub variant: String,
    /// The variant itself, or its latest correction.
    pub holder: String,
    /// Each parameter's planned values, of which the first are the primary cell.
    pub grid: BTreeMap<String, Vec<Value>>,
    /// The holder's completed run of the primary cell, on the snapshot in force.
    pub result: Option<String>,
    /// The same for each cell of the grid that has one, the primary too. Empty without a grid.
    pub cells: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub id: String,
    pub variant: String,
    pub params: BTreeMap<String, Value>,
    pub label: RunLabel,
    pub status: Status,
    /// The kind of thing that stopped it. A guest's own words may hold rows, so they are not here.
    pub stopped: Option<String>,
    pub why: Option<String>,
    /// The planned variant whose role it took over.
    pub supersedes: Option<String>,
    /// For each variant whose outputs it was given, the run.
    pub needs: BTreeMap<String, String>,
    pub at: String,
    /// Only a completed run has any.
    pub figures: IndexMap<String, Value>,
    /// Its `figures.json`, if that has figures that are not committed.
    pub withheld: Option<Digest>,
    /// The figures that came out the same on the synthetic twin, and such outputs after a slash.
    /// Only cited runs are tried on it.
    pub same_on_twin: BTreeSet<String>,
    /// The files that it left under `/out`, but for `figures.json`.
    pub outputs: BTreeMap<String, Digest>,
    /// What it and the steps that it needs read of the data, such as `orders: arm, total`.
    /// Empty if they read none.
    pub read: Vec<String>,
    pub snapshot: Digest,
    /// False if an amendment has taken another snapshot since.
    pub on_current_snapshot: bool,
    /// Its key in [`Dossier::code`].
    pub source: Digest,
    pub module: Digest,
    pub seed: Digest,
    pub fuel: u64,
    pub kernel: KernelVersion,
}

impl Run {
    /// Whether a figure of that name, if there is one, is only in its `figures.json`.
    pub fn withholds(&self, name: &str) -> bool {
        let value = self.figures.get(name).or_else(|| self.figures.get(OTHER_NAMES));
        self.withheld.is_some() && value.is_some_and(|value| value == WITHHELD)
    }
}

#[derive(Clone, Debug)]
pub struct Code {
    pub language: Language,
    /// Each file's path in the workdir and its text, the main one first. None for a ready module.
    pub files: Vec<(String, String)>,
    /// The engine or the compiler, in words.
    pub made_with: Option<String>,
    pub engine: Option<Digest>,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub variant: String,
    /// The variant that it took over from, which had shown nothing of the data.
    pub repairs: Option<String>,
    /// A profile or a result had been shown by then.
    pub is_late: bool,
    /// `None` if the record holds no earlier code. Both are keys in [`Dossier::code`].
    pub before: Option<Digest>,
    pub after: Digest,
}

#[derive(Clone, Debug, Serialize)]
pub struct Source {
    pub alias: String,
    /// False if only an earlier lock held it.
    pub current: bool,
    pub files: Vec<File>,
    /// `None` for a source with no table.
    pub rows: Option<u64>,
    /// The columns that variants saw only as pseudonyms.
    pub pseudonymised: Vec<String>,
    /// What was skipped or converted in reading it.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct File {
    pub name: String,
    pub size: u64,
    pub sha256: Digest,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub version: String,
    pub digest: Digest,
    /// Its meaning, formula and the rest, each under its heading.
    pub facts: Vec<(String, String)>,
}

/// The spec's `rules`, held against the figures. The first that applies decides.
#[derive(Clone, Debug)]
pub struct Ruling {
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

#[derive(Clone, Debug)]
pub struct Rule {
    /// `None` for "otherwise".
    pub when: Option<String>,
    pub then: String,
}

#[derive(Clone, Debug)]
pub struct Weighed {
    /// As the rule names it.
    pub name: String,
    pub run: String,
    pub figure: String,
}

/// One call to one reviewer.
#[derive(Clone, Debug)]
pub struct Review {
    /// `plan` or `results`.
    pub of: String,
    pub reviewer: String,
    pub at: String,
    pub passed: bool,
    /// In words, such as `2 findings, 1 blocking` or `no verdict (timeout)`.
    pub outcome: String,
    /// What it does not prove.
    pub caveat: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub id: String,
    pub of: String,
    pub reviewer: String,
    pub blocking: bool,
    pub text: String,
    /// `None` while it is open.
    pub answer: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Approval {
    /// Such as `spec, tier DECIDE, config`.
    pub of: String,
    /// `VERIFIED`, `CONFIRMED` or `UNVERIFIED`.
    pub assurance: String,
    pub signer: Option<String>,
    /// Of the key, for VERIFIED.
    pub fingerprint: Option<String>,
    pub at: String,
    pub caveat: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Witness {
    /// Such as `the remote origin`.
    pub witness: String,
    /// How many events from the start it vouches for, if that is known.
    pub events: Option<u64>,
    pub detail: String,
}

#[derive(Clone, Debug)]
pub struct Moment {
    pub at: String,
    pub mark: Mark,
    /// A short sentence. Runs of one variant that follow one another are one moment.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Lock,
    Amendment,
    FirstLook,
    Look,
    Other,
}
