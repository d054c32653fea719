//! Calendar arithmetic on microseconds since 1970, in UTC.

use chrono::{DateTime, Datelike, Days, NaiveDate, NaiveDateTime, NaiveTime};
use datafusion::common::{Result, exec_datafusion_err, exec_err};

use crate::failure::no_such;
use crate::types::{DAY, HOUR, MINUTE, SECOND};

/// A stretch of the calendar, to which a moment can be cut and in which two can differ.
#[derive(Clone, Copy)]
pub enum Unit {
    Months(i32),
    Week,
    Micros(i64),
}

const UNITS: [(&str, Unit); 10] = [
    ("year", Unit::Months(12)),
    ("quarter", Unit::Months(3)),
    ("month", Unit::Months(1)),
    ("week", Unit::Week),
    ("day", Unit::Micros(DAY)),
    ("hour", Unit::Micros(HOUR)),
    ("minute", Unit::Micros(MINUTE)),
    ("second", Unit::Micros(SECOND)),
    ("millisecond", Unit::Micros(1000)),
    ("microsecond", Unit::Micros(1)),
];

type Part = fn(NaiveDate, i64) -> i64;

/// Each takes the date, and the microseconds since its midnight.
pub const PARTS: [(&str, Part); 15] = [
    ("year", |date, _| date.year().into()),
    ("quarter", |date, _| (date.month0() / 3 + 1).into()),
    ("month", |date, _| date.month().into()),
    ("week", |date, _| date.iso_week().week().into()),
    ("isoyear", |date, _| date.iso_week().year().into()),
    ("yearweek", |date, _| {
        i64::from(date.iso_week().year()) * 100 + i64::from(date.iso_week().week())
    }),
    ("day", |date, _| date.day().into()),
    ("dayofweek", |date, _| date.weekday().num_days_from_sunday().into()),
    ("isodow", |date, _| date.weekday().number_from_monday().into()),
    ("dayofyear", |date, _| date.ordinal().into()),
    ("hour", |_, time| time / HOUR),
    ("minute", |_, time| time % HOUR / MINUTE),
    ("second", |_, time| time % MINUTE / SECOND),
    ("millisecond", |_, time| time % MINUTE / 1000),
    ("microsecond", |_, time| time % MINUTE),
];

/// Finds a unit or part by its name, in any case and also in the plural.
fn look_up<T: Copy>(what: &str, table: &[(&str, T)], written: &str) -> Result<T> {
    let lower = written.to_lowercase();
    let name = match lower.strip_suffix('s').unwrap_or(&lower) {
        "dow" | "weekday" => "dayofweek",
        "doy" => "dayofyear",
        name => name,
    };
    let found = table.iter().find(|(known, _)| *known == name).map(|(_, found)| *found);
    let names = || table.iter().map(|(name, _)| name.to_string()).collect();
    found.ok_or_else(|| exec_datafusion_err!("{}", no_such(what, written, names())))
}

pub fn part_of_moment(name: &str) -> Result<impl Fn(i64) -> Result<i64> + use<>> {
    let part = look_up("date part", &PARTS, name)?;
    Ok(move |micros| Ok(part(civil(micros)?.date(), micros.rem_euclid(DAY))))
}

/// The part as it is written in `44 days 22:10:05`, not the whole length in that unit.
pub fn part_of_duration(name: &str) -> Result<impl Fn(i64) -> i64 + use<>> {
    let (unit, within) = match Unit::named(name)? {
        Unit::Micros(DAY) => (DAY, i64::MAX),
        Unit::Micros(HOUR) => (HOUR, DAY),
        Unit::Micros(MINUTE) => (MINUTE, HOUR),
        Unit::Micros(unit) => (unit, MINUTE),
        _ => return exec_err!("a length of time has no {name}; use date_sub('{name}', from, to)"),
    };
    Ok(move |micros| micros % within / unit)
}

pub fn civil(micros: i64) -> Result<NaiveDateTime> {
    let moment = DateTime::from_timestamp_micros(micros).map(|moment| moment.naive_utc());
    moment.ok_or_else(|| exec_datafusion_err!("a timestamp lies beyond the calendar"))
}

pub fn midnight(date: NaiveDate) -> i64 {
    date.and_time(NaiveTime::MIN).and_utc().timestamp_micros()
}

pub fn last_day(date: NaiveDate) -> NaiveDate {
    date + Days::new((u32::from(date.num_days_in_month()) - date.day()).into())
}

fn month_number(date: NaiveDate) -> i32 {
    date.year() * 12 + date.month0().cast_signed()
}

impl Unit {
    pub fn named(name: &str) -> Result<Self> {
        look_up("unit", &UNITS, name)
    }

    /// The start of the unit that holds a moment. Weeks start on Monday.
    pub fn truncate(self, micros: i64) -> Result<i64> {
        Ok(match self {
            Self::Micros(length) => micros - micros.rem_euclid(length),
            // 1970 began on a Thursday.
            Self::Week => micros - (micros + 3 * DAY).rem_euclid(7 * DAY),
            Self::Months(length) => {
                let date = civil(micros)?.date();
                let month = date.month() - date.month0() % length.cast_unsigned();
                midnight(NaiveDate::from_ymd_opt(date.year(), month, 1).unwrap_or(date))
            }
        })
    }

    /// How many starts of a unit lie between two moments. For weeks, as in DuckDB, it is how many
    /// times seven days lie between their dates.
    pub fn boundaries(self, from: i64, to: i64) -> Result<i64> {
        Ok(match self {
            Self::Micros(length) => to.div_euclid(length) - from.div_euclid(length),
            Self::Week => Self::Micros(DAY).boundaries(from, to)? / 7,
            Self::Months(length) => {
                let number =
                    |micros| civil(micros).map(|at| month_number(at.date()).div_euclid(length));
                (number(to)? - number(from)?).into()
            }
        })
    }

    /// How many whole units fit between two moments.
    pub fn whole(self, from: i64, to: i64) -> Result<i64> {
        Ok(match self {
            Self::Micros(length) => (to - from) / length,
            Self::Week => (to - from) / (7 * DAY),
            Self::Months(_) if to < from => -self.whole(to, from)?,
            Self::Months(length) => {
                let (from, to) = (civil(from)?, civil(to)?);
                // A month from the 31st ends on the last day of a shorter one.
                let due = (from.day().min(to.date().num_days_in_month().into()), from.time());
                let is_short = (to.day(), to.time()) < due;
                let months = month_number(to.date()) - month_number(from.date());
                ((months - i32::from(is_short)) / length).into()
            }
        })
    }
}
