//! Values as text, for casts and for results.

use datafusion::arrow::array::{ArrayRef, AsArray, StringViewArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{
    DataType, DurationMicrosecondType, Float64Type, TimestampMicrosecondType,
};
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::common::Result;

use crate::functions::calendar::civil;
use crate::types::{DAY, DURATION, HOUR, MINUTE, SECOND, TEXT, TIMESTAMP};

#[derive(Clone, Copy)]
pub enum Style {
    /// `2024-01-31 10:00:00+00`, as a cast gives it in DuckDB.
    Cast,
    /// `2024-01-31T10:00:00Z`.
    Iso,
}

pub fn to_text(values: &ArrayRef, style: Style) -> Result<StringViewArray> {
    Ok(match values.data_type() {
        DataType::Float64 => {
            values.as_primitive::<Float64Type>().iter().map(|value| value.map(float)).collect()
        }
        DataType::Timestamp(_, zone) => {
            let values = cast(values, &TIMESTAMP)?;
            let values = values.as_primitive::<TimestampMicrosecondType>().iter();
            let text = |micros| moment(micros, zone.is_some(), style);
            values.map(|micros| micros.map(text).transpose()).collect::<Result<_>>()?
        }
        DataType::Duration(_) => {
            let values = cast(values, &DURATION)?;
            let values = values.as_primitive::<DurationMicrosecondType>().iter();
            values.map(|micros| micros.map(duration)).collect()
        }
        kind if kind.is_string() => cast(values, &TEXT)?.as_string_view().clone(),
        _ => {
            let formatter = ArrayFormatter::try_new(values, &FormatOptions::new())?;
            let nulls = values.logical_nulls();
            let text = |row| {
                let present = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
                present.then(|| formatter.value(row).try_to_string()).transpose()
            };
            (0..values.len()).map(text).collect::<Result<_, _>>()?
        }
    })
}

/// The fewest digits that give the same float back, always with a point or an exponent.
fn float(value: f64) -> String {
    let text = format!("{value:?}").to_lowercase();
    match text.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
        Some((digits, Ok(power))) => format!("{digits}e{power:+03}"),
        _ => text,
    }
}

fn moment(micros: i64, utc: bool, style: Style) -> Result<String> {
    let (between, zone) = match style {
        Style::Cast => (' ', "+00"),
        Style::Iso => ('T', "Z"),
    };
    let (date, time) = (civil(micros)?.date(), clock(micros.rem_euclid(DAY)));
    Ok(format!("{date}{between}{time}{}", if utc { zone } else { "" }))
}

fn duration(micros: i64) -> String {
    let (days, rest) = (micros / DAY, micros % DAY);
    let time = format!("{}{}", if rest < 0 { "-" } else { "" }, clock(rest.abs()));
    let unit = if days.abs() == 1 { "day" } else { "days" };
    match (days, rest) {
        (0, _) => time,
        (_, 0) => format!("{days} {unit}"),
        _ => format!("{days} {unit} {time}"),
    }
}

fn clock(micros: i64) -> String {
    let (hour, minute, second) = (micros / HOUR, micros % HOUR / MINUTE, micros % MINUTE / SECOND);
    let fraction = format!(".{:06}", micros % SECOND);
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{hour:02}:{minute:02}:{second:02}{fraction}")
}
