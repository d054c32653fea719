//! The facts of a report, from the journal and the committed objects alone. What is worded here is
//! rendered, so it belongs to the renderer's version.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{Cause, ChunkSource, Digest, Result, Status};
use dda_record::definition::Definition;
use dda_record::figures::{self, recorded_figures};
use dda_record::journal::Journal;
use dda_record::ledger::Ledger;
use dda_record::plan::Plan;
use dda_record::report::{Reopened, SameOnSynthetic};
use dda_record::sources::{self, locked_sources};
use dda_record::state::{Dated, Run, State};
use dda_report::{Facts, facts};
use dda_signing::ssh::PublicKey;
use dda_snapshot::Manifest;

use crate::report::code::{code, edits, markdown};
use crate::report::{first, history, luck, rounds, ruling};

/// The facts for the `renderer` of that version.
pub fn of(
    objects: &dyn ChunkSource,
    journal: &Journal,
    renderer: u32,
    drift: &[String],
    same_on_synthetic: &SameOnSynthetic,
) -> Result<Facts> {
    let state = &State::fold(journal)?;
    let count = if renderer == 1 { Ledger::as_first_rendered } else { Ledger::of };
    let ledger = count(state, objects)?;
    let about_the_code = if renderer == 1 { first::code_changes(state)? } else { Vec::new() };
    let mut facts = Facts {
        head: journal.head(),
        events: journal.lines().len() as u64,
        at: journal.lines().last().map(|line| line.at.clone()).unwrap_or_default(),
        renderer,
        code: code(objects, state)?,
        edits: edits(state),
        sources: sources_of(objects, state)?,
        drift: drift.into(),
        definitions: definitions(objects, state)?,
        ruling: ruling::ruling(objects, state)?,
        reviews: history::reviews(state),
        changed_reviewers: history::changed_reviewers(state),
        findings: history::findings(state),
        approvals: history::approvals(&ledger),
        witnesses: history::witnesses(objects, state, (&ledger, renderer))?,
        disclosures: history::disclosures(objects, state, journal, &ledger, about_the_code)?,
        timeline: history::timeline(journal, &ledger),
        rounds: rounds::all(objects, (journal, state))?,
        reopenings: reopenings(objects, journal, state)?,
        ..of_results(objects, state)?
    };
    for run in &mut facts.runs {
        run.same_on_synthetic = same_on_synthetic.get(&run.id).cloned().unwrap_or_default();
    }
    if renderer == 1 {
        first::reword(&mut facts, state);
    }
    Ok(facts)
}

fn reopenings(
    objects: &dyn ChunkSource,
    journal: &Journal,
    state: &State,
) -> Result<Vec<facts::Reopening>> {
    let each = state.reopenings.iter().map(
        |Dated { event: Reopened { reason, report }, seq, at, .. }| {
            let then = journal.up_to(report.head).unwrap_or_else(|| journal.clone());
            let then = State::fold(&then)?;
            let facts = Facts {
                renderer: report.renderer,
                sources: sources_of(objects, &then)?,
                ..of_results(objects, &then)?
            };
            let draft = objects.fetch(report.draft)?;
            Ok(facts::Reopening {
                at: at.clone(),
                reason: reason.clone(),
                report: report.digest(),
                head: report.head,
                events: seq + 1,
                answer: dda_report::answer(&String::from_utf8_lossy(draft.bytes()), &facts, None)?,
            })
        },
    );
    each.collect()
}

