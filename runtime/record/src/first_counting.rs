//! The approvals as version 1 of the renderer listed them. This only renders such a report again:
//! no gate rests on it, and `verify` prints what counts today.

use std::collections::HashSet;

use dda_core::{ChunkSource, Result};

use crate::approval::{Approval, Proof, Subject};
use crate::approvers::Authority;
use crate::counting::config_in;
use crate::ledger::{Entry, Ledger};
use crate::state::State;

impl Ledger {
    /// It takes the signatures as checked.
    pub fn as_first_rendered(state: &State, objects: &dyn ChunkSource) -> Result<Self> {
        let (mut ledger, mut seen) = (Self::default(), HashSet::new());
        for (approval, covers) in &state.approvals {
            let Approval { subjects, proof, .. } = &approval.event;
            let brought = config_in(subjects, objects)?.as_ref().map(Authority::of);
            let first = brought.as_ref().filter(|_| ledger.authority.is_empty());
            let deciding = first.unwrap_or(&ledger.authority);
            let (signer, caveat) = match proof {
                Proof::Verified(signed) => (deciding.with_key(&signed.key), signed.caveat()),
                Proof::Confirmed { user_id, .. } => (
                    deciding.with_user_id(*user_id),
                    Some("a Telegram reply cannot be checked offline".into()),
                ),
                Proof::Unverified => {
                    (None, Some("anyone at this account could have given it".into()))
                }
            };
            let signer = signer.map(|approver| approver.name.clone());
            let tier_in = |subjects: &[Subject]| subjects.iter().find_map(Subject::as_tier);
            let signed = ledger.entries.iter().rev().filter(|entry| entry.signer.is_some());
            let signed = signed.filter_map(|entry| tier_in(&entry.approval.event.subjects)).next();
            let needs_no_signer = matches!(proof, Proof::Unverified)
                && brought.as_ref().is_none_or(|new| new == deciding)
                && tier_in(subjects).is_none_or(|tier| Some(tier) >= signed);
            let once = (approval.event.statement(&state.id).digest(), approval.event.assurance());
            if (signer.is_some() || needs_no_signer) && seen.insert(once) {
                let (approval, covers) = (approval.clone(), *covers);
                ledger.entries.push(Entry { approval, signer, covers, caveat });
                ledger.authority = brought.unwrap_or(ledger.authority);
            }
        }
        Ok(ledger)
    }
}
