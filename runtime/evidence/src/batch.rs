//! Storing many chunks without waiting for the disk after each.

use std::fs::File;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use dda_core::{ChunkSink, Hashed, IoContext, Result};

use crate::Objects;
use crate::folder::sync_folder_of;

/// The system puts the syncs that wait at one time into one write to the disk.
const AT_ONCE: usize = 32;

/// Nothing may name its chunks before [`Batch::finish`]. One that a crash damages before then is
/// replaced when it is next stored.
pub struct Batch {
    objects: Objects,
    written: Sender<PathBuf>,
    /// Each gives the last file that it synced.
    syncing: Vec<JoinHandle<Result<Option<PathBuf>>>>,
}

impl Batch {
    /// Begins a batch whose chunks go to `objects`, and are synced in the background.
    pub fn into(objects: Objects) -> Self {
        let (written, unsynced) = mpsc::channel::<PathBuf>();
        let unsynced = Arc::new(Mutex::new(unsynced));
        let start = |_| {
            let unsynced = Arc::clone(&unsynced);
            thread::spawn(move || {
                let mut last = None;
                while let Some(path) = unsynced.lock().ok().and_then(|paths| paths.recv().ok()) {
                    let file = File::options().write(true).open(&path);
                    file.and_then(|file| file.sync_all()).or_cannot("sync", &path)?;
                    last = Some(path);
                }
                Ok(last)
            })
        };
        let syncing = (0..AT_ONCE).map(start).collect();
        Self { objects, written, syncing }
    }

    /// Returns once every chunk is on the disk.
    pub fn finish(self) -> Result<()> {
        drop(self.written);
        let mut last = None;
        for thread in self.syncing {
            last = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?.or(last);
        }
        last.map_or(Ok(()), |path| sync_folder_of(&path).or_cannot("sync", &path))
    }
}

impl ChunkSink for Batch {
    fn keep(&self, chunk: &Hashed) -> Result<()> {
        self.objects.put_unsynced(chunk)?;
        // If the other threads have ended, `finish` gives their error.
        self.written.send(self.objects.path().join(chunk.digest().to_string())).ok();
        Ok(())
    }
}
