//! Stata's `.dta`, of every release.

mod write;

use std::collections::HashMap;
use std::io::{BufReader, Read};

use dda_core::{Error, Result};
use dta::stata::dta::characteristic_reader::CharacteristicReader;
use dta::stata::dta::dta_error::{DtaError, FormatErrorKind};
use dta::stata::dta::dta_reader::DtaReader;
use dta::stata::dta::release::Release;
use dta::stata::dta::value::Value as Cell;
use dta::stata::dta::variable::Variable as Declared;
use dta::stata::dta::variable_type::VariableType;
use dta::stata::missing_value::MissingValue;
use dta::stata::stata_byte::StataByte;
use dta::stata::stata_double::StataDouble;
use dta::stata::stata_float::StataFloat;
use dta::stata::stata_int::StataInt;
use dta::stata::stata_long::StataLong;
use dta::stata::temporal::TemporalKind;
use encoding_rs::Encoding;

use super::variables::{
    self, DAYS_SINCE_1960, EachRow, FLOAT, INTEGER, Reading, Stored, TEXT, Value, Variable, day,
    instant, time_of_day,
};
use super::{Cells, Reader, Traits, TypedFile, shielded, undecodable};
use crate::cell::moment::first_day;
use crate::cell::number::as_printed;
use crate::synthetic::files::{SyntheticFile, Written};
use crate::{Cursor, Input, Rules, Source, Type};

/// The labels that stand for `.` and `.a` to `.z` begin here.
const FIRST_MISSING_CODE: i32 = 2_147_483_621;
const MILLISECONDS: Reading =
    Reading::of(Type::Timestamp { utc: false }, |cell, _| instant(cell.number()?, 1000));
const CLOCK: Reading = Reading::of(Type::Text, |cell, _| time_of_day(cell.number()? / 1000.0));

pub struct Stata;

impl Reader for Stata {
    fn traits(&self) -> Traits {
        Traits { extensions: &["dta"], ..Traits::default() }
    }

    fn cells(&self) -> Cells<'_> {
        Cells::Typed(open)
    }

    fn write(&self, synthetic: &SyntheticFile) -> Written {
        write::write(synthetic)
    }
}

/// The library's own message may quote a value.
fn unreadable(error: DtaError) -> Error {
    match error {
        DtaError::Format(error)
            if matches!(error.kind(), FormatErrorKind::InvalidEncoding { .. }) =>
        {
            undecodable()
        }
        _ => damaged(),
    }
}

fn damaged() -> Error {
    Error::input(
        "it is not a readable Stata file: it is cut short, damaged, or of another format",
        "export it again; or set `format`",
    )
}

fn begin(
    bytes: &Cursor,
    encoding: Option<&'static Encoding>,
) -> Result<CharacteristicReader<BufReader<Cursor>>> {
    let reader = encoding.into_iter().fold(DtaReader::new(), DtaReader::encoding);
    let header = reader.from_reader(BufReader::new(bytes.clone())).read_header();
    header.and_then(|header| header.read_schema()).map_err(unreadable)
}

/// The first day of a period of so many months.
fn period<const MONTHS: i128>(cell: Stored, _: Type) -> Option<Value> {
    day(first_day(i128::from(cell.number()?.floor() as i64) * MONTHS - 120)?)
}

/// Each of Stata's years has 52 weeks, of which the first begins on 1 January.
fn week(cell: Stored, _: Type) -> Option<Value> {
    let weeks = cell.number()?.floor() as i64;
    day(first_day(i128::from(weeks.div_euclid(52) - 10) * 12)? + weeks.rem_euclid(52) * 7)
}

fn variable(declared: &Declared) -> Variable {
    let format = declared.format().replacen("%-", "%", 1);
    let dated = |read| vec![Reading::of(Type::Date, read), INTEGER, FLOAT];
    let kind = TemporalKind::from_format(&format);
    let readings = match (declared.variable_type(), kind) {
        (VariableType::FixedString(_) | VariableType::LongString, _) => vec![TEXT],
        (_, Some(TemporalKind::Date)) => vec![DAYS_SINCE_1960, INTEGER, FLOAT],
        (_, Some(TemporalKind::DateTime)) if format[3..].starts_with(['H', 'h']) => {
            vec![CLOCK, MILLISECONDS, FLOAT]
        }
        (_, Some(TemporalKind::DateTime)) => vec![MILLISECONDS, FLOAT],
        (_, Some(TemporalKind::Week)) => dated(week),
        (_, Some(TemporalKind::Month)) => dated(period::<1>),
        (_, Some(TemporalKind::Quarter)) => dated(period::<3>),
        (_, Some(TemporalKind::HalfYear)) => dated(period::<6>),
        _ => vec![INTEGER, FLOAT],
    };
    let mut variable = Variable::new(declared.name(), declared.label(), &readings);
    if kind == Some(TemporalKind::DateTimeLeap) || format.starts_with("%tb") {
        variable.notes.push("counts leap seconds or business days, and is left as Stata's numbers");
    }
    variable
}

