//! A struct in a result becomes a column a field.

use crate::aggregates::estimate_type;
use crate::bind::Field;
use crate::functions::field_at;
use crate::plan::Expr;

/// The fields of an estimate that are shown, named as `Estimate::record` names them in Rust.
const ESTIMATE_SUFFIXES: [&str; 4] = ["", "_ci_low", "_ci_high", "_p_value"];

pub fn flatten(fields: Vec<Field>) -> Vec<(String, Expr)> {
    fields.into_iter().flat_map(|field| columns(field.name, field.expr)).collect()
}

fn columns(name: String, value: Expr) -> Vec<(String, Expr)> {
    let suffixes: Vec<_> = match value.kind.fields() {
        [] => return vec![(name, value)],
        _ if value.kind == estimate_type() => ESTIMATE_SUFFIXES.map(String::from).into(),
        fields => (0..)
            .zip(fields)
            .map(
                |(place, (field, _))| {
                    if field.is_empty() { format!("_c{place}") } else { format!("_{field}") }
                },
            )
            .collect(),
    };
    let fields = suffixes.iter().enumerate();
    fields
        .flat_map(|(at, suffix)| columns(format!("{name}{suffix}"), field_at(value.clone(), at)))
        .collect()
}
