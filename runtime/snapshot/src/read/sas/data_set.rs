//! `.sas7bdat`, compressed or not.

use std::borrow::Cow;
use std::ops::ControlFlow;

use dda_core::{Error, Result};
use encoding_rs::Encoding;
use sas7bdat::{ColumnMeta, Dataset, Endianness, IoBackendPreference, LogicalType, OpenOptions};

use super::readings;
use crate::read::variables::{self, EachRow, Stored, TEXT, Variable};
use crate::read::{Cells, Reader, Traits, TypedFile, shielded, undecodable};
use crate::synthetic::files::{SyntheticFile, Written};
use crate::{Input, Rules, Source};

pub struct DataSet;

impl Reader for DataSet {
    fn traits(&self) -> Traits {
        Traits { extensions: &["sas7bdat"], ..Traits::default() }
    }

    fn cells(&self) -> Cells<'_> {
        Cells::Typed(open)
    }

    fn write(&self, synthetic: &SyntheticFile) -> Written {
        super::write::data_set(synthetic)
    }
}

/// The library's own message may quote a value.
fn unreadable<E>(_: E) -> Error {
    Error::input(
        "it is not a readable SAS data set: it is cut short, damaged, encrypted, or of another format",
        "export it again; or set `format`",
    )
}

fn is_text(column: &ColumnMeta) -> bool {
    matches!(column.logical_type, LogicalType::String | LogicalType::Bytes)
}

fn open(file: &Input, source: &Source, _: Rules) -> Result<Box<dyn TypedFile>> {
    let bytes = file.open()?;
    let streamed = OpenOptions::builder().io_backend(IoBackendPreference::Buffered).build();
    let data = shielded(&bytes, |bytes| match file.file() {
        Some(path) => Dataset::open_with(path, streamed).map_err(unreadable),
        None => Dataset::from_reader(bytes.clone()).map_err(unreadable),
    })?;
    let variable = |column: &ColumnMeta| {
        let of_numbers = readings(column.format.as_deref().unwrap_or_default());
        let label = column.label.as_deref().unwrap_or_default();
        Variable::new(&column.name, label, if is_text(column) { &[TEXT] } else { of_numbers })
    };
    let variables = data.columns().iter().map(variable).collect();
    let named =
        data.metadata().encoding.as_deref().and_then(|it| Encoding::for_label(it.as_bytes()));
    let encoding = source.known_encoding()?.or(named).unwrap_or(encoding_rs::UTF_8);
    let rows = move |each: EachRow| shielded(&bytes, |_| rows(&data, encoding, each));
    variables::open(variables, Box::new(rows), source)
}

/// A number may be stored without its last bytes.
fn number(bytes: &[u8], order: Endianness) -> Stored<'static> {
    let mut whole = [0; 8];
    for (at, byte) in whole.iter_mut().enumerate().take(bytes.len()) {
        *byte = bytes[if order == Endianness::Big { at } else { bytes.len() - 1 - at }];
    }
    match f64::from_be_bytes(whole) {
        number if !number.is_nan() => Stored::Number(number),
        // The third byte says which: `.` is 1 or its own character, both inverted.
        _ if matches!(!whole[2], 1 | b'.') => Stored::Missing,
        _ => Stored::Excused,
    }
}

/// SAS cuts a text to its column's width, if need be within a character.
fn decoded<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Option<Cow<'a, str>> {
    match str::from_utf8(bytes.trim_ascii_end()) {
        Err(cut)
            if encoding == encoding_rs::UTF_8
                && cut.error_len().is_none()
                && cut.valid_up_to() + 4 > bytes.len() =>
        {
            str::from_utf8(&bytes[..cut.valid_up_to()]).ok().map(Cow::from)
        }
        _ => encoding.decode_without_bom_handling_and_without_replacement(bytes),
    }
}

fn rows(data: &Dataset, encoding: &'static Encoding, each: EachRow) -> Result<()> {
    let (metadata, columns) = (data.metadata(), data.columns());
    let mut take = |row: &[u8]| {
        let field =
            |it: &ColumnMeta| row.get(it.offset as usize..)?.get(..it.physical_width as usize);
        let fields =
            columns.iter().map(field).collect::<Option<Vec<_>>>().ok_or_else(|| unreadable(()))?;
        let texts = fields.iter().zip(columns).map(|(bytes, column)| match is_text(column) {
            true => decoded(bytes, encoding).map(Some).ok_or_else(undecodable),
            false => Ok(None),
        });
        let texts = texts.collect::<Result<Vec<_>>>()?;
        let cells = texts.iter().zip(fields).map(|(text, bytes)| {
            text.as_deref().map_or_else(|| number(bytes, metadata.endianness), Stored::Text)
        });
        Ok(each(&Vec::from_iter(cells)))
    };
    let (mut count, mut goes_on) = (0, Ok(true));
    let visited = data.visit_raw_rows(|row| {
        (count, goes_on) = (count + 1, take(row.bytes));
        Ok(if goes_on == Ok(true) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    });
    visited.map_err(unreadable)?;
    let is_whole = Some(count) == metadata.row_count.checked_sub(metadata.deleted_row_count);
    if goes_on? && !is_whole { Err(unreadable(())) } else { Ok(()) }
}
