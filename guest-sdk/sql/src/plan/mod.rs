//! A query as a tree of steps. Every step keeps the order of its rows, but for those that sort.

mod correlation;
mod expr;
mod filters;
mod grain;
mod joins;
mod steps;

use std::rc::Rc;

pub use correlation::{Answer, Correlated, Subquery};
pub use expr::{Expr, Form, Function};
pub use grain::Grain;
pub use steps::*;

use crate::data::{Id, Rows, Schema};
use crate::tables::Table;
use crate::types::Type;

#[derive(Clone)]
pub struct Plan {
    pub step: Step,
    pub inputs: Vec<Plan>,
    /// What it gives.
    pub columns: Schema,
}

impl Plan {
    /// The plan, and an expression for each column of the table.
    pub fn scan(table: Rc<Table>, kinds: impl IntoIterator<Item = Type>) -> (Self, Vec<Expr>) {
        let columns: Schema = kinds.into_iter().map(|kind| (Id::fresh(), kind)).collect();
        let exprs = columns.iter().map(|(id, kind)| Expr::column(*id, kind.clone())).collect();
        let step = Step::Scan(table, columns.keys().copied().collect());
        (Self { step, inputs: Vec::new(), columns }, exprs)
    }

    pub fn one_row() -> Self {
        Self::scan(Table::of_constants(Rows { count: 1, columns: Vec::new() }), []).0
    }

    /// A step that gives the columns of all its inputs, and its own.
    pub fn of(step: Step, inputs: Vec<Self>) -> Self {
        let mut columns = step.own_columns();
        if !matches!(step, Step::Group(_)) {
            columns.extend(inputs.iter().flat_map(|input| input.columns.clone()));
        }
        Self { step, inputs, columns }
    }

    pub fn then(self, step: Step) -> Self {
        Self::of(step, vec![self])
    }

    pub fn filter(self, conditions: Vec<Expr>) -> Self {
        if conditions.is_empty() { self } else { self.then(Step::Filter(conditions)) }
    }

    /// Gives these values, under these ids, and nothing else.
    pub fn project_as(self, ids: &[Id], exprs: impl IntoIterator<Item = Expr>) -> Self {
        let step = Step::Compute(ids.iter().copied().zip(exprs).collect());
        Self { columns: step.own_columns(), step, inputs: vec![self] }
    }

    /// As [`project_as`](Self::project_as), under new ids. Each expression becomes its column.
    pub fn project<'a>(self, exprs: impl IntoIterator<Item = &'a mut Expr>) -> Self {
        let (ids, exprs): (Vec<_>, Vec<_>) = exprs
            .into_iter()
            .map(|expr| {
                let id = Id::fresh();
                (id, std::mem::replace(expr, Expr::column(id, expr.kind.clone())))
            })
            .unzip();
        self.project_as(&ids, exprs)
    }

    /// Ready to run.
    pub fn finished(self) -> Self {
        let mut plan = filters::lower(self, Vec::new());
        plan.prune(&plan.columns.clone());
        plan
    }

    /// Drops all that `needed` does not rest on, so that a scan reads no more than it must.
    fn prune(&mut self, needed: &Schema) {
        if !matches!(self.step, Step::Recursion(_)) {
            self.columns.retain(|id, _| needed.contains_key(id));
        }
        match &mut self.step {
            Step::Compute(exprs) => exprs.retain(|(id, _)| needed.contains_key(id)),
            Step::Group(group) => group.calls.retain(|(id, _)| needed.contains_key(id)),
            Step::Window(window) => window.calls.retain(|(id, _)| needed.contains_key(id)),
            Step::Limit(Limit { skipped, most: Some(most), per: None }) => {
                self.inputs[0].sort_no_more_than(skipped.saturating_add(*most));
            }
            _ => {}
        }
        let mut needed = self.columns.clone();
        self.step.exprs().into_iter().for_each(|expr| expr.note_columns(&mut needed));
        self.inputs.iter_mut().for_each(|input| input.prune(&needed));
    }

    fn sort_no_more_than(&mut self, rows: u64) {
        match &mut self.step {
            Step::Sort(_, most) => *most = rows.try_into().ok(),
            Step::Compute(_) => self.inputs[0].sort_no_more_than(rows),
            _ => {}
        }
    }

    pub fn size(&self) -> usize {
        1 + self.inputs.iter().map(Self::size).sum::<usize>()
    }

    pub fn is_random(&mut self) -> bool {
        let draws = |part: &Expr| match &part.form {
            Form::Subquery(subquery) => subquery.is_random,
            form => matches!(form, Form::Random),
        };
        self.step.exprs().into_iter().any(|expr| expr.any(&mut { draws }))
            || self.inputs.iter_mut().any(Self::is_random)
    }

    /// Whether it reads rows that a step above it changes from one turn to the next.
    pub fn varies(&self) -> bool {
        self.reads_changing_rows(&mut Vec::new())
    }

    fn reads_changing_rows(&self, own: &mut Vec<Rc<Table>>) -> bool {
        match &self.step {
            Step::Scan(table, _) => {
                let is_own = own.iter().any(|own| Rc::ptr_eq(own, table));
                return matches!(**table, Table::Changing(_)) && !is_own;
            }
            Step::Recursion(recursion) => own.push(recursion.latest.clone()),
            _ => {}
        }
        self.inputs.iter().any(|input| input.reads_changing_rows(own))
    }

    /// A scan of its rows, which are computed once, when they are first needed.
    pub fn once(self) -> Self {
        let (columns, ids) = (self.columns.clone(), Vec::from_iter(self.columns.keys().copied()));
        let grains = self.grains_of(&ids);
        let table = Table::Once(Box::new(self.finished()), ids.clone(), Default::default(), grains);
        Self { step: Step::Scan(Rc::new(table), ids), inputs: Vec::new(), columns }
    }
}
