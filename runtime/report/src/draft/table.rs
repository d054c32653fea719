//! A table from a CSV output.

use super::figure::{check_owner, rival};
use super::syntax::Exhibit;
use crate::decimal::Decimal;
use crate::doc::{Align, Block, Table, line};
use crate::format::{Format, Unit};
use crate::runs::bounds;
use crate::sheet::{Sheet, export};
use crate::words::{MAX_SHOWN, clip};

const MAX_ROWS: usize = 500;
const MAX_COLUMNS: usize = 30;

struct Column {
    index: usize,
    /// `None` for text.
    format: Option<Format>,
    /// For a column with no format of its own, the places that line up its numbers.
    places: Option<i32>,
    bounds: Vec<usize>,
}

/// The table, and its columns as a file.
pub fn build(
    exhibit: &Exhibit,
    sheet: &Sheet,
    doubts: &mut Vec<String>,
) -> Result<(Block, Vec<u8>), String> {
    if exhibit.format != Format::default() {
        return Err("in a table a format names its column, as in `| rate: percent`".into());
    }
    sheet.columns(exhibit.column_formats.keys())?;
    let chosen = exhibit.options.get("columns");
    let indices: Vec<usize> = match chosen {
        Some(names) => sheet.columns(names)?,
        None => (0..sheet.names.len()).collect(),
    };
    if sheet.rows() > MAX_ROWS || indices.len() > MAX_COLUMNS {
        return Err(format!(
            "a table has at most {MAX_ROWS} rows and {MAX_COLUMNS} columns; aggregate in the \
             variant, or choose with `columns=`"
        ));
    }
    let columns = indices.iter().map(|&index| Column::new(exhibit, sheet, index));
    let mut columns: Vec<Column> = columns.collect::<Result<_, _>>()?;
    let bare =
        columns.iter().filter(|it| it.bounds.iter().any(|&bound| sheet.names[bound] == "ci_low"));
    doubts.extend(bare.filter_map(|column| rival(sheet, column.index)));
    if chosen.is_none() {
        let folded: Vec<usize> = columns.iter().flat_map(|it| it.bounds.clone()).collect();
        columns.retain(|column| !folded.contains(&column.index));
    }
    let head = columns.iter().map(|column| {
        let align = if column.format.is_some() { Align::Right } else { Align::Left };
        (line(clip(&sheet.names[column.index], MAX_SHOWN)), align)
    });
    let rows = (0..sheet.rows())
        .map(|row| columns.iter().map(|column| column.cell(sheet, row).map(line)).collect());
    let table = Table { head: head.collect(), rows: rows.collect::<Result<_, _>>()?, foot: 0 };

    let shipped = columns.iter().flat_map(|it| [&it.index].into_iter().chain(&it.bounds));
    let header: Vec<&str> = shipped.clone().map(|&index| sheet.names[index].as_str()).collect();
    let rows =
        (0..sheet.rows()).map(|row| shipped.clone().map(|&it| sheet.cell(row, it)).collect());
    Ok((Block::Table(table), export([header].into_iter().chain(rows))))
}

impl Column {
    fn new(exhibit: &Exhibit, sheet: &Sheet, index: usize) -> Result<Self, String> {
        let name = &sheet.names[index];
        let format = exhibit.column_formats.get(name).cloned();
        let mut column = Self { index, format, places: None, bounds: Vec::new() };
        if column.format.as_ref().is_some_and(|format| format.interval) {
            let names = bounds(name, |bound| sheet.position(bound).is_some()).ok_or(format!(
                "`interval` needs the columns `{name}_ci_low` and `{name}_ci_high`, or `ci_low` and \
                 `ci_high`"
            ))?;
            column.bounds = names.iter().filter_map(|bound| sheet.position(bound)).collect();
        }
        if column.format.is_none() && sheet.is_numeric(index) {
            let numbers = || sheet.cells(index).filter_map(|cell| Decimal::parse(cell.trim()));
            let largest = numbers().filter(|it| !it.is_zero()).map(|it| it.magnitude()).max();
            let written = numbers().map(|number| number.places()).max().unwrap_or(0);
            column.places = largest.filter(|&it| it > -6).map(|it| (4 - it).clamp(0, written));
            column.format = Some(usual_format(name));
        }
        Ok(column)
    }

    fn cell(&self, sheet: &Sheet, row: usize) -> Result<String, String> {
        let written = || clip(sheet.cell(row, self.index), MAX_SHOWN);
        let Some(mut format) = self.format.clone() else { return Ok(written()) };
        let Some(number) = sheet.number(row, self.index)? else { return Ok(written()) };
        format.check(&number)?;
        // Lining up must not turn a small number into zero.
        let kept = |&places: &i32| number.is_zero() || !number.rounded(places).is_zero();
        format.places = format.places.or(self.places.filter(kept));
        let interval = match self.bounds[..] {
            [low, high] => sheet.number(row, low)?.zip(sheet.number(row, high)?),
            _ => None,
        };
        if let Some(ends) = &interval {
            check_owner(&sheet.names[self.index], &sheet.names[self.bounds[0]], &number, ends)?;
        }
        Ok(format.cell(&number, interval.as_ref()))
    }
}

/// A column whose numbers name something takes no separators.
pub fn usual_format(name: &str) -> Format {
    let last = name.rsplit(['_', ' ']).next().unwrap_or_default().to_ascii_lowercase();
    let is_label = ["year", "id", "code", "zip"].contains(&last.as_str());
    Format { unit: if is_label { Unit::Plain } else { Unit::Number }, ..Format::default() }
}
