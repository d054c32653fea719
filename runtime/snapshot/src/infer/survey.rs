//! Going through one file, and gathering the evidence on each of its fields.

use std::collections::VecDeque;

use dda_core::text::count;
use dda_core::{Error, Result};
use indexmap::IndexMap;
use indexmap::map::Entry;

use super::evidence::{Evidence, Hints};
use super::footer::{self, TAIL_ROWS};
use super::header;
use super::heading::Heading;
use super::quotes::Spreads;
use super::shape::{self, Edge};
use super::totals::{max_labelled, refuse_totals};
use crate::cell::mentions_total;
use crate::names::{MAX_COLUMNS, distinct_names};
use crate::parallel::in_order;
use crate::read::{Block, Records, Sheet, too_many_keys};
use crate::{Part, Progress, Rules, Source};

/// How many rows at each end of a table may be no data.
const EDGE_ROWS: usize = 6;

pub struct Field {
    pub header: String,
    pub label: Option<String>,
    pub seen: Evidence,
}

#[derive(Default)]
pub struct Tally {
    pub rows: u64,
    sep_lines: u64,
    survey_rows: u64,
    blank_rows: u64,
    repeated_headers: u64,
    trimmed_cells: u64,
}

#[derive(Default)]
pub struct Survey {
    pub fields: IndexMap<String, Field>,
    pub tally: Tally,
    /// What was taken for no data, in words.
    pub tidied: Vec<String>,
    /// The first row of the wrong width. It may yet prove to be a note below the table.
    misfit: Option<Error>,
    first: Vec<Edge>,
    last: Vec<Edge>,
    labelled_totals: Vec<Edge>,
    spreads: Spreads,
}

pub fn merge(fields: &mut IndexMap<String, Field>, later: IndexMap<String, Field>) -> Result<()> {
    for (name, field) in later {
        match fields.entry(name) {
            Entry::Occupied(mut known) => known.get_mut().seen.merge(&field.seen),
            Entry::Vacant(new) => drop(new.insert(field)),
        }
    }
    if fields.len() > MAX_COLUMNS { Err(too_many_keys()) } else { Ok(()) }
}

impl Survey {
    /// Also narrows the sheet's part to the rows of data. `file` is its number in the source.
    pub fn of(sheet: &mut Sheet, file: usize, progress: &dyn Progress) -> Result<Self> {
        let is_grid = !sheet.traits.has_keys;
        let sep_lines = sheet.part.first_line - 1 - u64::from(sheet.source.skip_rows.unwrap_or(0));
        let (heading, survey_rows) =
            if is_grid { take_headers(sheet, file)? } else { Default::default() };
        if let Some(rows @ 1..) = sheet.source.skip_footer {
            sheet.part.end_line = Some(footer_line(sheet, rows.into())?);
        }
        sheet.cells.require_calculated(sheet)?;
        let mut tidied = heading_in_words(&heading);
        let mut whole = Self::of_part(sheet, &heading.headers, file, progress)?;
        if is_grid && sheet.rules == Rules::Current && sheet.source.skip_footer.is_none() {
            for leave_out in [Self::leave_out_notes, Self::leave_out_totals] {
                if let Some(words) = leave_out(&whole, sheet) {
                    tidied.push(words);
                    whole = Self::of_part(sheet, &heading.headers, file, &())?;
                }
            }
        }
        sheet.part.left_out.sort_unstable();
        (whole.tally.sep_lines, whole.tally.survey_rows) = (sep_lines, survey_rows);
        for (field, label) in whole.fields.values_mut().zip(heading.labels) {
            field.label = Some(label).filter(|label| !label.is_empty());
        }
        whole.refuse_what_is_doubtful(sheet)?;
        Ok(Self { tidied, ..whole })
    }

    fn columns(&self) -> Vec<&Evidence> {
        self.fields.values().map(|field| &field.seen).collect()
    }

    fn leave_out_notes(&self, sheet: &mut Sheet) -> Option<String> {
        let notes = footer::notes(&self.last, self.tally.rows, &self.columns(), sheet.source);
        sheet.part.end_line = Some(*notes.first()?);
        sheet.part.left_out.extend(&notes);
        Some(format!("left out {} as notes below the table", lines(&notes)))
    }

    fn leave_out_totals(&self, sheet: &mut Sheet) -> Option<String> {
        let is_total = |row: &&Edge| {
            sheet.source.totals != Some(true)
                && footer::is_total(row, &self.columns(), sheet.source)
        };
        let line = match (self.last.last().filter(is_total), &self.first[..]) {
            (Some(last), _) => *sheet.part.end_line.insert(last.line),
            (None, [first, second, ..]) if is_total(&first) => {
                sheet.part.first_line = second.line;
                first.line
            }
            _ => return None,
        };
        sheet.part.left_out.push(line);
        Some(format!(
            "left out line {line} as a total, since it is labelled so and adds up the other rows; `totals: true` keeps it"
        ))
    }

