//! The cells of each kind of workbook. Those of `.xls` and `.ods` are all held in memory.

use std::io::BufReader;

use calamine::{
    Data, DataRef, ExcelDateTime, ExcelDateTimeType, Ods, Reader, Sheets, Xls, Xlsb, Xlsx,
};
use dda_core::text::count;
use dda_core::{Error, Result};
use jiff::SignedDuration;
use zip::read::Config;
use zip::unstable::read::ZipIterable;

use super::Kind;
use super::values::Shown;
use crate::{Cursor, Rules};

const MAX_UNPACKED_BYTES: u64 = 2 << 30;
const MAX_PACKED_FILES: usize = 100_000;

pub struct Workbook {
    pub kind: Kind,
    pub sheets: Sheets<BufReader<Cursor>>,
}

/// Takes a cell with its row and column from 0, and returns whether it wants more.
type EachCell<'a> = &'a mut dyn FnMut((u32, u32), DataRef, Option<Shown>) -> bool;

impl Kind {
    pub fn open(self, bytes: &Cursor) -> Result<Workbook> {
        if self != Self::Xls {
            self.require_within_limits(bytes.clone())?;
        }
        let bytes = BufReader::new(bytes.clone());
        let sheets = match self {
            Self::Xlsx => Xlsx::new(bytes).map(Sheets::Xlsx).ok(),
            Self::Xls => Xls::new(bytes).map(Sheets::Xls).ok(),
            Self::Xlsb => Xlsb::new(bytes).map(Sheets::Xlsb).ok(),
            Self::Ods => Ods::new(bytes).map(Sheets::Ods).ok(),
        };
        Ok(Workbook { kind: self, sheets: sheets.ok_or_else(|| self.unreadable())? })
    }

    /// Goes by the index, since a workbook that was written as a stream has no sizes in its headers.
    fn require_within_limits(self, workbook: Cursor) -> Result<()> {
        let refuse = |size| {
            Err(Error::input(
                format!("the workbook unpacks to over {size}"),
                "save the sheet as CSV",
            ))
        };
        let unreadable = |_| self.unreadable();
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
}

impl Workbook {
    /// Goes through a worksheet, row by row.
    pub fn cells(&mut self, name: &str, rules: Rules, each: EachCell) -> Result<()> {
        self.try_cells(name, rules, each).map_err(|_| self.kind.unreadable())
    }

    fn try_cells(
        &mut self,
        name: &str,
        rules: Rules,
        each: EachCell,
    ) -> Result<(), calamine::Error> {
        match &mut self.sheets {
            Sheets::Xlsx(workbook) => {
                let from_1904 = workbook.has_1904_epoch();
                let mut cells = workbook.worksheet_cells_reader(name)?;
                let styles = cells.styles().iter().filter(|_| rules >= Rules::Second);
                let shown: Vec<_> = styles.map(|style| Shown::by(style, from_1904)).collect();
                while let Some((cell, style)) = cells.next_cell_with_style_id()?
                    && each(
                        cell.get_position(),
                        cell.get_value().clone(),
                        shown.get(style).copied(),
                    )
                {}
            }
            Sheets::Xlsb(workbook) => {
                let from_1904 = workbook.has_1904_epoch();
                let mut cells = workbook.worksheet_cells_reader(name)?;
                while let Some(cell) = cells.next_cell()?
                    && each(
                        cell.get_position(),
                        cell.get_value().clone(),
                        shown(cell.get_value(), from_1904),
                    )
                {}
            }
            sheets => {
                let from_1904 =
                    matches!(sheets, Sheets::Xls(workbook) if workbook.has_1904_epoch());
                let range = sheets.worksheet_range(name)?;
                let (top, left) = range.start().unwrap_or_default();
                range.used_cells().all(|(row, column, value)| {
                    let value = borrowed(value);
                    let shown = shown(&value, from_1904);
                    each((top + row as u32, left + column as u32), value, shown)
                });
            }
        }
        Ok(())
    }
}

/// For these kinds the library gives no format, but only its own word on it.
fn shown(value: &DataRef, from_1904: bool) -> Option<Shown> {
    let is_time = matches!(value, DataRef::DateTime(it) if (0.0..1.0).contains(&it.as_f64()));
    Some(if is_time { Shown::TimeOfDay } else { Shown::Date { from_1904 } })
}

fn borrowed(value: &Data) -> DataRef<'_> {
    match value {
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::String(text) => DataRef::SharedString(text),
        Data::Bool(truth) => DataRef::Bool(*truth),
        Data::DateTime(moment) => DataRef::DateTime(*moment),
        Data::DateTimeIso(text) => DataRef::DateTimeIso(text.clone()),
        // OpenDocument has one type for times of day and durations.
        Data::DurationIso(text) => {
            text.parse().map_or(DataRef::SharedString(text), |time: SignedDuration| {
                let days = time.as_secs_f64() / 86_400.0;
                let kind = if (0.0..1.0).contains(&days) {
                    ExcelDateTimeType::DateTime
                } else {
                    ExcelDateTimeType::TimeDelta
                };
                DataRef::DateTime(ExcelDateTime::new(days, kind, false))
            })
        }
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}
