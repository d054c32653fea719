//! Storing many chunks without waiting for the disk after each.

use std::fs::File;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use dda_core::{ChunkSink, Hashed, IoContext, Result};

use crate::Objects;
use crate::folder::sync_folder_of;

/// Nothing may name its chunks before [`Batch::finish`]. One that a crash damages before then is
/// replaced when it is next stored.
pub struct Batch {
    objects: Objects,
    written: Sender<PathBuf>,
    syncing: JoinHandle<Result<()>>,
}

impl Batch {
    /// Begins a batch whose chunks go to `objects`, and are synced in the background.
    pub fn into(objects: Objects) -> Self {
        let (written, unsynced) = mpsc::channel::<PathBuf>();
        let syncing = thread::spawn(move || {
            let mut last = None;
            for path in unsynced {
                let file = File::options().write(true).open(&path);
                file.and_then(|file| file.sync_all()).or_cannot("sync", &path)?;
                last = Some(path);
            }
            last.map_or(Ok(()), |path| sync_folder_of(&path).or_cannot("sync", &path))
        });
        Self { objects, written, syncing }
    }

    /// Returns once every chunk is on the disk.
    pub fn finish(self) -> Result<()> {
        drop(self.written);
        self.syncing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl ChunkSink for Batch {
    fn keep(&self, chunk: &Hashed) -> Result<()> {
        self.objects.put_unsynced(chunk)?;
        // If the other thread has ended, `finish` gives its error.
        self.written.send(self.objects.path().join(chunk.digest().to_string())).ok();
        Ok(())
    }
}
