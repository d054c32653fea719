//! `.analysis/config.yaml`: where the data is.

use std::collections::BTreeMap;

use dda_core::{Error, Result};
use dda_evidence::{CONFIG, Workdir};
use dda_snapshot::Source;
use serde::Deserialize;

use crate::names::require_name;
use crate::plan::read_text;

pub const FILE: &str = ".analysis/config.yaml";

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    version: u32,
    pub data_roots: BTreeMap<String, Source>,
}

impl Config {
    /// The file as it is now.
    pub fn read(workdir: &Workdir) -> Result<Self> {
        Self::parse(&String::from_utf8_lossy(read_text(workdir, CONFIG)?.bytes()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let config: Self = crate::yaml::parse(text, FILE)?;
        if config.version != 1 {
            return Err(Error::input(
                format!("{FILE} has version {}, and this dda reads version 1", config.version),
                "set `version: 1`, or install a newer dda",
            ));
        }
        for (alias, source) in &config.data_roots {
            require_name("the alias of a source", alias).map_err(|error| error.within(FILE))?;
            if source.paths.is_empty() {
                return Err(Error::input(
                    format!("{FILE}: `{alias}` has no paths"),
                    "list its files in `paths`",
                ));
            }
        }
        Ok(config)
    }

    pub fn source(&self, alias: &str) -> Result<&Source> {
        self.data_roots.get(alias).ok_or_else(|| {
            let known: Vec<_> = self.data_roots.keys().map(String::as_str).collect();
            Error::input(
                format!("the config has no source `{alias}`, only: {}", known.join(", ")),
                format!("correct the name, or add it to `data_roots` in {FILE}"),
            )
        })
    }
}
