//! One bot's messages on disk. Telegram hands each out once, and any analysis may be the taker.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use dda_core::{Error, IoContext, Result};
use tempfile::NamedTempFile;

use super::Message;

const KEPT_SECONDS: u64 = 48 * 60 * 60;

pub(super) struct Inbox {
    folder: PathBuf,
    file: PathBuf,
}

impl Inbox {
    pub fn at(folder: PathBuf) -> Self {
        Self { file: folder.join("inbox.json"), folder }
    }

    /// The right to poll and to add, until the file is dropped. `None` while another has it.
    pub fn try_turn(&self) -> Result<Option<File>> {
        fs::create_dir_all(&self.folder).or_cannot("create", &self.folder)?;
        let path = self.folder.join("lock");
        let lock = File::create(&path).or_cannot("create", &path)?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(lock)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).or_cannot("lock", &path),
        }
    }

    /// It needs no turn, because the file is replaced whole.
    pub fn read(&self) -> Result<Vec<Message>> {
        let bytes = match fs::read(&self.file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.or_cannot("read", &self.file)?,
        };
        let mut messages: Vec<Message> = serde_json::from_slice(&bytes).map_err(|_| {
            Error::input(
                format!("the Telegram inbox {} is damaged", self.file.display()),
                "delete that file, and ask the person to reply again",
            )
        })?;
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        messages.retain(|message| message.date >= now.saturating_sub(KEPT_SECONDS).cast_signed());
        Ok(messages)
    }

    /// Returns once `new` would survive a power cut.
    pub fn add(&self, new: Vec<Message>) -> Result<()> {
        let mut messages = self.read()?;
        messages.extend(new);
        // A page comes again if its confirmation was lost.
        let mut seen = HashSet::new();
        messages.retain(|message| seen.insert((message.chat_id, message.message_id)));
        self.replace(&messages).or_cannot("write", &self.file)
    }

    fn replace(&self, messages: &[Message]) -> io::Result<()> {
        let mut draft = NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&serde_json::to_vec(messages)?)?;
        draft.as_file().sync_all()?;
        draft.persist(&self.file)?;
        // The two folders below the user's may be new as well.
        #[cfg(unix)]
        for folder in self.folder.ancestors().take(3).filter(|folder| folder.is_dir()) {
            File::open(folder)?.sync_all()?;
        }
        Ok(())
    }
}
