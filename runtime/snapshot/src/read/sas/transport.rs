//! `.xpt`, of versions 5 and 8.

use std::io::{BufReader, Read};

use dda_core::{Error, Result};
use encoding_rs::Encoding;
use sas_xport::sas::SasVariableType;
use sas_xport::sas::xport::{
    XportDataset, XportError, XportErrorKind, XportReader, XportValue, XportVariable,
};

use super::readings;
use crate::read::variables::{self, EachRow, Stored, TEXT, Variable};
use crate::read::{Cells, Reader, Traits, TypedFile, shielded, undecodable};
use crate::synthetic::files::{SyntheticFile, Written};
use crate::{Cursor, Input, Rules, Source};

/// The file is a stack of punched cards.
const CARD: u64 = 80;

pub struct Transport;

impl Reader for Transport {
    fn traits(&self) -> Traits {
        Traits { extensions: &["xpt"], ..Traits::default() }
    }

    fn cells(&self) -> Cells<'_> {
        Cells::Typed(open)
    }

    fn write(&self, synthetic: &SyntheticFile) -> Written {
        super::write::transport(synthetic)
    }
}

fn damaged() -> Error {
    Error::input(
        "it is not a readable SAS transport file: it is cut short, damaged, made by PROC CPORT, or of another format",
        "export it again with the XPORT engine; or set `format`",
    )
}

/// The library's own message may quote a value.
fn unreadable(error: XportError) -> Error {
    if matches!(error.kind(), XportErrorKind::Encoding) { undecodable() } else { damaged() }
}

fn begin(bytes: &Cursor, encoding: &'static Encoding) -> Result<XportDataset<BufReader<Cursor>>> {
    let reader =
        XportReader::options().encoding(encoding).from_reader(BufReader::new(bytes.clone()));
    reader.and_then(XportReader::next_dataset).map_err(unreadable)?.ok_or_else(damaged)
}

fn open(file: &Input, source: &Source, _: Rules) -> Result<Box<dyn TypedFile>> {
    let (bytes, encoding) = (file.open()?, source.known_encoding()?.unwrap_or(encoding_rs::UTF_8));
    let variable = |it: &XportVariable| {
        let is_text = it.value_type() == SasVariableType::Character;
        Variable::new(
            it.full_name(),
            it.full_label(),
            if is_text { &[TEXT] } else { readings(it.full_format()) },
        )
    };
    let variables = shielded(&bytes, |bytes| {
        Ok(begin(bytes, encoding)?.schema().variables().iter().map(variable).collect())
    })?;
    let rows = move |each: EachRow| shielded(&bytes, |bytes| rows(bytes, encoding, each));
    variables::open(variables, Box::new(rows), source)
}

fn stored<'a>(value: &'a XportValue) -> Stored<'a> {
    match value {
        XportValue::Character(text) => Stored::Text(text),
        XportValue::Number(number) if !number.is_nan() => Stored::Number(*number),
        // The library makes a NaN of any number without digits, and keeps its first byte there.
        XportValue::Number(number) => match !number.to_be_bytes()[2] {
            b'.' => Stored::Missing,
            b'A'..=b'Z' | b'_' => Stored::Excused,
            _ => Stored::Number(0.0),
        },
    }
}

fn rows(bytes: &Cursor, encoding: &'static Encoding, each: EachRow) -> Result<()> {
    let mut data = begin(bytes, encoding)?;
    let width: u64 = data.schema().variables().iter().map(|it| u64::from(it.value_length())).sum();
    let (declared, mut count) = (data.schema().record_count().filter(|rows| *rows > 0), 0);
    while let Some(row) = data.next_record().map_err(unreadable)? {
        count += 1;
        if width == 0 {
            return Err(damaged());
        } else if !each(&Vec::from_iter(row.iter().map(stored))) {
            return Ok(());
        }
    }
    if data.next_dataset().is_ok_and(|next| next.is_some()) {
        return Err(Error::input("it holds several data sets", "export each to a file of its own"));
    }
    let is_whole = declared.is_none_or(|rows| rows == count) && ends_after(bytes, count * width);
    if is_whole { Ok(()) } else { Err(damaged()) }
}

/// Version 5 has no count of its rows. But they are followed only by blanks, to the end of a card.
fn ends_after(bytes: &Cursor, of_rows: u64) -> bool {
    let (mut cards, mut card, mut start) = (BufReader::new(bytes.clone()), [0; CARD as usize], 0);
    while !card.starts_with(b"HEADER RECORD*******OBS") && cards.read_exact(&mut card).is_ok() {
        start += CARD;
    }
    let mut rest = BufReader::new(bytes.at(start + of_rows)).bytes();
    bytes.size().is_multiple_of(CARD) && rest.all(|byte| byte.is_ok_and(|byte| byte == b' '))
}
