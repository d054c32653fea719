//! The events of the journal. SPEC.md describes each field.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::text::count;
use dda_core::{Digest, KernelVersion, Language, Limits, Status, Stop, Tier};
use serde::{Deserialize, Serialize};

use crate::approval::{Approval, Asked, Kind};
use crate::approvers::Approver;
use crate::custody::Signed;
use crate::grid::Grid;
use crate::guard::Switch;
use crate::report::{Archived, Reported};
use crate::review::{Answer, Call, Verdict};
use crate::roles::variant_of;
use crate::rounds::{Repeat, Round};
use crate::shuffle::Begun;
use crate::witness::Witnessed;
use crate::{journal, spec};

/// Each value is a number, a boolean or text.
pub type Params = BTreeMap<String, serde_json::Value>;

/// What one line of the journal says happened.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    /// The first line.
    Init {
        /// The id of the analysis that this one carries on from.
        follows: Option<String>,
    },
    /// What a crash left was repaired.
    Mend {
        /// Each repair, in words.
        mended: Vec<String>,
    },
    /// The joined events that follow branched off after the first `shared` lines.
    Join {
        /// How many lines the two clones had in common.
        shared: u64,
    },
    /// The plan and the data were fixed, or amended.
    Lock(LockEvent),
    /// Binds the sources that did not exist when `lock` was made.
    Snapshot {
        /// The lock that was waiting for them.
        lock: Digest,
        /// The manifest with those sources in it.
        snapshot: Digest,
    },
    /// Someone else has seen this data.
    Exposure(Exposure),
    /// A column's labels were listed.
    Levels(Listed),
    /// A database was asked a query outside a lock, which showed its types and its number of rows.
    Query(Query),
    /// This analysis is a later round of another.
    Repeat(Repeat),
    /// The record of another round was taken in.
    Round(Round),
    /// A variant's code was fixed.
    Freeze(Freeze),
    /// A profile of the data began.
    Profile(Start),
    /// A run began.
    Start(Start),
    /// A run or a profile ended.
    End(End),
    /// A shuffle test of all the tries so far began.
    Test(Begun),
    /// It ended.
    Tested {
        /// The id in its [`Begun`].
        test: String,
        /// The object that holds its [`Luck`](crate::shuffle::Luck).
        luck: Digest,
        /// For each engine with files, the [`pieces`](dda_core::Engine::pieces) that the draws read.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pieces: BTreeMap<Digest, String>,
    },
    /// A custodian's signed word. For a run or a test, it is the end.
    Receipt(Signed),
    /// The first approvers. From here on, only their word counts.
    Approvers {
        /// As the config listed them.
        approvers: Vec<Approver>,
    },
    /// A person approved something.
    Approval(Approval),
    /// An approval was asked for by phone.
    Ask(Asked),
    /// The person who was asked by phone said no.
    Decline {
        /// That of the request.
        nonce: String,
        /// Who replied, at Telegram.
        user_id: i64,
        /// The reply.
        message_id: i64,
    },
    /// A reviewer was called.
    Review(Call),
    /// That call ended.
    Verdict(Verdict),
    /// The analyst answered a finding.
    Answer(Answer),
    /// A correction from another analysis was taken in.
    Case(Adopted),
    /// Someone outside was given the head.
    Witness(Witnessed),
    /// A guard was switched or overridden.
    Guard(Switch),
    /// A report was rendered.
    Report(Reported),
    /// The analysis was closed with its report.
    Archive(Archived),
    /// It was taken out of the archive, to go on.
    Reopen {
        /// In the analyst's words.
        reason: String,
    },
    /// The analysis was given up.
    Abandon {
        /// In the analyst's words.
        reason: String,
    },
}

impl Event {
    /// Runs are nearly all of a long journal, and are parsed much faster without serde's search for the tag.
    pub fn on(line: &journal::Line) -> serde_json::Result<Self> {
        match line.kind.as_str() {
            "start" => line.event().map(Self::Start),
            "end" => line.event().map(Self::End),
            _ => line.event(),
        }
    }

    /// Whether a report from before it is stale.
    pub fn outdates_a_report(&self) -> bool {
        match self {
            Self::Approval(approval) => approval.subjects.iter().any(|subject| {
                !matches!(
                    subject.kind,
                    Kind::Report | Kind::Correction | Kind::Approvers | Kind::Repeats
                )
            }),
            Self::Approvers { .. } | Self::Report(_) | Self::Archive(_) => false,
            _ => !self.is_upkeep(),
        }
    }

    /// Whether it only looks after the record, and so needs no commit.
    pub fn is_upkeep(&self) -> bool {
        matches!(self, Self::Mend { .. } | Self::Witness(_) | Self::Ask(_) | Self::Decline { .. })
    }
}

