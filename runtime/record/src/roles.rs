//! Which runs stand for each planned variant, given corrections, its grid and the steps that it needs.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use dda_core::{Digest, Error, Result, Status};
use serde::{Deserialize, Serialize};

use crate::event;
use crate::event::{Params, Start, Summary};
use crate::grid::parameter_value;
use crate::report::Reported;
use crate::state::{Dated, Run, State};

/// A step may need all the cells of a grid with so many.
pub(crate) const MAX_NEEDED_CELLS: usize = 1000;

/// The variant in what a step needs: `grid`, all its cells as `grid/*`, or one as `grid/2`.
pub fn variant_of(needed: &str) -> &str {
    needed.split_once('/').map_or(needed, |(variant, _)| variant)
}

impl Summary {
    /// With each `grid/*` as its cells, up to one more than may be needed.
    pub fn each_cell(&self, needs: &[String]) -> Vec<String> {
        let each = needs.iter().flat_map(|needed| match needed.strip_suffix("/*") {
            Some(variant) => {
                let cells = self
                    .axes(variant)
                    .fold(1, |all: usize, (_, values)| all.saturating_mul(values.len()));
                (1..=cells.min(MAX_NEEDED_CELLS + 1))
                    .map(|number| format!("{variant}/{number}"))
                    .collect()
            }
            None => vec![needed.clone()],
        });
        each.collect()
    }

    /// The parameters of the run that is `needed`, which has the role of the planned variant `role`.
    pub fn needed_cell(&self, role: &str, needed: &str) -> Params {
        let number = needed.split_once('/').and_then(|(_, number)| number.parse::<usize>().ok());
        number.map_or_else(
            || self.primary_cell(role),
            |number| self.cell_at(role, number.saturating_sub(1)),
        )
    }

    /// The variants whose outputs the plan gives to `variant`.
    pub fn needs_of(&self, variant: &str) -> &[String] {
        self.needs.get(variant).map_or(&[], Vec::as_slice)
    }

    /// The planned variants, each after those that it needs. A spec with a cycle is never locked.
    fn in_order(&self) -> Vec<&str> {
        let mut order = Vec::new();
        while let Some(next) = self.variants.iter().find(|id| {
            !order.contains(&id.as_str())
                && self.needs_of(id).iter().all(|needed| order.contains(&variant_of(needed)))
        }) {
            order.push(next.as_str());
        }
        order
    }

    /// Whether the needs leave some variant with no place in the order.
    pub fn has_a_cycle(&self) -> bool {
        self.in_order().len() < self.variants.len()
    }
}

/// Kept up by the fold, so that a question about one variant does not go through every run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Roles {
    /// The places of each variant's runs among all.
    runs: BTreeMap<String, Vec<usize>>,
    /// The first planned variant that each correction named.
    corrected: BTreeMap<String, String>,
    /// Of each planned variant, in the order of their first runs.
    corrections: BTreeMap<String, Vec<String>>,
}

impl Roles {
    /// Finds the runs anew, once some have been left out.
    pub(crate) fn index(&mut self, runs: &[Run]) {
        self.runs.clear();
        runs.iter().enumerate().for_each(|(place, run)| self.add(place, &run.start));
    }

    pub(crate) fn add(&mut self, place: usize, Start { variant, supersedes, .. }: &Start) {
        self.runs.entry(variant.clone()).or_default().push(place);
        let Some(planned) = supersedes else { return };
        self.corrected.entry(variant.clone()).or_insert_with(|| planned.clone());
        let corrections = self.corrections.entry(planned.clone()).or_default();
        corrections.extend((!corrections.contains(variant)).then(|| variant.clone()));
    }
}

impl State {
    /// The planned variant that `variant` corrects, or else `variant`.
    pub fn role_of<'a>(&'a self, variant: &'a str) -> &'a str {
        self.roles.corrected.get(variant).map_or(variant, String::as_str)
    }

    /// The latest correction of `planned`, or else `planned`. Running an older one again does not
    /// give it the role back.
    pub fn holder_of<'a>(&'a self, planned: &'a str) -> &'a str {
        let latest = self.roles.corrections.get(planned).and_then(|all| all.last());
        latest.map_or(planned, String::as_str)
    }

