//! A locked file, read straight from its chunks.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use dda_core::{Chunk, ChunkSource, Digest, Error, Hashed, Result};

use crate::ReadAt;
use crate::cursor::copy_from;
use crate::input::{CHUNK_BYTES, Chunks, Opener};

#[derive(Clone)]
pub struct Stored {
    /// Each with the offset at which it ends.
    chunks: Arc<[(Chunk, u64)]>,
    source: Arc<dyn ChunkSource>,
}

impl Stored {
    pub fn new(chunks: &[Chunk], source: Arc<dyn ChunkSource>) -> Self {
        let ends = chunks.iter().scan(0, |end, &chunk| {
            *end += u64::from(chunk.size);
            Some((chunk, *end))
        });
        Self { chunks: ends.collect(), source }
    }
}

impl Opener for Stored {
    fn size(&self) -> u64 {
        self.chunks.last().map_or(0, |&(_, end)| end)
    }

    fn open(&self) -> Result<Arc<dyn ReadAt>> {
        Ok(Arc::new(Opened { file: self.clone(), recent: Mutex::default() }))
    }

    fn chunks(&self) -> Option<Chunks<'_>> {
        let ((last, _), others) = self.chunks.split_last()?;
        let is_usual = (1..=CHUNK_BYTES).contains(&last.size.into())
            && others.iter().all(|(chunk, _)| u64::from(chunk.size) == CHUNK_BYTES);
        let chunks = self.chunks.iter().map(|&(chunk, _)| {
            let fetched = self.source.fetch(chunk.digest)?;
            require_size(&fetched, chunk.size).map(|()| fetched)
        });
        is_usual.then(|| Box::new(chunks) as Chunks)
    }
}

struct Opened {
    file: Stored,
    recent: Mutex<Recent>,
}

/// Reading from start to end needs one chunk at a time, and reading columns side by side one for
/// each column. So there is room for one, and for one more whenever one was dropped too soon.
#[derive(Default)]
struct Recent {
    /// The last one read comes first.
    held: VecDeque<Arc<Hashed>>,
    fetched: HashSet<Digest>,
}

impl Opened {
    fn chunk(&self, digest: Digest) -> Result<Arc<Hashed>> {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let place = recent.held.iter().position(|held| held.digest() == digest);
        let chunk = match place.and_then(|place| recent.held.remove(place)) {
            Some(held) => held,
            None => {
                if recent.fetched.insert(digest) {
                    recent.held.pop_back();
                }
                self.file.source.share(digest)?
            }
        };
        recent.held.push_front(chunk.clone());
        Ok(chunk)
    }
}

impl ReadAt for Opened {
    fn size(&self) -> u64 {
        self.file.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let index = self.file.chunks.partition_point(|&(_, end)| end <= offset);
        let Some(&(Chunk { digest, size }, end)) = self.file.chunks.get(index) else {
            return Ok(0);
        };
        let chunk = self.chunk(digest)?;
        require_size(&chunk, size)?;
        Ok(copy_from(chunk.bytes(), offset - (end - u64::from(size)), buffer))
    }
}

fn require_size(chunk: &Hashed, size: u32) -> Result<()> {
    if chunk.bytes().len() != size as usize {
        return Err(Error::altered(
            "the snapshot gives a part of a file another size than it has",
            "get the evidence again from whoever locked it",
        ));
    }
    Ok(())
}
