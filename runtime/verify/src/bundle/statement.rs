//! An in-toto v1 Statement for the report and the outputs. It is computed from the journal, so a
//! verifier makes it again.

use dda_core::{Digest, Status};
use dda_record::journal::Journal;
use dda_record::report;
use dda_record::state::State;
use serde_json::json;

use crate::bundle::JOURNAL;

/// As a bundle of that `format` has it.
pub fn statement(journal: &Journal, state: &State, format: u32) -> Vec<u8> {
    let report = state.reports.last().map(|report| &report.event);
    let completed = state
        .runs
        .iter()
        .filter_map(|run| Some((run, run.result().filter(|end| end.status == Status::Completed)?)));
    let outputs = completed.clone().flat_map(|(_, end)| {
        end.outputs.iter().map(|(name, digest)| (format!("runs/{}/{name}", end.run), *digest))
    });
    let shipped =
        report.into_iter().flat_map(|report| report.paths().zip(report.files.values().copied()));
    let subjects =
        shipped.chain(outputs).chain([(JOURNAL.into(), Digest::of(&journal.to_bytes()))]);
    let runs = completed.map(|(run, end)| {
        let start = &run.start;
        json!({
            "run": start.run,
            "variant": start.variant,
            "params": start.params,
            "label": if format == 1 { state.label_in_format_1(run) } else { state.run_label(run) },
            "snapshot": start.snapshot,
            "source": start.source,
            "module": start.module,
            "seed": start.seed,
            "fuel": end.fuel,
        })
    });
    let lock = state.lock();
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": subjects.map(|(name, digest)| json!({"name": name, "digest": {"sha256": digest}})).collect::<Vec<_>>(),
        "predicateType": "urn:dda:analysis:v1",
        "predicate": {
            "analysis": state.id,
            "head": journal.head(),
            "question": lock.map(|lock| &lock.event.summary.question),
            "tier": lock.map(|lock| lock.event.summary.tier),
            "lock": lock.map(|lock| lock.event.lock),
            "label": lock.map(|lock| state.lock_label(lock)),
            "tried": state.tried(),
            "report": report.map(report::Reported::digest),
            "runs": runs.collect::<Vec<_>>(),
        },
    });
    format!("{statement:#}\n").into_bytes()
}