    fn refuse_what_is_doubtful(&self, sheet: &Sheet) -> Result<()> {
        self.misfit.clone().map_or(Ok(()), Err)?;
        let (source, rows) = (sheet.source, self.tally.rows);
        if sheet.rules >= Rules::Second {
            self.spreads.refuse_stray_quotes(sheet)?;
        }
        let Some(last) = self.last.last().filter(|_| !sheet.traits.has_keys && rows > 1) else {
            return Ok(());
        };
        let columns = self.columns();
        if self.tally.survey_rows == 0 {
            shape::refuse_more_headers((&self.first, rows), &columns, source, sheet.rules)?;
        }
        let keeps_totals = sheet.rules == Rules::Current && source.totals == Some(true);
        if !(keeps_totals && footer::is_total(last, &columns, source)) {
            last.refuse_a_footer(&columns, source)?;
        }
        if sheet.rules >= Rules::Second {
            let ends = (&self.first[..], &self.last[self.last.len().saturating_sub(EDGE_ROWS)..]);
            refuse_totals(&self.labelled_totals, ends, &columns, source, sheet.rules)?;
        }
        Ok(())
    }

    /// Goes through the rows of the sheet's part.
    fn of_part(
        sheet: &Sheet,
        headers: &[String],
        file: usize,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let names = distinct_names(headers)?;
        let padded = sheet.traits.has_sheets || sheet.source.pad_rows == Some(true);
        let least = headers
            .iter()
            .rposition(|header| !padded && !header.is_empty())
            .map_or(0, |last| last + 1);

        let mut whole = Self::of_rows(&Records::default(), (&names, headers), sheet, file);
        let of_block = |block: Block| {
            let (records, repeated_headers) = sheet.data(block, &names)?;
            let mut survey = match &records.headers {
                Some(own) => Self::of_rows(&records, (&distinct_names(own)?, own), sheet, file),
                None => Self {
                    misfit: shape::require_width(&records, least, names.len()).err(),
                    ..Self::of_rows(&records, (&names, headers), sheet, file)
                },
            };
            survey.tally.repeated_headers = repeated_headers;
            Ok(survey)
        };
        let gather = |later: Self| {
            if later.last.len() == TAIL_ROWS {
                whole.misfit.take().map_or(Ok(()), Err)?;
            }
            whole.misfit = whole.misfit.take().or(later.misfit);
            whole.tally.add(&later.tally);
            whole.spreads.add(&later.spreads);
            whole.first.extend(later.first);
            whole.first.truncate(EDGE_ROWS);
            whole.last.extend(later.last);
            whole.last.drain(..whole.last.len().saturating_sub(TAIL_ROWS));
            whole.labelled_totals.extend(later.labelled_totals);
            whole.labelled_totals.truncate(max_labelled(names.len()));
            merge(&mut whole.fields, later.fields)
        };
        in_order(|emit| sheet.blocks(progress, emit), of_block, gather, Ok)?;
        Ok(whole)
    }

    fn of_rows(
        records: &Records,
        (names, headers): (&[String], &[String]),
        sheet: &Sheet,
        file: usize,
    ) -> Self {
        let (source, has_strings) = (sheet.source, sheet.traits.delimiter.is_none());
        let (rules, edge) = (sheet.rules, |row| Edge::of(row, sheet.rules));
        let field = |(index, (name, header)): (usize, (&String, &String))| {
            let hints = Hints { source, date_format: source.date_format(name), has_strings, rules };
            let mut seen = Evidence::default();
            for row in records.rows() {
                seen.add(row.cell(index), (file, row.line), hints);
            }
            (name.clone(), Field { header: header.clone(), label: None, seen })
        };
        let fields: IndexMap<_, _> = names.iter().zip(headers).enumerate().map(field).collect();
        let has_labels = fields.values().any(|field| field.seen.mentions_total);
        let labelled =
            records.rows().take_while(|_| has_labels).filter(|row| row.texts().any(mentions_total));
        Self {
            fields,
            tally: Tally {
                rows: records.rows().len() as u64,
                blank_rows: records.blank_rows,
                trimmed_cells: records.trimmed_cells,
                ..Tally::default()
            },
            first: records.rows().take(EDGE_ROWS).map(edge).collect(),
            last: records.rows().rev().take(TAIL_ROWS).rev().map(edge).collect(),
            labelled_totals: labelled.map(edge).collect(),
            spreads: Spreads::of(sheet, records, u64::MAX),
            ..Self::default()
        }
    }
}

