//! Files that hold their values row by row, under a dictionary of variables: those of Stata, SPSS
//! and SAS, and a database's answer. Opening one goes through it once, to find each column's type.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use dda_core::{Error, Result};
use jiff::SignedDuration;
use jiff::civil::Time;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{Emit, Loss, TypedColumn, TypedFile};
use crate::cell::moment::MICROS_A_DAY;
use crate::cell::number::{EXACT_IN_A_FLOAT, float_text};
use crate::names::{distinct_names, is_address};
use crate::values::{Data, Values};
use crate::{Code, Labels, Source, Type, TypeName};

const BYTES_A_BATCH: usize = 1 << 20;
/// More value labels than this are a list of things or people, and no categories.
const MOST_CODES_SHOWN: usize = 300;
const FEW_CODES: usize = 12;
/// Stata and SAS count from 1960.
pub const DAYS_TO_1970: i64 = 3653;
/// The years 1 to 9999, in days since 1970.
const CALENDAR: std::ops::Range<i64> = -719_162..2_932_897;

/// One cell, as the file has it.
#[derive(Clone, Copy)]
pub enum Stored<'a> {
    Missing,
    /// Missing, with a code for the reason.
    Excused,
    Number(f64),
    Text(&'a str),
}

pub enum Value<'a> {
    Integer(i64),
    Decimal(i128),
    Float(f64),
    Text(Cow<'a, str>),
    Null,
}

/// One way to read a variable.
#[derive(Clone, Copy)]
pub struct Reading {
    pub kind: Type,
    pub is_duration: bool,
    /// `None` if the cell does not fit.
    pub read: for<'a> fn(Stored<'a>, Type) -> Option<Value<'a>>,
}

impl Reading {
    pub const fn of(kind: Type, read: for<'a> fn(Stored<'a>, Type) -> Option<Value<'a>>) -> Self {
        Self { kind, is_duration: false, read }
    }
}

impl<'a> Stored<'a> {
    pub fn number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn text(self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// As a clean CSV file has it. `None` if it is missing.
    pub fn code(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Number(number) => Some(float_text(number + 0.0).into()),
            Self::Text(text) => Some(tidy(text)).filter(|text| !text.is_empty()),
            _ => None,
        }
    }
}

fn tidy(text: &str) -> Cow<'_, str> {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// These programs have no empty text apart from a missing one.
pub const TEXT: Reading =
    Reading::of(Type::Text, |cell, _| Some(cell.code().map_or(Value::Null, Value::Text)));
/// They store most whole numbers as floats.
pub const INTEGER: Reading = Reading::of(Type::Integer, |cell, _| {
    let is_whole = |it: &f64| it.fract() == 0.0 && it.abs() <= EXACT_IN_A_FLOAT as f64;
    cell.number().filter(is_whole).map(|it| Value::Integer(it as i64))
});
pub const FLOAT: Reading = Reading::of(Type::Float, |cell, _| cell.number().map(Value::Float));
pub const SECONDS: Reading = Reading { is_duration: true, ..FLOAT };
pub const TIME_OF_DAY: Reading = Reading::of(Type::Text, |cell, _| time_of_day(cell.number()?));
pub const DAYS_SINCE_1960: Reading = Reading::of(Type::Date, |cell, _| {
    day((cell.number()?.floor() as i64).checked_sub(DAYS_TO_1970)?)
});

pub fn day(since_1970: i64) -> Option<Value<'static>> {
    CALENDAR.contains(&since_1970).then_some(Value::Integer(since_1970))
}

/// So many units of so many microseconds after 1960 began.
pub fn instant(units: f64, micros: i64) -> Option<Value<'static>> {
    let whole = (units.floor() as i64).checked_mul(micros)?;
    let rest = ((units - units.floor()) * micros as f64).round() as i64;
    let at = whole.checked_add(rest - DAYS_TO_1970 * MICROS_A_DAY)?;
    CALENDAR.contains(&at.div_euclid(MICROS_A_DAY)).then_some(Value::Integer(at))
}

pub fn time_of_day(seconds: f64) -> Option<Value<'static>> {
    let micros =
        Some((seconds * 1e6).round() as i64).filter(|it| (0..MICROS_A_DAY).contains(it))?;
    let time = Time::midnight().wrapping_add(SignedDuration::from_micros(micros));
    Some(Value::Text(time.to_string().into()))
}

