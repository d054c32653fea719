//! The values that texts spell, for casts. `None` is a text that spells none.

use std::borrow::Cow;

use chrono::NaiveDate;

use super::calendar::{Unit, from_local, midnight, zone};
use crate::data::{Interval, Value};
use crate::failure::{Result, fail, unsupported};
use crate::types::{DAY, HOUR, MINUTE, SECOND, Type};

const LAST_YEAR_OF_DUCKDB: i32 = 5_881_580;

fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t'..='\r')
}

/// What is left of a text that is being read.
#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a str);

impl<'a> Reader<'a> {
    pub fn eat(&mut self, expected: &str) -> bool {
        let found =
            self.0.get(..expected.len()).is_some_and(|start| start.eq_ignore_ascii_case(expected));
        self.0 = &self.0[if found { expected.len() } else { 0 }..];
        found
    }

    /// At most `most` bytes for which `holds`; those must be ASCII.
    pub fn take(&mut self, most: usize, holds: impl Fn(char) -> bool) -> &'a str {
        let length = self.0.bytes().take(most).take_while(|&byte| holds(byte.into())).count();
        let taken;
        (taken, self.0) = self.0.split_at(length);
        taken
    }

    pub fn spaces(&mut self) -> bool {
        !self.take(usize::MAX, is_space).is_empty()
    }

    pub fn digits(&mut self, most: usize) -> &'a str {
        self.take(most, |character| character.is_ascii_digit())
    }

    pub fn number(&mut self, most: usize) -> Option<i64> {
        self.digits(most).parse().ok()
    }

    /// Digits after a point, as microseconds; the rest are cut off.
    pub fn fraction(&mut self, most: usize) -> Option<i64> {
        let digits = self.digits(most);
        format!("{digits:0<6.6}").parse().ok().filter(|_| !digits.is_empty())
    }

    /// Such as `+02`, `-0530` or `+02:00`, in microseconds.
    pub fn offset(&mut self) -> Option<i64> {
        let sign = if self.eat("-") { -1 } else { self.eat("+").then_some(1)? };
        let (mut offset, has_colons) = (0, self.0.get(2..3) == Some(":"));
        for unit in [HOUR, MINUTE, SECOND].into_iter().take(if has_colons { 3 } else { 2 }) {
            let is_due = unit == HOUR || self.eat(":");
            if unit == SECOND && !is_due {
                break;
            }
            match self.digits(2) {
                "" if !is_due => break,
                digits if digits.len() == 2 => offset += digits.parse::<i64>().ok()? * unit,
                _ => return None,
            }
        }
        Some(sign * offset)
    }

    /// `10:05:30.5`, of which all after the first colon may be left out.
    fn clock(&mut self) -> Option<i64> {
        let mut micros = self.number(9)?.checked_mul(HOUR).filter(|_| self.eat(":"))?;
        for unit in [MINUTE, SECOND] {
            if self.0.is_empty() || (unit == SECOND && !self.eat(":")) || self.0.is_empty() {
                return Some(micros);
            }
            micros += self.number(2).filter(|count| *count < 60)? * unit;
        }
        Some(micros + if self.eat(".") { self.fraction(usize::MAX).unwrap_or(0) } else { 0 })
    }

    /// The year, the month and the day.
    fn date(&mut self) -> Option<(i32, u32, u32)> {
        let is_negative = self.eat("-");
        let year = self.number(9)? as i32;
        let separator = self.take(1, |character| "-/\\ ".contains(character));
        let month = self.number(2).filter(|_| !separator.is_empty() && self.eat(separator))?;
        let day = self.number(2).filter(|_| self.digits(1).is_empty())?;
        let year = match (is_negative, self.eat(" (BC)")) {
            (true, false) => -year,
            (false, true) if year > 0 => 1 - year,
            (false, false) => year,
            _ => return None,
        };
        Some((year, month as u32, day as u32))
    }
}

/// Without the space round it, and without underscores between its digits.
fn plain_number(text: &str, radix: u32) -> Option<Cow<'_, str>> {
    let text = text.trim_matches(is_space);
    if !text.contains('_') {
        return Some(text.into());
    }
    let is_digit = |character: char| character.is_digit(radix);
    let mut places = text.match_indices('_').map(|(at, _)| at);
    let fits =
        places.all(|at| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit));
    fits.then(|| text.replace('_', "").into())
}

