//! What a workdir's runs can find, and where a check keeps what it makes.

use std::sync::{Arc, OnceLock};

use dda_core::{ChunkSink, ChunkSource, Digest, Error, Hashed, Host, IoContext, Result, Store};
use dda_evidence::{Objects, Workdir};
use dda_scratch::Scratch;
use dda_verify::stores::Stores;

/// A temporary folder, made on first use, for what must not be written to the repository.
#[derive(Default)]
pub struct Temporary(OnceLock<Result<(Objects, Scratch)>>);

impl Temporary {
    fn objects(&self) -> Result<&Objects> {
        let make = || {
            let folder = Scratch::new().or_cannot("make a folder in", std::env::temp_dir())?;
            Ok((Objects::new(folder.path().into(), "objects"), folder))
        };
        self.0.get_or_init(make).as_ref().map(|(objects, _)| objects).map_err(Error::clone)
    }
}

impl ChunkSource for Temporary {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        self.objects()?.fetch(digest)
    }
}

impl Store for Temporary {
    fn has(&self, digest: Digest) -> bool {
        matches!(self.0.get(), Some(Ok((objects, _))) if objects.has(digest))
    }
}

impl ChunkSink for Temporary {
    fn keep(&self, chunk: &Hashed) -> Result<()> {
        self.objects()?.put_unsynced(chunk)
    }
}

/// What the runs of `workdir` can find.
pub fn stores_of(workdir: &Workdir, host: &Host) -> Arc<Stores> {
    Stores::new(
        vec![Arc::new(workdir.store()), Arc::new(workdir.objects())],
        Temporary::default(),
        host,
    )
}
