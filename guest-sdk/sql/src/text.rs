//! Values as text, for casts and for results.

use chrono::Datelike;

use crate::data::{Column, Value};
use crate::failure::{Result, unsupported};
use crate::functions::calendar::civil;
use crate::types::{DAY, HOUR, MINUTE, SECOND, Type, power_of_ten};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// `2024-01-31 10:00:00+00`, as a cast gives it in DuckDB.
    Cast,
    /// `2024-01-31T10:00:00Z`.
    Iso,
}

pub fn to_texts(column: &Column, kind: &Type, style: Style) -> Result<Column> {
    if *kind == Type::Text {
        return Ok(column.clone());
    }
    let mut texts = Column::empty(&Type::Text);
    for value in column.iter() {
        texts.push(&(!value.is_null()).then(|| to_text(&value, kind, style)).transpose()?.into());
    }
    Ok(texts)
}

pub fn to_text(value: &Value, kind: &Type, style: Style) -> Result<String> {
    Ok(match (value, kind) {
        (Value::Null, _) => "NULL".into(),
        (Value::Boolean(truth), _) => truth.to_string(),
        (&Value::Integer(days), Type::Date) => date(days.saturating_mul(DAY), style)?,
        (&Value::Integer(micros), Type::Time) => clock(micros),
        (&Value::Integer(micros), Type::Timestamp | Type::Instant) => {
            let (between, zone) = if style == Style::Cast { (' ', "+00") } else { ('T', "Z") };
            let zone = if *kind == Type::Instant { zone } else { "" };
            format!("{}{between}{}{zone}", date(micros, style)?, clock(micros.rem_euclid(DAY)))
        }
        (Value::Integer(number), _) => number.to_string(),
        (&Value::Float(number), Type::Real) => float(&format!("{:?}", number as f32)),
        (Value::Float(number), _) => float(&format!("{number:?}")),
        (&Value::Wide(digits), _) => decimal(digits, kind.scale()),
        (Value::Interval(interval), _) => interval.to_string(),
        (Value::Text(text), _) => text.to_string(),
        (Value::Struct(_), _) => return unsupported("a struct as text", "cast each of its fields"),
    })
}

pub fn decimal(digits: i128, scale: u8) -> String {
    if scale == 0 {
        return digits.to_string();
    }
    let (size, unit) = (digits.unsigned_abs(), power_of_ten(scale).cast_unsigned());
    let sign = if digits < 0 { "-" } else { "" };
    format!("{sign}{}.{:0width$}", size / unit, size % unit, width = scale.into())
}

/// From the fewest digits that give the same float back; always with a point or an exponent.
fn float(shortest: &str) -> String {
    let text = shortest.to_lowercase();
    match text.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
        Some((digits, Ok(power))) => format!("{digits}e{power:+03}"),
        _ => text,
    }
}

fn date(micros: i64, style: Style) -> Result<String> {
    let date = civil(micros)?.date();
    if style == Style::Iso {
        return Ok(date.to_string());
    }
    let (is_recent, year) = date.year_ce();
    let era = if is_recent { "" } else { " (BC)" };
    Ok(format!("{year:04}-{:02}-{:02}{era}", date.month(), date.day()))
}

pub fn clock(micros: i64) -> String {
    let (hour, minute, second) = (micros / HOUR, micros % HOUR / MINUTE, micros % MINUTE / SECOND);
    let fraction = format!(".{:06}", micros % SECOND);
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{hour:02}:{minute:02}:{second:02}{fraction}")
}
