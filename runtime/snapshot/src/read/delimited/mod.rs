//! CSV, TSV and aligned text, which differ in what is taken to part the columns where a file shows nothing.

mod aligned;
mod dialect;

use dda_core::{Error, Result};

use self::aligned::Layout;
use self::dialect::{Dialect, find_delimiter};
use super::lines::{self, Lines, last_line_end};
use super::records::{self, Records};
use super::{Block, Cells, Reader, Sheet, TextCells, Traits, misplaced};
use crate::synthetic::files::{FILLER, SyntheticFile, Written, as_in_file};
use crate::{Format, Progress, Rules};

pub struct Delimited {
    extensions: &'static [&'static str],
    usual: u8,
}

pub const CSV: Delimited = Delimited { extensions: &["csv", "txt", "psv"], usual: b',' };
pub const TSV: Delimited = Delimited { extensions: &["tsv", "tab"], usual: b'\t' };

pub const ALIGNED: Delimited = Delimited { extensions: &["prn", "fwf"], usual: b' ' };

impl Reader for Delimited {
    fn traits(&self) -> Traits {
        let (extensions, delimiter) = (self.extensions, Some(self.usual.into()));
        Traits { extensions, delimiter, may_be_gzipped: true, ..Traits::default() }
    }

    fn cells(&self) -> Cells<'_> {
        Cells::Text(self)
    }

    fn write(&self, synthetic: &SyntheticFile) -> Written {
        let filler = |is_there| if is_there { format!("{FILLER}\n") } else { "\n".into() };
        let above = (0..synthetic.lines_above()).map(|line| filler(synthetic.has_filler_at(line)));
        let header = synthetic.columns().map(|(column, _)| column.header.clone()).collect();
        let rows = synthetic.rows.clone().map(|row| {
            synthetic.columns().map(|(column, values)| as_in_file(column, values, row)).collect()
        });
        let mut rows: Vec<Vec<_>> =
            synthetic.has_header().then_some(header).into_iter().chain(rows).collect();
        let mut text = String::from_iter(above).into_bytes();
        if synthetic.part.spans.is_some() {
            let data = rows.iter_mut().skip(synthetic.has_header().into());
            data.flatten().filter(|it| it.is_empty()).for_each(|it| *it = "NA".into());
            text.extend(aligned::write(&rows).bytes());
        } else {
            let delimiter = synthetic.part.delimiter.unwrap_or(',') as u8;
            let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(text);
            rows.iter().try_for_each(|row| writer.write_record(row))?;
            text = writer.into_inner()?;
        }
        text.extend(filler(true).repeat(synthetic.footer_rows().into()).bytes());
        synthetic.encoded(text)
    }
}

impl Delimited {
    /// Returns the delimiter, and notes in the part if the columns are aligned instead.
    fn find_columns(&self, sheet: &mut Sheet, sample: &str) -> u8 {
        let found = find_delimiter(sample, quotes(sheet));
        let is_stated = sheet.source.format == Some(Format::Aligned);
        let is_open = sheet.source.format.is_none() && sheet.rules == Rules::Current;
        let first = sample.lines().next().unwrap_or_default();
        let is_plain =
            found.is_some_and(|it| first.contains(char::from(it)) && !first.contains(' '));
        if !is_stated && (!is_open || is_plain) {
            return found.unwrap_or(self.usual);
        }
        let Layout { spans, header, is_evident } = Layout::of(sample);
        let is_delimited =
            found.is_some_and(|it| header.contains(char::from(it))) || header.contains('"');
        if is_stated || !is_delimited && (is_evident || self.usual == b' ') {
            sheet.part.spans = Some(spans);
            return b' ';
        }
        found.unwrap_or(self.usual)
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
            None => hinted.unwrap_or_else(|| self.find_columns(sheet, &sample)),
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
        if let Some(spans) = &sheet.part.spans {
            return lines::blocks(sheet, progress, last_line_end, &mut |lines| {
                let spans = spans.clone();
                emit(Box::new(move || {
                    let (line, mut records) = (lines.first, Records::default());
                    records.text = lines.into_text()?;
                    aligned::split(&mut records, line, &spans);
                    Ok(records)
                }))
            });
        }
        let delimiter = sheet.part.delimiter.filter(char::is_ascii).ok_or_else(misplaced)? as u8;
        let lone_nulls = sheet.rules >= Rules::Second;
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
