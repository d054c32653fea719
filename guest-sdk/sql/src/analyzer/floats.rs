//! Rounding a float, and its two zeros. `round(-0.2)` is minus zero, which DataFusion takes for
//! zero in comparisons, joins and groups, but not in windows, sorts and `count(DISTINCT …)`.

use std::mem;

use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::{Expr, ExprSchemable, lit};

use crate::functions::round_float;

pub fn correct(expr: &mut Expr, schema: &DFSchema) -> Result<()> {
    match expr {
        Expr::ScalarFunction(call) if call.name() == "round" => {
            if let Some(value) = call.args.first()
                && value.get_type(schema)?.is_floating()
            {
                call.func = round_float();
            }
            Ok(())
        }
        Expr::AggregateFunction(call) if call.params.distinct && call.func.name() == "count" => {
            merge_zeros(&mut call.params.args, schema)
        }
        Expr::WindowFunction(call) => {
            let window = &mut call.params;
            let order = window.order_by.iter_mut().map(|key| &mut key.expr);
            let counted = window.args.iter_mut().filter(|_| window.distinct);
            merge_zeros(window.partition_by.iter_mut().chain(order).chain(counted), schema)
        }
        _ => Ok(()),
    }
}

/// Adding zero turns minus zero into zero, and changes nothing else.
pub fn merge_zeros<'a>(
    keys: impl IntoIterator<Item = &'a mut Expr>,
    schema: &DFSchema,
) -> Result<()> {
    for key in keys {
        if key.get_type(schema)?.is_floating() {
            *key = mem::take(key) + lit(0.0);
        }
    }
    Ok(())
}
