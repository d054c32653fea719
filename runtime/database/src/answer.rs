//! The rows of an answer, as they arrive.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use dda_core::{Error, IoContext, Progress, Result};
use dda_snapshot::{Cursor, Prefixed, QueryColumn, ReadAt, read_open_file};

const MAX_SCALE: usize = 38;

pub struct Answer<'a> {
    file: BufWriter<File>,
    folder: &'a Path,
    room: u64,
    progress: &'a dyn Progress,
    line: Vec<u8>,
}

impl<'a> Answer<'a> {
    pub fn new(folder: &'a Path, room: u64, progress: &'a dyn Progress) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).or_cannot("make a file in", folder)?;
        Ok(Self { file: BufWriter::new(file), folder, room, progress, line: Vec::new() })
    }

    pub fn add(&mut self, row: &[Option<&str>]) -> Result<()> {
        self.line.clear();
        serde_json::to_writer(&mut self.line, row).expect("texts and nulls are JSON");
        self.line.push(b'\n');
        if self.line.len() > QueryColumn::MAX_ROW_BYTES {
            return Err(Error::input(
                "the query gives a row of over 16 MiB",
                "leave its large columns out",
            ));
        }
        self.room = self.room.checked_sub(self.line.len() as u64).ok_or_else(|| {
            Error::refused(
                "the query gives more rows here than were locked",
                "get the database as it was at the lock",
            )
        })?;
        self.progress.advance(self.line.len() as u64);
        self.file.write_all(&self.line).or_cannot("write a file in", self.folder)
    }

    /// The types come first, and are known last.
    pub fn finish(self, columns: &[QueryColumn]) -> Result<Arc<dyn ReadAt>> {
        let file = self.file.into_inner().map_err(|error| error.into_error());
        let rows = read_open_file(file.or_cannot("write a file in", self.folder)?, self.folder)?;
        let header = serde_json::json!(columns).to_string() + "\n";
        Ok(Arc::new(Prefixed(header.into(), Cursor::new(rows))))
    }
}

/// How many decimals an exact number is written with.
pub fn scale_of(number: &str) -> u8 {
    number.split_once('.').map_or(0, |(_, decimals)| decimals.len().min(MAX_SCALE)) as u8
}

pub fn not_one_query() -> Error {
    Error::input(
        "`query` is not one statement that only reads and gives rows",
        "write one SELECT there",
    )
}
