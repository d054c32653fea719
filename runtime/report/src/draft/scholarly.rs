//! The numbers of a paper's prose that are no results: years, periods, and the marks of its parts.

use super::dates::is_plural;
use super::tokens::{Kind, Tokens, is_dash};
use super::typed::{Typed, among};

/// After these, a number is an amount.
const MEASURING: &str = "of by was is are were be at about around nearly almost only just over under \
    some approximately roughly reached equals averaged totalled totaled has had have with all than to \
    n mean median total sum count estimate effect average rose fell gained lost earned = ≈ : ± + < >";
/// These come before "of" and a year.
const TIMES: &str = "as end start beginning middle half class cohort census wave spring summer autumn fall winter act";
/// What a year describes, and does not count.
const OF_A_YEAR: &str = "earnings incomes income wages prices levels values rates census analysis crisis figures results \
    estimates survey wave cohort data sample study paper report reform recession election season baseline edition law";
/// After these, a number has counted nothing.
const GOING_ON: &str = ". , ; : ) and or to through onwards onward when the a we";
/// They head a count, as in `Control (2014)`.
const GROUPS: &str =
    "treated untreated treatment control controls men women male female group arm sample yes no";
const PERIODS: &str = "second minute hour day night week month quarter year";
const PARTS: &str = "column col model specification equation eq panel table figure fig section chapter \
    appendix footnote note hypothesis theorem assumption proposition page p pp vol volume";
/// In tokens. Without a bound, a text of nothing but numbers would be read once for each of them.
const LONGEST_LIST: usize = 48;
const THRESHOLDS: &str = "0.1 0.10 0.05 0.01 0.001 .1 .10 .05 .01 .001";

/// The place of the token before `at`, or before the space there.
fn before(tokens: &Tokens, at: usize) -> Option<usize> {
    at.checked_sub(if tokens.is(at, -1, Kind::Space) { 2 } else { 1 })
}

/// What comes before `at`, the nearest first, without spaces.
fn back(tokens: &Tokens, at: usize) -> impl Iterator<Item = &str> {
    std::iter::successors(before(tokens, at), |at| before(tokens, *at)).map(|at| tokens.text(at, 0))
}

fn is_small(text: &str) -> bool {
    text.len() <= 2 && text.parse::<u8>().is_ok()
}

fn is_year(text: &str) -> bool {
    text.len() == 4 && text.parse().is_ok_and(|year: u32| (1900..2100).contains(&year))
}

/// Whether the number, which is not in a formula, is one of these.
pub fn passes(tokens: &Tokens, number: &Typed) -> bool {
    let is_bare = number.shown == number.digits && number.magnitude.is_empty();
    is_bare
        && [is_a_year, is_a_period, is_a_part, is_a_mark, is_of_a_journal]
            .iter()
            .any(|is| is(tokens, number))
}

fn is_a_year(tokens: &Tokens, Typed { first, last, digits, .. }: &Typed) -> bool {
    let mut earlier = back(tokens, *first).map(str::to_lowercase);
    let [one, two] = [earlier.next(), earlier.next()].map(Option::unwrap_or_default);
    let author = back(tokens, *first).nth(1).unwrap_or_default();
    let is_a_name = |word: &str| {
        let lower = word.to_lowercase();
        word.starts_with(char::is_uppercase) && !among(MEASURING, &lower) && !among(GROUPS, &lower)
    };
    // After an initial, or `et al.`
    let is_short = earlier.next().is_some_and(|word| word == "al" || word.chars().count() == 1);
    let is_author = is_a_name(author) || author == "." && is_short;
    let is_closed = matches!(tokens.text(*last, 1), ")" | "," | ";" | ":" | "a" | "b");
    let is_old =
        digits.len() == 4 && digits.parse().is_ok_and(|year: u32| (1600..1900).contains(&year));
    let next = tokens.following(*last);
    let ends = next.is_empty() || among(GOING_ON, next);
    let is_listed = among("and or , to", next) && (3..=4).any(|by| is_year(tokens.text(*last, by)));
    let fits = ends || among(OF_A_YEAR, next);
    match one.as_str() {
        _ if is_old => matches!(one.as_str(), "(" | ",") && is_author && is_closed,
        _ if !is_year(digits) => false,
        "(" => is_author && is_closed,
        "constant" | "real" => among("dollars prices", next),
        "in" if next == "dollars" => among("are is measured expressed reported earnings , (", &two),
        "of" => among(TIMES, &two) && fits,
        "to" => (is_year(&two) || two == "prior") && fits,
        _ if among(MEASURING, &one) => false,
        _ if tokens.text(*last, 1) == "s" || among(OF_A_YEAR, next) || is_listed => true,
        "," | "and" | "or" if is_year(&two) => ends,
        "," => is_author && is_closed,
        "." => two == "al" && is_closed,
        "from" | "for" | "through" | "between" => ends,
        _ => is_closed && back(tokens, *first).next().is_some_and(is_a_name),
    }
}

/// As in `7-day`.
fn is_a_period(tokens: &Tokens, Typed { last, digits, .. }: &Typed) -> bool {
    digits.len() <= 3
        && digits.parse::<u32>().is_ok()
        && tokens.text(*last, 1).starts_with(is_dash)
        && among(PERIODS, tokens.text(*last, 2))
}

