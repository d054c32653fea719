//! Who vouches for the journal from outside the account.

use dda_core::{ChunkSource, Digest, Result};
use dda_signing::timestamp;
use serde::{Deserialize, Serialize};

use crate::approval::Assurance;
use crate::chain::forged;
use crate::ledger::Ledger;
use crate::state::State;

/// The config's `witnesses`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Witnesses {
    /// Names of git remotes.
    pub remotes: Vec<String>,
    /// URLs of RFC 3161 authorities.
    pub authorities: Vec<String>,
}

/// A head of the journal was given to a witness.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Witnessed {
    /// It stands for every line up to it.
    pub head: Digest,
    /// Who holds it.
    #[serde(flatten)]
    pub by: Witness,
}

/// Someone outside the account who holds a head.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Witness {
    /// A git remote that it was pushed to.
    Remote {
        /// Its name in the analyst's clone.
        remote: String,
    },
    /// The authority's whole reply, as an object.
    Authority {
        /// Its RFC 3161 reply.
        timestamp: Digest,
    },
}

/// What one witness vouches for.
#[derive(Debug, Serialize)]
pub struct Testimony {
    /// Who, such as `the remote origin`.
    pub witness: String,
    /// How many events from the start; `None` if it could not be checked.
    pub events: Option<u64>,
    /// What it showed, or why it could not be checked.
    pub detail: String,
}

/// Ends the detail of a timestamp.
pub const NOT_COUNTED: &str = "; anyone can make one, so it is not counted as a witness";

/// What a timestamp says. It vouches for no event, as nothing here knows whom the reader trusts.
pub fn stamped(stamp: &timestamp::Stamp) -> Testimony {
    let detail = format!(
        "at {}, with the certificate of SHA-256 {}, whose issuer is not checked{NOT_COUNTED}",
        stamp.time, stamp.certificate
    );
    Testimony { witness: format!("the authority {}", stamp.authority), events: None, detail }
}

/// The witnesses whose word is in the record itself: timestamps, and signed approvals.
///
/// # Errors
/// `Altered` if a timestamp is not for this journal.
pub fn testimonies(
    objects: &dyn ChunkSource,
    state: &State,
    ledger: &Ledger,
) -> Result<Vec<Testimony>> {
    let mut testimonies = Vec::new();
    for (witnessed, covers) in &state.witnesses {
        let Witness::Authority { timestamp } = witnessed.event.by else { continue };
        let stamp = timestamp::check(objects.fetch(timestamp)?.bytes(), witnessed.event.head);
        let stamp =
            stamp.ok().filter(|_| covers.is_some() || witnessed.joined).ok_or_else(|| {
                forged(format!(
                    "the timestamp in line {} was not given for this record",
                    witnessed.seq + 1
                ))
            })?;
        testimonies.push(stamped(&stamp));
    }
    let signed = ledger
        .entries
        .iter()
        .filter(|entry| entry.assurance() == Assurance::Verified && entry.covers.is_some());
    testimonies.extend(signed.max_by_key(|entry| entry.covers).map(|entry| Testimony {
        witness: format!("the signature of {}", entry.signer.as_deref().unwrap_or_default()),
        events: entry.covers.map(|seq| seq + 1),
        detail: entry.caveat().unwrap_or("it holds".into()),
    }));
    Ok(testimonies)
}
