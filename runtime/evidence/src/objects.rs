use std::path::PathBuf;

use dda_core::{Chunk, ChunkSink, ChunkSource, Digest, Error, Hashed, Result, Step, Store};
use rayon::prelude::*;

use crate::folder::Folder;

/// Files named by their SHA-256.
#[derive(Clone, Debug)]
pub struct Objects {
    parent: Folder,
    name: &'static str,
}

impl Objects {
    /// The folder `name` in `parent`. Nothing is made before the first write.
    pub fn new(parent: PathBuf, name: &'static str) -> Self {
        Self::inside(Folder::at(parent), name)
    }

    pub(crate) fn inside(parent: Folder, name: &'static str) -> Self {
        Self { parent, name }
    }

    /// The folder that holds them.
    pub fn path(&self) -> PathBuf {
        self.parent.path().join(self.name)
    }

    fn file(&self, digest: Digest) -> String {
        format!("{}/{digest}", self.name)
    }

    /// Whether a file of that name exists. Its bytes are checked when they are read.
    pub fn has(&self, digest: Digest) -> bool {
        // One call to the system, as a snapshot has thousands.
        self.path().join(digest.to_string()).symlink_metadata().is_ok_and(|file| file.is_file())
    }

    /// The same, and of that size.
    pub fn has_chunk(&self, chunk: &Chunk) -> bool {
        let file = self.path().join(chunk.digest.to_string());
        file.metadata().is_ok_and(|file| file.len() == u64::from(chunk.size))
    }

    /// `None` if there is no such object.
    ///
    /// # Errors
    /// `Altered` if its bytes have another digest.
    pub fn get(&self, digest: Digest) -> Result<Option<Hashed>> {
        self.checked(digest, self.parent.read(&self.file(digest))?)
    }

    fn checked(&self, digest: Digest, bytes: Option<Vec<u8>>) -> Result<Option<Hashed>> {
        match bytes.map(Hashed::new) {
            Some(object) if object.digest() != digest => Err(Error::altered(
                format!(
                    "{} was altered: its bytes have another digest",
                    self.path().join(digest.to_string()).display()
                ),
                Step::Recover,
            )),
            found => Ok(found),
        }
    }

    /// Checks each of these that is here, and returns those that are not.
    pub fn lacking(&self, digests: &[Digest]) -> Result<Vec<Digest>> {
        let read = self.parent.reader(u64::MAX);
        let lacks = |&digest| {
            let found = self.checked(digest, read(&self.file(digest))?);
            found.map(|found| found.is_none().then_some(digest))
        };
        let found: Vec<_> = digests.par_iter().with_min_len(256).map(lacks).collect();
        found.into_iter().filter_map(Result::transpose).collect()
    }

    /// Stores an object once. A damaged copy is replaced.
    pub fn put(&self, object: &Hashed) -> Result<()> {
        self.write(object, true)
    }

    /// For what need not outlast a power cut, or is synced later.
    pub fn put_unsynced(&self, object: &Hashed) -> Result<()> {
        self.write(object, false)
    }

    /// Fails early if the disk has less than `bytes` free.
    pub fn require_room(&self, bytes: u64) -> Result<()> {
        let path = self.path();
        match path.ancestors().find_map(|folder| fs4::available_space(folder).ok()) {
            Some(free) if free < bytes => Err(Error::input(
                format!(
                    "{} needs about {} MB, and its disk has {} MB free",
                    path.display(),
                    bytes.div_ceil(1_000_000),
                    free / 1_000_000
                ),
                "free some disk space, or move the repository to a larger disk",
            )),
            _ => Ok(()),
        }
    }

    fn write(&self, object: &Hashed, synced: bool) -> Result<()> {
        let file = self.file(object.digest());
        match self.parent.read(&file) {
            Ok(Some(stored)) if stored == object.bytes() => Ok(()),
            _ => self.parent.write(&file, object.bytes(), synced),
        }
    }
}

impl ChunkSource for Objects {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        self.get(digest)?.ok_or_else(|| {
            Error::input(
                format!("a piece of the data, the code or an output is missing from the store, {} (its file begins {})", self.path().display(), digest.short()),
                Step::Recover.amid("put the source files where the config names them, then run ", "; or give your copy with `dda verify --data ALIAS=PATH`"),
            )
        })
    }
}

impl Store for Objects {
    fn has(&self, digest: Digest) -> bool {
        self.has(digest)
    }
}

impl ChunkSink for Objects {
    fn keep(&self, chunk: &Hashed) -> Result<()> {
        self.put(chunk)
    }
}

#[cfg(test)]
mod tests {
    use dda_core::ErrorKind;

    use super::*;

    #[test]
    fn every_flipped_bit_is_rejected_and_a_put_heals_it() {
        let scratch = tempfile::tempdir().unwrap();
        let objects = Objects::new(scratch.path().into(), "objects");
        let object = Hashed::new("a figure");
        objects.put(&object).unwrap();
        for bit in 0..object.bytes().len() * 8 {
            let mut flipped = object.bytes().to_vec();
            flipped[bit / 8] ^= 1 << (bit % 8);
            std::fs::write(objects.path().join(object.digest().to_string()), flipped).unwrap();
            assert_eq!(objects.fetch(object.digest()).unwrap_err().kind, ErrorKind::Altered);
        }
        objects.put(&object).unwrap();
        assert_eq!(objects.fetch(object.digest()).unwrap(), object);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_cannot_lead_a_write_outside() {
        let (scratch, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(outside.path(), scratch.path().join("objects")).unwrap();
        assert!(Objects::new(scratch.path().into(), "objects").put(&Hashed::new("x")).is_err());
        assert_eq!(std::fs::read_dir(outside.path()).unwrap().count(), 0);
    }
}
