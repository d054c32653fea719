//! Exact quantiles. Each holds all the values of its group.

use std::cmp::Ordering;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType::{self, Float64};
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::logical_expr::AggregateUDF;
use dda_guest::stats::quantile;

use super::fold::{Fold, Row};
use super::function::{Call, Chosen, aggregate};
use crate::types::{DURATION, Resolver, Wants, is_moment, timestamp_like};

const WITHIN_GROUP: &str = "(p) WITHIN GROUP (ORDER BY x)";

/// `percentile_cont(p) WITHIN GROUP (ORDER BY x)` arrives as `percentile_cont(x, p, descending)`.
pub fn all() -> Vec<Arc<AggregateUDF>> {
    vec![
        aggregate("median", "a number, a date or an interval", types(1, between_type), between),
        aggregate("quantile_cont", "(x, p)", types(2, between_type), between),
        aggregate("percentile_cont", WITHIN_GROUP, types(3, between_type), between),
        aggregate("quantile_disc", "(x, p)", types(2, |kind| Some(kind.clone())), among),
        aggregate("percentile_disc", WITHIN_GROUP, types(3, |kind| Some(kind.clone())), among),
    ]
}

fn types(count: usize, of_values: fn(&DataType) -> Option<DataType>) -> Resolver {
    Box::new(move |given| {
        let (values, rest) = given.split_first().filter(|_| given.len() == count)?;
        let values = of_values(values)?;
        let rest = [Wants::Number, Wants::Boolean].into_iter().zip(rest);
        let rest = rest.map(|(wants, given)| wants.convert(given));
        Some(([Some(values.clone())].into_iter().chain(rest).collect::<Option<_>>()?, values))
    })
}

/// The type that can hold what lies between two values.
fn between_type(kind: &DataType) -> Option<DataType> {
    match kind {
        DataType::Duration(_) => Some(DURATION),
        _ if is_moment(kind) => Some(timestamp_like(kind)),
        _ => Wants::Number.convert(kind),
    }
}

#[derive(Clone, Copy, Debug)]
struct Place {
    share: f64,
    descending: bool,
}

fn place(call: &Call) -> Result<Place> {
    let share = call.number_or(1, 0.5)?;
    if !(0.0..=1.0).contains(&share) {
        return plan_err!("`{}` needs a share from 0 to 1, not {share}", call.name);
    }
    Ok(Place { share, descending: call.constant(2)? == Some(&true.into()) })
}

fn between(call: &Call) -> Chosen {
    let Place { share, descending } = place(call)?;
    call.fold(Between {
        share: if descending { 1.0 - share } else { share },
        result: call.result(),
    })
}

fn among(call: &Call) -> Chosen {
    let (place, result) = (place(call)?, call.result());
    match result {
        Float64 => {
            call.fold(Among { place, result, order: f64::total_cmp, value: ScalarValue::from })
        }
        DataType::Int64 => {
            call.fold(Among { place, result, order: i64::cmp, value: ScalarValue::from })
        }
        _ => {
            let order =
                |a: &ScalarValue, b: &ScalarValue| a.partial_cmp(b).unwrap_or(Ordering::Equal);
            call.fold(Among { place, result, order, value: std::convert::identity })
        }
    }
}

/// Interpolates between the two nearest values.
#[derive(Clone, Debug)]
struct Between {
    share: f64,
    result: DataType,
}

impl Fold for Between {
    type Row = f64;
    type State = Vec<f64>;
    const GROWS: bool = true;

    #[inline]
    fn add(&self, values: &mut Vec<f64>, value: &f64) {
        values.push(*value);
    }

    fn merge(&self, values: &mut Vec<f64>, later: &Vec<f64>) {
        values.extend(later);
    }

    fn finish(&self, values: &mut Vec<f64>) -> Result<ScalarValue> {
        let value = (!values.is_empty()).then(|| quantile(values, self.share));
        match self.result {
            Float64 => Ok(value.into()),
            _ => {
                ScalarValue::Int64(value.map(|micros| micros.round() as i64)).cast_to(&self.result)
            }
        }
    }
}

/// Picks the first value that at least the share of all values do not come after.
#[derive(Clone, Debug)]
struct Among<R> {
    place: Place,
    result: DataType,
    order: fn(&R, &R) -> Ordering,
    value: fn(R) -> ScalarValue,
}

impl<R: Row> Fold for Among<R> {
    type Row = R;
    type State = Vec<R>;
    const GROWS: bool = true;

    #[inline]
    fn add(&self, values: &mut Vec<R>, value: &R) {
        values.push(value.clone());
    }

    fn merge(&self, values: &mut Vec<R>, later: &Vec<R>) {
        values.extend_from_slice(later);
    }

    fn finish(&self, values: &mut Vec<R>) -> Result<ScalarValue> {
        let (count, Place { share, descending }) = (values.len(), self.place);
        // Dividing is exact enough where multiplying is not: 100 * 0.07 is more than 7.
        let near = (count as f64 * share) as usize;
        let mut ranks = near.saturating_sub(1).max(1)..=count;
        let Some(rank) = ranks.find(|&rank| rank as f64 / count as f64 >= share) else {
            return (&self.result).try_into();
        };
        let index = if descending { count - rank } else { rank - 1 };
        Ok((self.value)(values.select_nth_unstable_by(index, self.order).1.clone()))
    }
}
