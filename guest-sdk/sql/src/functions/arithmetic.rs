//! The operators on numbers, dates and intervals. An exact result that does not fit is an error.

use super::calendar::{in_range, shifted};
use super::cast::cast;
use super::{Call, Entry};
use crate::data::{Cell, Column, Interval, Value};
use crate::failure::{Result, fail};
use crate::plan::Expr;
use crate::text::{Style, to_text};
use crate::types::Type::{self, Date, Decimal, Float, Huge, Integer, Real};
use crate::types::{DAY, MAX_DIGITS};

pub const ALL: &[Entry<Expr>] = &[
    ("+", "numbers, a date and days, or a date or timestamp and an interval", |call| {
        match (call.args.len(), number_type(call)) {
            (1, Some(_)) => Ok(call.args[0].clone()),
            (_, Some(kind)) => {
                numbers(call, kind, i64::checked_add, i128::checked_add, |a, b| a + b)
            }
            (_, None) => add_times(call, 1),
        }
    }),
    ("-", "numbers, dates or timestamps, or one of these and an interval", |call| {
        match (call.args.len(), number_type(call)) {
            (1, _) => negate(call),
            (_, Some(kind)) => {
                numbers(call, kind, i64::checked_sub, i128::checked_sub, |a, b| a - b)
            }
            (_, None) => add_times(call, -1),
        }
    }),
    ("*", "numbers, or an interval and a number", |call| match number_type(call) {
        Some(Decimal(_)) => multiply_decimals(call),
        Some(kind) => numbers(call, kind, narrow_product, product, |a, b| a * b),
        None => scale_interval(call, false),
    }),
    ("/", "numbers, or an interval and a number", |call| match number_type(call) {
        Some(kind) => floats(call, if kind == Real { Real } else { Float }, |a, b| a / b),
        None => scale_interval(call, true),
    }),
    ("//", "numbers", |call| match number_type(call) {
        Some(kind @ (Integer | Huge)) => {
            numbers(call, kind, i64::checked_div, i128::checked_div, |a, b| a / b)
        }
        Some(kind) => {
            let kind = if kind == Real { Real } else { Float };
            let round = if kind == Real { |x: f64| f64::from(x as f32) } else { |x| x };
            let args = call.taking(&[kind.clone(), kind.clone()], 0)?;
            exact(call, args, kind, move |a: f64, b: f64| (b != 0.0).then(|| round(a / b)))
        }
        None => call.refuse(),
    }),
    ("% mod", "numbers", |call| match number_type(call) {
        Some(kind) => numbers(call, kind, i64::checked_rem, i128::checked_rem, |a, b| a % b),
        None => call.refuse(),
    }),
    ("&", "integers", |call| bits(call, |a, b| Some(a & b))),
    ("|", "integers", |call| bits(call, |a, b| Some(a | b))),
    ("<<", "integers that are not negative", |call| {
        bits(call, |value, places| match (value, u32::try_from(places).ok()?) {
            (..0, _) => None,
            (0, _) => Some(0),
            (_, places) => value.checked_mul(2_i64.checked_pow(places)?),
        })
    }),
    (">>", "integers", |call| {
        bits(call, |value, places| {
            Some(if (0..64).contains(&places) { value >> places } else { 0 })
        })
    }),
    ("abs", "a number", |call| match number_type(call).filter(|_| call.args.len() == 1) {
        Some(kind) => of_one(call, kind, i64::checked_abs, i128::checked_abs, f64::abs),
        None => call.refuse(),
    }),
];

/// The type in which the arguments are numbers, if they are. A literal text is of the other's type,
/// or a float beside a decimal.
fn number_type(call: &Call) -> Option<Type> {
    let (texts, others): (Vec<_>, Vec<_>) =
        call.args.iter().partition(|arg| arg.kind == Type::Text && arg.value().is_some());
    let kind = others.iter().try_fold(Integer, |kind, arg| {
        kind.common(&arg.kind, |_| None).filter(|_| arg.kind.is_number() || arg.kind == Type::Null)
    })?;
    Some(if !texts.is_empty() && (others.is_empty() || matches!(kind, Decimal(_))) {
        Float
    } else {
        kind
    })
}

pub fn fits_decimal(digits: i128) -> Option<i128> {
    const LIMIT: u128 = 10_u128.pow(MAX_DIGITS as u32);
    (digits.unsigned_abs() < LIMIT).then_some(digits)
}

