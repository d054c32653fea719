//! Every run, whatever became of it.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::text::{count, thousands};
use dda_core::{RunLabel, Status};
use indexmap::IndexMap;

use crate::doc::{Align, Block, Inline, Line, code, line, quiet, strong, table, text, warnings};
use crate::facts::Run;
use crate::format::Format;
use crate::ledger::{Ledger, shown};
use crate::runs::{INDEPENDENT, is_companion, number, role, title};
use crate::sheet::export;
use crate::words::{MAX_SHOWN, clip};

const FILE: &str = "tried.csv";
/// More runs than this are summed up by variant, with the whole list folded.
const MAX_OPEN: usize = 24;
const MAX_LISTED: usize = 5000;
const STATUSES: [Status; 3] = [Status::Completed, Status::Failed, Status::Aborted];

pub fn blocks(ledger: &mut Ledger) -> Vec<Block> {
    let facts = ledger.runs.facts;
    let reported: BTreeSet<&str> = ledger.answer().map(|claim| claim.run.id.as_str()).collect();
    let outcomes = tally(&facts.runs.iter().collect::<Vec<_>>());
    let summary = format!(
        "{}: {} completed, {} failed and {} aborted. Counting each variant with the same \
         parameters once, that is {}. All their figures are in ",
        count(facts.runs.len(), "run"),
        outcomes[0],
        outcomes[1],
        outcomes[2],
        super::tally(facts, ledger.reported()),
    );
    let end = match facts.runs.iter().any(|run| run.withheld.is_some()) {
        true => ", but for text and cells of the data, which are withheld unless they are cited.",
        false => ".",
    };
    let mut blocks = vec![Block::Paragraph(vec![text(summary), code(FILE), text(end)])];

    let primary = facts.planned.first().and_then(|plan| ledger.leading(&plan.variant));
    let mut leading = BTreeMap::new();
    let rows = facts.runs.iter().take(MAX_LISTED).map(|run| {
        let own = leading.entry(role(run)).or_insert_with(|| ledger.leading(role(run)));
        let figure = own.iter().chain(&primary).find(|(name, _)| run.figures.contains_key(*name));
        row(run, figure, reported.contains(run.id.as_str()), ledger)
    });
    let list =
        table(&["Run", "What was tried", "Label", "Outcome"].map(|it| (it, Align::Left)), rows);
    let list = Block::Group("runs", None, vec![list]);
    if facts.runs.len() <= MAX_OPEN {
        blocks.push(list);
    } else {
        let listed = match facts.runs.len() {
            all @ ..=MAX_LISTED => format!("All {}", count(all, "run")),
            _ => format!("The first {}", count(MAX_LISTED, "run")),
        };
        blocks.extend([by_variant(&facts.runs), Block::Fold(listed, vec![list])]);
    }
    ledger.files.insert(FILE.into(), csv(&facts.runs, &reported));
    blocks
}

fn tally(runs: &[&Run]) -> [String; 3] {
    STATUSES.map(|status| thousands(runs.iter().filter(|run| run.status == status).count() as u64))
}

fn label(label: RunLabel) -> Line {
    match label {
        RunLabel::Locked => line(label.to_string()),
        _ => vec![Inline::Warning(label.to_string())],
    }
}

fn row(run: &Run, figure: Option<&(&str, Format)>, reported: bool, ledger: &Ledger) -> Vec<Line> {
    let mut id = vec![code(&run.id)];
    if reported {
        id.extend([text(" "), Inline::Break, quiet("reported")]);
    }
    let mut what = line(title(run));
    what.extend(run.why.iter().flat_map(|why| [Inline::Break, quiet(format!("({why})"))]));
    let first =
        || run.figures.iter().min_by_key(|(name, _)| (run.withholds(name), is_companion(name)));
    let cited =
        figure.and_then(|(name, format)| Some((*name, format.cell(&number(run, name)?, None))));
    let figure = cited.or_else(|| first().map(|(name, value)| (name.as_str(), shown(value))));
    let mut labels = if run.label == RunLabel::Locked { label(run.label) } else { Vec::new() };
    let names: Vec<String> = figure.iter().map(|(name, _)| (*name).into()).collect();
    let mut more = ledger.runs.labels(run, &names);
    // A run that stopped has no figure that could depend on the data.
    more.retain(|label| run.status == Status::Completed || label != INDEPENDENT);
    labels.extend(warnings(more));
    let outcome = match (run.status, figure, &run.stopped) {
        (Status::Completed, Some((name, value)), _) => {
            line(format!("{}: {value}", clip(name, MAX_SHOWN)))
        }
        (status, _, Some(stopped)) => {
            vec![strong(status.to_string()), text(format!(": {stopped}"))]
        }
        (status, ..) => line(status.to_string()),
    };
    vec![id, what, labels, outcome]
}

fn by_variant(runs: &[Run]) -> Block {
    let mut groups = IndexMap::<_, Vec<&Run>>::new();
    for run in runs {
        groups.entry((&run.variant, run.label.to_string())).or_default().push(run);
    }
    let rows = groups.values().take(MAX_LISTED).map(|runs| {
        [line(&runs[0].variant), label(runs[0].label)]
            .into_iter()
            .chain(tally(runs).map(line))
            .collect()
    });
    let (left, right) = (Align::Left, Align::Right);
    table(
        &[
            ("Variant", left),
            ("Label", left),
            ("Completed", right),
            ("Failed", right),
            ("Aborted", right),
        ],
        rows,
    )
}

/// A row for each run. Its parameters and figures are JSON, as their names differ from run to run.
fn csv(runs: &[Run], reported: &BTreeSet<&str>) -> Vec<u8> {
    let head =
        "run,at,variant,params,label,status,stopped,why,supersedes,reported,snapshot,figures";
    let rows = runs.iter().map(|run| {
        vec![
            run.id.clone(),
            run.at.clone(),
            run.variant.clone(),
            serde_json::to_string(&run.params).expect("JSON values can be written"),
            run.label.to_string(),
            run.status.to_string(),
            run.stopped.clone().unwrap_or_default(),
            run.why.clone().unwrap_or_default(),
            run.supersedes.clone().unwrap_or_default(),
            reported.contains(run.id.as_str()).to_string(),
            run.snapshot.short(),
            serde_json::to_string(&run.figures).expect("JSON values can be written"),
        ]
    });
    export([head.split(',').map(String::from).collect()].into_iter().chain(rows))
}
