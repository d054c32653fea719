//! One check of a bundle, told to the page as it goes. `page/messages.d.ts` has the messages.

mod glue;
mod kernel;
mod objects;
mod own;

use std::sync::Arc;

use dda_core::{Error, ErrorKind, Host, Progress, Result, Step};
use dda_record::approval::Proof;
use dda_record::chain::Chain;
use dda_snapshot::Cursor;
use dda_verify::bundle::Bundle;
use dda_verify::compare::{FAILED, INCOMPLETE};
use dda_verify::stores::Stores;
use dda_verify::verdict::Depth;
use serde_json::{Value, json};

use glue::{File, tell};
use objects::{Kept, NoEngines};
use own::OwnFiles;

/// For what only the command can check. It says nothing against the bundle.
fn not_here(cause: impl Into<String>) -> Error {
    Error::incomplete(cause, Step::Verify.amid("check it with ", ""))
}

struct Page;

impl Progress for Page {
    fn doing(&self, what: &str) {
        // The rest of such a line is about the command's cache.
        tell(&json!({"kind": "doing", "text": what.split(',').next()}));
    }

    fn replay(&self, run: &str, has_ended: bool) {
        tell(&json!({"kind": "replay", "run": run, "has_ended": has_ended}));
    }
}

fn check() {
    std::panic::set_hook(Box::new(|panic| tell(&ended(&not_here(format!("the checker {panic}"))))));
    tell(&json!({"kind": "calls", "names": dda_wasi::CALLS.map(|call| call.0).to_vec()}));
    tell(&verdict().unwrap_or_else(|error| ended(&error)));
}

fn ended(error: &Error) -> Value {
    let line = if error.kind == ErrorKind::Incomplete { INCOMPLETE } else { FAILED };
    json!({"kind": "verdict", "line": line, "error": error})
}

fn verdict() -> Result<Value> {
    Page.doing("checking the record");
    let bundle = Bundle::open(&File(0).name(), Cursor::new(Arc::new(File(0))))?;
    tell(&outline(&bundle));

    let own = OwnFiles::sorted_for(&bundle)?;
    let (given, trusted) = (own.given.clone(), own.trusted.clone());
    let depth = Depth { todays_report: true, given, trusted, ..Depth::default() };
    let kernel = Arc::new(kernel::Browser::default());
    let host = Host { kernel, engines: Arc::new(NoEngines), progress: Arc::new(Page) };
    let mut verdict = bundle.verify(
        &Stores::new(Vec::new(), Kept::over(bundle.objects()), &host),
        &host,
        &depth,
    )?;
    own.object(&mut verdict.found);

    let report = verdict.todays_report.get(dda_report::HTML).map(|it| String::from_utf8_lossy(it));
    let body = report
        .as_ref()
        .and_then(|page| Some(page.split_once("<main>")?.1.rsplit_once("</main>")?.0));
    let found = &verdict.found;
    Ok(json!({
        "kind": "verdict",
        "line": found.verdict(),
        "mismatches": found.mismatches,
        "unchecked": found.unchecked,
        "attested": verdict.attested,
        "notes": found.notes,
        "columns_only": found.columns_only,
        "own_copies": Vec::from_iter(depth.given.keys()),
        "strangers": Vec::from_iter(own.strangers.iter().map(|(name, ..)| name)),
        "report": body,
    }))
}

/// What is known before any replay.
fn outline(bundle: &Bundle) -> Value {
    let Chain { journal, state, ledger, .. } = &bundle.chain;
    let approvals = ledger.entries.iter().filter_map(|entry| match &entry.approval.event.proof {
        Proof::Verified(signed) => {
            Some(json!({"name": entry.signer, "role": "approver", "key": signed.fingerprint()}))
        }
        _ => None,
    });
    let reviews = state.reviews.iter().filter_map(|review| {
        Some(json!({"name": review.call.event.reviewer, "role": "reviewer", "key": review.signed()?.fingerprint()}))
    });
    let custodians = state.receipts.iter().filter_map(|(signed, _)| {
        let key = dda_signing::ssh::PublicKey::parse(&signed.key).ok()?.fingerprint();
        Some(json!({"name": "The holder of the data", "role": "custodian", "key": key}))
    });
    let mut signers: Vec<_> = approvals.chain(reviews).chain(custodians).collect();
    signers.sort_by_key(Value::to_string);
    signers.dedup();
    let runs = state.looks().map(|run| {
        json!({
            "run": run.start.run,
            "variant": run.start.variant,
            "params": run.start.params,
            "label": (!run.is_profile()).then(|| state.run_label(run)),
            "status": run.result().map_or(dda_core::Status::Aborted, |end| end.status),
        })
    });
    json!({
        "kind": "opened",
        "question": state.lock().map(|lock| &lock.event.summary.question),
        "head": journal.head(),
        "sources": bundle.sources,
        "signers": signers,
        "not_approved": ledger.warnings(state),
        "runs": Vec::from_iter(runs),
    })
}
