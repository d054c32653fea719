//! A length of time in three parts, since months and days differ in length.

use std::fmt;

use crate::text::clock;
use crate::types::{DAY, SECOND};

#[derive(Clone, Copy, Debug, Default)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

/// Where one length is needed, a month counts as this many days.
const MONTH: i32 = 30;

impl Interval {
    /// Whole days, and the rest.
    pub fn of_micros(micros: i64) -> Self {
        Self { months: 0, days: (micros / DAY) as i32, micros: micros % DAY }
    }

    /// In microseconds.
    pub fn length(self) -> i128 {
        let days = i64::from(self.months) * i64::from(MONTH) + i64::from(self.days);
        i128::from(days) * i128::from(DAY) + i128::from(self.micros)
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        Some(Self {
            months: self.months.checked_add(other.months)?,
            days: self.days.checked_add(other.days)?,
            micros: self.micros.checked_add(other.micros)?,
        })
    }

    pub fn times(self, count: i64) -> Option<Self> {
        let narrow = |part: i32| i64::from(part).checked_mul(count)?.try_into().ok();
        let micros = self.micros.checked_mul(count)?;
        Some(Self { months: narrow(self.months)?, days: narrow(self.days)?, micros })
    }

    /// What is left of a month goes to the days, and what is left of a day to the time.
    pub fn scaled(self, scale: impl Fn(f64) -> f64) -> Option<Self> {
        let (second, day) = (SECOND as f64, (DAY / SECOND) as f64);
        let to_millionths = |value: f64| (value * second).round_ties_even() / second;
        let (months, days) = (scale(self.months.into()), scale(self.days.into()));
        let more_days = to_millionths(months.fract() * f64::from(MONTH));
        let seconds = to_millionths((days.fract() + more_days - more_days.trunc()) * day);
        let days = days.trunc() + more_days.trunc() + (seconds / day).trunc();
        let micros = (scale(self.micros as f64) + seconds % day * second).round_ties_even();
        let narrow = |part: f64| (part.abs() < i32::MAX.into()).then_some(part as i32);
        let micros = (micros.abs() < i64::MAX as f64).then_some(micros as i64)?;
        Some(Self { months: narrow(months)?, days: narrow(days)?, micros })
    }

    /// One of `count` equal shares, cut to whole microseconds.
    pub fn share(self, count: i64) -> Self {
        let (months, days) = (i64::from(self.months), i64::from(self.days));
        let more_days = months % count * i64::from(MONTH);
        let days_left = more_days % count + days % count;
        Self {
            months: (months / count) as i32,
            days: (days / count + more_days / count) as i32,
            micros: self.micros / count + days_left * DAY / count,
        }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let counts = [(self.months / 12, "year"), (self.months % 12, "month"), (self.days, "day")];
        let counts = counts.into_iter().filter(|(count, _)| *count != 0);
        let plural = |count: i32| if count.unsigned_abs() == 1 { "" } else { "s" };
        let mut parts: Vec<_> =
            counts.map(|(count, unit)| format!("{count} {unit}{}", plural(count))).collect();
        if self.micros != 0 || parts.is_empty() {
            let sign = if self.micros < 0 { "-" } else { "" };
            parts.push(format!("{sign}{}", clock(self.micros.abs())));
        }
        f.write_str(&parts.join(" "))
    }
}
