//! Synthetic columns as Stata, SPSS and SAS hold them: doubles, or text of one width.

use super::files::SyntheticFile;
use super::labelled::codes_of;
use crate::read::DAYS_TO_1970;
use crate::values::Data;
use crate::{Code, Column, Type};

pub struct Cells<'a> {
    pub column: &'a Column,
    pub codes: Vec<Code>,
    /// In bytes, if it is text.
    pub width: Option<usize>,
    pub texts: Vec<String>,
    /// A date or a time counts from 1960.
    pub numbers: Vec<Option<f64>>,
}

impl SyntheticFile<'_> {
    /// A timestamp is in units of so many microseconds.
    pub fn variables(&self, micros: i64) -> Vec<Cells<'_>> {
        let cells = self.columns().map(|(column, values)| {
            let texts: Vec<_> =
                self.rows.clone().map(|row| values.spelled(row, column.kind)).collect();
            let number = |(row, text): (usize, &String)| match (&values.data, column.kind) {
                _ if !values.valid[row] => None,
                (Data::Integers(all), Type::Date) => Some((all[row] + DAYS_TO_1970) as f64),
                (Data::Integers(all), Type::Timestamp { .. }) => {
                    Some((all[row] / micros + DAYS_TO_1970 * (86_400_000_000 / micros)) as f64)
                }
                (Data::Integers(all), _) => Some(all[row] as f64),
                _ => text.parse().ok(),
            };
            Cells {
                column,
                codes: codes_of(column, self.schema),
                width: (column.kind == Type::Text)
                    .then(|| texts.iter().map(String::len).fold(1, usize::max).min(200)),
                numbers: self.rows.clone().zip(&texts).map(number).collect(),
                texts,
            }
        });
        cells.collect()
    }
}

impl Cells<'_> {
    pub fn label(&self) -> &str {
        self.column.labels.label.as_deref().unwrap_or_default()
    }

    /// With numbers little-endian.
    pub fn bytes(&self, row: usize, padding: u8, missing: f64) -> Vec<u8> {
        match self.width {
            Some(width) => fixed(&self.texts[row], width, padding),
            None => self.numbers[row].unwrap_or(missing).to_le_bytes().into(),
        }
    }
}

/// Cut or padded to `width` bytes.
pub fn fixed(text: &str, width: usize, padding: u8) -> Vec<u8> {
    let mut bytes = Vec::from(&text[..text.floor_char_boundary(width)]);
    bytes.resize(width, padding);
    bytes
}
