//! A folder that dda writes in, and the ways it does so that survive a crash. All access goes
//! through a handle to the folder, so a link in a cloned repository cannot lead outside it.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_std::fs::{Dir, OpenOptions};
use dda_core::{IoContext, Result};

use crate::access::Readers;

#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    /// `None` leaves that to the umask.
    readers: Option<Readers>,
}

/// What the system notes of every write to a file.
#[derive(Debug, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    modified: SystemTime,
    /// The inode and the time of its last change, which no program can set.
    #[cfg(unix)]
    changed: (u64, i64, i64),
}

impl Folder {
    pub fn at(path: PathBuf) -> Self {
        Self { path, readers: None }
    }

    /// One that is closed to all but `readers` before anything is written in it.
    pub fn for_only(readers: Readers, path: PathBuf) -> Self {
        Self { path, readers: Some(readers) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn open(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(&self.path, cap_std::ambient_authority())
    }

    fn open_for(&self, name: &str) -> io::Result<Dir> {
        std::fs::create_dir_all(&self.path)?;
        let folder = self.open()?;
        self.readers.iter().try_for_each(|readers| readers.admit_to(&self.path))?;
        let inner = Path::new(name).with_file_name("");
        folder.create_dir_all(&inner)?;
        self.share(&inner).map(|()| folder)
    }

    /// What lies in a folder of the owner's alone needs no permissions of its own.
    fn share(&self, name: &Path) -> io::Result<()> {
        let group = self.readers.filter(|readers| *readers == Readers::Group);
        group.map_or(Ok(()), |group| group.admit_to(&self.path.join(name)))
    }

    /// `None` if there is no such file.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.read_up_to(name, u64::MAX)
    }

    /// No more than the first `limit` bytes.
    pub fn read_up_to(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        self.reader(limit)(name)
    }

    /// The same for many files, with the folder opened once.
    pub fn reader(&self, limit: u64) -> impl Fn(&str) -> Result<Option<Vec<u8>>> + Sync {
        let folder = self.open();
        move |name| {
            let read = || {
                let file =
                    folder.as_ref().map_or_else(|_| self.open()?.open(name), |it| it.open(name))?;
                let (size, mut bytes) = (file.metadata()?.len().min(limit), Vec::new());
                bytes.try_reserve_exact(usize::try_from(size).unwrap_or(usize::MAX))?;
                file.take(limit).read_to_end(&mut bytes).map(|_| bytes)
            };
            match read() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
                read => read.map(Some).or_cannot("read", self.path.join(name)),
            }
        }
    }

    /// `None` if there is no such file, or the system cannot tell.
    pub fn stamp(&self, name: &str) -> Option<Stamp> {
        #[cfg(unix)]
        use cap_std::fs::MetadataExt;
        let file = self.open().ok()?.metadata(name).ok()?;
        Some(Stamp {
            size: file.len(),
            modified: file.modified().ok()?.into_std(),
            #[cfg(unix)]
            changed: (file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.open().is_ok_and(|folder| folder.is_file(name))
    }

    /// The names in the subfolder `name`, sorted; none if there is no such folder.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries =
            self.open().and_then(|folder| folder.read_dir(name)).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    /// Writes a whole file or none of it.
    pub fn replace(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.write(name, bytes, true)
    }

    /// Unless it is `synced`, a power cut may leave the file damaged.
    pub fn write(&self, name: &str, bytes: &[u8], synced: bool) -> Result<()> {
        let temporary =
            Path::new(name).with_file_name(format!(".{}.tmp", crate::random_id::<8>()?));
        let write = || {
            let folder = self.open_for(name)?;
            let written = folder
                .create(&temporary)
                .and_then(|mut file| {
                    file.write_all(bytes)
                        .and_then(|()| if synced { file.sync_all() } else { Ok(()) })
                })
                .and_then(|()| self.share(&temporary))
                .and_then(|()| folder.rename(&temporary, &folder, name));
            if written.is_err() {
                folder.remove_file(&temporary).ok();
            }
            written
                .and_then(|()| if synced { sync_folder_of(&self.path.join(name)) } else { Ok(()) })
        };
        write().or_cannot("write", self.path.join(name))
    }

    pub fn append(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.append_in(self.open(), name, false, bytes)
    }

    pub fn append_or_make(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.append_in(self.open_for(name), name, true, bytes)
    }

    fn append_in(
        &self,
        folder: io::Result<Dir>,
        name: &str,
        make: bool,
        bytes: &[u8],
    ) -> Result<()> {
        let write = || {
            let mut file = folder?.open_with(name, OpenOptions::new().append(true).create(make))?;
            file.write_all(bytes)?;
            file.sync_data()
        };
        write().or_cannot("append to", self.path.join(name))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        match self.open().and_then(|folder| folder.remove_file(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.or_cannot("remove", self.path.join(name)),
        }
    }

    /// Waits for the lock on a file. The system releases it when the process ends, however it ends.
    pub fn lock(&self, name: &str) -> Result<std::fs::File> {
        let lock = || self.lock_file(name).and_then(|file| file.lock().map(|()| file));
        lock().or_cannot("lock", self.path.join(name))
    }

    /// The same, but `None` at once if it is held.
    pub fn try_lock(&self, name: &str) -> Result<Option<std::fs::File>> {
        let lock = self.lock_file(name).and_then(|file| match file.try_lock() {
            Err(std::fs::TryLockError::WouldBlock) => Ok(None),
            tried => Ok(tried.map(|()| Some(file))?),
        });
        lock.or_cannot("lock", self.path.join(name))
    }

    fn lock_file(&self, name: &str) -> io::Result<std::fs::File> {
        let file =
            self.open_for(name)?.open_with(name, OpenOptions::new().create(true).write(true))?;
        self.share(name.as_ref()).map(|()| file.into_std())
    }

    pub fn is_locked(&self, name: &str) -> bool {
        let file = self.open().and_then(|folder| folder.open(name));
        file.is_ok_and(|file| file.into_std().try_lock_shared().is_err())
    }
}

/// Makes the name of a new file durable. Only Unix has, or needs, a way to ask for that.
pub fn sync_folder_of(file: &Path) -> io::Result<()> {
    if cfg!(unix) { std::fs::File::open(file.with_file_name(""))?.sync_all() } else { Ok(()) }
}
