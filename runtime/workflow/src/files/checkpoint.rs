//! Sparing `run` and `status` the reading of a long journal. Every other step reads all of it.

use dda_evidence::Workdir;
use dda_record::journal::Journal;
use dda_record::state::State;

/// Fewer runs are checked in a few milliseconds, so they are checked every time.
const LONG: usize = 500;

/// Leaves a checkpoint of the `state` in which this process has just left the analysis.
pub fn keep_checkpoint(workdir: &Workdir, state: &State) {
    keep(workdir, &workdir.last_written(), state);
}

pub(crate) fn keep(workdir: &Workdir, journal: &Journal, state: &State) {
    if state.count_runs(|_| true) >= LONG && state.is_at(journal) && state.receipts.is_empty() {
        workdir.keep_checkpoint(journal, &state.abridged());
    }
}
