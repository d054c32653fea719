//! The snapshots that the locks hold.

use dda_core::{ChunkSource, Digest, Error, Result};
use dda_snapshot::{Manifest, Source, SourceManifest};

use crate::plan::Plan;
use crate::state::{Lock, State};

/// A source as one of the locks holds it.
pub struct LockedSource {
    /// Its name in the config.
    pub alias: String,
    /// How that lock's config says to read it.
    pub config: Source,
    /// Its files and columns.
    pub source: SourceManifest,
}

/// Each distinct one, the latest first.
pub fn locked_sources(objects: &dyn ChunkSource, state: &State) -> Result<Vec<LockedSource>> {
    let mut all = Vec::<LockedSource>::new();
    for lock in state.locks.iter().rev() {
        let plan = Plan::of(lock, objects)?;
        for (alias, source) in bound(objects, lock)?.sources {
            if !all.iter().any(|known| known.alias == alias && known.source == source) {
                // A custodian's own config is not at hand, and the schema has all that it says of reading.
                let config = match source.table.as_ref().filter(|_| source.held) {
                    Some(table) => table.schema.options.clone(),
                    None => plan.config.source(&alias)?.clone(),
                };
                all.push(LockedSource { config, alias, source });
            }
        }
    }
    Ok(all)
}

/// What `lock` holds of the data so far.
pub fn bound(objects: &dyn ChunkSource, lock: &Lock) -> Result<Manifest> {
    manifest(objects, lock.snapshot.unwrap_or(lock.event.snapshot))
}

/// Fetches and parses the manifest of `snapshot`.
pub fn manifest(objects: &dyn ChunkSource, snapshot: Digest) -> Result<Manifest> {
    Manifest::parse(&objects.fetch(snapshot)?)
}

/// Names the source in an error.
pub fn in_source(alias: &str) -> impl Fn(Error) -> Error {
    move |error| error.within(format!("source `{alias}`"))
}
