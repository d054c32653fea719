//! One column of one chunk of rows, in memory, and the Rust types that it can be read as.

use std::borrow::Cow;

use super::Value;
use crate::storage::{Chunk, Column, Type};
use crate::{Date, Decimal, Timestamp};

/// Up to 65,536 rows of one column.
#[derive(Clone, Debug)]
pub struct Cells {
    name: String,
    kind: Type,
    rows: usize,
    /// Empty if no row is null.
    pub(super) nulls: Vec<bool>,
    pub(super) data: Data,
}

#[derive(Clone, Debug)]
pub(super) enum Data {
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    Decimals(Vec<i128>, u8),
    Texts(Vec<u16>, Entries),
}

#[derive(Clone, Debug)]
pub(super) struct Entries {
    offsets: Vec<u32>,
    text: String,
}

impl Entries {
    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn get(&self, code: usize) -> &str {
        &self.text[self.offsets[code] as usize..self.offsets[code + 1] as usize]
    }
}

impl Cells {
    pub(super) fn of(column: &Column, chunk: Chunk) -> Self {
        fn filled<T>(fill: impl FnOnce(&mut Vec<T>)) -> Vec<T> {
            let mut values = Vec::new();
            fill(&mut values);
            values
        }
        let data = match column.kind {
            Type::Float => Data::Floats(filled(|values| chunk.floats(values))),
            Type::Decimal { scale } => {
                Data::Decimals(filled(|values| chunk.decimals(values)), scale)
            }
            Type::Text => {
                let texts = chunk.texts();
                let entries =
                    Entries { offsets: texts.offsets().collect(), text: texts.as_str().into() };
                Data::Texts(filled(|codes| chunk.codes(codes)), entries)
            }
            _ => Data::Integers(filled(|values| chunk.integers(values))),
        };
        let nulls =
            chunk.validity().map(|_| (0..chunk.rows()).map(|row| chunk.is_null(row)).collect());
        Self {
            name: column.name.clone(),
            kind: column.kind,
            rows: chunk.rows(),
            nulls: nulls.unwrap_or_default(),
            data,
        }
    }

    /// Keeps only `rows`, which ascend.
    pub(super) fn keep(&mut self, rows: &[u16]) {
        fn keep<T: Copy>(values: &mut Vec<T>, rows: &[u16]) {
            *values = rows.iter().map(|&row| values[usize::from(row)]).collect();
        }
        match &mut self.data {
            Data::Integers(values) => keep(values, rows),
            Data::Floats(values) => keep(values, rows),
            Data::Decimals(values, _) => keep(values, rows),
            Data::Texts(codes, _) => keep(codes, rows),
        }
        if !self.nulls.is_empty() {
            keep(&mut self.nulls, rows);
            if !self.nulls.contains(&true) {
                self.nulls.clear();
            }
        }
        self.rows = rows.len();
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.get(row) == Some(&true)
    }

    /// # Panics
    /// If the cell is null and `T` is no `Option`, or the column's type is not `T`.
    #[inline(always)]
    #[track_caller]
    pub fn get<T: FromCell>(&self, row: usize) -> T {
        match T::from_cell(self, row) {
            Some(value) if !self.is_null(row) || T::TAKES_NULL => value,
            Some(_) => self.has_nulls(),
            None => self.is_not(std::any::type_name::<T>()),
        }
    }

    /// A cell of a text column, without a copy; `None` if it is null.
    ///
    /// # Panics
    /// If the column is not text.
    #[inline]
    #[track_caller]
    pub fn text(&self, row: usize) -> Option<&str> {
        let Data::Texts(codes, entries) = &self.data else { self.is_not("text") };
        (!self.is_null(row)).then(|| entries.get(codes[row].into()))
    }

    /// Every row as a float; a boolean is 0 or 1.
    ///
    /// # Panics
    /// If a row is null, or the column does not hold numbers or booleans.
    #[track_caller]
    pub fn numbers(&self) -> Cow<'_, [f64]> {
        if !self.nulls.is_empty() {
            self.has_nulls();
        }
        self.numbers_or_anything()
    }

    /// A null row gets any number.
    #[track_caller]
    pub(super) fn numbers_or_anything(&self) -> Cow<'_, [f64]> {
        match (&self.data, self.kind) {
            (Data::Floats(values), _) => values.into(),
            (Data::Integers(values), Type::Integer | Type::Boolean) => {
                values.iter().map(|&value| value as f64).collect()
            }
            (Data::Decimals(values, scale), _) => {
                values.iter().map(|&units| Decimal::new(units, *scale).to_f64()).collect()
            }
            _ => self.is_not("numbers"),
        }
    }

    #[cold]
    #[track_caller]
    fn has_nulls(&self) -> ! {
        panic!(
            "`{0}` has nulls; leave those rows out with .drop_nulls([{0:?}]), or read it as an Option",
            self.name
        )
    }

    #[cold]
    #[track_caller]
    fn is_not(&self, wanted: &str) -> ! {
        panic!(
            "`{}` is of type {}, and cannot be read as {wanted}; `dda meta` shows the types",
            self.name, self.kind
        )
    }
}

