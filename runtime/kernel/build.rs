//! Lists the source files of `dda_guest`, so that the binary carries them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| env::var_os(name).map(PathBuf::from).ok_or(io::ErrorKind::NotFound);
    println!("cargo::rerun-if-changed=../../guest-sdk/rust/src");
    let sdk = variable("CARGO_MANIFEST_DIR")?.join("../../guest-sdk/rust/src");
    let mut entries = Vec::new();
    list(&sdk, "dda_guest", &mut entries)?;
    entries.sort();
    fs::write(variable("OUT_DIR")?.join("sdk.rs"), format!("&[{}]", entries.join(",\n")))
}

fn list(folder: &Path, name: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{name}/{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            list(&entry.path(), &name, entries)?;
        } else if name.ends_with(".rs") {
            entries.push(format!("({name:?}, {:?})", fs::read_to_string(entry.path())?));
        }
    }
    Ok(())
}
