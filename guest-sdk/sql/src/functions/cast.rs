//! `CAST` and `TRY_CAST`, and the conversions that need no asking.

use super::arithmetic::product;
use super::parse;
use crate::data::{Column, Value};
use crate::failure::{Result, fail, unsupported};
use crate::plan::{Expr, Form, Function};
use crate::text::{Style, to_text};
use crate::types::Type::{self, *};
use crate::types::{DAY, MAX_DIGITS, power_of_ten};

const YEAR_ONE: i64 = -719_162 * DAY;

/// A type as a cast names it.
#[derive(Clone)]
pub struct Target {
    pub kind: Type,
    /// The least and the greatest that an exact number, without its point, may be.
    range: (i128, i128),
    description: String,
    /// Whether a text with more decimals than the type has is rounded, or refused.
    pub rounds_text: bool,
}

impl From<Type> for Target {
    fn from(kind: Type) -> Self {
        match kind {
            Integer => Self::integer(64, true),
            Decimal(scale) => Self::decimal(MAX_DIGITS, scale),
            _ => {
                let (description, range) = (kind.to_string(), (i128::MIN, i128::MAX));
                Self { kind, range, description, rounds_text: true }
            }
        }
    }
}

impl Target {
    pub fn integer(bits: u32, is_signed: bool) -> Self {
        let (range, article) = match is_signed {
            true => ((-(1 << (bits - 1)), (1 << (bits - 1)) - 1), "an"),
            false => ((0, (1 << bits) - 1), "an unsigned"),
        };
        let kind = if range.1 > i64::MAX.into() { Huge } else { Integer };
        Self {
            kind,
            range,
            description: format!("{article} integer of {bits} bits"),
            rounds_text: true,
        }
    }

    pub fn decimal(digits: u8, scale: u8) -> Self {
        let (most, description) = (power_of_ten(digits) - 1, format!("decimal({digits}, {scale})"));
        Self { kind: Decimal(scale), range: (-most, most), description, rounds_text: true }
    }

    fn fitting(&self, digits: i128) -> Option<i128> {
        (self.range.0..=self.range.1).contains(&digits).then_some(digits)
    }

    /// `unit` is ten to the power of the scale.
    #[inline]
    fn of_float(&self, number: f64, unit: f64) -> Option<i128> {
        let whole = if matches!(self.kind, Decimal(_)) {
            (number * unit).round()
        } else {
            number.round_ties_even()
        };
        self.fitting(match whole.abs() {
            ..9e18 => (whole as i64).into(),
            size => (size < i128::MAX as f64).then_some(whole as i128)?,
        })
    }

    /// The common casts, a column at a time. Others, and values that do not convert, go row by row.
    fn at_once(&self, column: &Column, from: &Type) -> Option<Column> {
        let (to, unit) = (&self.kind, power_of_ten(self.kind.scale()));
        let (float_unit, scale) = (unit as f64, from.scale());
        let digits = match (from, to) {
            (Integer, Float) => return Some(column.map(|whole: i64| whole as f64)),
            (Huge | Decimal(_), Float) => {
                return Some(column.map(|digits| decimal_as_float(digits, scale)));
            }
            (Boolean, Integer) => return Some(column.map(|truth: bool| i64::from(truth))),
            (Instant, Timestamp) => {
                return column
                    .try_map(
                        |micros: i64| (micros >= YEAR_ONE).then_some(micros),
                        |_| String::new(),
                    )
                    .ok();
            }
            (Real, Float) | (Timestamp | Instant, Timestamp | Instant) => {
                return Some(column.clone());
            }
            (Date, Timestamp | Instant) => {
                // WebAssembly has no quick multiplication that saturates.
                let fits = |days: i64| days.unsigned_abs() <= (i64::MAX / DAY) as u64;
                return Some(column.map(|days: i64| {
                    if fits(days) { days.wrapping_mul(DAY) } else { days >> 63 ^ i64::MAX }
                }));
            }
            (Timestamp | Instant, Date) => {
                return Some(column.map(|micros: i64| micros.div_euclid(DAY)));
            }
            (Integer, _) if to.is_exact() => column.try_map(
                |whole: i64| self.fitting(product(whole.into(), unit)?),
                |_| String::new(),
            ),
            (Real | Float, _) if to.is_exact() => {
                column.try_map(|number| self.of_float(number, float_unit), |_| String::new())
            }
            (Huge | Decimal(_), _) if to.is_exact() => column.try_map(
                |digits| self.fitting(rescale(digits, scale, to.scale())?),
                |_| String::new(),
            ),
            _ => return None,
        };
        digits.ok().map(|digits| {
            if *to == Integer { digits.map(|digits: i128| digits as i64) } else { digits }
        })
    }

