//! A draft from what a notebook or a script showed, in its order and with its prose.

use dda_core::Digest;

use super::exhibit::MAX_EXHIBITS;
use crate::facts::{Planned, Run};

const NOTE: &str = "dda drafted this from the code's outputs, and does so again until you edit it.";
const HELD: &str =
    "Left out, as it may show rows of the data. To publish it, move it out of this comment:";

/// For an output `cells/3-1.txt`: the cell, its place in the cell, and the citation that shows it.
pub fn place_of(output: &str) -> Option<(usize, usize, &'static str)> {
    let (numbers, ending) = output.strip_prefix("cells/")?.split_once('.')?;
    let (cell, place) = numbers.split_once('-')?;
    let kinds = [("txt", "text"), ("csv", "table"), ("png", "image")];
    let (_, kind) = kinds.into_iter().find(|(known, _)| *known == ending)?;
    let is_plain = numbers.bytes().all(|it| it.is_ascii_digit() || it == b'-');
    Some((cell.parse().ok()?, place.parse().ok()?, kind)).filter(|_| is_plain)
}

/// `shown` counts the outputs that the draft cites. `variant` is spelled as in a citation.
pub fn of(plan: &Planned, run: &Run, variant: &str, shown: &mut usize) -> String {
    let prose = plan.markdown.iter().map(|(cell, text)| ((*cell, 0), text.trim_end().to_owned()));
    let mut outputs: Vec<_> =
        run.outputs.keys().filter_map(|name| Some((place_of(name)?, name))).collect();
    outputs.sort();
    let outputs = outputs.into_iter().map(|((cell, place, kind), name)| {
        let citation = format!("{{{{ {kind} {variant}/{name} }}}}");
        let is_summary = run.summaries.contains(name);
        *shown += usize::from(is_summary);
        let part = match (is_summary, *shown > MAX_EXHIBITS) {
            (false, _) => format!("<!-- {HELD}\n{citation} -->"),
            (true, true) => format!("<!-- Left out, for want of room:\n{citation} -->"),
            (true, false) => citation,
        };
        ((cell, place), part)
    });
    let mut parts: Vec<_> = prose.chain(outputs).filter(|(_, part)| !part.is_empty()).collect();
    parts.sort();
    parts.into_iter().map(|(_, part)| part + "\n\n").collect()
}

/// With a last line by which [`is_unedited`] knows it.
pub fn signed(draft: &str) -> String {
    format!("{draft}<!-- {NOTE} {} -->\n", Digest::of(draft.as_bytes()).short())
}

/// Whether `draft` is as dda wrote it from some run's outputs, and so holds nothing of the analyst's.
pub fn is_unedited(draft: &str) -> bool {
    draft.rfind("<!-- ").is_some_and(|at| signed(&draft[..at]) == draft)
}

/// How many outputs `draft` leaves out for the rows that they may show.
pub fn held_back(draft: &str) -> usize {
    draft.matches(HELD).count()
}
