//! The custodian's own file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dda_core::text::normalise;
use dda_core::{Error, IoContext, LimitOverrides, Limits, Result};
use dda_record::names::require_name;
use dda_record::{config, yaml};
use dda_snapshot::Source;
use serde::Deserialize;

/// What the file says. Its paths are found from its own folder.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub(crate) key: PathBuf,
    pub(crate) state: PathBuf,
    #[serde(default)]
    pub(crate) release: Release,
    pub(crate) data_roots: BTreeMap<String, Source>,
    /// By alias, the columns whose labels an analyst may list with no review.
    #[serde(default)]
    pub(crate) labels: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    limits: LimitOverrides,
    #[serde(default)]
    pub(crate) caps: Caps,
    #[serde(default)]
    pub(crate) flags: Thresholds,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Release {
    #[default]
    Review,
    All,
}

/// For each analyst.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Caps {
    pub request_mb: u64,
    pub requests_an_hour: usize,
    pub runs_a_day: usize,
    pub seconds_a_day: f64,
    pub runs_in_a_test: u64,
}

impl Default for Caps {
    fn default() -> Self {
        Self {
            request_mb: 64,
            requests_an_hour: 1000,
            runs_a_day: 2000,
            seconds_a_day: 14_400.0,
            runs_in_a_test: 200_000,
        }
    }
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub small_count: f64,
    pub close_count: f64,
    pub dominance: f64,
    pub share_of_the_data: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { small_count: 10.0, close_count: 10.0, dominance: 0.9, share_of_the_data: 0.5 }
    }
}

impl Settings {
    /// # Errors
    /// If the file is missing, or is not valid.
    pub fn read(file: &Path) -> Result<Self> {
        let name = file.to_string_lossy();
        let text = normalise(&std::fs::read(file).or_cannot("read", file)?)
            .ok_or_else(|| Error::input(format!("{name} is not UTF-8 text"), "save it as UTF-8"))?;
        let mut settings: Self = yaml::parse(&text, &name)?;
        let folder = std::path::absolute(file).or_cannot("resolve", file)?.with_file_name("");
        (settings.key, settings.state) = (folder.join(&settings.key), folder.join(&settings.state));
        for (alias, source) in &mut settings.data_roots {
            let within = |error: Error| error.within(format!("{name}: `{alias}`"));
            require_name("the alias of a source", alias)
                .and_then(|()| config::check_place(source))
                .map_err(within)?;
            if source.custodian.is_some() {
                return Err(within(Error::input("it names another custodian", "give its `paths`")));
            }
            source
                .paths
                .iter_mut()
                .for_each(|path| *path = folder.join(&path).to_string_lossy().into());
        }
        Ok(settings)
    }

    /// Whether nothing leaves until a person has approved it.
    pub fn reviews(&self) -> bool {
        self.release == Release::Review
    }

    /// Of every run, whatever the analyst asked for.
    pub(crate) fn limits(&self) -> Limits {
        self.limits.over(Limits {
            seconds: 600,
            output_mb: 256,
            stdout_mb: 1,
            files: 1000,
            ..Limits::default()
        })
    }
}
