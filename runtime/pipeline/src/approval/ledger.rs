//! Which approvals count. Each is held against the approvers of the config approved before it.

use std::collections::HashSet;

use dda_core::{ChunkSource, Error, Result, Tier};
use dda_evidence::Workdir;
use serde::Serialize;

use super::{Approval, Assurance, Authority, Kind, Proof, Subject, statement};
use crate::config::Config;
use crate::gates::Judge;
use crate::record::{check_chain, forged};
use crate::state::{Dated, State};

/// An approval that counts.
#[derive(Clone, Debug)]
pub struct Entry {
    pub approval: Dated<Approval>,
    /// `None` if nobody signed.
    pub signer: Option<String>,
    /// The last line that it vouches for; `None` if it was given in another clone.
    pub covers: Option<u64>,
}

impl Entry {
    pub fn assurance(&self) -> Assurance {
        self.approval.event.assurance()
    }

    /// Whether the person could know of line `seq`.
    pub(crate) fn came_after(&self, seq: u64) -> bool {
        self.covers.unwrap_or(self.approval.seq) >= seq
    }

    /// `VERIFIED by lead`.
    pub fn by(&self) -> String {
        match &self.signer {
            Some(signer) => format!("{} by {signer}", self.assurance()),
            None => format!("{}, with no signature", self.assurance()),
        }
    }

    /// What this approval does not prove.
    pub fn caveat(&self) -> Option<String> {
        match &self.approval.event.proof {
            Proof::Verified(signed) => signed.caveat(),
            Proof::Confirmed { .. } => Some("a Telegram reply cannot be checked offline".into()),
            Proof::Unverified => Some("anyone at this account could have given it".into()),
        }
    }
}

#[derive(Debug, Default)]
pub struct Ledger {
    pub entries: Vec<Entry>,
    /// Of the config that was approved last.
    pub authority: Authority,
}

impl Ledger {
    /// # Errors
    /// `Altered` if a signature does not hold.
    pub fn of(state: &State, objects: &dyn ChunkSource) -> Result<Self> {
        let mut ledger = Self::default();
        let mut seen = HashSet::new();
        for (approval, covers) in &state.approvals {
            let Approval { subjects, head, proof } = &approval.event;
            let statement = statement(&state.id, *head, subjects);
            let signature_holds = match proof {
                Proof::Verified(signed) => {
                    signed.holds(&objects.fetch(signed.signature)?, &statement)
                }
                _ => true,
            };
            if !signature_holds || (covers.is_none() && !approval.joined) {
                return Err(forged(format!(
                    "the approval in line {} was not given for this record",
                    approval.seq + 1
                )));
            }
            let proposed = Authority::proposed_by(subjects, objects)?;
            if let Ok(signer) = ledger.signer(proof, proposed.as_ref())
                && (signer.is_some() || ledger.require_signed_tier_kept(subjects).is_ok())
                && seen.insert((statement.digest(), approval.event.assurance().to_string()))
            {
                ledger.entries.push(Entry { approval: approval.clone(), signer, covers: *covers });
                ledger.authority = proposed.unwrap_or(ledger.authority);
            }
        }
        Ok(ledger)
    }

    /// Whose word counts for an approval that would bring in `proposed`. The first list is trusted
    /// on first use.
    pub(crate) fn deciding<'a>(&'a self, proposed: Option<&'a Authority>) -> &'a Authority {
        proposed.filter(|_| self.authority.is_empty()).unwrap_or(&self.authority)
    }

    /// The name behind `proof`, if an approval with it would count now.
    pub(crate) fn signer(
        &self,
        proof: &Proof,
        proposed: Option<&Authority>,
    ) -> Result<Option<String>> {
        let deciding = self.deciding(proposed);
        let (approver, means) = match proof {
            Proof::Verified(signed) => (deciding.with_key(&signed.key), "this key"),
            Proof::Confirmed { user_id, .. } => (deciding.with_user_id(*user_id), "this account"),
            Proof::Unverified if proposed.is_none_or(|new| new == deciding) => return Ok(None),
            Proof::Unverified => {
                return Err(Error::refused(
                    "a change to the approvers or the Telegram settings needs the word of someone who was listed before it",
                    deciding.how_to_approve("config"),
                ));
            }
        };
        approver.map(|approver| Some(approver.name.clone())).ok_or_else(|| self.not_listed(means))
    }