    /// A value that does not convert gives `None`.
    fn value<'a>(&self, value: Value<'a>, from: &Type) -> Result<Option<Value<'a>>> {
        let (to, scale) = (&self.kind, self.kind.scale());
        let exact = |digits: Option<i128>| {
            let digits = self.fitting(digits?)?;
            Some(if *to == Integer { Value::Integer(digits as i64) } else { digits.into() })
        };
        let float =
            |float: f64| Some(if *to == Real { f64::from(float as f32) } else { float }.into());
        Ok(match value {
            Value::Null => Some(value),
            _ if *to == Text => Some(to_text(&value, from, Style::Cast)?.into()),
            // An unsigned type takes `-0`, and no other text with a minus.
            Value::Text(text)
                if self.range.0 == 0
                    && text
                        .trim_start()
                        .strip_prefix('-')
                        .is_some_and(|rest| rest.contains(|one| one != '0')) =>
            {
                None
            }
            Value::Text(text) if to.is_exact() => {
                let found = parse::exact(&text, scale, !matches!(to, Decimal(_)));
                exact(
                    found
                        .filter(|(_, is_whole)| *is_whole || self.rounds_text)
                        .map(|found| found.0),
                )
            }
            Value::Text(text) if to.is_float() => parse::float(&text).and_then(float),
            Value::Text(text) => parse::other(&text, to)?,
            Value::Struct(values) => {
                let fields = values.into_iter().zip(from.fields()).zip(to.fields());
                let fields = fields.map(|((value, (_, from)), (_, to))| match from == to {
                    true => Ok(Some(value)),
                    false => Self::from(to.clone()).value(value, from),
                });
                fields.collect::<Result<Option<_>>>()?.map(Value::Struct)
            }
            Value::Boolean(truth) => return self.value(Value::Wide(truth.into()), &Huge),
            Value::Integer(count) => match (from, to) {
                (Integer, _) => return self.value(Value::Wide(count.into()), from),
                // Every function of the calendar comes this way. DuckDB's count such years backwards.
                (Instant, Timestamp) if count < YEAR_ONE => {
                    return unsupported(
                        "the calendar of a timestamp with a time zone before the year 1",
                        "use one without a time zone",
                    );
                }
                (Date, _) => count.checked_mul(DAY).map(Value::from),
                (_, Date) => Some(count.div_euclid(DAY).into()),
                (_, Time) => Some(count.rem_euclid(DAY).into()),
                _ => Some(value),
            },
            Value::Wide(digits) if *to == Boolean => Some((digits != 0).into()),
            Value::Wide(digits) if to.is_float() => float(decimal_as_float(digits, from.scale())),
            Value::Wide(digits) => exact(rescale(digits, from.scale(), scale)),
            Value::Float(number) if *to == Boolean => Some((number != 0.0).into()),
            Value::Float(number) if to.is_float() => {
                float(number).filter(|_| (number as f32).is_finite() == number.is_finite())
            }
            Value::Float(number) => exact(self.of_float(number, power_of_ten(scale) as f64)),
            Value::Interval(_) => Some(value),
        })
    }
}

fn decimal_as_float(digits: i128, scale: u8) -> f64 {
    match i64::try_from(digits) {
        // Both are exact as floats, so their quotient is the nearest.
        Ok(digits) if digits.unsigned_abs() < 1 << 53 && scale <= 18 => {
            digits as f64 / power_of_ten(scale) as i64 as f64
        }
        _ => dda_guest::Decimal::new(digits, scale).to_f64(),
    }
}

