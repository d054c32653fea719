//! A specification curve for each grid, and one across the planned variants.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::text::count;

use crate::chart::{self, Chart, Choice, Curve, Estimate, Fork};
use crate::doc::{Block, line, paragraph, strong, warnings};
use crate::facts::{Planned, Run};
use crate::format::Format;
use crate::ledger::Ledger;
use crate::runs::{bounds, evident_interval, is_companion, number};
use crate::words::{MAX_SHOWN, clip, exact};

const MAX_CURVES: usize = 20;
const MAX_CHOICES: usize = 12;

/// What is compared, and how.
struct Subject {
    figure: String,
    format: Format,
    /// Settled once, so that every run is drawn alike.
    bounds: Vec<String>,
}

/// A run, and the option that it took of each choice.
type Taken<'a> = (&'a Run, Vec<Option<usize>>);

pub fn blocks(ledger: &mut Ledger) -> Vec<Block> {
    let planned = &ledger.runs.facts.planned;
    let grids: Vec<_> = planned.iter().filter(|plan| !plan.cells.is_empty()).collect();
    let mut blocks: Vec<_> =
        grids.iter().take(MAX_CURVES).filter_map(|plan| of_grid(plan, ledger)).collect();
    blocks.extend(across(planned, ledger));
    if grids.len() > MAX_CURVES {
        blocks.push(paragraph(format!("Only the first {MAX_CURVES} grids are drawn.")));
    }
    blocks
}

fn subject(plan: &Planned, ledger: &Ledger) -> Option<Subject> {
    let runs = ledger.runs;
    let run = runs.result(plan).or_else(|| plan.cells.iter().find_map(|id| runs.get(id)))?;
    let (figure, format) = ledger.leading(&plan.variant).or_else(|| {
        let numbers = run.figures.iter().filter(|(_, value)| value.is_number());
        let (first, _) = numbers.min_by_key(|(name, _)| is_companion(name))?;
        Some((first.as_str(), Format::default()))
    })?;
    let bounds = match format.interval {
        true => bounds(figure, |name| run.figures.contains_key(name)),
        false => evident_interval(run, figure).map(|(names, _)| names),
    };
    Some(Subject { figure: figure.into(), format, bounds: bounds.into_iter().flatten().collect() })
}

fn of_grid(plan: &Planned, ledger: &mut Ledger) -> Option<Block> {
    let varied = || plan.grid.iter().filter(|(_, values)| values.len() > 1).take(MAX_CHOICES);
    let choices = varied().map(|(name, values)| Choice {
        name: name.clone(),
        options: values.iter().map(exact).collect(),
    });
    let places: Vec<(_, BTreeMap<_, _>)> = varied()
        .map(|(name, values)| (name, values.iter().map(ToString::to_string).zip(0..).collect()))
        .collect();
    let cells = plan.cells.iter().filter_map(|id| ledger.runs.get(id)).map(|run| {
        let place = |(name, places): &(&String, BTreeMap<String, usize>)| {
            places.get(&run.params.get(*name)?.to_string()).copied()
        };
        (run, places.iter().map(place).collect())
    });
    let planned = plan.grid.values().fold(1, |all: usize, values| all.saturating_mul(values.len()));
    let scope = format!("for each planned combination of {}", plan.variant);
    draw(plan, &scope, (choices.collect(), cells.collect()), planned, ledger)
}

fn across(planned: &[Planned], ledger: &mut Ledger) -> Option<Block> {
    let primary = planned.first()?;
    let figure = subject(primary, ledger)?.figure;
    let results = planned.iter().filter_map(|plan| ledger.runs.result(plan));
    let results: Vec<_> = results.filter(|run| run.figures.contains_key(&figure)).collect();
    let options = results.iter().map(|run| run.variant.clone()).collect();
    let taken = results.iter().zip(0..).map(|(&run, at)| (run, vec![Some(at)])).collect();
    let choices = vec![Choice { name: "variant".into(), options }];
    let scope = "in each planned variant that has a figure of that name";
    draw(primary, scope, (choices, taken), results.len(), ledger)
}

fn draw(
    plan: &Planned,
    scope: &str,
    (choices, runs): (Vec<Choice>, Vec<Taken>),
    planned: usize,
    ledger: &mut Ledger,
) -> Option<Block> {
    let Subject { figure, format, bounds } = subject(plan, ledger)?;
    let (mut forks, mut labels) = (Vec::new(), BTreeSet::new());
    for (run, taken) in runs {
        let mut numbers: Vec<_> =
            [&figure].into_iter().chain(&bounds).map(|it| number(run, it)).collect();
        if let (true, Some((_, (low, high)))) =
            (numbers.last() == Some(&None), evident_interval(run, &figure))
        {
            numbers.splice(1.., [Some(low), Some(high)]);
        }
        if let Some(estimate) = Estimate::new(numbers) {
            labels.extend(ledger.runs.labels(run, std::slice::from_ref(&figure)));
            forks.push(Fork { estimate, taken, primary: plan.result.as_ref() == Some(&run.id) });
        }
    }
    let absent = planned.saturating_sub(forks.len());
    let curve = Curve::new(&clip(&figure, MAX_SHOWN), format, choices, forks)?;
    let mut summary = curve.description();
    if absent > 0 {
        summary += &format!(" Not drawn, for want of a number: {}.", count(absent, "planned run"));
    }
    let title = format!("Specification curve: {} {scope}", curve.subject());
    let labels: Vec<_> = labels.into_iter().collect();
    let picture = chart::picture(&curve, &title, &labels, ledger);
    let title = Block::Paragraph([strong(title)].into_iter().chain(warnings(labels)).collect());
    let blocks = vec![title, paragraph(summary), picture, Block::Note(line(curve.key()))];
    Some(Block::Group("exhibit", None, blocks))
}
