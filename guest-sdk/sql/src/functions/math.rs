//! Functions of floats, the distributions among them.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, Float64Array};
use datafusion::arrow::compute::binary;
use datafusion::arrow::datatypes::DataType::{Boolean, Float64, Int64};
use datafusion::arrow::datatypes::{Float64Type, Int64Type};
use datafusion::common::Result;
use datafusion::logical_expr::ScalarUDF;
use dda_guest::stats::distribution::{ChiSquare, Normal, StudentT};

use super::scalar::{Call, function};
use crate::types::Wants::{Integer, Number};
use crate::types::taking;

pub fn all() -> Vec<Arc<ScalarUDF>> {
    vec![
        of_one("sqrt", f64::sqrt),
        of_one("cbrt", f64::cbrt),
        of_one("exp", f64::exp),
        of_one("ln", f64::ln),
        of_one("log2", f64::log2),
        of_one("log10", f64::log10),
        of_one("sin", f64::sin),
        of_one("cos", f64::cos),
        of_one("tan", f64::tan),
        of_one("asin", f64::asin),
        of_one("acos", f64::acos),
        of_one("atan", f64::atan),
        of_one("degrees", f64::to_degrees),
        of_one("radians", f64::to_radians),
        of_two("atan2", "(y, x)", f64::atan2),
        of_two("power", "(base, exponent)", f64::powf),
        test("isnan", f64::is_nan),
        test("isinf", f64::is_infinite),
        test("isfinite", f64::is_finite),
        function("log", "(x) or (base, x)", taking(&[Number; 2], 1, Float64), |call| {
            match call.count() {
                1 => map(call, f64::log10),
                _ => map_pairs(call, |base, x| x.log10() / base.log10()),
            }
        }),
        function("sign", "a number", taking(&[Number], 0, Int64), |call| {
            let sign = |x: f64| i64::from(x > 0.0) - i64::from(x < 0.0);
            Ok(Arc::new(call.primitive::<Float64Type>(0)?.unary::<_, Int64Type>(sign)))
        }),
        of_one("normal_cdf", |z| Normal.cdf(z)),
        of_one("normal_sf", |z| Normal.sf(z)),
        of_one("normal_quantile", |p| Normal.quantile(p)),
        of_two("t_cdf", "(t, df)", |t, df| StudentT::new(df).cdf(t)),
        of_two("t_sf", "(t, df)", |t, df| StudentT::new(df).sf(t)),
        of_two("t_quantile", "(p, df)", |p, df| StudentT::new(df).quantile(p)),
        of_two("chi_square_cdf", "(x, df)", |x, df| ChiSquare::new(df).cdf(x)),
        of_two("chi_square_sf", "(x, df)", |x, df| ChiSquare::new(df).sf(x)),
        of_two("chi_square_quantile", "(p, df)", |p, df| ChiSquare::new(df).quantile(p)),
    ]
}

/// Takes the place of DataFusion's `round` for a float, which is misled by its own product.
pub fn round_float() -> Arc<ScalarUDF> {
    function("round", "(x[, digits])", taking(&[Number, Integer], 1, Float64), |call| {
        if call.count() == 1 {
            return map(call, f64::round);
        }
        let (values, digits) = (call.primitive::<Float64Type>(0)?, call.primitive::<Int64Type>(1)?);
        let rounded: Float64Array = binary(&values, &digits, round)?;
        Ok(Arc::new(rounded))
    })
}

/// To the nearest multiple of a power of ten, and from exactly halfway away from zero.
fn round(value: f64, digits: i64) -> f64 {
    let power = 10_f64.powi(digits.unsigned_abs().min(308) as i32);
    let scaled = if digits < 0 { value / power } else { value * power };
    if !scaled.is_finite() || scaled.abs() >= 1.0 / f64::EPSILON {
        return value;
    }
    // Scaling may itself have rounded up to halfway: 2.675 is a little less, but gives 267.5.
    let lost =
        || if digits < 0 { (-scaled).mul_add(power, value) } else { value.mul_add(power, -scaled) };
    let falls_short = scaled.fract().abs() == 0.5 && lost() * value.signum() < 0.0;
    let whole = if falls_short { scaled.trunc() } else { scaled.round() };
    if digits < 0 { whole * power } else { whole / power }
}

fn of_one(name: &str, formula: fn(f64) -> f64) -> Arc<ScalarUDF> {
    function(name, "a number", taking(&[Number], 0, Float64), move |call| map(call, formula))
}

fn of_two(name: &str, usage: &'static str, formula: fn(f64, f64) -> f64) -> Arc<ScalarUDF> {
    function(name, usage, taking(&[Number; 2], 0, Float64), move |call| map_pairs(call, formula))
}

fn test(name: &str, holds: fn(f64) -> bool) -> Arc<ScalarUDF> {
    function(name, "a number", taking(&[Number], 0, Boolean), move |call| {
        Ok(Arc::new(BooleanArray::from_unary(&call.primitive::<Float64Type>(0)?, holds)))
    })
}

fn map(call: &Call, formula: fn(f64) -> f64) -> Result<ArrayRef> {
    Ok(Arc::new(call.primitive::<Float64Type>(0)?.unary::<_, Float64Type>(formula)))
}

fn map_pairs(call: &Call, formula: fn(f64, f64) -> f64) -> Result<ArrayRef> {
    let (first, second) = (call.primitive::<Float64Type>(0)?, call.primitive::<Float64Type>(1)?);
    let values: Float64Array = binary(&first, &second, formula)?;
    Ok(Arc::new(values))
}
