//! A struct in a result becomes a column a field.

use crate::aggregates::estimate_type;
use crate::aggregates::models::term_type;
use crate::bind::Field;
use crate::functions::field_at;
use crate::plan::Expr;

/// The fields of an estimate that are shown, named as `Estimate::record` names them in Rust. A
/// model's term has the last too.
const SUFFIXES: [&str; 5] = ["", "_ci_low", "_ci_high", "_p_value", "_std_error"];

pub fn flatten(fields: Vec<Field>) -> Vec<(String, Expr)> {
    fields.into_iter().flat_map(|field| columns(field.name, field.expr)).collect()
}

fn columns(name: String, value: Expr) -> Vec<(String, Expr)> {
    let suffixes: Vec<_> = match value.kind.fields() {
        [] => return vec![(name, value)],
        _ if value.kind == estimate_type() => {
            SUFFIXES[..4].iter().map(|it| it.to_string()).collect()
        }
        _ if value.kind == term_type() => SUFFIXES.map(String::from).into(),
        fields => (0..)
            .zip(fields)
            .map(|(place, (field, kind))| match field.as_str() {
                "" => format!("_c{place}"),
                _ if *kind == term_type() => format!(".{field}"),
                _ => format!("_{field}"),
            })
            .collect(),
    };
    let fields = suffixes.iter().enumerate();
    fields
        .flat_map(|(at, suffix)| columns(format!("{name}{suffix}"), field_at(value.clone(), at)))
        .collect()
}
