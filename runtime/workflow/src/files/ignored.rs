//! Keeping the sources' files out of git, from the moment that the config names them.

use std::path::PathBuf;

use dda_core::text::{count, shell_word};
use dda_core::{Error, Result};
use dda_evidence::Workdir;
use dda_snapshot::{Source, locate};

use crate::files::plan::read_config;

/// What the template has in place of a path.
const UNWRITTEN: &str = "TODO";

/// Has git ignore the files of every source in the config. With `ahead`, also those that do not
/// exist yet; without it nothing is written unless there is a file to protect.
///
/// # Errors
/// If that cannot be written, or git tracks one of them, which no ignoring undoes.
pub fn keep_data_out_of_git(workdir: &Workdir, ahead: bool) -> Result<()> {
    // A config that cannot be read is reported by the step that needs it.
    let Ok(config) = read_config(workdir) else { return Ok(()) };
    let tracked = workdir.staged_among(&ignore(workdir, config.data_roots.values(), ahead)?)?;
    let Some(first) = tracked.first() else { return Ok(()) };
    let more = match tracked.len() - 1 {
        0 => String::new(),
        more => format!(" and {}", count(more, "more file")),
    };
    Err(Error::refused(
        format!("git tracks raw data, which a push would give away: {first}{more}"),
        untrack(first),
    ))
}

/// Returns the files that exist.
pub(crate) fn ignore<'a>(
    workdir: &Workdir,
    sources: impl IntoIterator<Item = &'a Source>,
    ahead: bool,
) -> Result<Vec<PathBuf>> {
    let (mut globs, mut files) = (Vec::new(), Vec::new());
    for glob in sources.into_iter().flat_map(|source| &source.paths) {
        let found = files_at(workdir, glob);
        globs.extend((ahead && glob != UNWRITTEN || !found.is_empty()).then_some(glob.as_str()));
        files.extend(found);
    }
    let ignored = workdir.keep_data_out_of_git(&globs, &files);
    ignored.map(|()| files).map_err(|error| error.within("git may not ignore the data"))
}

/// One of a source's `paths` by itself, since the others may match nothing yet.
pub(crate) fn files_at(workdir: &Workdir, glob: &String) -> Vec<PathBuf> {
    let found = locate(workdir.root(), std::slice::from_ref(glob)).ok().flatten();
    found.into_iter().flatten().map(|file| file.path).collect()
}

/// The remedy for a tracked file.
pub(crate) fn untrack(path: &str) -> String {
    let is_plain = !path.starts_with(['-', ':']) && !path.contains(['*', '?', '[', '\\']);
    let named = if is_plain { path.into() } else { format!(":(literal){path}") };
    format!(
        "run `git rm --cached {}` at the top of the repository, and commit; git's history keeps what was committed",
        shell_word(&named)
    )
}
