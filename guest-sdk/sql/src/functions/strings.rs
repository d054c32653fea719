//! Functions of text. A place or a length counts characters, from 1.

use unicode_segmentation::UnicodeSegmentation;

use super::call::Row;
use super::cast::cast;
use super::{Call, Entry};
use crate::data::Value;
use crate::failure::{Result, fail};
use crate::plan::{Expr, Function};
use crate::types::Type::{Boolean, Integer, Text};

const ONE: &str = "a text";
const TWO: &str = "(text, part)";
const TRIM: &str = "(text[, characters])";
const PAD: &str = "(text, length, filler)";

pub const ALL: &[Entry<Expr>] = &[
    ("length len char_length character_length", ONE, |call| {
        call.rows(texts(call, 1)?, Integer, |row| count(row.text(0)).into())
    }),
    ("lower lcase", ONE, |call| {
        call.rows(texts(call, 1)?, Text, |row| {
            String::from_iter(row.text(0).chars().map(lower)).into()
        })
    }),
    ("upper ucase", ONE, |call| {
        call.rows(texts(call, 1)?, Text, |row| {
            String::from_iter(row.text(0).chars().map(upper)).into()
        })
    }),
    ("trim", TRIM, |call| trim(call, true, true)),
    ("ltrim", TRIM, |call| trim(call, true, false)),
    ("rtrim", TRIM, |call| trim(call, false, true)),
    ("lpad", PAD, |call| pad(call, |text, filler| filler + text)),
    ("rpad", PAD, |call| pad(call, |text, filler| text.to_string() + &filler)),
    ("left", "(text, length)", |call| {
        call.rows(call.taking(&[Text, Integer], 0)?, Text, |row| {
            let (text, length) = (row.text(0), row.integer(1));
            between(text, 0, if length < 0 { count(text) + length } else { length }).into()
        })
    }),
    ("right", "(text, length)", |call| {
        call.rows(call.taking(&[Text, Integer], 0)?, Text, |row| {
            let (text, length) = (row.text(0), row.integer(1));
            let from = if length < 0 { length.saturating_neg() } else { count(text) - length };
            between(text, from, i64::MAX).into()
        })
    }),
    ("substr substring", "(text, start[, length])", |call| {
        call.rows(call.taking(&[Text, Integer, Integer], 1)?, Text, |row| substr(row).into())
    }),
    ("split_part", "(text, separator, place)", |call| {
        call.rows(call.taking(&[Text, Text, Integer], 0)?, Text, |row| split_part(row).into())
    }),
    ("strpos instr position", TWO, |call| {
        call.rows(texts(call, 2)?, Integer, |row| {
            row.text(0).find(row.text(1)).map_or(0, |at| count(&row.text(0)[..at]) + 1).into()
        })
    }),
    ("contains", TWO, |call| test(call, |text, part| text.contains(part))),
    ("starts_with prefix", TWO, |call| test(call, |text, part| text.starts_with(part))),
    ("ends_with suffix", TWO, |call| test(call, |text, part| text.ends_with(part))),
    ("replace", "(text, old, new)", |call| {
        call.rows(texts(call, 3)?, Text, |row| match row.text(1) {
            "" => row.get(0),
            old => row.text(0).replace(old, row.text(2)).into(),
        })
    }),
    ("translate", "(text, old characters, new characters)", |call| {
        call.rows(texts(call, 3)?, Text, |row| {
            let translated = row.text(0).chars().filter_map(|character| {
                let place = row.text(1).chars().position(|old| old == character);
                place.map_or(Some(character), |place| row.text(2).chars().nth(place))
            });
            String::from_iter(translated).into()
        })
    }),
    ("reverse", ONE, |call| {
        call.rows(texts(call, 1)?, Text, |row| match row.text(0) {
            text if text.is_ascii() => String::from_iter(text.chars().rev()).into(),
            text => String::from_iter(text.graphemes(true).rev()).into(),
        })
    }),
    ("repeat", "(text, count)", |call| {
        call.checked_rows(call.taking(&[Text, Integer], 0)?, Text, |row| {
            Ok(row.text(0).repeat(size(row.integer(1))).into())
        })
    }),
    ("ascii", ONE, |call| {
        let first = |text: &str| text.chars().next().map_or(0, |first| i64::from(u32::from(first)));
        call.rows(texts(call, 1)?, Integer, move |row| first(row.text(0)).into())
    }),
    ("chr", "an integer", |call| {
        call.checked_rows(call.taking(&[Integer], 0)?, Text, |row| {
            match row.integer(0).try_into().ok().and_then(char::from_u32) {
                Some(character) => Ok(character.to_string().into()),
                None => fail!("`chr` knows no character {}", row.integer(0)),
            }
        })
    }),
    ("||", "two values", |call| {
        call.rows(as_texts(call, 2)?, Text, |row| [row.text(0), row.text(1)].concat().into())
    }),
    ("concat", "one value or more", |call| {
        joined(call, [vec![Expr::constant(Text, "")], as_texts(call, 1)?].concat())
    }),
    ("concat_ws", "(separator, value, …)", |call| joined(call, as_texts(call, 2)?)),
];

