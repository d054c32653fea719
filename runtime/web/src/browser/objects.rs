//! Where a check in a browser finds objects: in the bundle, and in memory.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dda_core::{
    Built, ChunkSink, ChunkSource, Digest, Engine, Engines, Hashed, Language, Progress, Result,
    Source, Store, Wheel,
};

use super::not_here;

/// Of the bundle's objects, about this much is kept unpacked.
const MAX_UNPACKED: usize = 384 << 20;

/// What a check has made, and what it has unpacked of a bundle.
pub struct Kept {
    bundle: Arc<dyn Store>,
    objects: Mutex<(BTreeMap<Digest, Hashed>, usize)>,
}

impl Kept {
    pub fn over(bundle: Arc<dyn Store>) -> Self {
        Self { bundle, objects: Mutex::default() }
    }

    fn objects(&self) -> MutexGuard<'_, (BTreeMap<Digest, Hashed>, usize)> {
        self.objects.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ChunkSource for Kept {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        if let Some(object) = self.objects().0.get(&digest) {
            return Ok(object.clone());
        }
        let object = self.bundle.fetch(digest)?;
        if self.objects().1 < MAX_UNPACKED {
            self.keep(&object)?;
        }
        Ok(object)
    }
}

impl Store for Kept {
    fn has(&self, digest: Digest) -> bool {
        self.objects().0.contains_key(&digest) || self.bundle.has(digest)
    }
}

impl ChunkSink for Kept {
    fn keep(&self, object: &Hashed) -> Result<()> {
        let (objects, bytes) = &mut *self.objects();
        *bytes += object.bytes().len();
        objects.insert(object.digest(), object.clone());
        Ok(())
    }
}

/// A page has none of its own.
pub struct NoEngines;

fn lacking<T>() -> Result<T> {
    Err(not_here(
        "the bundle was exported without its engine, or with one that this page does not know",
    ))
}

impl ChunkSource for NoEngines {
    fn fetch(&self, _: Digest) -> Result<Hashed> {
        lacking()
    }
}

impl Store for NoEngines {
    fn has(&self, _: Digest) -> bool {
        false
    }
}

impl Engines for NoEngines {
    fn installed(&self, _: Language) -> Result<Hashed> {
        lacking()
    }

    fn current(&self, _: Language) -> Result<Hashed> {
        lacking()
    }

    fn require_genuine(&self, _: Language) -> Result<()> {
        Ok(())
    }

    fn prebuilt(&self, _: &Source) -> Option<Built> {
        None
    }

    fn keep(&self, _: &Engine, _: &dyn ChunkSource) -> Result<()> {
        lacking()
    }

    fn wheels(&self, _: &[String], _: &dyn Progress) -> Result<Vec<Wheel>> {
        lacking()
    }

    fn cached(&self, _: Digest, make: &dyn Fn() -> Result<Hashed>) -> Result<Hashed> {
        make()
    }
}
