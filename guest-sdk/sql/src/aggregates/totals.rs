//! Counts, sums and means. Exact values are added in 128 bits, and the result is checked.

use std::marker::PhantomData;

use super::fold::Fold;
use crate::data::{Cell, Interval, Value};
use crate::failure::{Result, fail};
use crate::functions::{Call, Entry, cast, fits_decimal};
use crate::plan::AggregateCall;
use crate::types::Type::{self, Boolean, Float, Integer};
use crate::types::power_of_ten;

/// Independent running sums, which the processor can advance at once.
const LANES: usize = 8;

pub const ALL: &[Entry<AggregateCall>] = &[
    ("count", "(*) or one value", |call| match call.args.len() {
        0 | 1 => call.fold(&call.args, Integer, Count),
        _ => call.refuse(),
    }),
    ("count_if countif", "a boolean", |call| {
        call.taking(&[Boolean], 0)?;
        total(call, false)
    }),
    ("sum", "a number, a boolean or an interval", |call| total(call, false)),
    ("avg mean", "a number, a boolean, a date or an interval", |call| total(call, true)),
];

fn total(call: &Call, is_mean: bool) -> Result<AggregateCall> {
    let [given] = call.kinds()[..] else { return call.refuse() };
    let input = match given {
        Type::Null | Boolean => Integer,
        Type::Real => Float,
        Type::Date => Type::Timestamp,
        other => other.clone(),
    };
    let args = [cast(call.args[0].clone(), &input)?];
    let result = if is_mean && input.is_number() { Float } else { input.clone() };
    let exact = Exact { is_mean, scale: input.scale(), result: result.clone() };
    match input {
        Float => call.fold(&args, result, FloatTotal { is_mean }),
        Integer => call.fold(&args, result, ExactTotal::<i64>(exact, PhantomData)),
        Type::Timestamp | Type::Instant if is_mean => {
            call.fold(&args, result, ExactTotal::<i64>(exact, PhantomData))
        }
        Type::Huge | Type::Decimal(_) => {
            call.fold(&args, result, ExactTotal::<i128>(exact, PhantomData))
        }
        Type::Interval => call.fold(&args, result, IntervalTotal { is_mean }),
        _ => call.refuse(),
    }
}

#[derive(Clone)]
struct Count;

impl Fold for Count {
    type Row<'a> = ();
    type State = i64;

    #[inline]
    fn add(&self, count: &mut i64, (): &()) {
        *count = count.wrapping_add(1);
    }

    fn add_all(&self, count: &mut i64, rows: &[()]) {
        *count += rows.len() as i64;
    }

    fn merge(&self, count: &mut i64, later: &i64) {
        *count += later;
    }

    fn finish(&self, count: &mut i64) -> Result<Value<'static>> {
        Ok((*count).into())
    }
}

#[derive(Clone)]
struct FloatTotal {
    is_mean: bool,
}

impl Fold for FloatTotal {
    type Row<'a> = f64;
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
        *count = count.wrapping_add(later.1);
    }

    fn finish(&self, &mut (sum, count): &mut Self::State) -> Result<Value<'static>> {
        Ok((count > 0).then(|| if self.is_mean { sum / count as f64 } else { sum }).into())
    }
}

#[derive(Clone)]
struct Exact {
    is_mean: bool,
    scale: u8,
    result: Type,
}

#[derive(Clone)]
struct ExactTotal<T>(Exact, PhantomData<T>);

#[derive(Clone, Default)]
struct ExactState {
    sum: i128,
    count: u64,
    overflowed: bool,
}

impl<T: Cell + Into<i128>> Fold for ExactTotal<T> {
    type Row<'a> = T;
    type State = ExactState;

    #[inline]
    fn add(&self, state: &mut ExactState, value: &T) {
        self.merge(state, &ExactState { sum: (*value).into(), count: 1, overflowed: false });
    }

    #[inline]
    fn merge(&self, state: &mut ExactState, later: &ExactState) {
        let (sum, overflowed) = state.sum.overflowing_add(later.sum);
        state.sum = sum;
        state.count += later.count;
        state.overflowed |= overflowed | later.overflowed;
    }

    fn finish(&self, state: &mut ExactState) -> Result<Value<'static>> {
        let (ExactState { sum, count, overflowed }, Exact { is_mean, scale, result }) =
            (&*state, &self.0);
        let (sum, count) = (*sum, i128::from(*count));
        let value = match result {
            _ if count == 0 => Some(Value::Null),
            _ if *overflowed => None,
            Float => Some((sum as f64 / (count as f64 * power_of_ten(*scale) as f64)).into()),
            Type::Huge => Some(sum.into()),
            Type::Decimal(_) => fits_decimal(sum).map(Value::from),
            Integer => i64::try_from(sum).ok().map(Value::from),
            _ => Some(((sum / count + i128::from(sum % count * 2 > count)) as i64).into()),
        };
        let name = if *is_mean { "avg" } else { "sum" };
        let wider = if *result == Integer { "HUGEINT" } else { "DOUBLE" };
        value.map_or_else(|| fail!("`{name}` overflows; add up x::{wider} instead"), Ok)
    }
}

#[derive(Clone)]
struct IntervalTotal {
    is_mean: bool,
}

#[derive(Clone, Default)]
struct IntervalState {
    sum: Interval,
    count: i64,
    overflowed: bool,
}

impl Fold for IntervalTotal {
    type Row<'a> = Interval;
    type State = IntervalState;

    fn add(&self, state: &mut IntervalState, value: &Interval) {
        self.merge(state, &IntervalState { sum: *value, count: 1, overflowed: false });
    }

    fn merge(&self, state: &mut IntervalState, later: &IntervalState) {
        let sum = state.sum.plus(later.sum);
        state.overflowed |= sum.is_none() | later.overflowed;
        (state.sum, state.count) = (sum.unwrap_or_default(), state.count + later.count);
    }

    fn finish(&self, state: &mut IntervalState) -> Result<Value<'static>> {
        if state.overflowed {
            return fail!("a sum of intervals overflows; add up epoch(x) instead");
        }
        let shares = if self.is_mean { state.count } else { 1 };
        Ok((state.count > 0).then(|| state.sum.share(shares)).into())
    }
}
