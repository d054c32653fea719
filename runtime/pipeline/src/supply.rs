//! Every place where a run can find an object. All are named by digest, so any copy will do.

use std::sync::Arc;

use dda_core::{ChunkSink, ChunkSource, Digest, Engines, Error, Hashed, Host, IoContext, Result};
use dda_evidence::{Objects, Workdir};
use dda_snapshot::{Located, SourceManifest};
use tempfile::TempDir;

pub struct Supply {
    store: Objects,
    committed: Objects,
    /// What a judge or a rehearsal makes, which must not be written to the repository.
    scratch: Objects,
    engines: Arc<dyn Engines>,
    folder: TempDir,
}

impl Supply {
    pub fn of(workdir: &Workdir, host: &Host) -> Result<Arc<Self>> {
        let folder = tempfile::tempdir().or_cannot("make a folder in", std::env::temp_dir())?;
        Ok(Arc::new(Self {
            store: workdir.store(),
            committed: workdir.objects(),
            scratch: Objects::new(folder.path().into(), "objects"),
            engines: Arc::clone(&host.engines),
            folder,
        }))
    }

    pub fn has(&self, digest: Digest) -> bool {
        [&self.store, &self.committed, &self.scratch].iter().any(|objects| objects.has(digest))
    }

    /// The locked files of a source, written out until the folder is dropped.
    pub fn files_of(&self, source: &SourceManifest) -> Result<(TempDir, Vec<Located>)> {
        let folder =
            tempfile::tempdir_in(&self.folder).or_cannot("make a folder in", &self.folder)?;
        let files = source.files.iter().enumerate();
        let files = files.map(|(number, file)| {
            dda_snapshot::restore(file, self, &folder.path().join(number.to_string()))
        });
        let files = files.collect::<Result<_>>()?;
        Ok((folder, files))
    }
}

impl ChunkSource for Supply {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        // Empty outputs are not stored.
        if digest == Digest::of(b"") {
            return Ok(Hashed::new([]));
        }
        for objects in [&self.store, &self.committed, &self.scratch] {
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
        self.scratch.put_unsynced(chunk)
    }
}
