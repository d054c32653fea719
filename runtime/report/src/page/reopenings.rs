//! What has changed since the analysis was last archived.

use std::collections::BTreeSet;

use dda_core::text::count;

use super::diff;
use crate::Facts;
use crate::doc::{Block, bullets, code, line, paragraph, text};
use crate::words::{list, when};

/// `answer` is this report's, as the earlier one's is given.
pub fn blocks(facts: &Facts, answer: &str) -> Vec<Block> {
    let Some((first, last)) = facts.reopenings.first().zip(facts.reopenings.last()) else {
        return Vec::new();
    };
    let times = facts.reopenings.iter().map(|it| {
        vec![
            text(format!(
                "Reopened on {}, because: {}. Report ",
                when(&it.at),
                it.reason.trim_end_matches('.')
            )),
            code(it.report.short()),
            text(" stays valid for the head "),
            code(it.head.short()),
            text("."),
        ]
    });
    let amendments = facts.locks.iter().filter(|lock| lock.events > first.events);
    let amendments = amendments
        .filter_map(|lock| Some(line(format!("The plan was amended: {}", lock.reason.as_ref()?))));
    let runs = Vec::from_iter(facts.runs.iter().filter(|run| run.after_reopening));
    let kinds =
        BTreeSet::from_iter(runs.iter().map(|run| format!("{} ({})", run.variant, run.label)));
    let runs = match runs.len() {
        0 => "Nothing was run since.".into(),
        number => format!(
            "Made since, with the earlier results known: {} of {}.",
            count(number, "run"),
            list(kinds)
        ),
    };
    let mut blocks = vec![bullets(times.chain(amendments).chain([line(runs)]))];
    match diff(&last.answer, answer) {
        same if same.is_empty() => blocks.push(paragraph("The answer is as it was.")),
        changes => blocks.extend([
            Block::Paragraph(vec![
                text("The answer, against that of report "),
                code(last.report.short()),
                text(":"),
            ]),
            Block::Diff(changes),
        ]),
    }
    blocks
}
