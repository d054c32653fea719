//! Whether a result hands on rows of a source, or sums them up. Only a summary gives figures, as
//! those are committed.

use std::collections::BTreeMap;

use super::{Answer, Expr, Form, Plan, Step, WindowFunction};
use crate::data::Id;
use crate::tables::Table;

/// What a value tells of the data. One that is made of several has the greatest of their grains.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grain {
    #[default]
    Constant,
    /// A subquery's cell of a source. Beside an aggregate it is part of the summary, as a rate is.
    LookedUp,
    Summary,
    Row,
}

impl Grain {
    pub fn is_of_a_row(self) -> bool {
        matches!(self, Self::Row | Self::LookedUp)
    }
}

/// Of the columns of a plan.
#[derive(Default)]
pub struct Grains(BTreeMap<Id, Grain>);

impl Grains {
    pub fn column(&self, id: Id) -> Grain {
        self.0.get(&id).copied().unwrap_or_default()
    }

    pub fn of_all<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Grain {
        exprs.into_iter().map(|expr| self.of(expr)).max().unwrap_or_default()
    }

    fn of(&self, expr: &Expr) -> Grain {
        let args = self.of_all(&expr.args);
        match &expr.form {
            Form::Column(id) => self.column(*id),
            Form::Subquery(subquery) => match subquery.answer {
                Answer::Value(id) => match subquery.query.plan.grains().column(id) {
                    Grain::Summary => Grain::Summary,
                    inner => inner.min(Grain::LookedUp).max(args),
                },
                Answer::Exists | Answer::Has => Grain::Summary.max(args),
            },
            _ => args,
        }
    }

    /// The inputs of a union have the same ids.
    fn add(&mut self, columns: impl IntoIterator<Item = (Id, Grain)>) {
        for (id, grain) in columns {
            self.0.insert(id, self.column(id).max(grain));
        }
    }
}

impl Plan {
    pub fn grains(&self) -> Grains {
        let mut given = Grains::default();
        // The second side of INTERSECT and EXCEPT only chooses among the rows of the first.
        let sides = if matches!(self.step, Step::Match(_)) { 1 } else { self.inputs.len() };
        self.inputs[..sides].iter().for_each(|input| given.add(input.grains().0));
        let own: Vec<_> = match &self.step {
            Step::Scan(table, ids) => match &**table {
                Table::Stored(_) => ids.iter().map(|id| (*id, Grain::Row)).collect(),
                Table::Held(_, grains) | Table::Once(.., grains) => {
                    ids.iter().copied().zip(grains.iter().copied()).collect()
                }
                // Its values are counted where they come from.
                Table::Changing(_) => Vec::new(),
            },
            Step::Series(series) => vec![(series.id, given.of_all(&series.args))],
            Step::Compute(exprs) => exprs.iter().map(|(id, expr)| (*id, given.of(expr))).collect(),
            // Without an aggregate it is DISTINCT.
            Step::Group(group) if group.calls.is_empty() => {
                group.keys.iter().map(|(id, key)| (*id, given.of(key))).collect()
            }
            Step::Group(_) => {
                return Grains(self.columns.keys().map(|id| (*id, Grain::Summary)).collect());
            }
            Step::Window(window) => {
                use WindowFunction::{Lag, Last, Lead, Nth};
                let calls = window.calls.iter().map(|(id, call)| match call.function {
                    Lag | Lead | Nth | Last => (*id, given.of_all(&call.args)),
                    _ => (*id, Grain::Summary),
                });
                calls.collect()
            }
            // A later turn may move a value to any other column.
            Step::Recursion(recursion) => {
                let greatest = recursion.ids.iter().map(|id| given.column(*id)).max();
                recursion.ids.iter().map(|id| (*id, greatest.unwrap_or_default())).collect()
            }
            Step::Lateral(lateral) => {
                let args = given.of_all(&lateral.args);
                let own = |grain| if grain == Grain::Summary { grain } else { args.max(grain) };
                let columns = lateral.query.plan.grains().0.into_iter();
                columns.map(|(id, grain)| (id, own(grain))).collect()
            }
            _ => Vec::new(),
        };
        given.add(own);
        given.0.retain(|id, _| self.columns.contains_key(id));
        given
    }

    pub fn grains_of(&self, ids: &[Id]) -> Vec<Grain> {
        let grains = self.grains();
        ids.iter().map(|id| grains.column(*id)).collect()
    }
}
