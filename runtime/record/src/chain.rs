//! Checking that a journal is consistent with itself and its objects, without running anything.

use dda_core::{ChunkSource, Error, Result};

use crate::event::Summary;
use crate::journal::Journal;
use crate::ledger::Ledger;
use crate::plan::Plan;
use crate::shuffle::Design;
use crate::state::State;
use crate::witness::{Testimony, testimonies};

/// A journal that holds together, with what it folds to.
pub struct Chain {
    /// Its lines.
    pub journal: Journal,
    /// What they fold to.
    pub state: State,
    /// The approvals that count.
    pub ledger: Ledger,
    /// Of the witnesses whose word is in the record itself.
    pub testimonies: Vec<Testimony>,
}

/// The error for a journal that no honest dda would have written.
pub fn forged(what: String) -> Error {
    Error::altered(format!("the journal was altered: {what}"), "get a fresh clone of the analysis")
}

impl State {
    /// Checks every signature, and returns the approvals that count.
    pub fn check_signatures(&self, objects: &dyn ChunkSource) -> Result<Ledger> {
        self.reviews.iter().try_for_each(|review| review.check_signature(&self.id, objects))?;
        Ledger::of(self, objects)
    }
}

/// Checks that each lock is what its objects give, that each run had the seed, snapshot and code that
/// were fixed for it, and every signature and timestamp.
///
/// # Errors
/// `Altered` if any of that fails.
pub fn check(journal: Journal, objects: &dyn ChunkSource) -> Result<Chain> {
    let state = State::fold(&journal)?;
    for lock in &state.locks {
        let event = &lock.event;
        if event.lock != event.digest()
            || event.summary != Summary::of(&Plan::of(lock, objects)?.spec)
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
    state.check_receipts(objects)?;
    for test in state.own_tests() {
        Design::of(test, &state, objects)?.luck(&test.event, objects)?;
    }
    state.check_rounds(objects)?;
    let ledger = state.check_signatures(objects)?;
    Ok(Chain { testimonies: testimonies(objects, &state, &ledger)?, journal, state, ledger })
}
