//! From cells to the values of a column whose type is settled. Nothing is rounded to make it fit.

use dda_core::{Error, Result};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::cell::moment::{MICROS_A_DAY, Moment, Readings, seconds};
use crate::cell::number::{EXACT_IN_A_FLOAT, Number, Plain};
use crate::cell::{Cell, Origin, declared_boolean, narrowed};
use crate::pseudonym::Key;
use crate::schema::{Column, Type};
use crate::source::{Mark, Source};
use crate::values::{Data, Texts, Values};

pub struct Converter<'a> {
    pub column: &'a Column,
    pub source: &'a Source,
    /// Without it, a column of personal data is all null.
    pub key: Option<&'a Key>,
}

impl Converter<'_> {
    /// `cells` come with their lines.
    pub fn convert<'c>(
        &self,
        cells: impl ExactSizeIterator<Item = (Cell<'c>, u64)>,
    ) -> Result<Values> {
        if self.column.unit.is_none() {
            return self.convert_plain(cells);
        }
        let spelled: Vec<_> = cells.map(|(cell, line)| (seconds(cell.text), cell, line)).collect();
        self.convert_plain(spelled.iter().map(|(seconds, cell, line)| {
            (Cell { text: seconds.as_deref().unwrap_or(cell.text), ..*cell }, *line)
        }))
    }

    /// The same value in each of `rows`.
    pub fn repeated(&self, text: &str, rows: usize) -> Result<Values> {
        self.convert(std::iter::repeat_n((Cell { text, origin: Origin::Quoted }, 1), rows))
    }

    fn convert_plain<'c>(
        &self,
        cells: impl ExactSizeIterator<Item = (Cell<'c>, u64)>,
    ) -> Result<Values> {
        let mark = |cell: Cell| {
            if cell.origin.is_typed() { Mark::Point } else { self.column.spelling.decimal }
        };
        let number = |cell: Cell| Number::parse(cell.text, mark(cell));
        match self.column.kind {
            Type::Text => Ok(self.texts(cells.map(|(cell, _)| cell.text))),
            Type::Integer => self.each(cells, Data::Integers, |cell| {
                let plain = Plain::parse(cell.text, mark(cell)).and_then(Plain::integer);
                plain.or_else(|| number(cell)?.scaled(0)?.try_into().ok())
            }),
            Type::Float => {
                self.each(cells, Data::Floats, |cell| match Plain::parse(cell.text, mark(cell)) {
                    Some(plain) if plain.digits <= EXACT_IN_A_FLOAT => Some(plain.float()),
                    Some(_) if mark(cell) == Mark::Point => cell.text.parse().ok(),
                    _ => number(cell).map(|number| number.float()),
                })
            }
            Type::Decimal { scale } => {
                self.each(cells, Data::Decimals, |cell| number(cell)?.scaled(scale))
            }
            Type::Boolean => {
                self.each(cells, Data::Integers, |cell| declared_boolean(cell.text).map(i64::from))
            }
            Type::Date => self.each(cells, Data::Integers, |cell| {
                let micros = self.moment(cell.text)?.micros;
                (micros % MICROS_A_DAY == 0).then_some(micros / MICROS_A_DAY)
            }),
            // Declaring the type accepts that a time without an offset is in UTC like the rest.
            Type::Timestamp { .. } => {
                self.each(cells, Data::Integers, |cell| Some(self.moment(cell.text)?.micros))
            }
        }
    }

    fn moment(&self, text: &str) -> Option<Moment> {
        match &self.column.spelling.date_format {
            Some(format) => Moment::formatted(text, format),
            None => Readings::parse(text)?.moment(self.column.spelling.day_first),
        }
    }

    #[inline]
    fn each<'c, T: Default>(
        &self,
        cells: impl ExactSizeIterator<Item = (Cell<'c>, u64)>,
        wrap: impl Fn(Vec<T>) -> Data,
        parse: impl Fn(Cell) -> Option<T>,
    ) -> Result<Values> {
        let (mut data, mut valid) =
            (Vec::with_capacity(cells.len()), Vec::with_capacity(cells.len()));
        for (cell, line) in cells {
            let is_null = self.source.is_null(cell.text);
            let in_full_width = || parse(Cell { text: &narrowed(cell.text)?, ..cell });
            let value = if is_null { None } else { parse(cell).or_else(in_full_width) };
            let is_dot = || cell.text == "." && self.source.null_values.is_none();
            if value.is_none() && !is_null && !self.source.looks_null(cell.text) && !is_dot() {
                return Err(self.misfit(line));
            }
            valid.push(value.is_some());
            data.push(value.unwrap_or_default());
        }
        Ok(Values { data: wrap(data), valid })
    }

    fn misfit(&self, line: u64) -> Error {
        let Column { name, kind, .. } = self.column;
        let spelling = if matches!(kind, Type::Date | Type::Timestamp { .. }) {
            "date_format"
        } else {
            "decimal"
        };
        Error::input(
            format!(
                "line {line}, column `{name}`: the value cannot be read exactly as {}",
                kind.name()
            ),
            format!(
                "correct the file, `types` or `{spelling}`; if it stands for a missing value, list it in `null_values`"
            ),
        )
    }

    fn texts<'c>(&self, cells: impl Iterator<Item = &'c str>) -> Values {
        let (mut texts, mut valid) = (Texts::default(), Vec::new());
        for text in cells {
            let composed =
                (!text.is_ascii() && !is_nfc(text)).then(|| text.nfc().collect::<String>());
            let text = composed.as_deref().unwrap_or(text);
            let is_null = self.source.is_null(text) || self.column.pii && self.key.is_none();
            match self.key {
                _ if is_null => texts.push(""),
                Some(key) if self.column.pii => texts.push(&key.pseudonym(text)),
                _ => texts.push(text),
            }
            valid.push(!is_null);
        }
        Values { data: Data::Texts(texts), valid }
    }
}
