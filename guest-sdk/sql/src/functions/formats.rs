//! Timestamps to text and back, by a format such as `%d/%m/%Y`.

use std::fmt::Write;

use chrono::{Datelike, Days, NaiveDate, NaiveDateTime, Timelike, Weekday};

use super::calendar::{civil, midnight};
use super::parse::{Reader, refuse_named_dates};
use super::{Call, Entry};
use crate::data::Value;
use crate::failure::{Result, fail};
use crate::plan::{Expr, Function};
use crate::types::Type::{Instant, Text, Timestamp};
use crate::types::{HOUR, MINUTE, SECOND};

const DAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub const ALL: &[Entry<Expr>] = &[
    ("dayname", "a date or a timestamp", |call| write(call, call.taking(&[Timestamp], 0)?, "%A")),
    ("monthname", "a date or a timestamp", |call| write(call, call.taking(&[Timestamp], 0)?, "%B")),
    ("strftime", "(date, format)", |call| {
        write(call, call.taking(&[Timestamp, Text], 0)?, &call.constant_text(1)?)
    }),
    ("strptime", "(text, format)", |call| read(call, false)),
    ("try_strptime", "(text, format)", |call| read(call, true)),
];

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Plain(char),
    /// The letter after `%`, and whether zeros fill its number up.
    Field(char, bool),
}

fn pieces(call: &Call, format: &str) -> Result<Vec<Piece>> {
    let (mut all, mut characters) = (Vec::new(), format.chars().peekable());
    while let Some(character) = characters.next() {
        if character != '%' {
            all.push(Piece::Plain(character));
            continue;
        }
        match (characters.next_if_eq(&'-').is_none(), characters.next()) {
            (true, Some('%')) => all.push(Piece::Plain('%')),
            (true, Some('x')) => all.extend(pieces(call, "%Y-%m-%d")?),
            (true, Some('X' | 'T')) => all.extend(pieces(call, "%H:%M:%S")?),
            (true, Some('c')) => all.extend(pieces(call, "%x %X")?),
            (true, Some(letter)) if "aAbBfgGpuUVwWYz".contains(letter) => {
                all.push(Piece::Field(letter, true))
            }
            (is_filled, Some(letter)) if "dHIjmMSy".contains(letter) => {
                all.push(Piece::Field(letter, is_filled))
            }
            _ => return fail!("`{}` cannot read the format '{format}'", call.name),
        }
    }
    Ok(all)
}

/// The most digits that a field has.
fn width(letter: char) -> usize {
    match letter {
        'u' | 'w' => 1,
        'g' | 'j' => 3,
        'G' | 'Y' => 4,
        'f' => 6,
        _ => 2,
    }
}

fn write(call: &Call, args: Vec<Expr>, format: &str) -> Result<Expr> {
    let pieces = pieces(call, format)?;
    let function = Function::by_row(call.name, &Text, false, move |row| {
        let (at, mut text) = (civil(row.integer(0))?, String::new());
        let (day, month) =
            (DAYS[at.weekday().num_days_from_monday() as usize], MONTHS[at.month0() as usize]);
        for piece in &pieces {
            match *piece {
                Piece::Plain(character) => text.push(character),
                Piece::Field('a', _) => text += &day[..3],
                Piece::Field('A', _) => text += day,
                Piece::Field('b', _) => text += &month[..3],
                Piece::Field('B', _) => text += month,
                Piece::Field('p', _) => text += if at.hour() < 12 { "AM" } else { "PM" },
                Piece::Field('z', _) => text += "+00",
                Piece::Field(letter, is_filled) => {
                    let number = number_of(at, letter);
                    let width = if is_filled && number >= 0 { width(letter) } else { 0 };
                    write!(text, "{number:0width$}").ok();
                }
            }
        }
        Ok(text.into())
    });
    Ok(Expr::call(function, Text, args))
}

fn number_of(at: NaiveDateTime, letter: char) -> i64 {
    let week_from = |first| (at.ordinal0() + 7 - at.weekday().days_since(first)) / 7;
    i64::from(match letter {
        'Y' => return at.year().into(),
        'G' => return at.iso_week().year().into(),
        'y' => at.year().unsigned_abs() % 100,
        'm' => at.month(),
        'd' => at.day(),
        'j' => at.ordinal(),
        'u' => at.weekday().number_from_monday(),
        'w' => at.weekday().num_days_from_sunday(),
        'U' => week_from(Weekday::Sun),
        'W' => week_from(Weekday::Mon),
        'V' => at.iso_week().week(),
        'H' => at.hour(),
        'I' => at.hour12().1,
        'M' => at.minute(),
        'S' => at.second(),
        'g' => at.nanosecond() / 1_000_000,
        _ => at.nanosecond() / 1000,
    })
}

