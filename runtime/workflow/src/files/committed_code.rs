//! Which files of code go on the branch: only those that the record holds as they are.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::text::{normalise, shell_word};
use dda_core::{Digest, Error, Language, Result};
use dda_evidence::{ANALYSIS, Workdir};
use dda_record::event::Freeze;
use dda_record::layout::VARIANTS;
use dda_record::notebook::Notebook;
use dda_record::state::State;

use crate::files::advice;
use crate::files::variant::MAX_COMMITTED_BYTES;

/// A file in `variants/` that the record names.
struct File<'a> {
    path: String,
    size: usize,
    /// The last of the given freezes to name it, and what it held then.
    last: (&'a Freeze, Digest),
    is_as_recorded: bool,
    /// A notebook as Jupyter saves it may hold data, which is never committed.
    holds_more: bool,
}

/// Each version that `code` has of each file in `variants/`.
fn named<'a>(
    code: impl Iterator<Item = &'a Freeze>,
) -> BTreeMap<String, Vec<(&'a Freeze, Digest)>> {
    let mut named = BTreeMap::<_, Vec<_>>::new();
    for freeze in code {
        for (name, digest) in &freeze.files {
            named.entry(freeze.path_of(name)).or_default().push((freeze, *digest));
        }
    }
    // A journal may come from anyone.
    named.retain(|path, _| path.starts_with(&format!("{VARIANTS}/")) && !path.contains("/."));
    named
}

/// Those of the files of `code` that are there.
fn files<'a>(workdir: &Workdir, code: impl Iterator<Item = &'a Freeze>) -> Result<Vec<File<'a>>> {
    let mut files = Vec::new();
    for (path, versions) in named(code) {
        let Some((bytes, &last)) = workdir.read_path(&path)?.zip(versions.last()) else { continue };
        let text = normalise(&bytes);
        let is_notebook = Language::of(path.as_ref()) == Some(Language::Notebook);
        let cells = text.as_deref().filter(|_| is_notebook).and_then(|it| Notebook::parse(it).ok());
        let cells = cells.map(|notebook| notebook.stored());
        let holds_more = is_notebook && cells != text;
        let texts = [text, cells].into_iter().flatten().map(|text| Digest::of(text.as_bytes()));
        let found: BTreeSet<_> = texts.chain([Digest::of(&bytes)]).collect();
        let is_as_recorded = versions.iter().any(|(_, digest)| found.contains(digest));
        files.push(File { path, size: bytes.len(), last, is_as_recorded, holds_more });
    }
    Ok(files)
}

fn paths(files: Vec<File>) -> Vec<String> {
    let is_code = |file: &File| {
        Language::of(file.path.as_ref()).is_some() && file.size <= MAX_COMMITTED_BYTES
    };
    files
        .into_iter()
        .filter(|file| file.is_as_recorded && !file.holds_more && is_code(file))
        .map(|it| it.path)
        .collect()
}

/// The files of `code` that have not changed since it was recorded.
pub fn unchanged(workdir: &Workdir, code: &[Freeze]) -> Result<Vec<String>> {
    files(workdir, code.iter()).map(paths)
}

fn of_runs(state: &State) -> impl Iterator<Item = &Freeze> {
    let mut seen = BTreeSet::new();
    let starts = state.runs.iter().map(|run| &run.start);
    let starts = starts.filter(move |start| seen.insert((&start.variant, start.source)));
    starts.filter_map(|start| state.freeze_of(start))
}

/// The files that hold code as it was run.
pub fn as_run(workdir: &Workdir, state: &State) -> Result<Vec<String>> {
    files(workdir, of_runs(state)).map(paths)
}

/// Files that were run, and are now deleted or cannot be committed. The branch may have an earlier
/// text, which never ran.
pub fn off_the_branch(workdir: &Workdir, state: &State) -> Result<Vec<String>> {
    let deleted = named(of_runs(state)).into_keys().filter(|it| workdir.read_path(it) == Ok(None));
    let notebooks = files(workdir, of_runs(state))?.into_iter().filter(|file| file.holds_more);
    Ok(deleted.chain(notebooks.map(|file| file.path)).collect())
}

/// Every file whose code was run.
///
/// # Errors
/// If one of them now holds code that never ran, which a reader would take for the code that did.
pub fn that_ran(workdir: &Workdir, state: &State) -> Result<Vec<String>> {
    let files = files(workdir, of_runs(state))?;
    let Some(File { path, last: (freeze, digest), .. }) =
        files.iter().find(|file| !file.is_as_recorded)
    else {
        return Ok(paths(files));
    };
    Err(Error::refused(
        format!("{path} was edited after `{}` ran, and the edit has not been run", freeze.variant),
        advice::under_a_new_id(state, &freeze.variant, &freeze.path, &BTreeMap::new()).amid(
            "",
            format!("; or undo it with `cp {ANALYSIS}/objects/{digest} {}`", shell_word(path)),
        ),
    ))
}