/// What a lock fixes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LockEvent {
    /// Its own [`digest`](Self::digest), as recorded.
    pub lock: Digest,
    /// The lock that it replaces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub amends: Option<Digest>,
    /// Why it does so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The text of `spec.md`.
    pub spec: Digest,
    /// The text of `config.yaml`.
    pub config: Digest,
    /// Of the sources that existed.
    pub snapshot: Digest,
    /// The sources that did not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<String>,
    /// Of each of the spec's metrics.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub definitions: BTreeMap<String, Digest>,
    /// The wheels of the spec's `packages` and of what they need, by the names of their files.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub packages: BTreeMap<String, Digest>,
    /// The analysis that the spec's `follows` named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<String>,
    /// The key of the custodian that holds the sources, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub custodian: Option<String>,
    /// What the files of the planned variants held. They may still change, at the cost of the label.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub code: Vec<Freeze>,
    /// The same in format 1, by the digest of each source alone.
    #[serde(default, skip_serializing)]
    pub drafts: BTreeMap<String, Digest>,
    /// Checked against the spec by [`chain::check`](crate::chain::check).
    #[serde(flatten)]
    pub summary: Summary,
}

impl LockEvent {
    /// Of content alone: starting afresh with the same plan and data buys no new seed.
    pub fn digest(&self) -> Digest {
        let amends = self.amends.unwrap_or(Digest::ZERO);
        let reason = self.reason.as_deref().unwrap_or_default().as_bytes();
        let parts: [&[u8]; 5] = [
            self.spec.as_bytes(),
            self.config.as_bytes(),
            self.snapshot.as_bytes(),
            amends.as_bytes(),
            reason,
        ];
        let definitions = self.definitions.values().map(|digest| &digest.as_bytes()[..]);
        let packages = self.packages.iter().flat_map(|(name, it)| [name.as_bytes(), it.as_bytes()]);
        let parts = parts.into_iter().chain(definitions).chain(packages);
        Digest::derive("dda lock", &parts.collect::<Vec<_>>())
    }
}

/// What labels need from the spec, so that they can be computed from the journal alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// Trimmed of outer space.
    pub question: String,
    /// As the spec states it.
    pub tier: Tier,
    /// The planned ones, the primary first, with the steps that they need.
    pub variants: Vec<String>,
    /// For each variant, those whose outputs it reads. `grid/2` is the second cell of `grid`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub needs: BTreeMap<String, Vec<String>>,
    /// For each variant, its planned parameters.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub grid: BTreeMap<String, Grid>,
    /// Whether the spec's `prior_exposure` is anything but `none`.
    pub exposure_declared: bool,
}

impl Summary {
    /// What a lock of `spec` has to record.
    pub fn of(spec: &spec::Spec) -> Self {
        // A step that is needed is planned, whether or not it is listed.
        let mut variants = spec.variants.clone();
        for needed in spec.needs.values().flatten().map(|needed| variant_of(needed).to_owned()) {
            if !variants.contains(&needed) {
                variants.push(needed);
            }
        }
        let mut summary = Self {
            question: spec.question.trim().into(),
            tier: spec.tier,
            variants,
            needs: BTreeMap::new(),
            grid: spec.grid.clone(),
            exposure_declared: spec.declares_exposure(),
        };
        let needs =
            spec.needs.iter().map(|(variant, needed)| (variant.clone(), summary.each_cell(needed)));
        summary.needs = needs.collect();
        summary
    }
}

/// Another analysis, an agent or a notebook has looked at this data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exposure {
    /// The id of whoever looked.
    pub analysis: String,
    /// `None` if this analysis follows that one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// `analysis` stands for an agent's session, which read the files round the kernel.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub agent: bool,
    /// `analysis` is the path of a notebook that had saved outputs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub notebook: bool,
    /// `analysis` is another round, and this is what its data has in common with the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared: Option<Shared>,
}

/// The rows that another round's data has too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shared {
    /// So many.
    Rows(u64),
    /// Its data was not at hand, or is no table.
    Unknown,
}

/// A filter may be an analytic choice, and a count of rows a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Query {
    /// The alias.
    pub source: String,
    /// As the config had it.
    pub query: String,
}

impl Exposure {
    /// What a reader is told of it.
    pub fn in_words(&self) -> String {
        let (who, alias) = (self.who(), self.source.as_deref().unwrap_or_default());
        match self.shared {
            _ if self.notebook => format!("{who} had saved outputs, so it had been run before"),
            Some(Shared::Rows(rows)) => {
                format!("{who}, another round, has seen {} of {alias}", count(rows, "row"))
            }
            Some(Shared::Unknown) => format!(
                "{who}, another round, may have seen rows of {alias}; its data could not be compared"
            ),
            None if self.source.is_none() => {
                format!("{who} has looked at data that this one inherits")
            }
            None => format!("{who} has looked at the data of {alias}"),
        }
    }

    /// `analysis …`, `agent session …` or `notebook …`.
    pub fn who(&self) -> String {
        let kind = match self {
            Self { notebook: true, .. } => "notebook",
            Self { agent: true, .. } => "agent session",
            _ => "analysis",
        };
        format!("{kind} {}", self.analysis)
    }
}

