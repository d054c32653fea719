//! An aggregate as a state that rows are added to.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Debug;
use std::hash::Hash;

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{ArrowPrimitiveType, Decimal128Type, Float64Type, Int64Type};
use datafusion::common::{Result, ScalarValue};
use dda_guest::numbering::float_word;

pub trait Plain: Clone + Debug + Send + Sync + 'static {}
impl<T: Clone + Debug + Send + Sync + 'static> Plain for T {}

/// A row with a null in it is never added.
pub trait Fold: Plain {
    type Row: Row;
    type State: Plain + Default;

    /// Whether the state grows with the rows, so that a window cannot keep one for each row.
    const GROWS: bool = false;

    fn add(&self, state: &mut Self::State, row: &Self::Row);

    fn add_all(&self, state: &mut Self::State, rows: &[Self::Row]) {
        rows.iter().for_each(|row| self.add(state, row));
    }

    /// Adds the state of rows that come after those of `state`.
    fn merge(&self, state: &mut Self::State, later: &Self::State);

    /// More rows may be added afterwards.
    fn finish(&self, state: &mut Self::State) -> Result<ScalarValue>;
}

/// The values that an aggregate takes from one row.
pub trait Row: Plain {
    /// Equal for rows that DISTINCT takes for the same.
    type Key: Plain + Hash + Eq;
    const COLUMNS: usize = 1;

    /// A null gives some value.
    fn read(columns: &[ArrayRef]) -> Result<Cow<'_, [Self]>>;
    fn key(&self) -> Self::Key;
}

fn values_as<T: ArrowPrimitiveType>(column: &ArrayRef) -> Result<Cow<'_, [T::Native]>> {
    Ok(match column.as_primitive_opt::<T>() {
        Some(values) => Cow::Borrowed(values.values()),
        None => cast(column, &T::DATA_TYPE)?.as_primitive::<T>().values().to_vec().into(),
    })
}

/// A number, a boolean, or the count of days or microseconds in a date or a time.
impl Row for f64 {
    type Key = u64;

    fn read(columns: &[ArrayRef]) -> Result<Cow<'_, [Self]>> {
        if columns[0].data_type().is_temporal() {
            return Ok(i64::read(columns)?.iter().map(|&value| value as f64).collect());
        }
        values_as::<Float64Type>(&columns[0])
    }

    fn key(&self) -> u64 {
        float_word(*self)
    }
}

impl Row for i64 {
    type Key = Self;

    fn read(columns: &[ArrayRef]) -> Result<Cow<'_, [Self]>> {
        values_as::<Int64Type>(&columns[0])
    }

    fn key(&self) -> Self {
        *self
    }
}

/// The digits of a decimal.
impl Row for i128 {
    type Key = Self;

    fn read(columns: &[ArrayRef]) -> Result<Cow<'_, [Self]>> {
        values_as::<Decimal128Type>(&columns[0])
    }

    fn key(&self) -> Self {
        *self
    }
}

impl Row for ScalarValue {
    type Key = Self;

    fn read(columns: &[ArrayRef]) -> Result<Cow<'_, [Self]>> {
        (0..columns[0].len()).map(|row| Self::try_from_array(&columns[0], row)).collect()
    }

    fn key(&self) -> Self {
        self.clone()
    }
}

impl<T: Row> Row for (T, T) {
    type Key = (T::Key, T::Key);
    const COLUMNS: usize = 2;

    fn read(columns: &[ArrayRef]) -> Result<Cow<'_, [Self]>> {
        let (first, second) = (T::read(columns)?, T::read(&columns[1..])?);
        Ok(first.iter().zip(&*second).map(|(a, b)| (a.clone(), b.clone())).collect())
    }

    fn key(&self) -> Self::Key {
        (self.0.key(), self.1.key())
    }
}

/// Gives each different row to the inner fold once.
#[derive(Clone, Debug)]
pub struct Distinct<F>(pub F);

#[derive(Clone, Debug)]
pub struct Seen<F: Fold> {
    keys: HashSet<<F::Row as Row>::Key>,
    /// In the order of their coming, so that no sum of floats depends on a hash.
    rows: Vec<F::Row>,
    inner: F::State,
}

impl<F: Fold> Default for Seen<F> {
    fn default() -> Self {
        Self { keys: HashSet::new(), rows: Vec::new(), inner: F::State::default() }
    }
}

impl<F: Fold> Fold for Distinct<F> {
    type Row = F::Row;
    type State = Seen<F>;
    const GROWS: bool = true;

    fn add(&self, seen: &mut Seen<F>, row: &F::Row) {
        if seen.keys.insert(row.key()) {
            seen.rows.push(row.clone());
            self.0.add(&mut seen.inner, row);
        }
    }

    fn merge(&self, seen: &mut Seen<F>, later: &Seen<F>) {
        self.add_all(seen, &later.rows);
    }

    fn finish(&self, seen: &mut Seen<F>) -> Result<ScalarValue> {
        self.0.finish(&mut seen.inner)
    }
}
