//! Aggregates that pick among their values, of any type, or list them. Among equals, the first wins.

use std::cell::Cell as Counter;
use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;
use std::marker::PhantomData;

use super::fold::Fold;
use crate::data::{Cell, Value};
use crate::failure::Result;
use crate::functions::{Call, Entry, cast};
use crate::plan::AggregateCall;
use crate::types::Type::{self, Boolean, Text};

pub const ALL: &[Entry<AggregateCall>] = &[
    ("min", "one value", |call| extreme::<false>(call)),
    ("max", "one value", |call| extreme::<true>(call)),
    ("bool_and", "a boolean", |call| {
        call.fold(&call.taking(&[Boolean], 0)?, Boolean, Extreme::<bool, false>(PhantomData))
    }),
    ("bool_or", "a boolean", |call| {
        call.fold(&call.taking(&[Boolean], 0)?, Boolean, Extreme::<bool, true>(PhantomData))
    }),
    ("arg_min argmin min_by", "(value, key)", |call| pick(call, 2, Best(Ordering::Less))),
    ("arg_max argmax max_by", "(value, key)", |call| pick(call, 2, Best(Ordering::Greater))),
    ("mode", "one value", |call| pick(call, 1, Mode)),
    ("first arbitrary", "one value", |call| pick(call, 1, End::<true> { is_last: false })),
    ("last", "one value", |call| pick(call, 1, End::<true> { is_last: true })),
    ("any_value", "one value", |call| pick(call, 1, End::<false> { is_last: false })),
    ("string_agg group_concat listagg", "(value[, separator])", string_agg),
];

fn pick(call: &Call, count: usize, fold: impl Fold) -> Result<AggregateCall> {
    if call.args.len() != count {
        return call.refuse();
    }
    call.fold(&call.args, call.args[0].kind.clone(), fold)
}

fn extreme<const MAX: bool>(call: &Call) -> Result<AggregateCall> {
    match call.kinds()[..] {
        [Type::Float] => pick(call, 1, Extreme::<f64, MAX>(PhantomData)),
        [kind] if *kind == Type::Integer || kind.is_moment() => {
            pick(call, 1, Extreme::<i64, MAX>(PhantomData))
        }
        [kind] => {
            let beats = if MAX { Ordering::Greater } else { Ordering::Less };
            call.fold(&[call.args[0].clone(), call.args[0].clone()], kind.clone(), Best(beats))
        }
        _ => call.refuse(),
    }
}

#[derive(Clone)]
struct Extreme<T, const MAX: bool>(PhantomData<T>);

impl<T: Cell + Into<Value<'static>>, const MAX: bool> Fold for Extreme<T, MAX> {
    type Row<'a> = T;
    type State = Option<T>;

    #[inline]
    fn add(&self, best: &mut Option<T>, &value: &T) {
        if best.is_none_or(|best| if MAX { best.is_below(value) } else { value.is_below(best) }) {
            *best = Some(value);
        }
    }

    fn merge(&self, best: &mut Option<T>, later: &Option<T>) {
        self.add_all(best, later.as_slice());
    }

    fn finish(&self, best: &mut Option<T>) -> Result<Value<'static>> {
        Ok((*best).into())
    }
}

/// The value whose key compares in that way with all others.
#[derive(Clone)]
struct Best(Ordering);

impl Fold for Best {
    type Row<'a> = (Value<'a>, Value<'a>);
    type State = Option<Self::Row<'static>>;

    fn add(&self, best: &mut Self::State, (value, key): &Self::Row<'_>) {
        if best.as_ref().is_none_or(|(_, best)| key.order(best) == self.0) {
            *best = Some((value.owned(), key.owned()));
        }
    }

    fn merge(&self, best: &mut Self::State, later: &Self::State) {
        self.add_all(best, later.as_slice());
    }

    fn finish(&self, best: &mut Self::State) -> Result<Value<'static>> {
        Ok(best.as_ref().map(|(value, _)| value.clone()).into())
    }
}

#[derive(Clone)]
struct End<const NULLS: bool> {
    is_last: bool,
}

impl<const NULLS: bool> Fold for End<NULLS> {
    type Row<'a> = Value<'a>;
    type State = Option<Value<'static>>;
    const TAKES_NULLS: bool = NULLS;

    fn add(&self, chosen: &mut Self::State, value: &Value) {
        if self.is_last || chosen.is_none() {
            *chosen = Some(value.owned());
        }
    }

    fn merge(&self, chosen: &mut Self::State, later: &Self::State) {
        self.add_all(chosen, later.as_slice());
    }

    fn finish(&self, chosen: &mut Self::State) -> Result<Value<'static>> {
        Ok(chosen.clone().into())
    }
}

#[derive(Clone)]
struct Mode;

/// How often each value came, and how many others had come before it.
type Tally<'a> = BTreeMap<Value<'a>, (Counter<u64>, Reverse<usize>)>;

impl Fold for Mode {
    type Row<'a> = Value<'a>;
    type State = Tally<'static>;
    const GROWS: bool = true;

    fn add(&self, tally: &mut Self::State, value: &Value) {
        let known: &Tally = tally;
        match known.get(value) {
            Some((count, _)) => count.set(count.get() + 1),
            None => _ = tally.insert(value.owned(), (1.into(), Reverse(tally.len()))),
        }
    }

    fn finish(&self, tally: &mut Self::State) -> Result<Value<'static>> {
        Ok(tally.iter().max_by_key(|(_, rank)| *rank).map(|(value, _)| value.clone()).into())
    }
}

fn string_agg(call: &Call) -> Result<AggregateCall> {
    let separator = match call.args.len() {
        1 => ",".into(),
        2 => call.constant_text(1)?,
        _ => return call.refuse(),
    };
    call.fold(&[cast(call.args[0].clone(), &Text)?], Text, Listed(separator))
}

#[derive(Clone)]
struct Listed(String);

impl Fold for Listed {
    type Row<'a> = Value<'a>;
    type State = Option<String>;
    const GROWS: bool = true;

    fn add(&self, list: &mut Option<String>, value: &Value) {
        let Value::Text(text) = value else { return };
        match list {
            Some(list) => list.extend([self.0.as_str(), text]),
            None => *list = Some(text.to_string()),
        }
    }

    fn finish(&self, list: &mut Option<String>) -> Result<Value<'static>> {
        Ok(list.clone().into())
    }
}