/// As in `column (1)`, `columns (2) to (4)`, `Section 3.2`, `Appendix A.2` and `pp. 604–620`.
fn is_a_part(tokens: &Tokens, Typed { first, last, digits, .. }: &Typed) -> bool {
    if let [".", letter, word] = Vec::from_iter(back(tokens, *first).take(3))[..]
        && letter.len() == 1
        && letter.starts_with(char::is_uppercase)
    {
        return among(PARTS, &word.to_lowercase()) && digits.split('.').all(is_small);
    }
    let is_listed = |text: &&str| {
        text.parse::<u32>().is_ok()
            || among("( ) , . and to through", text)
            || text.starts_with(is_dash)
    };
    let between = Vec::from_iter(back(tokens, *first).take(LONGEST_LIST).take_while(is_listed));
    let word = back(tokens, *first).nth(between.len()).unwrap_or_default().to_lowercase();
    let is_bracketed = (tokens.text(*first, -1), tokens.text(*last, 1)) == ("(", ")");
    let is_short = among("col eq fig p pp vol", &word);
    let is_first = match between[..] {
        [] => !is_short,
        ["."] | ["(", "."] => is_short,
        ["("] => is_bracketed && word != "p",
        _ => false,
    };
    let is_several = word == "pp" || word.strip_suffix('s').is_some_and(|one| among(PARTS, one));
    let is_later = is_several
        && between.iter().any(|it| it.parse::<u32>().is_ok())
        && (is_bracketed || !is_plural(tokens, *last));
    let fits = match word.trim_end_matches('s') {
        "page" | "p" | "pp" | "vol" | "volume" => digits.parse::<u16>().is_ok(),
        "section" | "table" | "figure" | "equation" | "appendix" => {
            !digits.starts_with('0') && digits.split('.').all(is_small)
        }
        _ => is_small(digits),
    };
    fits && (is_later || is_first && (is_several || among(PARTS, &word)))
}

/// A footnote's raised number, a reference such as `[3]`, or a column's head.
fn is_a_mark(tokens: &Tokens, Typed { first, last, digits, .. }: &Typed) -> bool {
    let is_raised = digits.chars().count() <= 2 && digits.chars().all(|c| "⁰¹²³⁴⁵⁶⁷⁸⁹".contains(c));
    let round = (tokens.text(*first, -1), tokens.text(*last, 1));
    let follows_a_word =
        tokens.is(*first, -1, Kind::Letters) || *first == 0 || ".,;:)”\"".contains(round.0);
    is_raised && follows_a_word
        || is_small(digits) && (round == ("[", "]") || round == ("(", ")") && tokens.0.len() == 3)
}

/// As in `Review 76(4), 604–620`.
fn is_of_a_journal(tokens: &Tokens, Typed { first, .. }: &Typed) -> bool {
    (first.saturating_sub(8)..=*first).any(|start| {
        let shape = tokens.0[start..].iter().take(9).map(|token| match token.kind {
            Kind::Digits => "9",
            Kind::Space => " ",
            _ if token.text.starts_with(is_dash) => "-",
            _ => token.text.as_str(),
        });
        matches!(String::from_iter(shape).as_str(), "9(9), 9-9" | "9(9): 9-9")
    })
}

/// What stands before a `p <`, if that comes before the number.
fn before_p<'t>(tokens: &'t Tokens, number: &Typed) -> Option<Vec<&'t str>> {
    let earlier = Vec::from_iter(back(tokens, number.first).take(4));
    matches!(earlier[..], ["<" | "≤" | "=" | ">", "p" | "P", ..]).then(|| earlier[2..].into())
}

/// As in `* p<0.05`, which below a table only explains its stars.
pub fn is_a_legend(tokens: &Tokens, number: &Typed) -> bool {
    among(THRESHOLDS, &number.shown)
        && before_p(tokens, number).is_some_and(|it| {
            matches!(it[..], [] | ["*" | "†" | "+" | "∗", ..] | [":", "Note" | "Notes"])
        })
}

/// Whether a legend gives its stars the level that they have among `levels`, if there are any.
pub fn agrees(tokens: &Tokens, number: &Typed, levels: &[f64]) -> bool {
    let stars = back(tokens, number.first).skip(2).take_while(|it| among("* ∗", it)).count();
    // A first star may have been read as the mark of a list.
    levels.is_empty() || levels.get(stars.saturating_sub(1)) == number.digits.parse().ok().as_ref()
}

/// As in `significant (p<0.05)`, which is a result even if the spec has that level.
pub fn is_a_verdict(tokens: &Tokens, number: &Typed) -> bool {
    before_p(tokens, number).is_some_and(|it| it.first() == Some(&"("))
}

/// In a formula: as in `1 - p` and `2n`.
pub fn is_structure(tokens: &Tokens, number: &Typed) -> bool {
    let is_a_value = back(tokens, number.first).next().is_some_and(|it| among("= ≈ < > ≤ ≥", it))
        && !tokens.following(number.last).starts_with(char::is_alphabetic);
    !number.percentage && (among("0 1", &number.digits) || number.digits == "2" && !is_a_value)
}
