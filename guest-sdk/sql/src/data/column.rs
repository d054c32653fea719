//! A column of values, some of which may be null. A clone shares its memory.

use std::rc::Rc;

use dda_guest::numbering::{UNSEEN, in_fours};

use super::{Cell, Interval, Texts, Value};
use crate::types::Type;

/// Where a row's number is due, this stands for a null.
pub const NO_ROW: u32 = UNSEEN;

#[derive(Clone, Debug)]
pub struct Column {
    /// A null holds any value.
    pub values: Values,
    /// `None` if no row is null.
    pub valid: Option<Rc<Vec<bool>>>,
}

#[derive(Clone, Debug)]
pub enum Values {
    Booleans(Rc<Vec<bool>>),
    Integers(Rc<Vec<i64>>),
    Floats(Rc<Vec<f64>>),
    Wide(Rc<Vec<i128>>),
    Intervals(Rc<Vec<Interval>>),
    Texts(Texts),
    /// Of at least one field.
    Struct(Vec<Column>),
}

/// A `match` whose first arm serves each kind of [`Cell`].
macro_rules! match_values {
    ($values:expr, $cells:ident => $fixed:expr, $($others:tt)*) => {
        match $values {
            Values::Booleans($cells) => $fixed,
            Values::Integers($cells) => $fixed,
            Values::Floats($cells) => $fixed,
            Values::Wide($cells) => $fixed,
            Values::Intervals($cells) => $fixed,
            $($others)*
        }
    };
}

impl<T: Cell> From<Vec<T>> for Column {
    fn from(cells: Vec<T>) -> Self {
        T::values(cells).into()
    }
}

impl From<Values> for Column {
    fn from(values: Values) -> Self {
        Self { values, valid: None }
    }
}

impl Column {
    pub fn empty(kind: &Type) -> Self {
        Self::from(match kind {
            Type::Null | Type::Boolean => Values::Booleans(Rc::default()),
            Type::Integer | Type::Date | Type::Time | Type::Timestamp | Type::Instant => {
                Values::Integers(Rc::default())
            }
            Type::Real | Type::Float => Values::Floats(Rc::default()),
            Type::Huge | Type::Decimal(_) => Values::Wide(Rc::default()),
            Type::Interval => Values::Intervals(Rc::default()),
            Type::Text => Values::Texts(Texts::default()),
            Type::Struct(fields) => {
                Values::Struct(fields.iter().map(|(_, kind)| Self::empty(kind)).collect())
            }
        })
    }

