//! Aggregate functions. Each of ours is a [`fold::Fold`], and so works plain, grouped, with
//! DISTINCT and over any window.

mod accumulators;
mod choices;
mod estimates;
mod fold;
mod function;
mod moments;
mod quantiles;
mod totals;

use std::sync::Arc;

use datafusion::functions_aggregate::{
    any_value, bool_and_or, count, first_last, grouping, min_max, string_agg,
};
use datafusion::logical_expr::AggregateUDF;

pub use estimates::{ESTIMATE_FIELDS, estimate_fields};

pub fn all() -> Vec<Arc<AggregateUDF>> {
    // None of these does arithmetic on the values.
    let mut functions = vec![
        any_value::any_value_udaf(),
        bool_and_or::bool_and_udaf(),
        bool_and_or::bool_or_udaf(),
        count::count_udaf(),
        first_last::first_value_udaf(),
        first_last::last_value_udaf(),
        grouping::grouping_udaf(),
        min_max::max_udaf(),
        min_max::min_udaf(),
        string_agg::string_agg_udaf(),
    ];
    let ours = [choices::all(), estimates::all(), moments::all(), quantiles::all(), totals::all()];
    functions.extend(ours.into_iter().flatten());
    functions
}
