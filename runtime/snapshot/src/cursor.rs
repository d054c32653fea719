//! Bytes that can be read at any offset, wherever they lie.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, OnceLock};

use dda_core::{Error, Result};

/// Bytes that several readers can share, since it keeps no position.
pub trait ReadAt: Send + Sync {
    /// How many there are.
    fn size(&self) -> u64;

    /// Copies some from `offset` on into `buffer`, and returns how many: 0 only at the end.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize>;
}

impl ReadAt for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        Ok(copy_from(self, offset, buffer))
    }
}

pub fn copy_from(bytes: &[u8], offset: u64, buffer: &mut [u8]) -> usize {
    let rest = &bytes[offset.min(bytes.len() as u64) as usize..];
    let length = rest.len().min(buffer.len());
    buffer[..length].copy_from_slice(&rest[..length]);
    length
}

/// [`Read`] and [`Seek`] over a [`ReadAt`], unbuffered. A clone has a position of its own.
#[derive(Clone)]
pub struct Cursor {
    bytes: Arc<dyn ReadAt>,
    position: u64,
    failure: Arc<OnceLock<Error>>,
}

impl Cursor {
    /// At the first byte.
    pub fn new(bytes: Arc<dyn ReadAt>) -> Self {
        Self { bytes, position: 0, failure: Arc::default() }
    }

    /// A clone at another position.
    pub fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }

    /// Of all the bytes.
    pub fn size(&self) -> u64 {
        self.bytes.size()
    }

    /// Gives the error of the first read that failed, here or in a clone. A library that was reading
    /// may have passed over it, or have taken it for damage in the file.
    pub fn require_no_failure(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read_at(self.position, buffer);
        let read =
            read.map_err(|error| io::Error::other(self.failure.get_or_init(|| error).clone()))?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(ahead) => self.size().checked_add_signed(ahead),
            SeekFrom::Current(ahead) => self.position.checked_add_signed(ahead),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// Some bytes, and then the rest of a cursor's.
pub struct Prefixed(pub Vec<u8>, pub Cursor);

impl ReadAt for Prefixed {
    fn size(&self) -> u64 {
        self.0.len() as u64 + self.1.size().saturating_sub(self.1.position)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        match offset.checked_sub(self.0.len() as u64) {
            None => Ok(copy_from(&self.0, offset, buffer)),
            Some(beyond) => {
                let read = self.1.at(self.1.position.saturating_add(beyond)).read(buffer);
                self.1.require_no_failure().map(|()| read.unwrap_or(0))
            }
        }
    }
}
