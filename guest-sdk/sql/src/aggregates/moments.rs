//! Variance, covariance, correlation and the line of least squares.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType::{Float64, Int64};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::AggregateUDF;
use dda_guest::stats::{Pairs, Summary};

use super::fold::Fold;
use super::function::aggregate;
use crate::types::Wants::Number;
use crate::types::taking;

pub fn all() -> Vec<Arc<AggregateUDF>> {
    vec![
        spread("var_samp", |values| (values.count() > 1).then(|| values.variance())),
        spread("stddev_samp", |values| (values.count() > 1).then(|| values.sd())),
        spread("var_pop", |values| of_population(values.variance(), values.count())),
        spread("stddev_pop", |values| {
            of_population(values.variance(), values.count()).map(f64::sqrt)
        }),
        relation("covar_samp", |pairs| (pairs.count() > 1).then(|| pairs.covariance())),
        relation("covar_pop", |pairs| of_population(pairs.covariance(), pairs.count())),
        relation("corr", |pairs| (pairs.count() > 0).then(|| correlation(pairs))),
        relation("regr_slope", |pairs| (pairs.count() > 0).then(|| slope(pairs))),
        relation("regr_intercept", |pairs| {
            varies(pairs.x()).then(|| pairs.y().mean() - slope(pairs) * pairs.x().mean())
        }),
        relation("regr_r2", |pairs| {
            varies(pairs.x())
                .then(|| if varies(pairs.y()) { correlation(pairs).powi(2) } else { 1.0 })
        }),
        aggregate("regr_count", "(y, x)", taking(&[Number; 2], 0, Int64), |call| {
            call.fold(Relation::Count)
        }),
    ]
}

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

fn spread(name: &'static str, measure: fn(&Summary) -> Option<f64>) -> Arc<AggregateUDF> {
    aggregate(name, "a number", taking(&[Number], 0, Float64), move |call| {
        call.fold(Spread(measure))
    })
}

fn relation(name: &'static str, measure: fn(&Pairs) -> Option<f64>) -> Arc<AggregateUDF> {
    aggregate(name, "(y, x)", taking(&[Number; 2], 0, Float64), move |call| {
        call.fold(Relation::Measure(measure))
    })
}

#[derive(Clone, Debug)]
struct Spread(fn(&Summary) -> Option<f64>);

impl Fold for Spread {
    type Row = f64;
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

    fn finish(&self, values: &mut Summary) -> Result<ScalarValue> {
        Ok(self.0(values).into())
    }
}

#[derive(Clone, Debug)]
enum Relation {
    Count,
    Measure(fn(&Pairs) -> Option<f64>),
}

impl Fold for Relation {
    type Row = (f64, f64);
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

    fn finish(&self, pairs: &mut Pairs) -> Result<ScalarValue> {
        Ok(match self {
            Self::Count => pairs.count().cast_signed().into(),
            Self::Measure(measure) => measure(pairs).into(),
        })
    }
}