/// Only the question, the plan, the runs and their tests.
pub fn of_results(objects: &dyn ChunkSource, state: &State) -> Result<Facts> {
    let lock = state.require_lock()?;
    let (plan, summary, snapshot) =
        (Plan::of(lock, objects)?, &lock.event.summary, lock.require_snapshot()?);
    let locks = state.locks.iter().map(|lock| facts::Lock {
        version: lock.version,
        digest: lock.event.lock,
        label: state.lock_label(lock),
        at: lock.at.clone(),
        events: lock.seq + 1,
        reason: lock.event.reason.clone(),
    });
    let blind =
        state.locks.iter().rfind(|lock| state.lock_label(lock) != dda_core::LockLabel::PostData);
    let blind = blind.map(|lock| &lock.event.summary);
    let planned = summary.variants.iter().map(|variant| {
        let results = state.results_of(variant, snapshot);
        let results: Vec<_> =
            results.iter().map(|run| run.map(|run| run.start.run.clone())).collect();
        let grid = summary.grid.get(variant).cloned().unwrap_or_default();
        let run = results[0].as_ref().and_then(|run| state.find_run(run).ok());
        let code = run.and_then(|run| state.freeze_of(&run.start));
        Ok(facts::Planned {
            markdown: code.map(|code| markdown(objects, code)).transpose()?.unwrap_or_default(),
            is_primary_since_a_look: blind.is_some_and(|blind| {
                let is_first = |variants: &[String]| variants.first() == Some(variant);
                blind.variants.contains(variant)
                    && (is_first(&summary.variants) && !is_first(&blind.variants)
                        || blind.primary_cell(variant) != summary.primary_cell(variant))
            }),
            variant: variant.clone(),
            holder: state.holder_of(variant).into(),
            result: results[0].clone(),
            cells: results.into_iter().flatten().filter(|_| !grid.is_empty()).collect(),
            grid,
        })
    });
    let mut facts = Facts {
        renderer: dda_report::RENDERER,
        analysis: state.id.clone(),
        head: Digest::ZERO,
        events: 0,
        at: String::new(),
        question: summary.question.clone(),
        decision: plan.spec.informs_a_decision().then(|| plan.spec.decision.trim().into()),
        tier: summary.tier,
        spec_fields: plan.spec.fields.clone(),
        spec_prose: plan.spec.own_prose(),
        locks: locks.collect(),
        planned: planned.collect::<Result<_>>()?,
        packages: state.locks.iter().flat_map(|lock| lock.event.packages.clone()).collect(),
        runs: runs(objects, state, snapshot)?,
        tried: state.tried(),
        code: BTreeMap::new(),
        edits: Vec::new(),
        sources: Vec::new(),
        drift: Vec::new(),
        definitions: Vec::new(),
        ruling: None,
        reviews: Vec::new(),
        changed_reviewers: Vec::new(),
        findings: Vec::new(),
        approvals: Vec::new(),
        witnesses: Vec::new(),
        disclosures: Vec::new(),
        timeline: Vec::new(),
        rounds: Vec::new(),
        reopenings: Vec::new(),
        custody: custody(state),
        planned_a_test: false,
        tests: Vec::new(),
        tests_elsewhere: 0,
    };
    luck::add(&mut facts, objects, state).map(|()| facts)
}

fn runs(objects: &dyn ChunkSource, state: &State, current: Digest) -> Result<Vec<facts::Run>> {
    let snapshots: BTreeSet<_> = state.runs.iter().map(|run| run.start.snapshot).collect();
    let manifests =
        snapshots.into_iter().map(|digest| Ok((digest, sources::manifest(objects, digest)?)));
    let manifests = manifests.collect::<Result<BTreeMap<_, _>>>()?;
    let mut files_read = BTreeMap::<&String, BTreeSet<&String>>::new();
    let mut runs = Vec::new();
    for run @ Run { start, end, at, .. } in &state.runs {
        let inherited =
            start.needs.values().filter_map(|needed| files_read.get(needed)).flatten().copied();
        let read: BTreeSet<_> = end.iter().flat_map(|end| &end.read).chain(inherited).collect();
        let mut outputs = run.outputs().cloned().unwrap_or_default();
        outputs.retain(|name, _| {
            name != figures::FILE && end.as_ref().is_none_or(|end| !end.kept_back.contains(name))
        });
        let unended = if run.is_held { Cause::Refused } else { Cause::Kill };
        runs.push(facts::Run {
            id: start.run.clone(),
            variant: start.variant.clone(),
            params: start.params.clone(),
            label: state.run_label(run),
            status: end.as_ref().map_or(Status::Aborted, |end| end.status),
            stopped: end
                .as_ref()
                .map_or(Some(unended), |end| Some(end.stop.as_ref()?.cause))
                .map(|cause| stopped(cause).into()),
            why: start.why.clone(),
            supersedes: start.supersedes.clone(),
            needs: start.needs.clone(),
            at: at.clone(),
            figures: end
                .as_ref()
                .map(|end| recorded_figures(objects, end))
                .transpose()?
                .unwrap_or_default(),
            withheld: end.as_ref().and_then(|end| end.withheld()),
            same_on_synthetic: BTreeSet::new(),
            outputs,
            summaries: end.as_ref().and_then(|end| end.summaries.clone()).unwrap_or_default(),
            read: data_read(&manifests[&start.snapshot], &read),
            snapshot: start.snapshot,
            after_reopening: state.runs_after_reopening.contains(&start.run),
            on_current_snapshot: start.snapshot == current,
            source: start.source,
            module: start.module,
            seed: start.seed,
            fuel: end.as_ref().map_or(0, |end| end.fuel),
            kernel: start.kernel.clone(),
        });
        files_read.insert(&start.run, read);
    }
    Ok(runs)
}

