//! Reading and hashing chunks on idle cores before a guest asks for them. A guest cannot tell: even
//! an error waits until it does ask.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use dda_core::{Chunk, ChunkSource, Digest, Hashed, Result};

const MAX_BYTES: u64 = 16 << 20;
const MAX_CHUNKS: usize = 64;
/// A chunk that is still not wanted after this many others never will be.
const PATIENCE: u64 = 1024;

struct Fetch {
    chunk: Chunk,
    source: Arc<dyn ChunkSource>,
    expected_at: u64,
    begun: AtomicBool,
    result: OnceLock<Result<Arc<Hashed>>>,
}

impl Fetch {
    /// False if another thread has begun it.
    fn begin(&self) -> bool {
        let is_ours = !self.begun.swap(true, Ordering::Relaxed);
        if is_ours {
            self.result.get_or_init(|| self.source.share(self.chunk.digest));
        }
        is_ours
    }
}

pub struct Ahead {
    source: Arc<dyn ChunkSource>,
    pending: Vec<Arc<Fetch>>,
    taken: u64,
}

impl Ahead {
    pub fn new(source: Arc<dyn ChunkSource>) -> Self {
        Self { source, pending: Vec::new(), taken: 0 }
    }

    fn position(&self, digest: Digest) -> Option<usize> {
        self.pending.iter().position(|fetch| fetch.chunk.digest == digest)
    }

    /// Offers the work to the other cores. If they are all busy, [`Ahead::take`] does it.
    pub fn expect(&mut self, chunk: Chunk) {
        self.pending.retain(|fetch| self.taken - fetch.expected_at < PATIENCE);
        let bytes: u64 = self.pending.iter().map(|fetch| u64::from(fetch.chunk.size)).sum();
        if bytes >= MAX_BYTES
            || self.pending.len() >= MAX_CHUNKS
            || self.position(chunk.digest).is_some()
        {
            return;
        }
        let fetch = Arc::new(Fetch {
            chunk,
            source: Arc::clone(&self.source),
            expected_at: self.taken,
            begun: AtomicBool::new(false),
            result: OnceLock::new(),
        });
        let offered = Arc::downgrade(&fetch);
        self.pending.push(fetch);
        rayon::spawn(move || {
            offered.upgrade().map(|fetch| fetch.begin());
        });
    }

    pub fn take(&mut self, digest: Digest) -> Result<Arc<Hashed>> {
        self.taken += 1;
        let Some(position) = self.position(digest) else { return self.source.share(digest) };
        let fetch = self.pending.remove(position);
        fetch.begin();
        // Rather than wait for another core, this one gets on with a later chunk.
        while fetch.result.get().is_none() && self.pending.iter().any(|later| later.begin()) {}
        fetch.result.wait().clone()
    }
}
