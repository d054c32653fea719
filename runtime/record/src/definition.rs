//! `definitions/<name>.yaml`: what a metric means.

use dda_core::{Error, Hashed, Result};
use serde::{Deserialize, Deserializer};

use crate::layout::DEFINITIONS;
use crate::yaml::{self, is_unwritten};

/// A definition with nothing left unwritten but its owner.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    meaning: String,
    formula: String,
    grain: String,
    #[serde(deserialize_with = "filters")]
    filters: String,
    time_basis: String,
    /// The analyst's own label; a lock pins the digest.
    pub version: String,
    #[serde(default)]
    owner: String,
}

fn filters<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let filters = yaml::texts(deserializer)?;
    Ok(if filters.is_empty() { "none".into() } else { filters.join("; ") })
}

impl Definition {
    /// `name` is the metric's, for errors.
    pub fn parse(name: &str, text: &Hashed) -> Result<Self> {
        let file = format!("{DEFINITIONS}/{name}.yaml");
        let definition: Self = yaml::parse_texts(&String::from_utf8_lossy(text.bytes()), &file)?;
        let required = [&definition.facts()[..5], &[("Version", &definition.version)]].concat();
        if let Some((field, _)) = required.iter().find(|(_, text)| is_unwritten(text)) {
            return Err(Error::refused(
                format!("the {} of `{name}` is not written yet", field.to_lowercase()),
                format!("write it in {file}"),
            ));
        }
        Ok(definition)
    }

    /// Each heading with its text, in the order that they are shown.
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
