//! Estimates with their intervals and tests, computed by the same code as in a Rust variant.

use dda_guest::stats::{Estimate, Summary, one_sample_t, proportion, two_proportions, welch_t};

use super::fold::Fold;
use crate::data::Value;
use crate::failure::{Result, fail};
use crate::functions::{Call, Entry, cast};
use crate::plan::AggregateCall;
use crate::types::Type::{self, Boolean, Float};

const DEFAULT_LEVEL: f64 = 0.95;

pub const ALL: &[Entry<AggregateCall>] = &[
    ("mean_ci", "(number[, level])", |call| of_one(call, Float, Summary::mean_estimate)),
    ("one_sample_t", "(number[, level])", |call| of_one(call, Float, |x| one_sample_t(x, 0.0))),
    ("proportion_ci", "(boolean[, level])", |call| of_one(call, Boolean, |x| proportion(x))),
    ("welch_t", "(number, boolean that is true in the first group[, level])", |call| {
        of_two(call, Float, |first, second| welch_t(first, second))
    }),
    (
        "two_proportions",
        "(boolean that is true for a success, boolean that is true in the first group[, level])",
        |call| of_two(call, Boolean, |first, second| two_proportions(first, second)),
    ),
];

pub fn estimate_type() -> Type {
    let fields = ["estimate", "ci_low", "ci_high", "p_value", "std_error", "statistic", "df"];
    Type::Struct(fields.map(|name| (name.into(), Float)).into())
}

fn of_one(call: &Call, of: Type, method: fn(&Summary) -> Estimate) -> Result<AggregateCall> {
    let values = cast(call.taking(&[of, Float], 1)?.remove(0), &Float)?;
    call.fold(&[values], estimate_type(), OneGroup { method, level: level(call, 1)? })
}

fn of_two(
    call: &Call,
    of: Type,
    method: fn(&Summary, &Summary) -> Estimate,
) -> Result<AggregateCall> {
    let args = call.taking(&[of, Boolean, Float], 1)?;
    let args = [cast(args[0].clone(), &Float)?, args[1].clone()];
    call.fold(&args, estimate_type(), TwoGroups { method, level: level(call, 2)? })
}

fn level(call: &Call, index: usize) -> Result<f64> {
    match if index < call.args.len() { call.constant_number(index)? } else { DEFAULT_LEVEL } {
        level if level > 0.0 && level < 1.0 => Ok(level),
        level => fail!("`{}` needs a level between 0 and 1, such as 0.99, not {level}", call.name),
    }
}

/// What the data leave undefined is null.
fn to_struct(estimate: Estimate, level: f64) -> Value<'static> {
    let Estimate { estimate, ci_low, ci_high, p_value, std_error, statistic, df, .. } =
        estimate.at_level(level);
    let fields = [estimate, ci_low, ci_high, p_value, std_error, statistic, df];
    Value::Struct(fields.map(|value| (!value.is_nan()).then_some(value).into()).into())
}

#[derive(Clone)]
struct OneGroup {
    method: fn(&Summary) -> Estimate,
    level: f64,
}

impl Fold for OneGroup {
    type Row<'a> = f64;
    type State = Summary;

    #[inline]
    fn add(&self, values: &mut Summary, value: &f64) {
        values.push(*value);
    }

    fn merge(&self, values: &mut Summary, later: &Summary) {
        values.merge(later);
    }

    fn finish(&self, values: &mut Summary) -> Result<Value<'static>> {
        Ok(to_struct((self.method)(values), self.level))
    }
}

#[derive(Clone)]
struct TwoGroups {
    method: fn(&Summary, &Summary) -> Estimate,
    level: f64,
}

impl Fold for TwoGroups {
    type Row<'a> = (f64, bool);
    type State = [Summary; 2];

    #[inline]
    fn add(&self, groups: &mut Self::State, &(value, is_first): &(f64, bool)) {
        groups[usize::from(!is_first)].push(value);
    }

    fn merge(&self, groups: &mut Self::State, later: &Self::State) {
        groups.iter_mut().zip(later).for_each(|(group, later)| group.merge(later));
    }

    fn finish(&self, [first, second]: &mut Self::State) -> Result<Value<'static>> {
        Ok(to_struct((self.method)(first, second), self.level))
    }
}
