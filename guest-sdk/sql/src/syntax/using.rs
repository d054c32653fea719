//! `JOIN … USING (k)` and `NATURAL JOIN`. DataFusion keeps the `k` of both sides, and for a bare
//! `k` or a `*` picks one of them even where an outer join has made that one null.
//!
//! So the two are merged into one column, unless the query asks for a side's own `k`. Then the
//! join stays as DataFusion plans it, and what it would get wrong is refused.

use std::cell::Cell;
use std::mem;

use datafusion::common::{JoinConstraint as Matching, JoinType, Result, plan_err};
use datafusion::functions::core::expr_fn::coalesce;
use datafusion::logical_expr::planner::{
    PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning,
};
use datafusion::logical_expr::{self as logical, LogicalPlan, LogicalPlanBuilder};
use datafusion::sql::sqlparser::ast::{
    Expr, Ident, JoinConstraint, JoinOperator, ObjectName, OrderBy, Select, SelectItem, TableAlias,
    TableFactor, TableWithJoins,
};

use super::clauses::contains;

/// The alias that marks a join for [`MergeKeys`]. Being in upper case, it is no query's own.
const MERGED: &str = "MERGED";

pub fn mark_joins(select: &mut Select, order: Option<&OrderBy>) -> Result<()> {
    if select.from.iter().all(|from| from.joins.is_empty() && !is_nested(&from.relation)) {
        return Ok(());
    }
    let mut from = mem::take(&mut select.from);
    let mut tables = Vec::new();
    from.iter().for_each(|from| collect_names(from, &mut tables));
    let scope =
        Scope { select, order: order.cloned(), from: from.clone(), tables, named: Cell::new(1) };
    from.iter_mut().try_for_each(|from| scope.mark(from))?;
    select.from = from;
    Ok(())
}

fn named(name: impl Into<String>) -> TableAlias {
    TableAlias { explicit: true, name: Ident::new(name), columns: Vec::new(), at: None }
}

fn is_nested(table: &TableFactor) -> bool {
    matches!(table, TableFactor::NestedJoin { .. })
}

fn collect_names(from: &TableWithJoins, names: &mut Vec<String>) {
    for table in from.joins.iter().map(|join| &join.relation).chain([&from.relation]) {
        match table {
            TableFactor::Table { alias: Some(alias), .. }
            | TableFactor::Derived { alias: Some(alias), .. }
            | TableFactor::NestedJoin { alias: Some(alias), .. } => {
                names.push(alias.name.value.clone());
            }
            TableFactor::Table { name, .. } => names.extend(last_part(name)),
            TableFactor::NestedJoin { table_with_joins, .. } => {
                collect_names(table_with_joins, names)
            }
            _ => {}
        }
    }
}

fn last_part(name: &ObjectName) -> Option<String> {
    Some(name.0.last()?.as_ident()?.value.clone())
}

fn kind_of(operator: &JoinOperator) -> Option<(JoinType, &JoinConstraint)> {
    Some(match operator {
        JoinOperator::Join(on) | JoinOperator::Inner(on) => (JoinType::Inner, on),
        JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => (JoinType::Left, on),
        JoinOperator::Right(on) | JoinOperator::RightOuter(on) => (JoinType::Right, on),
        JoinOperator::FullOuter(on) => (JoinType::Full, on),
        _ => return None,
    })
}

struct Scope<'a> {
    /// Without its FROM.
    select: &'a Select,
    order: Option<OrderBy>,
    from: Vec<TableWithJoins>,
    tables: Vec<String>,
    /// The number for the next subquery that has no name.
    named: Cell<usize>,
}

