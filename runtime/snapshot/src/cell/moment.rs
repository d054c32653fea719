//! Dates and times.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime;
use jiff::{SignedDuration, Timestamp};

pub const MICROS_A_DAY: i64 = 86_400_000_000;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// Since 1970-01-01T00:00; in UTC if it is `zoned`.
    pub micros: i64,
    pub timed: bool,
    pub zoned: bool,
    /// It had digits below a microsecond.
    pub cut: bool,
}

/// A date as it was written, which may leave open whether the day or the month comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Readings {
    pub day_first: Option<Moment>,
    pub month_first: Option<Moment>,
}

impl Readings {
    /// `None` if it is no date.
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = text;
        let first = word(&mut rest)?;
        let separator = take(&mut rest, |c| matches!(c, '-' | '/' | '.' | ' '));
        let second = word(&mut rest)?;
        let next_separator = take(&mut rest, |c| matches!(c, '-' | '/' | '.' | ' ' | ','));
        let third = take(&mut rest, |c| c.is_ascii_digit());
        let named = month_named(first).or(month_named(second));
        let numeric = matches!(separator, "-" | "/" | ".") && separator == next_separator;
        if separator.is_empty() || next_separator.is_empty() || !numeric && named.is_none() {
            return None;
        }
        let (time, offset) = clock(rest)?;
        let at = |year: &str, month: Option<i8>, day: &str| {
            let date = Date::new(year.parse().ok()?, month?, small(day)?).ok()?;
            Some(Moment::of(date, time, offset))
        };
        let both = |moment| (moment, moment);
        let (day_first, month_first) = match named {
            _ if first.len() == 4 && small(third).is_some() && month_named(first).is_none() => {
                both(at(first, named.or(small(second)), third))
            }
            _ if third.len() != 4 && third.len() != 2 => return None,
            Some(_) if month_named(first).is_some() => both(at(third, named, second)),
            Some(_) => both(at(third, named, first)),
            None => (at(third, small(second), first), at(third, small(first), second)),
        };
        day_first.or(month_first)?;
        // With a year of two digits it is a date, but has no reading without a `date_format`.
        let short_year = third.len() == 2 && (first.len() != 4 || month_named(first).is_some());
        Some(if short_year { Self::default() } else { Self { day_first, month_first } })
    }

    /// The reading in that order; with no order given, the only one.
    pub fn moment(self, day_first: Option<bool>) -> Option<Moment> {
        match day_first {
            Some(true) => self.day_first,
            Some(false) => self.month_first,
            None => self.day_first.filter(|_| self.day_first == self.month_first),
        }
    }
}

/// Of the month that is so many after January 1970, in days.
pub fn first_day(months: i128) -> Option<i64> {
    let year = (1970 + months.div_euclid(12)).try_into().ok()?;
    let first = Date::new(year, months.rem_euclid(12) as i8 + 1, 1).ok()?;
    Some(first.duration_since(EPOCH.date()).as_hours() / 24)
}

impl Moment {
    fn of(date: Date, time: Option<Time>, offset_seconds: Option<i32>) -> Self {
        let since = date.to_datetime(time.unwrap_or_default()).duration_since(EPOCH);
        let nanos = since.as_nanos() - i128::from(offset_seconds.unwrap_or(0)) * 1_000_000_000;
        Self {
            micros: nanos.div_euclid(1000) as i64,
            timed: time.is_some(),
            zoned: offset_seconds.is_some(),
            cut: nanos % 1000 != 0,
        }
    }

    /// By a strftime `format`, or else as a date that can be read in only one way.
    pub fn formatted(text: &str, format: &str) -> Option<Self> {
        let by_format = || {
            let mut parts = strtime::parse(format, text).ok()?;
            if let Some(instant) = parts.timestamp() {
                let utc = EPOCH.checked_add(instant.duration_since(Timestamp::UNIX_EPOCH)).ok()?;
                return Some(Self::of(utc.date(), Some(utc.time()), Some(0)));
            }
            // A month stands for its first day.
            if parts.month().is_some() && parts.day().is_none() {
                parts.set_day(Some(1)).ok()?;
            }
            let time = parts.hour().map(|_| parts.to_time()).transpose().ok()?;
            let offset = parts.offset().map(|offset| offset.seconds());
            Some(Self::of(parts.to_date().ok()?, time, offset))
        };
        by_format().or_else(|| Readings::parse(text)?.moment(None))
    }
}

const EPOCH: DateTime = jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0);

/// `None` beyond the year 9999.
pub fn civil(micros: i64) -> Option<DateTime> {
    EPOCH.checked_add(SignedDuration::from_micros(micros)).ok()
}

