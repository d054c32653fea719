//! The type of a column of text, from every one of its rows.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, StringViewArray, new_null_array};
use datafusion::arrow::compute::kernels::cast_utils::string_to_datetime;
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;

use super::csv::Cell;
use crate::types::{MAX_DIGITS, timestamp};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Integer,
    LongInteger,
    Float,
    Boolean,
    Date,
    Timestamp,
    UtcTimestamp,
    Text,
}

impl Shape {
    fn of(text: &str) -> Self {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let is_code = matches!(unsigned.as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+', ..]);
        let is_whole = !unsigned.is_empty() && unsigned.bytes().all(|byte| byte.is_ascii_digit());
        let is_dated = matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..]);
        match text {
            _ if is_dated && string_to_datetime(&chrono::Utc, text).is_ok() => match &text[10..] {
                "" => Self::Date,
                time if time.contains(['Z', '+', '-']) => Self::UtcTimestamp,
                _ => Self::Timestamp,
            },
            "true" | "false" | "True" | "False" | "TRUE" | "FALSE" => Self::Boolean,
            _ if is_code => Self::Text,
            _ if text.parse::<i64>().is_ok() => Self::Integer,
            _ if is_whole && unsigned.len() <= MAX_DIGITS.into() => Self::LongInteger,
            _ if text.parse::<f64>().is_ok() => Self::Float,
            _ => Self::Text,
        }
    }

    fn join(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (narrow, wide) if narrow == wide || wide <= Self::Float => wide,
            (Self::Date, Self::Timestamp) => Self::Timestamp,
            _ => Self::Text,
        }
    }
}

/// Whether this text must be quoted to be read back as text.
pub fn looks_typed(text: &str) -> bool {
    Shape::of(text) != Shape::Text
}

pub fn typed_column(cells: &[Cell]) -> Result<ArrayRef> {
    let filled = cells.iter().filter(|cell| !cell.text.is_empty());
    let shapes = filled.map(|cell| if cell.quoted { Shape::Text } else { Shape::of(&cell.text) });
    let kind = match shapes.reduce(Shape::join) {
        None if !cells.iter().any(|cell| cell.quoted) => {
            return Ok(new_null_array(&DataType::Null, cells.len()));
        }
        None | Some(Shape::Text) => DataType::Utf8View,
        Some(Shape::Integer) => DataType::Int64,
        Some(Shape::LongInteger) => DataType::Decimal128(MAX_DIGITS, 0),
        Some(Shape::Float) => DataType::Float64,
        Some(Shape::Boolean) => DataType::Boolean,
        Some(Shape::Date) => DataType::Date32,
        Some(shape @ (Shape::Timestamp | Shape::UtcTimestamp)) => {
            timestamp(shape == Shape::UtcTimestamp)
        }
    };
    let texts = cells.iter().map(|cell| {
        (!cell.text.is_empty() || (cell.quoted && kind.is_string())).then_some(cell.text.as_ref())
    });
    let texts: ArrayRef = Arc::new(texts.collect::<StringViewArray>());
    Ok(cast_with_options(&texts, &kind, &CastOptions { safe: false, ..Default::default() })?)
}
