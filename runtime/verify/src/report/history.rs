//! What happened round the runs, in the words of a report. They belong to the renderer's version.

use std::collections::BTreeSet;

use dda_core::text::count;
use dda_core::{ChunkSource, Result};
use dda_record::approval::{Kind, Proof, Signed};
use dda_record::event::{Event, Query};
use dda_record::journal::Journal;
use dda_record::ledger::{Entry, Ledger};
use dda_record::plan::Plan;
use dda_record::review::{Call, Stage};
use dda_record::sources::locked_sources;
use dda_record::state::State;
use dda_record::witness::{NOT_COUNTED, Witness, testimonies};
use dda_report::facts::{self, Mark, Moment};

fn of(stage: Stage) -> &'static str {
    if stage == Stage::Teardown { "plan" } else { "results" }
}

pub fn reviews(state: &State) -> Vec<facts::Review> {
    let reviews = state.reviews.iter().map(|review| facts::Review {
        of: of(review.call.event.stage).into(),
        reviewer: review.call.event.reviewer.clone(),
        at: review.call.at.clone(),
        passed: review.passed(),
        outcome: match (review.findings(), review.fault()) {
            (Some([]), _) => "no findings".into(),
            (Some(findings), _) => {
                let blocking = findings.iter().filter(|finding| finding.blocking).count();
                format!("{}, {blocking} blocking", count(findings.len(), "finding"))
            }
            (None, Some(fault)) => format!("no verdict ({})", fault.kind),
            (None, None) => "no verdict (the call was cut off)".into(),
        },
        caveat: review.caveat(),
    });
    reviews.collect()
}

pub fn findings(state: &State) -> Vec<facts::Finding> {
    let findings = state.findings().into_iter().map(|finding| facts::Finding {
        id: finding.id,
        of: of(finding.stage).into(),
        reviewer: finding.reviewer,
        blocking: finding.blocking,
        text: finding.text,
        answer: finding.answer,
    });
    findings.collect()
}

fn subjects(entry: &Entry) -> String {
    let subjects = entry.approval.event.subjects.iter().map(|subject| match subject.kind {
        Kind::Report => "earlier report".into(),
        _ => subject.to_string(),
    });
    subjects.collect::<Vec<_>>().join(", ")
}

pub fn approvals(ledger: &Ledger) -> Vec<facts::Approval> {
    let approvals = ledger.entries.iter().map(|entry| facts::Approval {
        of: subjects(entry),
        assurance: entry.assurance().to_string(),
        signer: entry.signer.clone(),
        fingerprint: match &entry.approval.event.proof {
            Proof::Verified(signed) => Some(signed.fingerprint()),
            _ => None,
        },
        at: entry.approval.at.clone(),
        caveat: entry.caveat(),
    });
    approvals.collect()
}

pub fn witnesses(
    objects: &dyn ChunkSource,
    state: &State,
    (ledger, renderer): (&Ledger, u32),
) -> Result<Vec<facts::Witness>> {
    let in_the_record = testimonies(objects, state, ledger)?.into_iter();
    let mut witnesses: Vec<_> = in_the_record
        .map(|one| facts::Witness { witness: one.witness, events: one.events, detail: one.detail })
        .collect();
    // Earlier renderers counted a timestamp. Those come first, in the order of the record.
    let stamps = state
        .witnesses
        .iter()
        .filter(|it| renderer < 4 && matches!(it.0.event.by, Witness::Authority { .. }));
    for (witness, (_, covers)) in witnesses.iter_mut().zip(stamps) {
        witness.events = covers.map(|seq| seq + 1);
        witness.detail.truncate(witness.detail.len() - NOT_COUNTED.len());
    }
    for (witnessed, covers) in &state.witnesses {
        let Witness::Remote { remote } = &witnessed.event.by else { continue };
        let witness = format!("the remote {remote}");
        witnesses.retain(|earlier| earlier.witness != witness);
        let detail = "the record says that it was pushed there; only a clone can check that".into();
        witnesses.push(facts::Witness { witness, events: covers.map(|seq| seq + 1), detail });
    }
    Ok(witnesses)
}

