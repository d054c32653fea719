//! What each step of a plan does.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Correlated, Expr};
use crate::aggregates::Aggregate;
use crate::data::{Id, Schema};
use crate::functions::Comparison;
use crate::run::Kept;
use crate::tables::Table;
use crate::types::Type;

#[derive(Clone)]
pub enum Step {
    /// With an id for each column of the table.
    Scan(Rc<Table>, Vec<Id>),
    /// A row for each value of a series, for each row.
    Series(Series),
    Filter(Vec<Expr>),
    Compute(Vec<(Id, Expr)>),
    Group(Group),
    Window(Window),
    /// With how many rows are wanted, if not all.
    Sort(Vec<SortKey>, Option<usize>),
    Limit(Limit),
    /// The first row for each value of these.
    Distinct(Vec<Expr>),
    /// The rows of each input in turn. All have the same ids, as for the next two.
    Union,
    Match(Match),
    /// The first input, and then the second on the latest rows until it gives none.
    Recursion(Recursion),
    Join(Join),
    Nearest(Nearest),
    Lateral(Lateral),
}

#[derive(Clone)]
pub struct Series {
    pub id: Id,
    /// Start, end and step.
    pub args: [Expr; 3],
    pub has_end: bool,
}

#[derive(Clone)]
pub struct Group {
    pub keys: Vec<(Id, Expr)>,
    /// The keys of each grouping set, by their places.
    pub sets: Vec<Vec<usize>>,
    /// The column that has the place of a row's set.
    pub set: Id,
    pub calls: Vec<(Id, AggregateCall)>,
    /// In a correlated subquery, its outer rows, by whose number the last key goes.
    pub outer: Option<Rc<Table>>,
}

#[derive(Clone)]
pub struct AggregateCall {
    pub name: String,
    pub aggregate: Rc<dyn Aggregate>,
    pub kind: Type,
    pub args: Vec<Expr>,
    pub is_distinct: bool,
    pub order: Vec<SortKey>,
    pub filter: Option<Expr>,
}

#[derive(Clone, PartialEq)]
pub struct SortKey {
    pub expr: Expr,
    pub direction: Direction,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Direction {
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Clone)]
pub struct Window {
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub calls: Vec<(Id, WindowCall)>,
}

#[derive(Clone)]
pub struct WindowCall {
    pub function: WindowFunction,
    pub kind: Type,
    pub args: Vec<Expr>,
    pub skips_nulls: bool,
    pub frame: [Bound; 2],
}

#[derive(Clone)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile,
    /// Of a value, an offset and a default.
    Lag,
    Lead,
    /// Of a value and its place in the frame.
    Nth,
    Last,
    Aggregate(Box<AggregateCall>),
}

/// Where a frame begins or ends. `back` is `PRECEDING`.
#[derive(Clone)]
pub enum Bound {
    Unbounded,
    Rows {
        offset: Expr,
        back: bool,
    },
    Groups {
        offset: Expr,
        back: bool,
    },
    /// Where the sort key, in the type of `edge`, reaches that.
    Range {
        key: Expr,
        edge: Expr,
        back: bool,
    },
}

#[derive(Clone)]
pub struct Limit {
    pub skipped: u64,
    pub most: Option<u64>,
    /// In a correlated subquery, the number of the outer row.
    pub per: Option<Expr>,
}

/// `INTERSECT` and `EXCEPT`: the rows of the first input that the second has, or lacks.
#[derive(Clone)]
pub struct Match {
    pub keys: Vec<Expr>,
    pub keeps_shared: bool,
    /// With `ALL`, a row of the second answers for one copy only.
    pub counts_copies: bool,
}

#[derive(Clone)]
pub struct Recursion {
    pub latest: Rc<Table>,
    pub ids: Vec<Id>,
    pub is_distinct: bool,
}

#[derive(Clone, Default)]
pub struct Join {
    /// For each input, whether its rows without a partner stay.
    pub keeps: [bool; 2],
    /// What must be equal, an expression of each input.
    pub keys: Vec<[Expr; 2]>,
    pub conditions: Vec<Expr>,
    /// A guess of how many it gives.
    pub rows: Option<u64>,
    pub kept: Fresh<Kept>,
}