pub fn float(text: &str) -> Option<f64> {
    let text = text.trim_matches(is_space);
    // As in DuckDB, a plus may come before a minus, and a NaN may have a tag, as in `nan(1)`.
    let text = text.strip_prefix('+').filter(|rest| rest.starts_with('-')).unwrap_or(text);
    let is_tag = |tag: &str| tag.chars().all(|one| one.is_ascii_alphanumeric() || one == '_');
    match text.strip_suffix(')').and_then(|tagged| tagged.split_once('(')) {
        Some((number, tag)) => number.parse().ok().filter(|it: &f64| it.is_nan() && is_tag(tag)),
        None => plain_number(text, 10)?.parse().ok(),
    }
}

/// The digits of a number with `scale` decimals, and whether none were rounded away.
pub fn exact(text: &str, scale: u8, is_integer: bool) -> Option<(i128, bool)> {
    for (prefix, radix) in [("0x", 16), ("0b", 2)].into_iter().filter(|_| is_integer) {
        let mut rest = Reader(text.trim_start_matches(is_space));
        if rest.eat(prefix) {
            let is_bare =
                rest.0.chars().all(|character| character == '_' || character.is_digit(radix));
            return Some((
                i128::from_str_radix(&plain_number(rest.0, radix).filter(|_| is_bare)?, radix)
                    .ok()?,
                true,
            ));
        }
    }
    let text = plain_number(text, 10)?;
    let mut rest = Reader(&text);
    let sign = if rest.eat("-") { -1 } else { i128::from(rest.eat("+")) | 1 };
    let whole = rest.digits(usize::MAX);
    let fraction = if rest.eat(".") { rest.digits(usize::MAX) } else { "" };
    let power = if rest.eat("e") { std::mem::take(&mut rest.0) } else { "0" };
    let power: i16 = power.strip_suffix('.').unwrap_or(power).parse().ok()?;
    if !rest.0.is_empty() || (whole.is_empty() && fraction.is_empty()) {
        return None;
    }
    let mut digits =
        whole.bytes().chain(fraction.bytes()).map(|digit| i128::from(digit - b'0') * sign);
    let kept = whole.len() as i64 + i64::from(power) + i64::from(scale);
    let mut value = 0_i128;
    for _ in 0..kept {
        value = super::arithmetic::product(value, 10)?.checked_add(digits.next().unwrap_or(0))?;
    }
    let carry = if kept < 0 { 0 } else { digits.clone().next().unwrap_or(0) / 5 };
    Some((value.checked_add(carry)?, digits.all(|digit| digit == 0)))
}

/// A boolean, a date, a time or an interval.
pub fn other(text: &str, kind: &Type) -> Result<Option<Value<'static>>> {
    let is_one_of = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    Ok(match kind {
        Type::Boolean if is_one_of(["true", "t", "yes", "y", "1"]) => Some(true.into()),
        Type::Boolean => is_one_of(["false", "f", "no", "n", "0"]).then(|| false.into()),
        Type::Interval | Type::Time if breaks_off(text) => None,
        Type::Interval => {
            // DuckDB drops all that follows a time, `ago` too.
            let time = text
                .split_once(':')
                .map(|(before, _)| before.trim_end_matches(|one: char| one.is_ascii_digit()).len());
            let mut rest = Reader(time.map_or("", |start| &text[start..]));
            if rest.clock().is_some() && !rest.0.trim_matches(is_space).is_empty() {
                return fail!(
                    "`cast` cannot read what follows the time in '{text:.80}'; put the time last"
                );
            }
            interval(text).map(Value::from)
        }
        Type::Time => {
            let mut rest = Reader(text.trim_start_matches(is_space));
            match rest.clock().filter(|micros| *micros <= DAY) {
                Some(micros) if rest.0.trim_matches(is_space).is_empty() => Some(micros.into()),
                Some(_) => {
                    return fail!("`cast` cannot read all of '{text:.80}' as a time; use strptime");
                }
                None => moment(text, &Type::Timestamp)?.map(|micros| micros.rem_euclid(DAY).into()),
            }
        }
        _ => moment(text, kind)?.map(Value::from),
    })
}

/// Whether a space ends a time before its seconds, which makes it none in DuckDB unless it has a date.
fn breaks_off(text: &str) -> bool {
    let has_date = Reader(text.trim_start_matches(is_space)).date().is_some();
    let parts: Vec<_> = text.trim_end_matches(is_space).split(':').collect();
    text.ends_with(is_space) && !has_date && matches!(parts[..], [_, _] | [_, _, ""])
}

