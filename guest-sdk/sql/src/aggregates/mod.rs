//! Aggregate functions. Each is a [`fold::Fold`], and so works plain, grouped, with DISTINCT, with
//! ORDER BY and over any frame.

mod choices;
mod estimates;
mod fold;
pub mod models;
mod moments;
mod quantiles;
mod totals;

use std::ops::Range;
use std::rc::Rc;

pub use estimates::estimate_type;

use crate::data::Column;
use crate::failure::Result;
use crate::functions::{Call, Entry, find};
use crate::plan::{AggregateCall, Expr};
use crate::types::Type;

pub const ALL: [&[Entry<AggregateCall>]; 6] =
    [choices::ALL, estimates::ALL, models::ALL, moments::ALL, quantiles::ALL, totals::ALL];

/// `first`, `min` or `max`, which take any value.
pub fn of_one(name: &str, value: Expr) -> AggregateCall {
    find(&ALL, name, vec![value]).and_then(Result::ok).expect("it takes any value")
}

pub trait Aggregate {
    fn start(&self) -> Box<dyn States>;

    /// Its value for each frame of the `rows` rows of `args`.
    fn slide(
        &self,
        args: &[Column],
        rows: usize,
        frames: &[Range<u32>],
        kind: &Type,
    ) -> Result<Column>;
}

/// A state for each group.
pub trait States {
    /// `groups` has a number below `count` for each row.
    fn add(&mut self, groups: &[u32], count: usize, args: &[Column]);
    fn finish(&mut self, count: usize, kind: &Type) -> Result<Column>;
    /// Without what each state holds elsewhere, such as the values of a quantile.
    fn bytes(&self) -> usize;
}

impl Call<'_> {
    /// `args` are those that the fold reads; the constants among the call's are in the fold.
    fn fold(&self, args: &[Expr], kind: Type, fold: impl fold::Fold) -> Result<AggregateCall> {
        let constants = self.args[args.len().min(self.args.len())..].iter().map(Expr::value);
        Ok(AggregateCall {
            name: format!("{}{:?}", self.name, Vec::from_iter(constants)),
            aggregate: Rc::new(fold),
            kind,
            args: args.to_vec(),
            is_distinct: false,
            order: Vec::new(),
            filter: None,
        })
    }
}
