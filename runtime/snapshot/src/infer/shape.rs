//! Rows round a table that may be data, or may not. They are never dropped on a guess: the message
//! names the line, and the key that settles it either way.

use std::collections::HashSet;

use dda_core::text::count;
use dda_core::{Error, Result};

use super::evidence::{Evidence, Numbers};
use super::headless::first_row_is_like_the_rest;
use crate::cell::moment::Readings;
use crate::cell::number::Number;
use crate::cell::{boolean, narrowed, says_total};
use crate::read::{Records, Row};
use crate::schema::Rules;
use crate::source::{Header, Mark, Source};

/// How far down a header is looked for, below a title.
pub const TITLE_ROWS: usize = 30;

fn number(text: &str) -> Option<Number> {
    Number::parse(text, Mark::Point).or_else(|| Number::parse(text, Mark::Comma))
}

pub fn is_value(text: &str) -> bool {
    number(text).is_some_and(|number| !number.infinite)
        || boolean(text).is_some()
        || Readings::parse(text).is_some()
}

/// A value in full-width digits, or the dot of Stata and SAS for a missing one, as others write it.
pub fn as_usual(text: &str) -> Option<String> {
    if text == "." { Some("NA".into()) } else { narrowed(text).filter(|text| is_value(text)) }
}

pub fn is_year(text: &str) -> bool {
    text.len() == 4 && text.parse().is_ok_and(|year: u16| (1800..2200).contains(&year))
}

pub fn could_be_header(row: Row) -> bool {
    row.filled().all(|text| !is_value(text) || is_year(text)) && !row.filled().all(is_value)
}

/// The headers, and how many of the first rows they take.
pub fn headers(top: &Records, source: &Source, rules: Rules) -> Result<(Vec<String>, usize)> {
    let Some(first) = top.rows().next() else {
        return Err(Error::input(
            "it has no header and no rows",
            "check the file, `sheet`, `range` and `skip_rows`; or set `format: raw`, which gives variants only the files",
        ));
    };
    let survey_rows = survey_header_rows(top).filter(|_| rules >= Rules::Second);
    let rows = match &source.header {
        Some(Header::Names(names)) => return Ok((names.clone(), 0)),
        Some(Header::Present(present)) => usize::from(*present),
        Some(Header::Rows(rows)) => usize::from(*rows),
        None => {
            refuse_a_title(top, source)?;
            // Its values would be shown as names, before the lock.
            let is_doubted = rules >= Rules::Second && survey_rows.is_none();
            let is_alike = || is_doubted && first_row_is_like_the_rest(top, source);
            if !could_be_header(first) || is_alike() {
                return Err(Error::input(
                    format!("line {} looks like data, and no header", first.line),
                    "list the names in `header`, or set `header: false`; if it is the header, set `header: true`",
                ));
            }
            1
        }
    };
    let width = top.rows().take(rows.max(1)).map(Row::width).max().unwrap_or(0);
    let joined = |index| {
        let parts = top.rows().take(rows).map(|row| row.cell(index).text);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    };
    Ok(((0..width).map(joined).collect(), rows.max(survey_rows.filter(|_| rows > 0).unwrap_or(0))))
}

/// Qualtrics writes the names, the questions, and a row of its own ids.
pub fn survey_header_rows(top: &Records) -> Option<usize> {
    let is_ids = |row: Row| {
        row.filled()
            .all(|text| text.starts_with("{\"ImportId\"") || text.starts_with("{'ImportId'"))
            && row.filled().next().is_some()
    };
    top.rows().take(3).position(is_ids).map(|index| index + 1)
}

