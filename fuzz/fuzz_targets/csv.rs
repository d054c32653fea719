//! Text gives the same rows however it is cut into blocks, and again once every field is quoted.
#![no_main]
#![allow(dead_code)]

#[path = "../../runtime/snapshot/src/cell/mod.rs"]
mod cell;
#[path = "../../runtime/snapshot/src/read/delimited/dialect.rs"]
mod delimited;
#[path = "../../runtime/snapshot/src/names.rs"]
mod names;
#[path = "../../runtime/snapshot/src/read/records.rs"]
mod records;
#[path = "../../runtime/snapshot/src/source.rs"]
mod source;

/// Stands in for the real one, which also opens, unzips and decodes files.
mod lines {
    pub fn line_ends(bytes: &[u8]) -> u64 {
        let ends = bytes.iter().filter(|byte| matches!(byte, b'\n' | b'\r')).count();
        (ends - bytes.windows(2).filter(|pair| pair == b"\r\n").count()) as u64
    }
}

use delimited::{Dialect, find_delimiter};

/// Each with its line. `None` if the text is refused.
fn rows(dialect: Dialect, text: &str, first_line: u64) -> Option<Vec<(u64, Vec<String>)>> {
    let mut records = records::Records::default();
    records.text = text.into();
    dialect.split(&mut records, first_line).ok()?;
    Some(records.rows().map(|row| (row.line, row.texts().map(String::from).collect())).collect())
}

fn check(dialect: Dialect, text: &str) {
    let (whole, bytes) = (rows(dialect, text, 1), text.as_bytes());
    for read in [bytes.len() / 3, bytes.len() / 2, bytes.len().saturating_sub(1)] {
        let Some(end) = dialect.last_row_end(&bytes[..read]) else { continue };
        let (head, tail) = text.split_at(end + 1 + usize::from(bytes[end..].starts_with(b"\r\n")));
        let tail = rows(dialect, tail, 1 + lines::line_ends(head.as_bytes()));
        assert_eq!(rows(dialect, head, 1).zip(tail).map(|(a, b)| [a, b].concat()), whole);
    }

    let Some(whole) = whole else { return };
    let delimiter = char::from(dialect.delimiter).to_string();
    let quoted = |cells: &[String]| {
        let cells = cells.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\"")));
        cells.collect::<Vec<_>>().join(&delimiter) + "\r\n"
    };
    let written: String = whole.iter().map(|(_, cells)| quoted(cells)).collect();
    let again = rows(Dialect { quotes: true, ..dialect }, &written, 1).unwrap();
    assert!(again.iter().map(|row| &row.1).eq(whole.iter().map(|row| &row.1)));
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for quotes in [true, false] {
        let delimiter = find_delimiter(text, quotes).unwrap_or(b',');
        check(Dialect { delimiter, quotes, lone_nulls: false }, text);
    }
});
