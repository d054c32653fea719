//! Worksheets. A formula counts as the result that was saved with it.

use std::fs::File;
use std::io::BufReader;
use std::ops::RangeInclusive;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use dda_core::text::count;
use dda_core::{Error, IoContext, Result};
use zip::read::Config;
use zip::unstable::read::ZipIterable;

use super::records::Records;
use crate::cell::Origin;
use crate::cell::number::float_text;
use crate::names::MAX_COLUMNS;
use crate::{Located, Part, Source};

const MAX_UNPACKED_BYTES: u64 = 2 << 30;
const MAX_PACKED_FILES: usize = 100_000;
const CELLS_A_BLOCK: usize = 64 << 10;
const BYTES_A_BLOCK: usize = 4 << 20;

/// The library's own message may quote a cell.
fn unreadable<E>(_: E) -> Error {
    Error::input(
        "it is not a readable xlsx workbook: it is damaged, locked with a password, or of another format",
        "save it again as .xlsx; or set `format`",
    )
}

fn open(file: &Located) -> Result<Xlsx<BufReader<File>>> {
    let opened = File::open(&file.path).or_cannot("open", &file.path)?;
    require_within_limits(&opened)?;
    Xlsx::new(BufReader::new(opened)).map_err(unreadable)
}

/// Goes by the index, since a workbook that was written as a stream has no sizes in its headers.
fn require_within_limits(workbook: &File) -> Result<()> {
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

/// Finds the sheet that the config names, or else the first one that is not hidden.
pub fn part(file: &Located, source: &Source) -> Result<Part> {
    let workbook = open(file)?;
    let sheets =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names: Vec<_> = sheets.clone().map(|sheet| sheet.name.clone()).collect();
    let in_range = source.range.as_ref().and_then(|range| range.rsplit_once('!'));
    let wanted = in_range.map(|(sheet, _)| sheet.trim_matches('\'')).or(source.sheet.as_deref());
    let found = match wanted {
        None => sheets.clone().position(|sheet| sheet.visible == SheetVisible::Visible),
        Some(wanted) => names
            .iter()
            .position(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase())
            .or_else(|| wanted.parse::<usize>().ok()?.checked_sub(1)),
    };
    let sheet = found.and_then(|index| names.get(index)).cloned().ok_or_else(|| {
        Error::input(
            format!("it has no sheet `{}`", wanted.unwrap_or_default()),
            format!("set `sheet` to one of: {}", names.join(", ")),
        )
    })?;
    Ok(Part { sheet: Some(sheet), sheets: names, ..Part::default() })
}

/// Rows from 1, and columns from 0.
pub fn area(range: Option<&str>) -> Result<(RangeInclusive<u64>, RangeInclusive<usize>)> {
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

/// Hands `emit` the rows from `first_line` on, until it returns false.
pub fn blocks(
    (file, source): (&Located, &Source),
    sheet: &str,
    first_line: u64,
    emit: &mut dyn FnMut(Records) -> bool,
) -> Result<()> {
    let (lines, columns) = area(source.range.as_deref())?;
    let mut workbook = open(file)?;
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let (mut records, mut open_line) = (Records::default(), None);
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(unreadable)? {
        let (line, column) = (u64::from(cell.pos.0) + 1, cell.pos.1 as usize);
        if line < first_line || !lines.contains(&line) || !columns.contains(&column) {
            continue;
        }
        if cell.value == DataRef::Empty && cell.formula.is_some() {
            return Err(Error::input(
                format!(
                    "row {line}, column {} holds a formula that was never calculated",
                    column + 1
                ),
                "open the workbook in a spreadsheet program and save it",
            ));
        }
        let Some((text, origin)) = spelled(cell.value) else { continue };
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

fn spelled(value: DataRef) -> Option<(String, Origin)> {
    let typed = match value {
        DataRef::Empty => return None,
        DataRef::String(text) => return Some((text, Origin::Written)),
        DataRef::SharedString(text) => return Some((text.into(), Origin::Written)),
        DataRef::Error(error) => error.to_string(),
        DataRef::Int(number) => number.to_string(),
        // A sheet has only floats, so a whole one counts as an integer.
        DataRef::Float(number) => float_text(number),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::DateTime(moment) => spelled_moment(moment),
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text,
    };
    Some((typed, Origin::Typed))
}

fn spelled_moment(moment: ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let (sign, millis) =
            (if days < 0.0 { "-" } else { "" }, (days.abs() * 86_400_000.0).round() as u64);
        let (minutes, seconds) = (millis / 60_000, millis / 1000 % 60);
        let fraction =
            if millis % 1000 == 0 { String::new() } else { format!(".{:03}", millis % 1000) };
        return format!("{sign}{:02}:{:02}:{seconds:02}{fraction}", minutes / 60, minutes % 60);
    }
    match moment.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, milli) => {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
    }
}
