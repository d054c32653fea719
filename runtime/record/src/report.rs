//! A report as the journal has it, and whether it is still current.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{Digest, Error, Result, Step};
use serde::{Deserialize, Serialize};

use crate::layout::REPORTS;
use crate::state::{Dated, State};

/// For each run, the figures that come out the same on the synthetic data.
pub type SameOnSynthetic = BTreeMap<String, BTreeSet<String>>;

/// All that is needed to render a report again, and what has to come out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reported {
    /// The journal's head when the footer was computed.
    pub head: Digest,
    /// The text of `answer.md`.
    pub draft: Digest,
    /// The version that rendered it.
    pub renderer: u32,
    /// By path below `reports/`.
    pub files: BTreeMap<String, Digest>,
    /// Only the analyst's machine can see it, so it is recorded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<String>,
    /// The version of the rules that made the synthetic data.
    #[serde(rename = "twin")]
    pub synthetic: u32,
    /// What the report flags as not depending on the data.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(rename = "same_on_twin")]
    pub same_on_synthetic: SameOnSynthetic,
}

impl Reported {
    /// What an approval of the report signs.
    pub fn digest(&self) -> Digest {
        dda_core::report_digest(self.files.iter().map(|(name, digest)| (name, *digest)))
    }

    /// Its files, from the workdir.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.files.keys().map(|name| format!("{REPORTS}/{name}"))
    }

    /// A journal may come from anyone, and these names are read, written and removed.
    pub(crate) fn has_plain_names(&self) -> bool {
        let is_plain = |part: &str| {
            !part.is_empty()
                && !part.starts_with('.')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        self.files.keys().all(|name| name.split('/').all(is_plain))
    }
}

/// The closing of an analysis.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Archived {
    /// The [`Reported::digest`] of its last report.
    pub report: Digest,
}

/// Its opening again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reopened {
    /// In the analyst's words.
    pub reason: String,
    /// What it had been closed with.
    pub report: Reported,
}

impl State {
    /// The latest report, unless something that it would have to tell has happened since.
    pub fn current_report(&self) -> Result<&Dated<Reported>> {
        let report = self
            .reports
            .last()
            .ok_or_else(|| Error::refused("there is no report yet", Step::Report))?;
        match &self.last_change {
            Some((seq, what)) if self.report_covers.is_none_or(|covers| *seq > covers) => {
                Err(Error::refused(
                    format!(
                        "the report is stale: the record has a later `{what}`, in line {}",
                        seq + 1
                    ),
                    Step::Report,
                ))
            }
            _ => Ok(report),
        }
    }

    /// A kill, or git, can leave the file of an earlier report in place. Nobody has edited that.
    pub fn once_reported(&self, file: Digest) -> bool {
        self.reports.iter().any(|report| report.event.files.values().any(|known| *known == file))
    }
}
