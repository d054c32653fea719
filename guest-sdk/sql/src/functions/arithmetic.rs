//! The arithmetic operators. DataFusion's own wrap on overflow, and cut a quotient of integers.
//! As functions, these are also what constant folding evaluates.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Datum, PrimitiveArray, new_empty_array};
use datafusion::arrow::compute::kernels::numeric;
use datafusion::arrow::compute::{cast, try_binary};
use datafusion::arrow::datatypes::DataType::{self, Date32, Decimal128, Float64, Int64};
use datafusion::arrow::datatypes::{
    Date32Type, Decimal128Type, DurationMicrosecondType, Float64Type, Int64Type,
    IntervalMonthDayNano, IntervalMonthDayNanoType,
};
use datafusion::arrow::error::ArrowError;
use datafusion::common::{DataFusionError, exec_datafusion_err};
use datafusion::logical_expr::ScalarUDF;

use super::NEGATE;
use super::scalar::{Call, function};
use crate::types::{
    DURATION, MAX_DIGITS, MONTHS, Resolved, TIMESTAMP, Wants, is_moment, taking, timestamp_like,
};

type Computed = Result<ArrayRef, ArrowError>;

const INTEGER_DIGITS: u8 = 19;

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideWhole,
    Remainder,
}

use Operator::{Add, Divide, DivideWhole, Multiply, Remainder, Subtract};

pub fn all() -> Vec<Arc<ScalarUDF>> {
    let operators = [
        ("+", Add, "numbers, a date and days, or a date or timestamp and an interval"),
        ("-", Subtract, "numbers, dates or timestamps, or one of these and an interval"),
        ("*", Multiply, "numbers, or an interval and a number"),
        ("/", Divide, "numbers, or an interval and a number"),
        ("//", DivideWhole, "numbers"),
        ("%", Remainder, "numbers"),
    ];
    let binary = operators.map(|(symbol, operator, usage)| {
        let resolve = Box::new(move |given: &[DataType]| operator.resolve(given));
        function(symbol, usage, resolve, move |call| operator.apply(call).map_err(explain(symbol)))
    });
    let negate = function(NEGATE, "a number or an interval", Box::new(negatable), |call| {
        if call.result == &Float64 {
            // A NaN with its sign set would sort before all numbers, not after them.
            let negate = |value: f64| if value.is_nan() { value } else { -value };
            return Ok(Arc::new(call.primitive::<Float64Type>(0)?.unary::<_, Float64Type>(negate)));
        }
        numeric::neg(&call.array(0)?).map_err(explain("-"))
    });
    let integers = taking(&[Wants::Integer, Wants::Integer], 0, Int64);
    let shift =
        function("<<", "integers", integers, |call| shift_left(call).map_err(explain("<<")));
    binary.into_iter().chain([negate, shift]).collect()
}

fn explain(symbol: &'static str) -> impl Fn(ArrowError) -> DataFusionError {
    move |error| match error {
        ArrowError::DivideByZero => {
            exec_datafusion_err!(
                "`{symbol}` divides by zero; nullif(divisor, 0) gives null instead"
            )
        }
        ArrowError::ArithmeticOverflow(detail) => {
            let operands = detail.trim_start_matches("Overflow happened on: ");
            exec_datafusion_err!("`{symbol}` overflows: {operands}")
        }
        other => other.into(),
    }
}

fn overflow(detail: impl ToString) -> ArrowError {
    ArrowError::ArithmeticOverflow(detail.to_string())
}

/// The one type of its family that arithmetic is done in.
fn widest(kind: &DataType) -> DataType {
    match kind {
        DataType::Duration(_) => DURATION,
        DataType::Interval(_) => MONTHS,
        DataType::Timestamp(..) => timestamp_like(kind),
        _ if kind.is_integer() || kind.is_null() => Int64,
        _ if kind.is_floating() => Float64,
        _ => kind.clone(),
    }
}

fn negatable(given: &[DataType]) -> Option<Resolved> {
    let [kind] = given else { return None };
    let kind = widest(kind);
    (kind.is_numeric() || [DURATION, MONTHS].contains(&kind)).then(|| (vec![kind.clone()], kind))
}

impl Operator {
    fn kernel(self) -> fn(&dyn Datum, &dyn Datum) -> Computed {
        match self {
            Add => numeric::add,
            Subtract => numeric::sub,
            Multiply => numeric::mul,
            Divide | DivideWhole => numeric::div,
            Remainder => numeric::rem,
        }
    }

    fn resolve(self, given: &[DataType]) -> Option<Resolved> {
        let [left, right] = given else { return None };
        let (left, right) = (widest(left), widest(right));
        if left.is_numeric() && right.is_numeric() {
            self.resolve_numbers(left, right)
        } else {
            self.resolve_times(left, right)
        }
    }

    fn resolve_numbers(self, left: DataType, right: DataType) -> Option<Resolved> {
        if left == Int64 && right == Int64 && self != Divide {
            return Some((vec![Int64; 2], Int64));
        }
        if left == Float64 || right == Float64 || matches!(self, Divide | DivideWhole) {
            return Some((vec![Float64; 2], Float64));
        }
        let decimal = |kind| if kind == Int64 { Decimal128(INTEGER_DIGITS, 0) } else { kind };
        let (left, right) = (decimal(left), decimal(right));
        let result = self.kernel()(&new_empty_array(&left), &new_empty_array(&right)).ok()?;
        Some((vec![left, right], result.data_type().clone()))
    }

