//! A state that stays small however many runs there are: those that differ in little but their
//! parameters are only tallied. It serves to advise and to admit a run. No check rests on it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use dda_core::RunLabel;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::event::{Params, Summary};
use crate::state::{Run, State};

/// By the id of the run that stands for them.
pub(crate) type Tallies = BTreeMap<String, Tally>;

/// Runs that are left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    runs: usize,
    /// The [`key_of`] the parameters of each.
    cells: BTreeSet<u64>,
}

fn key_of_choice(name: &str, value: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    // The hash of a value leaves out whether a number is whole.
    (name, value, value.is_f64()).hash(&mut hasher);
    hasher.finish()
}

/// A sum, so that the keys of a grid's cells can be had without making the cells.
fn key_of(params: &Params) -> u64 {
    params.iter().map(|(name, value)| key_of_choice(name, value)).fold(0, u64::wrapping_add)
}

fn pair_of(run: &Run) -> (&String, &Params) {
    (&run.start.variant, &run.start.params)
}

impl State {
    /// Whether `runs` holds every run.
    pub fn is_whole(&self) -> bool {
        self.tallies.is_none()
    }

    /// The same, with only the first and the last of the runs that are alike. It gives the same
    /// counts, results and cells to run, until a lock, a join or a new correction.
    pub fn abridged(&self) -> Self {
        let needed: HashSet<_> =
            self.runs.iter().flat_map(|run| run.start.needs.values()).collect();
        let labelled: Vec<_> = self.runs.iter().map(|run| (run, self.run_label(run))).collect();
        let unexplained = labelled
            .iter()
            .filter(|(run, label)| *label == RunLabel::Exploratory && run.start.why.is_none());
        let unexplained: HashSet<_> = unexplained.map(|(run, _)| pair_of(run)).collect();

        let (mut primaries, mut kinds) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (run, label) in labelled {
            let (start, Some(end), Some(lock)) = (&run.start, &run.end, self.lock()) else {
                continue;
            };
            let first_cell = format!("{}/1", self.role_of(&start.variant));
            let is_wanted =
                lock.event.summary.needs.values().any(|needs| needs.contains(&first_cell));
            if is_wanted || needed.contains(&start.run) || unexplained.contains(&pair_of(run)) {
                continue;
            }
            let primary = primaries
                .entry(&start.variant)
                .or_insert_with(|| lock.event.summary.primary_cell(self.role_of(&start.variant)));
            let role = (&start.variant, &start.supersedes, &start.needs, start.params == *primary);
            let given = (start.lock, start.snapshot, start.source, start.module, start.engine);
            let cause = end.stop.as_ref().map(|stop| discriminant(&stop.cause));
            let outcome = (discriminant(&label), discriminant(&end.status), cause);
            kinds.entry((role, given, outcome)).or_default().push(run);
        }

        let (mut state, mut left_out) = (self.clone(), HashSet::new());
        let tallies = state.tallies.get_or_insert_default();
        for alike in kinds.values() {
            let [_, between @ .., last] = &alike[..] else { continue };
            for Run { start, .. } in between {
                let mut earlier = tallies.remove(&start.run).unwrap_or_default();
                let tally = tallies.entry(last.start.run.clone()).or_default();
                tally.runs += earlier.runs + 1;
                tally.cells.append(&mut earlier.cells);
                tally.cells.insert(key_of(&start.params));
                left_out.insert(&start.run);
            }
        }
        state.runs.retain(|run| !left_out.contains(&run.start.run));
        state.run_index = state.runs.iter().map(|run| run.start.run.clone()).zip(0..).collect();
        state.roles.index(&state.runs);
        state
    }

    fn tally_of(&self, run: &Run) -> Option<&Tally> {
        self.tallies.as_ref()?.get(&run.start.run)
    }

    /// How many runs are wanted, with those that are left out. `is_wanted` may ask for a run's
    /// variant, label and status.
    pub fn count_runs(&self, is_wanted: impl Fn(&Run) -> bool) -> usize {
        let wanted = self.runs.iter().filter(|run| is_wanted(run));
        wanted.map(|run| 1 + self.tally_of(run).map_or(0, |tally| tally.runs)).sum()
    }

    /// How many pairs of variant and parameters no run in `runs` has.
    pub(crate) fn tried_only_in_tallies(&self) -> usize {
        let mut tried = HashMap::<_, BTreeSet<u64>>::new();
        for (run, tally) in self.runs.iter().filter_map(|run| Some((run, self.tally_of(run)?))) {
            tried.entry(&run.start.variant).or_default().append(&mut tally.cells.clone());
        }
        for (variant, params) in self.runs.iter().map(pair_of) {
            if let Some(cells) = tried.get_mut(variant) {
                cells.remove(&key_of(params));
            }
        }
        tried.values().map(BTreeSet::len).sum()
    }

    /// The cells of `planned`, but for those in the tallies of `runs`.
    pub(crate) fn cells_beyond_tallies(
        &self,
        runs: &[&Run],
        summary: &Summary,
        planned: &str,
    ) -> impl Iterator<Item = Params> {
        let tallies = runs.iter().filter_map(|run| self.tally_of(run));
        let tallied: HashSet<u64> = tallies.flat_map(|tally| &tally.cells).copied().collect();
        let keys = summary.axes(planned).fold(vec![0_u64], |keys, (name, values)| {
            let choices: Vec<_> = values.iter().map(|value| key_of_choice(name, value)).collect();
            keys.iter().flat_map(|key| choices.iter().map(|it| key.wrapping_add(*it))).collect()
        });
        let open = keys.into_iter().enumerate().filter(move |(_, key)| !tallied.contains(key));
        open.map(move |(place, _)| summary.cell_at(planned, place))
    }
}
