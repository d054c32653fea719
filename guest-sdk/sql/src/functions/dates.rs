//! The functions of dates and timestamps, under DuckDB's names.

use std::fmt::Write;
use std::sync::Arc;

use chrono::NaiveDate;
use chrono::format::{Item, Parsed, StrftimeItems};
use datafusion::arrow::array::{
    ArrayRef, AsArray, Date32Array, Int64Array, StringViewArray, TimestampMicrosecondArray,
};
use datafusion::arrow::compute::{cast, try_binary};
use datafusion::arrow::datatypes::DataType::{self, Date32, Float64, Int64};
use datafusion::arrow::datatypes::{Date32Type, Float64Type, Int64Type, TimestampMicrosecondType};
use datafusion::common::{Result, exec_datafusion_err, exec_err};
use datafusion::logical_expr::ScalarUDF;

use super::calendar::{PARTS, Unit, civil, last_day, midnight, part_of_duration, part_of_moment};
use super::scalar::{Call, function};
use crate::types::Wants::{Integer, Moment, Number, Text};
use crate::types::{
    DURATION, Resolver, SECOND, TEXT, TIMESTAMP, taking, timestamp, timestamp_like,
};

const ONE_MOMENT: &str = "a date or a timestamp";
/// The letters after `%` that mean the same to chrono as to DuckDB.
const SPECIFIERS: &str = "aAbBdGHIjmMpSuUVwWyY%";

pub fn all() -> Vec<Arc<ScalarUDF>> {
    let between = |name, count: fn(Unit, i64, i64) -> Result<i64>| {
        let types = taking(&[Text, Moment, Moment], 0, Int64);
        function(name, "(unit, from, to)", types, move |call| {
            let unit = Unit::named(call.constant(0)?)?;
            let count = |from, to| Ok(count(unit, from, to)?);
            let counts: Int64Array = try_binary(&micros(call, 1)?, &micros(call, 2)?, count)?;
            Ok(Arc::new(counts))
        })
    };
    let name_of = |name, format| {
        function(name, ONE_MOMENT, taking(&[Moment], 0, TEXT), move |call| strftime(call, format))
    };
    let mut functions = vec![
        between("date_diff", Unit::boundaries),
        between("date_sub", Unit::whole),
        name_of("dayname", "%A"),
        name_of("monthname", "%B"),
        function("date_part", "(part, date)", named_part(), |call| {
            part(call, call.constant(0)?, 1)
        }),
        epoch(),
        function("date_trunc", "(unit, date)", truncation(), date_trunc),
        function("last_day", ONE_MOMENT, taking(&[Moment], 0, Date32), |call| {
            let day = |at| civil(at).map(|at| Date32Type::from_naive_date(last_day(at.date())));
            Ok(Arc::new(micros(call, 0)?.try_unary::<_, Date32Type, _>(day)?))
        }),
        function("make_date", "(year, month, day)", taking(&[Integer; 3], 0, Date32), make_date),
        function("to_timestamp", "seconds", taking(&[Number], 0, timestamp(true)), to_timestamp),
        function("strftime", "(date, format)", taking(&[Moment, Text], 0, TEXT), |call| {
            strftime(call, call.constant(1)?)
        }),
    ];
    for (name, or_null) in [("strptime", false), ("try_strptime", true)] {
        let types = taking(&[Text, Text], 0, TIMESTAMP);
        functions
            .push(function(name, "(text, format)", types, move |call| strptime(call, or_null)));
    }
    for (name, _) in PARTS {
        functions
            .push(function(name, ONE_MOMENT, one_time(Int64), move |call| part(call, name, 0)));
    }
    functions
}

pub fn epoch() -> Arc<ScalarUDF> {
    function("epoch", "a date, a timestamp or an interval", one_time(Float64), |call| {
        let seconds = |micros| micros as f64 / SECOND as f64;
        Ok(Arc::new(micros(call, 0)?.unary::<_, Float64Type>(seconds)))
    })
}

fn moment_or_duration(given: &DataType) -> Option<DataType> {
    if matches!(given, DataType::Duration(_)) { Some(DURATION) } else { Moment.convert(given) }
}

fn one_time(result: DataType) -> Resolver {
    Box::new(move |given| {
        let [time] = given else { return None };
        Some((vec![moment_or_duration(time)?], result.clone()))
    })
}

/// The result is an integer: the part `epoch`, which is not, is planned as its own function.
fn named_part() -> Resolver {
    Box::new(|given| {
        let [name, time] = given else { return None };
        Some((vec![Text.convert(name)?, moment_or_duration(time)?], Int64))
    })
}

fn truncation() -> Resolver {
    Box::new(|given| {
        let [unit, moment] = given else { return None };
        let kind = Moment.convert(moment).map(|_| timestamp_like(moment))?;
        Some((vec![Text.convert(unit)?, kind.clone()], kind))
    })
}

fn micros(call: &Call, index: usize) -> Result<Int64Array> {
    Ok(cast(&call.array(index)?, &Int64)?.as_primitive().clone())
}

