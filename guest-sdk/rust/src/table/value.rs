use std::cmp::Ordering;
use std::fmt;

use crate::storage::Type;
use crate::{Date, Decimal, Timestamp};

/// One cell of any type. Numbers, booleans, text, dates and options of them convert into it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    Null,
    Integer(i64),
    Float(f64),
    Decimal(Decimal),
    Boolean(bool),
    Text(String),
    Date(Date),
    Timestamp(Timestamp),
}

macro_rules! values_from {
    ($($kind:ty => $variant:ident),*) => {$(
        impl From<$kind> for Value {
            fn from(value: $kind) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

values_from!(i32 => Integer, u32 => Integer, i64 => Integer, f64 => Float, Decimal => Decimal, bool => Boolean);
values_from!(&str => Text, String => Text, &String => Text, Date => Date, Timestamp => Timestamp);

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl Value {
    /// Reads `text` as something that a column of type `kind` can be compared with.
    pub fn parse(text: &str, kind: Type) -> Option<Self> {
        let float = || text.parse().ok().map(Self::Float);
        let exact = || text.parse().ok().map(Self::Decimal).or_else(float);
        match kind {
            Type::Integer => text.parse().ok().map(Self::Integer).or_else(exact),
            Type::Decimal { .. } => exact(),
            Type::Float => float(),
            Type::Boolean => text.to_lowercase().parse().ok().map(Self::Boolean),
            Type::Text => Some(text.into()),
            Type::Date => {
                text.parse().ok().map(Self::Date).or_else(|| text.parse().ok().map(Self::Timestamp))
            }
            Type::Timestamp { .. } => text.parse().ok().map(Self::Timestamp),
        }
    }

    /// `None` if either is null or NaN, or they are not of comparable types.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        use Value::*;
        match (self, other) {
            (Integer(a), Integer(b)) => Some(a.cmp(b)),
            (Float(a), Float(b)) => a.partial_cmp(b),
            (Decimal(a), Decimal(b)) => Some(a.cmp(b)),
            (Boolean(a), Boolean(b)) => Some(a.cmp(b)),
            (Text(a), Text(b)) => Some(a.cmp(b)),
            (Date(a), Date(b)) => Some(a.cmp(b)),
            (Timestamp(a), Timestamp(b)) => Some(a.cmp(b)),
            (Integer(a), Float(b)) => (*a as f64).partial_cmp(b),
            (Integer(a), Decimal(b)) => Some(crate::Decimal::from(*a).cmp(b)),
            (Decimal(a), Float(b)) => a.to_f64().partial_cmp(b),
            (Date(a), Timestamp(b)) => Some(crate::Timestamp::from(*a).cmp(b)),
            (Float(_), Integer(_) | Decimal(_))
            | (Decimal(_), Integer(_))
            | (Timestamp(_), Date(_)) => other.compare(self).map(Ordering::reverse),
            _ => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.pad("null"),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Decimal(value) => value.fmt(f),
            Self::Boolean(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
            Self::Date(value) => value.fmt(f),
            Self::Timestamp(value) => value.fmt(f),
        }
    }
}
