//! Finds the numbers that were typed.

use std::collections::BTreeSet;

use super::dates;
use super::tokens::{Kind, Tokens, is_dash};
use crate::decimal::Decimal;
use crate::format::is_currency;
use crate::words::clip;

/// Letters that make an amount of the digits after them, and not a name.
const AMOUNTS: &str = "x X USD EUR GBP JPY CHF CAD AUD CNY INR BRL MXN SEK NOK DKK PLN Rs kr";
/// Words that multiply the number before them.
const MAGNITUDES: &str = "k K M B e E x bn hundred thousand million billion trillion";
/// No name has more tokens than this.
const LONGEST_NAME: usize = 64;

pub struct Typed {
    pub at: usize,
    /// The places of its first and its last token.
    pub first: usize,
    pub last: usize,
    /// As it stands, for messages.
    pub shown: String,
    pub digits: String,
    pub negative: bool,
    pub percentage: bool,
    /// Such as `million`, or empty.
    pub magnitude: String,
    /// Whether it reads as the level of an interval.
    pub is_level: bool,
}

impl Typed {
    /// `None` in another script, or with separators that are not those of thousands.
    pub fn value(&self) -> Option<Decimal> {
        let (whole, fraction) = self.digits.split_once('.').unwrap_or((&self.digits, ""));
        let sound = whole.split(',').skip(1).all(|group| group.len() == 3)
            && (whole.len() <= 1 || !whole.starts_with('0'));
        let sign = if self.negative { "-" } else { "" };
        Decimal::parse(&format!("{sign}{}.{fraction}", whole.replace(',', ""))).filter(|_| sound)
    }
}

pub fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// Every number but those in dates, addresses, identifiers and the `names` on the record.
pub fn numbers(tokens: &Tokens, names: &BTreeSet<&str>) -> Vec<Typed> {
    let (mut found, mut index) = (Vec::new(), 0);
    while index < tokens.0.len() {
        let passed = address(tokens, index)
            .or_else(|| dates::end(tokens, index))
            .or_else(|| name(tokens, index, names));
        index = match passed {
            Some(end) => end,
            None if tokens.is(index, 0, Kind::Digits) => {
                let mut last = index;
                while tokens.continues(last, 1) {
                    last += 2;
                }
                if !is_identifier(tokens, index, last) {
                    found.push(typed(tokens, index, last));
                }
                last + 1
            }
            None => index + 1,
        };
    }
    found
}

fn address(tokens: &Tokens, start: usize) -> Option<usize> {
    let opens = matches!(tokens.text(start, 0), "http" | "https")
        && [1, 2, 3].map(|by| tokens.text(start, by)) == [":", "/", "/"];
    let within = |&at: &usize| !tokens.is(at, 0, Kind::Space) && tokens.text(at, 0).is_ascii();
    opens.then(|| start + (start..tokens.0.len()).take_while(within).count())
}

fn name(tokens: &Tokens, start: usize, names: &BTreeSet<&str>) -> Option<usize> {
    let part = |at: usize| tokens.0[at].text.chars().all(super::syntax::is_name);
    if start > 0 && part(start - 1) {
        return None;
    }
    let end = start + (start..tokens.0.len()).take(LONGEST_NAME).take_while(|&at| part(at)).count();
    let known = end > start && names.contains(tokens.joined(start..end).as_str());
    (known && !tokens.is_percentage(end - 1) && !tokens.continues(end - 1, 1)).then_some(end)
}

/// As in `Q3`, `baseline-2`, `R²` or `v1.2`.
fn is_identifier(tokens: &Tokens, first: usize, last: usize) -> bool {
    let stem = if matches!(tokens.text(first, -1), "-" | "_") { -2 } else { -1 };
    let plain = |c: char| matches!(c, '0'..='9' | '²' | '³' | '₀'..='₉');
    tokens.is(first, stem, Kind::Letters)
        && !among(AMOUNTS, tokens.text(first, stem))
        && (first == last || tokens.text(first, stem) == "v")
        && tokens.text(first, 0).chars().all(plain)
        && !tokens.is_percentage(last)
}

fn typed(tokens: &Tokens, first: usize, last: usize) -> Typed {
    let pointed = tokens.text(first, -1) == "." && !tokens.is(first, -2, Kind::Letters);
    let first = first - usize::from(pointed);
    let (negative, percentage) = (is_negated(tokens, first), tokens.is_percentage(last));
    let digits = tokens.joined(first..last + 1);
    let magnitude = Some(tokens.following(last)).filter(|word| among(MAGNITUDES, word));
    let currency = Some(tokens.text(first, -1)).filter(|sign| sign.starts_with(is_currency));
    let shown = [
        if negative { "-" } else { "" },
        currency.unwrap_or_default(),
        &clip(&digits, 40),
        if percentage { "%" } else { "" },
    ];
    let level = |by| among("CI confidence credible interval intervals", tokens.text(last, by));
    Typed {
        at: tokens.0[first].at,
        first,
        last,
        shown: shown.concat(),
        digits,
        negative,
        percentage,
        magnitude: magnitude.unwrap_or_default().into(),
        is_level: percentage && (2..5).any(level),
    }
}

/// A dash that joins two things, as in a range, is no minus.
fn is_negated(tokens: &Tokens, index: usize) -> bool {
    let sign = if tokens.text(index, -1).starts_with(is_currency) { -2 } else { -1 };
    let joins = tokens.is(index, sign - 1, Kind::Digits)
        || tokens.is_citation(index, sign - 1)
        || tokens.text(index, sign - 1) == "%"
        || (tokens.is(index, sign - 1, Kind::Letters) && tokens.text(index, sign) != "−");
    tokens.text(index, sign).starts_with(is_dash) && !joins
}

/// Where something typed changes the number that a citation gives, and how.
pub fn alterations(tokens: &Tokens) -> impl Iterator<Item = (usize, &'static str)> {
    (0..tokens.0.len()).filter(|&index| tokens.is_citation(index, 0)).filter_map(|index| {
        let digits = |by| tokens.is(index, by, Kind::Digits);
        let pointed = tokens.text(index, -1) == "." && !tokens.is(index, -2, Kind::Letters);
        let exponent = matches!(tokens.text(index, 1), "e" | "E")
            && (digits(2) || digits(3) || tokens.is_citation(index, 2));
        let joined = tokens.is_citation(index, 1)
            || (tokens.text(index, 1) == "," && tokens.is_citation(index, 2));
        let glued = [-1, 1].into_iter().any(|side| digits(side) || tokens.continues(index, side));
        let problem = if glued || pointed || exponent || joined {
            "what is typed against this citation makes another number of it; put a space between"
        } else if is_negated(tokens, index) {
            "a typed minus changes this citation, which brings its own sign"
        } else {
            return None;
        };
        Some((tokens.0[index].at, problem))
    })
}
