//! Made-up values that meet the spec's `expect`.

use dda_core::{Digest, Error, Result};
use dda_guest::Rng;

use crate::cell::moment::MICROS_A_DAY;
use crate::cell::{Cell, Origin};
use crate::convert::Converter;
use crate::schema::{Column, Schema, Type};
use crate::values::{Data, Texts, Values};
use crate::{Expectation, Expected, Source};

const ONE_NULL_IN: usize = 20;
const LABELS: [&str; 4] = ["a", "b", "c", "d"];
/// 2024-01-01, in days.
const FIRST_DAY: i128 = 19_723;

/// A unique column has no more rows than it has levels.
pub fn rows(schema: &Schema, expectation: &Expectation, wanted: usize) -> usize {
    let expected = schema.columns.iter().filter_map(|column| expectation.columns.get(&column.name));
    let unique = expected.filter(|expected| expected.unique == Some(true));
    unique
        .filter_map(|expected| Some(expected.levels.as_ref()?.len()))
        .fold(wanted, usize::min)
        .max(1)
}

pub fn column(alias: &str, column: &Column, expected: &Expected, rows: usize) -> Result<Values> {
    let seed = Digest::derive("dda twin", &[alias.as_bytes(), column.name.as_bytes()]);
    let mut rng = Rng::from_seed(
        seed.as_bytes()[..8].iter().fold(0, |seed, &byte| seed << 8 | u64::from(byte)),
    );
    let unique = expected.unique == Some(true);
    let has_nulls = expected.nulls.unwrap_or(!unique);
    let valid: Vec<_> = (0..rows).map(|_| !has_nulls || rng.below(ONE_NULL_IN) > 0).collect();

    if let Some(levels) =
        expected.levels.as_ref().filter(|levels| !levels.is_empty() && !column.pii)
    {
        let mut level = |row: usize| {
            let in_turn = expected.rows_to_a_level.or(unique.then_some(1));
            let place =
                in_turn.map_or_else(|| rng.below(levels.len()), |rows| row / rows % levels.len());
            levels[place].as_str()
        };
        let texts: Vec<_> = (0..rows).map(|row| if valid[row] { level(row) } else { "" }).collect();
        return written(column, &texts);
    }
    if column.kind == Type::Text {
        let mut texts = Texts::default();
        for (row, &valid) in valid.iter().enumerate() {
            // The first unique labels are the usual ones, so that sources can be joined.
            let index = if unique {
                row
            } else {
                rng.below(if column.pii { rows / 5 + 1 } else { LABELS.len() })
            };
            texts.push(&match LABELS.get(index) {
                _ if !valid => String::new(),
                _ if column.pii => format!("p{index:024x}"),
                Some(label) => label.to_string(),
                None => format!("e{index}"),
            });
        }
        return Ok(Values { data: Data::Texts(texts), valid });
    }

    let (low, high, step) = range(column, expected, rows)?;
    let steps = (high.saturating_sub(low) / step).clamp(0, u64::MAX.into()) + 1;
    let units = valid.iter().enumerate().map(|(row, &valid)| {
        let index = if unique { row as i128 } else { rng.next_u64().into() };
        if valid { low + index % steps * step } else { 0 }
    });
    let data = match column.kind {
        Type::Float => Data::Floats(units.map(|units| units as f64 / FLOAT_UNITS).collect()),
        Type::Decimal { .. } => Data::Decimals(units.collect()),
        _ => Data::Integers(
            units.map(|units| units.clamp(i64::MIN.into(), i64::MAX.into()) as i64).collect(),
        ),
    };
    Ok(Values { data, valid })
}

/// Floats are drawn as whole numbers of these.
const FLOAT_UNITS: f64 = 1e9;

/// The lowest and the highest value to draw, in the units that the column stores, and the step.
fn range(column: &Column, expected: &Expected, rows: usize) -> Result<(i128, i128, i128)> {
    let bound = |text: &Option<String>, round: fn(f64) -> f64| {
        let Some(text) = text else { return Ok(None) };
        // `min: 0.5` makes sense of integers too.
        let (kind, units) = match column.kind {
            Type::Float => (Type::Float, FLOAT_UNITS),
            Type::Integer => (Type::Float, 1.0),
            Type::Decimal { scale } => (Type::Float, 10_f64.powi(scale.into())),
            kind => (kind, 1.0),
        };
        Ok::<_, Error>(match written(&Column { kind, ..column.clone() }, &[text])?.data {
            Data::Floats(floats) => Some(round(floats[0] * units).clamp(-1e37, 1e37) as i128),
            Data::Integers(integers) => Some(integers[0].into()),
            _ => None,
        })
    };
    let day = i128::from(MICROS_A_DAY);
    let many = if expected.unique == Some(true) { rows as i128 } else { 0 };
    let (start, width, step) = match column.kind {
        Type::Boolean => (0, 1, 1),
        Type::Float => (0, 100 * FLOAT_UNITS as i128, FLOAT_UNITS as i128 / 100),
        Type::Decimal { scale } => (0, 10_i128.pow((u32::from(scale) + 2).min(37)).max(many), 1),
        Type::Date => (FIRST_DAY, many.max(365), 1),
        Type::Timestamp { .. } => (FIRST_DAY * day, 365 * day, 1_000_000),
        _ => (0, many.max(9), 1),
    };
    let (low, high) = match (bound(&expected.min, f64::ceil)?, bound(&expected.max, f64::floor)?) {
        (Some(low), Some(high)) => (low, high),
        (Some(low), None) => (low, if column.kind == Type::Boolean { 1 } else { low + width }),
        (None, Some(high)) => (if high > start { start } else { high - width }, high),
        (None, None) => (start, start + width),
    };
    Ok((low, high, if high - low < step * rows as i128 { 1 } else { step }))
}

/// Values from the spec, as the column's type.
fn written(column: &Column, texts: &[&str]) -> Result<Values> {
    let plain = Column::new(&column.name, "", column.kind);
    let converter = Converter { column: &plain, source: &Source::default(), key: None };
    converter.convert(texts.iter().map(|text| (Cell { text, origin: Origin::Typed }, 0))).map_err(|_| {
        Error::input(
            format!("`expect` gives `{}` a bound or a level that is no {}", column.name, column.kind.name()),
            "correct `expect` in the spec, with dates as YYYY-MM-DD; or correct `types` in the config",
        )
    })
}
