use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Digest, Hashed, Limits, Result};

/// Everything but the module that decides what a run does.
#[derive(Clone, Debug)]
pub struct Job {
    /// The read-only files, by path without the leading slash, such as `data/orders/a.csv`.
    pub files: BTreeMap<String, Content>,
    /// Of all the randomness that the guest gets.
    pub seed: Digest,
    /// Reaching one stops the run.
    pub limits: Limits,
}

/// The bytes of a read-only file.
#[derive(Clone, Debug)]
pub enum Content {
    /// Held in memory.
    Bytes(Arc<[u8]>),
    /// These chunks end to end, each fetched and checked when the guest reads it.
    Chunks(Arc<[Chunk]>),
}

/// A piece of a file, as a manifest lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk {
    /// Of its bytes.
    pub digest: Digest,
    /// In bytes.
    pub size: u32,
}

/// Where chunks come from.
pub trait ChunkSource: Send + Sync {
    /// Reads a chunk, and checks the very bytes it returns against `digest`.
    ///
    /// # Errors
    /// `Input` if the chunk is missing or unreadable; `Altered` if it has another digest.
    fn fetch(&self, digest: Digest) -> Result<Hashed>;

    /// The same, from a source that may hand one checked copy to many readers.
    fn share(&self, digest: Digest) -> Result<Arc<Hashed>> {
        self.fetch(digest).map(Arc::new)
    }
}

/// A source that can say what it holds, without reading it.
pub trait Store: ChunkSource {
    /// Whether it is there. Its bytes are checked when they are fetched.
    fn has(&self, digest: Digest) -> bool;
}

/// Where chunks go.
pub trait ChunkSink: Sync {
    /// Stores it under its digest.
    fn keep(&self, chunk: &Hashed) -> Result<()>;

    /// Keeps `bytes` as one chunk, and returns how a manifest lists it.
    ///
    /// # Panics
    /// If there are 4 GiB or more: whoever cuts chunks keeps them far smaller.
    fn keep_bytes(&self, bytes: Vec<u8>) -> Result<Chunk> {
        let size = bytes.len().try_into().expect("chunks are smaller than 4 GiB");
        let chunk = Hashed::new(bytes);
        self.keep(&chunk).map(|()| Chunk { digest: chunk.digest(), size })
    }
}