fn refuse_a_title(top: &Records, source: &Source) -> Result<()> {
    let rows = top.rows().take(TITLE_ROWS);
    let widest = rows.clone().map(|row| row.filled().count()).max().unwrap_or(0);
    let is_sparse = |row: &Row| row.filled().count() * 2 <= widest;
    // pandas leaves the name of its index empty.
    let has_index = |row: &Row| row.width() == 2 && widest == 2 && row.cell(0).text.is_empty();
    let title = rows.clone().next().filter(|first| is_sparse(first) && !has_index(first));
    let full =
        rows.clone().find(|row| row.filled().count() == widest).filter(|row| could_be_header(*row));
    match title.zip(full.or_else(|| rows.clone().find(|row| !is_sparse(row)))) {
        Some((title, header)) if could_be_header(header) && source.range.is_none() => {
            Err(Error::input(
                format!(
                    "line {} looks like a title, above a header on line {}",
                    title.line, header.line
                ),
                format!(
                    "set `skip_rows: {}`, or in a workbook `range`; if line {} is the header, set `header: true`, and check `delimiter`",
                    header.line - 1,
                    title.line
                ),
            ))
        }
        _ => Ok(()),
    }
}

/// Every row has from `least` to `most` fields, apart from empty ones at its end.
pub fn require_width(records: &Records, least: usize, most: usize) -> Result<()> {
    let too_wide =
        |row: &Row| row.width() > most && row.texts().skip(most).any(|text| !text.is_empty());
    let Some(row) = records.rows().find(|row| row.width() < least || too_wide(row)) else {
        return Ok(());
    };
    let remedy = if records.spread.iter().any(|cell| cell.row_line == row.line) {
        "a quote in it runs over several lines: correct it, or set `quotes: false` if quotes are just text here"
    } else if row.width() < least {
        "correct the line; if it is a note below the table, set `skip_footer`; if empty fields at the end were left out, set `pad_rows: true`"
    } else {
        "correct the line, quoting any value that holds the delimiter; or check `delimiter`, `skip_rows` and, in a workbook, `range`"
    };
    Err(Error::input(
        format!("line {} has {}, and the header has {most}", row.line, count(row.width(), "field")),
        remedy,
    ))
}

/// A row, kept until the evidence on its columns is in.
pub struct Edge {
    pub line: u64,
    pub cells: Vec<String>,
}

impl Edge {
    pub fn of(row: Row, rules: Rules) -> Self {
        let cell = |text| as_usual(text).filter(|_| rules == Rules::Current).unwrap_or(text.into());
        Self { line: row.line, cells: row.texts().map(cell).collect() }
    }

    /// Its cells that are not null, each with the evidence on its column.
    pub fn filled<'a>(
        &'a self,
        columns: &[&'a Evidence],
        source: &Source,
    ) -> Vec<(&'a str, &'a Evidence)> {
        let cells = self.cells.iter().map(String::as_str).zip(columns.iter().copied());
        cells.filter(|(text, _)| !source.is_null(text) && !source.looks_null(text)).collect()
    }

    /// As the last row: it adds up the others, or is a remark below them.
    pub fn refuse_a_footer(&self, columns: &[&Evidence], source: &Source) -> Result<()> {
        let cells = self.filled(columns, source);
        let Some(&(label, label_column)) = cells.first().filter(|_| source.skip_footer.is_none())
        else {
            return Ok(());
        };
        let sums: Vec<_> = cells.iter().filter_map(|(text, seen)| adds_up(text, seen)).collect();
        let labelled = says_total(label) && label_column.totals.count == 1 && columns.len() > 1;
        let begins_so = label.split([' ', ':']).any(says_total);
        let unlabelled = self.cells.first().is_some_and(String::is_empty);
        let many_rows = cells.iter().all(|(_, seen)| seen.filled() >= 10);
        let what = if labelled
            || sums.contains(&true) && (begins_so || unlabelled)
            || !sums.is_empty() && !sums.contains(&false) && many_rows
        {
            "a total of the rows above it"
        } else if cells.len() == 1
            && !is_value(label)
            && columns.iter().filter(|seen| !seen.is_empty()).count() > 1
            && (label_column.typed() > label_column.words.count
                || columns.len() > 2 && label.contains(' '))
        {
            "a note below the table"
        } else {
            return Ok(());
        };
        Err(Error::input(
            format!("line {} is likely {what}", self.line),
            "set `skip_footer: 1` to leave out that many last rows, or in a workbook `range`; if it is data, set `skip_footer: 0`",
        ))
    }
}

