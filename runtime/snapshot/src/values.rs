//! Some rows of one column, typed.

use dda_core::{Error, Result};
use dda_guest::storage::Chunk;

use crate::cell::moment::{MICROS_A_DAY, civil};
use crate::cell::number::float_text;
use crate::cell::{Cell, Origin};
use crate::schema::Type;

#[derive(Clone, Debug, PartialEq)]
pub struct Values {
    /// A null row holds 0, or no text.
    pub data: Data,
    pub valid: Vec<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    /// Booleans, dates and timestamps too.
    Integers(Vec<i64>),
    Decimals(Vec<i128>),
    Floats(Vec<f64>),
    Texts(Texts),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Texts {
    ends: Vec<usize>,
    text: String,
}

impl Texts {
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len());
    }

    /// The bytes of the first `rows`.
    fn bytes(&self, rows: usize) -> usize {
        rows.checked_sub(1).map_or(0, |last| self.ends[last])
    }

    pub fn get(&self, row: usize) -> &str {
        &self.text[self.bytes(row)..self.ends[row]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.ends.len()).map(|row| self.get(row))
    }
}

impl Values {
    pub fn new(kind: Type) -> Self {
        let data = match kind {
            Type::Decimal { .. } => Data::Decimals(Vec::new()),
            Type::Float => Data::Floats(Vec::new()),
            Type::Text => Data::Texts(Texts::default()),
            _ => Data::Integers(Vec::new()),
        };
        Self { data, valid: Vec::new() }
    }

    /// What [`encode`](crate::encode::encode) made these bytes of.
    pub fn decode(bytes: &[u8], kind: Type) -> Result<Self> {
        let chunk = Chunk::parse(bytes)
            .ok_or_else(|| Error::altered("a chunk cannot be read", "run `dda verify --deep`"))?;
        let mut values = Self::new(kind);
        values.valid = (0..chunk.rows()).map(|row| !chunk.is_null(row)).collect();
        fn clear<T: Default>(all: &mut Vec<T>, valid: &[bool]) {
            all.resize_with(valid.len(), T::default);
            all.iter_mut().zip(valid).filter(|it| !it.1).for_each(|it| *it.0 = T::default());
        }
        let Self { data, valid } = &mut values;
        match data {
            Data::Integers(all) => {
                chunk.integers(all);
                clear(all, valid);
            }
            Data::Decimals(all) => {
                chunk.decimals(all);
                clear(all, valid);
            }
            Data::Floats(all) => {
                chunk.floats(all);
                clear(all, valid);
            }
            Data::Texts(all) => {
                let (entries, mut codes) = (Vec::from_iter(chunk.texts().iter()), Vec::new());
                chunk.codes(&mut codes);
                for (code, valid) in codes.into_iter().zip(&*valid) {
                    all.push(entries.get(usize::from(code)).filter(|_| *valid).unwrap_or(&""));
                }
            }
        }
        Ok(values)
    }

    /// Those of these rows, in that order.
    pub fn pick(&self, rows: &[u32]) -> Self {
        let rows = || rows.iter().map(|row| *row as usize);
        let data = match &self.data {
            Data::Integers(all) => Data::Integers(rows().map(|row| all[row]).collect()),
            Data::Decimals(all) => Data::Decimals(rows().map(|row| all[row]).collect()),
            Data::Floats(all) => Data::Floats(rows().map(|row| all[row]).collect()),
            Data::Texts(all) => {
                let mut picked = Texts::default();
                rows().for_each(|row| picked.push(all.get(row)));
                Data::Texts(picked)
            }
        };
        Self { data, valid: rows().map(|row| self.valid[row]).collect() }
    }

    pub fn rows(&self) -> usize {
        self.valid.len()
    }

    pub fn text_bytes(&self, rows: usize) -> usize {
        if let Data::Texts(texts) = &self.data { texts.bytes(rows) } else { 0 }
    }

    /// `more` is of the same type.
    pub fn append(&mut self, more: &Self) {
        self.valid.extend(&more.valid);
        match (&mut self.data, &more.data) {
            (Data::Integers(ours), Data::Integers(more)) => ours.extend(more),
            (Data::Decimals(ours), Data::Decimals(more)) => ours.extend(more),
            (Data::Floats(ours), Data::Floats(more)) => ours.extend(more),
            (Data::Texts(ours), Data::Texts(more)) => {
                ours.ends.extend(more.ends.iter().map(|end| end + ours.text.len()));
                ours.text.push_str(&more.text);
            }
            _ => unreachable!("a column keeps its type"),
        }
    }

    pub fn take_first(&mut self, rows: usize) -> Self {
        let data = match &mut self.data {
            Data::Integers(values) => Data::Integers(values.drain(..rows).collect()),
            Data::Decimals(values) => Data::Decimals(values.drain(..rows).collect()),
            Data::Floats(values) => Data::Floats(values.drain(..rows).collect()),
            Data::Texts(texts) => {
                let bytes = texts.bytes(rows);
                let ends = texts.ends.drain(..rows).collect();
                texts.ends.iter_mut().for_each(|end| *end -= bytes);
                Data::Texts(Texts { ends, text: texts.text.drain(..bytes).as_str().into() })
            }
        };
        Self { data, valid: self.valid.drain(..rows).collect() }
    }

    /// Hands `read` the values as cells, each with its row's number counted from `first`.
    pub fn as_cells<T>(
        &self,
        (kind, first): (Type, u64),
        read: impl FnOnce(&mut dyn ExactSizeIterator<Item = (Cell, u64)>) -> T,
    ) -> T {
        let origin = if kind == Type::Text { Origin::Written } else { Origin::Typed };
        let texts: Vec<_> = (0..self.rows()).map(|row| self.spelled(row, kind)).collect();
        let cells = texts.iter().enumerate();
        read(&mut cells.map(|(row, text)| (Cell { text: text.trim(), origin }, first + row as u64)))
    }

    /// A value as a clean CSV file has it; empty for a null.
    pub fn spelled(&self, row: usize, kind: Type) -> String {
        let moment = |micros: Option<i64>, spell: &dyn Fn(jiff::civil::DateTime) -> String| {
            micros.and_then(civil).map_or("out of range".into(), spell)
        };
        match (&self.data, kind) {
            _ if !self.valid[row] => String::new(),
            (Data::Texts(texts), _) => texts.get(row).into(),
            (Data::Floats(values), _) => float_text(values[row]),
            (Data::Decimals(values), Type::Decimal { scale }) => {
                dda_guest::Decimal::new(values[row], scale).to_string()
            }
            (Data::Decimals(values), _) => values[row].to_string(),
            (Data::Integers(values), Type::Boolean) => (values[row] != 0).to_string(),
            (Data::Integers(values), Type::Date) => {
                moment(values[row].checked_mul(MICROS_A_DAY), &|at| at.date().to_string())
            }
            (Data::Integers(values), Type::Timestamp { utc }) => {
                moment(Some(values[row]), &|at| format!("{at}{}", if utc { "Z" } else { "" }))
            }
            (Data::Integers(values), _) => values[row].to_string(),
        }
    }
}
