//! The calls and types that are settled while a query is planned.

use std::sync::Arc;

use datafusion::arrow::compute::kernels::cast_utils::parse_interval_month_day_nano;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{DFSchema, Result, ScalarValue, internal_err, plan_err};
use datafusion::functions::core::expr_ext::FieldAccessor;
use datafusion::functions::core::planner::CoreFunctionPlanner;
use datafusion::functions::datetime::planner::DatetimeFunctionPlanner;
use datafusion::functions::unicode::planner::UnicodeFunctionPlanner;
use datafusion::functions_aggregate::planner::AggregateFunctionPlanner;
use datafusion::functions_window::planner::WindowFunctionPlanner;
use datafusion::logical_expr::planner::{
    ExprPlanner, PlannerResult, RawBinaryExpr, RawFieldAccessExpr, RawScalarExpr, TypePlanner,
};
use datafusion::logical_expr::{Expr, ExprSchemable, GetFieldAccess, ScalarUDF, lit, when};
use datafusion::sql::sqlparser::ast::{self, BinaryOperator, ExactNumberInfo, TimezoneInfo};

use super::cast::cast_function;
use super::dates::epoch;
use super::scalar::function;
use super::{CAST, INTERVAL, SEED, TRY_CAST};
use crate::types::{DAY, MAX_DIGITS, TEXT, TIMESTAMP, timestamp};

#[derive(Debug)]
pub struct Planner;

pub fn planners() -> Vec<Arc<dyn ExprPlanner>> {
    vec![
        Arc::new(Planner),
        Arc::new(CoreFunctionPlanner::default()),
        Arc::new(DatetimeFunctionPlanner),
        Arc::new(UnicodeFunctionPlanner),
        Arc::new(AggregateFunctionPlanner),
        Arc::new(WindowFunctionPlanner),
    ]
}

/// The names that [`Planner`] replaces with other expressions, so that they are never evaluated.
pub fn macros() -> Vec<Arc<ScalarUDF>> {
    let named = |(name, usage)| {
        function(name, usage, Box::new(|_| None), |call| internal_err!("{} was left", call.name))
    };
    let macros = [
        (CAST, "a value"),
        (TRY_CAST, "a value"),
        (INTERVAL, "text"),
        (SEED, "a value"),
        ("if", "(test, then, else)"),
    ];
    macros.map(named).into()
}

impl ExprPlanner for Planner {
    fn plan_scalar(
        &self,
        mut call: RawScalarExpr,
        schema: &DFSchema,
    ) -> Result<PlannerResult<RawScalarExpr>> {
        let planned = match (call.func.name(), call.args.as_slice()) {
            (name @ (CAST | TRY_CAST), [value, sample]) => {
                let (from, to) = (value.get_type(schema)?, sample.get_type(schema)?);
                cast_function(&from, to, name == TRY_CAST)?.call(vec![value.clone()])
            }
            (INTERVAL, [Expr::Literal(ScalarValue::Utf8(Some(text)), _)]) => interval(text)?,
            ("date_part", [Expr::Literal(ScalarValue::Utf8(Some(part)), _), time])
                if part.eq_ignore_ascii_case("epoch") =>
            {
                epoch().call(vec![time.clone()])
            }
            (SEED, [value]) => as_seed(value.clone(), schema)?,
            ("if", [test, then, otherwise]) => {
                when(test.clone(), then.clone()).otherwise(otherwise.clone())?
            }
            ("concat" | "concat_ws", parts) => {
                let parts = parts.iter().map(|part| as_text(part.clone(), schema));
                call.args = parts.collect::<Result<_>>()?;
                return Ok(PlannerResult::Original(call));
            }
            _ => return Ok(PlannerResult::Original(call)),
        };
        Ok(PlannerResult::Planned(planned))
    }

    fn plan_binary_op(
        &self,
        mut binary: RawBinaryExpr,
        schema: &DFSchema,
    ) -> Result<PlannerResult<RawBinaryExpr>> {
        if binary.op == BinaryOperator::StringConcat {
            binary.left = as_text(binary.left, schema)?;
            binary.right = as_text(binary.right, schema)?;
        }
        Ok(PlannerResult::Original(binary))
    }

    fn plan_field_access(
        &self,
        access: RawFieldAccessExpr,
        _schema: &DFSchema,
    ) -> Result<PlannerResult<RawFieldAccessExpr>> {
        Ok(match access.field_access {
            GetFieldAccess::NamedStructField { name } => {
                PlannerResult::Planned(access.expr.field(name))
            }
            _ => PlannerResult::Original(access),
        })
    }
}

fn as_text(value: Expr, schema: &DFSchema) -> Result<Expr> {
    match value.get_type(schema)? {
        kind if kind.is_string() => Ok(value),
        kind => Ok(cast_function(&kind, TEXT, false)?.call(vec![value])),
    }
}

fn as_seed(value: Expr, schema: &DFSchema) -> Result<Expr> {
    let kind = value.get_type(schema)?;
    if !kind.is_string() || kind == TEXT {
        return Ok(value);
    }
    let (table, name) = value.qualified_name();
    Ok(value.cast_to(&TEXT, schema)?.alias_qualified(table, name))
}

fn interval(text: &str) -> Result<Expr> {
    let parsed = parse_interval_month_day_nano(text).ok();
    // Arrow takes a bare number for months.
    let Some(interval) = parsed.filter(|_| text.contains(char::is_alphabetic)) else {
        return plan_err!(
            "`interval` cannot read '{text}'; write INTERVAL 3 DAY or INTERVAL '1 hour 30 minutes'"
        );
    };
    Ok(lit(match interval.months {
        0 => ScalarValue::DurationMicrosecond(Some(
            i64::from(interval.days) * DAY + interval.nanoseconds / 1000,
        )),
        _ => ScalarValue::IntervalMonthDayNano(Some(interval)),
    }))
}

impl TypePlanner for Planner {
    fn plan_type_field(&self, written: &ast::DataType) -> Result<Option<FieldRef>> {
        let kind = match written {
            ast::DataType::Timestamp(_, zone) => {
                timestamp(matches!(zone, TimezoneInfo::Tz | TimezoneInfo::WithTimeZone))
            }
            ast::DataType::Datetime(_) => TIMESTAMP,
            ast::DataType::Decimal(ExactNumberInfo::None)
            | ast::DataType::Numeric(ExactNumberInfo::None) => DataType::Decimal128(18, 3),
            ast::DataType::HugeInt => DataType::Decimal128(MAX_DIGITS, 0),
            _ => return Ok(None),
        };
        Ok(Some(Arc::new(Field::new("", kind, true))))
    }
}
