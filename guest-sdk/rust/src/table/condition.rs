//! Conditions on rows. As in SQL, a comparison with a null is unknown, and so is its negation.

use std::cmp::Ordering;
use std::ops::Not;
use std::rc::Rc;

use super::cells::Data;
use super::{Cells, FromCell, Value};
use crate::storage::{Layout, Type};

/// Ordered so that `and` is the lower and `or` the higher of two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Truth {
    False,
    Unknown,
    True,
}

/// Begins a condition on a column: `col("total").gt(0).and(col("day").ge("2024-03-01"))`.
pub fn col(name: &str) -> Col {
    Col(name.into())
}

/// A column in a condition. Text may stand for a date or a timestamp.
pub struct Col(String);

#[derive(Clone)]
pub struct Condition(Rc<Node>);

type Test = dyn Fn(&Cells, usize) -> bool;

enum Node {
    /// Holds for these orders: less, equal, greater.
    Compare(String, [bool; 3], Value),
    IsNull(String),
    Test(String, Box<Test>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Condition),
}

impl From<Node> for Condition {
    fn from(node: Node) -> Self {
        Self(Rc::new(node))
    }
}

macro_rules! comparisons {
    ($($name:ident: $holds:expr),*) => {$(
        pub fn $name(self, value: impl Into<Value>) -> Condition {
            Node::Compare(self.0, $holds, value.into()).into()
        }
    )*};
}

impl Col {
    comparisons!(lt: [true, false, false], le: [true, true, false], eq: [false, true, false]);
    comparisons!(gt: [false, false, true], ge: [false, true, true], ne: [true, false, true]);

    pub fn is_in(self, values: impl IntoIterator<Item: Into<Value>>) -> Condition {
        Node::Any(values.into_iter().map(|value| col(&self.0).eq(value)).collect()).into()
    }

    pub fn is_null(self) -> Condition {
        Node::IsNull(self.0).into()
    }

    /// Any test of a value that is not null: `col("day").is(|day: Date| day.weekday() < 6)`.
    pub fn is<T: FromCell>(self, test: impl Fn(T) -> bool + 'static) -> Condition {
        Node::Test(self.0, Box::new(move |cells, row| test(cells.get(row)))).into()
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Node::Not(self).into()
    }
}

impl Condition {
    pub fn and(self, other: Self) -> Self {
        Node::All(vec![self, other]).into()
    }

    pub fn or(self, other: Self) -> Self {
        Node::Any(vec![self, other]).into()
    }

    /// Finds a wrong name or type before any row is read.
    pub(super) fn check(&self, layout: &Layout) -> Result<(), String> {
        match &*self.0 {
            Node::Compare(name, _, value) => {
                comparable(value, name, layout.column(name)?.kind).map(drop)
            }
            Node::IsNull(name) | Node::Test(name, _) => layout.column(name).map(drop),
            Node::All(parts) | Node::Any(parts) => {
                parts.iter().try_for_each(|part| part.check(layout))
            }
            Node::Not(inner) => inner.check(layout),
        }
    }

    /// `load` gives a column's cells in the chunk, which has `rows`.
    pub(super) fn truths(
        &self,
        rows: usize,
        load: &mut dyn FnMut(&str) -> (Rc<Cells>, Type),
    ) -> Vec<Truth> {
        let mut combine = |parts: &[Self], start, pick: fn(Truth, Truth) -> Truth| {
            parts.iter().fold(vec![start; rows], |so_far, part| {
                so_far.into_iter().zip(part.truths(rows, load)).map(|(a, b)| pick(a, b)).collect()
            })
        };
        match &*self.0 {
            Node::All(parts) => combine(parts, Truth::True, Ord::min),
            Node::Any(parts) => combine(parts, Truth::False, Ord::max),
            Node::Not(inner) => {
                let opposite = |truth| [Truth::True, Truth::Unknown, Truth::False][truth as usize];
                inner.truths(rows, load).into_iter().map(opposite).collect()
            }
            Node::IsNull(name) => {
                let (cells, _) = load(name);
                (0..rows).map(|row| known(cells.is_null(row))).collect()
            }
            Node::Test(name, test) => {
                let (cells, _) = load(name);
                (0..rows)
                    .map(
                        |row| {
                            if cells.is_null(row) {
                                Truth::Unknown
                            } else {
                                known(test(&cells, row))
                            }
                        },
                    )
                    .collect()
            }
            Node::Compare(name, holds, value) => {
                let (cells, kind) = load(name);
                compare(
                    &cells,
                    *holds,
                    &comparable(value, name, kind).expect("the condition was checked"),
                )
            }
        }
    }
}

fn known(holds: bool) -> Truth {
    if holds { Truth::True } else { Truth::False }
}

fn comparable(value: &Value, name: &str, kind: Type) -> Result<Value, String> {
    let dated = matches!(kind, Type::Date | Type::Timestamp { .. });
    let numeric = matches!(kind, Type::Integer | Type::Float | Type::Decimal { .. });
    let fits = match value {
        Value::Null => return Err(format!("nothing equals a null; use col({name:?}).is_null()")),
        Value::Integer(_) | Value::Float(_) | Value::Decimal(_) => numeric,
        Value::Boolean(_) => kind == Type::Boolean,
        Value::Text(_) => kind == Type::Text || dated,
        Value::Date(_) | Value::Timestamp(_) => dated,
    };
    let converted = fits.then(|| Value::parse(&value.to_string(), kind)).flatten();
    converted
        .ok_or_else(|| format!("`{name}` is of type {kind}, and cannot be compared with {value:?}"))
}

fn compare(cells: &Cells, holds: [bool; 3], value: &Value) -> Vec<Truth> {
    let truths = holds.map(known);
    let truth = |order: Option<Ordering>| {
        order.map_or(Truth::Unknown, |order| truths[(order as i8 + 1) as usize])
    };
    let mut truths: Vec<_> = match (&cells.data, value) {
        (Data::Integers(values), Value::Integer(value)) => {
            values.iter().map(|cell| truth(Some(cell.cmp(value)))).collect()
        }
        (Data::Floats(values), Value::Float(value)) => {
            values.iter().map(|cell| truth(cell.partial_cmp(value))).collect()
        }
        (Data::Texts(codes, entries), Value::Text(value)) => {
            let by_code: Vec<_> = (0..entries.count())
                .map(|code| truth(Some(entries.get(code).cmp(value))))
                .collect();
            codes.iter().map(|&code| by_code[usize::from(code)]).collect()
        }
        _ => (0..cells.rows()).map(|row| truth(cells.get::<Value>(row).compare(value))).collect(),
    };
    for (truth, _) in truths.iter_mut().zip(&cells.nulls).filter(|(_, is_null)| **is_null) {
        *truth = Truth::Unknown;
    }
    truths
}
