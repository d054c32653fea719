//! Which run stands for each planned variant, given corrections and the steps that it needs.

use dda_core::{Digest, Status};

use crate::event::Summary;
use crate::state::{Run, State};

impl Summary {
    pub(crate) fn needs_of(&self, variant: &str) -> &[String] {
        self.needs.get(variant).map_or(&[], Vec::as_slice)
    }

    /// The planned variants, each after those that it needs. A spec with a cycle is never locked.
    fn in_order(&self) -> Vec<&str> {
        let mut order = Vec::new();
        while let Some(next) = self.variants.iter().find(|id| {
            !order.contains(&id.as_str())
                && self.needs_of(id).iter().all(|needed| order.contains(&needed.as_str()))
        }) {
            order.push(next.as_str());
        }
        order
    }

    pub(crate) fn has_a_cycle(&self) -> bool {
        self.in_order().len() < self.variants.len()
    }
}

impl State {
    /// The planned variant that `variant` corrects, or else `variant`.
    pub(crate) fn role_of<'a>(&'a self, variant: &'a str) -> &'a str {
        let own = self.runs.iter().filter(|run| run.start.variant == variant);
        own.filter_map(|run| run.start.supersedes.as_deref()).next().unwrap_or(variant)
    }

    /// The latest correction of `planned`, or else `planned`. Running an older one again does not
    /// give it the role back.
    pub fn holder_of<'a>(&'a self, planned: &'a str) -> &'a str {
        let mut corrections = Vec::new();
        for start in self.runs.iter().map(|run| &run.start) {
            if start.supersedes.as_deref() == Some(planned)
                && !corrections.contains(&&start.variant)
            {
                corrections.push(&start.variant);
            }
        }
        corrections.last().map_or(planned, |variant| variant)
    }

    /// The runs of `variant` without parameters on `snapshot`, the latest first.
    pub(crate) fn plain_runs<'a>(
        &'a self,
        variant: &'a str,
        snapshot: Digest,
    ) -> impl Iterator<Item = &'a Run> {
        self.runs.iter().rev().filter(move |run| {
            run.start.variant == variant
                && run.start.params.is_empty()
                && run.start.snapshot == snapshot
        })
    }

    /// The run whose outputs a step that needs `variant` gets.
    pub(crate) fn result_of<'a>(&'a self, variant: &'a str, snapshot: Digest) -> Option<&'a Run> {
        let completed =
            |run: &&Run| run.end.as_ref().is_some_and(|end| end.status == Status::Completed);
        let planned_needs =
            self.lock().map_or(0, |lock| lock.event.summary.needs_of(variant).len());
        let mut runs =
            self.plain_runs(self.holder_of(variant), snapshot).filter(completed).peekable();
        let latest = runs.peek().copied();
        runs.find(|run| run.start.needs.len() == planned_needs).or(latest)
    }

    /// The variants that hold a planned role and have no result on the snapshot and the inputs in
    /// force, each after those that it needs. One that stopped at a limit has no result yet.
    pub(crate) fn still_to_run(&self) -> Vec<&str> {
        let Some((lock, snapshot)) = self.lock().and_then(|lock| Some((lock, lock.snapshot?)))
        else {
            return Vec::new();
        };
        let mut waiting = Vec::new();
        for planned in lock.event.summary.in_order() {
            let needs = lock.event.summary.needs_of(planned);
            let is_result = |run: &Run| {
                let at_limit = |end: &crate::End| {
                    end.stop
                        .as_ref()
                        .is_some_and(|stop| stop.cause.limit(&run.start.limits).is_some())
                };
                let is_current = |needed: &String| {
                    let used = run.start.needs.get(needed).and_then(|id| self.find_run(id).ok());
                    !waiting.contains(&self.holder_of(needed))
                        && used.zip(self.result_of(needed, snapshot)).is_some_and(
                            |(used, current)| {
                                used.start.variant == current.start.variant
                                    && used.outputs() == current.outputs()
                            },
                        )
                };
                run.result().is_some_and(|end| !at_limit(end))
                    && run.start.needs.len() == needs.len()
                    && needs.iter().all(is_current)
            };
            if !self.plain_runs(self.holder_of(planned), snapshot).any(is_result) {
                waiting.push(self.holder_of(planned));
            }
        }
        waiting
    }
}
