//! One file of a source: its name, and where its bytes come from.

use std::io::Read;
use std::sync::Arc;

use dda_core::{ChunkSink, ChunkSource, Digest, Hasher, Result};

use crate::stored::Stored;
use crate::{Cursor, Progress, RawFile, ReadAt, partition};

pub const CHUNK_BYTES: u64 = 4 << 20;

/// Fails if the bytes have changed since it was made.
pub type Unchanged<'a> = Box<dyn FnOnce() -> Result<()> + 'a>;

/// A source may have thousands of files, so each is open only while it is read.
pub trait Opener: Send + Sync {
    fn size(&self) -> u64;

    fn open(&self) -> Result<Arc<dyn ReadAt>>;

    /// Its whole path with `/` between the folders, if it has one.
    fn path(&self) -> Option<String> {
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
        self.pieces(|_| Ok(()))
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
        let mut chunks = Vec::new();
        let sha256 = self.pieces(|piece| {
            progress.advance(piece.len() as u64);
            sink.keep_bytes(piece).map(|chunk| chunks.push(chunk))
        })?;
        let size = chunks.iter().map(|chunk| u64::from(chunk.size)).sum();
        Ok(RawFile { name: self.name.clone(), size, sha256, chunks })
    }

    /// Hands `each` its pieces, and returns the digest of the whole.
    fn pieces(&self, mut each: impl FnMut(Vec<u8>) -> Result<()>) -> Result<Digest> {
        let (mut bytes, mut whole) = (self.open()?, Hasher::default());
        loop {
            let mut piece = Vec::with_capacity(CHUNK_BYTES as usize);
            bytes.by_ref().take(CHUNK_BYTES).read_to_end(&mut piece).ok();
            bytes.require_no_failure()?;
            if piece.is_empty() {
                return Ok(whole.finish());
            }
            whole.update(&piece);
            each(piece)?;
        }
    }
}
