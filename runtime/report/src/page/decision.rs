//! What the plan's rules say to do.

use std::collections::BTreeSet;

use crate::doc::{Block, Line, code, line, paragraph, quiet, strong, text, warnings};
use crate::facts::{OTHER_NAMES, Rule, Ruling, Weighed};
use crate::ledger::{Claim, Ledger, shown};

pub fn blocks(ledger: &mut Ledger) -> Vec<Block> {
    let facts = ledger.runs.facts;
    let mut listed = Vec::new();
    listed.extend(facts.decision.iter().map(|choice| ("To decide".into(), vec![line(choice)])));
    let lead = match &facts.ruling {
        None if listed.is_empty() => return Vec::new(),
        None => paragraph("The plan has no rule for turning the figures into a decision."),
        Some(ruling) => {
            let applies = |index| ruling.applies == Some(index);
            let rules = ruling.rules.iter().enumerate().map(|(at, it)| rule(it, applies(at)));
            listed.push(("The rules, in order".into(), rules.collect()));
            let figures = ruling.figures.iter().map(|figure| weighed(figure, ledger));
            listed.push(("Figures weighed".into(), figures.collect()));
            verdict(ruling, ledger)
        }
    };
    listed.retain(|(_, entries)| !entries.is_empty());
    vec![lead, Block::Facts(listed)]
}

fn verdict(ruling: &Ruling, ledger: &Ledger) -> Block {
    let plan = match ruling.written_beforehand {
        true => "The plan, written beforehand,",
        false => "The plan, whose rules were written after a look at the data,",
    };
    let blocks = match (ruling.applies.and_then(|index| ruling.rules.get(index)), &ruling.problem) {
        (Some(rule), _) => {
            let claims = ledger.claims.iter().filter(|claim| !claim.in_answer);
            let labels: BTreeSet<_> =
                claims.flat_map(|claim| ledger.runs.labels(claim.run, &claim.figures)).collect();
            let then = [strong(&rule.then)].into_iter().chain(warnings(labels));
            vec![paragraph(format!("{plan} says:")), Block::Paragraph(then.collect())]
        }
        (None, Some(problem)) => vec![paragraph(format!("{plan} cannot be applied: {problem}"))],
        (None, None) => vec![paragraph(format!("{plan} has no rule that fits these figures."))],
    };
    Block::Group("verdict", None, blocks)
}

fn rule(rule: &Rule, applies: bool) -> Line {
    let mut line = match &rule.when {
        Some(when) => vec![text("If "), code(when), text(format!(": {}", rule.then))],
        None => line(format!("Otherwise: {}", rule.then)),
    };
    if applies {
        line.extend([text(" "), strong("(this one applies)")]);
    }
    line
}

fn weighed(weighed: &Weighed, ledger: &mut Ledger) -> Line {
    let run = ledger.runs.get(&weighed.run);
    let value = match run.and_then(|run| {
        Some((
            run,
            run.figures.get(&weighed.figure).or(run.withheld.and(run.figures.get(OTHER_NAMES)))?,
        ))
    }) {
        Some((run, value)) => {
            let claim = Claim::new(run, shown(value), vec![weighed.figure.clone()]);
            ledger.claim(Claim { in_answer: false, ..claim })
        }
        None => vec![quiet("not on the record")],
    };
    [code(&weighed.name), text(" is ")].into_iter().chain(value).collect()
}
