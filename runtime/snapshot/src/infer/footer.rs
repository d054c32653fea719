//! What people put below a table: notes, and a row of totals. A row is taken for one of these only
//! where it could not be data; the rest is left to be refused.

use super::evidence::Evidence;
use super::shape::{Edge, is_value, number_in};
use crate::Source;
use crate::cell::mentions_total;

/// So many last rows are looked at.
pub const TAIL_ROWS: usize = 32;

const OPENINGS: &str = "source sources note notes footnote footnotes data exported generated printed \
    created downloaded retrieved updated extracted copyright key legend quelle anmerkung hinweis \
    stand fuente nota notas fonte bron remarque 注 出典 資料 来源 资料来源 источник";
const OTHER_TOTALS: [&str; 8] =
    ["all", "overall", "insgesamt", "ensemble", "合計", "総計", "計", "всего"];

fn words(text: &str) -> usize {
    text.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count()
}

/// As in `Source: …`, `* provisional`, and psql's `(12 rows)`.
fn opens_a_note(text: &str) -> bool {
    let lower = text.to_lowercase();
    let first = lower.split([' ', ':', '：']).next().unwrap_or_default();
    let is_opening = OPENINGS.split_whitespace().any(|opening| opening == first);
    let has_a_sign = text.starts_with(['*', '†', '‡', '©', '※']) || text.starts_with("# ");
    is_opening && lower.contains([':', '：'])
        || has_a_sign && words(text) > 0 && text.contains(' ')
        || text.starts_with('(') && (text.ends_with(" rows)") || text.ends_with(" row)"))
}

/// As `Notes` and `1. Provisional` do, after a blank line.
fn may_open_a_note(text: &str) -> bool {
    let numbered = text.split_once(". ").is_some_and(|(mark, _)| mark.parse::<u8>().is_ok());
    numbered || OPENINGS.split_whitespace().any(|opening| text.eq_ignore_ascii_case(opening))
}

fn is_total_label(text: &str) -> bool {
    let lower = text.to_lowercase();
    mentions_total(text)
        || lower.starts_with("all ")
        || OTHER_TOTALS.contains(&lower.trim_end_matches(':'))
}

/// The lines of the notes that end `tail`, the last of so many `rows`.
pub fn notes(tail: &[Edge], rows: u64, columns: &[&Evidence], source: &Source) -> Vec<u64> {
    let filled = |row: &'_ Edge| row.cells.iter().filter(|text| !text.is_empty()).count();
    let first = |row: &'_ Edge| row.cells.iter().position(|text| !text.is_empty()).unwrap_or(0);
    let is_remark = |row: &&Edge| {
        let text = &row.cells[first(row)];
        let numbers = row.filled(columns, source).into_iter();
        let mut numbers = numbers.filter(|(text, seen)| is_value(text) && seen.typed() > 1);
        match filled(row) {
            1 => words(text) > 0 && !is_value(text) && !is_total_label(text),
            // A note's own commas may have cut it up.
            cells => opens_a_note(text) && (cells != columns.len() || numbers.next().is_none()),
        }
    };
    let remarks = tail.iter().skip(1).rev().take_while(is_remark).count();
    let body = rows - remarks as u64;
    let begins_them = |&at: &usize| {
        let (row, above) = (&tail[at], &tail[at - 1]);
        let (place, is_apart) = (first(row), above.line + 1 < row.line);
        let text = &row.cells[place];
        let is_among_values = columns
            .get(place)
            .is_some_and(|seen| seen.typed() > 0 && seen.words.count <= remarks as u64 + 1);
        // No row of the table has just that one cell.
        let mut others = columns.iter().enumerate().filter(|(other, _)| *other != place);
        let is_barer = others.any(|(_, seen)| seen.filled() + seen.null_like.count >= body);
        let is_sentence = words(text) > 4 || words(text) > 1 && text.ends_with('.');
        let follows_totals = above.cells.get(first(above)).is_some_and(|it| is_total_label(it));
        let has_misfit = row.filled(columns, source).into_iter().any(|(text, seen)| {
            !is_value(text) && seen.typed() > 0 && seen.words.count <= remarks as u64 + 1
        });
        // With several cells that fit their columns, it is a row like any other.
        if filled(row) > 1 && !(is_apart || follows_totals || has_misfit) {
            return false;
        }
        may_open_a_note(text) && is_apart && is_barer
            || opens_a_note(text) && (is_apart || is_barer || is_among_values)
            || is_among_values && words(text) > 1
            || is_sentence && is_barer && (is_apart || follows_totals)
    };
    let start = (tail.len() - remarks..tail.len()).filter(|_| columns.len() > 1).find(begins_them);
    tail[start.unwrap_or(tail.len())..].iter().map(|row| row.line).collect()
}

/// It is labelled as a total, has no other words, and most of its numbers are the sums of the rest.
pub fn is_total(row: &Edge, columns: &[&Evidence], source: &Source) -> bool {
    let cells = row.filled(columns, source);
    let (numbers, texts): (Vec<_>, Vec<_>) =
        cells.into_iter().partition(|(text, _)| is_value(text));
    let sums = numbers.iter().filter_map(sum_in).count();
    texts.iter().any(|(text, seen)| is_total_label(text) && seen.totals.count <= 1)
        && texts.iter().all(|(text, _)| is_total_label(text) || words(text) == 0)
        && sums > 0
        && sums * 2 >= numbers.len()
}

/// Whatever its label, as a country's below its regions, it adds up the rest too well for chance.
pub fn may_be_a_total(row: &Edge, columns: &[&Evidence], source: &Source) -> bool {
    let cells = row.filled(columns, source);
    let numbers = Vec::from_iter(cells.into_iter().filter(|(text, _)| is_value(text)));
    let sums = Vec::from_iter(numbers.iter().filter_map(sum_in));
    sums.iter().any(|(value, count)| value.abs() >= 20.0 && *count > 3)
        && (sums.len() == numbers.len() || sums.len() > 1 && sums.len() * 2 >= numbers.len())
}

/// The number and how many its column has, if it is the sum of the others.
fn sum_in((text, seen): &(&str, &Evidence)) -> Option<(f64, u64)> {
    let (value, all) = number_in(text, seen)?;
    // Each of the others may have been rounded.
    let rounding =
        if all.scale > 0 { 0.5 * all.count as f64 / 10_f64.powi(all.scale as i32) } else { 0.0 };
    let slack = rounding.min(1e-3 * value.abs()).max(1e-9 * value.abs());
    (all.count > 2 && value != 0.0 && (all.sum - 2.0 * value).abs() <= slack)
        .then_some((value, all.count))
}
