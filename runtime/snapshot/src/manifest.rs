use std::collections::BTreeMap;

use dda_core::{Chunk, Content, Digest, Error, Hashed, Result};
use serde::{Deserialize, Serialize};

/// What a snapshot holds. The snapshot's digest is that of this, as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub sources: BTreeMap<String, SourceManifest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceManifest {
    pub files: Vec<RawFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RawFile {
    /// Its name under `/data/<alias>/`.
    pub name: String,
    pub size: u64,
    /// Of the whole file, so that anyone can confirm it with `sha256sum`.
    pub sha256: Digest,
    pub chunks: Vec<Chunk>,
}

impl Manifest {
    pub fn parse(object: &Hashed) -> Result<Self> {
        serde_json::from_slice(object.bytes()).map_err(|error| {
            Error::input(
                format!("snapshot {} cannot be read: {error}", object.digest().short()),
                "install the dda that made it, or a newer one",
            )
        })
    }

    pub fn to_object(&self) -> Hashed {
        Hashed::new(serde_json::to_vec(self).expect("a manifest has only text keys"))
    }

    /// The files that a guest sees of it.
    pub fn mounts(&self) -> BTreeMap<String, Content> {
        let mut mounts = BTreeMap::new();
        for (alias, source) in &self.sources {
            for file in &source.files {
                mounts.insert(
                    format!("data/{alias}/{}", file.name),
                    Content::Chunks(file.chunks.as_slice().into()),
                );
            }
        }
        mounts
    }
}

impl SourceManifest {
    pub fn size(&self) -> u64 {
        self.files.iter().fold(0, |total, file| total.saturating_add(file.size))
    }

    pub fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        self.files.iter().flat_map(|file| &file.chunks)
    }
}
