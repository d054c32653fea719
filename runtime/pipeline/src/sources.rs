//! Between the live source files and the snapshot.

use dda_core::{ChunkSource, Digest, Result};
use dda_evidence::Workdir;
use dda_snapshot::{Manifest, SourceManifest, locate};

use crate::config::DataRoot;
use crate::plan::Plan;

pub fn manifest(workdir: &Workdir, snapshot: Digest) -> Result<Manifest> {
    Manifest::parse(&workdir.object(snapshot)?)
}

/// Copies a source into the store. `None` if it does not exist yet.
pub fn capture(workdir: &Workdir, alias: &str, root: &DataRoot) -> Result<Option<SourceManifest>> {
    let capture = || {
        let Some(files) = locate(workdir.root(), &root.paths)? else { return Ok(None) };
        let source = dda_snapshot::capture(&files, &workdir.store())?;
        let stamps = files
            .iter()
            .zip(&source.files)
            .filter_map(|(live, file)| dda_snapshot::stamp(&live.path, file));
        stamps.into_iter().try_for_each(|stamp| workdir.stamps().put(&stamp))?;
        Ok(Some(source))
    };
    capture().map_err(|error: dda_core::Error| error.within(format!("source `{alias}`")))
}

/// One line for each source whose live files are no longer the locked ones.
pub fn drift(workdir: &Workdir, plan: &Plan, manifest: &Manifest) -> Vec<String> {
    let drifted = plan.sources().filter_map(|(alias, root)| {
        let source = manifest.sources.get(alias)?;
        let how = match locate(workdir.root(), &root.paths) {
            Ok(Some(live)) => {
                dda_snapshot::drift(source, &live, |stamp| workdir.stamps().has(stamp))?
            }
            _ => "its files are not here".into(),
        };
        Some(format!("drift in `{alias}`: {how}; runs use the locked snapshot"))
    });
    drifted.collect()
}

/// Whether the store holds every chunk of `source`, unaltered.
pub fn is_whole(workdir: &Workdir, source: &SourceManifest) -> bool {
    let store = workdir.store();
    source.chunks().all(|chunk| store.fetch(chunk.digest).is_ok())
}
