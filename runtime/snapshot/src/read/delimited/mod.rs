//! CSV and TSV, which differ only in the delimiter that is taken where a file shows none.

mod dialect;

use dda_core::{Error, Result};

use self::dialect::{Dialect, find_delimiter};
use super::lines::{self, Lines, last_line_end};
use super::records::{self, Records};
use super::{Block, Cells, Reader, Sheet, TextCells, Traits, misplaced};
use crate::synthetic::files::{FILLER, SyntheticFile, Written, as_in_file};
use crate::{Progress, Rules};

pub struct Delimited {
    extensions: &'static [&'static str],
    usual: u8,
}

pub const CSV: Delimited = Delimited { extensions: &["csv", "txt", "psv"], usual: b',' };
pub const TSV: Delimited = Delimited { extensions: &["tsv", "tab"], usual: b'\t' };

impl Reader for Delimited {
    fn traits(&self) -> Traits {
        let (extensions, delimiter) = (self.extensions, Some(self.usual.into()));
        Traits { extensions, delimiter, may_be_gzipped: true, ..Traits::default() }
    }

    fn cells(&self) -> Cells<'_> {
        Cells::Text(self)
    }

    fn write(&self, synthetic: &SyntheticFile) -> Written {
        let filler = |lines| format!("{FILLER}\n").repeat(lines).into_bytes();
        let mut above = filler(synthetic.skipped_rows() as usize);
        above.extend(vec![b'\n'; (synthetic.lines_above() - synthetic.skipped_rows()) as usize]);
        let mut writer = csv::WriterBuilder::new()
            .delimiter(synthetic.part.delimiter.unwrap_or(',') as u8)
            .from_writer(above);
        if synthetic.has_header() {
            writer.write_record(synthetic.columns().map(|(column, _)| &column.header))?;
        }
        for row in synthetic.rows.clone() {
            writer.write_record(
                synthetic.columns().map(|(column, values)| as_in_file(column, values, row)),
            )?;
        }
        synthetic.encoded([writer.into_inner()?, filler(synthetic.footer_rows().into())].concat())
    }
}

impl TextCells for Delimited {
    fn find_part(&self, sheet: &mut Sheet) -> Result<()> {
        let mut first = None;
        lines::blocks(sheet, &(), last_line_end, &mut |lines| {
            first = Some(lines);
            false
        })?;
        let sample = first.map(Lines::into_text).transpose()?.unwrap_or_default();
        // Excel takes the delimiter from a first line such as `sep=;`.
        let first_line = sample.split(['\n', '\r']).next().unwrap_or_default().trim_matches('"');
        let hinted = match first_line.to_ascii_lowercase().as_bytes() {
            [b's', b'e', b'p', b'=', rest @ ..] if rest.iter().all(|byte| *byte == rest[0]) => {
                rest.first().copied()
            }
            _ => None,
        };
        sheet.part.first_line += u64::from(hinted.is_some());
        let delimiter = match sheet.source.delimiter.as_deref().map(str::as_bytes) {
            None => hinted.or_else(|| find_delimiter(&sample, quotes(sheet))).unwrap_or(self.usual),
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
        sheet.part.delimiter = Some(delimiter.into());
        Ok(())
    }

    fn blocks(
        &self,
        sheet: &Sheet,
        progress: &dyn Progress,
        emit: &mut dyn FnMut(Block) -> bool,
    ) -> Result<()> {
        let delimiter = sheet.part.delimiter.filter(char::is_ascii).ok_or_else(misplaced)? as u8;
        let lone_nulls = sheet.rules == Rules::Current;
        let dialect = Dialect { delimiter, quotes: quotes(sheet), lone_nulls };
        lines::blocks(sheet, progress, |bytes| dialect.last_row_end(bytes), &mut |lines| {
            emit(Box::new(move || parse(dialect, lines)))
        })
    }
}

fn quotes(sheet: &Sheet) -> bool {
    sheet.source.quotes.unwrap_or(true)
}

fn parse(dialect: Dialect, lines: Lines) -> Result<Records> {
    let (line, mut records) = (lines.first, Records::default());
    records.text = lines.into_text()?;
    dialect.split(&mut records, line)?;
    if records.rows().any(|row| row.width() > 1) {
        records.blank_rows += records.retain(|row| row.width() > 1 || !row.cell(0).text.is_empty());
    }
    Ok(records)
}
