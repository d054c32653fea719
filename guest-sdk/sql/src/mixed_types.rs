//! Where a float meets a decimal, DataFusion makes the float a decimal of 15 places, so that a
//! p-value of 1e-20 becomes 0. Here the decimal becomes a float first, as in DuckDB; and any such
//! lossy conversion that is still left is refused.

use std::mem;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, Result, plan_err};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{Expr, ExprSchemable, LogicalPlan, Projection, Union, cast};
use datafusion::optimizer::AnalyzerRule;
use datafusion::optimizer::analyzer::resolve_grouping_function::ResolveGroupingFunction;
use datafusion::optimizer::analyzer::type_coercion::TypeCoercion;

const ONE_TYPE_FUNCTIONS: [&str; 4] = ["coalesce", "greatest", "least", "nullif"];

pub fn analyzer_rules() -> Vec<Arc<dyn AnalyzerRule + Send + Sync>> {
    vec![
        Arc::new(ResolveGroupingFunction::new()),
        Arc::new(PreferFloats),
        Arc::new(TypeCoercion::new()),
        Arc::new(RefuseLossyConversions),
    ]
}

#[derive(Debug)]
struct PreferFloats;

impl AnalyzerRule for PreferFloats {
    fn name(&self) -> &str {
        "prefer_floats"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let node = |plan| match plan {
            LogicalPlan::Union(union) => float_union(union).map(Transformed::yes),
            other => float_expressions(other).map(Transformed::yes),
        };
        Ok(plan.transform_up_with_subqueries(node)?.data)
    }
}

fn float_expressions(mut plan: LogicalPlan) -> Result<LogicalPlan> {
    let (schema, names) = (merge_schema(&plan.inputs()), NamePreserver::new(&plan));
    if let LogicalPlan::Join(join) = &mut plan {
        join.on.iter_mut().try_for_each(|(left, right)| unite(vec![left, right], &schema))?;
    }
    let mut rewrite = |expr: Expr| {
        let name = names.save(&expr);
        let rewritten = expr.transform_up(|mut expr| {
            unite_operands(&mut expr, &schema)?;
            Ok(Transformed::yes(expr))
        })?;
        Ok(rewritten.update_data(|expr| name.restore(expr)))
    };
    let plan = plan.map_expressions(|expr| match expr {
        Expr::GroupingSet(_) => expr.map_children(&mut rewrite),
        _ => rewrite(expr),
    })?;
    plan.data.recompute_schema()
}

fn unite_operands(expr: &mut Expr, schema: &DFSchema) -> Result<()> {
    let operands: Vec<&mut Expr> = match expr {
        Expr::BinaryExpr(binary) => vec![&mut binary.left, &mut binary.right],
        Expr::Between(between) => vec![&mut between.expr, &mut between.low, &mut between.high],
        Expr::InList(list) => list.list.iter_mut().chain([list.expr.as_mut()]).collect(),
        Expr::ScalarFunction(call) if ONE_TYPE_FUNCTIONS.contains(&call.name()) => {
            call.args.iter_mut().collect()
        }
        Expr::Case(case) => {
            let branches = case.when_then_expr.iter_mut();
            let (mut tests, mut results): (Vec<_>, Vec<_>) =
                branches.map(|(when, then)| (when.as_mut(), then.as_mut())).unzip();
            tests.extend(case.expr.as_deref_mut());
            results.extend(case.else_expr.as_deref_mut());
            unite(tests, schema)?;
            results
        }
        _ => return Ok(()),
    };
    unite(operands, schema)
}

fn unite(operands: Vec<&mut Expr>, schema: &DFSchema) -> Result<()> {
    let types = operands.iter().map(|expr| expr.get_type(schema)).collect::<Result<Vec<_>>>()?;
    if types.iter().any(DataType::is_floating) {
        for (operand, _) in operands.into_iter().zip(types).filter(|(_, kind)| kind.is_decimal()) {
            *operand = cast(mem::take(operand), DataType::Float64);
        }
    }
    Ok(())
}

fn float_union(union: Union) -> Result<LogicalPlan> {
    let has_float = |index| {
        union.inputs.iter().any(|input| input.schema().field(index).data_type().is_floating())
    };
    let convert = |input: &Arc<LogicalPlan>| {
        let columns = input.schema().iter().enumerate().map(|(index, (table, field))| {
            let column = Expr::from((table, field));
            match field.data_type() {
                DataType::Float64 => column,
                kind if has_float(index) && (kind.is_numeric() || kind.is_null()) => {
                    cast(column, DataType::Float64).alias_qualified(table.cloned(), field.name())
                }
                _ => column,
            }
        });
        let projection = Projection::try_new(columns.collect(), input.clone())?;
        Ok(Arc::new(LogicalPlan::Projection(projection)))
    };
    let inputs = union.inputs.iter().map(convert).collect::<Result<Vec<_>>>()?;
    // As DataFusion does at this stage, take the types of the first input.
    let fields = union.schema.iter().zip(inputs[0].schema().fields()).map(|((table, old), new)| {
        (table.cloned(), Arc::new(old.as_ref().clone().with_data_type(new.data_type().clone())))
    });
    let schema = DFSchema::new_with_metadata(fields.collect(), union.schema.metadata().clone())?;
    Ok(LogicalPlan::Union(Union { inputs, schema: Arc::new(schema) }))
}

/// A cast that the analyst wrote is a function of ours by now, so each `Expr::Cast` is implicit.
#[derive(Debug)]
struct RefuseLossyConversions;

impl AnalyzerRule for RefuseLossyConversions {
    fn name(&self) -> &str {
        "refuse_lossy_conversions"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        plan.apply_with_subqueries(|node| {
            let schema = merge_schema(&node.inputs());
            node.apply_expressions(|expr| expr.apply(|expr| check_conversion(expr, &schema)))
        })?;
        Ok(plan)
    }
}

fn check_conversion(expr: &Expr, schema: &DFSchema) -> Result<TreeNodeRecursion> {
    let Expr::Cast(conversion) = expr else { return Ok(TreeNodeRecursion::Continue) };
    match (conversion.expr.get_type(schema)?, conversion.field.data_type()) {
        (from, to) if from.is_floating() && (to.is_decimal() || to.is_integer()) => plan_err!(
            "a float would be cut to fit an exact number here; write the exact one as x::DOUBLE"
        ),
        (DataType::Duration(_), DataType::Interval(_)) => plan_err!(
            "a length of time cannot be compared with months, whose length varies; use days, or \
             date_sub('month', earlier, later)"
        ),
        _ => Ok(TreeNodeRecursion::Continue),
    }
}
