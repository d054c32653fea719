//! Comparisons. Between values, a null gives null; inside a row or a struct it is a value, above all others.

use std::cmp::Ordering;
use std::rc::Rc;

use super::call::Row;
use super::cast::unite;
use super::choices::row;
use crate::data::{Cell, Column, Interval, Schema, Values, both_valid};
use crate::failure::Result;
use crate::plan::{Expr, Form, Function};
use crate::types::Type::{self, Boolean};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Equal,
    Unequal,
    Below,
    AtMost,
    Above,
    AtLeast,
}

use Comparison::*;

impl Comparison {
    pub fn opposite(self) -> Self {
        match self {
            Equal => Unequal,
            Unequal => Equal,
            Below => AtLeast,
            AtLeast => Below,
            Above => AtMost,
            AtMost => Above,
        }
    }

    /// With its sides changed round.
    fn mirrored(self) -> Self {
        match self {
            Equal | Unequal => self,
            Below => Above,
            Above => Below,
            AtMost => AtLeast,
            AtLeast => AtMost,
        }
    }

    fn holds(self, order: Ordering) -> bool {
        match self {
            Equal => order.is_eq(),
            Below => order.is_lt(),
            Above => order.is_gt(),
            _ => !self.opposite().holds(order),
        }
    }
}

impl Expr {
    /// If it compares two values, how.
    pub fn comparison(&self) -> Option<Comparison> {
        let Form::Call(function) = &self.form else { return None };
        let mut all = [Equal, Unequal, Below, AtMost, Above, AtLeast].into_iter();
        all.find(|comparison| function.name == format!("{comparison:?}"))
    }

    /// If it compares a value of the first side with one of the second: how, and those two.
    pub fn across(&self, [left, right]: [&Schema; 2]) -> Option<(Comparison, [Self; 2])> {
        let (comparison, [a, b]) = (self.comparison()?, self.args.as_slice()) else { return None };
        let is_of = |expr: &Self, side| {
            expr.is_within(side) && !expr.columns().is_empty() && !expr.is_random()
        };
        let mut ways = [(comparison, [a, b]), (comparison.mirrored(), [b, a])].into_iter();
        let (comparison, pair) = ways.find(|(_, [a, b])| is_of(a, left) && is_of(b, right))?;
        Some((comparison, pair.map(Self::clone)))
    }
}

pub fn compare_columns(comparison: Comparison, a: &Column, b: &Column) -> Column {
    fn of<T: Cell>(comparison: Comparison, a: &Column, b: &Column) -> Column {
        match comparison {
            Equal => a.zip(b, T::is_same),
            Below => a.zip(b, T::is_below),
            Above => of::<T>(Below, b, a),
            AtLeast => a.zip(b, |a: T, b: T| !a.is_below(b)),
            AtMost => of::<T>(AtLeast, b, a),
            Unequal => of::<T>(Equal, a, b).map(|holds: bool| !holds),
        }
    }
    match a.values {
        Values::Booleans(_) => of::<bool>(comparison, a, b),
        Values::Integers(_) => of::<i64>(comparison, a, b),
        Values::Floats(_) => of::<f64>(comparison, a, b),
        Values::Wide(_) => of::<i128>(comparison, a, b),
        Values::Intervals(_) => of::<Interval>(comparison, a, b),
        Values::Texts(_) if a.len() == 1 && b.len() > 1 => {
            compare_columns(comparison.mirrored(), b, a)
        }
        Values::Texts(ref texts) if b.len() == 1 => {
            let other = b.texts().get(0);
            let holds = match comparison {
                Equal | Unequal => texts.test(|text| (text == other) == (comparison == Equal)),
                _ => texts.test(|text| comparison.holds(text.cmp(other))),
            };
            Column::from(holds).valid_where(both_valid(a, b))
        }
        Values::Texts(_) | Values::Struct(_) => {
            let body = move |row: &Row| comparison.holds(row.get(0).order(&row.get(1)));
            let function = Function::by_row("", &Boolean, false, move |row| Ok(body(row).into()));
            (function.body)(&[a.clone(), b.clone()]).expect("a comparison cannot fail")
        }
    }
}

/// In one type. A text is read as a value of the other's.
pub fn comparable(values: Vec<Expr>) -> Result<Vec<Expr>> {
    unite(values, "a comparison", |other: &Type| Some(other.clone()))
}

fn compare_alike(comparison: Comparison, args: Vec<Expr>) -> Expr {
    let body = move |args: &[Column]| Ok(compare_columns(comparison, &args[0], &args[1]));
    Expr::call(Function::new(&format!("{comparison:?}"), body), Boolean, args)
}

pub fn compare(comparison: Comparison, a: Expr, b: Expr) -> Result<Expr> {
    Ok(compare_alike(comparison, comparable(vec![a, b])?))
}

/// Of two values of one type.
pub fn equal(a: Expr, b: Expr) -> Expr {
    compare_alike(Equal, vec![a, b])
}

/// `IS NOT DISTINCT FROM`.
pub fn same(a: Expr, b: Expr) -> Result<Expr> {
    let rows = comparable(vec![a, b])?.into_iter().map(|value| row(vec![(String::new(), value)]));
    Ok(compare_alike(Equal, rows.collect()))
}

pub fn not(truth: Expr) -> Expr {
    let body = |args: &[Column]| Ok(args[0].map(|truth: bool| !truth));
    Expr::call(Function::new("not", body), Boolean, vec![truth])
}

pub fn is_null(value: Expr) -> Expr {
    let body =
        |args: &[Column]| Ok(Column::from(args[0].validity()).map(|is_valid: bool| !is_valid));
    Expr::call(Function::new("is null", body), Boolean, vec![value])
}

/// Whether any of these comparisons of the first argument with the later ones holds.
fn any_of(name: &str, comparisons: Vec<Comparison>, args: Vec<Expr>) -> Result<Expr> {
    let body = move |args: &[Column]| {
        let (mut found, mut known) = (Column::from(vec![false]), Column::from(vec![true]));
        for (&comparison, other) in comparisons.iter().zip(&args[1..]) {
            let holds = compare_columns(comparison, &args[0], other);
            found = found.zip(&holds.is(true).into(), |a: bool, b: bool| a | b);
            if holds.valid.is_some() {
                known = known.zip(&holds.validity().into(), |a: bool, b: bool| a & b);
            }
        }
        let valid =
            known.cells().contains(&false).then(|| found.zip(&known, |a: bool, b: bool| a | b));
        Ok(found.valid_where(valid.map(|valid| Rc::new(valid.is(true)))))
    };
    Ok(Expr::call(Function::new(name, body), Boolean, comparable(args)?))
}

pub fn between(value: Expr, low: Expr, high: Expr) -> Result<Expr> {
    any_of("not between", vec![Below, Above], vec![value, low, high]).map(not)
}

/// Whether the first is among the others.
pub fn in_list(values: Vec<Expr>) -> Result<Expr> {
    any_of("in", vec![Equal; values.len() - 1], values)
}
