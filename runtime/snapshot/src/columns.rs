//! A table's columns, whole and in memory.

use dda_core::{ChunkSource, Error, Result};
use indexmap::IndexSet;

use crate::values::{Data, Values};
use crate::{Table, Type};

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Null,
    Number(i128),
    Text(&'a str),
}

/// A number for each row, which is the same for rows that agree in all `columns`.
pub fn numbered(columns: &[Values], rows: usize) -> Vec<usize> {
    columns.iter().fold(vec![0; rows], |so_far, column| {
        let mut seen = IndexSet::new();
        let key = |row: usize| match &column.data {
            _ if !column.valid[row] => Key::Null,
            Data::Integers(all) => Key::Number(all[row].into()),
            Data::Decimals(all) => Key::Number(all[row]),
            Data::Floats(all) => Key::Number((all[row] + 0.0).to_bits().into()),
            Data::Texts(all) => Key::Text(all.get(row)),
        };
        (0..rows).map(|row| seen.insert_full((so_far[row], key(row))).0).collect()
    })
}

impl Table {
    pub(crate) fn values(&self, column: usize, chunks: &dyn ChunkSource) -> Result<Values> {
        let kind = self.schema.columns[column].kind;
        let mut values = Values::new(kind);
        for chunk in &self.chunks[column] {
            values.append(&Values::decode(chunks.share(chunk.digest)?.bytes(), kind)?);
        }
        match values.rows() as u64 == self.schema.rows {
            true => Ok(values),
            false => Err(Error::altered("a column lacks rows", "run `dda verify --deep`")),
        }
    }

    /// For each row, a number from 0 that stands for its value in the column at this place.
    pub fn groups_by(&self, column: usize, chunks: &dyn ChunkSource) -> Result<Vec<usize>> {
        let values = self.values(column, chunks)?;
        Ok(numbered(std::slice::from_ref(&values), values.rows()))
    }

    /// Its values, with NaN for a null. `None` unless they are numbers or booleans.
    pub fn numbers(&self, column: usize, chunks: &dyn ChunkSource) -> Result<Option<Vec<f64>>> {
        let divisor = match self.schema.columns[column].kind {
            Type::Text | Type::Date | Type::Timestamp { .. } => return Ok(None),
            Type::Decimal { scale } => 10_f64.powi(scale.into()),
            _ => 1.0,
        };
        let Values { data, valid } = self.values(column, chunks)?;
        let number = |row: usize| match &data {
            Data::Integers(all) if valid[row] => all[row] as f64,
            Data::Decimals(all) if valid[row] => all[row] as f64 / divisor,
            Data::Floats(all) if valid[row] => all[row],
            _ => f64::NAN,
        };
        Ok(Some((0..valid.len()).map(number).collect()))
    }
}
