//! Operators, casts and scalar functions. Each takes the expressions that it was given, converts them
//! to the types that it works on, and gives an expression.

mod arithmetic;
pub mod calendar;
mod call;
mod cast;
mod choices;
mod compare;
mod dates;
mod formats;
mod math;
mod parse;
mod patterns;
mod regular;
mod rounding;
mod strings;

pub use arithmetic::fits_decimal;
pub use call::{Call, Entry, find, names};
pub use cast::{Target, cast, convert, implicitly, unite};
pub use choices::{case, field, field_at, row};
pub use compare::{
    Comparison, between, comparable, compare, compare_columns, equal, in_list, is_null, not, same,
};
pub use dates::{at_time_zone, interval_of};
pub use parse::{interval as parse_interval, moment as parse_moment};
pub use patterns::like;

use crate::failure::Result;
use crate::plan::Expr;

pub const ALL: [&[Entry<Expr>]; 8] = [
    arithmetic::ALL,
    choices::ALL,
    dates::ALL,
    formats::ALL,
    math::ALL,
    regular::ALL,
    rounding::ALL,
    strings::ALL,
];

/// Calls a function that the syntax stands for.
pub fn apply(name: &str, args: impl Into<Vec<Expr>>) -> Result<Expr> {
    find(&ALL, name, args.into()).expect("the syntax names only functions that exist")
}
