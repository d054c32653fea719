//! Clauses that DataFusion accepts, but would ignore or read otherwise than DuckDB.

use std::ops::ControlFlow;

use datafusion::common::{Result, not_impl_err, plan_err};
use datafusion::sql::sqlparser::ast::{
    CteAsMaterialized, Expr, OrderBy, OrderByKind, Query, SelectItem, SetExpr, SetOperator,
    SetQuantifier, TableFactor, Value, Visit, visit_expressions,
};

use super::using::mark_joins;

/// The names in `query` are in lower case already.
pub fn correct(query: &mut Query) -> Result<()> {
    refuse_bag_operations(&query.body)?;
    mark_joins_in(&mut query.body, query.order_by.as_ref())?;
    for table in query.with.iter_mut().flat_map(|with| &mut with.cte_tables) {
        // Otherwise each use would draw its own numbers, and a random split would overlap.
        let draws =
            |expr: &Expr| matches!(expr, Expr::Function(f) if f.name.to_string() == "random");
        if contains(&table.query, draws) {
            table.materialized = Some(CteAsMaterialized::Materialized);
        }
    }
    if let SetExpr::Select(select) = query.body.as_ref()
        && let Some(OrderBy { kind: OrderByKind::Expressions(keys), .. }) = &mut query.order_by
    {
        keys.iter_mut().try_for_each(|key| settle_order(&mut key.expr, &select.projection))?;
    }
    Ok(())
}

fn mark_joins_in(body: &mut SetExpr, order: Option<&OrderBy>) -> Result<()> {
    match body {
        SetExpr::Select(select) => mark_joins(select, order),
        SetExpr::SetOperation { left, right, .. } => {
            mark_joins_in(left, None).and_then(|()| mark_joins_in(right, None))
        }
        _ => Ok(()),
    }
}

pub fn refuse_sample(table: &TableFactor) -> Result<()> {
    match table {
        TableFactor::Table { sample: Some(_), .. }
        | TableFactor::Derived { sample: Some(_), .. } => {
            not_impl_err!("`tablesample`; use WHERE random() < 0.1")
        }
        _ => Ok(()),
    }
}

/// DataFusion does not count the copies of a row for these.
fn refuse_bag_operations(body: &SetExpr) -> Result<()> {
    let SetExpr::SetOperation { left, op, set_quantifier, right } = body else { return Ok(()) };
    if *op != SetOperator::Union && *set_quantifier == SetQuantifier::All {
        let operator = op.to_string().to_lowercase();
        return not_impl_err!("`{operator}` with ALL; number the copies with row_number() instead");
    }
    refuse_bag_operations(left).and_then(|()| refuse_bag_operations(right))
}

/// Inside a computed sort key, DataFusion takes a name for the result's alias where DuckDB takes it
/// for the table's column. A key that is one of the results becomes its position; if another could
/// be read both ways, it is refused.
fn settle_order(key: &mut Expr, results: &[SelectItem]) -> Result<()> {
    if matches!(key, Expr::Identifier(_) | Expr::CompoundIdentifier(_) | Expr::Value(_)) {
        return Ok(());
    }
    let is_single = |item: &&SelectItem| {
        matches!(item, SelectItem::UnnamedExpr(_) | SelectItem::ExprWithAlias { .. })
    };
    let is_key =
        |item: &SelectItem| matches!(item, SelectItem::ExprWithAlias { expr, .. } if expr == key);
    if let Some(index) = results.iter().take_while(is_single).position(is_key) {
        *key = Expr::value(Value::Number((index + 1).to_string(), false));
        return Ok(());
    }
    for item in results {
        let SelectItem::ExprWithAlias { expr, alias } = item else { continue };
        let is_bare =
            |expr: &Expr| matches!(expr, Expr::Identifier(name) if name.value == alias.value);
        let is_column = |expr: &Expr| match expr {
            Expr::CompoundIdentifier(parts) => parts.last().is_some_and(|n| n.value == alias.value),
            other => is_bare(other),
        };
        if !is_column(expr) && contains(expr, is_column) && contains(key, is_bare) {
            return plan_err!(
                "in ORDER BY, `{}` could be the table's column or the result's; give the result \
                 another name",
                alias.value
            );
        }
    }
    Ok(())
}

pub fn contains(tree: &impl Visit, is_sought: impl Fn(&Expr) -> bool) -> bool {
    let stop_at = |expr: &Expr| match is_sought(expr) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    visit_expressions(tree, stop_at).is_break()
}