/// From exactly halfway, it rounds away from zero.
fn rescale(digits: i128, from: u8, to: u8) -> Option<i128> {
    if to >= from {
        return product(digits, power_of_ten(to - from));
    }
    let unit = power_of_ten(from - to);
    Some(digits / unit + digits % unit / (unit / 2))
}

fn exists(from: &Type, to: &Type) -> bool {
    let counts = |kind: &Type| kind.is_number() || *kind == Boolean;
    match (from, to) {
        (Struct(from), Struct(to)) => {
            from.len() == to.len() && from.iter().zip(to.iter()).all(|(a, b)| exists(&a.1, &b.1))
        }
        (Null, _) | (_, Text) => true,
        (Text, _) => !matches!(to, Struct(_)),
        (Timestamp | Instant, Time) => true,
        _ => from == to || (counts(from) && counts(to)) || (from.is_moment() && to.is_moment()),
    }
}

/// With `or_null`, a value that does not convert becomes null.
pub fn convert(value: Expr, target: Target, or_null: bool) -> Result<Expr> {
    let (from, to) = (value.kind.clone(), target.kind.clone());
    let is_whole_range = target.range == Target::from(to.clone()).range;
    if from == to && is_whole_range {
        return Ok(value);
    }
    if from == Null {
        return Ok(Expr::null(to));
    }
    if !exists(&from, &to) {
        return fail!("there is no `cast` from {from} to {to}");
    }
    if to == Text && matches!(from, Struct(_)) {
        return unsupported("a struct as text", "cast each of its fields");
    }
    let name = format!("cast as {}, or null: {or_null}", target.description);
    let can_fail = match (&from, &to) {
        (Text, _) => !or_null || to.is_moment() || to == Time,
        (Integer, Huge | Decimal(..=19)) if is_whole_range => false,
        _ => !or_null && (to.is_exact() || matches!(to, Real | Struct(_))) && from != Boolean,
    };
    let (kind, same_target) = (from.clone(), target.clone());
    let by_row =
        Function::by_row(&name, &to, false, move |row| match target.value(row.get(0), &from)? {
            None if !or_null => {
                let (lost, kind) = (to_text(&row.get(0), &from, Style::Cast)?, &target.description);
                let remedy = match target.rounds_text {
                    true => "TRY_CAST gives null instead",
                    false => "write a number without quotes, or cast the text with TRY_CAST",
                };
                fail!("`cast` cannot convert '{lost:.80}' to {kind}; {remedy}")
            }
            converted => Ok(converted.into()),
        });
    let body = move |args: &[Column]| {
        same_target.at_once(&args[0], &kind).map_or_else(|| (by_row.body)(args), Ok)
    };
    let function = Function::new(&name, body).failing(can_fail);
    Ok(Expr::call(function, to, vec![value]))
}

/// A conversion that the query did not spell out. It never rounds a text: `n = '1.4'` is no `n = 1`.
pub fn cast(value: Expr, to: &Type) -> Result<Expr> {
    convert(value, Target { rounds_text: false, ..to.clone().into() }, false)
}

/// A literal text stands for a value of whatever type is wanted.
fn is_literal(value: &Expr) -> bool {
    value.kind == Text && matches!(value.form, Form::Constant(_))
}

/// Whether the value may be given where that type is wanted.
pub fn implicitly(value: &Expr, wanted: &Type) -> bool {
    match (&value.kind, wanted) {
        (Boolean, _) => *wanted == Boolean,
        (Huge, Integer) | (Instant, Timestamp) => true,
        _ => is_literal(value) || value.kind.common(wanted, |_| None).as_ref() == Some(wanted),
    }
}

/// Converts the values to one type. `what` they are is said if there is none.
pub fn unite(
    values: Vec<Expr>,
    what: &str,
    with_text: fn(&Type) -> Option<Type>,
) -> Result<Vec<Expr>> {
    let mut kind = Null;
    for value in values.iter().filter(|value| !is_literal(value)) {
        let Some(common) = kind.common(&value.kind, with_text) else {
            return fail!(
                "{what} mixes {kind} and {}; cast one to the type of the other",
                value.kind
            );
        };
        kind = common;
    }
    if kind == Null && values.iter().any(is_literal) {
        kind = Text;
    }
    values.into_iter().map(|value| cast(value, &kind)).collect()
}
