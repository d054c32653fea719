//! Each cited p-value beside Holm's, which allows for every other try that could have given it.

use std::collections::{BTreeSet, HashSet};

use dda_core::text::{count, thousands};
use dda_core::{RunLabel, Status};
use indexmap::IndexMap;

use super::luck::p_value;
use crate::doc::{Align, Block, code, heading, line, paragraph, quiet, table, text};
use crate::facts::Run;
use crate::format::Unit;
use crate::ledger::Ledger;
use crate::runs::{role, title};
use crate::words::{MAX_SHOWN, clip};

const MAX_ROWS: usize = 60;

fn is_p_value(name: &str) -> bool {
    let name = name.to_lowercase();
    let last = name.rsplit(['_', '.', ' ']).next().unwrap_or_default();
    name.ends_with("p_value") || matches!(last, "p" | "pval" | "pvalue" | "p-value")
}

fn share(run: &Run, name: &str) -> Option<f64> {
    run.figures.get(name)?.as_f64().filter(|it| (0.0..=1.0).contains(it))
}

pub fn blocks(ledger: &Ledger) -> Vec<Block> {
    let (runs, facts) = (ledger.runs, ledger.runs.facts);
    let mut cited = IndexMap::new();
    for claim in ledger.claims.iter().filter(|_| facts.renderer > 3) {
        // Whoever cites an estimate leans on its p-value too.
        let own = claim.figures.iter().filter(|it| claim.format.unit == Unit::P || is_p_value(it));
        let names = own.cloned().chain(claim.figures.first().map(|it| format!("{it}_p_value")));
        for name in names.filter(|name| facts.test_behind(name).is_none()) {
            cited.extend(share(claim.run, &name).map(|p| ((&claim.run.id, name), (claim.run, p))));
        }
    }
    let primary = facts.planned.first().and_then(|plan| runs.result(plan));
    let primary =
        primary.filter(|it| it.label == RunLabel::Locked && !runs.is_primary_since_a_look(it));
    let (mut rows, mut families) = (Vec::new(), IndexMap::new());
    for ((_, name), (run, p)) in cited {
        let family = families.entry(name.clone()).or_insert_with(|| family(&facts.runs, &name));
        let Some(family) = family else { continue };
        let mut adjusted = line(p_value(holm(p, family)));
        if primary.is_some_and(|primary| primary.id == run.id) {
            let but = match run
                .figures
                .keys()
                .filter(|name| is_p_value(name) && facts.test_behind(name).is_none())
                .count()
            {
                ..=1 => String::new(),
                all => format!(
                    " for the other tries; nothing here allows for its own {}",
                    count(all, "p-value")
                ),
            };
            adjusted.extend([
                text(" "),
                quiet(format!("(the planned primary, which needs no adjusting{but})")),
            ]);
        }
        let cited = vec![code(format!("{}.{}", title(run), clip(&name, MAX_SHOWN)))];
        rows.push(vec![cited, line(p_value(p)), line(thousands(family.len() as u64)), adjusted]);
    }
    if rows.is_empty() {
        return Vec::new();
    }
    let more = rows.len().saturating_sub(MAX_ROWS);
    rows.truncate(MAX_ROWS);
    let head = [
        ("Of", Align::Left),
        ("p", Align::Right),
        ("Tries", Align::Right),
        ("Holm's adjusted p", Align::Left),
    ];
    let meaning = "The more ways are tried, the likelier that one gives a small p-value by luck; Holm's \
        adjusted value allows for all those tries, the failed and the unreported too, so judge by it \
        any result that could have been picked from among them.";
    let mut blocks = vec![
        heading(3, "Allowing for everything that was tried"),
        paragraph(meaning),
        table(&head, rows),
    ];
    blocks.extend(
        (more > 0)
            .then(|| Block::Note(line(format!("Not listed: {}.", count(more, "more p-value"))))),
    );
    blocks
}

/// The p-value of each distinct try, from the lowest, with 1 for a try that failed or left it undefined.
/// `None` unless several gave one.
fn family(runs: &[Run], name: &str) -> Option<Vec<f64>> {
    let pair =
        |run: &Run| (run.variant.clone(), serde_json::json!(run.params).to_string(), run.snapshot);
    let (completed, failed): (Vec<_>, Vec<_>) =
        runs.iter().partition(|it| it.status == Status::Completed);
    let has_it = |run: &&&Run| run.figures.contains_key(name) || run.withholds(name);
    let given =
        completed.iter().filter(has_it).map(|it| (pair(it), share(it, name).map(f64::to_bits)));
    let given = HashSet::<_>::from_iter(given);
    let mut all = Vec::from_iter(given.iter().map(|(_, p)| p.map_or(1.0, f64::from_bits)));

    // A failure of a step, or of code for another question, was no try at this.
    let giving = BTreeSet::from_iter(completed.iter().filter(has_it).map(|run| role(run)));
    let others = &BTreeSet::from_iter(completed.iter().map(|run| role(run))) - &giving;
    let mut counted = HashSet::<_>::from_iter(completed.iter().map(|run| pair(run)));
    let failed =
        failed.into_iter().filter(|it| !others.contains(role(it)) && counted.insert(pair(it)));
    all.extend(failed.map(|_| 1.0));
    all.sort_by(f64::total_cmp);
    (given.len() > 1).then_some(all)
}

fn holm(p: f64, family: &[f64]) -> f64 {
    let up_to_it = family.iter().take_while(|other| **other <= p).zip((1..=family.len()).rev());
    up_to_it.map(|(other, left)| other * left as f64).fold(p, f64::max).min(1.0)
}
