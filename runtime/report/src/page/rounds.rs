//! The figures of every round side by side, and over time.

use std::collections::BTreeSet;

use dda_core::text::thousands;
use dda_core::{LockLabel, RunLabel};

use crate::chart::{self, Chart, Estimate, Lines, Point};
use crate::decimal::Decimal;
use crate::doc::{
    Align, Block, Inline, Line, code, line, paragraph, quiet, strong, table, text, warnings,
};
use crate::facts::{Round, RoundResult};
use crate::format::Format;
use crate::ledger::Ledger;
use crate::runs::{bounds, is_companion, role};
use crate::words::{MAX_SHOWN, clip};

const MAX_FIGURES: usize = 6;

/// A figure of a planned variant, and how it is shown.
struct Subject {
    variant: String,
    figure: String,
    format: Format,
}

impl Subject {
    fn result<'a>(&self, round: &'a Round) -> Option<&'a RoundResult> {
        round.results.iter().find(|result| result.variant == self.variant)
    }

    fn estimate(&self, round: &Round) -> Option<Estimate> {
        let figures = &self.result(round)?.figures;
        let bounds = bounds(&self.figure, |name| figures.contains_key(name))
            .filter(|_| self.format.interval);
        let names = [&self.figure].into_iter().chain(bounds.iter().flatten());
        Estimate::new(names.map(|name| Decimal::of(figures.get(name)?)).collect())
    }
}

/// The numbers that the answer cites of the planned results, and then the primary's others.
fn subjects(ledger: &Ledger) -> Vec<Subject> {
    let runs = ledger.runs;
    let results = || runs.facts.planned.iter().filter_map(|plan| runs.result(plan));
    let cited = ledger.answer().filter(|claim| results().any(|run| run.id == claim.run.id));
    let cited = cited.filter_map(|it| {
        Some((it.run, it.figures.first()?, Format { abs: false, ..it.format.clone() }))
    });
    let others = results()
        .take(1)
        .flat_map(|run| run.figures.keys().map(move |name| (run, name, Format::default())));
    let mut seen = BTreeSet::new();
    let all =
        cited.chain(others.filter(|(_, name, _)| !is_companion(name))).filter(|(run, name, _)| {
            run.figures.get(*name).is_some_and(|it| it.is_number()) && seen.insert((&run.id, *name))
        });
    let all = all.map(|(run, name, format)| Subject {
        variant: role(run).into(),
        figure: name.clone(),
        format,
    });
    all.take(MAX_FIGURES).collect()
}

fn outcome(round: &Round, is_this: bool) -> Line {
    let mut line = match &round.abandoned {
        _ if is_this => vec![strong("this report")],
        Some(reason) => {
            vec![Inline::Warning("abandoned".into()), text(format!(" {}", clip(reason, MAX_SHOWN)))]
        }
        None if round.is_reported => line("reported"),
        None => vec![Inline::Warning("not reported".into())],
    };
    let label = round.label.filter(|label| *label != LockLabel::PreData).map(|it| it.to_string());
    line.extend(warnings(
        label
            .into_iter()
            .chain(round.differs.then(|| "another plan or code".into()))
            .chain(round.has_changed.then(|| "other results since".into()))
            .chain(
                (round.snapshots > 1).then(|| format!("tried on {} sets of data", round.snapshots)),
            ),
    ));
    line
}

pub fn blocks(ledger: &mut Ledger) -> Vec<Block> {
    let facts = ledger.runs.facts;
    if facts.rounds.is_empty() {
        return Vec::new();
    }
    let subjects = subjects(ledger);
    let has_several = subjects.iter().any(|it| it.variant != subjects[0].variant);
    let name = |it: &Subject| {
        clip(
            &if has_several { format!("{}.{}", it.variant, it.figure) } else { it.figure.clone() },
            MAX_SHOWN,
        )
    };
    let names: Vec<_> = subjects.iter().map(name).collect();
    let day = |round: &Round| round.began.chars().take(10).collect::<String>();

    let mut head = vec![("Round", Align::Left), ("Begun", Align::Left), ("Outcome", Align::Left)];
    head.extend(names.iter().map(|name| (name.as_str(), Align::Right)));
    head.extend([("Rows", Align::Right), ("Tried", Align::Right)]);
    let rows = facts.rounds.iter().zip(1..).map(|(round, number): (_, u64)| {
        let figures = subjects.iter().map(|subject| {
            let label =
                subject.result(round).map(|it| it.label).filter(|it| *it != RunLabel::Locked);
            let shown = subject.estimate(round).map(|it| text(it.shown(&subject.format)));
            [shown.unwrap_or(quiet("none"))]
                .into_iter()
                .chain(warnings(label.map(|it| it.to_string())))
                .collect()
        });
        let counts = [round.rows, Some(round.tried as u64)]
            .map(|it| vec![it.map_or(quiet("none"), |it| text(thousands(it)))]);
        let first = [
            line(number.to_string()),
            line(day(round)),
            outcome(round, round.analysis == facts.analysis),
        ];
        first.into_iter().chain(figures).chain(counts).collect()
    });
    let mut blocks = vec![table(&head, rows)];

    let are_days_distinct =
        BTreeSet::from_iter(facts.rounds.iter().map(day)).len() == facts.rounds.len();
    let lines = subjects.first().zip(names.first()).and_then(|(subject, name)| {
        let points = facts.rounds.iter().zip(1..).map(|(round, number): (_, u32)| Point {
            place: number.into(),
            label: if are_days_distinct { day(round) } else { number.to_string() },
            estimate: subject.estimate(round),
        });
        let points: Vec<_> = points.collect();
        let can_be_drawn = points.iter().any(|point| point.estimate.is_some());
        let (axes, formats) = (("round".into(), name.clone()), (None, subject.format.clone()));
        Lines::new(axes, formats, vec![(name.clone(), points)]).ok().filter(|_| can_be_drawn)
    });
    if let Some(lines) = lines {
        let picture = chart::picture(&lines, &lines.subject(), &[], ledger);
        let key = Some(lines.key()).filter(|key| !key.is_empty()).map(|key| Block::Note(line(key)));
        blocks.push(Block::Group("exhibit", None, [picture].into_iter().chain(key).collect()));
    }
    let others = facts.rounds.iter().zip(1..).filter(|(it, _)| it.analysis != facts.analysis);
    let records = others.map(|(round, number): (_, u64)| {
        vec![line(number.to_string()), vec![code(&round.analysis)], vec![code(round.head)]]
    });
    let head =
        [("Round", Align::Left), ("Analysis", Align::Left), ("Head of its journal", Align::Left)];
    let how = paragraph("Each is checked by itself, with its own folder or bundle.");
    blocks.push(Block::Fold(
        "The records of the other rounds".into(),
        vec![how, table(&head, records)],
    ));
    blocks
}
