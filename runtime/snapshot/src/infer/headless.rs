//! Whether a first row of words is a header, or the first row of a file that has none.

use std::collections::HashSet;

use super::shape::{is_value, is_year};
use crate::Source;
use crate::read::{Records, Row};

pub const SAMPLE_ROWS: usize = 1000;

/// Words that name columns, and that few values are or end in.
const NAMING_WORDS: &str = "account address answer arm author brand category city class code color \
    colour column comment comments company condition content country county customer date department \
    description email employee field firstname gender genre group id item key kind label language \
    lastname level location mail manager message name names note notes number owner participant \
    patient phone place product question reason region respondent response result role school sex \
    site source species state status street subject surname tag team term text time title topic town \
    treatment type unit url user username value variable word year \
    vorname nachname stadt ort land gruppe nom prénom ville pays nombre apellido ciudad país nome \
    naam 姓名 名前 名称 имя";

pub fn is_naming_word(word: &str) -> bool {
    NAMING_WORDS.split_whitespace().any(|known| known == word)
}

/// What a value looks like, apart from its very letters.
#[derive(PartialEq)]
struct Look {
    address: bool,
    digits: bool,
    capital: bool,
    small_letters: bool,
    underscore: bool,
}

impl Look {
    fn of(text: &str) -> Self {
        let is_mail = text.split_once('@').is_some_and(|(_, host)| host.contains('.'));
        Self {
            address: is_mail || text.contains("://"),
            digits: text.contains(|c: char| c.is_ascii_digit()),
            capital: text.starts_with(char::is_uppercase),
            small_letters: text.contains(char::is_lowercase),
            underscore: text.contains('_'),
        }
    }
}

/// What one cell of the first row is, going by the cells below it.
#[derive(PartialEq)]
enum Vote {
    /// No header is an address.
    SurelyData,
    /// Above 0 for a name, and below for a value.
    Weight(i32),
    /// Like those below, and not written as programs write names.
    Alike,
}

fn vote(cell: &str, below: &[&str], source: &Source) -> Vote {
    let most = |holds: &dyn Fn(&str) -> bool| {
        below.iter().filter(|text| holds(text)).count() * 2 > below.len()
    };
    let (look, lower) = (Look::of(cell), cell.to_lowercase());
    let last_word = lower.rsplit([' ', '_', '-', '.']).next().unwrap_or_default();

    let distinct: HashSet<_> = below.iter().copied().collect();
    let is_alike = below.iter().any(|text| Look::of(text) == look);
    Vote::Weight(match cell {
        _ if look.address && (below.is_empty() || most(&|text| Look::of(text).address)) => {
            return Vote::SurelyData;
        }
        _ if below.is_empty() => 0,
        "" => -1,
        _ if source.looks_null(cell) || source.is_null(cell) => -1,
        _ if is_year(cell) => {
            if most(&is_year) {
                -2
            } else {
                1
            }
        }
        _ if !most(&|text| !is_value(text)) => 4,
        _ if is_naming_word(&lower) => 4,
        _ if distinct.contains(cell) => -2,
        _ if is_naming_word(last_word)
            && !most(&|text| text.to_lowercase().ends_with(last_word)) =>
        {
            2
        }
        _ if !is_alike => 1,
        // Codes and times.
        _ if cell.matches(|c: char| c.is_ascii_digit()).count() > 1 => -2,
        // Its values repeat, and it is none of them.
        _ if below.len() >= 6 && distinct.len() * 2 <= below.len() => 1,
        _ if look.capital || cell.contains(' ') => return Vote::Alike,
        _ => 0,
    })
}

fn votes(top: &Records, source: &Source) -> Vec<Vote> {
    let Some(first) = top.rows().next() else { return Vec::new() };
    // Joined files repeat their header, but never at once, and in one column it would be a value.
    let is_repeat = |row: &Row| row.texts().eq(first.texts());
    let may_repeat = first.width() > 1 && !top.rows().nth(1).is_some_and(|row| is_repeat(&row));
    let rest = top.rows().skip(1).take(SAMPLE_ROWS).filter(|row| !(may_repeat && is_repeat(row)));
    let votes = first.texts().enumerate().map(|(index, cell)| {
        let below = rest.clone().map(|row| row.cell(index).text);
        let below = below.filter(|text| !source.is_null(text) && !source.looks_null(text));
        // pandas leaves the name of its index empty.
        if index == 0 && cell.is_empty() {
            return Vote::Weight(1);
        }
        vote(cell, &below.collect::<Vec<_>>(), source)
    });
    votes.collect()
}

fn sum(votes: &[Vote]) -> i32 {
    votes.iter().map(|vote| if let Vote::Weight(weight) = vote { *weight } else { 0 }).sum()
}

/// Below 0 if the words of the first row have more marks of data than of a header.
pub fn weight_as_a_header(top: &Records, source: &Source) -> i32 {
    let cells = top.rows().take(1).flat_map(Row::texts).zip(votes(top, source));
    sum(&Vec::from_iter(cells.filter(|(cell, _)| !cell.is_empty()).map(|(_, vote)| vote)))
}

pub fn first_row_is_like_the_rest(top: &Records, source: &Source) -> bool {
    let votes = votes(top, source);
    let sum = sum(&votes);
    votes.contains(&Vote::SurelyData) || sum < 0 || sum == 0 && votes.contains(&Vote::Alike)
}