    /// The runs of `variant` on `snapshot`, the latest first.
    fn runs_on<'a, 'v>(
        &'a self,
        variant: &'v str,
        snapshot: Digest,
    ) -> impl Iterator<Item = &'a Run> + use<'a, 'v> {
        let places = self.roles.runs.get(variant).into_iter().flatten().rev();
        places.map(|&place| &self.runs[place]).filter(move |run| run.start.snapshot == snapshot)
    }

    /// Those among them that are of its primary cell.
    pub fn primary_runs<'a, 'v>(
        &'a self,
        variant: &'v str,
        snapshot: Digest,
    ) -> impl Iterator<Item = &'a Run> + use<'a, 'v> {
        let primary =
            self.lock().map(|lock| lock.event.summary.primary_cell(self.role_of(variant)));
        let primary = primary.unwrap_or_default();
        self.runs_on(variant, snapshot).filter(move |run| run.start.params == primary)
    }

    /// The completed run of each cell of `variant`, or of its latest correction, the primary first.
    pub fn results_of(&self, variant: &str, snapshot: Digest) -> Vec<Option<&Run>> {
        let cells = self.lock().map(|lock| lock.event.summary.cells(self.role_of(variant)));
        let Some(cells) = cells else { return vec![None] };
        let by_cell = self.results_by_cell(variant, snapshot, |_| true);
        cells.iter().map(|cell| by_cell.get(cell).copied()).collect()
    }

    fn results_by_cell(
        &self,
        variant: &str,
        snapshot: Digest,
        is_wanted: impl Fn(&Params) -> bool,
    ) -> HashMap<&Params, &Run> {
        let Some(summary) = self.lock().map(|lock| &lock.event.summary) else {
            return HashMap::new();
        };
        let role = self.role_of(variant);
        let as_planned = |run: &Run| run.start.needs.len() == summary.needs_of(role).len();
        let mut by_cell = HashMap::<&Params, &Run>::new();
        for run in self.runs_on(self.holder_of(variant), snapshot) {
            if run.end.as_ref().is_some_and(|end| end.status == Status::Completed)
                && is_wanted(&run.start.params)
                && by_cell
                    .get(&run.start.params)
                    .is_none_or(|later| !as_planned(later) && as_planned(run))
            {
                by_cell.insert(&run.start.params, run);
            }
        }
        by_cell
    }

    /// The run whose figures are that variant's or that cell's, and whose outputs a step that needs it gets.
    pub fn result_of(&self, needed: &str, snapshot: Digest) -> Option<&Run> {
        let variant = variant_of(needed);
        let wanted = self.lock()?.event.summary.needed_cell(self.role_of(variant), needed);
        self.results_by_cell(variant, snapshot, |cell| *cell == wanted).into_values().next()
    }

    /// The variants in a planned role that have a cell without its result.
    pub fn still_to_run(&self) -> Vec<&str> {
        self.cells_to_run().into_iter().map(|(variant, _)| variant).collect()
    }

    /// The variants that hold a planned role, each after those that it needs, with the cells that have
    /// no result on the snapshot and the inputs in force. One that stopped at a limit has none yet.
    pub fn cells_to_run(&self) -> Vec<(&str, Vec<Params>)> {
        let Some((lock, snapshot)) = self.lock().and_then(|lock| Some((lock, lock.snapshot?)))
        else {
            return Vec::new();
        };
        let (summary, mut waiting) = (&lock.event.summary, Vec::new());
        // Of each step so far, unless it is about to be made again.
        let mut settled = BTreeMap::<&str, &Run>::new();
        let all_needed = BTreeSet::from_iter(summary.needs.values().flatten());
        for planned in summary.in_order() {
            let (holder, needs) = (self.holder_of(planned), summary.needs_of(planned));
            let is_result = |run: &&Run| {
                let at_limit = |end: &event::End| {
                    end.stop
                        .as_ref()
                        .is_some_and(|stop| stop.cause.limit(&run.start.limits).is_some())
                };
                let is_current = |needed: &String| {
                    let used = run.start.needs.get(needed).and_then(|id| self.find_run(id).ok());
                    used.zip(settled.get(needed.as_str())).is_some_and(|(used, current)| {
                        used.start.variant == current.start.variant
                            && used.outputs() == current.outputs()
                    })
                };
                run.result().is_some_and(|end| !at_limit(end))
                    && run.start.needs.len() == needs.len()
                    && needs.iter().all(is_current)
            };
            let results: Vec<_> = self.runs_on(holder, snapshot).filter(is_result).collect();
            let made: HashSet<_> = results.iter().map(|run| &run.start.params).collect();
            for needed in all_needed.iter().filter(|needed| variant_of(needed) == planned) {
                if made.contains(&summary.needed_cell(planned, needed)) {
                    settled
                        .extend(self.result_of(needed, snapshot).map(|run| (needed.as_str(), run)));
                }
            }
            let untallied = self.cells_beyond_tallies(&results, summary, planned);
            let cells: Vec<_> = untallied.filter(|cell| !made.contains(cell)).collect();
            waiting.extend((!cells.is_empty()).then_some((holder, cells)));
        }
        waiting
    }
}

impl State {
    /// As [`State::find_run`], or the latest run of a cell as a citation names it: `grid[days=7]`.
    pub fn find_cited(&self, id: &str) -> Result<&Run> {
        let Some((variant, given)) = id.strip_suffix(']').and_then(|id| id.split_once('[')) else {
            return self.find_run(id);
        };
        let given = given.split(',').map(|pair| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            (name.trim().to_owned(), parameter_value(value.trim()))
        });
        let (summary, holder) = (&self.require_lock()?.event.summary, self.holder_of(variant));
        let cell = summary.cell_with(self.role_of(variant), &given.collect());
        let found =
            self.runs.iter().rfind(|run| run.start.variant == holder && run.start.params == cell);
        found.ok_or_else(|| {
            Error::input(
                format!("`{variant}` has no run with those parameters"),
                "run `dda log` to see what was run",
            )
        })
    }

    /// The looks that have a result to compare a replay with.
    pub fn replayable(&self) -> Vec<&Run> {
        self.looks().filter(|run| run.result().is_some()).collect()
    }

    /// The latest, unless it was made in another clone.
    pub fn report_to_verify(&self) -> Option<&Dated<Reported>> {
        self.reports.last().filter(|_| self.report_covers.is_some())
    }
}