    fn resolve_times(self, left: DataType, right: DataType) -> Option<Resolved> {
        let is_interval = |kind: &DataType| [DURATION, MONTHS].contains(kind);
        let (left, right, result) = match (self, left, right) {
            (Add | Subtract, Date32, Int64) => (Date32, Int64, Date32),
            (Add, Int64, Date32) => (Int64, Date32, Date32),
            (Subtract, Date32, Date32) => (Date32, Date32, Int64),
            (Subtract, from, to) if is_moment(&from) && is_moment(&to) => {
                (TIMESTAMP, TIMESTAMP, DURATION)
            }
            (Add | Subtract, moment, step) if is_moment(&moment) && is_interval(&step) => {
                (timestamp_like(&moment), step, timestamp_like(&moment))
            }
            (Add, step, moment) if is_moment(&moment) && is_interval(&step) => {
                (step, timestamp_like(&moment), timestamp_like(&moment))
            }
            (Add | Subtract, one, other) if is_interval(&one) && one == other => {
                (one, other.clone(), other)
            }
            (Multiply | Divide, DURATION, by) if by.is_numeric() => (DURATION, Float64, DURATION),
            (Multiply, by, DURATION) if by.is_numeric() => (Float64, DURATION, DURATION),
            (Multiply, MONTHS, Int64) => (MONTHS, Int64, MONTHS),
            (Multiply, Int64, MONTHS) => (Int64, MONTHS, MONTHS),
            _ => return None,
        };
        Some((vec![left, right], result))
    }

    fn apply(self, call: &Call) -> Computed {
        match (self, call.kind(0), call.kind(1)) {
            (_, Date32, _) | (_, _, Date32) => self.count_days(call),
            (Multiply | Divide, DURATION, _) => self.scale_duration(call, 0, 1),
            (Multiply, _, DURATION) => self.scale_duration(call, 1, 0),
            (Multiply, MONTHS, _) => repeat_months(call, 0, 1),
            (Multiply, _, MONTHS) => repeat_months(call, 1, 0),
            _ => {
                let values = self.kernel()(call.datum(0)?.as_ref(), call.datum(1)?.as_ref())?;
                // The kernel checks only that a decimal fits 128 bits.
                if let Decimal128(MAX_DIGITS, _) = values.data_type() {
                    let fits = values.as_primitive::<Decimal128Type>();
                    let fits = fits.validate_decimal_precision(MAX_DIGITS);
                    fits.map_err(|_| overflow("a decimal has at most 38 digits"))?;
                }
                Ok(values)
            }
        }
    }

    fn count_days(self, call: &Call) -> Computed {
        let (left, right) = (cast(&call.array(0)?, &Int64)?, cast(&call.array(1)?, &Int64)?);
        let days = self.kernel()(&left, &right)?;
        if call.result == &Int64 {
            return Ok(days);
        }
        let date =
            |days| i32::try_from(days).map_err(|_| overflow(format!("no date is day {days}")));
        Ok(Arc::new(days.as_primitive::<Int64Type>().try_unary::<_, Date32Type, _>(date)?))
    }

    fn scale_duration(self, call: &Call, duration: usize, factor: usize) -> Computed {
        let durations = call.primitive::<DurationMicrosecondType>(duration)?;
        let factors = call.primitive::<Float64Type>(factor)?;
        let scaled: PrimitiveArray<DurationMicrosecondType> =
            try_binary(&durations, &factors, |micros, factor| {
                let micros = micros as f64;
                let scaled = if self == Divide { micros / factor } else { micros * factor };
                let fits = scaled.abs() < i64::MAX as f64;
                fits.then(|| scaled.round() as i64)
                    .ok_or_else(|| overflow("the interval is too long"))
            })?;
        Ok(Arc::new(scaled))
    }
}

fn repeat_months(call: &Call, interval: usize, count: usize) -> Computed {
    let intervals = call.primitive::<IntervalMonthDayNanoType>(interval)?;
    let repeat = |interval: IntervalMonthDayNano, count: i64| {
        let times = i32::try_from(count).ok()?;
        Some(IntervalMonthDayNano::new(
            interval.months.checked_mul(times)?,
            interval.days.checked_mul(times)?,
            interval.nanoseconds.checked_mul(count)?,
        ))
    };
    let repeated: PrimitiveArray<IntervalMonthDayNanoType> =
        try_binary(&intervals, &call.primitive::<Int64Type>(count)?, |interval, count| {
            repeat(interval, count).ok_or_else(|| overflow("the interval is too long"))
        })?;
    Ok(Arc::new(repeated))
}

fn shift_left(call: &Call) -> Computed {
    let (values, places) = (call.primitive::<Int64Type>(0)?, call.primitive::<Int64Type>(1)?);
    let shifted: PrimitiveArray<Int64Type> = try_binary(&values, &places, |value, places| {
        let factor = u32::try_from(places).ok().and_then(|places| 2_i64.checked_pow(places));
        let shifted = factor.and_then(|factor| value.checked_mul(factor));
        shifted.ok_or_else(|| overflow(format!("{value} << {places}")))
    })?;
    Ok(Arc::new(shifted))
}
