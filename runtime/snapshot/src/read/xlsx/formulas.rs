//! Formulas that no spreadsheet program has calculated. Libraries save them with no result, or
//! with 0 and a request to calculate on opening.

use std::io::Read;

use calamine::DataRef;
use dda_core::{Error, Result};
use zip::ZipArchive;

use super::{area, open, unreadable};
use crate::read::Sheet;
use crate::{Cursor, Rules};

const MAX_WORKBOOK_XML_BYTES: u64 = 64 << 20;

/// Whether the workbook says that its results were not calculated when it was saved.
fn awaits_calculation(bytes: &Cursor) -> Result<bool> {
    let mut zip = ZipArchive::new(bytes.clone()).map_err(unreadable)?;
    let Ok(entry) = zip.by_name("xl/workbook.xml") else { return Ok(false) };
    let mut xml = Vec::new();
    entry.take(MAX_WORKBOOK_XML_BYTES).read_to_end(&mut xml).map_err(unreadable)?;
    let xml = String::from_utf8_lossy(&xml).replace('\'', "\"");
    let marks =
        ["fullCalcOnLoad=\"1", "fullCalcOnLoad=\"true", "calcOnSave=\"0", "calcOnSave=\"false"];
    Ok(marks.iter().any(|mark| xml.contains(mark)))
}

pub fn require_calculated(bytes: &Cursor, sheet: &Sheet, name: &str) -> Result<()> {
    let (lines, columns) = area(sheet.source.range.as_deref())?;
    let first_line = u64::from(sheet.source.skip_rows.unwrap_or(0)) + 1;
    let mut workbook = open(bytes)?;
    let awaited = sheet.rules == Rules::Current && awaits_calculation(bytes)?;
    let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(unreadable)? {
        let (line, column) = (u64::from(cell.pos.0) + 1, cell.pos.1 as usize);
        let is_read = line >= first_line && lines.contains(&line) && columns.contains(&column);
        if cell.formula.is_none() || !is_read {
            continue;
        }
        let is_zero = match &cell.value {
            DataRef::Empty => return Err(never_calculated((line, column))),
            DataRef::Float(number) => *number == 0.0,
            DataRef::DateTime(moment) => moment.as_f64() == 0.0,
            DataRef::String(text) => text.is_empty(),
            _ => false,
        };
        // A library may be given some results, but a 0 among them looks like one that it was not given.
        if is_zero && awaited && sheet.part.end_line.is_none_or(|end| line < end) {
            return Err(never_calculated((line, column)));
        }
    }
    Ok(())
}

fn never_calculated((line, column): (u64, usize)) -> Error {
    let letters = rust_xlsxwriter::utility::column_number_to_name(column as u16);
    Error::input(
        format!(
            "cell {letters}{line} (row {line}, column {}) holds a formula that was never calculated",
            column + 1
        ),
        "open the workbook in a spreadsheet program and save it (in LibreOffice, after Data > Calculate > Recalculate Hard); or leave the cell out with `range`",
    )
}