pub(crate) fn disclosures(
    objects: &dyn ChunkSource,
    state: &State,
    journal: &Journal,
    ledger: &Ledger,
    about_the_code: Vec<String>,
) -> Result<Vec<String>> {
    let mut said = Vec::new();
    for lock in &state.locks {
        let spec = Plan::of(lock, objects)?.spec;
        said.extend(
            spec.declares_exposure()
                .then(|| format!("The analyst had already seen: {}", spec.prior_exposure.trim())),
        );
    }
    said.extend(
        state.follows.iter().map(|earlier| format!("This analysis follows analysis {earlier}.")),
    );
    said.extend(state.exposures.iter().map(|exposure| format!("The {}.", exposure.in_words())));
    let locked = locked_sources(objects, state)?;
    for Query { source, query } in &state.queries {
        let is_locked = locked.iter().any(|it| it.config.query.as_ref() == Some(query));
        said.extend(
            (!is_locked)
                .then(|| format!("For {source}, the rows of another query were counted: {query}")),
        );
    }
    said.extend(state.listed.iter().map(|listed| {
        format!("The labels in the column {} of {} were listed.", listed.column, listed.source)
    }));
    said.extend(about_the_code);
    said.extend(state.switches.iter().map(|switch| format!("At {}, {}.", switch.at, switch.event)));
    said.extend(
        state.cases.iter().map(|case| format!("The correction {} binds this analysis.", case.name)),
    );
    for entry in &ledger.entries {
        let decided = entry
            .approval
            .event
            .subjects
            .iter()
            .filter(|one| matches!(one.kind, Kind::Teardown | Kind::Results));
        said.extend(
            decided.map(|subject| {
                format!("A person chose to go on after a {subject} ({}).", entry.by())
            }),
        );
        if let Proof::Verified(Signed { key, .. }) = &entry.approval.event.proof {
            let own =
                state.reviews.iter().filter(|it| it.signed().is_some_and(|by| by.key == *key));
            said.extend(own.map(|review| {
                format!("The reviewer {} is also an approver.", review.call.event.reviewer)
            }));
        }
    }
    said.extend(ledger.void.iter().map(|void| format!("On the record, {void}.")));
    let joins = journal.lines().iter().filter(|line| line.kind == "join").count();
    let numbers = [
        (state.declined.len(), "A request for approval was declined"),
        (joins, "The records of two clones were joined"),
        (state.reports.len(), "A report was made before this one"),
    ];
    said.extend(
        numbers
            .into_iter()
            .filter(|(times, _)| *times > 0)
            .map(|(times, what)| format!("{what} ({}).", count(times, "time"))),
    );
    said.extend(
        state
            .mends
            .iter()
            .map(|(at, mended)| format!("The record was mended at {at}: {}.", mended.join("; "))),
    );
    let mut seen = BTreeSet::new();
    said.retain(|sentence| seen.insert(sentence.clone()));
    Ok(said)
}

/// A reviewer that is a command is whatever its files hold when it is asked.
pub(crate) fn changed_reviewers(state: &State) -> Vec<String> {
    let calls = || state.reviews.iter().map(|review| &review.call.event);
    let differ = |one: &Call, other: &Call| {
        one.identity == other.identity
            && one.program.zip(other.program).is_some_and(|(a, b)| a != b)
    };
    let changed = calls().filter(|call| calls().any(|other| differ(call, other)));
    Vec::from_iter(changed.map(|call| call.reviewer.clone()).collect::<BTreeSet<_>>())
}

pub(crate) fn timeline(journal: &Journal, ledger: &Ledger) -> Vec<Moment> {
    let (mut moments, mut has_looked) = (Vec::<Moment>::new(), false);
    // The variant of the last moment, and its number of runs.
    let mut streak: Option<(String, u64)> = None;
    for line in journal.lines() {
        let Ok(event) = line.event() else { continue };
        let mut look =
            || if std::mem::replace(&mut has_looked, true) { Mark::Look } else { Mark::FirstLook };
        let earlier = streak.clone();
        let mut run_of = None;
        let (mark, text) = match event {
            Event::Init { .. } => (Mark::Other, "The analysis began".into()),
            Event::Lock(lock) => match lock.reason {
                None => (Mark::Lock, "The question and the plan were locked".into()),
                Some(reason) => (Mark::Amendment, format!("The plan was amended: {reason}")),
            },
            Event::Snapshot { .. } => (Mark::Other, "The data arrived, and was locked".into()),
            Event::Profile(_) => (look(), "The data was profiled".into()),
            Event::Start(start) => match (earlier, moments.last_mut()) {
                (Some((variant, runs)), Some(last)) if variant == start.variant => {
                    last.text = format!("{variant} was run {}", count(runs + 1, "time"));
                    streak = Some((variant, runs + 1));
                    continue;
                }
                _ => {
                    run_of = Some((start.variant.clone(), 1));
                    (look(), format!("{} was run", start.variant))
                }
            },
            Event::Review(call) if call.attempt == 1 => (
                Mark::Other,
                format!("{} was asked to review the {}", call.reviewer, of(call.stage)),
            ),
            Event::Approval(_) => {
                match ledger.entries.iter().find(|entry| entry.approval.seq == line.seq) {
                    Some(entry) => {
                        (Mark::Other, format!("Approved: {} ({})", subjects(entry), entry.by()))
                    }
                    None => continue,
                }
            }
            Event::Reopen { reason } => {
                (Mark::Amendment, format!("The archived analysis was reopened: {reason}"))
            }
            Event::Test(_) => (Mark::Other, "A shuffle test of every try was begun".into()),
            Event::Witness(_) => (Mark::Other, "The record was witnessed".into()),
            _ => continue,
        };
        streak = run_of;
        moments.push(Moment { at: line.at.clone(), mark, text });
    }
    moments
}
