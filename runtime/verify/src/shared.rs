//! Checked chunks that several runs read, so that each is read and hashed once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dda_core::{ChunkSource, Digest, Hashed, Result};

use crate::stores::Stores;

const MAX_BYTES: usize = 128 << 20;

/// A [`Stores`] that keeps about the first 128 MiB that are read from it.
pub struct Shared {
    stores: Arc<Stores>,
    kept: Mutex<Kept>,
}

/// Nothing is ever evicted: each run scans from the start, so the first chunks are as good as any.
#[derive(Default)]
struct Kept {
    chunks: HashMap<Digest, Arc<Hashed>>,
    bytes: usize,
}

impl Shared {
    /// The source for that many runs. A single one keeps nothing, and so streams in constant memory.
    pub fn among(runs: usize, stores: &Arc<Stores>) -> Arc<dyn ChunkSource> {
        let stores = Arc::clone(stores);
        if runs > 1 { Arc::new(Self { stores, kept: Mutex::default() }) } else { stores }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ChunkSource for Shared {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        self.stores.fetch(digest)
    }

    fn share(&self, digest: Digest) -> Result<Arc<Hashed>> {
        if let Some(chunk) = self.kept().chunks.get(&digest) {
            return Ok(Arc::clone(chunk));
        }
        let chunk = self.stores.share(digest)?;
        let mut kept = self.kept();
        if kept.bytes < MAX_BYTES && kept.chunks.insert(digest, Arc::clone(&chunk)).is_none() {
            kept.bytes += chunk.bytes().len();
        }
        Ok(chunk)
    }
}
