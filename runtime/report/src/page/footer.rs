//! The facts that a checker needs, in full.

use std::collections::BTreeSet;

use dda_core::Tier;
use dda_core::text::{count, thousands};

use crate::Facts;
use crate::doc::{Block, Inline, Line, code, heading, line, paragraph, quiet, strong, text};
use crate::facts::{Approval, Definition, Finding, Lock, Review, Source, Witness};
use crate::ledger::Ledger;
use crate::words::when;

fn fact(term: &str, entries: impl IntoIterator<Item = Line>, none: &str) -> (String, Vec<Line>) {
    let entries: Vec<Line> = entries.into_iter().collect();
    (term.into(), if entries.is_empty() { vec![line(none)] } else { entries })
}

/// Adds lines of secondary text.
fn noted(mut line: Line, notes: impl IntoIterator<Item = impl Into<String>>) -> Line {
    line.extend(notes.into_iter().flat_map(|note| [Inline::Break, quiet(note)]));
    line
}

pub fn blocks(ledger: &Ledger) -> Vec<Block> {
    let facts = ledger.runs.facts;
    let runs = || facts.runs.iter();
    let unreviewed = match facts.tier {
        Tier::Explore => "none: at tier EXPLORE nobody reviews the plan or the results",
        _ => "none",
    };
    let findings = |open: bool| {
        facts.findings.iter().filter(move |it| it.answer.is_none() == open).map(finding)
    };
    let seeds: BTreeSet<_> = runs().map(|run| run.seed).collect();
    let fuel = runs().fold(0, |all: u64, run| all.saturating_add(run.fuel));
    let fuel = format!("{} in {}", thousands(fuel), count(facts.runs.len(), "run"));
    let from_spec: Vec<_> = ledger.from_spec.iter().map(String::as_str).collect();
    let journal =
        format!("{}, up to {}, with the head ", count(facts.events, "event"), when(&facts.at));
    let mut listed = vec![
        fact("Question", [line(&facts.question)], ""),
        fact("Tier", [line(facts.tier.to_string())], ""),
        fact("Lock", facts.locks.iter().take(1).map(lock), "none"),
        fact("Amendments", facts.locks.iter().skip(1).map(lock), "none"),
        fact("Tried and reported", [line(super::tally(facts, ledger.reported()))], ""),
        fact("Literals", ledger.literals.iter().map(line), "none"),
        fact(
            "Typed from the plan",
            (!from_spec.is_empty()).then(|| line(from_spec.join("; "))),
            "none",
        ),
        fact("Flagged figures", ledger.independent().into_iter().map(line), "none"),
        fact("Definitions", facts.definitions.iter().map(definition), "none"),
        fact("Sources", facts.sources.iter().map(source), "none"),
        fact(
            "Drift",
            facts.drift.iter().map(line),
            if facts.custody.is_some() {
                "only the custodian can tell"
            } else {
                "none seen when the report was made"
            },
        ),
        fact("Engine", engines(facts), "none"),
        fact("Seed", seeds.iter().map(|seed| vec![code(seed)]), "none"),
        fact("Fuel", [line(fuel)], ""),
        fact("Reviews", facts.reviews.iter().map(review), unreviewed),
        fact("Open findings", findings(true), "none"),
        fact("Answered findings", findings(false), "none"),
        fact("Approvals", facts.approvals.iter().map(approval), "none"),
        fact("Witnesses", facts.witnesses.iter().map(witness), "none"),
        fact("Disclosures", facts.disclosures.iter().map(line), "none"),
        fact("Analysis", [vec![code(&facts.analysis)]], ""),
        fact("Journal", [vec![text(journal), code(facts.head)]], ""),
        fact("Renderer", [line(format!("version {}", facts.renderer))], ""),
    ];
    if !facts.packages.is_empty() {
        let wheel = |(name, digest): &(String, _)| {
            vec![text(format!("{name}, SHA-256")), Inline::Break, code(digest)]
        };
        let place = listed.iter().position(|(term, _)| term == "Seed").unwrap_or(0);
        listed.insert(place, fact("Packages", facts.packages.iter().map(wheel), ""));
    }
    let mut blocks = vec![
        Block::Facts(listed),
        heading(3, "Check it yourself"),
        paragraph(
            "This command checks the record, runs the code again, renders this report again and \
             compares the bytes. Run it in the analysis's folder of the repository, or add the name \
             of the bundle that you were given.",
        ),
        Block::Code("dda verify".into()),
    ];
    if facts.tier == Tier::Publish {
        blocks.push(paragraph(
            "At tier PUBLISH a person must approve this very report. That approval cannot be inside \
             what it approves: it stands beside the report, and the same command shows it.",
        ));
    }
    blocks
}

