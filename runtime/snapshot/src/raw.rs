//! Copying a file into chunks, and back.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::SystemTime;

use dda_core::{ChunkSink, ChunkSource, Digest, Error, Hasher, IoContext, Result};

use crate::{Located, Progress, RawFile};

pub const CHUNK_BYTES: u64 = 4 << 20;

/// Hands `each` the pieces of a file, and returns the digest of the whole.
fn pieces(path: &Path, mut each: impl FnMut(Vec<u8>) -> Result<()>) -> Result<Digest> {
    let file = File::open(path).or_cannot("open", path)?;
    let mut whole = Hasher::default();
    loop {
        let mut piece = Vec::with_capacity(CHUNK_BYTES as usize);
        if (&file).take(CHUNK_BYTES).read_to_end(&mut piece).or_cannot("read", path)? == 0 {
            return Ok(whole.finish());
        }
        whole.update(&piece);
        each(piece)?;
    }
}

pub fn copy(source: &Located, sink: &dyn ChunkSink, progress: &dyn Progress) -> Result<RawFile> {
    let mut chunks = Vec::new();
    let sha256 = pieces(&source.path, |piece| {
        progress.advance(piece.len() as u64);
        sink.keep_bytes(piece).map(|chunk| chunks.push(chunk))
    })?;
    let size = chunks.iter().map(|chunk| u64::from(chunk.size)).sum();
    Ok(RawFile { name: source.name.clone(), size, sha256, chunks })
}

pub fn sha256(path: &Path) -> Result<Digest> {
    pieces(path, |_| Ok(()))
}

/// Writes a stored file to `path`.
pub fn restore(file: &RawFile, chunks: &dyn ChunkSource, path: &Path) -> Result<Located> {
    let mut written = File::create(path).or_cannot("write", path)?;
    for chunk in &file.chunks {
        written.write_all(chunks.fetch(chunk.digest)?.bytes()).or_cannot("write", path)?;
    }
    Ok(Located { name: file.name.clone(), path: path.into() })
}

type State = (u64, SystemTime);

pub fn states(files: &[Located]) -> Result<Vec<State>> {
    let state = |file: &Located| {
        let metadata = file.path.metadata();
        metadata
            .and_then(|metadata| Ok((metadata.len(), metadata.modified()?)))
            .or_cannot("read", &file.path)
    };
    files.iter().map(state).collect()
}

/// The files are read several times over, so they must hold still meanwhile.
pub fn require_unchanged(files: &[Located], before: &[State]) -> Result<()> {
    match states(files)?.iter().zip(before).position(|(now, before)| now != before) {
        Some(index) => Err(Error::input(
            format!("{} changed while it was being read", files[index].path.display()),
            "let the program that writes it finish, then run the command again",
        )),
        None => Ok(()),
    }
}
