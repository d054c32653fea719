//! Going through one file, and gathering the evidence on each of its fields.

use std::collections::VecDeque;

use dda_core::Result;
use dda_core::text::count;
use indexmap::IndexMap;
use indexmap::map::Entry;

use super::evidence::{Evidence, Hints};
use super::shape::{self, Edge};
use crate::names::{MAX_COLUMNS, distinct_names};
use crate::parallel::in_order;
use crate::read::{Block, Records, Sheet, jsonl};
use crate::{Format, Part, Progress, Source};

pub struct Field {
    pub header: String,
    pub seen: Evidence,
}

#[derive(Default)]
pub struct Tally {
    pub rows: u64,
    sep_lines: u64,
    blank_rows: u64,
    repeated_headers: u64,
    trimmed_cells: u64,
}

#[derive(Default)]
pub struct Survey {
    pub fields: IndexMap<String, Field>,
    pub tally: Tally,
    first: Option<Edge>,
    last: Option<Edge>,
}

pub fn merge(fields: &mut IndexMap<String, Field>, later: IndexMap<String, Field>) -> Result<()> {
    for (name, field) in later {
        match fields.entry(name) {
            Entry::Occupied(mut known) => known.get_mut().seen.merge(&field.seen),
            Entry::Vacant(new) => drop(new.insert(field)),
        }
    }
    if fields.len() > MAX_COLUMNS { Err(jsonl::too_many_keys()) } else { Ok(()) }
}

impl Survey {
    /// Also narrows the sheet's part to the rows of data. `file` is its number in the source.
    pub fn of(sheet: &mut Sheet, file: usize, progress: &dyn Progress) -> Result<Self> {
        let is_grid = sheet.format != Format::Jsonl;
        let sep_lines = sheet.part.first_line - 1 - u64::from(sheet.source.skip_rows.unwrap_or(0));
        let headers = if is_grid { take_headers(sheet)? } else { Vec::new() };
        if let Some(rows @ 1..) = sheet.source.skip_footer {
            sheet.part.end_line = Some(footer_line(sheet, rows.into())?);
        }
        let (sheet, names) = (&*sheet, distinct_names(&headers)?);
        let padded = sheet.format == Format::Xlsx || sheet.source.pad_rows == Some(true);
        let least = headers
            .iter()
            .rposition(|header| !padded && !header.is_empty())
            .map_or(0, |last| last + 1);

        let mut whole = Self::of_rows(&Records::default(), (&names, &headers), sheet.source, file);
        whole.tally.sep_lines = sep_lines;
        let of_block = |block: Block| {
            let (records, repeated_headers) = sheet.data(block, &names)?;
            let mut survey = match &records.headers {
                Some(own) => {
                    Self::of_rows(&records, (&distinct_names(own)?, own), sheet.source, file)
                }
                None => {
                    shape::require_width(&records, least, names.len())?;
                    Self::of_rows(&records, (&names, &headers), sheet.source, file)
                }
            };
            survey.tally.repeated_headers = repeated_headers;
            Ok(survey)
        };
        let gather = |later: Self| {
            whole.tally.add(&later.tally);
            whole.first = whole.first.take().or(later.first);
            whole.last = later.last.or(whole.last.take());
            merge(&mut whole.fields, later.fields)
        };
        in_order(|emit| sheet.blocks(progress, emit), of_block, gather, Ok)?;

        if let (Some(first), Some(last), true) =
            (&whole.first, &whole.last, is_grid && whole.tally.rows > 1)
        {
            let columns: Vec<_> = whole.fields.values().map(|field| &field.seen).collect();
            first.refuse_a_second_header(&columns, sheet.source)?;
            last.refuse_a_footer(&columns, sheet.source)?;
        }
        Ok(whole)
    }

    fn of_rows(
        records: &Records,
        (names, headers): (&[String], &[String]),
        source: &Source,
        file: usize,
    ) -> Self {
        let field = |(index, (name, header)): (usize, (&String, &String))| {
            let hints = Hints { source, date_format: source.date_format(name) };
            let mut seen = Evidence::default();
            for row in records.rows() {
                seen.add(row.cell(index), (file, row.line), hints);
            }
            (name.clone(), Field { header: header.clone(), seen })
        };
        Self {
            fields: names.iter().zip(headers).enumerate().map(field).collect(),
            tally: Tally {
                rows: records.rows().len() as u64,
                blank_rows: records.blank_rows,
                trimmed_cells: records.trimmed_cells,
                ..Tally::default()
            },
            first: records.rows().next().map(Edge::of),
            last: records.rows().next_back().map(Edge::of),
        }
    }
}

/// Hands `each` the sheet's rows, until it returns false.
fn scan(sheet: &Sheet, mut each: impl FnMut(Records) -> bool) -> Result<()> {
    let mut parsed = Ok(());
    sheet.blocks(&(), &mut |block| match sheet.parse(block) {
        Ok(records) => each(records),
        Err(error) => {
            parsed = Err(error);
            false
        }
    })?;
    parsed
}

/// Moves the start of the part from the header to the data.
fn take_headers(sheet: &mut Sheet) -> Result<Vec<String>> {
    let mut top = Records::default();
    scan(sheet, |records| {
        top = records;
        top.rows().len() == 0
    })?;
    let (headers, rows) = shape::headers(&top, sheet.source)?;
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
    Ok(headers)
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