/// The seconds in a length of time like `-36:00:00.5`, in decimal digits.
pub fn seconds(text: &str) -> Option<String> {
    let (sign, size) = text.strip_prefix('-').map_or(("", text), |size| ("-", size));
    let (whole, fraction) = size.split_at(size.find('.').unwrap_or(size.len()));
    let (hours, rest) = whole.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':')?;
    let part = |digits: &str| digits.parse::<u32>().ok().map(u64::from);
    let total = part(hours)? * 3600 + part(minutes)? * 60 + part(seconds)?;
    Some(format!("{sign}{total}{fraction}"))
}

fn take<'a>(rest: &mut &'a str, wanted: impl Fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    taken
}

/// A number, or a month's name.
fn word<'a>(rest: &mut &'a str) -> Option<&'a str> {
    match take(rest, |c| c.is_ascii_digit()) {
        "" => {
            Some(take(rest, |c| c.is_ascii_alphabetic())).filter(|name| month_named(name).is_some())
        }
        digits => Some(digits),
    }
}

fn month_named(word: &str) -> Option<i8> {
    let named = |month: &&str| {
        (word.len() == 3 || word.len() == month.len() || word.eq_ignore_ascii_case("sept"))
            && month.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    MONTHS.iter().position(named).map(|index| index as i8 + 1)
}

fn small(digits: &str) -> Option<i8> {
    digits.parse().ok().filter(|_| digits.len() <= 2)
}

/// What follows a date: nothing, or a time and perhaps its offset from UTC in seconds.
fn clock(text: &str) -> Option<(Option<Time>, Option<i32>)> {
    if text.is_empty() {
        return Some((None, None));
    }
    let mut rest = text.strip_prefix(['T', ' ', ','])?.trim_start();
    let digits = take(&mut rest, |c| c.is_ascii_digit() || matches!(c, ':' | '.' | ','));
    let (hour, after_hour) = digits.split_once(':')?;
    let (minute, seconds) = after_hour.split_once(':').unwrap_or((after_hour, "0"));
    let (second, fraction) = seconds.split_once(['.', ',']).unwrap_or((seconds, "0"));
    let missing_digits = 9_u32.checked_sub(fraction.len().try_into().ok()?)?;
    let nanos = fraction.parse::<i32>().ok()? * 10_i32.pow(missing_digits);

    let (mut hour, mut zone) = (small(hour)?, rest.trim_start());
    if let Some((half, after)) = zone.split_at_checked(2)
        && let Some(index) = ["am", "pm"].iter().position(|known| known.eq_ignore_ascii_case(half))
    {
        hour = (1..=12).contains(&hour).then_some(hour % 12 + 12 * index as i8)?;
        zone = after.trim_start();
    }
    let time = Time::new(hour, small(minute)?, small(second)?, nanos).ok()?;
    let offset = match zone {
        "" => None,
        "Z" | "UTC" | "GMT" => Some(0),
        _ => {
            let (hours, minutes) = zone.strip_prefix(['+', '-'])?.split_at_checked(2)?;
            let minutes = if minutes.is_empty() { "0" } else { minutes.trim_start_matches(':') };
            let part = |digits, below| small(digits).filter(|part| (0..below).contains(part));
            let seconds = i32::from(part(hours, 24)?) * 3600 + i32::from(part(minutes, 60)?) * 60;
            Some(if zone.starts_with('-') { -seconds } else { seconds })
        }
    };
    Some((Some(time), offset))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_give_what_gnu_date_gives() {
        for (text, seconds) in [
            ("2021-04-03", 1_617_408_000),
            ("2021/4/3", 1_617_408_000),
            ("3 Apr 2021", 1_617_408_000),
            ("03-APR-2021", 1_617_408_000),
            ("April 3, 2021", 1_617_408_000),
            ("June 3, 2021", 1_622_678_400),
            ("2021-04-03T14:05:06Z", 1_617_458_706),
            ("2021-04-03 16:05:06+02:00", 1_617_458_706),
            ("2021-04-03 9:35:06 -0430", 1_617_458_706),
            ("4/4/2021 12:05 AM", 1_617_494_700),
            ("1969-12-31 11:59:59 pm", -1),
        ] {
            let moment = Readings::parse(text).and_then(|readings| readings.moment(None));
            assert_eq!(moment.map(|moment| moment.micros), Some(seconds * 1_000_000), "{text}");
        }
    }

    #[test]
    fn what_is_no_date_is_none() {
        for text in
            ["2021-02-30", "13/13/2021", "1.2.3", "2021-04", "2021-04-03x", "1 2 2021", "May"]
        {
            assert_eq!(Readings::parse(text), None, "{text}");
        }
    }

    #[test]
    fn neither_the_order_nor_the_century_is_guessed() {
        assert_eq!(Readings::parse("03/04/2021").unwrap().moment(None), None);
        assert_eq!(Readings::parse("25/04/21").unwrap().moment(Some(true)), None);
        assert_eq!(
            Moment::formatted("03/04/21", "%d/%m/%y").unwrap().micros,
            1_617_408_000_000_000
        );
    }
}