fn custody(state: &State) -> Option<facts::Custody> {
    let fullest = state.fullest_receipt()?;
    let keys = state.locks.iter().filter_map(|lock| lock.event.custodian.as_ref());
    let keys = keys.filter_map(|key| Some(PublicKey::parse(key).ok()?.fingerprint()));
    let ends = || state.looks().filter_map(|run| run.end.as_ref());
    let refused =
        ends().filter_map(|end| end.stop.as_ref()).filter(|it| it.cause == Cause::Refused);
    let refusals = state.tests.iter().filter_map(|test| test.event.refusal.clone());
    Some(facts::Custody {
        keys: keys.collect(),
        held_all: state.locks.iter().all(|lock| lock.event.custodian.is_some()),
        reviewed: state.receipts.iter().all(|(_, receipt)| receipt.reviewed),
        analyst: fullest.analyst.clone(),
        at: fullest.at.clone(),
        looks: fullest.looks.all(),
        dropped: fullest.looks.dropped,
        elsewhere: fullest.looks.elsewhere,
        joined: state.looks().filter(|run| run.joined && run.is_held).count(),
        kept_back: ends().map(|end| end.kept_back.len()).sum(),
        refusals: refused.map(|stop| stop.detail.clone()).chain(refusals).collect(),
    })
}

fn stopped(cause: Cause) -> &'static str {
    match cause {
        Cause::Exit => "it ended with an error",
        Cause::Trap | Cause::Stack => "it crashed",
        Cause::Figures => "its figures were not valid",
        Cause::Fuel => "it ran out of fuel",
        Cause::Memory => "it reached the memory limit",
        Cause::Output | Cause::Stdout | Cause::Files => "it reached a limit on output",
        Cause::Time => "it reached the time limit",
        Cause::Interrupt => "it was interrupted",
        Cause::Kill => "its process ended before it did",
        Cause::Host => "the machine failed it",
        Cause::Refused => "its custodian did not release it",
    }
}

fn data_read(manifest: &Manifest, files: &BTreeSet<&String>) -> Vec<String> {
    let sources = manifest.sources.iter().filter_map(|(alias, source)| {
        let below = |top: &str| {
            let folder = format!("{top}/{alias}/");
            files.iter().filter_map(move |file| file.trim_start_matches('/').strip_prefix(&folder))
        };
        let mut indices: Vec<usize> =
            below("tables").filter_map(|file| file.split('.').next()?.parse().ok()).collect();
        indices.sort_unstable();
        let columns = indices
            .into_iter()
            .filter_map(|index| source.table.as_ref()?.schema.columns.get(index));
        let mut parts: Vec<_> = columns.map(|column| column.name.clone()).collect();
        parts.extend(below("data").map(|file| format!("the file {file}")));
        if parts.is_empty() && below("tables").next().is_some() {
            parts.push("only its names and its count of rows".into());
        }
        (!parts.is_empty()).then(|| format!("{alias}: {}", parts.join(", ")))
    });
    sources.collect()
}

/// Each distinct locked source, the latest first.
pub fn sources_of(objects: &dyn ChunkSource, state: &State) -> Result<Vec<facts::Source>> {
    let current =
        state.lock().map(|lock| sources::bound(objects, lock)).transpose()?.unwrap_or_default();
    let sources = locked_sources(objects, state)?.into_iter().map(|locked| {
        let schema = locked.source.table.as_ref().map(|table| &table.schema);
        let files = locked.source.files.iter();
        let hidden = schema.iter().flat_map(|schema| &schema.columns).filter(|column| column.pii);
        facts::Source {
            current: current.sources.get(&locked.alias) == Some(&locked.source),
            files: files
                .map(|file| facts::File {
                    name: file.name.clone(),
                    size: file.size,
                    sha256: file.sha256,
                })
                .collect(),
            rows: schema.map(|schema| schema.rows),
            query: locked.config.query.clone(),
            is_tidied: schema
                .iter()
                .flat_map(|it| &it.parts)
                .any(|it| !(it.title.is_empty() && it.left_out.is_empty())),
            pseudonymised: hidden.map(|column| column.name.clone()).collect(),
            notes: schema.map(|schema| schema.notes.clone()).unwrap_or_default(),
            alias: locked.alias.clone(),
        }
    });
    Ok(sources.collect())
}

fn definitions(objects: &dyn ChunkSource, state: &State) -> Result<Vec<facts::Definition>> {
    let definitions = state.require_lock()?.event.definitions.iter().map(|(name, digest)| {
        let definition = Definition::parse(name, &objects.fetch(*digest)?)?;
        let stated = definition.facts().into_iter().filter(|(_, fact)| !fact.is_empty());
        Ok(facts::Definition {
            name: name.clone(),
            version: definition.version.to_string(),
            digest: *digest,
            facts: stated.map(|(heading, fact)| (heading.into(), fact.trim().into())).collect(),
        })
    });
    definitions.collect()
}
