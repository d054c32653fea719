//! Asking a git remote or a time-stamping authority to witness the journal.

use std::collections::BTreeSet;

use dda_core::{Error, ErrorKind, Hashed, IoContext, Progress, Result};
use dda_evidence::Workdir;
use dda_keys::Query;
use dda_record::chain::Chain;
use dda_record::event::Event;
use dda_record::state::State;
use dda_record::witness::{Testimony, Witness, Witnessed, Witnesses, stamped};

use crate::files::plan::read_config;
use crate::files::session::Session;

/// Has the journal's head witnessed by `given`, or else by the config's witnesses, or else by `origin`.
pub fn witness(
    workdir: &Workdir,
    given: Witnesses,
    progress: &dyn Progress,
) -> Result<Vec<Testimony>> {
    let mut witnesses =
        if given == Witnesses::default() { read_config(workdir)?.witnesses } else { given };
    if witnesses == Witnesses::default() {
        witnesses.remotes.push(workdir.default_remote().ok_or_else(|| {
            Error::input("there is no witness to ask", "add one with `git remote add origin URL`, or give --remote NAME or --authority URL")
        })?);
    }
    let mut testimonies = Vec::new();
    for url in &witnesses.authorities {
        progress.doing("asking for a timestamp");
        let journal = Session::open(workdir)?.writer.journal().clone();
        let query = Query::new(journal.head())?;
        let reply = Hashed::new(dda_review::post_timestamp_query(url, query.der())?);
        testimonies.push(stamped(&query.accept(reply.bytes())?));
        let by = Witness::Authority { timestamp: reply.digest() };
        Session::open(workdir)?
            .record(Event::Witness(Witnessed { head: journal.head(), by }), &[&reply])?;
    }
    for remote in &witnesses.remotes {
        progress.doing(&format!("pushing to {remote}"));
        let mut session = Session::open(workdir)?;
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

/// Holds the journal against the git repositories at `addresses`, which a reader gave.
pub fn ask_addresses(
    chain: &Chain,
    workdir: &Workdir,
    addresses: &[String],
) -> Result<Vec<Testimony>> {
    let testimonies = addresses.iter().map(|address| {
        // git runs in another folder.
        let folder = dunce::canonicalize(address).map(|it| it.to_string_lossy().into_owned());
        let found = folder.as_ref().unwrap_or(address);
        Ok(pushed(address, workdir.compare_with_address(found, &chain.journal)?))
    });
    testimonies.collect()
}

/// Asks `also`, the remotes that the record or the config name, and the one that `witness` uses
/// by default, since a record that was cut short may name none. Only this repository's own
/// remotes are asked, so a journal cannot send dda to an address of its choosing.
///
/// # Errors
/// If a remote holds events that this journal lacks, or others in their place.
pub fn ask_remotes(chain: &Chain, workdir: &Workdir, also: &[String]) -> Result<Vec<Testimony>> {
    let mut named = remotes_of(&chain.state);
    named.extend(read_config(workdir).into_iter().flat_map(|config| config.witnesses.remotes));
    named.extend(workdir.default_remote());
    // A clone knows the analyst's remote as `origin`.
    let here = |name: String| {
        if workdir.has_remote(&name) { name } else { workdir.default_remote().unwrap_or(name) }
    };
    let remotes: BTreeSet<_> = named.into_iter().map(here).chain(also.iter().cloned()).collect();
    let testimonies = remotes.iter().map(|remote| {
        let unchecked = |detail: String| Testimony {
            events: None,
            detail: format!("not checked: {detail}"),
            ..pushed(remote, 0)
        };
        match workdir.compare_with(remote, &chain.journal) {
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

/// [`ask_addresses`] for a bundle. git needs a repository to fetch into, so one is made if any is given.
pub fn ask_without_a_workdir(chain: &Chain, addresses: &[String]) -> Result<Vec<Testimony>> {
    if addresses.is_empty() {
        return Ok(Vec::new());
    }
    let folder = dda_scratch::Scratch::new().or_cannot("make a folder in", std::env::temp_dir())?;
    ask_addresses(chain, &Workdir::apart(folder.path())?, addresses)
}
