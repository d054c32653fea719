use dda_core::text::count;

use crate::Facts;
use crate::doc::{Block, Line, line, quiet, strong, text};
use crate::facts::{Mark, Moment};
use crate::words::when;

/// A longer stretch of routine steps is cut to its ends. The list of runs has them all.
const MAX_STRETCH: usize = 12;

pub fn blocks(facts: &Facts) -> Vec<Block> {
    let mut steps = Vec::new();
    for stretch in facts.timeline.chunk_by(|a, b| a.mark == Mark::Look && b.mark == Mark::Look) {
        if stretch.len() <= MAX_STRETCH {
            steps.extend(stretch.iter().map(step));
            continue;
        }
        let (first, rest) = stretch.split_at(MAX_STRETCH / 3);
        let (skipped, last) = rest.split_at(rest.len() - MAX_STRETCH / 3);
        steps.extend(first.iter().map(step));
        steps.push((
            "step",
            line(format!("… and {} at the data", count(skipped.len(), "more look"))),
        ));
        steps.extend(last.iter().map(step));
    }
    if steps.is_empty() {
        return Vec::new();
    }
    let note = "The record proves the order. The times are those of the analyst's own clock.";
    vec![Block::Steps(steps), Block::Note(line(note))]
}

fn step(moment: &Moment) -> (&'static str, Line) {
    let (class, lead) = match moment.mark {
        Mark::Lock => ("lock", Some("Lock.")),
        Mark::Amendment => ("lock", Some("Amendment.")),
        Mark::FirstLook => ("look", Some("First look.")),
        _ => ("step", None),
    };
    let mut line = vec![quiet(format!("{} ", when(&moment.at)))];
    line.extend(lead.into_iter().flat_map(|lead| [strong(lead), text(" ")]));
    line.push(text(&moment.text));
    (class, line)
}
