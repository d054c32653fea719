//! A variant's files: reading them from the workdir, and comparing them with what was frozen.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use dda_core::{Error, Hashed, IoContext, Language, MIB, Result, Source, text};
use dda_evidence::Workdir;

use crate::event::Freeze;
use crate::secrets;
use crate::state::State;

pub const FOLDER: &str = "variants";
const SHARED: &str = "lib";

const MAX_MODULE_MB: u64 = 256;
const MAX_TEXT_MB: u64 = 16;
const MAX_SHARED_FILES: usize = 1000;

/// A variant's source, and where its main file is.
pub struct Variant {
    pub path: String,
    pub source: Source,
}

impl Variant {
    pub fn read(workdir: &Workdir, file: &Path) -> Result<Self> {
        let language = Language::of(file).ok_or_else(|| {
            let known = Language::ALL.map(|language| format!(".{}", language.extension()));
            Error::input(
                format!("{} is not a kind of variant that this dda runs", file.display()),
                format!("give a file that ends in {}", known.join(", ")),
            )
        })?;
        let main = match language {
            Language::Wasm => read_up_to(file, MAX_MODULE_MB)?,
            _ => text::normalise(&read_up_to(file, MAX_TEXT_MB)?)
                .ok_or_else(|| {
                    Error::input(
                        format!("{} is not UTF-8 text", file.display()),
                        "save it as UTF-8",
                    )
                })?
                .into(),
        };
        let mut files = BTreeMap::from([(language.main_file(), Hashed::new(main))]);
        if !matches!(language, Language::Wasm | Language::Wat) {
            read_shared(&workdir.root().join(FOLDER), SHARED, &mut files)?;
        }
        // The journal is shared, so a path outside the workdir is recorded by its last name alone.
        let resolved = dunce::canonicalize(file).or_cannot("resolve", file)?;
        let path = resolved
            .strip_prefix(workdir.root())
            .unwrap_or(file.file_name().unwrap_or_default().as_ref());
        let path = path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/");
        Ok(Self { path, source: Source { language, files } })
    }

    /// The file `variants/<id>.*`, if there is one.
    pub fn planned_file(workdir: &Workdir, id: &str) -> Result<Option<PathBuf>> {
        let entries = fs::read_dir(workdir.root().join(FOLDER)).into_iter().flatten().flatten();
        let named = |path: &PathBuf| {
            Language::of(path).is_some() && path.file_stem().is_some_and(|stem| stem == id)
        };
        let mut files: Vec<_> = entries.map(|entry| entry.path()).filter(named).collect();
        if files.len() > 1 {
            return Err(Error::refused(
                format!("{FOLDER}/ holds {} files for the planned variant `{id}`", files.len()),
                "keep one of them there, so that the plan names one program",
            ));
        }
        Ok(files.pop())
    }

    /// The file that `id` was frozen from, if it is still there, or else its planned file.
    pub(crate) fn file_to_run(
        workdir: &Workdir,
        state: &State,
        id: &str,
    ) -> Result<Option<PathBuf>> {
        let frozen = state.frozen(id).map(|frozen| workdir.root().join(&frozen.path));
        match frozen.filter(|file| file.exists()) {
            None => Self::planned_file(workdir, id),
            found => Ok(found),
        }
    }

    pub fn freeze(&self, id: &str) -> Freeze {
        Freeze {
            variant: id.into(),
            path: self.path.clone(),
            language: self.source.language,
            files: self
                .source
                .files
                .iter()
                .map(|(name, file)| (name.clone(), file.digest()))
                .collect(),
            module: None,
            compiler: None,
            engine: None,
        }
    }

    /// Leaves out shared files that came after `frozen`, and names a file that differs from it.
    pub fn compare_with(&mut self, frozen: &Freeze) -> Option<String> {
        self.source.files.retain(|name, _| frozen.files.contains_key(name));
        let differs = |(name, digest): &(&String, &_)| {
            self.source.files.get(*name).map(Hashed::digest) != Some(**digest)
        };
        let (name, _) = frozen.files.iter().rev().find(differs)?;
        Some(if is_shared(name) { format!("{FOLDER}/{name}") } else { self.path.clone() })
    }
}

/// Each of `planned` that is not frozen yet and has a file, as that is now.
pub(crate) fn planned_code(
    workdir: &Workdir,
    state: &State,
    planned: &[String],
) -> Result<Vec<(String, Variant)>> {
    let mut code = Vec::new();
    for id in planned.iter().filter(|id| state.frozen(id).is_none()) {
        if let Some(file) = Variant::planned_file(workdir, id)? {
            let variant = Variant::read(workdir, &file)?;
            secrets::require_none_in_code(&variant)?;
            code.push((id.clone(), variant));
        }
    }
    Ok(code)
}

/// What an event says of `code`, and the objects that it brings: the texts, for a report to compare.
pub(crate) fn to_record(code: &[(String, Variant)]) -> (Vec<Freeze>, Vec<&Hashed>) {
    let texts = code.iter().filter(|(_, variant)| variant.source.language != Language::Wasm);
    (
        code.iter().map(|(id, variant)| variant.freeze(id)).collect(),
        texts.flat_map(|(_, variant)| variant.source.files.values()).collect(),
    )
}

fn is_shared(name: &str) -> bool {
    name.contains('/')
}

impl Freeze {
    pub fn load(&self, workdir: &Workdir) -> Result<Source> {
        let files =
            self.files.iter().map(|(name, digest)| Ok((name.clone(), workdir.object(*digest)?)));
        Ok(Source { language: self.language, files: files.collect::<Result<_>>()? })
    }

    /// Where one of its files lay in the workdir.
    pub fn path_of(&self, name: &str) -> String {
        if is_shared(name) { format!("{FOLDER}/{name}") } else { self.path.clone() }
    }
}

fn read_up_to(file: &Path, megabytes: u64) -> Result<Vec<u8>> {
    let metadata = file.metadata().or_cannot("read", file)?;
    if !metadata.is_file() || metadata.len() > megabytes * MIB {
        return Err(Error::input(
            format!("{} is not a regular file of at most {megabytes} MiB", file.display()),
            "keep data out of a variant: name it as a source in the config",
        ));
    }
    fs::read(file).or_cannot("read", file)
}

fn read_shared(base: &Path, folder: &str, files: &mut BTreeMap<String, Hashed>) -> Result<()> {
    let path = base.join(folder);
    if !path.is_dir() {
        return Ok(());
    }
    for entry in fs::read_dir(&path).or_cannot("list", &path)? {
        let entry = entry.or_cannot("list", &path)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || name.ends_with('~') || name == "__pycache__" {
            continue;
        }
        let name = format!("{folder}/{name}");
        let kind = entry.file_type().or_cannot("read", entry.path())?;
        if kind.is_symlink() {
            return Err(Error::refused(
                format!("{FOLDER}/{name} is a link"),
                "replace it with the code itself",
            ));
        } else if kind.is_dir() {
            read_shared(base, &name, files)?;
        } else {
            let bytes = read_up_to(&entry.path(), MAX_TEXT_MB)?;
            files.insert(
                name,
                Hashed::new(text::normalise(&bytes).map_or(bytes, String::into_bytes)),
            );
        }
        let total: usize = files.values().map(|file| file.bytes().len()).sum();
        if files.len() > MAX_SHARED_FILES || total as u64 > MAX_TEXT_MB * MIB {
            return Err(Error::input(
                format!(
                    "with {FOLDER}/{SHARED} the variant has over {MAX_SHARED_FILES} files or {MAX_TEXT_MB} MiB"
                ),
                "keep only shared code there",
            ));
        }
    }
    Ok(())
}
