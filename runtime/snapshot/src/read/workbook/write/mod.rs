//! A synthetic workbook.

mod ods;
mod xlsb;
mod xlsx;

use std::io::Write;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::{Kind, area};
use crate::Type;
use crate::synthetic::files::{FILLER, SyntheticFile, Written};

/// A cell, with its value as a clean CSV file has it.
struct Cell {
    row: u32,
    column: u16,
    kind: Type,
    is_duration: bool,
    text: String,
}

/// The worksheets up to the one with the table, since a library may go by a sheet's place.
struct Book<'a> {
    before: Vec<&'a str>,
    name: &'a str,
    /// Row by row.
    cells: Vec<Cell>,
}

pub fn write(kind: Kind, synthetic: &SyntheticFile) -> Written {
    let name = synthetic.part.sheet.as_deref().unwrap_or("Sheet1");
    let before = synthetic.part.sheets.iter().map(String::as_str).take_while(|it| *it != name);
    let top = u32::try_from(synthetic.lines_above())?;
    let left = u16::try_from(*area(synthetic.schema.options.range.as_deref())?.1.start())?;
    let first = top + u32::from(synthetic.has_header());
    let end = first + u32::try_from(synthetic.rows.len())?;
    let words = |row, column, text: &str| Cell {
        row,
        column,
        kind: Type::Text,
        is_duration: false,
        text: text.into(),
    };
    let title = (0..top).filter(|row| synthetic.has_filler_at((*row).into()));
    let filler = title.chain(end..end + u32::from(synthetic.footer_rows()));
    let mut cells: Vec<_> = filler.map(|row| words(row, left, FILLER)).collect();
    for ((column, values), x) in synthetic.columns().zip(left..) {
        cells.extend(synthetic.has_header().then(|| words(top, x, &column.header)));
        let rows = synthetic.rows.clone().zip(first..).filter(|(row, _)| values.valid[*row]);
        cells.extend(rows.map(|(row, y)| Cell {
            kind: column.kind,
            is_duration: column.unit.is_some(),
            ..words(y, x, &values.spelled(row, column.kind))
        }));
    }
    let mut book = Book { before: before.collect(), name, cells };
    match kind {
        // pandas goes by what a file holds, and not by its name.
        Kind::Xlsx | Kind::Xls => return xlsx::write(&book),
        _ => book.cells.sort_by_key(|cell| (cell.row, cell.column)),
    }
    let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, bytes) in if kind == Kind::Ods { ods::files(&book) } else { xlsb::files(&book)? } {
        zip.start_file(name, stored.last_modified_time(DateTime::default()))?;
        zip.write_all(&bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}
