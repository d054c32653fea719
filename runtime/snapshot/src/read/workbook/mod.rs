//! Worksheets. A formula counts as the result that was saved with it.

mod book;
mod formulas;
mod sheets;
mod values;
mod write;

use std::ops::RangeInclusive;

use dda_core::{Error, Result};

use self::book::Workbook;
use super::{Block, Cells, Reader, Records, Sheet, TextCells, Traits, misplaced, shielded};
use crate::names::MAX_COLUMNS;
use crate::synthetic::files::{SyntheticFile, Written};
use crate::{Cursor, Part, Progress};

const CELLS_A_BLOCK: usize = 64 << 10;
const BYTES_A_BLOCK: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Xlsx,
    Xls,
    Xlsb,
    Ods,
}

impl Reader for Kind {
    fn traits(&self) -> Traits {
        let extensions: &[_] = match self {
            Self::Xlsx => &["xlsx", "xlsm"],
            Self::Xls => &["xls"],
            Self::Xlsb => &["xlsb"],
            Self::Ods => &["ods"],
        };
        Traits { extensions, has_sheets: true, ..Traits::default() }
    }

    fn cells(&self) -> Cells<'_> {
        Cells::Text(self)
    }

    fn write(&self, synthetic: &SyntheticFile) -> Written {
        write::write(*self, synthetic)
    }
}

impl TextCells for Kind {
    fn find_part(&self, sheet: &mut Sheet) -> Result<()> {
        let find = |bytes: &Cursor| sheets::part(self.open(bytes)?, sheet.source, sheet.rules);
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
        shielded(&sheet.file.open()?, |bytes| rows(self.open(bytes)?, sheet, name, emit))?;
        progress.advance(sheet.file.size());
        Ok(())
    }

    fn require_calculated(&self, sheet: &Sheet) -> Result<()> {
        let name = sheet.part.sheet.as_deref().ok_or_else(misplaced)?;
        shielded(&sheet.file.open()?, |bytes| {
            formulas::require_calculated(*self, bytes, sheet, name)
        })
    }
}

impl Kind {
    /// The library's own message may quote a cell.
    fn unreadable(self) -> Error {
        let name = self.traits().extensions[0];
        Error::input(
            format!(
                "it is not a readable {name} workbook: it is damaged, locked with a password, or of another format"
            ),
            format!("save it again as .{name}; or set `format`"),
        )
    }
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
    mut workbook: Workbook,
    sheet: &Sheet,
    name: &str,
    emit: &mut dyn FnMut(Records) -> bool,
) -> Result<()> {
    let (lines, columns) = area(sheet.source.range.as_deref())?;
    let (mut records, mut open_line) = (Records::default(), None);
    workbook.cells(name, sheet.rules, &mut |(row, column), value, shown| {
        let (line, column) = (u64::from(row) + 1, column as usize);
        if line < sheet.part.first_line || !lines.contains(&line) || !columns.contains(&column) {
            return true;
        }
        let Some((text, origin)) = values::spelled(value, shown) else { return true };
        if let Some(ended) = open_line.replace(line).filter(|&open| open != line) {
            records.end_row(ended);
            records.blank_rows += line.saturating_sub(ended + 1);
            let full = records.cell_count() > CELLS_A_BLOCK || records.text.len() > BYTES_A_BLOCK;
            if full && !emit(std::mem::take(&mut records)) {
                open_line = None;
                return false;
            }
        }
        records.set(column - columns.start(), &text, origin);
        true
    })?;
    if let Some(line) = open_line {
        records.end_row(line);
        emit(records);
    }
    Ok(())
}
