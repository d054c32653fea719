//! The functions of dates, timestamps and intervals, under DuckDB's names.

use chrono::NaiveDate;

use super::calendar::{
    BEYOND, Unit, checked, from_local, in_range, last_day, midnight, part_of_interval,
    part_of_moment, to_local, zone,
};
use super::cast::{Target, cast, convert, implicitly};
use super::{Call, Entry};
use crate::data::{Column, Interval};
use crate::failure::{Result, fail};
use crate::plan::{Expr, Function};
use crate::types::Type::{self, Date, Float, Instant, Integer, Text, Timestamp};
use crate::types::{DAY, SECOND};

pub const ALL: &[Entry<Expr>] = &[
    (
        "year quarter month week weekofyear day dayofmonth hour minute second millisecond microsecond \
         dayofweek weekday isodow dayofyear isoyear yearweek epoch",
        "a date, a timestamp or an interval",
        |call| part(call, call.name, 0),
    ),
    ("date_part datepart", "(part, date)", |call| part(call, &call.constant_text(0)?, 1)),
    ("date_diff datediff", "(unit, from, to)", |call| between(call, Unit::boundaries)),
    ("date_sub datesub", "(unit, from, to)", |call| between(call, Unit::whole)),
    ("date_trunc datetrunc", "(unit, date)", |call| {
        let (args, unit) =
            (call.taking(&[Text, Timestamp], 0)?, Unit::named(&call.constant_text(0)?)?);
        call.columns(args, call.args[1].kind.timestamp(), move |args| {
            each(&args[1], |at| unit.truncate(at))
        })
    }),
    ("last_day", "a date or a timestamp", |call| {
        let day = |at| Some(midnight(last_day(checked(at)?.date())) / DAY);
        call.columns(call.taking(&[Timestamp], 0)?, Date, move |args| each(&args[0], day))
    }),
    ("make_date", "(year, month, day)", |call| {
        call.checked_rows(call.taking(&[Integer, Integer, Integer], 0)?, Date, |row| {
            let [year, month, day] = [0, 1, 2].map(|index| row.integer(index));
            let date = || {
                NaiveDate::from_ymd_opt(
                    year.try_into().ok()?,
                    month.try_into().ok()?,
                    day.try_into().ok()?,
                )
            };
            match date() {
                Some(date) => Ok((midnight(date) / DAY).into()),
                None => fail!("`make_date` was given {year}-{month}-{day}, which is no date"),
            }
        })
    }),
    ("to_timestamp", "seconds", |call| {
        call.checked_columns(call.taking(&[Float], 0)?, Instant, |args| {
            let moment = |seconds| whole_micros(seconds).and_then(in_range);
            args[0]
                .try_map(moment, |seconds| format!("`to_timestamp` overflows: {seconds} seconds"))
        })
    }),
];

fn each(moments: &Column, map: impl Fn(i64) -> Option<i64>) -> Result<Column> {
    moments.try_map(map, |_| BEYOND.into())
}

fn whole_micros(seconds: f64) -> Option<i64> {
    let micros = (seconds * SECOND as f64).round_ties_even();
    (micros.abs() < i64::MAX as f64).then_some(micros as i64)
}

/// `index` is that of the argument whose part it is.
fn part(call: &Call, name: &str, index: usize) -> Result<Expr> {
    let kind = call.args.get(index).map(|arg| arg.kind.clone());
    let kind = kind.filter(|kind| matches!(kind, Type::Interval | Type::Time)).unwrap_or(Timestamp);
    let args = call.taking(&[Text, kind.clone()][1 - index..], 0)?;
    match (name.eq_ignore_ascii_case("epoch"), kind) {
        (true, Type::Interval) => call.columns(args, Float, move |args| {
            Ok(args[index].map(|Interval { months, days, micros }| {
                // A year has 365 days and a quarter.
                let days =
                    f64::from(months / 12) * 365.25 + f64::from(months % 12 * 30) + f64::from(days);
                days * (DAY / SECOND) as f64 + micros as f64 / SECOND as f64
            }))
        }),
        (true, _) => call.columns(args, Float, move |args| {
            Ok(args[index].map(|micros: i64| micros as f64 / SECOND as f64))
        }),
        (false, Type::Interval) => {
            let part = part_of_interval(name)?;
            call.columns(args, Integer, move |args| Ok(args[index].map(&part)))
        }
        (false, Type::Time) if !matches!(Unit::named(name), Ok(Unit::Micros(..DAY))) => {
            call.refuse()
        }
        (false, _) => {
            let part = part_of_moment(name)?;
            call.columns(args, Integer, move |args| each(&args[index], &part))
        }
    }
}

fn between(call: &Call, count: fn(Unit, i64, i64) -> Option<i64>) -> Result<Expr> {
    let (args, unit) =
        (call.taking(&[Text, Timestamp, Timestamp], 0)?, Unit::named(&call.constant_text(0)?)?);
    call.columns(args, Integer, move |args| {
        args[1].try_zip(&args[2], |from, to| count(unit, from, to), |_, _| BEYOND.into())
    })
}

/// `INTERVAL count unit`. Only a count of seconds or less keeps its fraction.
pub fn interval_of(count: Expr, unit: &str) -> Result<Expr> {
    let (name, unit) = (format!("interval of {unit}"), Unit::named(unit)?);
    let body = move |args: &[Column]| {
        let length = |count: f64| match unit {
            Unit::Micros(length @ (SECOND | 1000)) => {
                whole_micros(count * length as f64 / SECOND as f64)
                    .map(|micros| Interval { micros, ..Interval::default() })
            }
            _ => unit
                .length((count.abs() < 1e15).then_some(count.abs() as i64)?, 0.0)?
                .times(count.signum() as i64),
        };
        args[0].try_map(length, |count| format!("an `interval` of {count} is too long"))
    };
    let count = convert(count, Target::from(Float), false)?;
    Ok(Expr::call(Function::new(&name, body).failing(true), Type::Interval, vec![count]))
}

/// Gives a timestamp with a zone as the clocks there show it, and takes one without for such a reading.
pub fn at_time_zone(moment: Expr, name: Expr) -> Result<Expr> {
    if !implicitly(&moment, &Timestamp) || !implicitly(&name, &Text) {
        return fail!(
            "AT TIME ZONE takes a timestamp and a text, not {} and {}",
            moment.kind,
            name.kind
        );
    }
    let has_zone = moment.kind == Instant || moment.kind == Text;
    let (from, kind) = if has_zone { (Instant, Timestamp) } else { (Timestamp, Instant) };
    let function = Function::by_row("at time zone", &kind, false, move |row| {
        let shift = if has_zone { to_local } else { from_local };
        Ok(shift(row.integer(0), zone(row.text(1))?)?.into())
    });
    Ok(Expr::call(function.failing(true), kind, vec![cast(moment, &from)?, cast(name, &Text)?]))
}