    pub fn of<'a>(kind: &Type, values: impl IntoIterator<Item = Value<'a>>) -> Self {
        let mut column = Self::empty(kind);
        values.into_iter().for_each(|value| column.push(&value));
        column
    }

    pub fn of_numbers(numbers: &[u32]) -> Self {
        in_fours(numbers, i64::from).into()
    }

    pub fn numbers(&self) -> Vec<u32> {
        in_fours(self.cells::<i64>(), |number| number as u32)
    }

    pub fn len(&self) -> usize {
        match_values! { &self.values,
            cells => cells.len(),
            Values::Texts(texts) => texts.codes.len(),
            Values::Struct(fields) => fields[0].len(),
        }
    }

    #[inline]
    pub fn cells<T: Cell>(&self) -> &[T] {
        T::all_of(&self.values)
    }

    #[inline]
    pub fn texts(&self) -> &Texts {
        let Values::Texts(texts) = &self.values else { panic!("a column is no text") };
        texts
    }

    /// A field of a struct, which is null where the struct is.
    pub fn field(&self, index: usize) -> Self {
        let Values::Struct(fields) = &self.values else { panic!("a column is no struct") };
        let field = &fields[index];
        field.clone().valid_where(super::both_valid(self, field))
    }

    pub fn valid_where(self, valid: Option<Rc<Vec<bool>>>) -> Self {
        Self { valid, ..self }
    }

    #[inline]
    pub fn is_valid(&self, row: usize) -> bool {
        self.valid.as_ref().is_none_or(|valid| valid[row])
    }

    pub fn validity(&self) -> Vec<bool> {
        self.valid.as_ref().map_or_else(|| vec![true; self.len()], |valid| valid.to_vec())
    }

    pub fn null_rows(&self) -> impl Iterator<Item = usize> {
        let valid = self.valid.iter().flat_map(|valid| valid.iter().enumerate());
        valid.filter(|(_, is_valid)| !**is_valid).map(|(row, _)| row)
    }

    pub fn get(&self, row: usize) -> Value<'_> {
        if !self.is_valid(row) {
            return Value::Null;
        }
        match_values! { &self.values,
            cells => cells[row].into(),
            Values::Texts(texts) => texts.get(row).into(),
            Values::Struct(fields) => Value::Struct(fields.iter().map(|f| f.get(row)).collect()),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        (0..self.len()).map(|row| self.get(row))
    }

    pub fn push(&mut self, value: &Value) {
        if self.valid.is_some() || value.is_null() {
            self.validity_mut().push(!value.is_null());
        }
        match (&mut self.values, value) {
            (Values::Booleans(cells), Value::Boolean(cell)) => Rc::make_mut(cells).push(*cell),
            (Values::Integers(cells), Value::Integer(cell)) => Rc::make_mut(cells).push(*cell),
            (Values::Floats(cells), Value::Float(cell)) => Rc::make_mut(cells).push(*cell),
            (Values::Wide(cells), Value::Wide(cell)) => Rc::make_mut(cells).push(*cell),
            (Values::Intervals(cells), Value::Interval(cell)) => Rc::make_mut(cells).push(*cell),
            (Values::Texts(texts), Value::Text(text)) => texts.push(text),
            (Values::Struct(fields), Value::Struct(values)) => {
                fields.iter_mut().zip(values).for_each(|(field, value)| field.push(value));
            }
            (values, Value::Null) => match_values! { values,
                cells => Rc::make_mut(cells).push(Default::default()),
                Values::Texts(texts) => texts.push(""),
                Values::Struct(fields) => fields.iter_mut().for_each(|field| field.push(value)),
            },
            _ => panic!("a value has another type than its column"),
        }
    }

    fn validity_mut(&mut self) -> &mut Vec<bool> {
        let rows = self.len();
        Rc::make_mut(self.valid.get_or_insert_with(|| Rc::new(vec![true; rows])))
    }

    pub fn extend(&mut self, more: &Self) {
        if self.valid.is_some() || more.valid.is_some() {
            self.validity_mut().extend(more.validity());
        }
        match_values! { &mut self.values,
            cells => Rc::make_mut(cells).extend_from_slice(more.cells()),
            Values::Texts(texts) => texts.extend(more.texts()),
            Values::Struct(fields) => {
                fields.iter_mut().enumerate().for_each(|(at, field)| field.extend(&more.field(at)));
            }
        }
    }

    /// Makes each row by `pick` from the cells, or from the codes of a text.
    fn rearranged(&self, pick: impl Pick) -> Self {
        let values = match_values! { &self.values,
            cells => Cell::values(pick.from(cells)),
            Values::Texts(texts) => Values::Texts(texts.with_codes(pick.from(&texts.codes))),
            Values::Struct(fields) => {
                Values::Struct(fields.iter().map(|field| field.rearranged(pick)).collect())
            }
        };
        Self { values, valid: self.valid.as_ref().map(|valid| Rc::new(pick.from(valid))) }
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        self.rearranged(rows)
    }

    /// The first row, that many times.
    pub fn repeat(&self, rows: usize) -> Self {
        self.rearranged(rows)
    }

    /// As [`take`](Self::take), where a row may be [`NO_ROW`].
    pub fn take_or_null(&self, rows: &[u32]) -> Self {
        if !rows.contains(&NO_ROW) {
            return self.take(rows);
        }
        if self.len() == 0 {
            let mut null = self.clone();
            null.push(&Value::Null);
            return null.repeat(rows.len());
        }
        let taken = self.take(&in_fours(rows, |row| if row == NO_ROW { 0 } else { row }));
        let mut valid = in_fours(rows, |row| row != NO_ROW);
        taken.null_rows().for_each(|row| valid[row] = false);
        taken.valid_where(Some(Rc::new(valid)))
    }
}

trait Pick: Copy {
    fn from<T: Copy>(self, cells: &[T]) -> Vec<T>;
}

impl Pick for &[u32] {
    fn from<T: Copy>(self, cells: &[T]) -> Vec<T> {
        in_fours(self, |row| cells[row as usize])
    }
}

impl Pick for usize {
    fn from<T: Copy>(self, cells: &[T]) -> Vec<T> {
        cells[..1].repeat(self)
    }
}

/// About what they hold.
pub fn bytes_of<'a>(columns: impl IntoIterator<Item = &'a Column>) -> usize {
    let of_one = |column: &Column| {
        let values = match_values! { &column.values,
            cells => size_of_val(cells.as_slice()),
            Values::Texts(texts) => texts.bytes(),
            Values::Struct(fields) => bytes_of(fields.as_slice()),
        };
        values + column.valid.as_ref().map_or(0, |valid| valid.len())
    };
    columns.into_iter().map(of_one).sum()
}
