//! Replacing a file of the user's, so that nothing of it is lost.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use dda_core::{Error, IoContext, Result};

use super::Written;

const MAX_BYTES: u64 = 4 << 20;
const BOM: &str = "\u{feff}";

pub struct Saved {
    path: PathBuf,
    /// `None` if there is no such file.
    original: Option<String>,
    /// With no byte-order mark, and `\n` for every line end.
    pub text: String,
}

impl Saved {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let read =
            fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        if read.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            return Ok(Self { path: path.into(), original: None, text: String::new() });
        }
        let refusal = |what, remedy| Error::input(format!("{} is {what}", path.display()), remedy);
        if read.or_cannot("read", path)? as u64 > MAX_BYTES {
            return Err(refusal("over 4 MiB", "check that it is the host's own file"));
        }
        let original =
            String::from_utf8(bytes).map_err(|_| refusal("not UTF-8", "save it as UTF-8"))?;
        let text = original.trim_start_matches(BOM).replace("\r\n", "\n");
        Ok(Self { path: path.into(), original: Some(original), text })
    }

    /// Keeps a link a link, and keeps the permissions, since settings often hold keys.
    pub fn replace(self, text: &str) -> Result<Written> {
        let Some(original) = &self.original else {
            let linked = fs::read_link(&self.path).map(|to| self.path.with_file_name("").join(to));
            write(linked.as_ref().unwrap_or(&self.path), text, None)?;
            return Ok(Written { path: self.path, backup: None });
        };
        let file = dunce::canonicalize(&self.path).or_cannot("find", &self.path)?;
        let permissions = file.metadata().or_cannot("read", &file)?.permissions();
        let backup = self.path.with_added_extension("before-dda");
        write(&backup, original, Some(permissions.clone()))?;
        let mark = if original.starts_with(BOM) { BOM } else { "" };
        let line_end = if original.contains("\r\n") { "\r\n" } else { "\n" };
        write(&file, &format!("{mark}{}", text.replace('\n', line_end)), Some(permissions))?;
        Ok(Written { path: self.path, backup: Some(backup) })
    }
}

fn write(path: &Path, text: &str, permissions: Option<fs::Permissions>) -> Result<()> {
    let write = || {
        let folder = path.with_file_name("");
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        permissions.map_or(Ok(()), |kept| file.as_file().set_permissions(kept))?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().or_cannot("write", path)
}
