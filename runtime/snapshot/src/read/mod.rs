//! From a file to rows.

mod arrow;
mod delimited;
pub mod jsonl;
mod lines;
pub mod parquet;
mod records;
pub mod xlsx;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use dda_core::{Error, Result};

use self::delimited::{Dialect, find_delimiter};
use self::lines::Lines;
pub use self::records::{Records, Row, Spread};
use crate::names::column_name;
use crate::{Cursor, Format, Input, Part, Progress, Rules, Source};

/// Rows that are ready to be parsed on any core.
pub enum Block {
    Lines(Lines),
    Records(Records),
}

/// One file of a format whose cells are read as text.
pub struct Sheet<'a> {
    pub file: &'a Input,
    pub source: &'a Source,
    pub format: Format,
    pub part: Part,
    pub rules: Rules,
}

impl<'a> Sheet<'a> {
    /// Finds the delimiter or the worksheet. The part then begins at the header.
    pub fn open(file: &'a Input, source: &'a Source, format: Format, rules: Rules) -> Result<Self> {
        let part = if format == Format::Xlsx {
            shielded(&file.open()?, |bytes| xlsx::part(bytes, source, rules))?
        } else {
            Part::default()
        };
        let first_line = u64::from(source.skip_rows.unwrap_or(0)) + 1;
        let mut sheet = Self { file, source, format, part: Part { first_line, ..part }, rules };
        if format.is_delimited() {
            sheet.part.delimiter = Some(sheet.delimiter()?.into());
        }
        Ok(sheet)
    }

    fn delimiter(&mut self) -> Result<u8> {
        let mut first = None;
        lines::blocks(
            (self.file, self.source),
            self.part.first_line,
            &(),
            last_line_end,
            &mut |lines| {
                first = Some(lines);
                false
            },
        )?;
        let sample = first.map(Lines::into_text).transpose()?.unwrap_or_default();
        // Excel takes the delimiter from a first line such as `sep=;`.
        let first_line = sample.split(['\n', '\r']).next().unwrap_or_default().trim_matches('"');
        let hinted = match first_line.to_ascii_lowercase().as_bytes() {
            [b's', b'e', b'p', b'=', rest @ ..] if rest.iter().all(|byte| *byte == rest[0]) => {
                rest.first().copied()
            }
            _ => None,
        };
        self.part.first_line += u64::from(hinted.is_some());
        let usual = if self.format == Format::Tsv { b'\t' } else { b',' };
        let delimiter = match self.source.delimiter.as_deref().map(str::as_bytes) {
            None => hinted.or_else(|| find_delimiter(&sample, self.quotes())).unwrap_or(usual),
            Some(b"tab" | b"\\t") => b'\t',
            Some(&[byte]) => byte,
            Some(_) => 0,
        };
        if !delimiter.is_ascii() || b"\0\"\r\n".contains(&delimiter) {
            return Err(Error::input(
                "the delimiter is not one ASCII character other than a quote or a line end",
                "set it like `delimiter: \";\"` or `delimiter: tab`",
            ));
        }
        Ok(delimiter)
    }

    fn quotes(&self) -> bool {
        self.source.quotes.unwrap_or(true)
    }

    fn dialect(&self) -> Option<Dialect> {
        let delimiter = self.part.delimiter.filter(char::is_ascii)? as u8;
        Some(Dialect { delimiter, quotes: self.quotes(), lone_nulls: self.rules == Rules::Current })
    }

    /// Hands `emit` the blocks of the part, until it returns false.
    pub fn blocks(
        &self,
        progress: &dyn Progress,
        emit: &mut dyn FnMut(Block) -> bool,
    ) -> Result<()> {
        let (file, first_line) = ((self.file, self.source), self.part.first_line);
        if let Some(sheet) = &self.part.sheet {
            shielded(&self.file.open()?, |bytes| {
                xlsx::blocks(bytes, self, sheet, &mut |rows| emit(Block::Records(rows)))
            })?;
            progress.advance(self.file.size());
            return Ok(());
        }
        let row_end = |bytes: &[u8]| match self.dialect() {
            Some(dialect) => dialect.last_row_end(bytes),
            None => last_line_end(bytes),
        };
        lines::blocks(file, first_line, progress, row_end, &mut |lines| emit(Block::Lines(lines)))
    }

    pub fn parse(&self, block: Block) -> Result<Records> {
        let lines = match block {
            Block::Records(records) => return Ok(records),
            Block::Lines(lines) => lines,
        };
        let (line, text) = (lines.first, lines.into_text()?);
        let Some(dialect) = self.dialect() else { return jsonl::split(&text, line) };
        let mut records = Records::default();
        records.text = text;
        dialect.split(&mut records, line)?;
        if records.rows().any(|row| row.width() > 1) {
            records.blank_rows +=
                records.retain(|row| row.width() > 1 || !row.cell(0).text.is_empty());
        }
        Ok(records)
    }

    /// The rows of data in a block, and how many repeats of the header were dropped from it.
    pub fn data(&self, block: Block, fields: &[String]) -> Result<(Records, u64)> {
        let mut records = self.parse(block)?;
        if let Some(end) = self.part.end_line {
            records.retain(|row| row.line < end);
        }
        let (Some(first), true) = (fields.first(), fields.len() > 1 && records.headers.is_none())
        else {
            return Ok((records, 0));
        };
        // Joining exported files leaves their headers between the rows.
        let repeats = records.retain(|row| {
            !(row.cell(0).text.eq_ignore_ascii_case(first)
                && row.filled().map(column_name).eq(fields.iter().map(String::as_str)))
        });
        Ok((records, repeats))
    }

    /// Fails if a formula among the rows has no result.
    pub fn require_calculated(&self) -> Result<()> {
        let Some(sheet) = &self.part.sheet else { return Ok(()) };
        shielded(&self.file.open()?, |bytes| xlsx::require_calculated(bytes, self, sheet))
    }

    /// Where a message places something in this file.
    pub fn place(&self) -> String {
        match (&self.part.sheet, &self.part.sheets[..]) {
            (Some(sheet), all @ [_, _, ..]) => {
                format!("{}, sheet {sheet} (of {})", self.file.name, all.join(", "))
            }
            _ => self.file.name.clone(),
        }
    }
}

fn last_line_end(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr2(b'\n', b'\r', bytes)
}

/// Calls into a library that may panic on a damaged file, and makes an error of that.
fn shielded<T>(bytes: &Cursor, read: impl FnOnce(&Cursor) -> Result<T>) -> Result<T> {
    thread_local!(static SHIELDED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !SHIELDED.get() {
                usual(panic)
            }
        }));
    });
    let outer = SHIELDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(|| read(bytes)));
    SHIELDED.set(outer);
    bytes.require_no_failure()?;
    result.unwrap_or_else(|_| Err(Error::input("the file is damaged", "export it again")))
}