/// What a cell can be read as: `i64`, `f64` (any number or boolean), [`Decimal`] (a decimal or an
/// integer), `bool`, `String`, [`Date`], [`Timestamp`], an `Option` of those, or [`Value`].
pub trait FromCell: Sized {
    #[doc(hidden)]
    const TAKES_NULL: bool = false;

    /// `None` if the column is of another type.
    #[doc(hidden)]
    fn from_cell(cells: &Cells, row: usize) -> Option<Self>;
}

macro_rules! from_cell {
    ($($target:ty: |$row:ident| { $($stored:pat => $value:expr),+ })*) => {$(
        impl FromCell for $target {
            #[inline(always)]
            fn from_cell(cells: &Cells, $row: usize) -> Option<Self> {
                match (&cells.data, cells.kind) {
                    $($stored => Some($value),)+
                    _ => None,
                }
            }
        }
    )*};
}

from_cell! {
    i64: |row| { (Data::Integers(values), Type::Integer) => values[row] }
    bool: |row| { (Data::Integers(values), Type::Boolean) => values[row] != 0 }
    Date: |row| { (Data::Integers(values), Type::Date) => Date(values[row]) }
    String: |row| { (Data::Texts(codes, entries), _) => entries.get(codes[row].into()).into() }
    f64: |row| {
        (Data::Floats(values), _) => values[row],
        (Data::Integers(values), Type::Integer | Type::Boolean) => values[row] as f64,
        (Data::Decimals(values, scale), _) => Decimal::new(values[row], *scale).to_f64()
    }
    Decimal: |row| {
        (Data::Decimals(values, scale), _) => Decimal::new(values[row], *scale),
        (Data::Integers(values), Type::Integer) => values[row].into()
    }
    Timestamp: |row| {
        (Data::Integers(values), Type::Timestamp { .. }) => Timestamp(values[row]),
        (Data::Integers(values), Type::Date) => Date(values[row]).into()
    }
}

impl<T: FromCell> FromCell for Option<T> {
    const TAKES_NULL: bool = true;

    #[inline]
    fn from_cell(cells: &Cells, row: usize) -> Option<Self> {
        T::from_cell(cells, row).map(|value| (!cells.is_null(row)).then_some(value))
    }
}

impl FromCell for Value {
    const TAKES_NULL: bool = true;

    fn from_cell(cells: &Cells, row: usize) -> Option<Self> {
        Some(match cells.kind {
            _ if cells.is_null(row) => Self::Null,
            Type::Integer => Self::Integer(cells.get(row)),
            Type::Float => Self::Float(cells.get(row)),
            Type::Decimal { .. } => Self::Decimal(cells.get(row)),
            Type::Boolean => Self::Boolean(cells.get(row)),
            Type::Text => Self::Text(cells.get(row)),
            Type::Date => Self::Date(cells.get(row)),
            Type::Timestamp { .. } => Self::Timestamp(cells.get(row)),
        })
    }
}

/// A row of `N` columns: a tuple of up to eight [`FromCell`] types, or an array of one.
pub trait FromRow<const N: usize>: Sized {
    #[doc(hidden)]
    fn from_row(columns: &[Cells; N], row: usize) -> Self;
}

impl<T: FromCell, const N: usize> FromRow<N> for [T; N] {
    #[inline(always)]
    fn from_row(columns: &[Cells; N], row: usize) -> Self {
        std::array::from_fn(|column| columns[column].get(row))
    }
}

macro_rules! from_row {
    ($($count:literal: $($part:ident $index:tt),+;)*) => {$(
        impl<$($part: FromCell),+> FromRow<$count> for ($($part,)+) {
            #[inline(always)]
            fn from_row(columns: &[Cells; $count], row: usize) -> Self {
                ($(columns[$index].get(row),)+)
            }
        }
    )*};
}

from_row! {
    1: A 0;
    2: A 0, B 1;
    3: A 0, B 1, C 2;
    4: A 0, B 1, C 2, D 3;
    5: A 0, B 1, C 2, D 3, E 4;
    6: A 0, B 1, C 2, D 3, E 4, F 5;
    7: A 0, B 1, C 2, D 3, E 4, F 5, G 6;
    8: A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7;
}
