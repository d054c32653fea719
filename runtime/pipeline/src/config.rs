//! `.analysis/config.yaml`: where the data is.

use std::collections::BTreeMap;

use dda_core::{Error, Result};
use serde::Deserialize;

use crate::names::require_name;
use crate::spec::Tier;

pub const FILE: &str = ".analysis/config.yaml";

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    version: u32,
    pub data_roots: BTreeMap<String, DataRoot>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataRoot {
    pub paths: Vec<String>,
    pub min_tier: Option<Tier>,
}

impl Config {
    pub fn parse(text: &str) -> Result<Self> {
        let config: Self = crate::yaml::parse(text, FILE)?;
        if config.version != 1 {
            return Err(Error::input(
                format!("{FILE} has version {}, and this dda reads version 1", config.version),
                "set `version: 1`, or install a newer dda",
            ));
        }
        for (alias, root) in &config.data_roots {
            require_name("the alias of a source", alias).map_err(|error| error.within(FILE))?;
            if root.paths.is_empty() {
                return Err(Error::input(
                    format!("{FILE}: `{alias}` has no paths"),
                    "list its files in `paths`",
                ));
            }
        }
        Ok(config)
    }
}
