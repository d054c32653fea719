//! `CAST` and `TRY_CAST`. Arrow's cast cuts a fraction off where DuckDB's rounds it.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use datafusion::arrow::compute::{can_cast_types, cast};
use datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion::common::{Result, exec_err, plan_err};
use datafusion::logical_expr::ScalarUDF;

use super::scalar::function;
use crate::text::{Style, to_text};
use crate::types::{MAX_DIGITS, TEXT, TIMESTAMP, name_of};

pub fn cast_function(from: &DataType, to: DataType, or_null: bool) -> Result<Arc<ScalarUDF>> {
    // Arrow would give the count of days or microseconds, which is rarely what was meant.
    let crosses = |a: &DataType, b: &DataType| a.is_temporal() && b.is_numeric();
    if crosses(from, &to) || crosses(&to, from) || !(to.is_string() || can_cast_types(from, &to)) {
        return plan_err!("there is no `cast` from {} to {}", name_of(from), name_of(&to));
    }
    let name = format!("{}cast as {to}", if or_null { "try_" } else { "" });
    let resolve = Box::new(move |given: &[DataType]| Some((given.to_vec(), to.clone())));
    Ok(function(name, "one value", resolve, move |call| {
        let values = call.array(0)?;
        let converted = convert(&values, call.result)?;
        if !or_null && converted.logical_null_count() > values.logical_null_count() {
            return refuse(&values, &converted);
        }
        Ok(converted)
    }))
}

fn refuse(values: &ArrayRef, converted: &ArrayRef) -> Result<ArrayRef> {
    let (texts, to) = (to_text(values, Style::Cast)?, converted.data_type());
    let lost =
        texts.iter().enumerate().find_map(|(row, text)| text.filter(|_| converted.is_null(row)));
    let lost = lost.unwrap_or_default();
    let target = match to.primitive_width() {
        Some(bytes) if to.is_integer() => format!("an integer of {} bits", 8 * bytes),
        _ => name_of(to),
    };
    exec_err!("`cast` cannot convert '{lost:.80}' to {target}; TRY_CAST gives null instead")
}

/// A value that does not convert becomes null.
fn convert(values: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    let from = values.data_type();
    let whole = DataType::Decimal128(MAX_DIGITS, 0);
    let prepared: ArrayRef = match from {
        _ if to.is_string() => Arc::new(to_text(values, Style::Cast)?),
        _ if from.is_floating() && to.is_integer() => {
            let floats = cast(values, &DataType::Float64)?;
            Arc::new(
                floats.as_primitive::<Float64Type>().unary::<_, Float64Type>(f64::round_ties_even),
            )
        }
        _ if from.is_decimal() && to.is_integer() => cast(values, &whole)?,
        _ if from.is_string() => {
            let texts = cast(values, &TEXT)?;
            let texts = texts.as_string_view().iter().map(|text| significant(text?, to));
            let texts: ArrayRef = Arc::new(texts.collect::<StringViewArray>());
            if to.is_integer() { cast(&texts, &whole)? } else { texts }
        }
        DataType::Timestamp(_, Some(_)) => cast(values, &TIMESTAMP)?,
        _ => values.clone(),
    };
    Ok(cast(&prepared, to)?)
}

/// The part of a text that says its value. Of a timestamp, a date takes the day as it is written.
fn significant<'a>(text: &'a str, to: &DataType) -> Option<&'a str> {
    let text = text.trim();
    match to {
        DataType::Date32 => text.split([' ', 'T']).next(),
        _ if to.is_integer() || to.is_decimal() => {
            text.contains(|c: char| c.is_ascii_digit()).then_some(text)
        }
        _ => Some(text),
    }
}