fn part(call: &Call, name: &str, index: usize) -> Result<ArrayRef> {
    let micros = micros(call, index)?;
    Ok(if call.kind(index) == DURATION {
        Arc::new(micros.unary::<_, Int64Type>(part_of_duration(name)?))
    } else {
        Arc::new(micros.try_unary::<_, Int64Type, _>(part_of_moment(name)?)?)
    })
}

fn date_trunc(call: &Call) -> Result<ArrayRef> {
    let unit = Unit::named(call.constant(0)?)?;
    let starts =
        micros(call, 1)?.try_unary::<_, TimestampMicrosecondType, _>(|at| unit.truncate(at))?;
    Ok(Arc::new(starts.with_data_type(call.result.clone())))
}

fn make_date(call: &Call) -> Result<ArrayRef> {
    let [years, months, days] = [0, 1, 2].map(|index| call.primitive::<Int64Type>(index));
    let (years, months, days) = (years?, months?, days?);
    let date = |year: i64, month: i64, day: i64| {
        NaiveDate::from_ymd_opt(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?)
    };
    let dates = years.iter().zip(&months).zip(&days).map(|parts| {
        let ((Some(year), Some(month)), Some(day)) = parts else { return Ok(None) };
        match date(year, month, day) {
            Some(date) => Ok(Some(Date32Type::from_naive_date(date))),
            None => exec_err!("`make_date` was given {year}-{month}-{day}, which is no date"),
        }
    });
    Ok(Arc::new(dates.collect::<Result<Date32Array>>()?))
}

fn to_timestamp(call: &Call) -> Result<ArrayRef> {
    let micros = |seconds: f64| match (seconds * SECOND as f64).round_ties_even() {
        micros if micros.abs() < i64::MAX as f64 => Ok(micros as i64),
        _ => exec_err!("`to_timestamp` overflows: {seconds} seconds"),
    };
    let moments: TimestampMicrosecondArray = call.primitive::<Float64Type>(0)?.try_unary(micros)?;
    Ok(Arc::new(moments.with_data_type(call.result.clone())))
}

fn format_items(call: &Call, format: &str) -> Result<Vec<Item<'static>>> {
    let unknown = || exec_datafusion_err!("`{}` cannot read the format '{format}'", call.name);
    let (mut translated, mut characters) = (String::new(), format.chars().peekable());
    while let Some(character) = characters.next() {
        translated.push(character);
        if character == '%' {
            translated.extend(characters.next_if_eq(&'-'));
            match characters.next() {
                Some('f') => translated += "6f",
                Some('g') => translated += "3f",
                Some(letter) if SPECIFIERS.contains(letter) => translated.push(letter),
                _ => return Err(unknown()),
            }
        }
    }
    StrftimeItems::new(&translated).parse_to_owned().map_err(|_| unknown())
}

fn strftime(call: &Call, format: &str) -> Result<ArrayRef> {
    let items = format_items(call, format)?;
    let write = |micros| {
        let mut text = String::new();
        write!(text, "{}", civil(micros)?.format_with_items(items.iter()))?;
        Ok(text)
    };
    let moments = micros(call, 0)?;
    let texts = moments.iter().map(|micros| micros.map(write).transpose());
    Ok(Arc::new(texts.collect::<Result<StringViewArray>>()?))
}

fn strptime(call: &Call, or_null: bool) -> Result<ArrayRef> {
    let format = call.constant(1)?;
    let (items, texts) = (format_items(call, format)?, call.texts(0)?);
    let moments =
        texts.iter().map(|text| match (text, text.and_then(|text| parse(text, &items))) {
            (Some(text), None) if !or_null => exec_err!(
                "`strptime` cannot read '{text:.80}' as '{format}'; try_strptime gives null instead"
            ),
            (_, moment) => Ok(moment),
        });
    Ok(Arc::new(moments.collect::<Result<TimestampMicrosecondArray>>()?))
}

/// What the format leaves out is taken from 1900-01-01 00:00.
fn parse(text: &str, items: &[Item]) -> Option<i64> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text.trim(), items.iter()).ok()?;
    // chrono's centuries turn one year later than DuckDB's.
    if parsed.year_mod_100() == Some(69) {
        parsed.set_year_div_100(19).ok()?;
    }
    // A setter leaves a field as it is if the text gave it, and says so with an error.
    if parsed.to_naive_date().is_err() {
        if parsed.year_mod_100().is_none() {
            parsed.set_year(1900).ok();
        }
        parsed.set_month(1).ok();
        parsed.set_day(1).ok();
    }
    parsed.set_ampm(false).ok();
    parsed.set_hour12(12).ok();
    parsed.set_minute(0).ok();
    let time = parsed.to_naive_time().ok()?.signed_duration_since(chrono::NaiveTime::MIN);
    Some(midnight(parsed.to_naive_date().ok()?) + time.num_microseconds()?)
}
