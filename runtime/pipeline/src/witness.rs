//! Witnesses outside the account: a git remote, a time-stamping authority, and every signed approval.

use std::collections::BTreeSet;

use dda_core::{Digest, Error, ErrorKind, Hashed, Progress, Result};
use dda_evidence::Workdir;
use dda_keys::Query;
use dda_signing::timestamp;
use serde::{Deserialize, Serialize};

use crate::Notes;
use crate::approval::{Assurance, Ledger};
use crate::config::Config;
use crate::event::Event;
use crate::record::{Chain, forged};
use crate::session::Session;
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Witnessed {
    pub head: Digest,
    #[serde(flatten)]
    pub by: Witness,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Witness {
    Remote {
        remote: String,
    },
    /// The authority's whole reply, as an object.
    Authority {
        timestamp: Digest,
    },
}

/// What one witness vouches for.
#[derive(Debug, Serialize)]
pub struct Testimony {
    pub witness: String,
    /// How many events from the start; `None` if it could not be checked.
    pub events: Option<u64>,
    pub detail: String,
}

/// Has the journal's head witnessed by `given`, or else by the config's witnesses, or else by `origin`.
pub fn witness(
    workdir: &Workdir,
    given: Witnesses,
    progress: &dyn Progress,
    notes: &mut Notes,
) -> Result<Vec<Testimony>> {
    let mut witnesses =
        if given == Witnesses::default() { Config::read(workdir)?.witnesses } else { given };
    if witnesses == Witnesses::default() {
        witnesses.remotes.push(workdir.default_remote().ok_or_else(|| {
            Error::input("there is no witness to ask", "add one with `git remote add origin URL`, or give --remote NAME or --authority URL")
        })?);
    }
    let mut testimonies = Vec::new();
    for url in &witnesses.authorities {
        progress.doing("asking for a timestamp");
        let journal = Session::open(workdir, notes)?.writer.journal().clone();
        let query = Query::new(journal.head())?;
        let reply = Hashed::new(dda_review::post_timestamp_query(url, query.der())?);
        testimonies
            .push(stamped(&query.accept(reply.bytes())?, Some(journal.lines().len() as u64)));
        let by = Witness::Authority { timestamp: reply.digest() };
        Session::open(workdir, notes)?
            .record(Event::Witness(Witnessed { head: journal.head(), by }), &[&reply])?;
    }
    for remote in &witnesses.remotes {
        progress.doing(&format!("pushing to {remote}"));
        let mut session = Session::open(workdir, notes)?;
        let journal = session.writer.journal().clone();
        workdir.push_to(remote, &journal)?;
        let is_news = journal.lines().last().is_none_or(|last| last.kind != "witness")
            || !remotes_of(&session.state).contains(remote);
        if is_news {
            let by = Witness::Remote { remote: remote.clone() };
            session.record(Event::Witness(Witnessed { head: journal.head(), by }), &[])?;
            // So that a clone of the remote knows it for a witness too.
            workdir.push_to(remote, session.writer.journal())?;
        }
        testimonies.push(pushed(remote, session.writer.journal().lines().len()));
    }
    Ok(testimonies)
}

fn stamped(stamp: &timestamp::Stamp, events: Option<u64>) -> Testimony {
    let detail = format!(
        "at {}, with the certificate of SHA-256 {}, whose issuer is not checked",
        stamp.time, stamp.certificate
    );
    Testimony { witness: format!("the authority {}", stamp.authority), events, detail }
}

fn pushed(remote: &str, events: usize) -> Testimony {
    Testimony {
        witness: format!("the remote {remote}"),
        events: Some(events as u64),
        detail: "its copy agrees".into(),
    }
}

fn remotes_of(state: &State) -> BTreeSet<String> {
    let remotes = state.witnesses.iter().filter_map(|(witnessed, _)| match &witnessed.event.by {
        Witness::Remote { remote } => Some(remote.clone()),
        Witness::Authority { .. } => None,
    });
    remotes.collect()
}

/// The witnesses whose word is in the record itself: timestamps, and signed approvals.
///
/// # Errors
/// `Altered` if a timestamp is not for this journal.
pub(crate) fn testimonies(
    workdir: &Workdir,
    state: &State,
    ledger: &Ledger,
) -> Result<Vec<Testimony>> {
    let mut testimonies = Vec::new();
    for (witnessed, covers) in &state.witnesses {
        let Witness::Authority { timestamp } = witnessed.event.by else { continue };
        let stamp = timestamp::check(workdir.object(timestamp)?.bytes(), witnessed.event.head);
        let stamp =
            stamp.ok().filter(|_| covers.is_some() || witnessed.joined).ok_or_else(|| {
                forged(format!(
                    "the timestamp in line {} was not given for this record",
                    witnessed.seq + 1
                ))
            })?;
        testimonies.push(stamped(&stamp, covers.map(|seq| seq + 1)));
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

impl Chain {
    /// Holds the journal against the git repositories at `addresses`, which a reader gave.
    pub fn ask_addresses(&self, workdir: &Workdir, addresses: &[String]) -> Result<Vec<Testimony>> {
        let testimonies = addresses.iter().map(|address| {
            // git runs in another folder.
            let folder = dunce::canonicalize(address).map(|it| it.to_string_lossy().into_owned());
            let found = folder.as_ref().unwrap_or(address);
            Ok(pushed(address, workdir.compare_with_address(found, &self.reading.journal)?))
        });
        testimonies.collect()
    }

    /// Asks `also`, the remotes that the record or the config name, and the one that `witness` uses
    /// by default, since a record that was cut short may name none. Only this repository's own
    /// remotes are asked, so a journal cannot send dda to an address of its choosing.
    ///
    /// # Errors
    /// If a remote holds events that this journal lacks, or others in their place.
    pub fn ask_remotes(&self, workdir: &Workdir, also: &[String]) -> Result<Vec<Testimony>> {
        let mut named = remotes_of(&self.state);
        named.extend(Config::read(workdir).into_iter().flat_map(|config| config.witnesses.remotes));
        named.extend(workdir.default_remote());
        // A clone knows the analyst's remote as `origin`.
        let here = |name: String| {
            if workdir.has_remote(&name) { name } else { workdir.default_remote().unwrap_or(name) }
        };
        let remotes: BTreeSet<_> =
            named.into_iter().map(here).chain(also.iter().cloned()).collect();
        let testimonies = remotes.iter().map(|remote| {
            let unchecked = |detail: String| Testimony {
                events: None,
                detail: format!("not checked: {detail}"),
                ..pushed(remote, 0)
            };
            match workdir.compare_with(remote, &self.reading.journal) {
                Ok(Some(events)) => Ok(pushed(remote, events)),
                Ok(None) => Ok(unchecked("it does not hold this analysis".into())),
                Err(error) if error.kind == ErrorKind::Input && !also.contains(remote) => {
                    Ok(unchecked(error.cause))
                }
                Err(error) => Err(error),
            }
        });
        testimonies.collect()
    }
}
