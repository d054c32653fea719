//! Which worksheet is read.

use std::collections::BTreeMap;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Sheets};
use dda_core::{Error, Result};

use super::Workbook;
use crate::{Part, Rules, Source};

/// A cover has fewer rows than this.
const COVER_ROWS: usize = 30;

/// Finds the sheet that the config names, or else the only visible one with a table.
pub fn part(mut workbook: Workbook, source: &Source, rules: Rules) -> Result<Part> {
    let sheets =
        workbook.sheets.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names: Vec<_> = sheets.clone().map(|sheet| sheet.name.clone()).collect();
    let visible = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible);
    let visible: Vec<_> = visible.map(|sheet| sheet.name.clone()).collect();
    let in_range = source.range.as_ref().and_then(|range| range.rsplit_once('!'));
    let wanted = in_range.map(|(sheet, _)| sheet.trim_matches('\'')).or(source.sheet.as_deref());
    let found = match wanted {
        None if rules >= Rules::Second && visible.len() > 1 => {
            Some(only_table(&mut workbook, &visible)?)
        }
        None => visible.first(),
        Some(wanted) => names
            .iter()
            .find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase())
            .or_else(|| names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?)),
    };
    let sheet = found.cloned().ok_or_else(|| {
        Error::input(
            format!("it has no sheet `{}`", wanted.unwrap_or_default()),
            format!("set `sheet` to one of: {}", names.join(", ")),
        )
    })?;
    Ok(Part { sheet: Some(sheet), sheets: names, ..Part::default() })
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Nothing,
    Cover,
    Table,
}

fn only_table<'n>(workbook: &mut Workbook, names: &'n [String]) -> Result<&'n String> {
    let contents = names.iter().map(|name| content(workbook, name)).collect::<Result<Vec<_>>>()?;
    let most = contents.iter().copied().max();
    let best = names.iter().zip(contents).filter(|(_, content)| Some(*content) == most);
    match &best.map(|(name, _)| name).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        several => Err(Error::input(
            format!("{} of its sheets could hold the table", several.len()),
            format!(
                "set `sheet` to one of: {}",
                several.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(", ")
            ),
        )),
    }
}

fn content(workbook: &mut Workbook, name: &str) -> Result<Content> {
    let (mut widths, mut phrases) = (BTreeMap::<u32, usize>::new(), 0);
    let mut take = |row: u32, value: &DataRef, has_formula: bool| {
        let words = match value {
            DataRef::Empty => usize::from(has_formula),
            DataRef::String(text) => text.split_whitespace().count(),
            DataRef::SharedString(text) => text.split_whitespace().count(),
            _ => 1,
        };
        if words > 0 {
            *widths.entry(row).or_default() += 1;
            phrases += usize::from(words > 2);
        }
        widths.len() < COVER_ROWS
    };
    let kind = workbook.kind;
    if let Sheets::Xlsx(workbook) = &mut workbook.sheets {
        let mut cells = workbook.worksheet_cells_reader(name).map_err(|_| kind.unreadable())?;
        while let Some(cell) =
            cells.next_cell_with_formula_metadata().map_err(|_| kind.unreadable())?
            && take(cell.pos.0, &cell.value, cell.formula.is_some())
        {}
    } else {
        workbook.cells(name, Rules::Current, &mut |(row, _), value, _| take(row, &value, false))?;
    }
    let (rows, wide) = (widths.len(), widths.values().filter(|&&width| width > 1).count());
    Ok(if rows == 0 {
        Content::Nothing
    } else if rows >= COVER_ROWS || wide > 1 || wide == rows || rows > 2 && phrases * 4 < rows {
        Content::Table
    } else {
        Content::Cover
    })
}
