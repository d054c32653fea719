//! Estimates with their intervals and tests, computed by the same code as in a Rust variant.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Float64Array, StructArray};
use datafusion::arrow::datatypes::{DataType, Field, Fields};
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::logical_expr::AggregateUDF;
use dda_guest::stats::{Estimate, Summary, one_sample_t, proportion, two_proportions, welch_t};

use super::fold::Fold;
use super::function::{Call, aggregate};
use crate::types::Wants::{self, Boolean, Number};
use crate::types::taking;

const DEFAULT_LEVEL: f64 = 0.95;
pub const ESTIMATE_FIELDS: [&str; 7] =
    ["estimate", "ci_low", "ci_high", "p_value", "std_error", "statistic", "df"];

pub fn estimate_fields() -> Fields {
    ESTIMATE_FIELDS.iter().map(|name| Field::new(*name, DataType::Float64, true)).collect()
}

pub fn all() -> Vec<Arc<AggregateUDF>> {
    let types = |wants: &'static [Wants]| taking(wants, 1, DataType::Struct(estimate_fields()));
    let of_one = |name, usage, wants, method| {
        aggregate(name, usage, types(wants), move |call| {
            call.fold(OneGroup { method, level: level(call, 1)? })
        })
    };
    let of_two = |name, usage, wants, method| {
        aggregate(name, usage, types(wants), move |call| {
            call.fold(TwoGroups { method, level: level(call, 2)? })
        })
    };
    vec![
        of_one("mean_ci", "(number[, level])", &[Number, Number], Summary::mean_estimate),
        of_one("one_sample_t", "(number[, level])", &[Number, Number], |x| one_sample_t(x, 0.0)),
        of_one("proportion_ci", "(boolean[, level])", &[Boolean, Number], |x| proportion(x)),
        of_two(
            "welch_t",
            "(number, boolean that is true in the first group[, level])",
            &[Number, Boolean, Number],
            |first, second| welch_t(first, second),
        ),
        of_two(
            "two_proportions",
            "(boolean that is true for a success, boolean that is true in the first group[, level])",
            &[Boolean, Boolean, Number],
            |first, second| two_proportions(first, second),
        ),
    ]
}

fn level(call: &Call, index: usize) -> Result<f64> {
    match call.number_or(index, DEFAULT_LEVEL)? {
        level if level > 0.0 && level < 1.0 => Ok(level),
        level => {
            plan_err!("`{}` needs a level between 0 and 1, such as 0.99, not {level}", call.name)
        }
    }
}

/// What the data leave undefined is null.
fn to_struct(estimate: Estimate, level: f64) -> Result<ScalarValue> {
    let Estimate { estimate, ci_low, ci_high, p_value, std_error, statistic, df, .. } =
        estimate.at_level(level);
    let columns = [estimate, ci_low, ci_high, p_value, std_error, statistic, df].map(|value| {
        Arc::new(Float64Array::from(vec![(!value.is_nan()).then_some(value)])) as ArrayRef
    });
    Ok(ScalarValue::Struct(Arc::new(StructArray::try_new(
        estimate_fields(),
        columns.into(),
        None,
    )?)))
}

#[derive(Clone, Debug)]
struct OneGroup {
    method: fn(&Summary) -> Estimate,
    level: f64,
}

impl Fold for OneGroup {
    type Row = f64;
    type State = Summary;

    #[inline]
    fn add(&self, values: &mut Summary, value: &f64) {
        values.push(*value);
    }

    fn merge(&self, values: &mut Summary, later: &Summary) {
        values.merge(later);
    }

    fn finish(&self, values: &mut Summary) -> Result<ScalarValue> {
        to_struct((self.method)(values), self.level)
    }
}

#[derive(Clone, Debug)]
struct TwoGroups {
    method: fn(&Summary, &Summary) -> Estimate,
    level: f64,
}

impl Fold for TwoGroups {
    type Row = (f64, f64);
    type State = [Summary; 2];

    #[inline]
    fn add(&self, groups: &mut Self::State, &(value, is_first): &(f64, f64)) {
        groups[usize::from(is_first == 0.0)].push(value);
    }

    fn merge(&self, groups: &mut Self::State, later: &Self::State) {
        groups.iter_mut().zip(later).for_each(|(group, later)| group.merge(later));
    }

    fn finish(&self, [first, second]: &mut Self::State) -> Result<ScalarValue> {
        to_struct((self.method)(first, second), self.level)
    }
}
