//! SPSS's `.sav` and `.zsav`.

mod bytecodes;
mod write;

use ambers::{MissingSpec, Scanner, SpssMetadata, Value as Labelled};
use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, DurationMicrosecondType, Float64Type, TimestampMicrosecondType,
};
use arrow_schema::{DataType, Field};
use dda_core::{Error, Result};

use self::bytecodes::{Expanded, scanner};
use super::variables::{
    self, EachRow, FLOAT, INTEGER, Reading, SECONDS, Stored, TEXT, TIME_OF_DAY, Value, Variable,
    day,
};
use super::{Cells, Reader, Traits, TypedFile, shielded};
use crate::synthetic::files::{SyntheticFile, Written};
use crate::{Input, Rules, Source, Type};

/// SPSS counts seconds from 14 October 1582.
const SECONDS_TO_1970: f64 = 12_219_379_200.0;
const DAYS: Reading = Reading::of(Type::Date, |cell, _| day(cell.number()? as i64));
const MICROS: Reading = Reading::of(Type::Timestamp { utc: false }, |cell, _| {
    // Its float of seconds is only good for two microseconds.
    Some(Value::Integer(((cell.number()? / 10.0).round() as i64).checked_mul(10)?))
});

pub struct Spss;

impl Reader for Spss {
    fn traits(&self) -> Traits {
        Traits { extensions: &["sav", "zsav"], ..Traits::default() }
    }

    fn cells(&self) -> Cells<'_> {
        Cells::Typed(open)
    }

    fn write(&self, synthetic: &SyntheticFile) -> Written {
        write::write(synthetic)
    }
}

/// The library's own message may quote a value.
fn unreadable<E>(_: E) -> Error {
    Error::input(
        "it is not a readable SPSS file: it is cut short, damaged, locked with a password, or of another format",
        "export it again; or set `format`",
    )
}

/// A number of the dictionary, in the unit in which the library gives the column's values.
fn as_read(number: f64, field: &Field) -> f64 {
    match field.data_type() {
        DataType::Date32 => ((number - SECONDS_TO_1970) / 86_400.0).floor(),
        DataType::Timestamp(..) => (number - SECONDS_TO_1970) * 1e6,
        _ => number,
    }
}

/// The values that the file declares missing.
struct Excuses(Vec<MissingSpec>);

impl Excuses {
    fn of(field: &Field, metadata: &SpssMetadata) -> Self {
        let declared = metadata.variable_missing_values.get(field.name()).into_iter().flatten();
        let converted = declared.map(|excuse| match *excuse {
            MissingSpec::Value(it) => MissingSpec::Value(as_read(it, field)),
            // Some programs write the open end of a range as a NaN.
            MissingSpec::Range { lo, hi } => MissingSpec::Range {
                lo: as_read(lo, field).max(f64::NEG_INFINITY),
                hi: as_read(hi, field).min(f64::INFINITY),
            },
            MissingSpec::StringValue(ref it) => MissingSpec::StringValue(it.trim().into()),
        });
        Self(converted.collect())
    }

    fn apply<'a>(&self, cell: Stored<'a>) -> Stored<'a> {
        let is_it = |excuse: &MissingSpec| match (excuse, cell) {
            (MissingSpec::Value(code), Stored::Number(number)) => number == *code,
            (MissingSpec::Range { lo, hi }, Stored::Number(number)) => {
                (*lo..=*hi).contains(&number)
            }
            (MissingSpec::StringValue(code), Stored::Text(text)) => text.trim() == code,
            _ => false,
        };
        if self.0.iter().any(is_it) { Stored::Excused } else { cell }
    }
}

fn variable(field: &Field, metadata: &SpssMetadata) -> Variable {
    let (name, excuses) = (field.name(), Excuses::of(field, metadata));
    let readings: &[_] = match field.data_type() {
        DataType::Float64 => &[INTEGER, FLOAT],
        DataType::Date32 => &[DAYS],
        DataType::Timestamp(..) => &[MICROS],
        DataType::Duration(_) if metadata.format(name).is_some_and(|it| it.starts_with("TIME")) => {
            &[TIME_OF_DAY, SECONDS]
        }
        DataType::Duration(_) => &[SECONDS],
        _ => &[TEXT],
    };
    let mut variable = Variable::new(name, metadata.label(name).unwrap_or_default(), readings);
    let has_codes = matches!(field.data_type(), DataType::Float64 | DataType::Utf8View);
    for (code, label) in metadata.value_labels(name).filter(|_| has_codes).into_iter().flatten() {
        let code = match code {
            Labelled::Numeric(number) => Stored::Number(*number),
            Labelled::String(text) => Stored::Text(text),
        };
        variable.add_code(excuses.apply(code), label);
    }
    variable
}

fn stored(column: &dyn Array) -> Vec<Stored<'_>> {
    let number =
        |it: Option<f64>| it.filter(|it| !it.is_nan()).map_or(Stored::Missing, Stored::Number);
    match column.data_type() {
        DataType::Float64 => column.as_primitive::<Float64Type>().iter().map(number).collect(),
        DataType::Date32 => {
            column.as_primitive::<Date32Type>().iter().map(|it| number(it.map(f64::from))).collect()
        }
        DataType::Timestamp(..) => {
            let micros = column.as_primitive::<TimestampMicrosecondType>().iter();
            micros.map(|it| number(it.map(|it| it as f64))).collect()
        }
        DataType::Duration(_) => {
            let micros = column.as_primitive::<DurationMicrosecondType>().iter();
            micros.map(|it| number(it.map(|it| it as f64 / 1e6))).collect()
        }
        _ => column
            .as_string_view()
            .iter()
            .map(|it| it.map_or(Stored::Missing, Stored::Text))
            .collect(),
    }
}

fn rows(mut scanner: Scanner<Expanded>, each: EachRow) -> Result<()> {
    let schema = scanner.schema();
    let excuses: Vec<_> =
        schema.fields().iter().map(|it| Excuses::of(it, scanner.metadata())).collect();
    while let Some(batch) = scanner.next_batch().map_err(unreadable)? {
        let (columns, mut cells) =
            (Vec::from_iter(batch.columns().iter().map(|it| stored(it))), Vec::new());
        for row in 0..batch.num_rows() {
            cells.clear();
            cells.extend(
                columns.iter().zip(&excuses).map(|(column, excuses)| excuses.apply(column[row])),
            );
            if !each(&cells) {
                return Ok(());
            }
        }
    }
    match scanner.metadata().number_rows {
        Some(declared @ 0..) if declared as u64 != scanner.rows_read() as u64 => {
            Err(unreadable(()))
        }
        _ => Ok(()),
    }
}

fn open(file: &Input, source: &Source, _: Rules) -> Result<Box<dyn TypedFile>> {
    if source.encoding.is_some() {
        return Err(Error::input(
            "an SPSS file names its own encoding",
            "take `encoding` out of the config",
        ));
    }
    let bytes = file.open()?;
    let variables = shielded(&bytes, |bytes| {
        let scanner = scanner(bytes)?;
        Ok(scanner.schema().fields().iter().map(|it| variable(it, scanner.metadata())).collect())
    })?;
    let rows = move |each: EachRow| shielded(&bytes, |bytes| rows(scanner(bytes)?, each));
    variables::open(variables, Box::new(rows), source)
}
