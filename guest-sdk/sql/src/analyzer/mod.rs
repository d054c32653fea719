//! Corrections to a plan that need the types of its expressions.

mod floats;
mod mixed_types;

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{Expr, LogicalPlan};
use datafusion::optimizer::AnalyzerRule;
use datafusion::optimizer::analyzer::resolve_grouping_function::ResolveGroupingFunction;
use datafusion::optimizer::analyzer::type_coercion::TypeCoercion;

pub fn rules() -> Vec<Arc<dyn AnalyzerRule + Send + Sync>> {
    vec![
        Arc::new(ResolveGroupingFunction::new()),
        Arc::new(Correct),
        Arc::new(TypeCoercion::new()),
        Arc::new(RefuseLossyConversions),
    ]
}

#[derive(Debug)]
struct Correct;

impl AnalyzerRule for Correct {
    fn name(&self) -> &str {
        "correct"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let node = |plan| match plan {
            LogicalPlan::Union(union) => mixed_types::float_union(union).map(Transformed::yes),
            other => correct_expressions(other).map(Transformed::yes),
        };
        Ok(plan.transform_up_with_subqueries(node)?.data)
    }
}

fn correct_expressions(mut plan: LogicalPlan) -> Result<LogicalPlan> {
    let (schema, names) = (merge_schema(&plan.inputs()), NamePreserver::new(&plan));
    let mut rewrite = |expr: Expr| {
        let name = names.save(&expr);
        let rewritten = expr.transform_up(|mut expr| {
            mixed_types::unite_operands(&mut expr, &schema)?;
            floats::correct(&mut expr, &schema)?;
            Ok(Transformed::yes(expr))
        })?;
        Ok(rewritten.update_data(|expr| name.restore(expr)))
    };
    let rewritten = plan.map_expressions(|expr| match expr {
        Expr::GroupingSet(_) => expr.map_children(&mut rewrite),
        _ => rewrite(expr),
    })?;
    plan = rewritten.data;
    match &mut plan {
        LogicalPlan::Join(join) => {
            for (left, right) in &mut join.on {
                mixed_types::unite(vec![left, right], &schema)?;
            }
        }
        // With one key, the order of the two zeros among themselves decides nothing.
        LogicalPlan::Sort(sort) if sort.expr.len() > 1 => {
            floats::merge_zeros(sort.expr.iter_mut().map(|key| &mut key.expr), &schema)?;
        }
        _ => {}
    }
    plan.recompute_schema()
}

#[derive(Debug)]
struct RefuseLossyConversions;

impl AnalyzerRule for RefuseLossyConversions {
    fn name(&self) -> &str {
        "refuse_lossy_conversions"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        plan.apply_with_subqueries(|node| {
            let schema = merge_schema(&node.inputs());
            let check = |expr: &Expr| mixed_types::check_conversion(expr, &schema);
            node.apply_expressions(|expr| expr.apply(check))
        })?;
        Ok(plan)
    }
}
