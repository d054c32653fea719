//! A worksheet's cell as text. Only its number format tells a date or a duration from a number.

use calamine::{DataRef, ExcelDateTime, Style};
use jiff::SignedDuration;

use crate::cell::Origin;
use crate::cell::number::float_text;

const MILLIS_A_DAY: f64 = 86_400_000.0;
/// In the year 1927. Below this, what is shown only as a time is no moment in time.
const FIRST_LIKELY_DAY: f64 = 10_000.0;
/// The year 10000 begins here, or four years later in a workbook that counts from 1904.
const END_OF_DAYS: f64 = 2_958_466.0;

/// What a format that the library takes for a date's really shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    /// Its letters are a unit, as in `0.00 EUR` and `0 days`.
    Number,
    Date {
        from_1904: bool,
    },
    TimeOfDay,
    Duration,
}

impl Shown {
    pub fn by(style: &Style, from_1904: bool) -> Self {
        let Some(format) = &style.number_format else { return Self::Number };
        // The library has no code for the dates that are built in for East Asia.
        match format.format_id.filter(|_| format.format_code == "General") {
            Some(32 | 33) => return Self::TimeOfDay,
            Some(_) => return Self::Date { from_1904 },
            None => {}
        }
        let code = symbols(&format.format_code).replace("am/pm", "");
        // Zeros after the seconds are their decimals.
        let digits = code.split("s.0").enumerate().any(|(index, part)| {
            (if index > 0 { part.trim_start_matches('0') } else { part }).contains(['0', '#', '?'])
        });
        let is_clock = code.contains("h:m") || code.contains("m:s");
        if code.contains("general") || digits && !code.contains("yy") && !is_clock {
            Self::Number
        } else if code.contains(['y', 'd', 'e', 'g', 'b']) || !code.contains(['h', 's']) {
            Self::Date { from_1904 }
        } else if code.contains('h') {
            Self::TimeOfDay
        } else {
            Self::Duration
        }
    }
}

/// The first section of a format in lower case, without what is quoted, escaped or in brackets.
fn symbols(code: &str) -> String {
    let (mut symbols, mut rest) = (String::new(), code.chars());
    while let Some(symbol) = rest.next().filter(|&symbol| symbol != ';') {
        match symbol {
            '\\' | '_' | '*' => drop(rest.next()),
            '"' => drop(rest.find(|&end| end == '"')),
            '[' => drop(rest.find(|&end| end == ']')),
            _ => symbols.push(symbol.to_ascii_lowercase()),
        }
    }
    symbols
}

/// `shown` is `None` under the first rules, which went by the library's word.
pub fn spelled(value: DataRef, shown: Option<Shown>) -> Option<(String, Origin)> {
    let typed = match value {
        DataRef::Empty => return None,
        DataRef::String(text) => return Some((text, Origin::Written)),
        DataRef::SharedString(text) => return Some((text.into(), Origin::Written)),
        DataRef::Error(error) => error.to_string(),
        DataRef::Int(number) => number.to_string(),
        // A sheet has only floats, so a whole one counts as an integer.
        DataRef::Float(number) => float_text(number),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::DateTime(moment) => return Some(spelled_moment(moment, shown)),
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text,
    };
    Some((typed, Origin::Typed))
}

fn spelled_moment(moment: ExcelDateTime, shown: Option<Shown>) -> (String, Origin) {
    let days = moment.as_f64();
    let is_elapsed = match shown {
        _ if days >= FIRST_LIKELY_DAY => false,
        Some(Shown::TimeOfDay) => !(0.0..1.0).contains(&days),
        shown => shown == Some(Shown::Duration),
    };
    if is_elapsed || shown.is_some() && moment.is_duration() {
        return (clock(days), Origin::Elapsed);
    }
    let text = match shown {
        Some(shown) if shown == Shown::Number || days >= END_OF_DAYS => float_text(days),
        Some(Shown::Date { from_1904 }) if days < 0.0 || from_1904 && days < 1.0 => {
            let (year, month, day) = if from_1904 { (1904, 1, 1) } else { (1899, 12, 30) };
            let since = SignedDuration::from_millis((days * MILLIS_A_DAY).round() as i64);
            match jiff::civil::date(year, month, day).at(0, 0, 0, 0).checked_add(since) {
                Ok(at) if days.fract() == 0.0 => at.date().to_string(),
                Ok(at) => at.to_string(),
                Err(_) => float_text(days),
            }
        }
        _ if moment.is_duration() || days < 1.0 => clock(days),
        _ => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, milli) => {
                format!(
                    "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}"
                )
            }
        },
    };
    (text, Origin::Typed)
}

fn clock(days: f64) -> String {
    let (sign, millis) =
        (if days < 0.0 { "-" } else { "" }, (days.abs() * MILLIS_A_DAY).round() as u64);
    let (minutes, seconds) = (millis / 60_000, millis / 1000 % 60);
    let fraction =
        if millis % 1000 == 0 { String::new() } else { format!(".{:03}", millis % 1000) };
    format!("{sign}{:02}:{:02}:{seconds:02}{fraction}", minutes / 60, minutes % 60)
}