// WebAssembly has no multiplication that tells of an overflow, and a library's is slow.
#[inline]
fn narrow_product(a: i64, b: i64) -> Option<i64> {
    let is_small = |value| i32::try_from(value).is_ok();
    if is_small(a) & is_small(b) { Some(a.wrapping_mul(b)) } else { a.checked_mul(b) }
}

#[inline]
pub fn product(a: i128, b: i128) -> Option<i128> {
    let room = |value: i128| (value as i64).unsigned_abs().leading_zeros();
    let is_small = |value| i64::try_from(value).is_ok();
    if is_small(a) & is_small(b) & (room(a) + room(b) > 64) {
        Some((a as i64).wrapping_mul(b as i64).into())
    } else {
        wide_product(a, b)
    }
}

#[inline(never)]
fn wide_product(a: i128, b: i128) -> Option<i128> {
    let is_small = |value| i64::try_from(value).is_ok();
    if is_small(a) & is_small(b) { Some(a.wrapping_mul(b)) } else { a.checked_mul(b) }
}

/// An operator that gives nothing where its result does not fit, or its divisor is zero.
fn exact<A, B, C>(
    call: &Call,
    args: Vec<Expr>,
    kind: Type,
    operator: impl Fn(A, B) -> Option<C> + 'static,
) -> Result<Expr>
where
    A: Cell + Into<Value<'static>>,
    B: Cell + Into<Value<'static>>,
    C: Cell,
{
    let (name, kinds) = (call.name.to_string(), [args[0].kind.clone(), args[1].kind.clone()]);
    call.checked_columns(args, kind, move |args| {
        let explain =
            |a: A, b: B| explain(&name, [a.into(), b.into()], &kinds, b.is_same(B::default()));
        args[0].try_zip(&args[1], &operator, explain)
    })
}

fn explain(name: &str, values: [Value; 2], kinds: &[Type; 2], is_by_zero: bool) -> String {
    if is_by_zero && ["/", "//", "%", "mod"].contains(&name) {
        return format!("`{name}` divides by zero; nullif(divisor, 0) gives null instead");
    }
    let [a, b] = [0, 1].map(|at| to_text(&values[at], &kinds[at], Style::Cast).unwrap_or_default());
    format!("`{name}` overflows: {a} {name} {b}")
}

fn numbers(
    call: &Call,
    kind: Type,
    integers: impl Fn(i64, i64) -> Option<i64> + 'static,
    wide: impl Fn(i128, i128) -> Option<i128> + 'static,
    float: impl Fn(f64, f64) -> f64 + 'static,
) -> Result<Expr> {
    let args = || call.taking(&[kind.clone(), kind.clone()], 0);
    match kind {
        Integer => exact(call, args()?, kind, integers),
        Huge => exact(call, args()?, kind, wide),
        Decimal(_) => exact(call, args()?, kind, move |a, b| fits_decimal(wide(a, b)?)),
        _ => floats(call, kind, float),
    }
}

fn floats(call: &Call, kind: Type, operator: impl Fn(f64, f64) -> f64 + 'static) -> Result<Expr> {
    let is_narrow = kind == Real;
    call.columns(call.taking(&[kind.clone(), kind.clone()], 0)?, kind, move |args| {
        let values = args[0].zip(&args[1], &operator);
        Ok(if is_narrow { values.map(|value: f64| f64::from(value as f32)) } else { values })
    })
}

fn multiply_decimals(call: &Call) -> Result<Expr> {
    let scales = [0, 1].map(|at| call.args[at].kind.scale());
    if scales[0] + scales[1] > MAX_DIGITS {
        return fail!("`*` gives more than {MAX_DIGITS} decimals here; cast one side to DOUBLE");
    }
    let args = call.taking(&scales.map(Decimal), 0)?;
    exact(call, args, Decimal(scales[0] + scales[1]), |a, b| fits_decimal(product(a, b)?))
}

fn bits(call: &Call, operator: fn(i64, i64) -> Option<i64>) -> Result<Expr> {
    exact(call, call.taking(&[Integer, Integer], 0)?, Integer, operator)
}

