//! What a database answered. Its first line is a JSON list of [`QueryColumn`]s, and each further
//! line a row: a JSON list of texts and nulls.

use std::io::{BufRead, BufReader, Read};

use dda_core::{Error, Result};
use jiff::{Span, SpanTotal, Timestamp, Unit as Of};
use serde::{Deserialize, Serialize};

use super::variables::{self, EachRow, Reading, Stored, Value, Variable};
use super::{Cells, Reader, Traits, TypedFile};
use crate::cell::declared_boolean;
use crate::cell::moment::{MICROS_A_DAY, Moment, Readings};
use crate::cell::number::{EXACT_IN_A_FLOAT, Number};
use crate::source::Mark;
use crate::synthetic::files::{SyntheticFile, Written};
use crate::{Cursor, Input, Rules, Source, Type, Unit};

/// A column of a database's answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct QueryColumn {
    /// As the database gives it.
    pub name: String,
    /// It is read as text if one of its values is not of this type.
    #[serde(flatten)]
    pub kind: Type,
    /// Its values are durations in ISO 8601.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<Unit>,
}

impl QueryColumn {
    /// The most that one row may take, as a line.
    pub const MAX_ROW_BYTES: usize = 16 << 20;
}

pub struct Answer;

impl Reader for Answer {
    fn traits(&self) -> Traits {
        Traits::default()
    }

    fn cells(&self) -> Cells<'_> {
        Cells::Typed(open)
    }

    /// No variant gets the file.
    fn write(&self, _: &SyntheticFile) -> Written {
        Ok(Vec::new())
    }
}

/// A database tells an empty text from a null, and keeps space.
const TEXT: Reading = Reading::of(Type::Text, |cell, _| Some(Value::Text(cell.text()?.into())));

fn typed(cell: Stored, kind: Type) -> Option<Value> {
    let text = cell.text()?;
    let moment = || {
        let is_iso = text.get(..4).is_some_and(|year| year.parse::<u16>().is_ok());
        Readings::parse(text).filter(|_| is_iso)?.moment(None)
    };
    Some(match kind {
        // SQLite's `.import` leaves this where a number is missing.
        _ if text.is_empty() => Value::Null,
        Type::Integer => Value::Integer(text.parse().ok()?),
        Type::Float if text.parse::<i64>().is_ok_and(|it| it.unsigned_abs() > EXACT_IN_A_FLOAT) => {
            return None;
        }
        Type::Float => Value::Float(text.parse().ok()?),
        Type::Decimal { scale } => {
            text.parse::<f64>().ok()?;
            Value::Decimal(Number::parse(text, Mark::Point)?.scaled(scale)?)
        }
        Type::Boolean => Value::Integer(declared_boolean(text)?.into()),
        Type::Date => Value::Integer(
            moment().filter(|it| it.micros % MICROS_A_DAY == 0 && !it.zoned)?.micros / MICROS_A_DAY,
        ),
        // Before standard time, an offset may have seconds.
        Type::Timestamp { utc: true } if let Ok(at) = text.parse::<Timestamp>() => {
            Value::Integer(at.as_microsecond())
        }
        Type::Timestamp { utc } => {
            Value::Integer(moment().filter(|it: &Moment| it.zoned == utc)?.micros)
        }
        Type::Text => return None,
    })
}

/// Months have no one length.
fn seconds(cell: Stored, _: Type) -> Option<Value> {
    // PostgreSQL gives each part its own sign, which the standard does not.
    let text = cell.text()?.strip_prefix('P')?;
    let (days, time) = text.split_once('T').unwrap_or((text, ""));
    let parts = days.split_inclusive(char::is_alphabetic).map(|part| ("P", part));
    let parts = parts.chain(time.split_inclusive(char::is_alphabetic).map(|part| ("PT", part)));
    let each = parts.map(|(opening, part)| {
        let span: Span = format!("{opening}{}", part.trim_start_matches('-')).parse().ok()?;
        let seconds = span.total(SpanTotal::from(Of::Second).days_are_24_hours()).ok()?;
        Some(if part.starts_with('-') { -seconds } else { seconds })
    });
    each.sum::<Option<f64>>().map(Value::Float)
}

fn damaged<E>(_: E) -> Error {
    Error::input(
        "it is not a database's answer as dda keeps them",
        "get the evidence again from whoever locked it",
    )
}

/// Hands `each` every line, until it returns false.
fn lines(bytes: &Cursor, mut each: impl FnMut(&[u8]) -> Result<bool>) -> Result<()> {
    let (mut reader, mut line) = (BufReader::new(bytes.clone()), Vec::new());
    loop {
        line.clear();
        let read =
            reader.by_ref().take(QueryColumn::MAX_ROW_BYTES as u64).read_until(b'\n', &mut line);
        bytes.require_no_failure()?;
        if read.map_err(damaged)? == 0 || !each(&line)? {
            return Ok(());
        }
    }
}

fn open(file: &Input, source: &Source, _: Rules) -> Result<Box<dyn TypedFile>> {
    let (bytes, mut columns) = (file.open()?, Vec::<QueryColumn>::new());
    lines(&bytes, |line| {
        columns = serde_json::from_slice(line).map_err(damaged)?;
        Ok(false)
    })?;
    let variables = columns.iter().map(|QueryColumn { name, kind, unit }| match (kind, unit) {
        (Type::Text, _) => Variable::new(name, "", &[TEXT]),
        (_, Some(_)) => Variable::new(
            name,
            "",
            &[Reading { is_duration: true, ..Reading::of(Type::Float, seconds) }, TEXT],
        ),
        (Type::Date, _) => Variable::new(
            name,
            "",
            &[Reading::of(*kind, typed), Reading::of(Type::Timestamp { utc: false }, typed), TEXT],
        ),
        (Type::Timestamp { utc }, _) => {
            let readings = [*utc, !utc].map(|utc| Reading::of(Type::Timestamp { utc }, typed));
            Variable::new(name, "", &[readings[0], readings[1], TEXT])
        }
        _ => Variable::new(name, "", &[Reading::of(*kind, typed), TEXT]),
    });
    let (variables, width) = (variables.collect(), columns.len());
    let rows = move |each: EachRow| {
        let mut is_first = true;
        lines(&bytes, |line| {
            if std::mem::take(&mut is_first) {
                return Ok(true);
            }
            let row: Vec<Option<String>> = serde_json::from_slice(line).map_err(damaged)?;
            let cells =
                row.iter().map(|cell| cell.as_deref().map_or(Stored::Missing, Stored::Text));
            if row.len() == width { Ok(each(&Vec::from_iter(cells))) } else { Err(damaged(())) }
        })
    };
    variables::open(variables, Box::new(rows), source)
}
