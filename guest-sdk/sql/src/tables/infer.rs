//! The type of a column of text, from every one of its rows.

use super::csv::Cell;
use crate::data::{Batch, Column, Id, Value};
use crate::failure::Result;
use crate::functions::{cast, parse_interval, parse_moment};
use crate::plan::Expr;
use crate::types::{MAX_DIGITS, Type};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Integer,
    LongInteger,
    Float,
    Boolean,
    Date,
    Timestamp,
    UtcTimestamp,
    /// A time of day or a short interval, which stays text unless longer intervals stand beside it.
    Clock,
    Interval,
    Text,
}

impl Shape {
    fn of(text: &str) -> Self {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let is_code = matches!(unsigned.as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+', ..]);
        let is_whole = !unsigned.is_empty() && unsigned.bytes().all(|byte| byte.is_ascii_digit());
        let is_dated = matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..]);
        match text {
            _ if is_dated && matches!(parse_moment(text, &Type::Instant), Ok(Some(_))) => {
                match &text[10..] {
                    "" => Self::Date,
                    time if time.contains(['Z', '+', '-']) => Self::UtcTimestamp,
                    _ => Self::Timestamp,
                }
            }
            "true" | "false" | "True" | "False" | "TRUE" | "FALSE" => Self::Boolean,
            _ if is_interval(text) => {
                if text.len() >= 8 && text.as_bytes()[2] == b':' && !text.contains(' ') {
                    Self::Clock
                } else {
                    Self::Interval
                }
            }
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
            (Self::Clock, Self::Interval) => Self::Interval,
            _ => Self::Text,
        }
    }
}

/// As a result or pandas writes one.
fn is_interval(text: &str) -> bool {
    let is_known = |word: &str| {
        word.starts_with(|first: char| first == '-' || first.is_ascii_digit())
            && !word.contains(char::is_alphabetic)
            || ["year", "month", "day"].contains(&word.trim_end_matches('s'))
    };
    (text.contains(' ') || text.matches(':').count() == 2)
        && text.split(' ').all(is_known)
        && parse_interval(text).is_some()
}

/// Whether this text must be quoted to be read back as text.
pub fn looks_typed(text: &str) -> bool {
    !matches!(Shape::of(text), Shape::Text | Shape::Clock)
}

/// The decimals that a column needs, if floats would lose some of its digits and decimals none.
fn exact_scale(cells: &[Cell]) -> Option<u8> {
    let digits = |text: &str| text.replace(['-', '.'], "").trim_matches('0').to_string();
    let (mut is_needed, mut whole, mut scale) = (false, 0, 0);
    for text in cells.iter().map(|cell| &cell.text).filter(|text| !text.is_empty()) {
        let float = text.parse::<f64>().ok().filter(|_| !text.contains(char::is_alphabetic))?;
        is_needed |=
            text.len() > f64::DIGITS as usize && digits(&float.to_string()) != digits(text);
        let (before, after) = text.split_once('.').unwrap_or((text, ""));
        (whole, scale) = (whole.max(before.len()), scale.max(after.len()));
    }
    (is_needed && whole + scale <= MAX_DIGITS.into()).then_some(scale as u8)
}

pub fn typed_column(cells: &[Cell]) -> Result<(Type, Column)> {
    let filled = cells.iter().filter(|cell| !cell.text.is_empty());
    let shapes = filled.map(|cell| if cell.quoted { Shape::Text } else { Shape::of(&cell.text) });
    let kind = match shapes.reduce(Shape::join) {
        None if !cells.iter().any(|cell| cell.quoted) => {
            return Ok((Type::Null, Column::of(&Type::Null, cells.iter().map(|_| Value::Null))));
        }
        None | Some(Shape::Text | Shape::Clock) => Type::Text,
        Some(Shape::Interval) => Type::Interval,
        Some(Shape::Integer) => Type::Integer,
        Some(Shape::LongInteger) => Type::Huge,
        Some(Shape::Float) => exact_scale(cells).map_or(Type::Float, Type::Decimal),
        Some(Shape::Boolean) => Type::Boolean,
        Some(Shape::Date) => Type::Date,
        Some(Shape::Timestamp) => Type::Timestamp,
        Some(Shape::UtcTimestamp) => Type::Instant,
    };
    let texts = cells.iter().map(|cell| {
        let is_filled = !cell.text.is_empty() || (cell.quoted && kind == Type::Text);
        is_filled.then_some(cell.text.as_ref()).into()
    });
    let id = Id::fresh();
    let texts = Batch { rows: cells.len(), columns: [(id, Column::of(&Type::Text, texts))].into() };
    let values = cast(Expr::column(id, Type::Text), &kind)?.evaluate(&texts)?;
    Ok((kind, values))
}