#[derive(Default)]
pub struct Variable {
    pub header: String,
    pub label: String,
    /// The first that fits every row is taken. The last fits any.
    pub readings: Vec<Reading>,
    /// Those of missing values are not among them.
    pub codes: Vec<Code>,
    pub notes: Vec<&'static str>,
}

impl Variable {
    pub fn new(header: &str, label: &str, readings: &[Reading]) -> Self {
        let (header, label) = (header.into(), tidy(label).into());
        Self { header, label, readings: readings.into(), ..Self::default() }
    }

    pub fn add_code(&mut self, code: Stored, label: &str) {
        let code = code.code().filter(|_| !tidy(label).is_empty());
        self.codes.extend(code.map(|code| Code { code: code.into(), label: tidy(label).into() }));
    }
}

/// Takes a row, and returns whether it wants more.
pub type EachRow<'a> = &'a mut dyn FnMut(&[Stored]) -> bool;
/// Goes through a file's rows. It fails if the file is cut short.
pub type Rows = Box<dyn Fn(EachRow) -> Result<()>>;

struct Opened {
    rows: Rows,
    count: u64,
    columns: Vec<TypedColumn>,
    /// For each of the `columns`: its variable, and how that is read, or `None` for its labels.
    origins: Vec<(usize, Option<Reading>)>,
    notes: Vec<String>,
}

/// What the rows showed of a variable.
struct Found {
    fitting: Vec<Reading>,
    labels: Arc<HashMap<String, String>>,
    has_excuses: bool,
    partly_labelled: bool,
}

pub fn open(variables: Vec<Variable>, rows: Rows, source: &Source) -> Result<Box<dyn TypedFile>> {
    let labelled = || variables.iter().enumerate().filter(|(_, it)| !it.codes.is_empty());
    let headers = variables.iter().map(|it| it.header.clone());
    let headers: Vec<_> =
        headers.chain(labelled().map(|(_, it)| format!("{}_label", it.header))).collect();
    let names = distinct_names(&headers)?;
    if names.is_empty() {
        return Err(Error::input("it has no columns", "export it again"));
    }
    let mut found: Vec<_> = variables
        .iter()
        .zip(&names)
        .map(|(it, name)| Found::new(it, source.declared(name)))
        .collect();
    let mut count = 0;
    rows(&mut |row| {
        found.iter_mut().zip(row).for_each(|(found, cell)| found.add(*cell));
        count += 1;
        true
    })?;

    let mut opened =
        Opened { rows, count, columns: Vec::new(), origins: Vec::new(), notes: Vec::new() };
    let column =
        |at: usize, kind| TypedColumn::new(at, names[at].clone(), headers[at].clone(), kind);
    for (at, (variable, found)) in variables.iter().zip(&found).enumerate() {
        let reading = found.fitting[0];
        opened.notes.extend(found.notes(variable).map(|note| format!("`{}` {note}", names[at])));
        opened.origins.push((at, Some(reading)));
        opened.columns.push(TypedColumn {
            is_duration: reading.is_duration,
            may_be_float: reading.kind == Type::Integer && variable.readings.len() > 1,
            labels: Labels {
                label: Some(variable.label.clone()).filter(|label| !label.is_empty()),
                partly_labelled: found.partly_labelled,
                ..Labels::default()
            },
            value_labels: found.labels.clone(),
            ..column(at, reading.kind)
        });
    }
    for ((of, variable), at) in labelled().zip(variables.len()..) {
        let is_personal = source.is_pii(&names[of]) || source.is_pii(&names[at]);
        if !is_personal && are_categories(&variable.codes, count) {
            opened.columns[of].labels.codes.clone_from(&variable.codes);
        }
        opened.origins.push((of, None));
        let labels = Labels { labels_of: Some(names[of].clone()), ..Labels::default() };
        opened.columns.push(TypedColumn { labels, ..column(at, Type::Text) });
    }
    Ok(Box::new(opened))
}

/// Stata's `encode` makes value labels of any text, names and addresses too.
fn are_categories(codes: &[Code], rows: u64) -> bool {
    let are_shared = codes.len() as u64 * if codes.len() <= FEW_CODES { 2 } else { 5 } <= rows;
    are_shared && codes.len() <= MOST_CODES_SHOWN && !codes.iter().any(|it| is_address(&it.label))
}

