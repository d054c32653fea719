//! Checking that the record is whole, and consistent with itself, without running anything.

use dda_core::{ChunkSource, Error, Result};
use dda_evidence::{Reading, Workdir};

use crate::approval::Ledger;
use crate::event::Summary;
use crate::plan::Plan;
use crate::state::State;
use crate::witness::{Testimony, testimonies};

pub struct Chain {
    pub reading: Reading,
    pub state: State,
    pub ledger: Ledger,
    /// Of the witnesses whose word is in the record itself.
    pub testimonies: Vec<Testimony>,
}

pub(crate) fn forged(what: String) -> Error {
    Error::altered(format!("the journal was altered: {what}"), "get a fresh clone of the analysis")
}

impl State {
    /// Checks every signature, and returns the approvals that count.
    pub(crate) fn check_signatures(&self, objects: &dyn ChunkSource) -> Result<Ledger> {
        self.reviews.iter().try_for_each(|review| review.check_signature(&self.id, objects))?;
        Ledger::of(self, objects)
    }
}

/// Checks the journal's chain, its anchors, every committed object and every signature.
///
/// # Errors
/// `Refused` if the journal is behind an anchor; `Altered` if anything was changed.
pub fn check_chain(workdir: &Workdir) -> Result<Chain> {
    let reading = workdir.read()?.sound()?;
    let state = State::fold(&reading.journal)?;
    for lock in &state.locks {
        let event = &lock.event;
        if event.lock != event.digest()
            || event.summary != Summary::of(&Plan::of(lock, workdir)?.spec)
        {
            return Err(forged(format!(
                "lock {} is not what its spec, config and snapshot give",
                lock.version
            )));
        }
    }
    if state.needs_unknown_run {
        return Err(forged("a run needs the output of one that did not come before it".into()));
    }
    for start in state.looks().map(|run| &run.start) {
        let lock = state.lock_named(start.lock);
        // Two clones may each have bound a lock's missing source, so only a complete lock pins it.
        let as_locked = lock.is_some_and(|lock| {
            lock.seed == start.seed
                && (lock.event.snapshot == start.snapshot || !lock.event.pending.is_empty())
        });
        if !as_locked || state.freeze_of(start).is_none() {
            return Err(forged(format!(
                "run {} does not have the seed, snapshot and code that were fixed for it",
                start.run
            )));
        }
    }
    let ledger = state.check_signatures(workdir)?;
    Ok(Chain { testimonies: testimonies(workdir, &state, &ledger)?, reading, state, ledger })
}
