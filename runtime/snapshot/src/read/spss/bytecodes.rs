//! SPSS's usual compression, undone as the rows are read. The library would hold the whole file in
//! memory for that, so it is shown one that is not compressed.

use std::cell::Cell;
use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::rc::Rc;
use std::sync::Arc;

use ambers::Scanner;
use dda_core::Result;

use super::unreadable;
use crate::{Cursor, Prefixed};

const CELLS_A_BATCH: usize = 128 << 10;
/// Where the header has its byte order, the slots of a row, the compression, and the bias.
const ORDER: usize = 64;
const SLOTS: usize = 68;
const COMPRESSION: usize = 72;
const BIAS: usize = 84;

pub struct Expanded {
    bytes: BufReader<Cursor>,
    /// Set once the dictionary has been read.
    is_at_codes: Rc<Cell<bool>>,
    is_big_endian: bool,
    bias: f64,
    slots: VecDeque<u8>,
    has_ended: bool,
}

pub fn scanner(bytes: &Cursor) -> Result<Scanner<Expanded>> {
    let (mut rest, mut header) = (bytes.clone(), [0; BIAS + 8]);
    rest.read_exact(&mut header).map_err(unreadable)?;
    let is_big_endian = header[ORDER] == 0;
    let number = |at: usize, length: usize| {
        let join = |all: u64, byte: &u8| all << 8 | u64::from(*byte);
        let bytes = header[at..at + length].iter();
        if is_big_endian { bytes.fold(0, join) } else { bytes.rev().fold(0, join) }
    };
    let (has_codes, bias) = (number(COMPRESSION, 4) == 1, f64::from_bits(number(BIAS, 8)));
    let batch = (CELLS_A_BATCH / number(SLOTS, 4).max(1) as usize).max(16);
    if has_codes {
        header[COMPRESSION..COMPRESSION + 4].fill(0);
    }
    let is_at_codes = Rc::new(Cell::new(false));
    let expanded = Expanded {
        bytes: BufReader::new(Cursor::new(Arc::new(Prefixed(header.into(), rest)))),
        is_at_codes: is_at_codes.clone(),
        is_big_endian,
        bias,
        slots: VecDeque::new(),
        has_ended: false,
    };
    let scanner = Scanner::open(expanded, batch).map_err(unreadable)?;
    is_at_codes.set(has_codes);
    Ok(scanner)
}

impl Expanded {
    /// Eight codes come first, and then the slots that they could not stand for.
    fn expand(&mut self) -> io::Result<()> {
        let mut codes = [252; 8];
        if !self.bytes.fill_buf()?.is_empty() {
            self.bytes.read_exact(&mut codes)?;
        }
        let number = if self.is_big_endian { f64::to_be_bytes } else { f64::to_le_bytes };
        for code in codes {
            let mut slot = [b' '; 8];
            match code {
                0 => continue,
                252 => {
                    self.has_ended = true;
                    break;
                }
                253 => self.bytes.read_exact(&mut slot)?,
                254 => {}
                255 => slot = number(f64::MIN),
                _ => slot = number(f64::from(code) - self.bias),
            }
            self.slots.extend(slot);
        }
        Ok(())
    }
}

impl Read for Expanded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.is_at_codes.get() {
            return self.bytes.read(buffer);
        }
        while self.slots.is_empty() && !self.has_ended {
            // The library takes an early end for the end of the rows.
            self.expand().map_err(io::Error::other)?;
        }
        self.slots.read(buffer)
    }
}

impl Seek for Expanded {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(to)
    }
}
