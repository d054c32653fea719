//! Every place where a run can find an object. All are named by digest, so any copy will do.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dda_core::{ChunkSink, ChunkSource, Digest, Hashed, Host, Result, Store};
use dda_snapshot::{Input, SourceManifest};

/// The evidence, what a check has made of it so far, and the installed engines.
pub struct Stores {
    places: Vec<Arc<dyn Store>>,
    made: Arc<dyn ChunkSink + Send>,
    host: Host,
    read_on_synthetic: Mutex<BTreeSet<Digest>>,
    /// What a check has made itself of the things that a custodian keeps, by what the record has instead.
    remade: Mutex<BTreeMap<Digest, Digest>>,
}

impl Stores {
    /// `made` is to hold derived columns and replayed outputs. An object that is nowhere gets the
    /// error of the first of `evidence`.
    pub fn new<S: Store + ChunkSink + 'static>(
        mut evidence: Vec<Arc<dyn Store>>,
        made: S,
        host: &Host,
    ) -> Arc<Self> {
        let made = Arc::new(made);
        evidence.push(Arc::clone(&made) as _);
        Arc::new(Self {
            places: evidence,
            made,
            host: host.clone(),
            read_on_synthetic: Mutex::default(),
            remade: Mutex::default(),
        })
    }

    /// The chunks that runs on the synthetic data have read, and that a check of them will need.
    pub fn read_on_synthetic(&self) -> MutexGuard<'_, BTreeSet<Digest>> {
        self.read_on_synthetic.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps `object`, for the replays to use in place of what the record names.
    pub(crate) fn remake(&self, recorded: Digest, object: &Hashed) -> Result<()> {
        let mut remade = self.remade.lock().unwrap_or_else(PoisonError::into_inner);
        self.keep(object).map(|()| _ = remade.insert(recorded, object.digest()))
    }

    /// The manifest or the output that a run really saw, where the record names `recorded`.
    pub(crate) fn as_seen(&self, recorded: Digest) -> Digest {
        let remade = self.remade.lock().unwrap_or_else(PoisonError::into_inner);
        remade.get(&recorded).copied().unwrap_or(recorded)
    }

    /// The locked files of a source.
    pub fn files_of(self: &Arc<Self>, source: &SourceManifest) -> Vec<Input> {
        source.files.iter().map(|file| Input::stored(file, self.clone())).collect()
    }

    /// Whether it is here or among the engines.
    pub fn can_fetch(&self, digest: Digest) -> bool {
        self.has(digest) || self.host.engines.has(digest) || digest == Digest::of(b"")
    }

    /// Whether it is here, the engines aside.
    pub fn has(&self, digest: Digest) -> bool {
        self.places.iter().any(|place| place.has(digest))
    }
}

impl ChunkSource for Stores {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        match self.places.iter().find(|place| place.has(digest)) {
            Some(place) => place.fetch(digest),
            // Empty outputs are not stored.
            None if digest == Digest::of(b"") => Ok(Hashed::new([])),
            None => self.host.engines.fetch(digest).or_else(|_| self.places[0].fetch(digest)),
        }
    }
}

impl ChunkSink for Stores {
    fn keep(&self, chunk: &Hashed) -> Result<()> {
        self.made.keep(chunk)
    }
}
