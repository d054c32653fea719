//! Finds the numbers that were typed and do not look it: in English words, as a date, or as a unit.

use super::dates;
use super::tokens::{Kind, Tokens};
use super::typed::among;

const SMALL: &str = "zero one two three four five six seven eight nine ten";
const LARGE: &str = "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen \
    twenty thirty forty fifty sixty seventy eighty ninety dozen hundred thousand million billion trillion";
const FACTORS: &str = "doubled tripled trebled quadrupled halved";
/// A small number is a way of speaking, as in "two arms", until one of these follows.
const MEASURES: &str = "percent percentage pct fold times thirds quarters fifths tenths";

/// As in "in 1950 children", where a plural with an `s` is no year to begin with.
const COUNTED: &str = "children people men women more fewer less extra additional of out";

/// Each amount in words, in lower case, with its offset.
pub fn in_words(tokens: &Tokens) -> impl Iterator<Item = (usize, String)> {
    (0..tokens.0.len()).filter_map(|index| {
        let word = tokens.text(index, 0).to_lowercase();
        let is_in_a_name =
            [-1, 1].into_iter().any(|side| matches!(tokens.text(index, side), "_" | "/"));
        // As in `3 million` or `per thousand`.
        let is_a_unit = tokens.is(index, -2, Kind::Digits)
            || tokens.is_citation(index, -2)
            || tokens.text(index, -2) == "per";
        let measure = tokens.text(index, 2);
        let is_joined = tokens.is(index, 1, Kind::Space) || tokens.text(index, 1) == "-";
        let amount = match word.strip_suffix("fold") {
            _ if is_in_a_name => return None,
            Some(stem) if among(SMALL, stem) || among(LARGE, stem) => word,
            _ if among(FACTORS, &word) || (among(LARGE, &word) && !is_a_unit) => word,
            _ if !among(SMALL, &word) || !is_joined => return None,
            _ if among(MEASURES, measure) => format!("{word} {measure}"),
            _ if (measure, tokens.text(index, 4)) == ("per", "cent") => format!("{word} per cent"),
            _ => return None,
        };
        Some((tokens.0[index].at, amount))
    })
}

/// As in "in March 12 customers left": a day would come after "on".
pub fn as_dates(tokens: &Tokens) -> impl Iterator<Item = (usize, &str)> {
    (0..tokens.0.len()).filter_map(|index| {
        let is_a_day = tokens.is(index, 0, Kind::Digits) && tokens.text(index, 0).len() <= 2;
        let is_a_count = is_a_day
            && among("in In during During", tokens.text(index, -4))
            && dates::end(tokens, index - 2) == Some(index + 1)
            && tokens.is(index, 1, Kind::Space)
            && tokens.is(index, 2, Kind::Letters);
        let is_a_large_count = among("in In", tokens.text(index, -2))
            && dates::end(tokens, index - 2) == Some(index + 1)
            && among(COUNTED, tokens.following(index));
        (is_a_count || is_a_large_count).then(|| (tokens.0[index].at, tokens.text(index, 0)))
    })
}

/// The offsets of the citations after which a percent sign, or that word, was typed.
pub fn percentages(tokens: &Tokens) -> impl Iterator<Item = usize> {
    let is_one = |&index: &usize| {
        tokens.is_citation(index, 0)
            && (tokens.is_percentage(index) || tokens.following(index) == "percentage")
    };
    (0..tokens.0.len()).filter(is_one).map(|index| tokens.0[index].at)
}

/// The offsets of the citations after which stars were typed, as a p-value would earn them.
pub fn stars(tokens: &Tokens) -> impl Iterator<Item = usize> {
    let has_some = |&index: &usize| {
        let is_a_star = |by| among("* ∗", tokens.text(index, by));
        tokens.is_citation(index, 0)
            && (is_a_star(1) && !tokens.is_citation(index, 2) || is_a_star(2) && is_a_star(3))
    };
    (0..tokens.0.len()).filter(has_some).map(|index| tokens.0[index].at)
}