fn lock(lock: &Lock) -> Line {
    let what = format!("Version {}, {}, {}", lock.version, lock.label, when(&lock.at));
    let reason = lock.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    vec![text(what + &reason), Inline::Break, code(lock.digest)]
}

fn definition(definition: &Definition) -> Line {
    let Definition { name, version, digest, facts } = definition;
    let line = vec![text(format!("{name}, version {version}")), Inline::Break, code(digest)];
    noted(line, facts.iter().map(|(heading, fact)| format!("{heading}: {fact}")))
}

fn source(source: &Source) -> Line {
    let rows = source.rows.map_or("files only".into(), |rows| count(rows, "row"));
    let mut line = vec![strong(&source.alias), text(format!(": {rows}"))];
    line.extend((!source.current).then(|| Inline::Warning("older snapshot".into())));
    line.extend(
        source.query.iter().flat_map(|query| [Inline::Break, text("The answer to "), code(query)]),
    );
    for file in &source.files {
        let name = format!("{}, {}, SHA-256", file.name, count(file.size, "byte"));
        line.extend([Inline::Break, text(name), Inline::Break, code(file.sha256)]);
    }
    let hidden = &source.pseudonymised;
    let hidden =
        (!hidden.is_empty()).then(|| format!("Seen only as pseudonyms: {}", hidden.join(", ")));
    noted(line, hidden.iter().chain(&source.notes))
}

fn engines(facts: &Facts) -> Vec<Line> {
    let kernels = facts.runs.iter().map(|run| (&run.kernel.wasmtime, run.kernel.behaviour));
    let kernels = kernels.collect::<BTreeSet<_>>().into_iter().map(|(wasmtime, behaviour)| {
        line(format!("wasmtime {wasmtime}, sandbox behaviour {behaviour}"))
    });
    let sources: BTreeSet<_> = facts.runs.iter().map(|run| run.source).collect();
    let makers = sources.iter().filter_map(|source| facts.code.get(source)).map(|code| {
        let ready =
            if code.files.is_empty() { "a ready module" } else { code.language.extension() };
        (code.made_with.as_deref().unwrap_or(ready), code.engine)
    });
    let makers = makers.collect::<BTreeSet<_>>().into_iter().map(|(maker, engine)| {
        line(maker)
            .into_iter()
            .chain(engine.into_iter().flat_map(|it| [Inline::Break, code(it)]))
            .collect()
    });
    kernels.chain(makers).collect()
}

fn review(review: &Review) -> Line {
    let Review { of, reviewer, at, passed, outcome, caveat } = review;
    let verdict = if *passed { "passed" } else { "did not pass" };
    noted(line(format!("Of the {of}, by {reviewer}, {}: {verdict}; {outcome}", when(at))), caveat)
}

fn finding(finding: &Finding) -> Line {
    let Finding { id, of, reviewer, blocking, text: words, answer } = finding;
    let weight = if *blocking { ", blocking" } else { "" };
    let line = vec![code(id), text(format!(" (on the {of}, by {reviewer}{weight}): {words}"))];
    noted(line, answer.iter().map(|answer| format!("Answer: {answer}")))
}

fn approval(approval: &Approval) -> Line {
    let Approval { of, assurance, signer, fingerprint, at, caveat } = approval;
    let by = signer.as_ref().map(|signer| format!(", by {signer}")).unwrap_or_default();
    let mut line = vec![strong(assurance), text(format!(": {of}{by}, {}", when(at)))];
    line.extend(fingerprint.iter().flat_map(|key| [Inline::Break, code(key)]));
    noted(line, caveat)
}

fn witness(witness: &Witness) -> Line {
    let reach = witness.events.map(|events| format!(", for the first {}", count(events, "event")));
    noted(line(format!("{}{}", witness.witness, reach.unwrap_or_default())), [&witness.detail])
}
