//! For each correction, what changed in the code and in the figures.

use std::collections::BTreeMap;

use dda_core::Status;
use indexmap::IndexSet;
use similar::TextDiff;

use crate::doc::{Align, Block, heading, line, paragraph, quiet, strong, table, text};
use crate::facts::{Code, Run};
use crate::ledger::shown;
use crate::runs::{self, Runs};
use crate::words::{MAX_SHOWN, clip, exact};

const MAX_CORRECTIONS: usize = 50;
const MAX_COMPARED: usize = 128 << 10;
const MAX_FIGURES: usize = 100;

/// A unified diff with three lines of context and no file header. Empty if the texts are the same.
pub fn diff(old: &str, new: &str) -> String {
    TextDiff::from_lines(old, new).unified_diff().context_radius(3).to_string()
}

pub fn blocks(runs: &Runs) -> Vec<Block> {
    let corrections = runs.facts.runs.iter();
    let corrections: IndexSet<_> =
        corrections.filter_map(|run| Some((run.supersedes.as_ref()?, &run.variant))).collect();
    let (mut holders, mut blocks) = (BTreeMap::new(), Vec::new());
    for &(role, variant) in corrections.iter().take(MAX_CORRECTIONS) {
        let replaced = holders.insert(role, variant).unwrap_or(role);
        if runs.facts.edits.iter().any(|edit| edit.variant == *variant) {
            continue;
        }
        let Some(new) = typical(runs, role, runs.of(variant).iter().copied()) else { continue };
        blocks.push(heading(3, format!("{variant} replaces {replaced}")));
        let why = runs.of(variant).iter().find_map(|run| run.why.as_ref());
        blocks.extend(why.map(|why| paragraph(format!("The analyst's reason: {why}"))));
        match typical(runs, role, runs.of(replaced).iter().copied()) {
            Some(old) => {
                blocks.push(figures(old, new));
                blocks.extend(knock_on(runs, [replaced, variant]));
                let code =
                    |run: &Run| runs.facts.code.get(&run.source).filter(|it| !it.files.is_empty());
                blocks.extend(code(old).zip(code(new)).map_or_else(
                    || vec![paragraph("A ready module has no source to compare.")],
                    |(old, new)| changes(old, new),
                ));
            }
            None => blocks.push(paragraph(format!("{replaced} was never run."))),
        }
    }
    if corrections.len() > MAX_CORRECTIONS {
        blocks
            .push(paragraph(format!("Only the first {MAX_CORRECTIONS} corrections are compared.")));
    }
    blocks
}

/// The figures of each planned variant that ran on the outputs of both the old step and the new.
fn knock_on(runs: &Runs, steps: [&String; 2]) -> Vec<Block> {
    let later = runs.facts.planned.iter().filter_map(|plan| {
        let [old, new] = steps.map(|step| {
            let in_role = runs.facts.runs.iter().filter(|run| runs::role(run) == plan.variant);
            let uses_it =
                |run: &&Run| runs.with_steps(run)[1..].iter().any(|it| it.variant == *step);
            typical(runs, &plan.variant, in_role.filter(uses_it))
        });
        Some([paragraph(format!("What that changed in {}:", plan.variant)), figures(old?, new?)])
    });
    later.flatten().collect()
}

/// The latest run of the primary cell, and a completed one if there is any.
fn typical<'a>(runs: &Runs, role: &str, among: impl Iterator<Item = &'a Run>) -> Option<&'a Run> {
    let grid = runs.plan(role).into_iter().flat_map(|plan| &plan.grid);
    let primary: BTreeMap<_, _> =
        grid.filter_map(|(name, values)| Some((name.clone(), values.first()?.clone()))).collect();
    let rank = |run: &&Run| (run.params == primary, run.status == Status::Completed);
    among.max_by_key(rank)
}

fn figures(old: &Run, new: &Run) -> Block {
    let names: IndexSet<_> = old.figures.keys().chain(new.figures.keys()).collect();
    let mut rows: Vec<_> = (names.iter().take(MAX_FIGURES))
        .map(|&name| {
            let values = [old, new].map(|run| run.figures.get(name));
            let changed = values[0] != values[1];
            // Rounding must not hide a change.
            let hidden = changed && values[0].map(shown) == values[1].map(shown);
            let [before, after] =
                values.map(|it| it.map_or("none".into(), if hidden { exact } else { shown }));
            let after = if changed { strong(after) } else { text(after) };
            vec![line(clip(name, MAX_SHOWN)), line(before), vec![after]]
        })
        .collect();
    if names.len() > MAX_FIGURES {
        rows.push(vec![vec![quiet("More are in tried.csv")], vec![], vec![]]);
    }
    let run = |run: &Run| {
        let older = if run.on_current_snapshot { "" } else { ", older snapshot" };
        vec![quiet(format!("{}, {}{older}", run.id, run.status))]
    };
    rows.push(vec![vec![quiet("Run")], run(old), run(new)]);
    let [before, after] =
        [("Before", old), ("After", new)].map(|(side, it)| format!("{side} ({})", it.label));
    table(&[("Figure", Align::Left), (&before, Align::Right), (&after, Align::Right)], rows)
}

/// The main files are compared whatever their names, and the others by name.
pub fn changes(old: &Code, new: &Code) -> Vec<Block> {
    let mut files = BTreeMap::<Option<&str>, (&str, [&str; 2])>::new();
    for (side, code) in [old, new].into_iter().enumerate() {
        for (index, (path, text)) in code.files.iter().enumerate() {
            let entry = files.entry((index > 0).then_some(path)).or_default();
            (entry.0, entry.1[side]) = (path, text);
        }
    }
    let (mut blocks, mut compared) = (Vec::new(), 0);
    for (path, [old, new]) in files.into_values().filter(|(_, [old, new])| old != new) {
        compared += old.len() + new.len();
        if compared > MAX_COMPARED {
            blocks.push(paragraph(format!("{path} changed too, but is too long to compare here.")));
        } else {
            blocks.extend([
                Block::Note(line(format!("What changed in {path}"))),
                Block::Diff(diff(old, new)),
            ]);
        }
    }
    if blocks.is_empty() {
        blocks.push(paragraph("The code is the same."));
    }
    blocks
}
