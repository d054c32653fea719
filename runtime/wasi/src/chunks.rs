//! Reading files that are stored as chunks.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use dda_core::{Cause, Chunk, Digest, Error, Hashed, Stop};

use crate::{Call, Host};

/// Checked chunks are kept up to this size, so that small reads do not hash one again and again.
const KEPT_BYTES: usize = 32 << 20;

pub struct ChunkedFile {
    path: String,
    chunks: Arc<[Chunk]>,
    /// Where each chunk ends in the file.
    ends: Vec<u64>,
}

impl ChunkedFile {
    pub fn new(path: &str, chunks: Arc<[Chunk]>) -> Self {
        let ends = chunks.iter().scan(0, |end, chunk| {
            *end += u64::from(chunk.size);
            Some(*end)
        });
        Self { path: format!("/{path}"), ends: ends.collect(), chunks }
    }

    pub fn size(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }
}

#[derive(Default)]
pub struct Reader {
    /// The most recently used first.
    kept: VecDeque<Arc<Hashed>>,
    kept_bytes: usize,
    /// The chunks that were read to their end.
    passed: BTreeSet<Digest>,
    pub chunks_read: BTreeSet<Digest>,
    pub files_read: BTreeSet<String>,
    pub bytes_checked: u64,
    pub error: Option<Error>,
}

impl Reader {
    /// Hands `take` the `length` bytes from `offset` on, piece by piece, as far as the file goes.
    pub fn read(
        &mut self,
        host: &mut dyn Host,
        file: &ChunkedFile,
        offset: u64,
        length: usize,
        mut take: impl FnMut(&[u8]),
    ) -> Call {
        let mut filled = 0;
        let first = file.ends.partition_point(|&end| end <= offset);
        for (index, end) in file.ends.iter().enumerate().skip(first) {
            if filled == length {
                break;
            }
            let left_in_chunk = (end - (offset + filled as u64)) as usize;
            let (chunk, later) = (&file.chunks[index], &file.chunks[index + 1..]);
            let bytes = &self.checked(host, chunk, later)?[chunk.size as usize - left_in_chunk..];
            let copied = left_in_chunk.min(length - filled);
            take(&bytes[..copied]);
            filled += copied;
            // Most chunks are read once, and their memory is better used again while it is warm.
            if copied == left_in_chunk && self.passed.insert(chunk.digest) {
                self.kept_bytes -= self.kept.pop_front().map_or(0, |done| done.bytes().len());
            }
        }
        if filled > 0 && !self.files_read.contains(&file.path) {
            self.files_read.insert(file.path.clone());
        }
        Ok(())
    }

    /// A chunk that cannot be had stops the run: as an errno, the host would leak into the result.
    fn checked(&mut self, host: &mut dyn Host, chunk: &Chunk, later: &[Chunk]) -> Call<&[u8]> {
        self.bring_to_front(host, chunk, later).map_err(|error| {
            let stopped = Stop::new(Cause::Host, error.to_string());
            self.error = Some(error);
            stopped
        })?;
        Ok(self.kept[0].bytes())
    }

    fn bring_to_front(
        &mut self,
        host: &mut dyn Host,
        chunk: &Chunk,
        later: &[Chunk],
    ) -> Result<(), Error> {
        let position = self.kept.iter().position(|kept| kept.digest() == chunk.digest);
        let bytes = match position.and_then(|position| self.kept.remove(position)) {
            Some(bytes) => bytes,
            None => {
                while self.kept_bytes > KEPT_BYTES || self.kept.len() > 256 {
                    self.kept_bytes -= self.kept.pop_back().map_or(0, |old| old.bytes().len());
                }
                let bytes = host.fetch(chunk, later)?;
                self.chunks_read.insert(chunk.digest);
                self.bytes_checked += bytes.bytes().len() as u64;
                self.kept_bytes += bytes.bytes().len();
                bytes
            }
        };
        let as_listed = bytes.bytes().len() == chunk.size as usize;
        self.kept.push_front(bytes);
        as_listed.then_some(()).ok_or_else(|| {
            Error::altered(
                "a piece of a file has another size than the snapshot lists",
                "get a fresh copy of the analysis",
            )
        })
    }
}
