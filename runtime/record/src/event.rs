//! The events of the journal. SPEC.md describes each field.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{Digest, KernelVersion, Language, Limits, Status, Stop, Tier};
use serde::{Deserialize, Serialize};

use crate::approval::{Approval, Asked, Kind};
use crate::approvers::Approver;
use crate::grid::Grid;
use crate::guard::Switch;
use crate::report::{Archived, Reported};
use crate::review::{Answer, Call, Verdict};
use crate::witness::Witnessed;
use crate::{journal, spec};

/// Each value is a number, a boolean or text.
pub type Params = BTreeMap<String, serde_json::Value>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    Init {
        follows: Option<String>,
    },
    Mend {
        mended: Vec<String>,
    },
    /// The joined events that follow branched off after the first `shared` lines.
    Join {
        shared: u64,
    },
    Lock(LockEvent),
    /// Binds the sources that did not exist when `lock` was made.
    Snapshot {
        lock: Digest,
        snapshot: Digest,
    },
    Exposure(Exposure),
    Levels(Listed),
    Freeze(Freeze),
    Profile(Start),
    Start(Start),
    End(End),
    /// The first approvers. From here on, only their word counts.
    Approvers {
        approvers: Vec<Approver>,
    },
    Approval(Approval),
    /// An approval was asked for by phone.
    Ask(Asked),
    Decline {
        nonce: String,
        user_id: i64,
        message_id: i64,
    },
    Review(Call),
    Verdict(Verdict),
    Answer(Answer),
    Case(Adopted),
    Witness(Witnessed),
    Guard(Switch),
    Report(Reported),
    Archive(Archived),
    Abandon {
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
                !matches!(subject.kind, Kind::Report | Kind::Correction | Kind::Approvers)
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LockEvent {
    pub lock: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub amends: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub spec: Digest,
    pub config: Digest,
    /// Of the sources that existed.
    pub snapshot: Digest,
    /// The sources that did not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<String>,
    /// Of each of the spec's metrics.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub definitions: BTreeMap<String, Digest>,
    /// The analysis that the spec's `follows` named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<String>,
    /// What the files of the planned variants held. They may still change, at the cost of the label.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub code: Vec<Freeze>,
    /// The same in format 1, by the digest of each source alone.
    #[serde(default, skip_serializing)]
    pub drafts: BTreeMap<String, Digest>,
    #[serde(flatten)]
    pub summary: Summary,
}

/// What labels need from the spec, so that they can be computed from the journal alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub question: String,
    pub tier: Tier,
    pub variants: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub needs: BTreeMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub grid: BTreeMap<String, Grid>,
    pub exposure_declared: bool,
}

impl Summary {
    pub fn of(spec: &spec::Spec) -> Self {
        // A step that is needed is planned, whether or not it is listed.
        let mut variants = spec.variants.clone();
        for needed in spec.needs.values().flatten() {
            if !variants.contains(needed) {
                variants.push(needed.clone());
            }
        }
        Self {
            question: spec.question.trim().into(),
            tier: spec.tier,
            variants,
            needs: spec.needs.clone(),
            grid: spec.grid.clone(),
            exposure_declared: spec.declares_exposure(),
        }
    }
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
        Digest::derive("dda lock", &parts.into_iter().chain(definitions).collect::<Vec<_>>())
    }
}

/// Another analysis, or an agent, has looked at this data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exposure {
    pub analysis: String,
    /// `None` if this analysis follows that one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// `analysis` stands for an agent's session, which read the files round the kernel.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub agent: bool,
}

impl Exposure {
    pub fn who(&self) -> String {
        format!("{} {}", if self.agent { "agent session" } else { "analysis" }, self.analysis)
    }
}

/// The labels of a column were shown. That is disclosed, and is no look.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    pub source: String,
    pub column: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Freeze {
    pub variant: String,
    /// Where the main file was, from the workdir.
    pub path: String,
    pub language: Language,
    pub files: BTreeMap<String, Digest>,
    /// `None` for a planned variant that is fixed before its own first run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub module: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compiler: Option<String>,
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Start {
    pub run: String,
    pub variant: String,
    pub params: Params,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The planned variant whose role it has taken over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supersedes: Option<String>,
    /// For each folder under `/in`, the run whose outputs it holds.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub needs: BTreeMap<String, String>,
    pub lock: Digest,
    pub snapshot: Digest,
    pub source: Digest,
    pub module: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<Digest>,
    pub seed: Digest,
    pub limits: Limits,
    pub kernel: KernelVersion,
    /// Of a profile: as in [`LockEvent`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub code: Vec<Freeze>,
    #[serde(default, skip_serializing)]
    pub drafts: BTreeMap<String, Digest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct End {
    pub run: String,
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<Stop>,
    pub fuel: u64,
    pub stdout: Digest,
    pub stderr: Digest,
    pub outputs: BTreeMap<String, Digest>,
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
    /// The version of the synthetic twin, if it failed there with the same streams and outputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alike_on_twin: Option<u32>,
}

/// Another analysis's case, copied in at a lock so that this record is judged by itself alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adopted {
    pub name: String,
    pub case: Digest,
    /// The analysis in which it was approved.
    pub analysis: String,
    /// How, and by whom.
    pub approved: String,
}

impl Adopted {
    pub fn is_version_of(&self, other: &Self) -> bool {
        (&self.name, &self.analysis) == (&other.name, &other.analysis)
    }
}

impl End {
    /// stdout, stderr and every output.
    pub fn digests(&self) -> impl Iterator<Item = Digest> {
        [self.stdout, self.stderr].into_iter().chain(self.outputs.values().copied())
    }
}

impl End {
    /// Whether a reader would see the same of both.
    pub fn shows_the_same_as(&self, other: &Self) -> bool {
        let shown = |end: &Self| {
            (end.stop.as_ref().map(|stop| (stop.cause, stop.code)), end.stdout, end.stderr)
        };
        shown(self) == shown(other) && self.outputs == other.outputs
    }
}
