//! Operators, casts and scalar functions.

mod arithmetic;
pub mod calendar;
mod cast;
mod dates;
mod math;
mod planner;
mod scalar;
mod strings;

use std::sync::Arc;

use datafusion::functions::{core, math as numbers, regex, string, unicode};
use datafusion::logical_expr::ScalarUDF;

pub use math::round_float;
pub use planner::{Planner, planners};

// The syntax becomes calls of these. The space keeps them apart from any name in a query.
pub const CAST: &str = "as type";
pub const TRY_CAST: &str = "as type or null";
pub const INTERVAL: &str = "interval literal";
pub const SEED: &str = "first of a recursion";
pub const NEGATE: &str = "minus sign";

/// Only those of DataFusion's functions are offered that the tests hold against DuckDB's.
pub fn all() -> Vec<Arc<ScalarUDF>> {
    let mut functions = vec![
        core::coalesce(),
        core::get_field(),
        core::greatest(),
        core::least(),
        core::named_struct(),
        core::nullif(),
        core::r#struct(),
        numbers::abs(),
        numbers::ceil(),
        numbers::floor(),
        numbers::pi(),
        numbers::random(),
        numbers::round(),
        numbers::trunc(),
        regex::regexp_like(),
        regex::regexp_replace(),
        string::ascii(),
        string::btrim(),
        string::chr(),
        string::concat(),
        string::concat_ws(),
        string::contains(),
        string::ends_with(),
        string::lower(),
        string::ltrim(),
        string::repeat(),
        string::replace(),
        string::rtrim(),
        string::split_part(),
        string::starts_with(),
        string::upper(),
        unicode::character_length(),
        unicode::left(),
        unicode::lpad(),
        unicode::reverse(),
        unicode::right(),
        unicode::rpad(),
        unicode::strpos(),
        unicode::translate(),
    ];
    let ours = [arithmetic::all(), dates::all(), math::all(), planner::macros(), strings::all()];
    functions.extend(ours.into_iter().flatten());
    functions
}
