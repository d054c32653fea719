//! Reviews as the journal has them. A reviewer can find fault, and never approve.

use std::fmt;

use dda_core::{ChunkSource, Digest, Hashed, Result};
use serde::{Deserialize, Serialize};

use crate::approval::{Kind, Signed};
use crate::chain::forged;
use crate::reviewer::{Api, FaultKind};
use crate::state::{Dated, State};

/// What a review is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Of the plan, before the lock.
    Teardown,
    /// Of the runs and the draft, before the report.
    Results,
}

impl Stage {
    /// What a person approves to go on after it has failed.
    pub fn kind(self) -> Kind {
        match self {
            Self::Teardown => Kind::Teardown,
            Self::Results => Kind::Results,
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(f)
    }
}

/// One request to one reviewer. It is journaled before it is sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// Its id.
    pub call: String,
    /// What is reviewed.
    pub stage: Stage,
    /// 1 begins a round, and the rest are its retries.
    pub attempt: u32,
    /// The reviewer's [`label`](crate::reviewer::Reviewer::label).
    pub reviewer: String,
    /// How the reviewer is reached.
    pub api: Api,
    /// The reviewer's [`identity`](crate::reviewer::Reviewer::identity).
    pub identity: Digest,
    /// Of the files that a command names, which an approval of the config does not pin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<Digest>,
    /// Stands for what is under review, whatever the packet's wording.
    pub subject: Digest,
    /// The instructions that were sent.
    pub brief: Digest,
    /// The material that was sent.
    pub packet: Digest,
}

/// How a call ended: with findings, which may be none, or with a fault.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    /// The id in its [`Call`].
    pub call: String,
    /// Why no verdict came.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<Failure>,
    /// What the reviewer found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Raised>,
    /// The reviewer's own text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Digest>,
    /// A person's signature over the [`statement`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signed: Option<Signed>,
}

/// Why a call brought no verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// Decides whether it is tried again.
    pub kind: FaultKind,
    /// One line for people.
    pub detail: String,
}

/// A finding as the reviewer gave it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Raised {
    /// Whether it fails the review.
    pub blocking: bool,
    /// In the reviewer's words.
    pub text: String,
}

/// The analyst's reply to a finding.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// The call that raised it.
    pub call: String,
    /// Among that call's findings, from 0.
    pub index: usize,
    /// In the analyst's words.
    pub text: String,
}

/// A call, and how it ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Review {
    /// The request.
    pub call: Dated<Call>,
    /// `None` while the reviewer reads, or if dda was killed meanwhile.
    pub verdict: Option<Dated<Verdict>>,
}

impl Review {
    /// `None` unless the reviewer gave a verdict.
    pub fn findings(&self) -> Option<&[Raised]> {
        let verdict = &self.verdict.as_ref()?.event;
        verdict.fault.is_none().then_some(&verdict.findings)
    }

    /// Why it brought no verdict, if that is known.
    pub fn fault(&self) -> Option<&Failure> {
        self.verdict.as_ref()?.event.fault.as_ref()
    }

    /// The signature, if a person reviewed.
    pub fn signed(&self) -> Option<&Signed> {
        self.verdict.as_ref()?.event.signed.as_ref()
    }

    /// Whether a verdict came, with no blocking finding.
    pub fn passed(&self) -> bool {
        self.findings().is_some_and(|findings| !findings.iter().any(|finding| finding.blocking))
    }

    /// Whether a verdict came, with a blocking finding.
    pub fn blocked(&self) -> bool {
        self.findings().is_some() && !self.passed()
    }

    /// What this review does not prove.
    pub fn caveat(&self) -> Option<String> {
        match self.call.event.api {
            Api::Command => Some("dda cannot see what a command reads besides the packet".into()),
            _ => self.signed()?.caveat(),
        }
    }

    /// A person's verdict must be signed, and any signature must hold.
    pub(crate) fn check_signature(&self, analysis: &str, objects: &dyn ChunkSource) -> Result<()> {
        let (call, findings) = (&self.call.event, self.findings().unwrap_or_default());
        let holds = match self.signed() {
            Some(signed) => signed
                .holds(&objects.fetch(signed.signature)?, &statement(analysis, call, findings)),
            None => call.api != Api::Person || self.verdict.is_none(),
        };
        holds.then_some(()).ok_or_else(|| {
            forged(format!("the review in line {} is not what was signed", self.call.seq + 1))
        })
    }
}

/// The text that a person signs.
pub fn statement(analysis: &str, call: &Call, findings: &[Raised]) -> Hashed {
    let lines = findings.iter().map(|Raised { blocking, text }| {
        format!(
            "{} {}\n",
            if *blocking { "blocking" } else { "minor" },
            Digest::of(text.as_bytes())
        )
    });
    let Call { call, stage, subject, packet, .. } = call;
    let lines: String = lines.collect();
    Hashed::new(format!(
        "dda review\nanalysis {analysis}\ncall {call}\n{stage} {subject}\npacket {packet}\n{lines}"
    ))
}

/// A finding with its number and its answer.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// `F1`, `F2` and so on, in the order of the journal.
    pub id: String,
    /// The review that raised it.
    pub stage: Stage,
    /// The reviewer's label.
    pub reviewer: String,
    /// Whether it fails the review.
    pub blocking: bool,
    /// In the reviewer's words.
    pub text: String,
    /// The latest; `None` while it is open.
    pub answer: Option<String>,
    /// The id of the call that raised it.
    pub call: String,
    /// Among that call's findings, from 0.
    #[serde(skip)]
    pub index: usize,
    /// The reviewer's.
    #[serde(skip)]
    pub identity: Digest,
}

impl State {
    /// Those of all reviews, in the order of their verdicts.
    pub fn findings(&self) -> Vec<Finding> {
        let mut reviews: Vec<_> = self.reviews.iter().collect();
        reviews.sort_by_key(|review| review.verdict.as_ref().map(|verdict| verdict.seq));
        let raised = reviews.into_iter().flat_map(|review| {
            let findings = review.findings().unwrap_or_default().iter().enumerate();
            findings.map(|(index, raised)| (&review.call.event, index, raised))
        });
        let findings = raised.zip(1..).map(|((call, index, raised), number): (_, u64)| {
            let answer = self
                .answers
                .iter()
                .rfind(|answer| answer.call == call.call && answer.index == index);
            Finding {
                id: format!("F{number}"),
                stage: call.stage,
                reviewer: call.reviewer.clone(),
                blocking: raised.blocking,
                text: raised.text.clone(),
                answer: answer.map(|answer| answer.text.clone()),
                call: call.call.clone(),
                index,
                identity: call.identity,
            }
        });
        findings.collect()
    }
}