/// The `first` rows of data are more of the header if they are words, above columns of other values.
pub fn refuse_more_headers(
    (first, all_rows): (&[Edge], u64),
    columns: &[&Evidence],
    source: &Source,
    rules: Rules,
) -> Result<()> {
    let words_in = |index: usize, rows: usize| {
        let cells = first[..rows].iter().filter_map(|row| row.cells.get(index));
        cells
            .filter(|text| !source.is_null(text) && !source.looks_null(text) && !is_value(text))
            .count() as u64
    };
    let values = |row: &Edge| row.cells.iter().filter(|text| is_value(text)).count();
    let is_header = |rows: usize| {
        let row = &first[rows - 1];
        let spoilt = columns.iter().enumerate().filter(|(index, seen)| {
            words_in(*index, rows) > words_in(*index, rows - 1)
                && (seen.typed() >= seen.words.count || seen.typed() > 0 && values(row) == 0)
        });
        let spoilt: Vec<_> = spoilt.collect();
        let is_sole =
            |(index, seen): &(usize, &&Evidence)| seen.words.count == words_in(*index, rows);
        let mostly_typed = spoilt.iter().filter(|(_, seen)| seen.typed() >= seen.words.count);
        // One word twice, such as `absent`, more likely stands for missing values.
        let words: HashSet<_> = mostly_typed.clone().map(|(index, _)| &row.cells[*index]).collect();
        let sole = spoilt.iter().filter(|column| is_sole(column)).count();
        // SurveyMonkey's second row is empty above the ids and the dates, which no other row is.
        let is_only_gap = |(index, seen): &(usize, &&Evidence)| {
            row.cells.get(*index).is_none_or(String::is_empty) && seen.typed() + 1 == all_rows
        };
        let gaps = columns.iter().enumerate().filter(is_only_gap).count();
        let has_gaps = rows == 1 && all_rows > 3 && gaps > 1;
        let is_second = rows == 1 && values(row) == 0 && sole > 0;
        is_second
            || rules >= Rules::Second
                && (values(row) == 0 && (sole > 1 || has_gaps || mostly_typed.clone().any(is_sole))
                    || words.len() > values(row).max(1))
    };
    let wordy = first.iter().take_while(|row| values(row) * 2 < row.cells.len()).count();
    let more = (1..=wordy).rfind(|&rows| is_header(rows)).filter(|_| source.header.is_none());
    let Some(more) = more else { return Ok(()) };
    let (line, last) = (first[0].line, first[more - 1].line);
    Err(Error::input(
        match more {
            1 => format!("line {line} looks like a second header row"),
            _ => format!("lines {line} to {last} look like more header rows"),
        },
        format!(
            "set `header: {}` to join them, or `skip_rows: {}` to use only the last; if it is data, set `header: true`",
            more + 1,
            last - 1
        ),
    ))
}

/// A cell's number, and all those of its column.
pub fn number_in(text: &str, seen: &Evidence) -> Option<(f64, Numbers)> {
    let under = |mark| Some((Number::parse(text, mark)?.float(), seen.numbers_under(mark)?));
    under(Mark::Point).or_else(|| under(Mark::Comma))
}

/// Whether a number is the sum of the others in its column. `None` if it is no number.
fn adds_up(text: &str, seen: &Evidence) -> Option<bool> {
    let (value, numbers) = number_in(text, seen)?;
    // Among zeros and ones, a last 1 equals the sum of the rest too often.
    Some(
        numbers.count > 2
            && value.abs() > 1.0
            && (numbers.sum - 2.0 * value).abs() <= 1e-6 * value.abs(),
    )
}
