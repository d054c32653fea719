//! Reading a variant's files from the workdir, and storing them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use dda_core::{
    ChunkSource, Engine, Error, Hashed, Host, IoContext, Language, MIB, Result, Source, text,
};
use dda_evidence::Workdir;
use dda_record::code::Variant;
use dda_record::event::Freeze;
use dda_record::layout::VARIANTS;
use dda_record::notebook::Notebook;
use dda_record::state::State;
use dda_verify::stores::Stores;

use crate::files::secrets;

const SHARED: &str = "lib";
const NO_DATA: &str = "keep data out of a variant: name it as a source in the config";
const MAX_MODULE_MB: u64 = 256;
const MAX_TEXT_MB: u64 = 16;
const MAX_SHARED_FILES: usize = 1000;
/// Larger modules and sources go to the store, to keep the repository small.
pub const MAX_COMMITTED_BYTES: usize = 4 << 20;

/// The language of the variant in `file`.
pub(crate) fn language_of(file: &Path) -> Result<Language> {
    Language::of(file).ok_or_else(|| {
        let known = Language::ALL.map(|language| format!(".{}", language.extension()));
        Error::input(
            format!("{} is not a kind of variant that this dda runs", file.display()),
            format!("give a file that ends in {}", known.join(", ")),
        )
    })
}

fn read_text(file: &Path, megabytes: u64) -> Result<String> {
    text::normalise(&read_up_to(file, megabytes)?).ok_or_else(|| {
        Error::input(format!("{} is not UTF-8 text", file.display()), "save it as UTF-8")
    })
}

/// Its saved outputs may make it far larger than its code.
pub(crate) fn read_notebook(file: &Path) -> Result<Notebook> {
    let refused = |problem: &str, remedy: &str| {
        Error::input(format!("{}: {problem}", file.display()), remedy)
    };
    let notebook = Notebook::parse(&read_text(file, MAX_MODULE_MB)?)
        .map_err(|problem| refused(&problem, "save it again from Jupyter, with a Python kernel"))?;
    if notebook.cells.iter().map(|cell| cell.text.len() as u64).sum::<u64>() > MAX_TEXT_MB * MIB {
        return Err(refused(&format!("its cells have over {MAX_TEXT_MB} MiB"), NO_DATA));
    }
    Ok(notebook)
}

/// The bytes that are recorded of a variant's main file.
pub(crate) fn read_main(file: &Path) -> Result<Vec<u8>> {
    Ok(match language_of(file)? {
        Language::Wasm => read_up_to(file, MAX_MODULE_MB)?,
        Language::Notebook => read_notebook(file)?.stored().into(),
        _ => read_text(file, MAX_TEXT_MB)?.into(),
    })
}

/// The variant in `file`, with the shared code.
pub fn read_variant(workdir: &Workdir, file: &Path) -> Result<Variant> {
    let (language, main) = (language_of(file)?, read_main(file)?);
    let mut files = BTreeMap::from([(language.main_file(), Hashed::new(main))]);
    if !matches!(language, Language::Wasm | Language::Wat) {
        read_shared(&workdir.root().join(VARIANTS), SHARED, &mut files)?;
    }
    // The journal is shared, so a path outside the workdir is recorded by its last name alone.
    let resolved = dunce::canonicalize(file).or_cannot("resolve", file)?;
    let path = resolved
        .strip_prefix(workdir.root())
        .unwrap_or(file.file_name().unwrap_or_default().as_ref());
    let path = path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/");
    Ok(Variant { path, source: Source { language, files } })
}

/// The file `variants/<id>.*`, if there is one.
pub fn planned_file(workdir: &Workdir, id: &str) -> Result<Option<PathBuf>> {
    let entries = fs::read_dir(workdir.root().join(VARIANTS)).into_iter().flatten().flatten();
    let named = |path: &PathBuf| {
        Language::of(path).is_some() && path.file_stem().is_some_and(|stem| stem == id)
    };
    let mut files: Vec<_> = entries.map(|entry| entry.path()).filter(named).collect();
    if files.len() > 1 {
        return Err(Error::refused(
            format!("{VARIANTS}/ holds {} files for the planned variant `{id}`", files.len()),
            "keep one of them there, so that the plan names one program",
        ));
    }
    Ok(files.pop())
}

/// The file that `id` was frozen from, if it is still there, or else its planned file.
pub(crate) fn file_to_run(workdir: &Workdir, state: &State, id: &str) -> Result<Option<PathBuf>> {
    let frozen = state.frozen(id).map(|frozen| workdir.root().join(&frozen.path));
    match frozen.filter(|file| file.exists()) {
        None => planned_file(workdir, id),
        found => Ok(found),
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
        if let Some(file) = planned_file(workdir, id)? {
            let variant = read_variant(workdir, &file)?;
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

fn read_up_to(file: &Path, megabytes: u64) -> Result<Vec<u8>> {
    let metadata = file.metadata().or_cannot("read", file)?;
    if !metadata.is_file() || metadata.len() > megabytes * MIB {
        return Err(Error::input(
            format!("{} is not a regular file of at most {megabytes} MiB", file.display()),
            NO_DATA,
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
                format!("{VARIANTS}/{name} is a link"),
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
                    "with {VARIANTS}/{SHARED} the variant has over {MAX_SHARED_FILES} files or {MAX_TEXT_MB} MiB"
                ),
                "keep only shared code there",
            ));
        }
    }
    Ok(())
}

/// Puts the large ones among `objects` in the store, and returns those to commit.
pub fn to_commit<'a>(
    workdir: &Workdir,
    objects: impl Iterator<Item = &'a Hashed>,
) -> Result<Vec<&'a Hashed>> {
    let (small, large): (Vec<_>, Vec<_>) =
        objects.partition(|object| object.bytes().len() <= MAX_COMMITTED_BYTES);
    large.into_iter().try_for_each(|object| workdir.store().put(object))?;
    Ok(small)
}

/// Copies the engine to where no upgrade can strand a run. One that is only a module is small
/// enough for each repository's store.
pub fn keep_engine(engine: &Engine, workdir: &Workdir, host: &Host, stores: &Stores) -> Result<()> {
    if !engine.files.is_empty() {
        return host.engines.keep(engine, stores);
    }
    let store = workdir.store();
    if store.has(engine.module) { Ok(()) } else { store.put(&stores.fetch(engine.module)?) }
}
