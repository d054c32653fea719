//! A person's word that exactly this spec, tier, config or other text may be relied on.

use std::fmt;

use dda_core::{Digest, Hashed, Tier};
use dda_signing::ssh::{self, Exposure, PublicKey};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Spec,
    Tier,
    Config,
    /// Only the config's list of who may sign, which a first signature has to establish.
    Approvers,
    Definition,
    Correction,
    /// To go on after the review of the plan has failed.
    Teardown,
    /// To go on after the review of the results has failed.
    Results,
    Report,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Kind {
    pub const PLAN: [Self; 3] = [Self::Spec, Self::Tier, Self::Config];

    /// What follows `dda approve`.
    pub fn word(self) -> String {
        if Self::PLAN.contains(&self) { "plan".into() } else { self.to_string() }
    }

    pub fn word_for(subjects: &[Subject]) -> String {
        subjects.first().map_or(Self::Spec, |first| first.kind).word()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    pub kind: Kind,
    /// The tier, or which definition or correction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub digest: Digest,
}

impl Subject {
    pub fn of(kind: Kind, digest: Digest) -> Self {
        Self { kind, name: None, digest }
    }

    pub fn named(kind: Kind, name: &str, digest: Digest) -> Self {
        Self { kind, name: Some(name.into()), digest }
    }

    pub fn tier(tier: Tier) -> Self {
        let name = tier.to_string();
        Self::named(Kind::Tier, &name, Digest::of(name.as_bytes()))
    }

    pub fn as_tier(&self) -> Option<Tier> {
        [Tier::Explore, Tier::Decide, Tier::Publish]
            .into_iter()
            .find(|tier| Self::tier(*tier) == *self)
    }

    /// Whether approving one of the two replaces an approval of the other.
    pub fn rivals(&self, other: &Self) -> bool {
        self.kind == other.kind && (self.kind == Kind::Tier || self.name == other.name)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, &self.name) {
            (kind, Some(name)) => write!(f, "{kind} {name}"),
            (Kind::Teardown | Kind::Results, None) => write!(f, "failed {} review", self.kind),
            (kind, None) => write!(f, "{kind}"),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Approval {
    pub subjects: Vec<Subject>,
    /// The journal's head when the person was shown what they were to approve.
    pub head: Digest,
    pub proof: Proof,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "UPPERCASE")]
pub enum Proof {
    Verified(Signed),
    Confirmed { user_id: i64, message_id: i64, nonce: String },
    Unverified,
}

impl Proof {
    /// What it does not prove.
    pub fn caveat(&self) -> Option<String> {
        match self {
            Self::Verified(signed) => signed.caveat(),
            Self::Confirmed { .. } => Some(
                "nothing proves a reply by phone: any program at the analyst's account could have written it".into(),
            ),
            Self::Unverified => Some("anyone at this account could have given it".into()),
        }
    }
}

/// From the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Assurance {
    Unverified,
    Confirmed,
    Verified,
}

impl Assurance {
    /// Telegram signs nothing, so only a key's word can be shown to someone outside.
    pub fn counts_at(self, tier: Tier) -> bool {
        self == Self::Verified || tier < Tier::Publish
    }
}

impl fmt::Display for Assurance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_uppercase())
    }
}

impl Approval {
    pub fn assurance(&self) -> Assurance {
        match self.proof {
            Proof::Verified(_) => Assurance::Verified,
            Proof::Confirmed { .. } => Assurance::Confirmed,
            Proof::Unverified => Assurance::Unverified,
        }
    }

    pub fn statement(&self, analysis: &str) -> Hashed {
        statement(analysis, self.head, &self.subjects)
    }
}

/// `spec, tier DECIDE, config`.
pub fn in_words(subjects: &[Subject]) -> String {
    subjects.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// The text that is signed. It names the analysis and the head, so it is of no use anywhere else.
pub fn statement(analysis: &str, head: Digest, subjects: &[Subject]) -> Hashed {
    let lines = subjects.iter().map(|subject| {
        let name = subject.name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
        format!("{} {}{name}\n", subject.kind, subject.digest)
    });
    let lines: String = lines.collect();
    Hashed::new(format!("dda approval\nanalysis {analysis}\nhead {head}\n{lines}"))
}

/// An SSH signature. Both digests name committed objects, so `ssh-keygen -Y verify` can check it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signed {
    pub key: String,
    pub statement: Digest,
    pub signature: Digest,
    /// How another program of the account could have used the key, at the time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exposure: Vec<Exposure>,
}

impl Signed {
    /// Whether `signature` is this key's, over `statement`.
    pub fn holds(&self, signature: &Hashed, statement: &Hashed) -> bool {
        let signer = ssh::verify(&String::from_utf8_lossy(signature.bytes()), statement.bytes());
        self.statement == statement.digest() && signer.is_ok_and(|key| key.to_string() == self.key)
    }

    pub fn fingerprint(&self) -> String {
        PublicKey::parse(&self.key).map(|key| key.fingerprint()).unwrap_or_default()
    }

    /// What a reader has to know of the key, if anything.
    pub fn caveat(&self) -> Option<String> {
        let ways: Vec<_> = self.exposure.iter().map(ToString::to_string).collect();
        (!ways.is_empty())
            .then(|| format!("the key {}, so an agent could have used it", ways.join(" and ")))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Asked {
    pub nonce: String,
    pub subjects: Vec<Subject>,
    pub head: Digest,
    /// Each user id, and the id of the message that it was sent.
    pub sent: Vec<(i64, i64)>,
}
