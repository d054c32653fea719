//! `definitions/<name>.yaml`: what a metric means. People own these, and a lock pins them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dda_core::{Error, Hashed, Result};
use dda_evidence::Workdir;
use serde::{Deserialize, Deserializer};

use crate::documents::{self, is_unwritten};
use crate::spec::Spec;

pub const FOLDER: &str = "definitions";
pub const TEMPLATE: &str = include_str!("../templates/definition.yaml");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    meaning: String,
    formula: String,
    grain: String,
    #[serde(deserialize_with = "filters")]
    filters: String,
    time_basis: String,
    pub version: String,
    #[serde(default)]
    owner: String,
}

fn filters<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let filters = documents::texts(deserializer)?;
    Ok(if filters.is_empty() { "none".into() } else { filters.join("; ") })
}

impl Definition {
    pub fn parse(name: &str, text: &Hashed) -> Result<Self> {
        let file = format!("{FOLDER}/{name}.yaml");
        let definition: Self =
            crate::yaml::parse_texts(&String::from_utf8_lossy(text.bytes()), &file)?;
        let required = [&definition.facts()[..5], &[("Version", &definition.version)]].concat();
        if let Some((field, _)) = required.iter().find(|(_, text)| is_unwritten(text)) {
            return Err(Error::refused(
                format!("the {} of `{name}` is not written yet", field.to_lowercase()),
                format!("write it in {file}"),
            ));
        }
        Ok(definition)
    }

    pub fn facts(&self) -> [(&'static str, &str); 6] {
        [
            ("Meaning", &self.meaning),
            ("Formula", &self.formula),
            ("Grain", &self.grain),
            ("Filters", &self.filters),
            ("Time basis", &self.time_basis),
            ("Owner", &self.owner),
        ]
    }
}

/// The nearest `definitions/` from the workdir up to the top of its repository, so that analyses
/// can share them.
pub(crate) fn file_of(workdir: &Workdir, name: &str) -> Option<PathBuf> {
    let folders = workdir.root().ancestors().take_while(|at| at.starts_with(workdir.repository()));
    folders.into_iter().find_map(|folder| documents::find(&folder.join(FOLDER), name))
}

/// The definition of each of the spec's metrics, as it is now.
pub(crate) fn of(workdir: &Workdir, spec: &Spec) -> Result<BTreeMap<String, Hashed>> {
    let definitions = spec.metrics.iter().map(|name| {
        let file = file_of(workdir, name).ok_or_else(|| {
            Error::refused(
                format!("the metric `{name}` has no definition"),
                format!("draft {FOLDER}/{name}.yaml with `dda define {name}`"),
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
    documents::draft(workdir, FOLDER, name, TEMPLATE)
}
