//! Quotes that swallow rows. `"Big oak` on one line and `12"` further down make one valid cell of
//! all between them, which only its likeness to rows gives away.

use dda_core::{Error, Result};

use super::shape::is_value;
use crate::read::{Records, Row, Sheet, Spread};

/// The cells of several lines.
#[derive(Default)]
pub struct Spreads {
    all: u64,
    like_rows: u64,
    first_like_rows: Option<u64>,
}

impl Spreads {
    /// Of the rows that begin above `end_line`.
    pub fn of(sheet: &Sheet, records: &Records, end_line: u64) -> Self {
        let mut found = Self::default();
        let Some(delimiter) = sheet.part.delimiter else { return found };
        let mut rows = records.rows().take_while(|row| row.line < end_line).peekable();
        for spread in &records.spread {
            while rows.next_if(|row| row.line < spread.row_line).is_some() {}
            let Some(&row) = rows.peek().filter(|row| row.line == spread.row_line) else {
                continue;
            };
            found.all += 1;
            if is_like_rows(sheet, delimiter, (&records.text, spread), row) {
                found.like_rows += 1;
                found.first_like_rows.get_or_insert(row.line);
            }
        }
        found
    }

    pub fn add(&mut self, later: &Self) {
        self.all += later.all;
        self.like_rows += later.like_rows;
        self.first_like_rows = self.first_like_rows.or(later.first_like_rows);
    }

    pub fn takes_in_rows(&self) -> bool {
        self.like_rows > 0
    }

    /// Among many real ones, a few resemble rows by chance.
    pub fn refuse_stray_quotes(&self, sheet: &Sheet) -> Result<()> {
        let is_doubted = sheet.source.quotes.is_none() && self.like_rows * 10 >= self.all;
        let Some(line) = self.first_like_rows.filter(|_| is_doubted) else { return Ok(()) };
        Err(Error::input(
            format!("line {line} opens a quote that takes in what look like the next rows"),
            "set `quotes: false` if quotes are just text here, or `quotes: true` if it is one cell of several lines",
        ))
    }
}

/// Whether, with its quotes taken as text, its lines would be rows like the one that holds it.
fn is_like_rows(sheet: &Sheet, delimiter: char, (text, spread): (&str, &Spread), row: Row) -> bool {
    let inside = &text[spread.inside.clone()];
    if row.width() == 1 && !inside.contains(delimiter) {
        // In one column any line is a row, and only the sign for inches tells.
        return inside.ends_with(|c: char| c.is_ascii_digit());
    }
    let has_spaces = text[..spread.inside.start].ends_with(" \"")
        || text[spread.inside.end..].starts_with(&format!("\"{delimiter} "));
    let is_prose = inside.split(delimiter).skip(1).all(|rest| rest.starts_with(' '));
    if is_prose && !has_spaces {
        return false;
    }

    let lines =
        inside.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'));
    let last = lines.clone().count() - 1;
    let (mut widths, mut agreeing, mut clashing) = (Vec::new(), 0, 0);
    for (number, line) in lines.enumerate() {
        let before = if number == 0 { spread.index } else { 0 };
        let after = if number == last { row.width() - spread.index - 1 } else { 0 };
        if number == 0 || number == last || !line.trim().is_empty() {
            widths.push(before + line.split(delimiter).count() + after);
        }
        for (field, index) in line.split(delimiter).map(str::trim).zip(before..) {
            let pair = [field, row.cell(index).text];
            let is_null = |text: &&str| sheet.source.is_null(text) || sheet.source.looks_null(text);
            if index != spread.index && !pair.iter().any(is_null) {
                agreeing += usize::from(is_value(pair[0]) && is_value(pair[1]));
                clashing += usize::from(is_value(pair[0]) != is_value(pair[1]));
            }
        }
    }
    let padded = sheet.source.pad_rows == Some(true);
    let fits = |width: &&usize| **width > 1 && (padded || **width == row.width());
    // A quote that closes in a later column makes a short row, whose cells are out of line.
    let is_shifted = widths[0] > row.width() && widths.last() == widths.first();
    [widths.first(), widths.last()].iter().flatten().all(fits)
        && widths.iter().filter(fits).count() * 2 > widths.len()
        && (clashing <= agreeing && (agreeing > 0 || widths[0] == row.width()) || is_shifted)
}
