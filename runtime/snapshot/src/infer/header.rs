//! Names are shown before the lock, and committed with it. So whatever the config calls a header
//! has to be unlike the rows below it; names that are not can be listed in the config.

use dda_core::{Error, Result};

use super::headless::{SAMPLE_ROWS, is_naming_word, weight_as_a_header};
use super::quotes::Spreads;
use super::shape::{is_value, is_year, survey_header_rows};
use super::survey::Field;
use crate::cell::boolean;
use crate::cell::moment::Readings;
use crate::names::is_address;
use crate::read::{Records, Row, Sheet};
use crate::source::{Header, Source};

/// What one cell is, going by the cells below it.
#[derive(PartialEq)]
pub enum Sign {
    Address,
    Value,
    Name,
    /// Empty, above values that are never missing.
    Gap,
    Neither,
}

fn sign(cell: &str, below: &[&str], rows: usize, source: &Source) -> Sign {
    let any = |holds: &dyn Fn(&str) -> bool| below.iter().any(|text| holds(text));
    let holds_values = are_values(below);
    let kind = |text: &str| (boolean(text).is_some(), Readings::parse(text).is_some());
    let lower = cell.to_lowercase();
    let last_word = lower.rsplit([' ', '_', '-', '.']).next().unwrap_or_default();
    match cell {
        "" if holds_values && below.len() == rows => Sign::Gap,
        _ if source.is_null(cell) || source.looks_null(cell) => Sign::Neither,
        _ if is_address(cell) && (below.is_empty() || any(&is_address)) => Sign::Address,
        _ if is_value(cell) && below.is_empty() => Sign::Value,
        _ if is_year(cell) && !any(&is_year) => Sign::Name,
        _ if is_value(cell) && any(&|text| is_value(text) && kind(text) == kind(cell)) => {
            Sign::Value
        }
        _ if holds_values => Sign::Name,
        _ if is_naming_word(last_word)
            && !below.is_empty()
            && !any(&|text| text.to_lowercase().ends_with(last_word)) =>
        {
            Sign::Name
        }
        _ => Sign::Neither,
    }
}

/// What each cell of `row` is, going by the `rest`.
pub fn signs(row: Row, rest: &[Row], source: &Source) -> Vec<Sign> {
    let signs = row.texts().enumerate();
    signs.map(|(at, cell)| sign(cell, &filled_at(at, rest, source), rest.len(), source)).collect()
}

pub fn filled_at<'a>(column: usize, rows: &[Row<'a>], source: &Source) -> Vec<&'a str> {
    let cells = rows.iter().map(|row| row.cell(column).text);
    cells.filter(|text| !source.is_null(text) && !source.looks_null(text)).collect()
}

pub fn are_values(cells: &[&str]) -> bool {
    cells.iter().filter(|text| is_value(text)).count() * 2 > cells.len()
}

/// As pandas numbers columns that have no names, and as a survey numbers its items.
pub fn counts_up(row: Row) -> bool {
    let numbers: Option<Vec<i64>> =
        row.filled().filter(|text| is_value(text)).map(|text| text.parse().ok()).collect();
    numbers.is_some_and(|numbers| {
        numbers.len() > 2 && numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]))
    })
}

/// A file of another format or encoding, all of which has become one row.
fn is_misread(row: Row, has_rows: bool, source: &Source) -> bool {
    let is_json = row.cell(0).text.starts_with(['{', '[']) && row.cell(0).text.contains('"');
    let is_wide = source.encoding.as_ref().is_some_and(|name| name.contains("16"));
    is_json
        || is_wide && !has_rows && !row.texts().any(|text| text.contains(|c: char| c.is_ascii()))
}

/// Fails if one of the first rows, which are to give the names, may be a row of the table.
pub fn require_no_data(sheet: &Sheet, top: &Records) -> Result<()> {
    let source = sheet.source;
    let rows = match source.header {
        Some(Header::Names(_) | Header::Present(false)) => 0,
        Some(Header::Rows(rows)) => usize::from(rows),
        Some(Header::Present(true)) | None => 1,
    };
    let is_chosen = source.skip_rows.is_some() || source.range.is_some();
    let own = survey_header_rows(top).unwrap_or(0);
    for (index, row) in top.rows().enumerate().take(rows).skip(own) {
        let rest = top.rows().skip(rows).filter(|other| !other.texts().eq(row.texts()));
        let rest: Vec<_> = rest.take(SAMPLE_ROWS).collect();
        let signs = signs(row, &rest, source);
        let count = |wanted: Sign| signs.iter().filter(|sign| **sign == wanted).count();
        let (names, values) = match (count(Sign::Name), count(Sign::Value)) {
            (names, values) if counts_up(row) => (names + values, 0),
            (names, values) => (names + count(Sign::Gap).saturating_sub(1), values),
        };
        // A file's first line is a header unless it looks like data. Any other has to look like one.
        let is_data = if index > 0 || is_chosen && row.line > 1 {
            names <= values
        } else {
            source.header.is_some()
                && (values >= names.max(1) || weight_as_a_header(top, source) < 0)
        };
        if is_data
            || signs.contains(&Sign::Address)
            || is_misread(row, !rest.is_empty(), source)
            || Spreads::of(sheet, top, row.line + 1).takes_in_rows()
        {
            return Err(Error::input(
                format!("line {} looks like data, and no header", row.line),
                "list the names in `header`, or set `header: false`, and leave out any header that the file has with `skip_rows` or `range`; or check `format` and `encoding`",
            ));
        }
    }
    Ok(())
}

/// Fails if the keys of JSON objects are values, as in a map from each person to their pay.
pub fn require_no_data_as_keys<'a>(
    fields: impl Iterator<Item = &'a Field> + Clone,
    rows: u64,
) -> Result<()> {
    let never_repeat = rows > 2 && fields.clone().all(|field| field.seen.filled() < 2);
    if never_repeat || fields.into_iter().any(|field| is_address(&field.header)) {
        return Err(Error::input(
            "the keys of its objects look like data, and no names of columns",
            "write each as a value, under one key; or set `format: raw`, which gives variants only the files",
        ));
    }
    Ok(())
}
