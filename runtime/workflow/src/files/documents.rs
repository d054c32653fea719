//! Small text files that people edit: the spec, the config, definitions and corrections.

use std::io::Read;
use std::path::{Path, PathBuf};

use dda_core::{Error, Hashed, IoContext, Result, text};
use dda_evidence::Workdir;
use dda_record::names::require_name;

pub const MAX_BYTES: u64 = 1 << 20;
pub const EXTENSIONS: [&str; 2] = ["yaml", "yml"];

/// `text` without the comments that it still has from `template`, whose examples a reviewer could
/// take for the plan.
pub fn without_advice(text: &Hashed, template: &str) -> String {
    let mut text = String::from_utf8_lossy(text.bytes()).into_owned();
    for comment in template.split("<!--").skip(1).filter_map(|rest| rest.split_once("-->")) {
        text = text.replace(&format!("<!--{}-->\n", comment.0), "");
    }
    let advice = template.lines().filter(|line| !line.starts_with("##"));
    let advice: Vec<_> = advice
        .filter_map(|line| Some(&line[line.rfind("  # ").map(|at| at + 2).or(line.find("# "))?..]))
        .collect();
    let lines = text
        .lines()
        .filter(|line| !template.lines().any(|known| known.starts_with("# ") && known == *line));
    let lines = lines
        .map(|line| advice.iter().find_map(|comment| line.strip_suffix(comment)).unwrap_or(line));
    lines.flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// `bytes` with its line ends normalised. `file` names it in errors.
pub fn decode(bytes: &[u8], file: &str) -> Result<Hashed> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::input(format!("{file} is over 1 MiB"), "shorten it"));
    }
    let text = text::normalise(bytes)
        .ok_or_else(|| Error::input(format!("{file} is not UTF-8 text"), "save it as UTF-8"))?;
    Ok(Hashed::new(text))
}

/// A file from the current folder, or else from the workdir.
pub fn read_text(workdir: &Workdir, file: &Path) -> Result<Hashed> {
    let path = if file.exists() { file.into() } else { workdir.root().join(file) };
    let mut bytes = Vec::new();
    let opened = std::fs::File::open(&path);
    opened
        .and_then(|opened| opened.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .or_cannot("read", file)?;
    decode(&bytes, &file.to_string_lossy())
}

/// The name that a file's stem gives, and its text.
pub fn read(workdir: &Workdir, file: &Path) -> Result<(String, Hashed)> {
    let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    require_name("the name of a definition or a correction", &name)?;
    Ok((name, read_text(workdir, file)?))
}

pub fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    EXTENSIONS.iter().map(|end| folder.join(format!("{name}.{end}"))).find(|file| file.is_file())
}

/// Writes a new `<folder>/<name>.yaml`, and returns that path.
pub fn draft(workdir: &Workdir, folder: &str, name: &str, text: &str) -> Result<String> {
    require_name("the name of a definition or a correction", name)?;
    let path = format!("{folder}/{name}.yaml");
    if find(&workdir.root().join(folder), name).is_some() {
        return Err(Error::refused(format!("{path} exists"), "edit it, or give another name"));
    }
    workdir.write_file(&path, text.as_bytes()).map(|()| path)
}
