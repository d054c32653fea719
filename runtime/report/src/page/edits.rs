//! How the planned code differs from what it was before the first look.

use super::corrections::changes;
use crate::doc::{Block, heading, paragraph};
use crate::facts::{Code, Edit};
use crate::runs::Runs;

const MAX_EDITS: usize = 50;

pub fn blocks(runs: &Runs) -> Vec<Block> {
    let edits = &runs.facts.edits;
    let mut blocks: Vec<_> = edits.iter().take(MAX_EDITS).flat_map(|it| of(it, runs)).collect();
    if edits.len() > MAX_EDITS {
        blocks.push(paragraph(format!("Only the first {MAX_EDITS} changes of code are shown.")));
    }
    blocks
}

fn of(Edit { variant, repairs, is_late, before, after }: &Edit, runs: &Runs) -> Vec<Block> {
    let when = if *is_late { "after a look at the data" } else { "before any data was shown" };
    let mut blocks = vec![heading(
        3,
        match (repairs, before) {
            (Some(failed), _) => format!("{variant} repairs {failed}, {when}"),
            (None, Some(_)) => format!("The code of {variant} was changed {when}"),
            (None, None) => format!("The code of {variant} was written {when}"),
        },
    )];
    let why = runs.of(variant).iter().find_map(|run| run.why.as_ref());
    blocks.extend(why.map(|why| paragraph(format!("The analyst's reason: {why}"))));
    let code = |source| runs.facts.code.get(source);
    let nothing = code(after).map(|new| Code { files: Vec::new(), ..new.clone() });
    blocks.extend(match (before.as_ref().map_or(nothing.as_ref(), code), code(after)) {
        (Some(old), Some(new)) if !new.files.is_empty() => changes(old, new),
        (None, _) => vec![paragraph("The record has only a digest of the earlier code.")],
        _ => vec![paragraph("A ready module has no source to compare.")],
    });
    blocks
}