    /// For an approval with no signature: anyone could give it, so it cannot undo a person's tier.
    pub(crate) fn require_signed_tier_kept(&self, subjects: &[Subject]) -> Result<()> {
        let Some(wanted) = subjects.iter().find(|subject| subject.kind == Kind::Tier) else {
            return Ok(());
        };
        match self.history(wanted).find(|(entry, _)| entry.signer.is_some()) {
            Some((_, signed)) if signed.as_tier() > wanted.as_tier() => Err(Error::refused(
                format!("the {signed} was signed, and only a signature lowers it"),
                self.authority.how_to_approve("tier"),
            )),
            _ => Ok(()),
        }
    }

    pub(crate) fn not_listed(&self, means: &str) -> Error {
        if self.authority.is_empty() {
            return Error::refused(
                format!("the config does not list {means} among its approvers"),
                "list it with `dda approver add NAME --key PATH`",
            );
        }
        Error::refused(
            format!("the config that was approved last does not list {means}"),
            format!(
                "list it with `dda approver add NAME --key PATH`, and then {}",
                self.authority.how_to_approve("config")
            ),
        )
    }

    /// The approvals of `subject` and of its rivals, the latest first.
    fn history<'a>(&'a self, subject: &Subject) -> impl Iterator<Item = (&'a Entry, &'a Subject)> {
        self.entries.iter().rev().filter_map(|entry| {
            Some((entry, entry.approval.event.subjects.iter().find(|one| one.rivals(subject))?))
        })
    }

    /// What was last approved in the place of `subject`.
    pub(crate) fn latest(&self, subject: &Subject) -> Option<(&Entry, &Subject)> {
        self.history(subject).next()
    }

    /// The strongest approval of `subject`, unless something else was approved in its place since.
    pub(crate) fn of_subject(&self, subject: &Subject) -> Option<&Entry> {
        let current = self.history(subject).take_while(|(_, approved)| *approved == subject);
        current.map(|(entry, _)| entry).max_by_key(|entry| (entry.assurance(), entry.approval.seq))
    }

    /// # Errors
    /// `Parked` unless `subject` has an approval that counts at `tier`.
    pub(crate) fn require(&self, subject: &Subject, tier: Tier, config: &Config) -> Result<&Entry> {
        let cause = match (self.of_subject(subject), self.latest(subject)) {
            (Some(entry), _) if entry.assurance().counts_at(tier) => return Ok(entry),
            (Some(_), _) => {
                format!("the approval of the {subject} is UNVERIFIED, and {tier} refuses that")
            }
            (None, Some((_, earlier))) if subject.kind == Kind::Tier => {
                format!("a person has to approve the {subject}, in place of the {earlier}")
            }
            (None, Some(_)) => format!("the {subject} has changed since it was approved"),
            (None, None) => format!("a person has to approve the {subject}"),
        };
        let remedy =
            self.deciding(Some(&Authority::of(config))).how_to_approve(&subject.kind.word());
        Err(Error::parked(cause, remedy))
    }
}

/// Whether one artifact, as it is now, is approved.
#[derive(Debug, Serialize)]
pub struct Standing {
    #[serde(flatten)]
    pub subject: Subject,
    /// Something else was approved in its place.
    pub stale: bool,
    #[serde(skip)]
    pub entry: Option<Entry>,
    /// Why it does not count, if it does not.
    #[serde(skip)]
    pub problem: Option<Error>,
}

/// The standing of each artifact of `kinds`, or else of the plan and its definitions.
pub fn approved(workdir: &Workdir, kinds: &[Kind]) -> Result<Vec<Standing>> {
    let state = check_chain(workdir)?.state;
    let judge = Judge::of(workdir, &state)?;
    let (plan, ledger) = (judge.plan()?, &judge.ledger);
    let mut wanted = kinds.to_vec();
    if kinds.is_empty() {
        wanted.extend(Kind::PLAN.into_iter().chain([Kind::Definition]));
        wanted.extend((plan.spec.tier == Tier::Publish).then_some(Kind::Report));
    }
    let mut standings = Vec::new();
    for kind in wanted {
        for (subject, _) in judge.subjects(kind, None)? {
            let outdated = (kind == Kind::Report).then(|| judge.intact_report().err()).flatten();
            let entry = ledger.of_subject(&subject).filter(|_| outdated.is_none()).cloned();
            let problem = outdated.or(ledger.require(&subject, plan.spec.tier, &plan.config).err());
            let stale = entry.is_none() && ledger.latest(&subject).is_some();
            standings.push(Standing { entry, stale, subject, problem });
        }
    }
    Ok(standings)
}
