//! Copying a file into chunks.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use dda_core::{Chunk, ChunkSink, Digest, Error, Hashed, Hasher, IoContext, Result};
use rayon::prelude::*;

use crate::{Located, RawFile};

pub const CHUNK_BYTES: u64 = 4 << 20;

/// The pieces of a file, each of which has gone into `whole` by the time it is handed on.
fn pieces<'a>(
    mut file: &'a File,
    path: &'a Path,
    whole: &'a mut Hasher,
) -> impl Iterator<Item = Result<Vec<u8>>> + 'a {
    std::iter::from_fn(move || {
        let mut piece = Vec::with_capacity(CHUNK_BYTES as usize);
        let read = file.by_ref().take(CHUNK_BYTES).read_to_end(&mut piece).or_cannot("read", path);
        whole.update(&piece);
        read.map(|length| (length > 0).then_some(piece)).transpose()
    })
}

pub fn copy(source: &Located, sink: &dyn ChunkSink) -> Result<RawFile> {
    let path = &source.path;
    let file = File::open(path).or_cannot("open", path)?;
    let state = || {
        file.metadata()
            .and_then(|metadata| Ok((metadata.len(), metadata.modified()?)))
            .or_cannot("read", path)
    };
    let before = state()?;

    let mut whole = Hasher::default();
    let kept = pieces(&file, path, &mut whole).enumerate().par_bridge().map(|(index, piece)| {
        let piece = Hashed::new(piece?);
        sink.keep(&piece).map(|()| (index, Chunk::of(&piece)))
    });
    let mut chunks = kept.collect::<Result<Vec<_>>>()?;
    chunks.sort_by_key(|(index, _)| *index);
    let chunks: Vec<_> = chunks.into_iter().map(|(_, chunk)| chunk).collect();

    if state()? != before {
        return Err(Error::input(
            format!("{} changed while it was being copied", path.display()),
            "let the program that writes it finish, then run the command again",
        ));
    }
    let size = chunks.iter().map(|chunk| u64::from(chunk.size)).sum();
    Ok(RawFile { name: source.name.clone(), size, sha256: whole.finish(), chunks })
}

pub fn sha256(path: &Path) -> Result<Digest> {
    let file = File::open(path).or_cannot("open", path)?;
    let mut whole = Hasher::default();
    pieces(&file, path, &mut whole).try_for_each(|piece| piece.map(drop))?;
    Ok(whole.finish())
}
