//! Worksheets. A formula counts as the result that was saved with it.

mod formulas;
mod sheets;
mod values;
mod write;

use std::io::BufReader;
use std::ops::RangeInclusive;

use calamine::{Reader as _, Xlsx};
use dda_core::text::count;
use dda_core::{Error, Result};
use zip::read::Config;
use zip::unstable::read::ZipIterable;

use self::values::{Shown, spelled};
use super::{Block, Cells, Reader, Records, Sheet, TextCells, Traits, misplaced, shielded};
use crate::names::MAX_COLUMNS;
use crate::synthetic::files::{SyntheticFile, Written};
use crate::{Cursor, Part, Progress, Rules};

const MAX_UNPACKED_BYTES: u64 = 2 << 30;
const MAX_PACKED_FILES: usize = 100_000;
const CELLS_A_BLOCK: usize = 64 << 10;
const BYTES_A_BLOCK: usize = 4 << 20;

type Workbook = Xlsx<BufReader<Cursor>>;

pub struct Excel;

impl Reader for Excel {
    fn traits(&self) -> Traits {
        Traits { extensions: &["xlsx", "xlsm"], has_sheets: true, ..Traits::default() }
    }

    fn cells(&self) -> Cells<'_> {
        Cells::Text(self)
    }

    fn write(&self, synthetic: &SyntheticFile) -> Written {
        write::write(synthetic)
    }
}

impl TextCells for Excel {
    fn find_part(&self, sheet: &mut Sheet) -> Result<()> {
        let find = |bytes: &Cursor| sheets::part(bytes, sheet.source, sheet.rules);
        let found = shielded(&sheet.file.open()?, find)?;
        sheet.part = Part { first_line: sheet.part.first_line, ..found };
        Ok(())
    }

    fn blocks(
        &self,
        sheet: &Sheet,
        progress: &dyn Progress,
        emit: &mut dyn FnMut(Block) -> bool,
    ) -> Result<()> {
        let name = sheet.part.sheet.as_deref().ok_or_else(misplaced)?;
        let emit = &mut |records| emit(Box::new(|| Ok(records)));
        shielded(&sheet.file.open()?, |bytes| rows(bytes, sheet, name, emit))?;
        progress.advance(sheet.file.size());
        Ok(())
    }

    fn require_calculated(&self, sheet: &Sheet) -> Result<()> {
        let name = sheet.part.sheet.as_deref().ok_or_else(misplaced)?;
        shielded(&sheet.file.open()?, |bytes| formulas::require_calculated(bytes, sheet, name))
    }
}

/// The library's own message may quote a cell.
fn unreadable<E>(_: E) -> Error {
    Error::input(
        "it is not a readable xlsx workbook: it is damaged, locked with a password, or of another format",
        "save it again as .xlsx; or set `format`",
    )
}

fn open(bytes: &Cursor) -> Result<Workbook> {
    require_within_limits(bytes.clone())?;
    Xlsx::new(BufReader::new(bytes.clone())).map_err(unreadable)
}

/// Goes by the index, since a workbook that was written as a stream has no sizes in its headers.
fn require_within_limits(workbook: Cursor) -> Result<()> {
    let refuse = |size| {
        Err(Error::input(format!("the workbook unpacks to over {size}"), "save the sheet as CSV"))
    };
    let mut zip = ZipIterable::try_new(workbook, Config::default()).map_err(unreadable)?;
    if zip.len() > MAX_PACKED_FILES {
        return refuse(count(MAX_PACKED_FILES, "file"));
    }
    let mut bytes = 0_u64;
    for entry in zip.files().map_err(unreadable)? {
        bytes = bytes.saturating_add(entry.map_err(unreadable)?.size());
    }
    if bytes > MAX_UNPACKED_BYTES { refuse("2 GiB".into()) } else { Ok(()) }
}

/// Rows from 1, and columns from 0.
fn area(range: Option<&str>) -> Result<(RangeInclusive<u64>, RangeInclusive<usize>)> {
    let Some(range) = range else { return Ok((1..=u64::MAX, 0..=MAX_COLUMNS - 1)) };
    let corner = |cell: &str, open_row| {
        let cell = cell.trim().replace('$', "").to_ascii_uppercase();
        let (letters, digits) =
            cell.split_at(cell.find(|c: char| !c.is_ascii_uppercase()).unwrap_or(cell.len()));
        let letters = Some(letters).filter(|letters| (1..=3).contains(&letters.len()))?.bytes();
        let column = letters.fold(0, |column, letter| column * 26 + usize::from(letter - b'A') + 1);
        Some((if digits.is_empty() { open_row } else { digits.parse().ok()? }, column - 1))
    };
    let corners = range.rsplit('!').next().and_then(|cells| cells.split_once(':'));
    match corners.and_then(|(from, to)| Some((corner(from, 1)?, corner(to, u64::MAX)?))) {
        Some(((top, left), (bottom, right))) if top <= bottom && left <= right => {
            Ok((top..=bottom, left..=right))
        }
        _ => Err(Error::input(
            format!("`range: {range}` is not a range of cells"),
            "write it like A5:F15, or A5:F to go on to the last row",
        )),
    }
}

/// Hands `emit` the rows of the sheet's part, until it returns false.
fn rows(
    bytes: &Cursor,
    sheet: &Sheet,
    name: &str,
    emit: &mut dyn FnMut(Records) -> bool,
) -> Result<()> {
    let (lines, columns) = area(sheet.source.range.as_deref())?;
    let mut workbook = open(bytes)?;
    let from_1904 = workbook.has_1904_epoch();
    let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let styles = cells.styles().iter().filter(|_| sheet.rules == Rules::Current);
    let shown: Vec<_> = styles.map(|style| Shown::by(style, from_1904)).collect();
    let (mut records, mut open_line) = (Records::default(), None);
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(unreadable)? {
        let (row, column) = cell.get_position();
        let (line, column) = (u64::from(row) + 1, column as usize);
        if line < sheet.part.first_line || !lines.contains(&line) || !columns.contains(&column) {
            continue;
        }
        let value = cell.get_value().clone();
        let Some((text, origin)) = spelled(value, shown.get(style).copied()) else { continue };
        if let Some(ended) = open_line.replace(line).filter(|&open| open != line) {
            records.end_row(ended);
            records.blank_rows += line.saturating_sub(ended + 1);
            let full = records.cell_count() > CELLS_A_BLOCK || records.text.len() > BYTES_A_BLOCK;
            if full && !emit(std::mem::take(&mut records)) {
                return Ok(());
            }
        }
        records.set(column - columns.start(), &text, origin);
    }
    if let Some(line) = open_line {
        records.end_row(line);
        emit(records);
    }
    Ok(())
}
