//! The functions of text that DataFusion lacks, or defines otherwise than DuckDB.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, Int64Array, StringViewArray};
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::common::{Result, exec_datafusion_err, exec_err};
use datafusion::logical_expr::ScalarUDF;
use regex::Regex;

use super::scalar::{Call, function};
use crate::types::Wants::{Integer, Text};
use crate::types::{TEXT, taking};

pub fn all() -> Vec<Arc<ScalarUDF>> {
    vec![
        function(
            "substr",
            "(text, start[, length])",
            taking(&[Text, Integer, Integer], 1, TEXT),
            substr,
        ),
        function(
            "regexp_extract",
            "(text, pattern[, group])",
            taking(&[Text, Text, Integer], 1, TEXT),
            regexp_extract,
        ),
        function(
            "regexp_full_match",
            "(text, pattern)",
            taking(&[Text, Text], 0, DataType::Boolean),
            |call| {
                let whole = compile(call, &format!("^(?:{})$", call.constant(1)?))?;
                Ok(Arc::new(BooleanArray::from_unary(&call.texts(0)?, |text| whole.is_match(text))))
            },
        ),
    ]
}

fn third_or(call: &Call, default: i64, rows: &StringViewArray) -> Result<Int64Array> {
    match call.count() {
        3 => call.primitive(2),
        _ => Ok(Int64Array::from_value(default, rows.iter().len())),
    }
}

fn substr(call: &Call) -> Result<ArrayRef> {
    let (texts, starts) = (call.texts(0)?, call.primitive::<Int64Type>(1)?);
    let lengths = third_or(call, i64::MAX, &texts)?;
    let rows = texts.iter().zip(&starts).zip(&lengths);
    let parts = rows.map(|((text, start), length)| Some(characters(text?, start?, length?)));
    Ok(Arc::new(parts.collect::<StringViewArray>()))
}

/// A negative start counts from the end, and a negative length goes back from the start.
fn characters(text: &str, start: i64, length: i64) -> &str {
    let count = text.chars().count() as i64;
    let from = if start < 0 { count + start } else { start - 1 };
    let to = from.saturating_add(length);
    let offset = |place: i64| {
        let character = text.char_indices().nth(place.clamp(0, count) as usize);
        character.map_or(text.len(), |(offset, _)| offset)
    };
    &text[offset(from.min(to))..offset(from.max(to))]
}

fn regexp_extract(call: &Call) -> Result<ArrayRef> {
    let (texts, pattern) = (call.texts(0)?, compile(call, call.constant(1)?)?);
    let groups = third_or(call, 0, &texts)?;
    let known = 0..pattern.captures_len() as i64;
    if let Some(group) = groups.iter().flatten().find(|group| !known.contains(group)) {
        return exec_err!("`regexp_extract` has no group {group} in its pattern");
    }
    let parts = texts.iter().zip(&groups).map(|(text, group)| {
        let group = group? as usize;
        let found = pattern.captures(text?).and_then(|captures| captures.get(group));
        Some(found.map_or("", |found| found.as_str()))
    });
    Ok(Arc::new(parts.collect::<StringViewArray>()))
}

fn compile(call: &Call, pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| {
        let error = error.to_string();
        let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        exec_datafusion_err!("`{}` cannot read its pattern: {reason}", call.name)
    })
}
