//! Exact quantiles. Each holds all the values of its group.

use std::cmp::Ordering;

use dda_guest::numbering::float_word;

use super::fold::Fold;
use crate::data::{Interval, Value};
use crate::failure::{Result, fail};
use crate::functions::{Call, Entry, cast};
use crate::plan::AggregateCall;
use crate::types::Type;

/// `percentile_cont(p) WITHIN GROUP (ORDER BY x)` arrives as `percentile_cont(x, p)`, with a negative
/// `p` for a descending order.
pub const ALL: &[Entry<AggregateCall>] = &[
    ("median", "one value", |call| match call.kinds()[..] {
        [Type::Text | Type::Boolean] => {
            quantile(call, Place { share: 0.5, descending: false }, false)
        }
        [_] => quantile(call, Place { share: 0.5, descending: false }, true),
        _ => call.refuse(),
    }),
    ("quantile_cont percentile_cont", "(x, p)", |call| quantile(call, place(call)?, true)),
    ("quantile_disc quantile percentile_disc", "(x, p)", |call| {
        quantile(call, place(call)?, false)
    }),
];

#[derive(Clone, Copy)]
struct Place {
    share: f64,
    descending: bool,
}

fn place(call: &Call) -> Result<Place> {
    if call.args.len() != 2 {
        return call.refuse();
    }
    match call.constant_number(1)? {
        share @ -1.0..=1.0 => {
            Ok(Place { share: share.abs(), descending: share.is_sign_negative() })
        }
        share => fail!("`{}` needs a share from 0 to 1, not {share}", call.name),
    }
}

fn quantile(call: &Call, place: Place, between: bool) -> Result<AggregateCall> {
    let kind = match &call.args[0].kind {
        kind if !between => kind.clone(),
        Type::Date => Type::Timestamp,
        kind if kind.is_number() || *kind == Type::Null => Type::Float,
        Type::Text | Type::Boolean | Type::Struct(_) => return call.refuse(),
        kind => kind.clone(),
    };
    let args = [cast(call.args[0].clone(), &kind)?];
    match kind {
        Type::Float => call.fold(&args, kind, OfFloats { place, between }),
        _ => call.fold(&args, kind, OfValues { place, between }),
    }
}

impl Place {
    /// The two values that the quantile lies between, and how far it is from the first to the second.
    fn find<T: Ord + Clone>(self, values: &mut [T], between: bool) -> Option<(T, T, f64)> {
        let (count, share) = (values.len(), self.share);
        let (rank, beyond) = if between {
            let exact = count.checked_sub(1)? as f64 * share;
            (exact as usize, exact.fract())
        } else {
            // Dividing is exact enough where multiplying is not: 100 * 0.07 is more than 7.
            let mut ranks = ((count as f64 * share) as usize).saturating_sub(1).max(1)..=count;
            (ranks.find(|&rank| rank as f64 / count as f64 >= share)? - 1, 0.0)
        };
        let (below, first, above) =
            values.select_nth_unstable(if self.descending { count - 1 - rank } else { rank });
        let second = match (beyond.partial_cmp(&0.0), self.descending) {
            (Some(Ordering::Greater), false) => above.iter().min(),
            (Some(Ordering::Greater), true) => below.iter().max(),
            _ => None,
        };
        Some((first.clone(), second.unwrap_or(first).clone(), beyond))
    }
}

#[derive(Clone)]
struct OfFloats {
    place: Place,
    between: bool,
}

/// Turns the bits of a float into an integer that sorts as it does, and back.
#[inline]
fn flip(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}

impl Fold for OfFloats {
    type Row<'a> = f64;
    type State = Vec<i64>;
    const GROWS: bool = true;

    #[inline]
    fn add(&self, values: &mut Vec<i64>, &value: &f64) {
        values.push(if value.is_nan() { i64::MAX } else { flip(float_word(value).cast_signed()) });
    }

    fn finish(&self, values: &mut Vec<i64>) -> Result<Value<'static>> {
        let found = self.place.find(values, self.between).map(|(first, second, beyond)| {
            let [a, b] = [first, second].map(|word| f64::from_bits(flip(word).cast_unsigned()));
            if first == second { a } else { a * (1.0 - beyond) + b * beyond }
        });
        Ok(found.into())
    }
}

#[derive(Clone)]
struct OfValues {
    place: Place,
    between: bool,
}

impl Fold for OfValues {
    type Row<'a> = Value<'a>;
    type State = Vec<Value<'static>>;
    const GROWS: bool = true;

    fn add(&self, values: &mut Self::State, value: &Value) {
        values.push(value.owned());
    }

    fn finish(&self, values: &mut Self::State) -> Result<Value<'static>> {
        let micros =
            |a: i128, b: i128, beyond: f64| (a + ((b - a) as f64 * beyond).round() as i128) as i64;
        Ok(match self.place.find(values, self.between) {
            None => Value::Null,
            Some((first, _, 0.0)) => first,
            Some((Value::Integer(a), Value::Integer(b), beyond)) => {
                micros(a.into(), b.into(), beyond).into()
            }
            Some((Value::Interval(a), Value::Interval(b), beyond)) => {
                Interval::of_micros(micros(a.length(), b.length(), beyond)).into()
            }
            Some((first, ..)) => first,
        })
    }
}