fn open(file: &Input, source: &Source, _: Rules) -> Result<Box<dyn TypedFile>> {
    let (bytes, encoding) = (file.open()?, source.known_encoding()?);
    let (variables, long_texts) = shielded(&bytes, |bytes| dictionary(bytes, encoding))?;
    let rows = move |each: EachRow| {
        shielded(&bytes, |bytes| {
            let mut rows = begin(bytes, encoding)?.seek_records().map_err(unreadable)?;
            while let Some(row) = rows.read_record().map_err(unreadable)? {
                let cells = row.values().iter().map(|cell| stored(cell, &long_texts));
                let cells = cells.collect::<Option<Vec<_>>>().ok_or_else(|| {
                    Error::input("it lacks a long text that a row names", "export it again")
                })?;
                if !each(&cells) {
                    break;
                }
            }
            Ok(())
        })
    };
    variables::open(variables, Box::new(rows), source)
}

type LongTexts = HashMap<(u32, u64), String>;

/// The long texts and the value labels lie behind the rows.
fn dictionary(
    bytes: &Cursor,
    encoding: Option<&'static Encoding>,
) -> Result<(Vec<Variable>, LongTexts)> {
    let reader = begin(bytes, encoding)?;
    let (declared, encoding) = (reader.schema().variables().to_vec(), reader.encoding());
    let mut variables: Vec<_> = declared.iter().map(variable).collect();
    let mut reader = reader.seek_long_strings().map_err(unreadable)?;
    let mut long_texts = LongTexts::from([((0, 0), String::new())]);
    while let Some(text) = reader.read_long_string().map_err(unreadable)? {
        let decoded = text.data_str(encoding).ok_or_else(undecodable)?;
        long_texts.insert((text.variable(), text.observation()), decoded.into());
    }
    let mut reader = reader.into_value_label_reader().map_err(unreadable)?;
    while let Some(set) = reader.read_value_label_set().map_err(unreadable)? {
        let users = variables.iter_mut().zip(&declared);
        for (variable, _) in
            users.filter(|(_, it)| it.value_label_name() == set.name() && !set.name().is_empty())
        {
            for entry in set.entries().iter().filter(|it| it.value() < FIRST_MISSING_CODE) {
                variable.add_code(Stored::Number(entry.value().into()), entry.label());
            }
        }
    }
    let mut end = Vec::new();
    bytes.at(bytes.size().saturating_sub(64)).read_to_end(&mut end).ok();
    if reader.header().release() >= Release::V117
        && !end.trim_ascii_end().ends_with(b"</stata_dta>")
    {
        return Err(damaged());
    }
    Ok((variables, long_texts))
}

fn stored<'a>(cell: &'a Cell, long_texts: &'a LongTexts) -> Option<Stored<'a>> {
    Some(match *cell {
        Cell::Byte(StataByte::Present(number)) => Stored::Number(number.into()),
        Cell::Int(StataInt::Present(number)) => Stored::Number(number.into()),
        Cell::Long(StataLong::Present(number)) => Stored::Number(number.into()),
        // A whole number may be an id or a time, of which every digit counts.
        Cell::Float(StataFloat::Present(number)) if number.fract() == 0.0 => {
            Stored::Number(number.into())
        }
        Cell::Float(StataFloat::Present(number)) if !number.is_nan() => {
            Stored::Number(as_printed(number))
        }
        Cell::Double(StataDouble::Present(number)) if !number.is_nan() => Stored::Number(number),
        Cell::String(ref text) => Stored::Text(text),
        Cell::LongStringRef(at) => {
            Stored::Text(long_texts.get(&(at.variable(), at.observation()))?)
        }
        Cell::Byte(StataByte::Missing(why))
        | Cell::Int(StataInt::Missing(why))
        | Cell::Long(StataLong::Missing(why))
        | Cell::Float(StataFloat::Missing(why))
        | Cell::Double(StataDouble::Missing(why))
            if why != MissingValue::System =>
        {
            Stored::Excused
        }
        _ => Stored::Missing,
    })
}
