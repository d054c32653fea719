//! For build scripts: lists source files of `guest-sdk/`, so that the binary carries them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Writes `embedded.rs`, a slice of names and texts. Each folder comes with the name it is to have.
pub fn embed(folders: &[(&str, &str)]) -> io::Result<()> {
    let variable = |name| env::var_os(name).map(PathBuf::from).ok_or(io::ErrorKind::NotFound);
    let mut entries = Vec::new();
    for (folder, name) in folders {
        let folder = format!("../../guest-sdk/{folder}");
        println!("cargo::rerun-if-changed={folder}");
        list(&variable("CARGO_MANIFEST_DIR")?.join(folder), name, &mut entries)?;
    }
    entries.sort();
    fs::write(variable("OUT_DIR")?.join("embedded.rs"), format!("&[{}]", entries.join(",\n")))
}

fn list(folder: &Path, name: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{name}/{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() && entry.file_name() != "target" {
            list(&entry.path(), &name, entries)?;
        } else if [".rs", ".toml", ".lock"].iter().any(|ending| name.ends_with(ending)) {
            entries.push(format!("({name:?}, {:?})", fs::read_to_string(entry.path())?));
        }
    }
    Ok(())
}
