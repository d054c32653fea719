//! Functions of floats, the distributions among them.

use dda_guest::stats::distribution::{ChiSquare, Normal, StudentT};

use super::{Call, Entry};
use crate::failure::Result;
use crate::plan::{Expr, Form};
use crate::types::Type::{Boolean, Float, Integer};

const ONE: &str = "a number";

pub const ALL: &[Entry<Expr>] = &[
    ("sqrt", ONE, |call| of_one(call, f64::sqrt)),
    ("cbrt", ONE, |call| of_one(call, f64::cbrt)),
    ("exp", ONE, |call| of_one(call, f64::exp)),
    ("ln", ONE, |call| of_one(call, f64::ln)),
    ("log2", ONE, |call| of_one(call, f64::log2)),
    ("log10", ONE, |call| of_one(call, f64::log10)),
    ("sin", ONE, |call| of_one(call, f64::sin)),
    ("cos", ONE, |call| of_one(call, f64::cos)),
    ("tan", ONE, |call| of_one(call, f64::tan)),
    ("asin", ONE, |call| of_one(call, f64::asin)),
    ("acos", ONE, |call| of_one(call, f64::acos)),
    ("atan", ONE, |call| of_one(call, f64::atan)),
    ("degrees", ONE, |call| of_one(call, f64::to_degrees)),
    ("radians", ONE, |call| of_one(call, f64::to_radians)),
    ("atan2", "(y, x)", |call| of_two(call, f64::atan2)),
    ("power pow", "(base, exponent)", |call| of_two(call, f64::powf)),
    ("log", "(x) or (base, x)", |call| match call.args.len() {
        1 => of_one(call, f64::log10),
        _ => of_two(call, |base, x| x.log10() / base.log10()),
    }),
    ("isnan", ONE, |call| test(call, f64::is_nan)),
    ("isinf", ONE, |call| test(call, f64::is_infinite)),
    ("isfinite", ONE, |call| test(call, f64::is_finite)),
    ("sign", ONE, |call| {
        let sign = |x: f64| i64::from(x > 0.0) - i64::from(x < 0.0);
        call.columns(call.taking(&[Float], 0)?, Integer, move |args| Ok(args[0].map(sign)))
    }),
    ("pi", "nothing", |call| {
        call.taking(&[], 0).map(|_| Expr::constant(Float, std::f64::consts::PI))
    }),
    ("random", "nothing", |call| {
        call.taking(&[], 0).map(|none| Expr::new(Float, Form::Random, none))
    }),
    ("normal_cdf", ONE, |call| of_one(call, |z| Normal.cdf(z))),
    ("normal_sf", ONE, |call| of_one(call, |z| Normal.sf(z))),
    ("normal_quantile", ONE, |call| of_one(call, |p| Normal.quantile(p))),
    ("t_cdf", "(t, df)", |call| of_two(call, |t, df| StudentT::new(df).cdf(t))),
    ("t_sf", "(t, df)", |call| of_two(call, |t, df| StudentT::new(df).sf(t))),
    ("t_quantile", "(p, df)", |call| of_two(call, |p, df| StudentT::new(df).quantile(p))),
    ("chi_square_cdf", "(x, df)", |call| of_two(call, |x, df| ChiSquare::new(df).cdf(x))),
    ("chi_square_sf", "(x, df)", |call| of_two(call, |x, df| ChiSquare::new(df).sf(x))),
    ("chi_square_quantile", "(p, df)", |call| of_two(call, |p, df| ChiSquare::new(df).quantile(p))),
];

fn of_one(call: &Call, formula: fn(f64) -> f64) -> Result<Expr> {
    call.columns(call.taking(&[Float], 0)?, Float, move |args| Ok(args[0].map(formula)))
}

fn of_two(call: &Call, formula: fn(f64, f64) -> f64) -> Result<Expr> {
    call.columns(call.taking(&[Float, Float], 0)?, Float, move |args| {
        Ok(args[0].zip(&args[1], formula))
    })
}

fn test(call: &Call, holds: fn(f64) -> bool) -> Result<Expr> {
    call.columns(call.taking(&[Float], 0)?, Boolean, move |args| Ok(args[0].map(holds)))
}