fn texts(call: &Call, count: usize) -> Result<Vec<Expr>> {
    call.taking(&vec![Text; count], 0)
}

fn as_texts(call: &Call, least: usize) -> Result<Vec<Expr>> {
    if call.args.len() < least {
        return call.refuse();
    }
    call.args.iter().map(|arg| cast(arg.clone(), &Text)).collect()
}

fn test(call: &Call, holds: fn(&str, &str) -> bool) -> Result<Expr> {
    call.rows(texts(call, 2)?, Boolean, move |row| holds(row.text(0), row.text(1)).into())
}

/// The first argument goes between the others, of which nulls are left out.
fn joined(call: &Call, args: Vec<Expr>) -> Result<Expr> {
    let function = Function::by_row(call.name, &Text, true, |row| {
        let present = (1..row.count()).filter(|&index| !row.get(index).is_null());
        let parts = Vec::from_iter(present.map(|index| row.text(index)));
        Ok((!row.get(0).is_null()).then(|| parts.join(row.text(0))).into())
    });
    Ok(Expr::call(function, Text, args))
}

/// One character for one, so that a length never changes.
pub fn lower(character: char) -> char {
    character.to_lowercase().next().filter(|_| !is_newly_paired(character)).unwrap_or(character)
}

/// The letters that got their other case after Unicode 15.1, by which DuckDB goes.
fn is_newly_paired(character: char) -> bool {
    matches!(u32::from(character), 0x19b | 0x264 | 0x1c89 | 0x1c8a | 0xa7cb..=0xa7cf | 0xa7d2..=0xa7d5 | 0xa7da..=0xa7dc | 0x10d50..=0x10d85 | 0x16ea0..=0x16ed3)
}

fn upper(character: char) -> char {
    let shifted = |by| char::from_u32(u32::from(character) + by).unwrap_or(character);
    let mut full = character.to_uppercase();
    match (character, full.len()) {
        _ if is_newly_paired(character) => character,
        (_, 1) => full.next().unwrap_or(character),
        ('ß', _) => 'ẞ',
        // Greek letters with an iota below, whose capitals have it beside.
        ('ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ', _) => shifted(8),
        ('ᾳ' | 'ῃ' | 'ῳ', _) => shifted(9),
        _ => character,
    }
}

fn count(text: &str) -> i64 {
    text.chars().count() as i64
}

fn size(count: i64) -> usize {
    count.max(0).try_into().unwrap_or(usize::MAX)
}

/// Of places that count from 0.
fn between(text: &str, from: i64, to: i64) -> &str {
    let offset =
        |place| text.char_indices().nth(size(place)).map_or(text.len(), |(offset, _)| offset);
    &text[offset(from)..offset(to)]
}

/// A negative start counts from the end, and a negative length goes back from the start.
fn substr<'a>(row: &Row<'a>) -> &'a str {
    let (text, start) = (row.text(0), row.integer(1));
    let from = if start < 0 { count(text) + start } else { start - 1 };
    let to = if row.count() == 3 { from.saturating_add(row.integer(2)) } else { i64::MAX };
    between(text, from.min(to), from.max(to))
}

/// A negative place counts from the end, and no separator splits into characters.
fn split_part<'a>(row: &Row<'a>) -> &'a str {
    let (text, separator, place) = (row.text(0), row.text(1), row.integer(2));
    let parts = text.split(separator).filter(|part| !separator.is_empty() || !part.is_empty());
    let place = if place < 0 { parts.clone().count() as i64 + place } else { place - 1 };
    usize::try_from(place).ok().and_then(|place| parts.clone().nth(place)).unwrap_or("")
}

fn trim(call: &Call, at_start: bool, at_end: bool) -> Result<Expr> {
    call.rows(call.taking(&[Text, Text], 1)?, Text, move |row| {
        let is_cut = |one: char| match row.count() {
            // Spaces of any width, but no tab or line end.
            1 => {
                one.is_whitespace() && !one.is_control() && !matches!(one, '\u{2028}' | '\u{2029}')
            }
            _ => row.text(1).contains(one),
        };
        let text = if at_start { row.text(0).trim_start_matches(is_cut) } else { row.text(0) };
        Value::from(if at_end { text.trim_end_matches(is_cut) } else { text })
    })
}

fn pad(call: &Call, join: fn(&str, String) -> String) -> Result<Expr> {
    call.checked_rows(call.taking(&[Text, Integer, Text], 0)?, Text, move |row| {
        let (text, filler) = (between(row.text(0), 0, row.integer(1)), row.text(2));
        let missing = size(row.integer(1).saturating_sub(count(text)));
        if missing > 0 && filler.is_empty() {
            return fail!("a text cannot be padded with an empty one");
        }
        Ok(join(text, filler.chars().cycle().take(missing).collect()).into())
    })
}
