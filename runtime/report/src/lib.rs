//! From `answer.md` and the facts of an analysis to the files that a stranger reads.
//!
//! Rendering is a pure function, as `dda verify` does it again and compares the bytes.

pub mod dossier;

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{ChunkSource, Digest, Result};

pub use dossier::Dossier;

/// Recorded with each report. A change to any rendered byte needs a new version beside this one.
pub const RENDERER: u32 = 1;
pub const MARKDOWN: &str = "answer.md";
pub const HTML: &str = "answer.html";

/// What a draft and the rules rest on.
#[derive(Debug, Default)]
pub struct Cited {
    pub runs: BTreeSet<String>,
    /// The outputs behind its tables and charts.
    pub outputs: BTreeSet<Digest>,
}

pub struct Report {
    /// By path below `reports/`.
    pub files: BTreeMap<String, Vec<u8>>,
    /// How many distinct pairs of variant and parameters the answer cites.
    pub reported: usize,
    /// What the analyst should see, a sentence each: figures that do not depend on the data, and
    /// numbers that are marked as literals.
    pub flags: Vec<String>,
}

/// An `answer.md` that renders as it is. It depends only on the question, the plan and its results.
pub fn first_draft(_dossier: &Dossier) -> String {
    unimplemented!()
}

/// # Errors
/// As [`render`], but for what only the outputs can show.
pub fn cited(_draft: &str, _dossier: &Dossier) -> Result<Cited> {
    unimplemented!()
}

/// # Errors
/// `Refused` if a citation does not resolve, or a typed number traces to no run.
pub fn render(_draft: &str, _dossier: &Dossier, _outputs: &dyn ChunkSource) -> Result<Report> {
    unimplemented!()
}

pub fn diff(_old: &str, _new: &str) -> String {
    unimplemented!()
}
