//! Where an analysis keeps its files, from the workdir.

/// The answer, in the analyst's words.
pub const DRAFT: &str = "answer.md";
/// The files of the latest report.
pub const REPORTS: &str = "reports";
/// The code.
pub const VARIANTS: &str = "variants";
/// What each metric means.
pub const DEFINITIONS: &str = "definitions";
/// Mistakes that later analyses are held to.
pub const CORRECTIONS: &str = "corrections";
