//! Formulas that no spreadsheet program has calculated. Libraries save them with no result, or
//! with 0 and a request to calculate on opening.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Read;

use calamine::{DataRef, XlsxFormulaMetadata};
use dda_core::{Error, IoContext, Result};
use zip::ZipArchive;

use super::{area, open, unreadable};
use crate::read::Sheet;
use crate::{Located, Rules};

const MAX_WORKBOOK_XML_BYTES: u64 = 64 << 20;

/// Whether the workbook says that its results were not calculated when it was saved.
fn awaits_calculation(file: &Located) -> Result<bool> {
    let opened = File::open(&file.path).or_cannot("open", &file.path)?;
    let mut zip = ZipArchive::new(opened).map_err(unreadable)?;
    let Ok(entry) = zip.by_name("xl/workbook.xml") else { return Ok(false) };
    let mut xml = Vec::new();
    entry.take(MAX_WORKBOOK_XML_BYTES).read_to_end(&mut xml).map_err(unreadable)?;
    let xml = String::from_utf8_lossy(&xml).replace('\'', "\"");
    let marks =
        ["fullCalcOnLoad=\"1", "fullCalcOnLoad=\"true", "calcOnSave=\"0", "calcOnSave=\"false"];
    Ok(marks.iter().any(|mark| xml.contains(mark)))
}

pub fn require_calculated(sheet: &Sheet, name: &str) -> Result<()> {
    let (lines, columns) = area(sheet.source.range.as_deref())?;
    let first_line = u64::from(sheet.source.skip_rows.unwrap_or(0)) + 1;
    let mut workbook = open(sheet.file)?;
    let awaited = sheet.rules == Rules::Current && awaits_calculation(sheet.file)?;
    let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    // A library may be given the results. So a 0 is believed if the same formula has another result
    // in some row of its column; until then, this has the formula's first cell.
    let (mut zeros, hasher) = (HashMap::new(), RandomState::new());
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(unreadable)? {
        let (line, column) = (u64::from(cell.pos.0) + 1, cell.pos.1 as usize);
        let is_read = line >= first_line && lines.contains(&line) && columns.contains(&column);
        let Some(formula) = cell.formula.filter(|_| is_read) else { continue };
        let is_zero = match &cell.value {
            DataRef::Empty => return Err(never_calculated((line, column))),
            DataRef::Float(number) => *number == 0.0,
            DataRef::DateTime(moment) => moment.as_f64() == 0.0,
            DataRef::String(text) => text.is_empty(),
            _ => false,
        };
        if awaited && sheet.part.end_line.is_none_or(|end| line < end) {
            let pattern = match &formula {
                XlsxFormulaMetadata::Normal { formula } => formula.replace(char::is_numeric, ""),
                _ => String::new(),
            };
            let first =
                zeros.entry(hasher.hash_one((column, pattern))).or_insert(Some((line, column)));
            first.take_if(|_| !is_zero);
        }
    }
    zeros.into_values().flatten().min().map_or(Ok(()), |cell| Err(never_calculated(cell)))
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
