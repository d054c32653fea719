//! The approvals that count, and what they leave unapproved.

use dda_core::{Error, Result, Tier};

use crate::approval::{Approval, Assurance, Kind, Subject, in_words};
use crate::approvers::Authority;
use crate::config::Config;
use crate::state::{Dated, State};

/// How an approval with no signer is worded.
pub const UNSIGNED: &str = "UNVERIFIED, with no signature";

/// An approval that counts.
#[derive(Clone, Debug)]
pub struct Entry {
    /// As it was journaled.
    pub approval: Dated<Approval>,
    /// `None` if nobody signed.
    pub signer: Option<String>,
    /// The last line that it vouches for; `None` if it was given in another clone.
    pub covers: Option<u64>,
    /// What it does not prove.
    pub caveat: Option<String>,
}

impl Entry {
    /// How strong its proof is.
    pub fn assurance(&self) -> Assurance {
        self.approval.event.assurance()
    }

    /// Whether the person could know of line `seq`.
    pub fn came_after(&self, seq: u64) -> bool {
        self.covers.unwrap_or(self.approval.seq) >= seq
    }

    /// `VERIFIED by lead`.
    pub fn by(&self) -> String {
        match &self.signer {
            Some(signer) => format!("{} by {signer}", self.assurance()),
            None => UNSIGNED.into(),
        }
    }

    /// What this approval does not prove.
    pub fn caveat(&self) -> Option<String> {
        self.caveat.clone()
    }
}

/// An approval on the record that does not count.
#[derive(Debug)]
pub struct Void {
    /// As it was journaled.
    pub approval: Dated<Approval>,
    /// Why it does not count.
    pub reason: String,
}

impl std::fmt::Display for Void {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Dated { event, seq, .. } = &self.approval;
        let (assurance, subjects) = (event.assurance(), in_words(&event.subjects));
        let (line, reason) = (seq + 1, &self.reason);
        write!(f, "the {assurance} approval in line {line} ({subjects}) does not count: {reason}")
    }
}

/// Every approval on the record, judged.
#[derive(Debug, Default)]
pub struct Ledger {
    /// Those that count, in the order of the journal.
    pub entries: Vec<Entry>,
    /// Those that do not.
    pub void: Vec<Void>,
    /// The first approvers that were listed, until they approve others.
    pub authority: Authority,
    /// It is that of an approved config.
    pub is_settled: bool,
    /// What a reader has to know of how the approvers came to be listed.
    pub doubts: Vec<&'static str>,
    /// The one that was approved last.
    pub config: Option<Config>,
    /// That of the latest lock.
    pub locked_tier: Option<Tier>,
    /// The first entry is another round's approval of its repeats.
    pub is_inherited: bool,
    /// There is one, and it does not cover this round.
    pub has_lapsed: bool,
}

impl Ledger {
    /// The higher of the tier that was last locked, and the one that was last approved.
    pub fn tier_so_far(&self) -> Tier {
        let approved = self.latest(&Subject::tier(Tier::Explore));
        approved.and_then(|(_, tier)| tier.as_tier()).max(self.locked_tier).unwrap_or(Tier::Explore)
    }

    /// The refusal for a key or a phone, named by `means`, that is no approver's.
    pub fn not_listed(&self, means: &str) -> Error {
        if self.authority.is_empty() {
            return Error::refused(
                format!("the config does not list {means} among its approvers"),
                "list it with `dda approver add NAME --key PATH`",
            );
        }
        Error::refused(
            format!("the record does not list {means} among its approvers"),
            self.authority.how_to_change_the_list().amid("once it is in the config, ", ""),
        )
    }

    /// The approvals of `subject` and of its rivals, the latest first.
    fn history<'a>(&'a self, subject: &Subject) -> impl Iterator<Item = (&'a Entry, &'a Subject)> {
        self.entries.iter().rev().filter_map(|entry| {
            Some((entry, entry.approval.event.subjects.iter().find(|one| one.rivals(subject))?))
        })
    }

    /// What was last approved in the place of `subject`.
    pub fn latest(&self, subject: &Subject) -> Option<(&Entry, &Subject)> {
        self.history(subject).next()
    }

    /// The strongest approval of `subject`, unless something else was approved in its place since.
    pub fn of_subject(&self, subject: &Subject) -> Option<&Entry> {
        let current = self.history(subject).take_while(|(_, approved)| *approved == subject);
        current.map(|(entry, _)| entry).max_by_key(|entry| (entry.assurance(), entry.approval.seq))
    }

    /// The approval of `subject` that counts at `tier`.
    ///
    /// # Errors
    /// `Waiting` if there is none.
    pub fn require(&self, subject: &Subject, tier: Tier, config: &Config) -> Result<&Entry> {
        let deciding = self.deciding(Some(config));
        let cause = match (self.of_subject(subject), self.latest(subject)) {
            (Some(entry), _) if !entry.assurance().counts_at(tier) => format!(
                "the approval of the {subject} is {}, and {tier} refuses that",
                entry.assurance()
            ),
            (Some(entry), _) if entry.signer.is_some() || deciding.is_empty() => return Ok(entry),
            (Some(_), _) => {
                format!(
                    "the approval of the {subject} is UNVERIFIED, and now an approver is listed"
                )
            }
            (None, Some((_, earlier))) if subject.kind == Kind::Tier => {
                format!("a person has to approve the {subject}, in place of the {earlier}")
            }
            (None, Some(_)) => format!("the {subject} has changed since it was approved"),
            (None, None) if self.has_lapsed => format!(
                "a person has to approve the {subject}: the approval of the repeats covers no other plan or code, and no amendment after a look"
            ),
            (None, None) => format!("a person has to approve the {subject}"),
        };
        let void = self.void.iter().rfind(|void| void.approval.event.subjects.contains(subject));
        let cause = void.map_or(cause.clone(), |void| format!("{cause}; {void}"));
        Err(Error::waiting(cause, deciding.how_to_approve_at(tier, &subject.kind.word(), config)))
    }

    /// What the lock in force and the latest report need approved at their tier, and lack.
    pub fn lacking(&self, state: &State) -> Option<String> {
        let lock = &state.lock()?.event;
        let tier = lock.summary.tier;
        let was_higher = state.locks.iter().any(|earlier| earlier.event.summary.tier > tier);
        let mut needed = Vec::from_iter(
            (was_higher || self.tier_so_far() > Tier::Explore).then(|| Subject::tier(tier)),
        );
        if tier > Tier::Explore {
            let definitions = lock.definitions.iter();
            needed.extend([
                Subject::of(Kind::Spec, lock.spec),
                Subject::of(Kind::Config, lock.config),
            ]);
            needed.extend(
                definitions.map(|(name, digest)| Subject::named(Kind::Definition, name, *digest)),
            );
        }
        let report = state.reports.last().filter(|_| tier == Tier::Publish);
        needed.extend(report.map(|report| Subject::of(Kind::Report, report.event.digest())));
        let counting = || self.entries.iter().filter(|entry| entry.assurance().counts_at(tier));
        needed.retain(|subject| !counting().any(|it| it.approval.event.subjects.contains(subject)));
        (!needed.is_empty())
            .then(|| format!("no approval that counts at {tier} covers the {}", in_words(&needed)))
    }

    /// Where a reader must not take the record, or a report that an earlier dda wrote, at its word.
    pub fn warnings(&self, state: &State) -> Vec<String> {
        self.void.iter().map(ToString::to_string).chain(self.lacking(state)).collect()
    }
}
