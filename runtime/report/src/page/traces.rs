//! Where each claim leads: its run, with the exact values, the data and the code.

use std::collections::BTreeMap;

use dda_core::text::thousands;
use dda_core::{Digest, RunLabel};
use indexmap::IndexMap;

use crate::doc::{Align, Block, Inline, Line, code, line, paragraph, quiet, table, text, warnings};
use crate::facts::{Code, Run};
use crate::ledger::{Claim, Ledger};
use crate::runs::{Runs, independence, title};
use crate::words::{exact, when};

/// Of all the code that is shown.
const MAX_CODE: usize = 1 << 20;

pub fn blocks(ledger: &Ledger) -> Vec<Block> {
    let mut by_run = IndexMap::<&str, Vec<(usize, &Claim)>>::new();
    for (number, claim) in (1..).zip(&ledger.claims) {
        by_run.entry(&claim.run.id).or_default().push((number, claim));
    }
    // Runs that share their code show it once, in the first of them.
    let (mut shown, mut room) = (BTreeMap::<Digest, (String, String)>::new(), MAX_CODE);
    let card = |(index, claims): (usize, &Vec<(usize, &'_ Claim)>)| {
        let (run, anchor) = (claims[0].1.run, format!("run-{}", index + 1));
        let heading = line(title(run)).into_iter().chain(warnings(ledger.runs.labels(run, &[])));
        let head = [("Shown as", Align::Left), ("Recorded as", Align::Left)];
        let rows = claims.iter().map(|&(number, claim)| {
            vec![vec![Inline::Trace(number, claim.shown.clone())], recorded(claim, ledger.runs)]
        });
        let mut blocks =
            vec![Block::Heading(3, heading.collect()), table(&head, rows), facts(run, ledger.runs)];
        for step in ledger.runs.with_steps(run) {
            let whose = if step.id == run.id {
                "Its code".into()
            } else {
                format!("The code of its step {}", step.variant)
            };
            match (shown.get(&step.source), ledger.runs.facts.code.get(&step.source)) {
                (_, None) => {}
                (Some((anchor, id)), _) => {
                    let first = Inline::Jump(anchor.clone(), format!("run {id}"));
                    blocks.push(Block::Note(vec![
                        text(format!("{whose} is shown with ")),
                        first,
                        text("."),
                    ]));
                }
                (None, Some(code)) => {
                    shown.insert(step.source, (anchor.clone(), run.id.clone()));
                    blocks.extend(listing(&step.variant, code, &mut room));
                }
            }
        }
        Block::Group("run", Some(anchor), blocks)
    };
    by_run.values().enumerate().map(card).collect()
}

fn recorded(claim: &Claim, runs: &Runs) -> Line {
    let figures = claim
        .figures
        .iter()
        .filter_map(|name| Some(code(format!("{name} = {}", exact(claim.run.figures.get(name)?)))));
    let output =
        claim.output.iter().map(|(_, digest)| code(format!("SHA-256 {}…", digest.short())));
    let flag =
        independence(claim.run, &claim.subjects()).map(|why| quiet(format!("Flagged: {why}.")));
    let test = claim.figures.iter().find_map(|name| runs.facts.test_behind(name));
    figures
        .chain(test.map(|it| quiet(format!("From the shuffle test of {}.", when(&it.at)))))
        .chain(claim.more.iter().map(code))
        .chain(output)
        .chain(flag)
        .flat_map(|it| [Inline::Break, it])
        .skip(1)
        .collect()
}

fn facts(run: &Run, runs: &Runs) -> Block {
    let meaning = match run.label {
        RunLabel::Locked if runs.facts.renderer == 1 => {
            "planned, with its code fixed, before any result was seen"
        }
        RunLabel::Locked => "planned, with this very code, before anything of the data was shown",
        RunLabel::PostDataCode => "planned, but it rests on code from after a look at the data",
        RunLabel::PostDataLocked => "planned by an amendment after a look at the data",
        RunLabel::Corrected => "it rests on code that replaced the planned code",
        RunLabel::Exploratory => "not part of the plan",
    };
    let mut label = vec![line(format!("{}: {meaning}", run.label))];
    label.extend(run.why.iter().map(|why| line(format!("The analyst's reason: {why}"))));
    let mut data: Vec<Line> = run.read.iter().map(line).collect();
    data.extend(run.read.is_empty().then(|| line("none")));
    data.extend(
        run.needs
            .iter()
            .map(|(step, id)| vec![text(format!("the outputs of {step}, run ")), code(id)]),
    );
    let made_with = runs.facts.code.get(&run.source).and_then(|code| code.made_with.as_ref());
    let replay = format!(
        "{}snapshot {}, source {}, module {}, fuel {}",
        made_with.map(|it| format!("{it}; ")).unwrap_or_default(),
        run.snapshot.short(),
        run.source.short(),
        run.module.short(),
        thousands(run.fuel)
    );
    Block::Facts(vec![
        ("Run".into(), vec![vec![code(&run.id), text(format!(", {}", when(&run.at)))]]),
        ("Label".into(), label),
        ("Data that it read".into(), data),
        ("Made with".into(), vec![line(replay)]),
    ])
}

fn listing(variant: &str, code: &Code, room: &mut usize) -> Vec<Block> {
    if code.files.is_empty() {
        return vec![paragraph(format!(
            "{variant} came as a ready module, so there is no source to read."
        ))];
    }
    let file = |(path, text): &(String, String)| match room.checked_sub(text.len()) {
        Some(left) => {
            *room = left;
            Block::Fold(format!("Code: {path}"), vec![Block::Code(text.clone())])
        }
        None => paragraph(format!("{path} is too long to show here. The evidence holds it.")),
    };
    code.files.iter().map(file).collect()
}
