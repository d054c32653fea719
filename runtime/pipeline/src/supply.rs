//! Every place where a run can find an object. All are named by digest, so any copy will do.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use dda_core::{ChunkSink, ChunkSource, Digest, Engines, Error, Hashed, Host, IoContext, Result};
use dda_evidence::{Objects, Workdir};
use dda_scratch::Scratch;
use dda_snapshot::{Input, SourceManifest};

pub struct Supply {
    store: Objects,
    committed: Objects,
    engines: Arc<dyn Engines>,
    /// For what a judge or a rehearsal makes, which must not be written to the repository.
    scratch: OnceLock<Result<Scratch>>,
}

impl Supply {
    pub fn of(workdir: &Workdir, host: &Host) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            store: workdir.store(),
            committed: workdir.objects(),
            engines: Arc::clone(&host.engines),
            scratch: OnceLock::new(),
        }))
    }

    fn scratch(&self) -> Result<&Path> {
        let make = || Scratch::new().or_cannot("make a folder in", std::env::temp_dir());
        self.scratch.get_or_init(make).as_ref().map(Scratch::path).map_err(Error::clone)
    }

    fn places(&self) -> impl Iterator<Item = Objects> {
        let scratch =
            self.scratch.get().into_iter().flatten().map(|scratch| objects_in(scratch.path()));
        [self.store.clone(), self.committed.clone()].into_iter().chain(scratch)
    }

    pub fn has(&self, digest: Digest) -> bool {
        self.places().any(|objects| objects.has(digest))
    }

    /// The locked files of a source.
    pub fn files_of(self: &Arc<Self>, source: &SourceManifest) -> Vec<Input> {
        source.files.iter().map(|file| Input::stored(file, self.clone())).collect()
    }
}

fn objects_in(scratch: &Path) -> Objects {
    Objects::new(scratch.into(), "objects")
}

impl ChunkSource for Supply {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        // Empty outputs are not stored.
        if digest == Digest::of(b"") {
            return Ok(Hashed::new([]));
        }
        for objects in self.places() {
            if let Some(object) = objects.get(digest)? {
                return Ok(object);
            }
        }
        self.engines.fetch(digest).map_err(|_| {
            Error::input(
                format!("{} is missing from the store, {}", digest.short(), self.store.path().display()),
                "put the source files where the config names them, then run `dda recover`; or give your copy with `dda verify --data ALIAS=PATH`",
            )
        })
    }
}

impl ChunkSink for Supply {
    fn keep(&self, chunk: &Hashed) -> Result<()> {
        objects_in(self.scratch()?).put_unsynced(chunk)
    }
}