impl Scope<'_> {
    fn mark(&self, from: &mut TableWithJoins) -> Result<()> {
        let mut joins = mem::take(&mut from.joins);
        for table in joins.iter_mut().map(|join| &mut join.relation).chain([&mut from.relation]) {
            if let TableFactor::NestedJoin { table_with_joins, .. } = table {
                self.mark(table_with_joins)?;
            }
            // Without a name, its key could not be told from the other side's.
            if let TableFactor::Derived { alias: alias @ None, .. } = table {
                *alias =
                    Some(named(format!("subquery {}", self.named.replace(self.named.get() + 1))));
            }
        }
        let count = joins.len();
        for (index, join) in joins.into_iter().enumerate() {
            let merges = match kind_of(&join.join_operator) {
                Some((kind, JoinConstraint::Using(keys))) => {
                    let keys: Vec<_> = keys.iter().filter_map(last_part).collect();
                    self.may_merge(kind, &keys, index + 1 == count)?
                }
                Some((JoinType::Inner | JoinType::Left, JoinConstraint::Natural)) => true,
                Some((_, JoinConstraint::Natural)) => {
                    return plan_err!("a right or full join cannot be `natural`; write USING (…)");
                }
                _ => false,
            };
            from.joins.push(join);
            if merges {
                let (relation, joins) = (from.relation.clone(), mem::take(&mut from.joins));
                from.relation = TableFactor::NestedJoin {
                    table_with_joins: Box::new(TableWithJoins { relation, joins }),
                    alias: Some(named(MERGED)),
                };
            }
        }
        Ok(())
    }

    fn may_merge(&self, kind: JoinType, keys: &[String], is_last: bool) -> Result<bool> {
        let is_qualified = |expr: &Expr| match expr {
            Expr::CompoundIdentifier(parts) => matches!(parts.as_slice(), [.., table, column]
                if self.tables.contains(&table.value) && keys.contains(&column.value)),
            _ => false,
        };
        let has = |is_sought: fn(&SelectItem) -> bool| self.select.projection.iter().any(is_sought);
        if !(has(|item| matches!(item, SelectItem::QualifiedWildcard(..)))
            || contains(self.select, is_qualified)
            || contains(&self.from, is_qualified)
            || contains(&self.order, is_qualified))
        {
            return Ok(true);
        }
        let is_bare =
            |expr: &Expr| matches!(expr, Expr::Identifier(name) if keys.contains(&name.value));
        let has_star = has(|item| matches!(item, SelectItem::Wildcard(_)));
        let is_unsafe = match kind {
            JoinType::Inner => false,
            JoinType::Left => has_star,
            _ => has_star || !is_last || contains(self.select, is_bare),
        };
        if is_unsafe {
            return plan_err!(
                "an outer join with `using` cannot give both its merged key and one side's own; \
                 join with ON, and name the table of each key"
            );
        }
        Ok(false)
    }
}

#[derive(Debug)]
pub struct MergeKeys;

impl RelationPlanner for MergeKeys {
    fn plan_relation(
        &self,
        relation: TableFactor,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<RelationPlanning> {
        Ok(match relation {
            TableFactor::NestedJoin { table_with_joins, alias: Some(alias) }
                if alias.name.value == MERGED =>
            {
                let join =
                    context.plan(TableFactor::NestedJoin { table_with_joins, alias: None })?;
                RelationPlanning::Planned(Box::new(PlannedRelation::new(merge(join)?, None)))
            }
            other => RelationPlanning::Original(Box::new(other)),
        })
    }
}

/// The merged key takes the place of the left one.
fn merge(plan: LogicalPlan) -> Result<LogicalPlan> {
    let LogicalPlan::Join(mut join) = plan else { return Ok(plan) };
    join.join_constraint = Matching::On;
    let columns = join.schema.columns().into_iter().filter_map(|column| {
        let (table, name) = (column.relation.clone(), column.name.clone());
        let column = logical::Expr::Column(column);
        if join.on.iter().any(|(_, right)| right == &column) {
            return None;
        }
        Some(match (join.join_type, join.on.iter().find(|(left, _)| left == &column)) {
            (JoinType::Right | JoinType::Full, Some((_, right))) => {
                coalesce(vec![column, right.clone()]).alias_qualified(table, name)
            }
            _ => column,
        })
    });
    let columns: Vec<_> = columns.collect();
    LogicalPlanBuilder::from(LogicalPlan::Join(join)).project(columns)?.build()
}
