//! CSV: the outputs that are cited, and the files that are shipped.

use csv::{ReaderBuilder, StringRecord, WriterBuilder};
use dda_core::text::inert;

use crate::decimal::Decimal;
use crate::words::{MAX_SHOWN, unknown};

const MAX_COLUMNS: usize = 1000;
const MISSING: [&str; 7] = ["", "na", "nan", "null", "none", "inf", "-inf"];

pub struct Sheet {
    pub names: Vec<String>,
    /// Row after row.
    cells: StringRecord,
}

impl Sheet {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        // The parser's own words are left out, as they could quote a row.
        let fault = |error: csv::Error| {
            let line = error.position().map_or(1, csv::Position::line);
            format!("the output is not a CSV file in UTF-8 with even rows: see its line {line}")
        };
        let mut reader = ReaderBuilder::new().from_reader(bytes);
        let names = reader.headers().map_err(fault)?;
        if !(1..=MAX_COLUMNS).contains(&names.len()) {
            return Err(format!("the output must have 1 to {MAX_COLUMNS} columns"));
        }
        if names.iter().any(|name| name.chars().count() > MAX_SHOWN) {
            return Err(format!("a column's name has at most {MAX_SHOWN} characters"));
        }
        let names = names.iter().map(str::to_owned).collect();
        let (mut cells, mut row) = (StringRecord::new(), StringRecord::new());
        while reader.read_record(&mut row).map_err(fault)? {
            cells.extend(&row);
        }
        Ok(Self { names, cells })
    }

    pub fn rows(&self) -> usize {
        self.cells.len() / self.names.len()
    }

    pub fn cell(&self, row: usize, column: usize) -> &str {
        &self.cells[row * self.names.len() + column]
    }

    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        (0..self.rows()).map(move |row| self.cell(row, column))
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    pub fn column(&self, name: &str) -> Result<usize, String> {
        let known = self.names.iter().map(String::as_str);
        self.position(name).ok_or_else(|| unknown("the output has no column", name, known))
    }

    pub fn columns<'n>(
        &self,
        names: impl IntoIterator<Item = &'n String>,
    ) -> Result<Vec<usize>, String> {
        names.into_iter().map(|name| self.column(name)).collect()
    }

    /// `None` where the value is missing.
    pub fn number(&self, row: usize, column: usize) -> Result<Option<Decimal>, String> {
        let cell = self.cell(row, column).trim();
        if is_missing(cell) {
            return Ok(None);
        }
        let number = Decimal::parse(cell).filter(|number| number.drawable().is_some());
        number.map(Some).ok_or_else(|| {
            format!("row {} of `{}` is not a number that can be shown", row + 1, self.names[column])
        })
    }

    /// Codes with a leading zero, such as 007, are text.
    pub fn is_numeric(&self, column: usize) -> bool {
        let padded = |cell: &str| matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]);
        self.cells(column).any(|cell| !is_missing(cell))
            && !self.cells(column).any(padded)
            && (0..self.rows()).all(|row| self.number(row, column).is_ok())
    }
}

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|missing| cell.trim().eq_ignore_ascii_case(missing))
}

pub fn export<R: IntoIterator<Item: AsRef<str>>>(rows: impl IntoIterator<Item = R>) -> Vec<u8> {
    let mut writer = WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows {
        let cells = row.into_iter().map(|cell| defused(cell.as_ref()));
        writer.write_record(cells).expect("memory can be written");
    }
    writer.into_inner().expect("memory can be written")
}

/// Puts an apostrophe before whatever a spreadsheet could take for a formula, also where it would
/// split the line at semicolons or tabs.
fn defused(cell: &str) -> String {
    if Decimal::parse(cell).is_some() {
        return cell.into();
    }
    let guard = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let active = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{part}", if active { "'" } else { "" })
    };
    inert(cell).split_inclusive([';', '\t']).map(guard).collect()
}
