//! The parts of the report that are computed, around the answer that was written.

mod corrections;
mod curves;
mod decision;
mod edits;
mod footer;
mod timeline;
mod traces;
mod tried;
mod trust;

use dda_core::LockLabel;
use dda_core::text::thousands;

pub use corrections::diff;

use crate::Dossier;
use crate::doc::{Block, Inline, bullets, heading, line};
use crate::ledger::Ledger;
use crate::words::when;

pub fn build(answer: Vec<Block>, ledger: &mut Ledger) -> Vec<Block> {
    let dossier = ledger.runs.dossier;
    // The decision claims figures too, so it comes before all that counts the claims.
    let parts = [
        ("answer", "The answer", answer),
        ("decision", "The decision", decision::blocks(ledger)),
        ("trust", "How far to trust it", trust::blocks(ledger)),
        ("choices", "How much the choices matter", curves::blocks(ledger)),
        ("corrections", "Corrections", corrections::blocks(ledger.runs)),
        ("tries", "Everything that was tried", tried::blocks(ledger)),
        ("timeline", "What happened when", timeline::blocks(dossier)),
        ("numbers", "Where each number comes from", traces::blocks(ledger)),
        ("record", "The record", footer::blocks(ledger)),
    ];
    let parts: Vec<_> = parts.into_iter().filter(|(.., blocks)| !blocks.is_empty()).collect();
    let links = parts.iter().map(|&(id, ..)| vec![Inline::Jump(id.into(), id.into())]);
    let contents = Block::Group("contents", None, vec![bullets(links)]);
    let mut page = vec![masthead(dossier, ledger.reported()), contents];
    for (id, title, mut blocks) in parts {
        blocks.insert(0, heading(2, title));
        if id == "answer" && ledger.answer().next().is_some() {
            let hint = "Select a highlighted number to see the run, code and data behind it.";
            blocks.push(Block::Group("hint", None, vec![Block::Note(line(hint))]));
        }
        let class = if matches!(id, "answer" | "record") { id } else { "part" };
        page.push(Block::Group(class, Some(id.into()), blocks));
    }
    page
}

fn masthead(dossier: &Dossier, reported: usize) -> Block {
    let has = |label| dossier.locks.iter().any(|lock| lock.label == label);
    let warning = |words: &str| vec![Inline::Warning(words.into())];
    let open = dossier.findings.iter().any(|finding| finding.answer.is_none());
    let late_code = dossier.edits.iter().any(|edit| edit.is_late);
    let is_all_first = !has(LockLabel::PostData) && !has(LockLabel::PriorExposure) && !late_code;
    let facts = [
        has(LockLabel::PostData).then(|| warning("Plan changed after a look at the data")),
        has(LockLabel::PriorExposure).then(|| warning("Data seen before the plan")),
        late_code.then(|| warning("Code written or changed after a look at the data")),
        (has(LockLabel::PreData) && is_all_first)
            .then(|| line("Plan locked before the first look")),
        dossier.reviews.is_empty().then(|| warning("Not reviewed")),
        open.then(|| warning("Review findings are open")),
        Some(line(tally(dossier, reported))),
    ];
    let blocks = vec![
        Block::Note(line(format!("Tier {} · {}", dossier.tier, when(&dossier.at)))),
        heading(1, &dossier.question),
        bullets(facts.into_iter().flatten()),
    ];
    Block::Group("masthead", None, blocks)
}

fn tally(dossier: &Dossier, reported: usize) -> String {
    format!("{} tried, {} reported", thousands(dossier.tried as u64), thousands(reported as u64))
}
