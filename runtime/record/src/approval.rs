//! A person's word that exactly this spec, tier, config or other text may be relied on.

use std::fmt;

use dda_core::{Digest, Hashed, Tier};
use dda_signing::ssh::{self, Exposure, PublicKey};
use serde::{Deserialize, Serialize};

/// What can be approved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The text of `spec.md`.
    Spec,
    /// The tier, by its name.
    Tier,
    /// The text of `config.yaml`.
    Config,
    /// Only the config's list of who may sign, which a first signature has to establish.
    Approvers,
    /// What a metric means.
    Definition,
    /// A past mistake, filed for later analyses to check.
    Correction,
    /// To go on after the review of the plan has failed.
    Teardown,
    /// To go on after the review of the results has failed.
    Results,
    /// The rendered files.
    Report,
    /// The locked plan with its code, for each later round that leaves them as they are.
    Repeats,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Kind {
    /// Those that `dda approve plan` covers at once.
    pub const PLAN: [Self; 3] = [Self::Spec, Self::Tier, Self::Config];

    /// What follows `dda approve`.
    pub fn word(self) -> String {
        if Self::PLAN.contains(&self) { "plan".into() } else { self.to_string() }
    }

    /// The [`word`](Self::word) of the first of `subjects`.
    pub fn word_for(subjects: &[Subject]) -> String {
        subjects.first().map_or(Self::Spec, |first| first.kind).word()
    }
}

/// One version of one thing to approve.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    /// What sort of thing it is.
    pub kind: Kind,
    /// The tier, or which definition or correction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Of its exact content.
    pub digest: Digest,
}

impl Subject {
    /// For a kind of which an analysis has only one.
    pub fn of(kind: Kind, digest: Digest) -> Self {
        Self { kind, name: None, digest }
    }

    /// For a kind of which it may have several.
    pub fn named(kind: Kind, name: &str, digest: Digest) -> Self {
        Self { kind, name: Some(name.into()), digest }
    }

    /// The subject that stands for `tier`.
    pub fn tier(tier: Tier) -> Self {
        let name = tier.to_string();
        Self::named(Kind::Tier, &name, Digest::of(name.as_bytes()))
    }

    pub(crate) fn as_tier(&self) -> Option<Tier> {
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

/// An approval as it was journaled; the [`Ledger`](crate::ledger::Ledger) says whether it counts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Approval {
    /// All that this one act covers.
    pub subjects: Vec<Subject>,
    /// The journal's head when the person was shown what they were to approve.
    pub head: Digest,
    /// How it was given.
    pub proof: Proof,
}

impl Approval {
    /// How strong its proof is.
    pub fn assurance(&self) -> Assurance {
        match self.proof {
            Proof::Verified(_) => Assurance::Verified,
            Proof::Confirmed { .. } => Assurance::Confirmed,
            Proof::Unverified => Assurance::Unverified,
        }
    }

    /// The text that its signature has to be over.
    pub fn statement(&self, analysis: &str) -> Hashed {
        statement(analysis, self.head, &self.subjects)
    }
}

/// What shows that a person gave an approval.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "UPPERCASE")]
pub enum Proof {
    /// A signature.
    Verified(Signed),
    /// A reply by phone.
    Confirmed {
        /// Who replied, at Telegram.
        user_id: i64,
        /// The reply.
        message_id: i64,
        /// That of the [`Asked`] which it answers.
        nonce: String,
    },
    /// Nothing.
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
    /// Anyone at the account could have given it.
    Unverified,
    /// A reply by phone, which nobody outside can check.
    Confirmed,
    /// Signed with a key.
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
    /// The public key, as an OpenSSH line.
    pub key: String,
    /// The text that was signed.
    pub statement: Digest,
    /// The armoured signature.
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

    /// That of the key; empty if the key is malformed.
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

/// A request for an approval by phone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Asked {
    /// What a reply has to quote.
    pub nonce: String,
    /// What is to be approved.
    pub subjects: Vec<Subject>,
    /// The journal's head at the time.
    pub head: Digest,
    /// Each user id, and the id of the message that it was sent.
    pub sent: Vec<(i64, i64)>,
}