/// The labels of a column were shown. That is disclosed, and is no look.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    /// The alias.
    pub source: String,
    /// Its name in that source.
    pub column: String,
}

/// A variant's code, fixed by digest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Freeze {
    /// Its id.
    pub variant: String,
    /// Where the main file was, from the workdir.
    pub path: String,
    /// That of the main file.
    pub language: Language,
    /// By the name that the guest sees under `/variant`.
    pub files: BTreeMap<String, Digest>,
    /// `None` for a planned variant that is fixed before its own first run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub module: Option<Digest>,
    /// The versions that built the module, if any did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compiler: Option<String>,
    /// The manifest of the engine that interprets it, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<Digest>,
}

impl Freeze {
    /// One digest for all the files.
    pub fn source(&self) -> Digest {
        let parts =
            self.files.iter().flat_map(|(name, digest)| [name.as_bytes(), digest.as_bytes()]);
        Digest::derive("dda source", &parts.collect::<Vec<_>>())
    }
}

/// All that decides a run. It is journaled before the run begins, so no try goes uncounted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Start {
    /// Its id.
    pub run: String,
    /// The id of what is run.
    pub variant: String,
    /// What the guest finds in `params.json`.
    pub params: Params,
    /// The analyst's reason for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The planned variant whose role it has taken over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supersedes: Option<String>,
    /// For each folder under `/in`, the run whose outputs it holds.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub needs: BTreeMap<String, String>,
    /// The lock in force.
    pub lock: Digest,
    /// The manifest of its data.
    pub snapshot: Digest,
    /// The [`Freeze::source`] of its code.
    pub source: Digest,
    /// The module that is run: the variant's own, or its engine's.
    pub module: Digest,
    /// The manifest of that engine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<Digest>,
    /// Of all its randomness; it follows from the lock.
    pub seed: Digest,
    /// What it may use.
    pub limits: Limits,
    /// What runs it.
    pub kernel: KernelVersion,
    /// Of a profile: as in [`LockEvent`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub code: Vec<Freeze>,
    /// The same in format 1, by the digest of each source alone.
    #[serde(default, skip_serializing)]
    pub drafts: BTreeMap<String, Digest>,
}

/// How a run ended. A replay is held against this.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct End {
    /// The id in its [`Start`].
    pub run: String,
    /// Whether it completed.
    pub status: Status,
    /// Why it did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<Stop>,
    /// How much it used.
    pub fuel: u64,
    /// What it printed.
    pub stdout: Digest,
    /// What it printed as errors.
    pub stderr: Digest,
    /// By path below `/out`.
    pub outputs: BTreeMap<String, Digest>,
    /// The chunked files that it read from.
    pub read: BTreeSet<String>,
    /// The figures that are committed, where those are not all of `figures.json`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub figures: Option<Digest>,
    /// The outputs that hold no row of a source, if the guest said which.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summaries: Option<BTreeSet<String>>,
    /// The outputs whose names are withheld, by their places in the order of the guest's names.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub renamed: BTreeSet<usize>,
    /// The version of the synthetic data, if it failed there with the same streams and outputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "alike_on_twin")]
    pub alike_on_synthetic: Option<u32>,
    /// The [`pieces`](dda_core::Engine::pieces) of its engine that it read, which are all that a bundle needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pieces: Option<String>,
    /// The outputs, and `/stdout` or `/stderr`, that a custodian kept. Their digests are those of a note.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub kept_back: BTreeSet<String>,
}

impl End {
    /// stdout, stderr and every output.
    pub fn digests(&self) -> impl Iterator<Item = Digest> {
        [self.stdout, self.stderr].into_iter().chain(self.outputs.values().copied())
    }

    /// The same, each under the name by which [`End::kept_back`] has it.
    pub fn named_digests(&mut self) -> impl Iterator<Item = (&str, &mut Digest)> {
        let streams = [("/stdout", &mut self.stdout), ("/stderr", &mut self.stderr)];
        streams.into_iter().chain(self.outputs.iter_mut().map(|(name, it)| (name.as_str(), it)))
    }

    /// Whether a reader would see the same of both.
    pub fn shows_the_same_as(&self, other: &Self) -> bool {
        let shown = |end: &Self| {
            (end.stop.as_ref().map(|stop| (stop.cause, stop.code)), end.stdout, end.stderr)
        };
        shown(self) == shown(other) && self.outputs == other.outputs
    }
}

/// Another analysis's case, copied in at a lock so that this record is judged by itself alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adopted {
    /// Its name in that analysis.
    pub name: String,
    /// Its text.
    pub case: Digest,
    /// The analysis in which it was approved.
    pub analysis: String,
    /// How, and by whom.
    pub approved: String,
}

impl Adopted {
    /// Whether both are the same case, whatever their texts.
    pub fn is_version_of(&self, other: &Self) -> bool {
        (&self.name, &self.analysis) == (&other.name, &other.analysis)
    }
}