impl Found {
    fn new(variable: &Variable, declared: Option<TypeName>) -> Self {
        let is_number =
            |kind| matches!(kind, TypeName::Integer | TypeName::Float | TypeName::Decimal);
        let mut fitting = variable.readings.clone();
        // Whoever declares a time a number wants the number that is stored.
        let first_number = fitting.iter().position(|it| is_number(it.kind.name()));
        fitting.drain(..first_number.filter(|_| declared.is_some_and(is_number)).unwrap_or(0));
        let labels = variable.codes.iter().map(|it| (it.code.clone(), it.label.clone()));
        Self {
            fitting,
            labels: Arc::new(labels.collect()),
            has_excuses: false,
            partly_labelled: false,
        }
    }

    fn add(&mut self, cell: Stored) {
        self.has_excuses |= matches!(cell, Stored::Excused);
        if matches!(cell, Stored::Missing | Stored::Excused) {
            return;
        }
        for at in (0..self.fitting.len() - 1).rev() {
            if (self.fitting[at].read)(cell, self.fitting[at].kind).is_none() {
                self.fitting.remove(at);
            }
        }
        if !self.labels.is_empty() && !self.partly_labelled {
            self.partly_labelled =
                cell.code().is_some_and(|code| !self.labels.contains_key(&*code));
        }
    }

    fn notes(&self, variable: &Variable) -> impl Iterator<Item = String> {
        let (meant, taken) = (variable.readings[0].kind, self.fitting[0].kind);
        let is_usual = meant == Type::Text || (meant, taken) == (Type::Integer, Type::Float);
        let misfit = (meant != taken && !is_usual).then(|| {
            format!(
                "is read as {}, and not as {}, which not every value is",
                taken.name(),
                meant.name()
            )
        });
        let excuses = self.has_excuses.then_some("has codes for missing values, read as null");
        variable.notes.clone().into_iter().chain(excuses).map(String::from).chain(misfit)
    }
}

impl Opened {
    /// `None` if it does not fit the type that was found.
    fn value<'a>(&'a self, column: usize, row: &[Stored<'a>]) -> Option<Value<'a>> {
        let (variable, reading) = self.origins[column];
        let cell = *row.get(variable)?;
        match (cell, reading) {
            (Stored::Missing | Stored::Excused, _) => Some(Value::Null),
            (_, Some(reading)) => (reading.read)(cell, reading.kind),
            (_, None) => Some(cell.code().map_or(Value::Null, |code| {
                let label = self.columns[variable].value_labels.get(&*code);
                Value::Text(label.map_or(code, Cow::from))
            })),
        }
    }
}

/// Returns how many bytes that took.
fn push(values: &mut Values, value: Value) -> Option<usize> {
    values.valid.push(!matches!(value, Value::Null));
    match (&mut values.data, &value) {
        (Data::Integers(all), Value::Integer(value)) => all.push(*value),
        (Data::Decimals(all), Value::Decimal(value)) => all.push(*value),
        (Data::Floats(all), Value::Float(value)) => all.push(*value),
        (Data::Texts(all), Value::Text(text)) => all.push(text),
        (Data::Integers(all), Value::Null) => all.push(0),
        (Data::Decimals(all), Value::Null) => all.push(0),
        (Data::Floats(all), Value::Null) => all.push(0.0),
        (Data::Texts(all), Value::Null) => all.push(""),
        _ => return None,
    }
    Some(if let Value::Text(text) = value { 8 + text.len() } else { 8 })
}

impl TypedFile for Opened {
    fn columns(&self) -> &[TypedColumn] {
        &self.columns
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn rows(&self) -> u64 {
        self.count
    }

    fn batches(&self, columns: &[TypedColumn], emit: Emit) -> Result<()> {
        let empty =
            || Vec::from_iter(columns.iter().map(|it| (Values::new(it.kind), Loss::default())));
        let (mut batch, mut rows, mut bytes, mut fits) = (empty(), 0, 0, true);
        (self.rows)(&mut |row| {
            for (column, (values, _)) in columns.iter().zip(&mut batch) {
                let taken = self.value(column.index, row).and_then(|value| push(values, value));
                fits &= taken.is_some();
                bytes += taken.unwrap_or(0);
            }
            rows += 1;
            if fits && bytes >= BYTES_A_BATCH {
                bytes = 0;
                return emit(std::mem::take(&mut rows), std::mem::replace(&mut batch, empty()));
            }
            fits
        })?;
        if !fits {
            return Err(Error::input(
                "it is damaged, or changed while it was being read",
                "let the program that writes it finish, then run the command again",
            ));
        }
        if rows > 0 {
            emit(rows, batch);
        }
        Ok(())
    }
}
