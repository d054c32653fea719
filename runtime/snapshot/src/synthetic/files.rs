//! The synthetic raw files, in the format and the layout of the real ones.

use std::error::Error as StdError;
use std::io::Write;
use std::ops::Range;

use dda_core::{Error, Result};
use encoding_rs::{UTF_16BE, UTF_16LE};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::cell::moment::{MICROS_A_DAY, civil};
use crate::schema::{Column, Part, Schema, Type};
use crate::source::{Format, Header, Mark};
use crate::values::{Data, Values};

pub type Written<T = Vec<u8>> = Result<T, Box<dyn StdError>>;

/// Stands where the real file has a title or a footer, so a variant that forgets them fails early.
pub const FILLER: &str = "# synthetic";

/// What one synthetic file is to hold.
pub struct SyntheticFile<'a> {
    pub schema: &'a Schema,
    pub part: &'a Part,
    values: &'a [Values],
    pub rows: Range<usize>,
}

pub fn write(
    name: &str,
    schema: &Schema,
    part: &Part,
    values: &[Values],
    rows: Range<usize>,
) -> Result<Vec<u8>> {
    let synthetic = SyntheticFile { schema, part, values, rows };
    let write = || -> Written {
        let bytes = schema.format.reader().ok_or("it has no table")?.write(&synthetic)?;
        if !Format::named(name).1 {
            return Ok(bytes);
        }
        let mut zipped = GzEncoder::new(Vec::new(), Compression::fast());
        zipped.write_all(&bytes)?;
        Ok(zipped.finish()?)
    };
    write().map_err(|error| {
        Error::input(
            format!("cannot make a synthetic {name}: {error}"),
            "check the bounds and levels in `expect`",
        )
    })
}

impl SyntheticFile<'_> {
    /// Those that lie in the files.
    pub fn columns(&self) -> impl Iterator<Item = (&Column, &Values)> {
        self.schema
            .columns
            .iter()
            .zip(self.values)
            .filter(|(it, _)| !it.partition && it.labels.labels_of.is_none())
    }

    pub fn has_header(&self) -> bool {
        !matches!(
            self.schema.options.header,
            Some(Header::Present(false) | Header::Rows(0) | Header::Names(_))
        )
    }

    /// The lines above the header.
    pub fn lines_above(&self) -> u64 {
        self.part.first_line.saturating_sub(1 + u64::from(self.has_header()))
    }

    /// Whether the real file has a title, or whatever `skip_rows` leaves out, on this line from 0.
    pub fn has_filler_at(&self, line: u64) -> bool {
        line < self.schema.options.skip_rows.unwrap_or(0).into()
            || self.part.title.contains(&(line + 1))
    }

    pub fn footer_rows(&self) -> u16 {
        self.schema.options.skip_footer.unwrap_or(0)
    }

    pub fn encoded(&self, utf8: Vec<u8>) -> Written {
        let text = String::from_utf8(utf8)?;
        // encoding_rs reads UTF-16, and does not write it.
        let utf16 = |bytes: fn(u16) -> [u8; 2]| {
            "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(bytes).collect()
        };
        Ok(match self.schema.options.known_encoding().map_err(|error| error.cause)? {
            Some(encoding) if encoding == UTF_16LE => utf16(u16::to_le_bytes),
            Some(encoding) if encoding == UTF_16BE => utf16(u16::to_be_bytes),
            Some(encoding) => encoding.encode(&text).0.into(),
            None => text.into(),
        })
    }
}

/// With the decimal mark and the date format of the real file.
pub fn as_in_file(column: &Column, values: &Values, row: usize) -> String {
    let clean = values.spelled(row, column.kind);
    let order = column.spelling.day_first.map(|day_first| match (day_first, column.kind) {
        (true, Type::Date) => "%d/%m/%Y",
        (false, Type::Date) => "%m/%d/%Y",
        (true, _) => "%d/%m/%Y %H:%M:%S",
        (false, _) => "%m/%d/%Y %H:%M:%S",
    });
    match (column.spelling.date_format.as_deref().or(order), &values.data) {
        (Some(format), Data::Integers(all)) if values.valid[row] => {
            let micros =
                all[row].saturating_mul(if column.kind == Type::Date { MICROS_A_DAY } else { 1 });
            civil(micros)
                .and_then(|at| jiff::fmt::strtime::format(format, at).ok())
                .unwrap_or(clean)
        }
        _ if column.spelling.decimal == Mark::Comma => clean.replace('.', ","),
        _ => clean,
    }
}
