//! One value, and how values compare.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::rc::Rc;

use super::{Interval, Values};

#[derive(Clone, Debug, Default)]
pub enum Value<'a> {
    #[default]
    Null,
    Boolean(bool),
    /// Also the days of a date, and the microseconds of a time or a timestamp.
    Integer(i64),
    Float(f64),
    /// A huge integer, or the digits of a decimal.
    Wide(i128),
    Interval(Interval),
    Text(Cow<'a, str>),
    Struct(Vec<Value<'a>>),
}

/// A value of fixed size.
pub trait Cell: Copy + Default + 'static {
    fn is_below(self, other: Self) -> bool;
    fn is_same(self, other: Self) -> bool;
    fn all_of(values: &Values) -> &[Self];
    fn values(cells: Vec<Self>) -> Values;

    fn order(self, other: Self) -> Ordering {
        other.is_below(self).cmp(&self.is_below(other))
    }
}

macro_rules! cell {
    ($cell:ty, $one:ident, $many:ident, |$a:ident, $b:ident| $below:expr, $same:expr) => {
        impl Cell for $cell {
            #[inline]
            fn is_below(self, $b: Self) -> bool {
                let $a = self;
                $below
            }

            #[inline]
            fn is_same(self, $b: Self) -> bool {
                let $a = self;
                $same
            }

            #[inline]
            fn all_of(values: &Values) -> &[Self] {
                let Values::$many(cells) = values else { panic!("a column has another type") };
                cells
            }

            fn values(cells: Vec<Self>) -> Values {
                Values::$many(Rc::new(cells))
            }
        }

        impl From<$cell> for Value<'_> {
            fn from(cell: $cell) -> Self {
                Self::$one(cell)
            }
        }
    };
}

cell!(bool, Boolean, Booleans, |a, b| !a & b, a == b);
cell!(i64, Integer, Integers, |a, b| a < b, a == b);
cell!(i128, Wide, Wide, |a, b| a < b, a == b);
cell!(Interval, Interval, Intervals, |a, b| a.length() < b.length(), a.length() == b.length());
// The two zeros are equal. NaN equals itself, and is above every number.
cell!(
    f64,
    Float,
    Floats,
    |a, b| (a < b) | (b.is_nan() & !a.is_nan()),
    (a == b) | (a.is_nan() & b.is_nan())
);

impl Value<'_> {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn owned(&self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Boolean(value) => (*value).into(),
            Self::Integer(value) => (*value).into(),
            Self::Float(value) => (*value).into(),
            Self::Wide(value) => (*value).into(),
            Self::Interval(value) => (*value).into(),
            Self::Text(text) => text.to_string().into(),
            Self::Struct(fields) => Value::Struct(fields.iter().map(Self::owned).collect()),
        }
    }

    /// Null comes last. Both are of one type.
    pub fn order(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Self::Boolean(a), Value::Boolean(b)) => a.order(*b),
            (Self::Integer(a), Value::Integer(b)) => a.order(*b),
            (Self::Float(a), Value::Float(b)) => a.order(*b),
            (Self::Wide(a), Value::Wide(b)) => a.order(*b),
            (Self::Interval(a), Value::Interval(b)) => a.order(*b),
            (Self::Text(a), Value::Text(b)) => a.as_ref().cmp(b.as_ref()),
            (Self::Struct(a), Value::Struct(b)) => {
                let mut fields = a.iter().zip(b).map(|(a, b)| a.order(b));
                fields.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
            }
            _ => self.is_null().cmp(&other.is_null()),
        }
    }
}

impl Ord for Value<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.order(other)
    }
}

impl PartialOrd for Value<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.order(other).is_eq()
    }
}

impl Eq for Value<'_> {}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
