//! Variance, covariance, correlation and the line of least squares.

use dda_guest::stats::{Pairs, Summary};

use super::fold::Fold;
use crate::data::Value;
use crate::failure::Result;
use crate::functions::{Call, Entry};
use crate::plan::AggregateCall;
use crate::types::Type::{Float, Integer};

pub const ALL: &[Entry<AggregateCall>] = &[
    ("var_samp variance", "a number", |call| {
        spread(call, |x| (x.count() > 1).then(|| x.variance()))
    }),
    ("stddev_samp stddev", "a number", |call| spread(call, |x| (x.count() > 1).then(|| x.sd()))),
    ("var_pop", "a number", |call| spread(call, |x| of_population(x.variance(), x.count()))),
    ("stddev_pop", "a number", |call| {
        spread(call, |x| of_population(x.variance(), x.count()).map(f64::sqrt))
    }),
    ("covar_samp", "(y, x)", |call| relation(call, |xy| (xy.count() > 1).then(|| xy.covariance()))),
    ("covar_pop", "(y, x)", |call| {
        relation(call, |xy| match xy.count() {
            1 => Some(0.0 * xy.x().min() * xy.y().min() + 0.0),
            count => of_population(xy.covariance(), count),
        })
    }),
    ("corr", "(y, x)", |call| relation(call, |xy| (xy.count() > 0).then(|| correlation(xy)))),
    ("regr_slope", "(y, x)", |call| relation(call, |xy| (xy.count() > 0).then(|| slope(xy)))),
    ("regr_intercept", "(y, x)", |call| {
        relation(call, |xy| varies(xy.x()).then(|| xy.y().mean() - slope(xy) * xy.x().mean()))
    }),
    ("regr_r2", "(y, x)", |call| {
        relation(call, |xy| {
            varies(xy.x()).then(|| if varies(xy.y()) { correlation(xy).powi(2) } else { 1.0 })
        })
    }),
    ("regr_count", "(y, x)", |call| {
        call.fold(&call.taking(&[Float, Float], 0)?, Integer, Relation::Count)
    }),
];

/// From a moment that was divided by n - 1 to one divided by n.
fn of_population(of_sample: f64, count: u64) -> Option<f64> {
    match count {
        0 => None,
        1 => Some(0.0),
        _ => Some(of_sample * ((count - 1) as f64 / count as f64)),
    }
}

fn varies(values: &Summary) -> bool {
    values.count() > 1 && values.variance() != 0.0
}

fn slope(pairs: &Pairs) -> f64 {
    if varies(pairs.x()) { pairs.covariance() / pairs.x().variance() } else { f64::NAN }
}

fn correlation(pairs: &Pairs) -> f64 {
    if varies(pairs.x()) && varies(pairs.y()) {
        (pairs.covariance() / pairs.x().sd() / pairs.y().sd()).clamp(-1.0, 1.0)
    } else {
        f64::NAN
    }
}

fn spread(call: &Call, measure: fn(&Summary) -> Option<f64>) -> Result<AggregateCall> {
    call.fold(&call.taking(&[Float], 0)?, Float, Spread(measure))
}

fn relation(call: &Call, measure: fn(&Pairs) -> Option<f64>) -> Result<AggregateCall> {
    call.fold(&call.taking(&[Float, Float], 0)?, Float, Relation::Measure(measure))
}

#[derive(Clone)]
struct Spread(fn(&Summary) -> Option<f64>);

impl Fold for Spread {
    type Row<'a> = f64;
    type State = Summary;

    #[inline]
    fn add(&self, values: &mut Summary, value: &f64) {
        values.push(*value);
    }

    fn add_all(&self, values: &mut Summary, more: &[f64]) {
        values.extend_from_slice(more);
    }

    fn merge(&self, values: &mut Summary, later: &Summary) {
        values.merge(later);
    }

    fn finish(&self, values: &mut Summary) -> Result<Value<'static>> {
        Ok(self.0(values).into())
    }
}

#[derive(Clone)]
enum Relation {
    Count,
    Measure(fn(&Pairs) -> Option<f64>),
}

impl Fold for Relation {
    type Row<'a> = (f64, f64);
    type State = Pairs;

    #[inline]
    fn add(&self, pairs: &mut Pairs, &(y, x): &(f64, f64)) {
        pairs.push(x, y);
    }

    fn add_all(&self, pairs: &mut Pairs, rows: &[(f64, f64)]) {
        let (y, x): (Vec<_>, Vec<_>) = rows.iter().copied().unzip();
        pairs.extend_from_slices(&x, &y);
    }

    fn merge(&self, pairs: &mut Pairs, later: &Pairs) {
        pairs.merge(later);
    }

    fn finish(&self, pairs: &mut Pairs) -> Result<Value<'static>> {
        Ok(match self {
            Self::Count => pairs.count().cast_signed().into(),
            Self::Measure(measure) => measure(pairs).into(),
        })
    }
}
