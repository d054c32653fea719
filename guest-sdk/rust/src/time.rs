//! Dates and timestamps of the Gregorian calendar.

use std::fmt;
use std::str::FromStr;

const MICROS_A_DAY: i64 = 86_400_000_000;
/// The calendar repeats after 400 years.
const DAYS_A_CYCLE: i64 = 146_097;

/// Days since 1970-01-01. It parses and prints as `2024-03-01`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub i64);

/// Microseconds since 1970-01-01T00:00. It parses and prints as `2024-03-01T09:30:00`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub i64);

fn month_lengths(year: i64) -> [i64; 12] {
    let february = 28 + days_before(year + 1) - days_before(year) - 365;
    [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
}

/// From 1970-01-01 to the first day of `year`.
fn days_before(year: i64) -> i64 {
    let leap_days = |year: i64| year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    (year - 1970) * 365 + leap_days(year - 1) - leap_days(1969)
}

impl Date {
    /// `None` if there is no such day.
    pub fn new(year: i32, month: u32, day: u32) -> Option<Self> {
        let (lengths, month) = (month_lengths(year.into()), month.checked_sub(1)? as usize);
        (1..=*lengths.get(month)?).contains(&day.into()).then(|| {
            Self(
                days_before(year.into()) + lengths[..month].iter().sum::<i64>() + i64::from(day)
                    - 1,
            )
        })
    }

    /// The year, the month from 1 and the day from 1.
    pub fn ymd(self) -> (i32, u32, u32) {
        let about = 1970 + (self.0 * 400).div_euclid(DAYS_A_CYCLE);
        let year =
            (about - 1..=about + 1).rfind(|&year| days_before(year) <= self.0).unwrap_or(about);
        let (mut month, mut day) = (1, self.0 - days_before(year));
        for length in month_lengths(year) {
            if day < length {
                break;
            }
            (month, day) = (month + 1, day - length);
        }
        (year as i32, month, day as u32 + 1)
    }

    /// 1 for Monday to 7 for Sunday.
    pub fn weekday(self) -> u32 {
        (self.0 + 3).rem_euclid(7) as u32 + 1
    }
}

impl Timestamp {
    pub fn date(self) -> Date {
        Date(self.0.div_euclid(MICROS_A_DAY))
    }

    /// From 0 to 23.
    pub fn hour(self) -> u32 {
        (self.0.rem_euclid(MICROS_A_DAY) / 3_600_000_000) as u32
    }
}

/// Its midnight.
impl From<Date> for Timestamp {
    fn from(date: Date) -> Self {
        Self(date.0.saturating_mul(MICROS_A_DAY))
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, month, day) = self.ymd();
        f.pad(&format!("{year:04}-{month:02}-{day:02}"))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seconds, micros) =
            (self.0.rem_euclid(MICROS_A_DAY) / 1_000_000, self.0.rem_euclid(1_000_000));
        let fraction = if micros == 0 { String::new() } else { format!(".{micros:06}") };
        f.pad(&format!(
            "{}T{:02}:{:02}:{:02}{fraction}",
            self.date(),
            self.hour(),
            seconds / 60 % 60,
            seconds % 60
        ))
    }
}

impl FromStr for Date {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (year, rest) = text.split_once('-')?;
            let (month, day) = rest.split_once('-')?;
            Self::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
        };
        parse().ok_or("a date is written like 2024-03-01")
    }
}

impl FromStr for Timestamp {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (date, time) =
                text.trim_end_matches('Z').split_once(['T', ' ']).unwrap_or((text, "0:0"));
            let (hour, rest) = time.split_once(':')?;
            let (minute, seconds) = rest.split_once(':').unwrap_or((rest, "0"));
            let below =
                |text: &str, end: f64| text.parse().ok().filter(|part| (0.0..end).contains(part));
            let seconds =
                below(hour, 24.0)? * 3600.0 + below(minute, 60.0)? * 60.0 + below(seconds, 60.0)?;
            Self::from(date.parse::<Date>().ok()?).0.checked_add((seconds * 1e6).round() as i64)
        };
        parse().map(Self).ok_or("a timestamp is written like 2024-03-01T09:30:00")
    }
}