/// `ASOF JOIN`. Each pair has an expression of each input.
#[derive(Clone)]
pub struct Nearest {
    pub keys: Vec<[Expr; 2]>,
    /// How the places of partners compare.
    pub comparison: Comparison,
    pub places: [Expr; 2],
    pub keeps_all: bool,
}

#[derive(Clone)]
pub struct Lateral {
    pub query: Rc<Correlated>,
    pub args: Vec<Expr>,
    pub keeps_all: bool,
}

/// What a step remembers while it runs. A copy of the step starts without it.
#[derive(Default)]
pub struct Fresh<T>(pub RefCell<T>);

impl<T: Default> Clone for Fresh<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Step {
    pub fn own_columns(&self) -> Schema {
        let computed = |(id, expr): &(Id, Expr)| (*id, expr.kind.clone());
        match self {
            Self::Series(series) => [(series.id, series.args[0].kind.clone())].into(),
            Self::Compute(exprs) => exprs.iter().map(computed).collect(),
            Self::Group(group) => {
                let calls = group.calls.iter().map(|(id, call)| (*id, call.kind.clone()));
                let keys = group.keys.iter().map(computed);
                keys.chain(calls).chain([(group.set, Type::Integer)]).collect()
            }
            Self::Window(window) => {
                window.calls.iter().map(|(id, call)| (*id, call.kind.clone())).collect()
            }
            Self::Lateral(lateral) => lateral.query.plan.columns.clone(),
            _ => Schema::new(),
        }
    }

    pub fn exprs(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Scan(..) | Self::Union | Self::Recursion(_) => Vec::new(),
            Self::Series(series) => series.args.iter_mut().collect(),
            Self::Filter(exprs)
            | Self::Distinct(exprs)
            | Self::Match(Match { keys: exprs, .. })
            | Self::Lateral(Lateral { args: exprs, .. }) => exprs.iter_mut().collect(),
            Self::Compute(exprs) => exprs.iter_mut().map(|(_, expr)| expr).collect(),
            Self::Group(group) => {
                let calls = group.calls.iter_mut().flat_map(|(_, call)| call.exprs());
                group.keys.iter_mut().map(|(_, key)| key).chain(calls).collect()
            }
            Self::Window(window) => window.exprs(),
            Self::Sort(keys, _) => keys.iter_mut().map(|key| &mut key.expr).collect(),
            Self::Limit(limit) => limit.per.iter_mut().collect(),
            Self::Nearest(join) => join.keys.iter_mut().flatten().chain(&mut join.places).collect(),
            Self::Join(join) => {
                join.keys.iter_mut().flatten().chain(&mut join.conditions).collect()
            }
        }
    }
}

impl AggregateCall {
    pub fn exprs(&mut self) -> impl Iterator<Item = &mut Expr> {
        let order = self.order.iter_mut().map(|key| &mut key.expr);
        self.args.iter_mut().chain(order).chain(&mut self.filter)
    }
}

impl PartialEq for AggregateCall {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.args, self.is_distinct) == (&other.name, &other.args, other.is_distinct)
            && (&self.order, &self.filter) == (&other.order, &other.filter)
    }
}

impl Window {
    pub fn exprs(&mut self) -> Vec<&mut Expr> {
        let order = self.order.iter_mut().map(|key| &mut key.expr);
        let mut exprs: Vec<_> = self.partition.iter_mut().chain(order).collect();
        for (_, call) in &mut self.calls {
            exprs.extend(&mut call.args);
            if let WindowFunction::Aggregate(call) = &mut call.function {
                exprs.extend(call.exprs());
            }
            for bound in &mut call.frame {
                match bound {
                    Bound::Unbounded => {}
                    Bound::Rows { offset, .. } | Bound::Groups { offset, .. } => exprs.push(offset),
                    Bound::Range { key, edge, .. } => exprs.extend([key, edge]),
                }
            }
        }
        exprs
    }
}
