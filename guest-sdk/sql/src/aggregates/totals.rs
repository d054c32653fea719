//! `sum`, `avg` and `count_if`. Exact values are added in 128 bits, and the result is checked.

use std::marker::PhantomData;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType::{self, Boolean, Decimal128, Float64, Int64};
use datafusion::common::{Result, ScalarValue, exec_datafusion_err};
use datafusion::logical_expr::AggregateUDF;

use super::fold::{Fold, Row};
use super::function::{Call, Chosen, aggregate};
use crate::types::{DURATION, MAX_DIGITS, Resolved, Wants, taking};

/// Independent running sums, which the processor can advance at once.
const LANES: usize = 8;
const DECIMAL_LIMIT: u128 = 10_u128.pow(MAX_DIGITS as u32);

pub fn all() -> Vec<Arc<AggregateUDF>> {
    const USAGE: &str = "a number, a boolean or an interval";
    let mean_types = |given: &[DataType]| {
        let (input, sum) = sum_types(given)?;
        Some((input, if sum == DURATION { DURATION } else { Float64 }))
    };
    vec![
        aggregate("sum", USAGE, Box::new(sum_types), |call| choose(call, false)),
        aggregate("avg", USAGE, Box::new(mean_types), |call| choose(call, true)),
        aggregate("count_if", "a boolean", taking(&[Wants::Boolean], 0, Int64), |call| {
            choose(call, false)
        }),
    ]
}

fn sum_types(given: &[DataType]) -> Option<Resolved> {
    let (input, sum) = match given {
        [kind @ Decimal128(_, scale)] => (kind.clone(), Decimal128(MAX_DIGITS, *scale)),
        [DataType::Duration(_)] => (DURATION, DURATION),
        [kind] if kind.is_floating() => (Float64, Float64),
        [kind] if kind.is_integer() || kind.is_null() || kind == &Boolean => (Int64, Int64),
        _ => return None,
    };
    Some((vec![input], sum))
}

fn choose(call: &Call, is_mean: bool) -> Chosen {
    let (name, result) = (call.name, call.result());
    match *call.input() {
        Float64 => call.fold(FloatTotal { is_mean }),
        Decimal128(_, scale) => {
            call.fold(ExactTotal::<i128> { name, is_mean, scale, result, row: PhantomData })
        }
        _ => call.fold(ExactTotal::<i64> { name, is_mean, scale: 0, result, row: PhantomData }),
    }
}

#[derive(Clone, Debug)]
struct FloatTotal {
    is_mean: bool,
}

impl Fold for FloatTotal {
    type Row = f64;
    type State = (f64, u64);

    #[inline]
    fn add(&self, state: &mut Self::State, value: &f64) {
        self.merge(state, &(*value, 1));
    }

    fn add_all(&self, state: &mut Self::State, values: &[f64]) {
        let (rows, rest) = values.as_chunks::<LANES>();
        let mut lanes = [0.0; LANES];
        for row in rows {
            lanes = std::array::from_fn(|lane| lanes[lane] + row[lane]);
        }
        self.merge(state, &(lanes.iter().chain(rest).sum(), values.len() as u64));
    }

    #[inline]
    fn merge(&self, (sum, count): &mut Self::State, later: &Self::State) {
        *sum += later.0;
        *count += later.1;
    }

    fn finish(&self, &mut (sum, count): &mut Self::State) -> Result<ScalarValue> {
        Ok((count > 0).then(|| if self.is_mean { sum / count as f64 } else { sum }).into())
    }
}

#[derive(Clone, Debug)]
struct ExactTotal<R> {
    name: &'static str,
    is_mean: bool,
    scale: i8,
    result: DataType,
    row: PhantomData<R>,
}

#[derive(Clone, Debug, Default)]
struct ExactState {
    sum: i128,
    count: u64,
    overflowed: bool,
}

impl<R: Row + Copy + Into<i128>> Fold for ExactTotal<R> {
    type Row = R;
    type State = ExactState;

    #[inline]
    fn add(&self, state: &mut ExactState, value: &R) {
        self.merge(state, &ExactState { sum: (*value).into(), count: 1, overflowed: false });
    }

    #[inline]
    fn merge(&self, state: &mut ExactState, later: &ExactState) {
        let (sum, overflowed) = state.sum.overflowing_add(later.sum);
        state.sum = sum;
        state.count += later.count;
        state.overflowed |= overflowed | later.overflowed;
    }

    fn finish(&self, state: &mut ExactState) -> Result<ScalarValue> {
        let ExactState { sum, count, overflowed } = *state;
        if count == 0 {
            return (&self.result).try_into();
        }
        let value = match self.result {
            _ if overflowed => None,
            Float64 => Some((sum as f64 / (count as f64 * 10_f64.powi(self.scale.into()))).into()),
            Decimal128(digits, scale) => (sum.unsigned_abs() < DECIMAL_LIMIT)
                .then_some(ScalarValue::Decimal128(Some(sum), digits, scale)),
            DURATION => {
                let micros =
                    i64::try_from(if self.is_mean { sum / i128::from(count) } else { sum });
                micros.ok().map(|micros| ScalarValue::DurationMicrosecond(Some(micros)))
            }
            _ => i64::try_from(sum).ok().map(ScalarValue::from),
        };
        value.ok_or_else(|| {
            let wider = if self.result == Int64 { "HUGEINT" } else { "DOUBLE" };
            exec_datafusion_err!("`{}` overflows; add up x::{wider} instead", self.name)
        })
    }
}