pub fn refuse_named_dates(text: &str) -> Result<()> {
    let word = text.trim_matches(is_space).trim_start_matches('-');
    if ["infinity", "inf", "epoch"].iter().any(|special| special.eq_ignore_ascii_case(word)) {
        return unsupported(&format!("'{word}' as a date"), "write one out, such as 9999-12-31");
    }
    Ok(())
}

/// The days of a date, or the microseconds of a timestamp. Only one with a time zone heeds an offset.
pub fn moment(text: &str, kind: &Type) -> Result<Option<i64>> {
    refuse_named_dates(text)?;
    let mut rest = Reader(text.trim_start_matches(is_space));
    let Some((year, month, day)) = rest.date() else { return Ok(None) };
    let Some(date) = NaiveDate::from_ymd_opt(year, month, day).map(midnight) else {
        let is_beyond =
            NaiveDate::from_yo_opt(year, 1).is_none() && year.abs() <= LAST_YEAR_OF_DUCKDB;
        return if is_beyond {
            fail!("`cast` finds the year {year} beyond the calendar")
        } else {
            Ok(None)
        };
    };
    // DuckDB ends the time there, and drops the rest or takes it for an offset.
    if rest.0.split(':').skip(1).any(|part| part.starts_with([' ', '+', '-'])) {
        return fail!("`cast` cannot read all of '{text:.80}' as a time; use strptime");
    }
    let (mut local, mut offset) = (date, 0);
    if !rest.0.trim_matches(|one| is_space(one) && *kind == Type::Date).is_empty() {
        rest.take(1, |character| character == 'T');
        rest.spaces();
        let Some(time) = rest.clock().filter(|micros| *micros <= DAY) else { return Ok(None) };
        local += time;
        if rest.0.starts_with(['+', '-']) {
            let Some(given) = rest.offset() else { return Ok(None) };
            offset = given;
        } else if rest.take(1, |character| character == 'Z').is_empty() && rest.eat(" ") {
            let name =
                rest.take(usize::MAX, |one| one.is_ascii_alphanumeric() || "_/+-:".contains(one));
            let is_dropped =
                *kind == Type::Date || (*kind == Type::Timestamp && name.starts_with(['+', '-']));
            if !name.is_empty() && !is_dropped {
                // DuckDB drops any word here, and with it the afternoon of `10:00:00 PM`.
                let Ok(zone) = zone(name) else {
                    return fail!("`cast` cannot read '{name:.40}' after a time; use strptime");
                };
                offset = local - from_local(local, zone)?;
            }
        }
    }
    Ok(rest.0.trim_matches(is_space).is_empty().then(|| match kind {
        Type::Date => date / DAY,
        Type::Instant => local - offset,
        _ => local,
    }))
}

/// Such as `1 day 02:30`, `1.5 hours` or `3 months ago`.
pub fn interval(text: &str) -> Option<Interval> {
    let (mut rest, mut total) = (Reader(text.trim_matches(is_space)), None);
    if text.starts_with('@') {
        rest.eat("@");
    }
    while rest.spaces() || !rest.0.is_empty() {
        if rest.0.eq_ignore_ascii_case("ago") {
            return Interval::times(total?, -1);
        }
        let sign = if rest.eat("-") { -1 } else { 1 };
        let part = if rest.0.trim_start_matches(|one: char| one.is_ascii_digit()).starts_with(':') {
            Interval { micros: rest.clock()?, ..Interval::default() }
        } else {
            let whole = rest.number(18)?;
            let fraction = if rest.eat(".") { rest.digits(usize::MAX) } else { "" };
            let fraction = format!("0.{fraction}").parse().ok()?;
            rest.spaces();
            let unit = match rest.take(usize::MAX, |character| character.is_ascii_alphabetic()) {
                "" if total.is_none() && rest.0.is_empty() => "second",
                unit => unit,
            };
            let unit = match unit.to_lowercase().as_str() {
                "century" | "centuries" => Unit::Months(1200),
                "millennium" | "millennia" => Unit::Months(12_000),
                unit => Unit::named(unit).ok()?,
            };
            unit.length(whole, fraction)?
        };
        total = Some(total.unwrap_or_default().plus(part.times(sign)?)?);
    }
    total
}
