//! Moving one column's fields among the rows of delimited text, and leaving every other byte.

use std::ops::Range;

use crate::{Part, Schema};

pub struct Fields {
    files: Vec<Vec<u8>>,
    /// For each row, its file and where its field lies there, with its quotes.
    places: Vec<(usize, Range<usize>)>,
}

impl Fields {
    /// `None` unless it finds a field for each row. Whether they are the right ones is for a reader to show.
    pub fn find(files: Vec<Vec<u8>>, schema: &Schema, column: &str) -> Option<Self> {
        let mut places = Vec::new();
        for (number, (bytes, part)) in files.iter().zip(&schema.parts).enumerate() {
            let delimiter = part.delimiter.filter(|it| Some(*it) == schema.parts[0].delimiter)?;
            let index = schema.fields_of(part).iter().position(|name| name == column)?;
            let found = places_in(bytes, (part, u8::try_from(delimiter).ok()?), index);
            places.extend(found.into_iter().map(|place| (number, place)));
        }
        let is_plain = !files.iter().any(|bytes| bytes.contains(&0));
        (is_plain && places.len() as u64 == schema.rows).then_some(Self { files, places })
    }

    pub fn shuffled(&self, donors: &[u32]) -> Vec<Vec<u8>> {
        let mut rows = self.places.iter().zip(donors).peekable();
        let files = self.files.iter().enumerate().map(|(number, bytes)| {
            let (mut shuffled, mut done) = (Vec::with_capacity(bytes.len()), 0);
            while let Some(((_, own), donor)) = rows.next_if(|((file, _), _)| *file == number) {
                let (file, given) = &self.places[*donor as usize];
                shuffled.extend_from_slice(&bytes[done..own.start]);
                shuffled.extend_from_slice(&self.files[*file][given.clone()]);
                done = own.end;
            }
            shuffled.extend_from_slice(&bytes[done..]);
            shuffled
        });
        files.collect()
    }
}

/// Of field `index` in each row of the data that is not blank.
fn places_in(bytes: &[u8], (part, delimiter): (&Part, u8), index: usize) -> Vec<Range<usize>> {
    let lines = part.first_line..part.end_line.unwrap_or(u64::MAX);
    let (mut places, mut fields) = (Vec::new(), Vec::<Range<usize>>::new());
    let mut start = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let (mut line, mut line_of_row, mut is_quoted) = (1, 1, false);
    for (at, &byte) in bytes.iter().chain(b"\n").enumerate() {
        let ends_line = byte == b'\n' || byte == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        line += u64::from(ends_line);
        if byte == b'"' && bytes[start..].trim_ascii_start().starts_with(b"\"") {
            is_quoted = !is_quoted;
        } else if !is_quoted && (ends_line || byte == delimiter) {
            let has_return = byte == b'\n' && bytes[start..at].ends_with(b"\r");
            fields.push(start..at - usize::from(has_return));
            start = at + 1;
        }
        if ends_line && !is_quoted {
            let is_filled =
                |it: &Range<usize>| !matches!(bytes[it.clone()].trim_ascii(), b"" | b"\"\"");
            if lines.contains(&line_of_row) && fields.iter().any(is_filled) {
                // A row that ends early has a null there, which never moves.
                places.push(fields.get(index).cloned().unwrap_or(at..at));
            }
            fields.clear();
            line_of_row = line;
        }
    }
    places
}
