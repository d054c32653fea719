//! Finding and drafting `definitions/<name>.yaml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dda_core::{Error, Hashed, Result, Step};
use dda_evidence::Workdir;
use dda_record::definition::Definition;
use dda_record::layout::DEFINITIONS;
use dda_record::spec::Spec;

use crate::files::documents;

pub const TEMPLATE: &str = include_str!("../../templates/definition.yaml");

/// The nearest `definitions/` from the workdir up to the top of its repository, so that analyses
/// can share them.
pub(crate) fn file_of(workdir: &Workdir, name: &str) -> Option<PathBuf> {
    let folders = workdir.root().ancestors().take_while(|at| at.starts_with(workdir.repository()));
    folders.into_iter().find_map(|folder| documents::find(&folder.join(DEFINITIONS), name))
}

/// The definition of each of the spec's metrics, as it is now.
pub(crate) fn of(workdir: &Workdir, spec: &Spec) -> Result<BTreeMap<String, Hashed>> {
    let definitions = spec.metrics.iter().map(|name| {
        let file = file_of(workdir, name).ok_or_else(|| {
            Error::refused(
                format!("the metric `{name}` has no definition"),
                Step::Define(name.clone())
                    .amid(format!("draft {DEFINITIONS}/{name}.yaml with "), ""),
            )
        })?;
        at(workdir, &file)
    });
    definitions.collect()
}

/// The name and the text of the definition in `file`.
pub(crate) fn at(workdir: &Workdir, file: &Path) -> Result<(String, Hashed)> {
    let by_name = file.to_str().and_then(|name| file_of(workdir, name));
    let (name, text) = documents::read(workdir, by_name.as_deref().unwrap_or(file))?;
    Definition::parse(&name, &text).map(|_| (name, text))
}

/// Drafts a definition, and returns its path in the workdir.
pub fn define(workdir: &Workdir, name: &str) -> Result<String> {
    documents::draft(workdir, DEFINITIONS, name, TEMPLATE)
}
