//! Turns source files into an immutable snapshot: chunks named by their SHA-256, and a manifest
//! that lists them. Nothing here shows a value from the data.

mod drift;
mod locate;
mod manifest;
mod raw;

use dda_core::{ChunkSink, Result};

pub use drift::{drift, stamp};
pub use locate::{Located, locate};
pub use manifest::{Manifest, RawFile, SourceManifest};

/// Copies the files of one source into `sink`.
pub fn capture(files: &[Located], sink: &dyn ChunkSink) -> Result<SourceManifest> {
    Ok(SourceManifest {
        files: files.iter().map(|file| raw::copy(file, sink)).collect::<Result<_>>()?,
    })
}
