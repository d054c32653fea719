//! The parts of the report that are computed, around the answer that was written.

mod corrections;
mod curves;
mod decision;
mod edits;
mod footer;
mod holm;
mod luck;
mod reopenings;
mod rounds;
mod timeline;
mod traces;
mod tried;
mod trust;

use dda_core::LockLabel;
use dda_core::text::thousands;

pub use corrections::diff;

use crate::Facts;
use crate::doc::{Block, Inline, bullets, heading, line};
use crate::ledger::Ledger;
use crate::words::when;

/// `as_text` is the answer as it is held against an earlier one.
pub fn build(answer: Vec<Block>, as_text: &str, ledger: &mut Ledger) -> Vec<Block> {
    let facts = ledger.runs.facts;
    // The decision claims figures too, so it comes before all that counts the claims.
    let parts = [
        ("answer", "The answer", answer),
        ("decision", "The decision", decision::blocks(ledger)),
        ("revision", "What changed since the earlier report", reopenings::blocks(facts, as_text)),
        ("rounds", "Round by round", rounds::blocks(ledger)),
        ("trust", "How far to trust it", trust::blocks(ledger)),
        ("luck", "How much of it is luck", luck::blocks(ledger)),
        ("choices", "How much the choices matter", curves::blocks(ledger)),
        ("corrections", "Corrections", corrections::blocks(ledger.runs)),
        ("tries", "Everything that was tried", tried::blocks(ledger)),
        ("timeline", "What happened when", timeline::blocks(facts)),
        ("numbers", "Where each number comes from", traces::blocks(ledger)),
        ("record", "The record", footer::blocks(ledger)),
    ];
    let parts: Vec<_> = parts.into_iter().filter(|(.., blocks)| !blocks.is_empty()).collect();
    let links = parts.iter().map(|&(id, ..)| vec![Inline::Jump(id.into(), id.into())]);
    let contents = Block::Group("contents", None, vec![bullets(links)]);
    let mut page = vec![masthead(facts, ledger.reported()), contents];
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

fn masthead(facts: &Facts, reported: usize) -> Block {
    let has = |label| facts.locks.iter().any(|lock| lock.label == label);
    let warning = |words: &str| vec![Inline::Warning(words.into())];
    let open = facts.findings.iter().any(|finding| finding.answer.is_none());
    let late_code = facts.edits.iter().any(|edit| edit.is_late);
    let is_all_first = !has(LockLabel::PostData) && !has(LockLabel::PriorExposure) && !late_code;
    let points = [
        has(LockLabel::PostData).then(|| warning("Plan changed after a look at the data")),
        has(LockLabel::PriorExposure).then(|| warning("Data seen before the plan")),
        late_code.then(|| warning("Code written or changed after a look at the data")),
        (has(LockLabel::PreData) && is_all_first)
            .then(|| line("Plan locked before the first look")),
        facts.custody.iter().any(|it| it.held_all).then(|| line("Data held by a custodian")),
        facts.custody.iter().any(|it| it.dropped > 0).then(|| warning("Tries were dropped")),
        facts.reviews.is_empty().then(|| warning("Not reviewed")),
        (!facts.reopenings.is_empty()).then(|| warning("Reopened after an earlier report")),
        open.then(|| warning("Review findings are open")),
        facts
            .rounds
            .iter()
            .position(|it| it.analysis == facts.analysis)
            .map(|place| line(format!("Round {} of {}", place + 1, facts.rounds.len()))),
        Some(line(tally(facts, reported))),
    ];
    let blocks = vec![
        Block::Note(line(format!("Tier {} · {}", facts.tier, when(&facts.at)))),
        heading(1, &facts.question),
        bullets(points.into_iter().flatten()),
    ];
    Block::Group("masthead", None, blocks)
}

fn tally(facts: &Facts, reported: usize) -> String {
    format!("{} tried, {} reported", thousands(facts.tried as u64), thousands(reported as u64))
}
