//! Which approvals count. Each is held against the record as it stood before it, so the same rules
//! bind the command that gives one, the gates, and whoever checks a bundle.

use std::collections::HashSet;

use dda_core::{ChunkSource, Error, Result, Tier};

use crate::approval::{Approval, Assurance, Kind, Proof, Subject};
use crate::approvers::{Approver, Authority};
use crate::chain::forged;
use crate::config::Config;
use crate::ledger::{Entry, Ledger, Void};
use crate::rounds::Routine;
use crate::state::{Dated, Lock, State};

enum Step<'a> {
    Listing(&'a [Approver]),
    Lock(&'a Lock),
    Approval(&'a Dated<Approval>, Option<u64>),
}

fn steps(state: &State) -> Vec<(u64, Step<'_>)> {
    let listings = state.listings.iter().map(|listed| (listed.seq, Step::Listing(&listed.event)));
    let locks = state.locks.iter().map(|lock| (lock.seq, Step::Lock(lock)));
    let given = state.approvals.iter().map(|(one, covers)| (one.seq, Step::Approval(one, *covers)));
    let mut steps: Vec<_> = listings.chain(locks).chain(given).collect();
    steps.sort_by_key(|(seq, _)| *seq);
    steps
}

/// The config among `subjects`, if there is one.
pub fn config_in(subjects: &[Subject], objects: &dyn ChunkSource) -> Result<Option<Config>> {
    let config = subjects.iter().find(|one| matches!(one.kind, Kind::Config | Kind::Approvers));
    config.map(|config| Config::of(&objects.fetch(config.digest)?)).transpose()
}

impl Ledger {
    /// # Errors
    /// `Altered` if a signature does not hold.
    pub fn of(state: &State, objects: &dyn ChunkSource) -> Result<Self> {
        let mut ledger = Self::without_rounds(state, objects)?;
        if let Some(routine) = Routine::of(state).filter(|_| !state.rounds.is_empty()) {
            ledger.inherit(state, (&routine, &objects.fetch(routine.config)?), objects)?;
        }
        Ok(ledger)
    }

    pub(crate) fn without_rounds(state: &State, objects: &dyn ChunkSource) -> Result<Self> {
        let (mut ledger, mut seen) = (Self::default(), HashSet::new());
        for (seq, step) in steps(state) {
            let (approval, covers) = match step {
                Step::Listing(approvers) => {
                    ledger.list_first(approvers, state, seq);
                    continue;
                }
                Step::Lock(lock) => {
                    ledger.locked_tier = Some(lock.event.summary.tier);
                    if ledger.authority.is_empty() {
                        let config = Config::of(&objects.fetch(lock.event.config)?)?;
                        ledger.list_first(&config.approvers, state, seq);
                    }
                    continue;
                }
                Step::Approval(approval, covers) => (approval, covers),
            };
            let statement = approval.event.statement(&state.id);
            let signature_holds = match &approval.event.proof {
                Proof::Verified(signed) => {
                    signed.holds(&objects.fetch(signed.signature)?, &statement)
                }
                _ => true,
            };
            if !signature_holds || (covers.is_none() && !approval.joined) {
                return Err(forged(format!(
                    "the approval in line {} was not given for this record",
                    seq + 1
                )));
            }
            let config = config_in(&approval.event.subjects, objects)?;
            config.iter().for_each(|config| ledger.list_first(&config.approvers, state, seq));
            if seen.insert((statement.digest(), approval.event.assurance())) {
                ledger.weigh(approval, covers, config);
            }
        }
        Ok(ledger)
    }

    /// The first list is trusted on first use, and no edit of the config takes it back.
    fn list_first(&mut self, approvers: &[Approver], state: &State, seq: u64) {
        if !self.authority.is_empty() || approvers.is_empty() {
            return;
        }
        (self.authority.approvers, self.is_settled) = (approvers.to_vec(), false);
        if state.reviews.iter().any(|review| review.call.seq < seq && review.blocked()) {
            self.doubts.push("the approvers were first listed after a reviewer had found fault");
        }
    }

    fn weigh(&mut self, approval: &Dated<Approval>, covers: Option<u64>, config: Option<Config>) {
        let Approval { subjects, proof, .. } = &approval.event;
        let assurance = approval.event.assurance();
        let permitted = self.permits(assurance, subjects, config.as_ref());
        let signer = match permitted.and_then(|()| self.signer(proof)) {
            Ok(signer) => signer,
            Err(error) => {
                return self.void.push(Void { approval: approval.clone(), reason: error.cause });
            }
        };
        let doubts = self.doubts.iter().map(ToString::to_string);
        let caveats: Vec<_> = proof.caveat().into_iter().chain(doubts).collect();
        let caveat = (!caveats.is_empty()).then(|| caveats.join("; "));
        self.entries.push(Entry { approval: approval.clone(), signer, covers, caveat });

        let Some(config) = config else { return };
        let brought = Authority::of(&config);
        if assurance == Assurance::Confirmed && brought.has_a_key() && !self.authority.has_a_key() {
            self.doubts.push("the first key was listed on a reply by phone, which nothing proves");
        }
        (self.authority, self.is_settled) = (brought, true);
        if subjects.iter().any(|subject| subject.kind == Kind::Config) {
            self.config = Some(config);
        }
    }

    /// Whose word counts, if `config` is the one to be approved. It names the bot's server until
    /// one has been approved.
    pub fn deciding(&self, config: Option<&Config>) -> Authority {
        match config.map(Authority::of) {
            Some(brought) if self.authority.is_empty() => brought,
            Some(brought) if !self.is_settled => {
                Authority { approvers: self.authority.approvers.clone(), ..brought }
            }
            _ => self.authority.clone(),
        }
    }

    /// The listed person behind `proof`; `None` if it has no signature.
    fn signer(&self, proof: &Proof) -> Result<Option<String>> {
        let (approver, means) = match proof {
            Proof::Verified(signed) => (self.authority.with_key(&signed.key), "this key"),
            Proof::Confirmed { user_id, .. } => {
                (self.authority.with_user_id(*user_id), "this account")
            }
            Proof::Unverified => return Ok(None),
        };
        approver.map(|approver| Some(approver.name.clone())).ok_or_else(|| self.not_listed(means))
    }

    /// Fails if an approval of `subjects`, which bring `config`, takes more than `assurance`.
    pub fn permits(
        &self,
        assurance: Assurance,
        subjects: &[Subject],
        config: Option<&Config>,
    ) -> Result<()> {
        let (deciding, was) = (self.deciding(config), self.tier_so_far());
        let lowers = subjects.iter().filter_map(Subject::as_tier).any(|tier| tier < was);
        let changes_people = config.is_some_and(|config| Authority::of(config) != deciding);
        let decides = |subject: &Subject| matches!(subject.kind, Kind::Teardown | Kind::Results);
        let loosens = || self.config.as_ref().zip(config).and_then(|(old, new)| new.loosens(old));
        let what = Kind::word_for(subjects);
        let refuse = |cause: String| Err(Error::refused(cause, deciding.how_to_approve(&what)));
        match assurance {
            Assurance::Confirmed if changes_people && deciding.has_a_key() => Err(Error::refused(
                "a change to the approvers or the Telegram settings needs the signature of someone who was listed before it",
                deciding.how_to_sign("config"),
            )),
            Assurance::Confirmed if lowers && was == Tier::Publish => Err(Error::refused(
                "only a signature lowers the tier PUBLISH",
                deciding.how_to_sign(&what),
            )),
            Assurance::Confirmed | Assurance::Verified => Ok(()),
            Assurance::Unverified if !deciding.is_empty() => refuse(format!(
                "an approver is listed, so only the word of {} counts",
                deciding.names()
            )),
            Assurance::Unverified if subjects.iter().any(decides) => {
                refuse("only a listed approver decides how to go on after a failed review".into())
            }
            Assurance::Unverified if lowers => {
                refuse(format!("only a listed approver lowers the tier {was}"))
            }
            Assurance::Unverified => {
                loosens().map_or(Ok(()), |how| refuse(format!("only a listed approver {how}")))
            }
        }
    }
}
