//! The user's private cache. It only ever saves time: whatever cannot be read from it is made
//! again, and whatever cannot be written to it is dropped.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use dda_core::text::one_line;
use dda_core::{Digest, Error, Hashed, Result};
use wasmtime::{Engine, Module};

pub struct Cache {
    root: Option<PathBuf>,
    /// Made on first use, so that commands which compile nothing touch nothing.
    private: OnceLock<Option<PathBuf>>,
    /// One command may rehearse, run and replay on an engine, whose code takes long to check.
    largest: Mutex<Option<(usize, Digest, Module)>>,
}

impl Cache {
    pub fn new(root: Option<PathBuf>) -> Self {
        Self { root, private: OnceLock::new(), largest: Mutex::default() }
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        let folder = self.private.get_or_init(|| check_private(self.root.as_deref()?).ok());
        Some(folder.as_ref()?.join(name))
    }

    /// The module as native code.
    pub fn module(&self, engine: &Engine, wasm: &Hashed) -> Result<Module> {
        let largest = || self.largest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, digest, module)) = &*largest()
            && *digest == wasm.digest()
            && Engine::same(module.engine(), engine)
        {
            return Ok(module.clone());
        }
        let (module, size) = (self.read_or_compile(engine, wasm)?, wasm.bytes().len());
        let mut largest = largest();
        if largest.as_ref().is_none_or(|(held, ..)| *held <= size) {
            *largest = Some((size, wasm.digest(), module.clone()));
        }
        Ok(module)
    }

    /// Whether it has been compiled before.
    pub fn has(&self, engine: &Engine, wasm: &Hashed) -> bool {
        self.path(&name_of(engine, wasm)).is_some_and(|path| path.exists())
    }

    fn read_or_compile(&self, engine: &Engine, wasm: &Hashed) -> Result<Module> {
        let name = name_of(engine, wasm);
        if let Some(file) = self.path(&name).and_then(|path| open_intact(&path).ok()) {
            // SAFETY: the file is native code, and is trusted as such. It lies in a folder that
            // only this user can write, it came from `serialize` below, its checksum holds, and
            // it is only ever replaced by rename, never changed under the mapping.
            #[allow(unsafe_code)]
            if let Ok(module) = unsafe { Module::deserialize_open_file(engine, file) } {
                return Ok(module);
            }
        }
        let module = Module::from_binary(engine, wasm.bytes()).map_err(|error| {
            let why = one_line(&format!("{error:#}"));
            Error::refused(
                format!("the kernel does not accept this module: {why}"),
                "build it as a command for wasm32-wasip1, without threads",
            )
        })?;
        if let Ok(native) = module.serialize() {
            self.write(&name, &native);
        }
        Ok(module)
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.path(name)?).ok()?;
        (crc32fast::hash(&bytes) == CRC_RESIDUE).then(|| {
            bytes.truncate(bytes.len() - 4);
            bytes
        })
    }

    /// Stores `bytes` and their checksum, which catches a file that a crash or a disk damaged.
    pub fn write(&self, name: &str, bytes: &[u8]) {
        let Some(path) = self.path(name) else { return };
        let write = || -> io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
            file.write_all(bytes)?;
            file.write_all(&crc32fast::hash(bytes).to_le_bytes())?;
            file.persist(&path)?;
            Ok(())
        };
        write().ok();
    }
}

fn name_of(engine: &Engine, wasm: &Hashed) -> String {
    let mut compatibility = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut compatibility);
    format!("{}-{:016x}.cwasm", wasm.digest(), compatibility.finish())
}

/// The CRC-32 of any bytes followed by their own CRC-32.
const CRC_RESIDUE: u32 = 0x2144_df1c;

fn open_intact(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    let mut checksum = crc32fast::Hasher::new();
    let mut reader = BufReader::with_capacity(256 << 10, &file);
    while let block @ [_, ..] = reader.fill_buf()? {
        checksum.update(block);
        let length = block.len();
        reader.consume(length);
    }
    if checksum.finalize() == CRC_RESIDUE {
        Ok(file)
    } else {
        Err(io::ErrorKind::InvalidData.into())
    }
}

/// Makes the folder for compiled code under the cache `root`, and returns it.
///
/// # Errors
/// If it cannot be made, or another user could put native code in it.
pub fn check_private(root: &Path) -> io::Result<PathBuf> {
    let folder = root.join("compiled");
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let this_user = tempfile::tempfile_in(&folder)?.metadata()?.uid();
        let metadata = fs::metadata(&folder)?;
        if metadata.uid() != this_user || metadata.mode() & 0o022 != 0 {
            return Err(io::Error::other("other users can write to it"));
        }
    }
    Ok(folder)
}
