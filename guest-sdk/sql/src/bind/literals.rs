//! Literals, and the types that a cast can name.

use sqlparser::ast::{self, DataType, Value};

use super::Binder;
use crate::failure::{Result, fail, unsupported};
use crate::functions::{Target, convert, fits_decimal, interval_of};
use crate::plan::Expr;
use crate::types::{MAX_DIGITS, Type};

impl Binder<'_> {
    pub fn literal(&self, written: &Value) -> Result<Expr> {
        Ok(match written {
            Value::Placeholder(name) => return self.literal(&self.params.value(name)?),
            Value::Number(digits, false) => return number(&digits.replace('_', "")),
            Value::SingleQuotedString(text) => text_of(text),
            Value::DollarQuotedString(text) => text_of(&text.value),
            Value::Boolean(truth) => Expr::truth(*truth),
            Value::Null => Expr::null(Type::Null),
            _ => {
                return unsupported(
                    &format!("the literal {written}"),
                    "write a text in single quotes, or a number in decimal digits",
                );
            }
        })
    }

    pub fn interval(&mut self, written: &ast::Interval) -> Result<Expr> {
        if written.last_field.is_some()
            || written.leading_precision.or(written.fractional_seconds_precision).is_some()
        {
            return fail!("write an `interval` as INTERVAL 3 DAY or INTERVAL '1 hour 30 minutes'");
        }
        let value = self.expr(&written.value)?;
        match &written.leading_field {
            Some(unit) => interval_of(value, &unit.to_string().to_lowercase()),
            None if value.kind == Type::Text => convert(value, Type::Interval.into(), false),
            None => interval_of(value, "second"),
        }
    }
}

pub fn text_of(text: &str) -> Expr {
    Expr::constant(Type::Text, text)
}

/// One with an exponent is a float, and so is one too long to be exact.
fn number(text: &str) -> Result<Expr> {
    let (whole, fraction) =
        text.split_once('.').map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
    let digits = [whole, fraction.unwrap_or("")].concat().parse::<i128>().ok();
    Ok(match (digits, fraction.map(str::len), text.parse::<i64>(), text.parse::<f64>()) {
        (_, _, Ok(integer), _) => Expr::constant(Type::Integer, integer),
        (Some(digits), None, ..) => Expr::constant(Type::Huge, digits),
        (Some(digits), Some(scale), ..)
            if fits_decimal(digits).is_some() && scale < MAX_DIGITS.into() =>
        {
            Expr::constant(Type::Decimal(scale as u8), digits)
        }
        (.., Ok(float)) => Expr::constant(Type::Float, float),
        _ => return fail!("`{text}` is no number"),
    })
}

pub fn target(written: &DataType) -> Result<Target> {
    let written = written.to_string().to_lowercase();
    let (name, sizes) =
        written.strip_suffix(')').and_then(|rest| rest.split_once('(')).unwrap_or((&written, ""));
    let sizes: Vec<_> =
        sizes.split(',').filter_map(|size| size.trim().parse::<u64>().ok()).collect();
    Ok(match (name, &sizes[..]) {
        ("tinyint" | "int1", []) => Target::integer(8, true),
        ("smallint" | "int2" | "int16" | "short", []) => Target::integer(16, true),
        ("integer" | "int" | "int4" | "int32" | "signed", []) => Target::integer(32, true),
        ("bigint" | "int8" | "int64" | "long", []) => Target::integer(64, true),
        ("utinyint" | "uint8", []) => Target::integer(8, false),
        ("usmallint" | "uint16", []) => Target::integer(16, false),
        ("uinteger" | "uint32", []) => Target::integer(32, false),
        ("ubigint" | "uint64", []) => Target::integer(64, false),
        ("hugeint" | "int128", []) => Type::Huge.into(),
        ("decimal" | "numeric" | "dec", sizes) => match *sizes {
            [] => Target::decimal(18, 3),
            [digits @ 1..=38] => Target::decimal(digits as u8, 0),
            [digits @ 1..=38, scale] if scale <= digits => {
                Target::decimal(digits as u8, scale as u8)
            }
            _ => {
                return fail!(
                    "a `decimal` has 1 to {MAX_DIGITS} digits, and no more decimals than that"
                );
            }
        },
        ("real" | "float4" | "float", []) | ("float", [1..=24]) => Type::Real.into(),
        ("double" | "double precision" | "float8", []) | ("float", [25..=53]) => Type::Float.into(),
        ("boolean" | "bool", []) => Type::Boolean.into(),
        (
            "varchar" | "text" | "string" | "char" | "character" | "character varying" | "nvarchar",
            _,
        ) => Type::Text.into(),
        ("date", []) => Type::Date.into(),
        ("time" | "time without time zone", []) => Type::Time.into(),
        ("timestamp" | "datetime" | "timestamp without time zone", [] | [6]) => {
            Type::Timestamp.into()
        }
        ("timestamptz" | "timestamp with time zone", []) => Type::Instant.into(),
        ("interval", []) => Type::Interval.into(),
        _ => {
            let types =
                "BIGINT, DECIMAL(p, s), DOUBLE, VARCHAR, BOOLEAN, DATE, TIMESTAMP or INTERVAL";
            return unsupported(&format!("the type `{written}`"), &format!("use {types}"));
        }
    })
}