/// Hands `each` the sheet's rows, until it returns false.
fn scan(sheet: &Sheet, mut each: impl FnMut(Records) -> bool) -> Result<()> {
    let mut parsed = Ok(());
    sheet.blocks(&(), &mut |block| match block() {
        Ok(records) => each(records),
        Err(error) => {
            parsed = Err(error);
            false
        }
    })?;
    parsed
}

/// Moves the start of the part from the header to the data. Also returns how many rows of a survey's
/// header it passed.
fn take_headers(sheet: &mut Sheet, file: usize) -> Result<(Heading, u64)> {
    let mut top = Records::default();
    scan(sheet, |records| {
        top = records;
        top.rows().len() == 0
    })?;
    if sheet.rules >= Rules::Second {
        // Rows that a header's quote takes in would be shown as names.
        let below = top.rows().next().map_or(0, |row| row.line + 1);
        Spreads::of(sheet, &top, below).refuse_stray_quotes(sheet)?;
    }
    if sheet.rules == Rules::Current {
        top.rewrite(shape::as_usual);
    }
    let found = (sheet.rules == Rules::Current)
        .then(|| Heading::find(&top, sheet.source, sheet.part.spans.is_some()));
    let (rows, heading) = match found.flatten() {
        Some(heading) => (heading.rows(), heading),
        None => {
            let (headers, rows) = shape::headers(&top, sheet.source, sheet.rules)?;
            // The other files have to have the names of the first.
            if sheet.rules >= Rules::Second && file == 0 {
                header::require_no_data(sheet, &top)?;
            }
            (rows, Heading { headers, ..Heading::default() })
        }
    };
    (sheet.part.title, sheet.part.left_out) = (heading.title.clone(), heading.left_out().collect());
    let (mut above, mut first_line) = (rows, None);
    scan(sheet, |records| {
        first_line = records.rows().nth(above).map(|row| row.line);
        above = above.saturating_sub(records.rows().len());
        first_line.is_none()
    })?;
    match first_line {
        Some(line) => sheet.part.first_line = line,
        None => sheet.part.end_line = Some(sheet.part.first_line),
    }
    let survey_rows = shape::survey_header_rows(&top).filter(|&own| own == rows);
    Ok((heading, survey_rows.unwrap_or(0) as u64))
}

fn lines(lines: &[u64]) -> String {
    match lines {
        [first, .., last] => format!("lines {first} to {last}"),
        _ => format!("line {}", lines.first().unwrap_or(&0)),
    }
}

fn heading_in_words(heading: &Heading) -> Vec<String> {
    let Heading { title, two_rows, units, .. } = heading;
    let said = [
        (!title.is_empty())
            .then(|| format!("left out {} as a title above the header", lines(title))),
        two_rows.map(|both| format!("took {} as a header of two rows", lines(&both))),
        units.map(|line| format!("took line {line} as a row of units")),
    ];
    said.into_iter().flatten().collect()
}

/// Where the last `rows` rows begin.
fn footer_line(sheet: &Sheet, rows: usize) -> Result<u64> {
    let mut lines = VecDeque::new();
    scan(sheet, |records| {
        lines.extend(records.rows().map(|row| row.line));
        lines.drain(..lines.len().saturating_sub(rows));
        true
    })?;
    Ok(sheet.part.end_line.or(lines.front().copied()).unwrap_or(0))
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.rows += other.rows;
        self.sep_lines += other.sep_lines;
        self.survey_rows += other.survey_rows;
        self.blank_rows += other.blank_rows;
        self.repeated_headers += other.repeated_headers;
        self.trimmed_cells += other.trimmed_cells;
    }

    pub fn notes(&self, source: &Source, first: &Part) -> Vec<String> {
        let mut notes = Vec::new();
        if let (Some(sheet), [_, _, ..], None) = (&first.sheet, &first.sheets[..], &source.sheet) {
            notes.push(format!(
                "read the sheet {sheet}, of {}; `sheet` chooses another",
                first.sheets.join(", ")
            ));
        }
        let counts = [
            (
                "skipped",
                source.skip_rows.unwrap_or(0).into(),
                "line",
                " at the top, by `skip_rows`",
            ),
            (
                "skipped",
                source.skip_footer.unwrap_or(0).into(),
                "row",
                " at the end, by `skip_footer`",
            ),
            ("skipped", self.sep_lines, "line", " that named the delimiter with `sep=`"),
            ("took", self.survey_rows, "row", " as the header of a Qualtrics export"),
            ("skipped", self.blank_rows, "blank row", ""),
            ("skipped", self.repeated_headers, "row", " that repeated the header"),
            ("trimmed the space round", self.trimmed_cells, "value", ""),
        ];
        for (verb, number, noun, more) in counts {
            notes.extend((number > 0).then(|| format!("{verb} {}{more}", count(number, noun))));
        }
        notes
    }
}
