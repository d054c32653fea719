//! A text file as blocks of whole rows, which can be parsed on any core.

use std::io::{self, Read};

use dda_core::{Error, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use memchr::{memchr, memchr_iter, memchr2};

use super::Sheet;
use crate::{Cursor, Format, Progress};

/// Small enough that a block and its cells stay in a core's cache.
const BLOCK_BYTES: usize = 256 << 10;
const MAX_ROW_BYTES: usize = 16 << 20;

pub struct Lines {
    bytes: Vec<u8>,
    pub first: u64,
    /// It came through the `encoding` of the config, which marks what it cannot decode.
    recoded: bool,
}

/// `\n`, `\r\n` and `\r` each end a line.
#[inline]
pub fn line_ends(bytes: &[u8]) -> u64 {
    if memchr2(b'\n', b'\r', bytes).is_none() {
        return 0;
    }
    let lone_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}

pub fn last_line_end(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr2(b'\n', b'\r', bytes)
}

impl Lines {
    pub fn into_text(self) -> Result<String> {
        let undecodable = |before: &[u8]| {
            Error::input(
                format!(
                    "line {} holds a NUL byte, or is not text in the encoding it was read with",
                    self.first + line_ends(before)
                ),
                "save the file as UTF-8, or name its `encoding`, such as windows-1252 or utf-16le; if it is not text, set `format`",
            )
        };
        let text = String::from_utf8(self.bytes)
            .map_err(|error| undecodable(&error.as_bytes()[..error.utf8_error().valid_up_to()]))?;
        let replaced = || text.find('\u{fffd}').filter(|_| self.recoded);
        match memchr(0, text.as_bytes()).or_else(replaced) {
            Some(at) => Err(undecodable(&text.as_bytes()[..at])),
            None => Ok(text),
        }
    }
}

struct Counted<'a>(Cursor, &'a dyn Progress);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| self.1.advance(read as u64))
    }
}

/// Hands `emit` the lines of the sheet's part, until it returns false. Each block ends at the line
/// end that `last_row_end` finds.
pub fn blocks(
    sheet: &Sheet,
    progress: &dyn Progress,
    last_row_end: impl Fn(&[u8]) -> Option<usize>,
    emit: &mut dyn FnMut(Lines) -> bool,
) -> Result<()> {
    let (file, source, first_line) = (sheet.file, sheet.source, sheet.part.first_line);
    let encoding = source.known_encoding()?.filter(|&encoding| encoding != encoding_rs::UTF_8);
    let opened = file.open()?;
    let stored = Counted(opened.clone(), progress);
    let unzipped: Box<dyn Read> = match Format::named(&file.name) {
        (_, true) => Box::new(MultiGzDecoder::new(stored)),
        (_, false) => Box::new(stored),
    };
    let mut decoded = DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(unzipped);

    let (mut bytes, mut line) = (Vec::new(), 1);
    loop {
        let wanted = BLOCK_BYTES.max(bytes.len());
        bytes.reserve(wanted);
        let read = decoded.by_ref().take(wanted as u64).read_to_end(&mut bytes);
        opened.require_no_failure()?;
        let Ok(read) = read else {
            return Err(Error::input(
                "it is not a whole gzip file: it is cut short, damaged, or not compressed",
                "get the file again; if it is not compressed, take .gz off its name",
            ));
        };
        let ended = read < wanted;
        // The last byte may be half of a `\r\n`, or of a doubled quote.
        let settled = |bytes: &[u8]| bytes.len().saturating_sub(usize::from(!ended));
        let after =
            |bytes: &[u8], end: usize| end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
        let mut skipped = 0;
        while line < first_line
            && let Some(end) =
                bytes.get(skipped..settled(&bytes)).and_then(|rest| memchr2(b'\n', b'\r', rest))
        {
            (skipped, line) = (after(&bytes, skipped + end), line + 1);
        }
        bytes.drain(..skipped);

        let whole = match ended {
            _ if line < first_line => 0,
            true => bytes.len(),
            false => last_row_end(&bytes[..settled(&bytes)]).map_or(0, |end| after(&bytes, end)),
        };
        if whole > 0 {
            let rest = bytes.split_off(whole);
            let first = line;
            line += line_ends(&bytes);
            let block = std::mem::replace(&mut bytes, rest);
            if !emit(Lines { bytes: block, first, recoded: encoding.is_some() }) {
                return Ok(());
            }
        }
        if ended {
            return Ok(());
        }
        if bytes.len() >= MAX_ROW_BYTES {
            return Err(Error::input(
                format!(
                    "line {line} begins a row of over 16 MiB, or opens a quote that is never closed"
                ),
                "close the quote; or set `format: raw`, which gives variants only the files",
            ));
        }
    }
}
