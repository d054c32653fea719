//! Runs a plan. Each step hands its batches, none of them empty, to the step above it.

mod evaluate;
mod frames;
mod group;
mod join;
mod keys;
mod nearest;
mod order_by;
mod passes;
mod series;
mod sets;
mod sort;
mod subquery;
mod window;

pub use join::Kept;
pub use subquery::Answers;

use crate::data::{Batch, Id, Rows, Schema, pieces};
use crate::failure::{Failure, Result};
use crate::plan::{Limit, Plan, Step};
use evaluate::passing;

pub enum Halt {
    /// A `LIMIT` above has all the rows that it wants.
    Enough,
    Failed(Failure),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

pub type Flow = Result<(), Halt>;
pub type Sink<'a> = &'a mut dyn FnMut(Batch) -> Flow;

impl Plan {
    pub fn for_each(&self, mut work: impl FnMut(Batch) -> Result<()>) -> Result<()> {
        self.until(|batch| work(batch).map(|()| false))
    }

    /// Runs it until `work` says that it has enough.
    fn until(&self, mut work: impl FnMut(Batch) -> Result<bool>) -> Result<()> {
        match self.run(&mut |batch| if work(batch)? { Err(Halt::Enough) } else { Ok(()) }) {
            Ok(()) | Err(Halt::Enough) => Ok(()),
            Err(Halt::Failed(failure)) => Err(failure),
        }
    }

    /// All its rows, as they come.
    pub fn rows(&self, ids: &[Id]) -> Result<Vec<Rows>> {
        let mut all = Vec::new();
        self.for_each(|batch| {
            all.push(batch.in_order(ids));
            Ok(())
        })?;
        Ok(all)
    }

    fn collect(&self) -> Result<Batch> {
        let mut all = Batch::empty(&self.columns);
        self.for_each(|batch| {
            all.extend(&batch);
            Ok(())
        })?;
        Ok(all)
    }

    fn run(&self, sink: Sink) -> Flow {
        let sink: Sink = &mut |batch: Batch| match batch.rows {
            0 => Ok(()),
            _ => sink(batch.only(&self.columns)),
        };
        match &self.step {
            Step::Scan(table, ids) => table.scan(ids, &self.columns, sink),
            Step::Series(series) => series::run(self, series, sink),
            Step::Filter(conditions) => self.inputs[0]
                .run(&mut |batch| sink(batch.keep(&passing(conditions, &batch)?, &self.columns))),
            Step::Compute(exprs) => self.inputs[0].run(&mut |mut batch| {
                let computed = exprs.iter().map(|(id, expr)| Ok((*id, expr.evaluate(&batch)?)));
                let computed = computed.collect::<Result<Vec<_>>>()?;
                batch.columns.extend(computed);
                sink(batch)
            }),
            Step::Group(group) => group::run(self, group, sink),
            Step::Window(window) => window::run(self, window, sink),
            Step::Sort(keys, most) => order_by::run(self, keys, *most, sink),
            Step::Limit(limit) => self.limit(limit, sink),
            Step::Distinct(keys) => sets::distinct(self, keys, sink),
            Step::Union => self.inputs.iter().try_for_each(|input| input.run(sink)),
            Step::Match(matching) => sets::matching(self, matching, sink),
            Step::Recursion(recursion) => sets::recursion(self, recursion, sink),
            Step::Join(join) => join::run(self, join, sink),
            Step::Nearest(nearest) => nearest::run(self, nearest, sink),
            Step::Lateral(lateral) => subquery::lateral(self, lateral, sink),
        }
    }

    fn limit(&self, limit: &Limit, sink: Sink) -> Flow {
        let wanted =
            limit.skipped..limit.most.map_or(u64::MAX, |n| n.saturating_add(limit.skipped));
        if wanted.is_empty() {
            return Ok(());
        }
        let (mut seen, mut is_full) = (vec![0], false);
        let flow = self.inputs[0].run(&mut |batch| {
            let owners = match &limit.per {
                Some(number) => number.evaluate(&batch)?.numbers(),
                None => vec![0; batch.rows],
            };
            let rows = (0..).zip(owners).filter(|&(_, owner)| {
                let owner = owner as usize;
                seen.resize(seen.len().max(owner + 1), 0);
                seen[owner] += 1;
                wanted.contains(&(seen[owner] - 1))
            });
            sink(batch.keep(&Vec::from_iter(rows.map(|(row, _)| row)), &self.columns))?;
            is_full = limit.per.is_none() && seen[0] >= wanted.end;
            if is_full { Err(Halt::Enough) } else { Ok(()) }
        });
        if is_full { Ok(()) } else { flow }
    }
}

/// Hands on any number of rows, a batch at a time.
pub fn in_batches(all: &Batch, columns: &Schema, sink: Sink) -> Flow {
    pieces(all.rows).try_for_each(|rows| sink(all.keep(&rows, columns)))
}
