//! A struct in a result becomes a column a field.

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::compute::{is_null, nullif};
use datafusion::common::Result;

use crate::aggregates::estimate_fields;

/// The fields of an estimate that are shown, named as `Estimate::record` names them in Rust.
const ESTIMATE_SUFFIXES: [&str; 4] = ["", "_ci_low", "_ci_high", "_p_value"];

pub fn flatten(names: &[String], columns: &[ArrayRef]) -> Result<Vec<(String, ArrayRef)>> {
    let mut flat = Vec::new();
    for (name, column) in names.iter().zip(columns) {
        let Some(parts) = column.as_struct_opt() else {
            flat.push((name.clone(), column.clone()));
            continue;
        };
        let names: Vec<_> = if parts.fields() == &estimate_fields() {
            ESTIMATE_SUFFIXES.iter().map(|suffix| format!("{name}{suffix}")).collect()
        } else {
            parts.fields().iter().map(|field| format!("{name}_{}", field.name())).collect()
        };
        // Where the struct is null, its fields may hold anything.
        let absent = is_null(parts)?;
        let fields = parts.columns().iter().map(|field| nullif(field, &absent));
        flat.extend(flatten(&names, &fields.collect::<Result<Vec<_>, _>>()?)?);
    }
    Ok(flat)
}
