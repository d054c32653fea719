//! A recursive CTE takes its types from its first part. Arrow has one type for a text literal and
//! another for a table's text, so the first part's columns are marked to be given the latter.

use std::mem;

use datafusion::sql::sqlparser::ast::{Expr, Query, SelectItem, SetExpr, SetOperator, Value};

use super::rewrite::call;
use crate::functions::SEED;

pub fn mark_seeds(query: &mut Query) {
    let recursive = query.with.iter_mut().filter(|with| with.recursive);
    for table in recursive.flat_map(|with| &mut with.cte_tables) {
        if let SetExpr::SetOperation { op: SetOperator::Union, left, .. } = &mut *table.query.body {
            mark_columns(left);
        }
    }
}

fn mark_columns(body: &mut SetExpr) {
    match body {
        SetExpr::Select(select) => select.projection.iter_mut().for_each(mark_item),
        SetExpr::Values(values) => {
            values.rows.iter_mut().flat_map(|row| row.iter_mut()).for_each(mark);
        }
        SetExpr::Query(query) => mark_columns(&mut query.body),
        SetExpr::SetOperation { left, .. } => mark_columns(left),
        _ => {}
    }
}

/// A computed column has an alias by now, and a plain one keeps its name through the mark.
fn mark_item(item: &mut SelectItem) {
    if let SelectItem::ExprWithAlias { expr, .. } | SelectItem::UnnamedExpr(expr) = item {
        mark(expr);
    }
}

fn mark(expr: &mut Expr) {
    *expr = call(SEED, [mem::replace(expr, Expr::value(Value::Null))]);
}