fn read(call: &Call, or_null: bool) -> Result<Expr> {
    let (args, format) = (call.taking(&[Text, Text], 0)?, call.constant_text(1)?);
    let pieces = pieces(call, &format)?;
    let has = |letters: &str| {
        pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Field(letter, _) if letters.contains(*letter)))
    };
    let ways = ["mdbB", "j", "U", "W", "GV"].into_iter().filter(|letters| has(letters));
    if ways.count() > 1 || (has("GV") && has("Yy")) {
        return fail!("`{}` finds the day given in two ways in '{format}'; keep one", call.name);
    }
    let kind = if has("z") { Instant } else { Timestamp };
    let function = Function::by_row(call.name, &kind, false, move |row| {
        match parse(row.text(0), &pieces) {
            None if or_null => refuse_named_dates(row.text(0)).map(|()| Value::Null),
            None => {
                fail!(
                    "`strptime` cannot read '{:.80}' as '{format}'; try_strptime gives null instead",
                    row.text(0)
                )
            }
            moment => Ok(moment.into()),
        }
    });
    Ok(Expr::call(function.failing(!or_null), kind, args))
}

/// What the format leaves out is taken from 1900-01-01 00:00.
fn parse(text: &str, pieces: &[Piece]) -> Option<i64> {
    let (mut rest, mut fields) = (Reader(text), Vec::new());
    rest.spaces();
    let mut is_after_space = false;
    for piece in pieces {
        let name = |rest: &mut Reader, names: &[&str], is_full: bool| {
            let place =
                names.iter().position(|name| rest.eat(if is_full { name } else { &name[..3] }));
            place.map(|place| place as i64 + 1)
        };
        let is_space = matches!(piece, Piece::Plain(character) if character.is_ascii_whitespace());
        match *piece {
            _ if is_space => (rest.spaces() || is_after_space).then_some(())?,
            Piece::Plain(character) => rest.0 = rest.0.strip_prefix(character)?,
            Piece::Field(letter, _) => fields.push(match letter {
                'a' | 'A' => ('a', name(&mut rest, &DAYS, letter == 'A')?),
                'b' | 'B' => ('m', name(&mut rest, &MONTHS, letter == 'B')?),
                'p' => ('p', name(&mut rest, &["AM", "PM"], true)? - 1),
                'z' => ('z', if rest.eat("Z") { 0 } else { rest.offset()? }),
                'f' | 'g' => ('f', rest.fraction(width(letter))?),
                'y' => {
                    ('Y', rest.number(2).map(|year| year + if year < 69 { 2000 } else { 1900 })?)
                }
                'I' => ('H', rest.number(2).filter(|hour| (1..=12).contains(hour))?),
                _ => (letter, rest.number(width(letter))?),
            }),
        }
        is_after_space = is_space;
    }
    rest.spaces();
    let get = |letter| fields.iter().rfind(|(known, _)| *known == letter).map(|(_, value)| *value);
    let below = |letter, limit| Some(get(letter).unwrap_or(0)).filter(|value| *value < limit);
    let hour = match get('p') {
        Some(half) => below('H', 13)? % 12 + 12 * half,
        None => below('H', 24)?,
    };
    let time =
        hour * HOUR + below('M', 60)? * MINUTE + below('S', 60)? * SECOND + get('f').unwrap_or(0);
    rest.0.is_empty().then_some(midnight(date_of(&get)?) + time - get('z').unwrap_or(0))
}

fn date_of(get: &dyn Fn(char) -> Option<i64>) -> Option<NaiveDate> {
    let or = |letter, default| get(letter).unwrap_or(default);
    let year = or('Y', 1900) as i32;
    if or('w', 0) > 6 || !(1..=7).contains(&or('u', 1)) || or('U', 0).max(or('W', 0)) > 53 {
        return None;
    }
    if get('G').or(get('V')).is_some() {
        let first = NaiveDate::from_isoywd_opt(or('G', 1900) as i32, 1, Weekday::Mon)?;
        let week = Some(or('V', 1)).filter(|week| (1..=53).contains(week))?;
        return Some(first + Days::new(((week - 1) * 7 + or('u', 1) - 1) as u64));
    }
    let first_day = [('U', Weekday::Sun), ('W', Weekday::Mon)]
        .into_iter()
        .find_map(|(letter, day)| Some((get(letter)?, day)));
    if let Some((week, first_day)) = first_day {
        let day =
            get('w').map_or(Ok(first_day), |day| Weekday::try_from((day as u8 + 6) % 7)).ok()?;
        let first = NaiveDate::from_weekday_of_month_opt(year, 1, first_day, 1)? - Days::new(7);
        return Some(first + Days::new(week as u64 * 7 + u64::from(day.days_since(first_day))));
    }
    match get('j') {
        Some(day) => NaiveDate::from_yo_opt(year, day as u32),
        None => NaiveDate::from_ymd_opt(year, or('m', 1) as u32, or('d', 1) as u32),
    }
}
