//! Aggregates that pick one of their values, of any type. Among equals, the first one wins.

use std::cmp::{Ordering, Reverse};
use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::AggregateUDF;

use super::fold::Fold;
use super::function::aggregate;
use crate::types::Resolver;

pub fn all() -> Vec<Arc<AggregateUDF>> {
    let extreme = |name, beats| {
        aggregate(name, "(value, key)", like_the_first(2), move |call| {
            call.fold(Extreme { beats, result: call.result() })
        })
    };
    vec![
        extreme("arg_max", Ordering::Greater),
        extreme("arg_min", Ordering::Less),
        aggregate("mode", "one value", like_the_first(1), |call| call.fold(Mode(call.result()))),
    ]
}

fn like_the_first(count: usize) -> Resolver {
    Box::new(move |given| (given.len() == count).then(|| (given.to_vec(), given[0].clone())))
}

#[derive(Clone, Debug)]
struct Extreme {
    beats: Ordering,
    result: DataType,
}

impl Fold for Extreme {
    type Row = (ScalarValue, ScalarValue);
    type State = Option<Self::Row>;

    fn add(&self, best: &mut Self::State, row: &Self::Row) {
        if best.as_ref().is_none_or(|(_, key)| row.1.partial_cmp(key) == Some(self.beats)) {
            *best = Some(row.clone());
        }
    }

    fn merge(&self, best: &mut Self::State, later: &Self::State) {
        self.add_all(best, later.as_slice());
    }

    fn finish(&self, best: &mut Self::State) -> Result<ScalarValue> {
        best.as_ref().map_or_else(|| (&self.result).try_into(), |(value, _)| Ok(value.clone()))
    }
}

#[derive(Clone, Debug)]
struct Mode(DataType);

#[derive(Clone, Debug, Default)]
struct Tally {
    /// How often each value came, and at which row first.
    values: HashMap<ScalarValue, (u64, Reverse<u64>)>,
    rows: u64,
}

impl Fold for Mode {
    type Row = ScalarValue;
    type State = Tally;
    const GROWS: bool = true;

    fn add(&self, tally: &mut Tally, value: &ScalarValue) {
        tally.values.entry(value.clone()).or_insert((0, Reverse(tally.rows))).0 += 1;
        tally.rows += 1;
    }

    fn merge(&self, tally: &mut Tally, later: &Tally) {
        for (value, (count, Reverse(first))) in &later.values {
            tally.values.entry(value.clone()).or_insert((0, Reverse(tally.rows + first))).0 +=
                count;
        }
        tally.rows += later.rows;
    }

    fn finish(&self, tally: &mut Tally) -> Result<ScalarValue> {
        let commonest = tally.values.iter().max_by_key(|(_, rank)| **rank);
        commonest.map_or_else(|| (&self.0).try_into(), |(value, _)| Ok(value.clone()))
    }
}
