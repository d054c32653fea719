//! Formulas that no spreadsheet program has calculated. Libraries save them with no result, or
//! with 0 and a request to calculate on opening.

use std::io::Read;

use calamine::{Data, DataRef, Reader, Sheets};
use dda_core::{Error, Result};
use zip::ZipArchive;

use super::{Kind, area};
use crate::read::Sheet;
use crate::{Cursor, Rules};

const MAX_WORKBOOK_XML_BYTES: u64 = 64 << 20;

fn unreadable<E>(_: E) -> Error {
    Kind::Xlsx.unreadable()
}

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

pub fn require_calculated(kind: Kind, bytes: &Cursor, sheet: &Sheet, name: &str) -> Result<()> {
    let (lines, columns) = area(sheet.source.range.as_deref())?;
    let first_line = u64::from(sheet.source.skip_rows.unwrap_or(0)) + 1;
    let is_read =
        |(line, column)| line >= first_line && lines.contains(&line) && columns.contains(&column);
    let mut workbook = match kind.open(bytes)?.sheets {
        Sheets::Xlsx(workbook) => workbook,
        // Only Excel writes these.
        Sheets::Xlsb(_) => return Ok(()),
        // A formula may well give an empty text, but hardly every one.
        mut sheets => {
            let values = sheets.worksheet_range(name).map_err(|_| kind.unreadable())?;
            let formulas = sheets.worksheet_formula(name).unwrap_or_default();
            let (top, left) = formulas.start().unwrap_or_default();
            let places = formulas.used_cells().map(|(y, x, _)| (top + y as u32, left + x as u32));
            let as_read = |(y, x): (u32, u32)| (u64::from(y) + 1, x as usize);
            let places: Vec<_> = places.filter(|at| is_read(as_read(*at))).collect();
            let is_blank = |at: &(u32, u32)| {
                values.get_value(*at).is_none_or(|it| *it == Data::Empty || *it == "")
            };
            let first = places.first().filter(|_| places.iter().all(is_blank));
            return first.map_or(Ok(()), |at| Err(never_calculated(as_read(*at))));
        }
    };
    let awaited = sheet.rules >= Rules::Second && awaits_calculation(bytes)?;
    let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(unreadable)? {
        let (line, column) = (u64::from(cell.pos.0) + 1, cell.pos.1 as usize);
        if cell.formula.is_none() || !is_read((line, column)) {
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
