//! Choosing among values, and putting them together in a struct.

use std::cmp::Ordering;

use super::cast::{cast, unite};
use super::compare::{Comparison, compare};
use super::{Call, Entry};
use crate::data::{Column, Interval, Value, Values};
use crate::failure::{Result, fail, no_such};
use crate::plan::{Expr, Form, Function};
use crate::types::Type;

pub const ALL: &[Entry<Expr>] = &[
    ("coalesce ifnull", "one value or more", |call| {
        let args = united(call)?;
        Ok(Expr::new(args[0].kind.clone(), Form::Coalesce, args))
    }),
    ("nullif", "two values", |call| {
        let [value, other] = &call.args[..] else { return call.refuse() };
        let is_equal = compare(Comparison::Equal, value.clone(), other.clone())?;
        case(vec![(is_equal, Expr::null(Type::Null))], value.clone())
    }),
    ("if", "(test, then, else)", |call| {
        let [test, then, otherwise] = &call.args[..] else { return call.refuse() };
        case(vec![(test.clone(), then.clone())], otherwise.clone())
    }),
    ("greatest", "one value or more", |call| extreme(call, Ordering::Greater)),
    ("least", "one value or more", |call| extreme(call, Ordering::Less)),
    ("row", "one value or more", |call| match &call.args[..] {
        [] => call.refuse(),
        values => Ok(row(values.iter().map(|value| (String::new(), value.clone())).collect())),
    }),
];

fn united(call: &Call) -> Result<Vec<Expr>> {
    if call.args.is_empty() {
        return call.refuse();
    }
    unite(call.args.clone(), &format!("`{}`", call.name), |_| None)
}

/// Nulls are passed over.
fn extreme(call: &Call, beats: Ordering) -> Result<Expr> {
    let (args, name) = (united(call)?, call.name.to_string());
    let kind = args[0].kind.clone();
    let function = Function::by_row(call.name, &kind, true, move |row| {
        let values =
            || (0..row.count()).map(|index| row.get(index)).filter(|value| !value.is_null());
        let best =
            values().reduce(|best, next| if next.order(&best) == beats { next } else { best });
        // DuckDB goes by the parts here, and so takes 36 hours for less than a day. That is never given.
        let parts = |span: Interval| (span.months, span.days, span.micros);
        if let Some(Value::Interval(best)) = best
            && values().any(|other| matches!(other, Value::Interval(other) if parts(other).cmp(&parts(best)) == beats && other.length() != best.length()))
        {
            return fail!(
                "`{name}` of intervals in different units would differ from DuckDB's; write CASE WHEN a < b, or compare epoch(x)"
            );
        }
        Ok(best.into())
    });
    Ok(Expr::call(function.failing(kind == Type::Interval), kind, args))
}

/// Of tests with their results.
pub fn case(branches: Vec<(Expr, Expr)>, otherwise: Expr) -> Result<Expr> {
    let (tests, mut results): (Vec<_>, Vec<_>) = branches.into_iter().unzip();
    results.push(otherwise);
    let mut results = unite(results, "`case`", |_| None)?.into_iter();
    let mut args = Vec::new();
    for (test, result) in tests.into_iter().zip(&mut results) {
        args.extend([cast(test, &Type::Boolean)?, result]);
    }
    args.extend(results);
    Ok(Expr::new(args[1].kind.clone(), Form::Case, args))
}

pub fn row(fields: Vec<(String, Expr)>) -> Expr {
    let kind = Type::Struct(
        fields.iter().map(|(name, value)| (name.clone(), value.kind.clone())).collect(),
    );
    let body = |args: &[Column]| {
        let rows = args.iter().map(Column::len).max().unwrap_or(1);
        let full =
            |field: &Column| if field.len() == rows { field.clone() } else { field.repeat(rows) };
        Ok(Values::Struct(args.iter().map(full).collect()).into())
    };
    Expr::call(
        Function::new("row", body),
        kind,
        fields.into_iter().map(|(_, value)| value).collect(),
    )
}

pub fn field(value: Expr, name: &str) -> Result<Expr> {
    let Type::Struct(fields) = value.kind.clone() else {
        return fail!(
            "there is no field `{name}`: what stands before it is {}, and no struct",
            value.kind
        );
    };
    let Some(index) = fields.iter().position(|(known, _)| known.to_lowercase() == name) else {
        return Err(no_such(
            "field",
            name,
            fields.iter().map(|(known, _)| known.clone()).collect(),
        ));
    };
    Ok(field_at(value, index))
}

pub fn field_at(value: Expr, index: usize) -> Expr {
    let function = Function::new(&format!("field {index}"), move |args| Ok(args[0].field(index)));
    Expr::call(function, value.kind.fields()[index].1.clone(), vec![value])
}
