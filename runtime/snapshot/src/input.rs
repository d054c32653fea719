//! One file of a source: its name, and where its bytes come from.

use std::io::Read;
use std::sync::Arc;

use dda_core::{Chunk, ChunkSink, ChunkSource, Digest, Hashed, Hasher, Result};

use crate::stored::Stored;
use crate::{Cursor, Progress, RawFile, ReadAt, partition};

pub const CHUNK_BYTES: u64 = 4 << 20;

/// Fails if the bytes have changed since it was made.
pub type Unchanged<'a> = Box<dyn FnOnce() -> Result<()> + 'a>;

pub type Chunks<'a> = Box<dyn Iterator<Item = Result<Hashed>> + 'a>;

/// A source may have thousands of files, so each is open only while it is read.
pub trait Opener: Send + Sync {
    fn size(&self) -> u64;

    fn open(&self) -> Result<Arc<dyn ReadAt>>;

    /// Its whole path with `/` between the folders, if it has one.
    fn path(&self) -> Option<String> {
        None
    }

    /// For a library that can stream only from a file.
    fn file(&self) -> Option<&std::path::Path> {
        None
    }

    /// Its bytes, if they are cut as a snapshot cuts them already. That saves hashing each piece twice.
    fn chunks(&self) -> Option<Chunks<'_>> {
        None
    }

    fn watch(&self) -> Result<Unchanged<'_>> {
        Ok(Box::new(|| Ok(())))
    }
}

impl Opener for Arc<dyn ReadAt> {
    fn size(&self) -> u64 {
        ReadAt::size(&**self)
    }

    fn open(&self) -> Result<Arc<dyn ReadAt>> {
        Ok(self.clone())
    }
}

/// One file of a source, live or locked. It is cheap to clone.
#[derive(Clone)]
pub struct Input {
    /// Its name within the source. That tells its format, and its `key=value` folders.
    pub name: String,
    pub(crate) opener: Arc<dyn Opener>,
}

impl Input {
    /// A file of these bytes, which must not change.
    pub fn new(name: &str, bytes: Arc<dyn ReadAt>) -> Self {
        Self { name: name.into(), opener: Arc::new(bytes) }
    }

    /// A locked file. Each chunk is fetched, and so checked, when it is read.
    pub fn stored(file: &RawFile, chunks: Arc<dyn ChunkSource>) -> Self {
        Self { name: file.name.clone(), opener: Arc::new(Stored::new(&file.chunks, chunks)) }
    }

    /// The same bytes under another name.
    pub fn named(&self, name: &str) -> Self {
        Self { name: name.into(), opener: self.opener.clone() }
    }

    /// Where it lies, if it is a live file.
    pub fn file(&self) -> Option<&std::path::Path> {
        self.opener.file()
    }

    /// Whether one is a clone of the other, under whatever name.
    pub fn is_same_file(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.opener, &other.opener)
    }

    /// 0 if it cannot be told: reading the file will say why.
    pub fn size(&self) -> u64 {
        self.opener.size()
    }

    /// Reads all of it.
    pub fn sha256(&self) -> Result<Digest> {
        let mut whole = Hasher::default();
        for piece in self.pieces()? {
            whole.update(&piece?);
        }
        Ok(whole.finish())
    }

    /// Whether its name or its path has the `key=value` folders of the file `name`.
    pub fn is_in_partition_of(&self, name: &str) -> bool {
        let wanted: Vec<_> = partition::folders(name).collect();
        let has_them = |own: &str| Vec::from_iter(partition::folders(own)).ends_with(&wanted);
        has_them(&self.name) || self.opener.path().is_some_and(|path| has_them(&path))
    }

    pub(crate) fn open(&self) -> Result<Cursor> {
        self.opener.open().map(Cursor::new)
    }

    /// Keeps its bytes in `sink`.
    pub(crate) fn copy(&self, sink: &dyn ChunkSink, progress: &dyn Progress) -> Result<RawFile> {
        let pieces = match self.opener.chunks() {
            Some(chunks) => chunks,
            None => Box::new(self.pieces()?.map(|piece| piece.map(Hashed::new))),
        };
        let (mut chunks, mut whole) = (Vec::new(), Hasher::default());
        for piece in pieces {
            let piece = piece?;
            whole.update(piece.bytes());
            progress.advance(piece.bytes().len() as u64);
            sink.keep(&piece)?;
            chunks.push(Chunk { digest: piece.digest(), size: piece.bytes().len() as u32 });
        }
        let size = chunks.iter().map(|chunk| u64::from(chunk.size)).sum();
        Ok(RawFile { name: self.name.clone(), size, sha256: whole.finish(), chunks })
    }

    fn pieces(&self) -> Result<impl Iterator<Item = Result<Vec<u8>>>> {
        let mut bytes = self.open()?;
        Ok(std::iter::from_fn(move || {
            let mut piece = Vec::with_capacity(CHUNK_BYTES as usize);
            // The cursor keeps the error in its own words.
            bytes.by_ref().take(CHUNK_BYTES).read_to_end(&mut piece).ok();
            bytes.require_no_failure().map(|()| (!piece.is_empty()).then_some(piece)).transpose()
        }))
    }
}
