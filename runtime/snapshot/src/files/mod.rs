//! Live files. Nothing else in this crate touches the file system.

mod drift;
mod locate;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use dda_core::{Digest, Error, IoContext, Result};

pub use self::drift::{drift, stamp};
pub use self::locate::locate;
use crate::input::{Opener, Unchanged};
use crate::{Input, ReadAt};

/// A live file of a source.
#[derive(Clone, Debug)]
pub struct Located {
    /// Its path below the deepest folder that holds all of the source's files, and is not named
    /// like `key=value`.
    pub name: String,
    /// With links resolved.
    pub path: PathBuf,
}

impl Located {
    /// 0 if it cannot be told: reading the file will say why.
    pub fn size(&self) -> u64 {
        self.path.size()
    }

    /// For reading it. It is not opened yet.
    pub fn input(&self) -> Input {
        Input { name: self.name.clone(), opener: Arc::new(self.path.clone()) }
    }
}

/// Of the file at `path`.
pub fn sha256(path: &Path) -> Result<Digest> {
    Located { name: String::new(), path: path.into() }.input().sha256()
}

/// Opens the file at `path` for reading.
pub fn open_file(path: &Path) -> Result<Arc<dyn ReadAt>> {
    read_open_file(File::open(path).or_cannot("open", path)?, path)
}

/// Reads a file that is open already. `path` names it in errors.
pub fn read_open_file(file: File, path: &Path) -> Result<Arc<dyn ReadAt>> {
    let size = file.metadata().or_cannot("read", path)?.len();
    Ok(Arc::new(Opened { file: Mutex::new(file), path: path.into(), size }))
}

impl Opener for PathBuf {
    fn size(&self) -> u64 {
        self.metadata().map_or(0, |metadata| metadata.len())
    }

    fn open(&self) -> Result<Arc<dyn ReadAt>> {
        open_file(self)
    }

    fn path(&self) -> Option<String> {
        Some(self.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
    }

    fn file(&self) -> Option<&Path> {
        Some(self)
    }

    fn watch(&self) -> Result<Unchanged<'_>> {
        let state = move || {
            let state = self.metadata().and_then(|found| Ok((found.len(), found.modified()?)));
            state.or_cannot("read", self)
        };
        let before = state()?;
        Ok(Box::new(move || {
            if state()? == before {
                return Ok(());
            }
            Err(Error::input(
                format!("{} changed while it was being read", self.display()),
                "let the program that writes it finish, then run the command again",
            ))
        }))
    }
}

struct Opened {
    file: Mutex<File>,
    path: PathBuf,
    size: u64,
}

impl ReadAt for Opened {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        // A damaged file may point further than the system can seek.
        if offset >= self.size {
            return Ok(0);
        }
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read(buffer));
        read.or_cannot("read", &self.path)
    }
}
