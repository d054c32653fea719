//! `round`, `trunc`, `floor` and `ceil`. An exact number stays exact.

use super::arithmetic::{fits_decimal, product};
use super::{Call, Entry};
use crate::data::Value;
use crate::failure::{Result, fail};
use crate::plan::Expr;
use crate::types::Type::{Decimal, Float, Huge, Integer, Real};
use crate::types::{MAX_DIGITS, power_of_ten};

pub const ALL: &[Entry<Expr>] = &[
    ("round", "(x[, digits])", |call| rounded(call, Way::Nearest)),
    ("trunc", "(x[, digits])", |call| rounded(call, Way::TowardsZero)),
    ("floor", "a number", |call| rounded(call, Way::Down)),
    ("ceil ceiling", "a number", |call| rounded(call, Way::Up)),
];

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// From exactly halfway, away from zero.
    Nearest,
    TowardsZero,
    Down,
    Up,
}

fn rounded(call: &Call, way: Way) -> Result<Expr> {
    let takes_digits = matches!(way, Way::Nearest | Way::TowardsZero);
    let kind = match call.args.first().map(|value| &value.kind) {
        Some(kind @ (Integer | Huge)) if takes_digits => kind.clone(),
        Some(kind @ (Decimal(_) | Real)) => kind.clone(),
        _ => Float,
    };
    let mut args = call
        .taking(&[kind.clone(), Integer][..1 + usize::from(takes_digits)], takes_digits.into())?;
    args.resize(2, Expr::constant(Integer, 0_i64));
    if kind.is_float() {
        let narrow = if kind == Real { |x: f64| f64::from(x as f32) } else { |x| x };
        let round = move |value, digits| narrow(way.float(value, digits));
        return call.columns(args, kind, move |args| Ok(args[0].zip(&args[1], round)));
    }
    let result = match (&kind, args[1].value()) {
        (&Decimal(scale), Some(Value::Integer(digits))) => {
            Decimal(digits.clamp(0, scale.into()) as u8)
        }
        (Decimal(_), None) => {
            return fail!("`{}` of a decimal needs a fixed number of digits", call.name);
        }
        _ => kind.clone(),
    };
    let (from, to) = (kind.scale(), result.scale());
    let round = move |value: i128, digits| way.exact(value, from, digits, to);
    let explain = |_, _| "a number overflows when it is rounded".to_string();
    call.checked_columns(args, result, move |args| match kind {
        Integer => {
            let round = |value: i64, digits| i64::try_from(round(value.into(), digits)?).ok();
            args[0].try_zip(&args[1], round, |value, digits| explain(value.into(), digits))
        }
        _ => {
            args[0].try_zip(&args[1], |value, digits| fits_decimal(round(value, digits)?), explain)
        }
    })
}

impl Way {
    /// `value` has `from` decimals, and the result has `to`.
    fn exact(self, value: i128, from: u8, digits: i64, to: u8) -> Option<i128> {
        let dropped = match i64::from(from).saturating_sub(digits) {
            ..=0 => return Some(value),
            dropped if dropped > MAX_DIGITS.into() => return Some(0),
            dropped => dropped as u8,
        };
        let unit = power_of_ten(dropped);
        let (whole, rest) = (value / unit, value % unit);
        let carry = match self {
            Self::Nearest => rest / (unit / 2),
            Self::TowardsZero => 0,
            Self::Down => rest.signum().min(0),
            Self::Up => rest.signum().max(0),
        };
        product(whole + carry, power_of_ten(dropped - (from - to)))
    }

    fn float(self, value: f64, digits: i64) -> f64 {
        let power = 10_f64.powi(digits.unsigned_abs().min(400) as i32);
        let scaled = if digits < 0 { value / power } else { value * power };
        if digits < -308 && value.is_finite() && self == Self::Nearest {
            return 0.0;
        }
        if !scaled.is_finite() || !power.is_finite() || scaled.abs() >= 1.0 / f64::EPSILON {
            return value;
        }
        // Scaling may itself have rounded up to halfway: 2.675 is a little less, but gives 267.5.
        let lost = || {
            if digits < 0 { (-scaled).mul_add(power, value) } else { value.mul_add(power, -scaled) }
        };
        let whole = match self {
            Self::Nearest if scaled.fract().abs() == 0.5 && lost() * value.signum() < 0.0 => {
                scaled.trunc()
            }
            Self::Nearest => scaled.round(),
            Self::TowardsZero => scaled.trunc(),
            Self::Down => scaled.floor(),
            Self::Up => scaled.ceil(),
        };
        if digits < 0 { whole * power } else { whole / power }
    }
}
