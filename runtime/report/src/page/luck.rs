//! What the shuffle tests found, and what they rest on.

use std::collections::BTreeSet;

use dda_core::text::{count, thousands};

use crate::chart::{self, Band, Chart};
use crate::decimal::Decimal;
use crate::doc::{
    Align, Block, Inline, Line, bullets, line, paragraph, quiet, strong, table, text, warnings,
};
use crate::facts::{Test, TestedCell};
use crate::format::{Format, Unit};
use crate::ledger::Ledger;
use crate::runs::{Runs, UNPLANNED_TEST, title};
use crate::words::{MAX_SHOWN, clip, list, when};

/// More cells than this are folded.
const MAX_OPEN: usize = 24;
const MAX_LISTED: usize = 1000;
const MAX_NAMED: usize = 5;

fn shown(number: f64, format: &Format) -> String {
    Decimal::of(&number.into()).map_or_else(String::new, |it| format.cell(&it, None))
}

pub fn p_value(p: f64) -> String {
    shown(p, &Format { unit: Unit::P, ..Format::default() })
}

fn in_prose(p: f64) -> String {
    let format = Format { unit: Unit::P, ..Format::default() };
    Decimal::of(&p.into()).map_or_else(String::new, |it| format.prose(&it, None))
}

pub fn blocks(ledger: &mut Ledger) -> Vec<Block> {
    let facts = ledger.runs.facts;
    let mut blocks = facts.standing_test().map(|it| standing(it, ledger)).unwrap_or_default();
    let others = Vec::from_iter(facts.tests.iter().filter(|test| !test.stands));
    if !others.is_empty() {
        blocks.push(paragraph("Every test is on the record. These no longer stand, as more was tried or the plan changed, or they never ended:"));
        blocks.push(bullets(others.into_iter().map(earlier)));
    }
    if facts.tests_elsewhere > 0 {
        blocks.push(paragraph(format!(
            "Another clone began {}, of its own tries alone.",
            count(facts.tests_elsewhere, "test")
        )));
    }
    blocks
}

fn earlier(test: &Test) -> Line {
    let found = match test.joint_p.zip(test.cells.get(test.primary)) {
        Some((joint, primary)) => format!(
            "of {}, it gave {} for the primary and {} for the planned cells together",
            count(test.cells.len(), "cell"),
            in_prose(primary.p),
            in_prose(joint)
        ),
        None => "it did not end".into(),
    };
    let Test { shuffled, figure, .. } = test;
    let what = format!(
        "{}: {figure}, on {} of {shuffled}; {found}.",
        when(&test.at),
        count(test.draws, "shuffle")
    );
    line(what).into_iter().chain(warnings(unplanned(test))).collect()
}

fn unplanned(test: &Test) -> Option<String> {
    (!test.is_planned).then(|| UNPLANNED_TEST.into())
}

fn standing(test: &Test, ledger: &mut Ledger) -> Vec<Block> {
    let (runs, Test { figure, cells, .. }) = (ledger.runs, test);
    let cited = ledger.answer().find(|claim| claim.figures.first() == Some(figure));
    let format = cited.map(|it| Format { abs: false, interval: false, ..it.format.clone() });
    let (format, primary) = (format.unwrap_or_default(), &cells[test.primary]);
    let tries = match (cells.len(), test.left_out.len()) {
        (1, 0) => "the one try".into(),
        (_, 0) => "every try".into(),
        (some, others) => {
            format!("{} of the {} tries", thousands(some as u64), thousands((some + others) as u64))
        }
    };
    let method = format!(
        "dda made {} of {}, and ran {tries} again on each. A shuffle has no true effect, so it shows what \
         luck alone gives. Each p-value is the share of the shuffles, the real data counted as one, in \
         which {figure} is as far from zero as it really is, or further.",
        count(test.draws, "shuffle"),
        test.shuffled,
    );
    let assumption = format!(
        " chance alone assigned {}. If it did not, these p-values say nothing of cause.",
        test.shuffled
    );
    let of_primary =
        if test.moved_the_primary() { in_prose(primary.p) } else { "not tested".into() };
    let mut found = vec![(
        "The primary result".to_owned(),
        vec![line(format!("{of_primary}, for {}", named(primary, runs)))],
    )];
    if let Some(joint) = test.joint_p.filter(|_| test.curve.len() > 1 && test.moved_the_primary()) {
        let joint = format!(
            "{}, for the median of {}",
            in_prose(joint),
            count(test.curve.len(), "estimate")
        );
        found.push(("The planned cells together".into(), vec![line(joint)]));
    }
    if let Some(best) = cells.iter().min_by(|a, b| a.p.total_cmp(&b.p)).filter(|_| cells.len() > 1)
    {
        let (alone, adjusted) = (in_prose(best.p), in_prose(best.adjusted_p));
        let words = format!(
            "{alone} by itself, and {adjusted} allowing for all the others, for {}",
            named(best, runs)
        );
        found.push((
            "The best try".into(),
            vec![line(words).into_iter().chain(labels(best, runs)).collect()],
        ));
    }
    let mut blocks = vec![
        Block::Paragraph(line(method).into_iter().chain(warnings(unplanned(test))).collect()),
        Block::Facts(found),
    ];
    let cautions = cautions(test, runs);
    blocks.extend((!cautions.is_empty()).then(|| bullets(cautions.into_iter().map(line))));
    blocks.push(Block::Paragraph(vec![strong("It assumes that"), text(assumption)]));
    blocks.extend(picture(test, &format, ledger));
    blocks.extend((cells.len() > 1).then(|| each(test, &format, ledger)));
    blocks
}

