//! Where a float meets a decimal, DataFusion makes the float a decimal of 15 places, so that a
//! p-value of 1e-20 becomes 0. Here the decimal becomes a float first, as in DuckDB; and any such
//! lossy conversion that is still left is refused.

use std::mem;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DFSchema, Result, plan_err};
use datafusion::logical_expr::{Expr, ExprSchemable, LogicalPlan, Projection, Union, cast};

const ONE_TYPE_FUNCTIONS: [&str; 4] = ["coalesce", "greatest", "least", "nullif"];

pub fn unite_operands(expr: &mut Expr, schema: &DFSchema) -> Result<()> {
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

pub fn unite(operands: Vec<&mut Expr>, schema: &DFSchema) -> Result<()> {
    let types = operands.iter().map(|expr| expr.get_type(schema)).collect::<Result<Vec<_>>>()?;
    let float = types.iter().any(DataType::is_floating).then_some(&DataType::Float64);
    let timestamp = types.iter().find(|kind| matches!(kind, DataType::Timestamp(..)));
    for (operand, kind) in operands.into_iter().zip(&types) {
        let common = match kind {
            _ if kind.is_decimal() => float,
            // DataFusion would compare in nanoseconds, which end long before 9999-12-31.
            _ if kind.is_string() || kind == &DataType::Date32 => timestamp,
            _ => None,
        };
        if let Some(common) = common {
            *operand = cast(mem::take(operand), common.clone());
        }
    }
    Ok(())
}

pub fn float_union(union: Union) -> Result<LogicalPlan> {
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
pub fn check_conversion(expr: &Expr, schema: &DFSchema) -> Result<TreeNodeRecursion> {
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
