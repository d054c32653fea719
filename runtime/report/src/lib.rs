//! From `answer.md` and the facts of an analysis to the files that a stranger reads.
//!
//! Rendering is a pure function, as `dda verify` does it again and compares the bytes. It takes
//! the [`Facts`] at its word: it replays nothing, and checks only that each number traces to a run.
//!
//! ```
//! use dda_core::{ChunkSource, Result};
//! use dda_report::{Facts, HTML, first_draft, render};
//!
//! fn page(facts: &Facts, outputs: &dyn ChunkSource) -> Result<Vec<u8>> {
//!     Ok(render(&first_draft(facts), facts, outputs)?.files[HTML].clone())
//! }
//! ```
#![warn(missing_docs)]

mod chart;
mod decimal;
mod doc;
mod draft;
pub mod facts;
mod format;
mod ledger;
mod models;
mod page;
mod released;
mod runs;
mod sheet;
mod words;
mod write;

use std::collections::{BTreeMap, BTreeSet};

use dda_core::text::inert;
use dda_core::{ChunkSource, Digest, Result, report_digest};

pub use draft::{first_draft, held_back, is_unedited};
pub use facts::Facts;
pub use page::diff;

use draft::Sight;
use ledger::Ledger;
use runs::Runs;

/// The version of a new report. A released one still renders to the same bytes: see [`Facts::renderer`].
pub const RENDERER: u32 = 4;
/// The report as text, below `reports/`.
pub const MARKDOWN: &str = "answer.md";
/// The report as a page, below `reports/`.
pub const HTML: &str = "answer.html";

/// What a draft and the rules rest on.
#[derive(Debug, Default)]
pub struct Cited {
    /// Their ids.
    pub runs: BTreeSet<String>,
    /// The outputs behind its tables and charts.
    pub outputs: BTreeSet<Digest>,
    /// The `figures.json` of those of its runs that withhold some, and of any that a rule may weigh.
    pub withheld: BTreeSet<Digest>,
    /// As in [`Report`], but for those that only the outputs can show.
    pub doubts: Vec<String>,
}

/// A rendered report, and what its author should know of it.
pub struct Report {
    /// By path below `reports/`.
    pub files: BTreeMap<String, Vec<u8>>,
    /// How many distinct pairs of variant and parameters the answer cites.
    pub reported: usize,
    /// What the analyst should see, a sentence each: figures that do not depend on the data, and
    /// numbers that are marked as literals.
    pub flags: Vec<String>,
    /// Where the draft or the outputs may mislead, a sentence each. A new report is refused for these;
    /// one that is on the record still renders.
    pub doubts: Vec<String>,
}

/// What `draft` rests on, found without reading any output.
///
/// # Errors
/// As [`render`], but for what only the outputs can show.
pub fn cited(draft: &str, facts: &Facts) -> Result<Cited> {
    let runs = Runs::new(facts);
    let mut ledger = Ledger::new(&runs);
    draft::read(draft, &mut ledger, Sight::default())?;
    let weighed = facts.ruling.iter().flat_map(|ruling| &ruling.figures);
    let weighed = weighed.filter_map(|figure| runs.get(&figure.run));
    let claims = || ledger.claims.iter();
    let ruled = facts.planned.iter().filter(|_| facts.ruling.is_some());
    let needed = claims().map(|claim| claim.run).chain(ruled.filter_map(|plan| runs.result(plan)));
    Ok(Cited {
        doubts: ledger.doubts.iter().map(|it| inert(it)).collect(),
        withheld: needed.filter_map(|run| run.withheld).collect(),
        runs: claims().map(|claim| claim.run).chain(weighed).map(|run| run.id.clone()).collect(),
        outputs: claims().filter_map(|claim| Some(claim.output.as_ref()?.1)).collect(),
    })
}

/// The answer alone, as Markdown, with its withheld figures still withheld. Without `outputs`, each
/// table and chart of one is only named. It changes whenever anything that a reader sees of it does.
///
/// # Errors
/// As [`render`].
pub fn answer(draft: &str, facts: &Facts, outputs: Option<&dyn ChunkSource>) -> Result<String> {
    let runs = Runs::new(facts);
    let mut ledger = Ledger::new(&runs);
    let blocks = draft::read(draft, &mut ledger, Sight { outputs, has_withheld: false })?;
    let files = ledger
        .files
        .iter()
        .map(|(name, bytes)| format!("\n{name}: SHA-256 {}\n", Digest::of(bytes)));
    Ok(write::markdown::page(&blocks) + &String::from_iter(files))
}

/// Makes the files of the report, with the cited tables and charts read from `outputs`.
///
/// # Errors
/// `Refused` if a citation does not resolve, or a typed number traces to no run. The first problem
/// is the cause, and the others are the detail. An error of `outputs` is passed on as it is.
pub fn render(draft: &str, facts: &Facts, outputs: &dyn ChunkSource) -> Result<Report> {
    let as_text =
        if facts.reopenings.is_empty() { String::new() } else { answer(draft, facts, None)? };
    let facts = &*released::with_cited(draft, facts, outputs)?;
    let runs = Runs::new(facts);
    let mut ledger = Ledger::new(&runs);
    let answer =
        draft::read(draft, &mut ledger, Sight { outputs: Some(outputs), has_withheld: true })?;
    let pieces = if facts.renderer > 2 {
        write::paper::pieces(&answer, &ledger.numbers)
    } else {
        Vec::new()
    };
    let page = page::build(answer, &as_text, &mut ledger);
    let literals = ledger.literals.iter();
    let literals = literals.map(|literal| format!("`{literal}` is a literal: it traces to no run"));
    let flags = ledger.independent().into_iter().chain(literals).map(|it| inert(&it)).collect();
    let (reported, mut files) = (ledger.reported(), ledger.files);
    files.insert(MARKDOWN.into(), write::markdown::page(&page).into());
    files.insert(HTML.into(), write::html::page(&facts.question, &page, facts.renderer).into());
    let digest = report_digest(files.iter().map(|(name, bytes)| (name, Digest::of(bytes))));
    files.extend(pieces.into_iter().map(|piece| piece.naming(digest)));
    Ok(Report {
        files,
        reported,
        flags,
        doubts: ledger.doubts.iter().map(|it| inert(it)).collect(),
    })
}