fn of_one(
    call: &Call,
    kind: Type,
    integer: fn(i64) -> Option<i64>,
    wide: fn(i128) -> Option<i128>,
    float: impl Fn(f64) -> f64 + 'static,
) -> Result<Expr> {
    let (args, name) = (call.taking(std::slice::from_ref(&kind), 0)?, call.name.to_string());
    let explain = move |value: i128| format!("`{name}` overflows: {value}");
    match kind {
        Integer => call.checked_columns(args, kind, move |args| {
            args[0].try_map(integer, |x| explain(x.into()))
        }),
        Huge | Decimal(_) => {
            call.checked_columns(args, kind, move |args| args[0].try_map(wide, &explain))
        }
        _ => call.columns(args, kind, move |args: &[Column]| Ok(args[0].map(&float))),
    }
}

fn negate(call: &Call) -> Result<Expr> {
    match number_type(call) {
        Some(kind) => of_one(call, kind, i64::checked_neg, i128::checked_neg, |value| -value),
        None if call.args[0].kind == Type::Interval => exact(
            call,
            vec![call.args[0].clone(), Expr::constant(Integer, -1_i64)],
            Type::Interval,
            Interval::times,
        ),
        None => call.refuse(),
    }
}

/// `sign` is -1 to subtract.
fn add_times(call: &Call, sign: i64) -> Result<Expr> {
    use Type::{Interval as Span, Null, Text, Time};
    let mut args = call.args.clone();
    let [first, second] = &call.kinds()[..] else { return call.refuse() };
    if sign > 0 && !first.is_moment() && (second.is_moment() || **second == Time) {
        args.swap(0, 1);
    }
    let (a, b) = (args[0].kind.clone(), args[1].kind.clone());
    let is_literal = b == Text && args[1].value().is_some();
    let taking = |kinds: [&Type; 2]| {
        args.iter().zip(kinds).map(|(arg, kind)| cast(arg.clone(), kind)).collect::<Result<_>>()
    };
    match (&a, &b) {
        (Date, Integer | Null) => {
            exact(call, taking([&Date, &Integer])?, Date, move |date: i64, days: i64| {
                let date = date.checked_add(narrow_product(days, sign)?)?;
                in_range(date.saturating_mul(DAY)).map(|_| date)
            })
        }
        (Date, Date) if sign < 0 => exact(call, args, Integer, i64::checked_sub),
        (Date, Time) if sign > 0 => {
            exact(call, taking([&a.timestamp(), &Time])?, a.timestamp(), i64::checked_add)
        }
        _ if a.is_moment() && b.is_moment() && sign < 0 => {
            let between = |a: i64, b: i64| a.checked_sub(b).map(Interval::of_micros);
            exact(call, taking([&a.timestamp(), &b.timestamp()])?, Span, between)
        }
        _ if a.is_moment() && (b == Span || b == Null || (is_literal && a != Date)) => {
            let has_zone = a == Type::Instant;
            let shift = move |at: i64, by: Interval| match by.times(sign)? {
                // With a time zone, DuckDB goes back by the hours before it counts the months.
                by if has_zone && by.micros < 0 => {
                    shifted(at.checked_add(by.micros)?, Interval { micros: 0, ..by })
                }
                by => shifted(at, by),
            };
            exact(call, taking([&a.timestamp(), &Span])?, a.timestamp(), shift)
        }
        (Time, Span) => exact(call, args, Time, move |at: i64, by: Interval| {
            Some((at + by.micros % DAY * sign).rem_euclid(DAY))
        }),
        (Span | Null, Span | Null) => {
            exact(call, taking([&Span, &Span])?, Span, move |a: Interval, b: Interval| {
                a.plus(b.times(sign)?)
            })
        }
        (Null, _) if b.is_moment() => Ok(Expr::null(if b == Date { Integer } else { Span })),
        _ => call.refuse(),
    }
}

fn scale_interval(call: &Call, divides: bool) -> Result<Expr> {
    let (span, factor) = match &call.args[..] {
        [span, factor] if span.kind == Type::Interval => (span.clone(), factor.clone()),
        [factor, span] if span.kind == Type::Interval && !divides => (span.clone(), factor.clone()),
        _ => return call.refuse(),
    };
    match factor.kind {
        Integer if !divides => exact(call, vec![span, factor], Type::Interval, Interval::times),
        _ if factor.kind.is_number() || factor.kind == Type::Null => {
            let scale = move |span: Interval, by: f64| {
                span.scaled(|part| if divides { part / by } else { part * by })
            };
            exact(call, vec![span, cast(factor, &Float)?], Type::Interval, scale)
        }
        _ => call.refuse(),
    }
}
