//! Rows of totals anywhere in a table, which would count what they add up twice.

use dda_core::{Error, Result};

use super::evidence::Evidence;
use super::footer::may_be_a_total;
use super::shape::{Edge, number_in};
use crate::cell::{mentions_total, says_total};
use crate::{Rules, Source};

/// With so many rows labelled as totals, the label is a category. It also bounds the memory.
pub fn max_labelled(columns: usize) -> usize {
    (1 << 20) / columns.max(100)
}

/// `labelled` are the rows with a label like `Total`, and `ends` the first and the last few.
pub fn refuse_totals(
    labelled: &[Edge],
    (first, last): (&[Edge], &[Edge]),
    columns: &[&Evidence],
    source: &Source,
    rules: Rules,
) -> Result<()> {
    if source.totals == Some(true) || source.skip_footer == Some(0) || columns.len() < 2 {
        return Ok(());
    }
    let has_numbers =
        |row: &&Edge| cells(row, columns).any(|(text, seen)| number_in(text, seen).is_some());
    let at_an_end = match labelled {
        [only] if only.cells.iter().any(|text| says_total(text)) => {
            let mut ends = first.iter().take(1).chain(last);
            Some(only).filter(has_numbers).filter(|_| ends.any(|row| row.line == only.line))
        }
        _ => None,
    };
    let anywhere = labelled.first().filter(|_| add_up(labelled, columns) && !is_category(labelled));
    let mut ends = first.first().into_iter().chain(last.last()).filter(|_| rules == Rules::Current);
    let unlabelled = ends.find(|row| may_be_a_total(row, columns, source));
    let Some(row) =
        at_an_end.or(anywhere).or(unlabelled).or(last.last().filter(|row| is_mean(row, columns)))
    else {
        return Ok(());
    };
    Err(Error::input(
        format!("line {} is likely a total or a mean of other rows", row.line),
        "take such rows out of the file, or leave out last rows with `skip_footer`; `totals: true` keeps them as data",
    ))
}

fn cells<'a>(
    row: &'a Edge,
    columns: &'a [&Evidence],
) -> impl Iterator<Item = (&'a str, &'a Evidence)> {
    row.cells.iter().map(String::as_str).zip(columns.iter().copied())
}

/// In some column they come to the other rows: once, or once for each level of subtotals.
fn add_up(labelled: &[Edge], columns: &[&Evidence]) -> bool {
    labelled.len() < max_labelled(columns.len())
        && columns.iter().enumerate().any(|(index, seen)| {
            let own = labelled.iter().filter_map(|row| number_in(row.cells.get(index)?, seen));
            let own: Vec<_> = own.collect();
            let sum: f64 = own.iter().map(|(value, _)| value).sum();
            own.first().is_some_and(|(_, all)| {
                let is_close =
                    |levels: f64| (sum - levels * (all.sum - sum)).abs() <= 1e-6 * sum.abs();
                all.count > own.len() as u64 + 1
                    && sum.abs() > 1.0
                    && [1.0, 2.0].into_iter().take(own.len()).any(is_close)
            })
        })
}

/// Official statistics list `Total` beside `Men` and `Women`, in rows as full as any other.
fn is_category(labelled: &[Edge]) -> bool {
    let label = |row: &Edge| row.cells.iter().find(|text| mentions_total(text)).cloned();
    let first = labelled.first().and_then(label).unwrap_or_default();
    let is_full = |row: &Edge| {
        let filled = row.cells.iter().take_while(|text| !text.is_empty());
        filled.count() > 2 && label(row).as_ref() == Some(&first)
    };
    labelled.len() > 1 && !first.eq_ignore_ascii_case("subtotal") && labelled.iter().all(is_full)
}

fn is_mean(row: &Edge, columns: &[&Evidence]) -> bool {
    const WORDS: [&str; 6] = ["mean", "average", "avg", "mittelwert", "durchschnitt", "moyenne"];
    let label = row.cells.iter().find(|text| !text.is_empty()).map(|text| text.to_lowercase());
    label.is_some_and(|label| WORDS.contains(&label.trim_end_matches(':')))
        && cells(row, columns).filter_map(|(text, seen)| number_in(text, seen)).any(
            |(value, all)| {
                all.count > 2 && (all.sum / all.count as f64 - value).abs() <= 0.005 * value.abs()
            },
        )
}
