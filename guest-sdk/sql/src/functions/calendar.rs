//! Calendar arithmetic on microseconds since 1970, in UTC.

use chrono::{
    DateTime, Datelike, Days, Months, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeZone,
};
use chrono_tz::Tz;

use crate::data::Interval;
use crate::failure::{Result, fail, no_such};
use crate::types::{DAY, HOUR, MINUTE, SECOND};

/// The tables of summer time end with this year.
const LAST_ZONED_YEAR: i32 = 2099;
pub const BEYOND: &str = "a timestamp lies beyond the calendar";

/// A stretch of the calendar, to which a moment can be cut and in which two can differ.
#[derive(Clone, Copy)]
pub enum Unit {
    Months(i32),
    Week,
    Micros(i64),
}

const UNITS: [(&str, Unit); 11] = [
    ("decade", Unit::Months(120)),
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

/// Takes the date, and the microseconds since its midnight.
type Part = fn(NaiveDate, i64) -> i64;

const PARTS: [(&str, Part); 15] = [
    ("year", |date, _| date.year().into()),
    ("quarter", |date, _| (date.month0() / 3 + 1).into()),
    ("month", |date, _| date.month().into()),
    ("week", |date, _| date.iso_week().week().into()),
    ("isoyear", |date, _| date.iso_week().year().into()),
    ("yearweek", |date, _| {
        let (year, week) = (i64::from(date.iso_week().year()), i64::from(date.iso_week().week()));
        year * 100 + if year > 0 { week } else { -week }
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

/// Finds a unit or part by its name, in any case, and also in the plural or cut short.
fn look_up<T: Copy>(what: &str, table: &[(&str, T)], written: &str) -> Result<T> {
    let name = match written.to_lowercase().as_str() {
        "y" | "yr" | "yrs" => "year".into(),
        "mon" | "mons" => "month".into(),
        "w" | "weekofyear" => "week".into(),
        "d" | "dayofmonth" => "day".into(),
        "dow" | "weekday" => "dayofweek".into(),
        "doy" => "dayofyear".into(),
        "h" | "hr" | "hrs" => "hour".into(),
        "m" | "min" | "mins" => "minute".into(),
        "s" | "sec" | "secs" => "second".into(),
        "ms" | "msec" | "msecs" => "millisecond".into(),
        "us" | "usec" | "usecs" => "microsecond".into(),
        name => name.strip_suffix('s').unwrap_or(name).to_string(),
    };
    let found = table.iter().find(|(known, _)| *known == name).map(|(_, found)| *found);
    found.ok_or_else(|| {
        no_such(what, written, table.iter().map(|(name, _)| name.to_string()).collect())
    })
}

pub fn part_of_moment(name: &str) -> Result<impl Fn(i64) -> Option<i64> + use<>> {
    let part = look_up("date part", &PARTS, name)?;
    Ok(move |micros: i64| Some(part(checked(micros)?.date(), micros.rem_euclid(DAY))))
}

/// The part as it is written in `1 year 44 days 36:10:05`, not the whole length in that unit.
pub fn part_of_interval(name: &str) -> Result<impl Fn(Interval) -> i64 + use<>> {
    let unit = Unit::named(name)?;
    if matches!(unit, Unit::Week) {
        return fail!("an interval has no {name}; use date_sub('week', from, to)");
    }
    Ok(move |Interval { months, days, micros }| match unit {
        Unit::Months(1) => (months % 12).into(),
        Unit::Months(3) => (months % 12 / 3 + 1).into(),
        Unit::Months(length) => (months / length).into(),
        Unit::Week | Unit::Micros(DAY) => days.into(),
        Unit::Micros(HOUR) => micros / HOUR,
        Unit::Micros(MINUTE) => micros % HOUR / MINUTE,
        Unit::Micros(length) => micros % MINUTE / length,
    })
}

pub fn checked(micros: i64) -> Option<NaiveDateTime> {
    DateTime::from_timestamp_micros(micros).map(|moment| moment.naive_utc())
}

/// The moment, if the calendar has it.
pub fn in_range(micros: i64) -> Option<i64> {
    const FIRST: i64 = NaiveDateTime::MIN.and_utc().timestamp_micros();
    const LAST: i64 = NaiveDateTime::MAX.and_utc().timestamp_micros();
    (FIRST..=LAST).contains(&micros).then_some(micros)
}

pub fn civil(micros: i64) -> Result<NaiveDateTime> {
    checked(micros).ok_or_else(|| BEYOND.to_string().into())
}

pub fn midnight(date: NaiveDate) -> i64 {
    date.and_time(NaiveTime::MIN).and_utc().timestamp_micros()
}

pub fn last_day(date: NaiveDate) -> NaiveDate {
    date + Days::new((u32::from(date.num_days_in_month()) - date.day()).into())
}

/// Months come first, and end on the last day of a month that is too short.
pub fn shifted(mut micros: i64, by: Interval) -> Option<i64> {
    if by.months != 0 {
        let (at, months) = (checked(micros)?, Months::new(by.months.unsigned_abs()));
        let at = if by.months < 0 {
            at.checked_sub_months(months)
        } else {
            at.checked_add_months(months)
        };
        micros = at?.and_utc().timestamp_micros();
    }
    let micros =
        micros.checked_add(i64::from(by.days).checked_mul(DAY)?)?.checked_add(by.micros)?;
    in_range(micros)
}

pub fn zone(name: &str) -> Result<Tz> {
    Tz::from_str_insensitive(name).map_err(|_| {
        format!("there is no time zone `{name}`; name one like 'Europe/Paris' or 'UTC'").into()
    })
}

fn offset_at(utc: i64, zone: Tz) -> Result<i64> {
    let at = civil(utc)?;
    if at.year() > LAST_ZONED_YEAR && zone != Tz::UTC {
        return fail!("the time zone `{zone}` is known only up to the year {LAST_ZONED_YEAR}");
    }
    Ok(i64::from(zone.offset_from_utc_datetime(&at).fix().local_minus_utc()) * SECOND)
}

pub fn to_local(utc: i64, zone: Tz) -> Result<i64> {
    Ok(utc + offset_at(utc, zone)?)
}

/// An hour that occurs twice is the later one; one that is skipped goes by the offset before it.
pub fn from_local(local: i64, zone: Tz) -> Result<i64> {
    let before = offset_at(local.saturating_sub(DAY), zone)?;
    let latest = zone.offset_from_local_datetime(&civil(local)?).latest();
    Ok(local - latest.map_or(before, |offset| i64::from(offset.fix().local_minus_utc()) * SECOND))
}

fn month_number(date: NaiveDate) -> i32 {
    date.year() * 12 + date.month0().cast_signed()
}

impl Unit {
    pub fn named(name: &str) -> Result<Self> {
        look_up("unit", &UNITS, name)
    }

    /// That many of it, and a fraction of one more. A year's ends at months, and a quarter's at days.
    pub fn length(self, whole: i64, fraction: f64) -> Option<Interval> {
        let (months, days, micros) = match self {
            Self::Months(length) => (length, 0, 0),
            Self::Week => (0, 7, 0),
            Self::Micros(DAY) => (0, 1, 0),
            Self::Micros(length) => (0, 0, length),
        };
        let (in_months, one) = (f64::from(months) * fraction, Interval { months, days, micros });
        let rest = match self {
            Self::Months(12..) => {
                Interval { months: in_months.round() as i32, ..Interval::default() }
            }
            Self::Months(3) => Interval {
                months: in_months as i32,
                days: (in_months.fract() * 30.0).round() as i32,
                micros: 0,
            },
            Self::Micros(1) => Interval::default(),
            Self::Micros(..DAY) => {
                Interval { micros: (micros as f64 * fraction).round() as i64, ..one }
            }
            _ => Interval::of_micros((one.length() as f64 * fraction).round() as i64),
        };
        one.times(whole)?.plus(rest)
    }

    /// The start of the unit that holds a moment. Weeks start on Monday.
    pub fn truncate(self, micros: i64) -> Option<i64> {
        match self {
            Self::Micros(length) => micros.checked_sub(micros.rem_euclid(length)),
            // 1970 began on a Thursday.
            Self::Week => micros.checked_sub(micros.checked_add(3 * DAY)?.rem_euclid(7 * DAY)),
            Self::Months(length) => {
                let month = month_number(checked(micros)?.date()).div_euclid(length) * length;
                NaiveDate::from_ymd_opt(month.div_euclid(12), month.rem_euclid(12) as u32 + 1, 1)
                    .map(midnight)
            }
        }
    }

    /// How many starts of a unit lie between two moments. For weeks, as in DuckDB, it is how many
    /// times seven days lie between their dates.
    pub fn boundaries(self, from: i64, to: i64) -> Option<i64> {
        match self {
            Self::Micros(length) => to.div_euclid(length).checked_sub(from.div_euclid(length)),
            Self::Week => Some(Self::Micros(DAY).boundaries(from, to)? / 7),
            Self::Months(length) => {
                let number =
                    |micros| checked(micros).map(|at| month_number(at.date()).div_euclid(length));
                Some((number(to)? - number(from)?).into())
            }
        }
    }

    /// How many whole units fit between two moments.
    pub fn whole(self, from: i64, to: i64) -> Option<i64> {
        Some(match self {
            Self::Micros(length) => to.checked_sub(from)? / length,
            Self::Week => to.checked_sub(from)? / (7 * DAY),
            Self::Months(_) if to < from => -self.whole(to, from)?,
            Self::Months(length) => {
                let (from, to) = (checked(from)?, checked(to)?);
                // A month from the 31st ends on the last day of a shorter one.
                let due = (from.day().min(to.date().num_days_in_month().into()), from.time());
                let is_short = (to.day(), to.time()) < due;
                let months = month_number(to.date()) - month_number(from.date());
                ((months - i32::from(is_short)) / length).into()
            }
        })
    }
}