fn labels(cell: &TestedCell, runs: &Runs) -> impl Iterator<Item = Inline> {
    warnings(runs.get(&cell.run).map(|run| runs.labels(run, &[])).unwrap_or_default())
}

fn named(cell: &TestedCell, runs: &Runs) -> String {
    runs.get(&cell.run).map(title).unwrap_or_default()
}

fn picture(test: &Test, format: &Format, ledger: &mut Ledger) -> Option<Block> {
    let cells = test.curve.iter().map(|at| (*at, &test.cells[*at]));
    let mut real =
        Vec::from_iter(cells.filter_map(|(at, it)| Some((it.value?, at == test.primary))));
    real.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut numbers = real.iter().map(|it| &it.0).chain(test.band.iter().flatten());
    let is_drawable =
        numbers.all(|it| Decimal::of(&(*it).into()).is_some_and(|it| it.drawable().is_some()));
    if real.len() != test.band.len() || !is_drawable {
        return None;
    }
    let places =
        real.into_iter().zip(&test.band).map(|((it, is_primary), band)| (it, is_primary, *band));
    let band = Band {
        figure: clip(&test.figure, MAX_SHOWN),
        format: format.clone(),
        places: places.collect(),
    };
    let title = format!("{}: the planned estimates, and what luck gives", band.subject());
    let picture = chart::picture(&band, &title, &Vec::from_iter(unplanned(test)), ledger);
    let title = Block::Paragraph(vec![strong(title)]);
    Some(Block::Group(
        "exhibit",
        None,
        vec![title, paragraph(band.description()), picture, Block::Note(line(band.key()))],
    ))
}

fn each(test: &Test, format: &Format, ledger: &Ledger) -> Block {
    let cited = BTreeSet::from_iter(ledger.answer().map(|claim| title(claim.run)));
    let mut cells = Vec::from_iter(test.cells.iter().enumerate());
    cells.sort_by(|a, b| a.1.p.total_cmp(&b.1.p));
    let rows = cells.into_iter().take(MAX_LISTED).map(|(at, cell)| {
        let name = named(cell, ledger.runs);
        let marks = [(at == test.primary, " primary"), (cited.contains(&name), " reported")];
        let marks = marks.into_iter().filter(|it| it.0).map(|it| quiet(it.1));
        let value = cell.value.map_or(vec![quiet("none")], |it| line(shown(it, format)));
        vec![
            line(name).into_iter().chain(marks).chain(labels(cell, ledger.runs)).collect(),
            value,
            line(p_value(cell.p)),
            line(p_value(cell.adjusted_p)),
        ]
    });
    let figure = clip(&test.figure, MAX_SHOWN);
    let head = [
        ("Try", Align::Left),
        (&figure, Align::Right),
        ("By itself", Align::Right),
        ("Allowing for the others", Align::Right),
    ];
    match (table(&head, rows), test.cells.len()) {
        (table, ..=MAX_OPEN) => table,
        (table, all) => Block::Fold(
            format!("{}, from the lowest p-value", count(all.min(MAX_LISTED), "cell")),
            vec![table],
        ),
    }
}

fn cautions(test: &Test, runs: &Runs) -> Vec<String> {
    let some = |names: Vec<String>| {
        let more = names.len().saturating_sub(MAX_NAMED);
        let more = (more > 0).then(|| format!("{} more", thousands(more as u64)));
        (!names.is_empty()).then(|| list(names.into_iter().take(MAX_NAMED).chain(more)))
    };
    let (Test { column, figure, .. }, cells) = (test, || test.cells.iter());
    let failed =
        cells().filter(|it| it.value.is_some()).map(|it| u64::from(it.failed)).sum::<u64>();
    let constant = cells().filter(|it| it.is_constant).map(|it| named(it, runs));
    let left_out = test.left_out.iter().filter_map(|id| runs.get(id)).map(title);
    let is_one_sided =
        |side: fn(&[f64; 3]) -> bool| !test.band.is_empty() && test.band.iter().all(side);
    let cautions = [
        (failed > 0).then(|| format!("On the shuffles, {} gave no number. Each counts against the finding.", count(failed, "run"))),
        some(constant.collect()).map(|it| format!("No shuffle changed {figure} of {it}, which may take the assignment from elsewhere than {column}.")),
        some(test.namesakes.clone()).map(|it| format!("A column {column} of {it} was read too, and was not shuffled.")),
        (is_one_sided(|it| it[0] > 0.0) || is_one_sided(|it| it[2] < 0.0)).then(|| format!("Even on the shuffles, {figure} lies to one side of zero, as a ratio does. The test then finds only an effect that takes it further from zero; test a difference or a logarithm for the other side.")),
        some(left_out.collect()).map(|it| format!("Not among the tries, as they gave no {figure} on this data: {it}.")),
    ];
    cautions.into_iter().flatten().collect()
}
