//! What `verify` found, and its last line.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use dda_core::text::{count, thousands};
use dda_core::{Error, IoContext, Result};
use dda_record::chain::Chain;
use dda_verify::compare::{Findings, Mismatch, Unchecked};
use dda_verify::report::{CitedRun, Citing};
use dda_verify::verdict::Verdict;
use dda_workflow::people::trust::check_signers;
use serde_json::json;

use crate::reply::Reply;
use crate::text::size;

pub fn conclude(
    reply: &mut Reply,
    (chain, verdict): (&Chain, &Verdict),
    deep: bool,
    (trust, render): (Option<&Path>, Option<&Path>),
) -> Result<()> {
    let Findings { mismatches, unchecked, columns_only, .. } = &verdict.found;
    let warnings = chain.ledger.warnings(&chain.state);
    for warning in &warnings {
        reply.text.line(format_args!("not approved: {warning}"));
    }
    reply.json["not_approved"] = warnings.into();
    if let Some(file) = trust {
        let signers = check_signers(&chain.state, &chain.ledger, file)?;
        if !signers.is_empty() {
            reply.text.line(format_args!("every signer is in your list: {}", signers.join(", ")));
        }
        reply.json["trusted"] = signers.into();
    }
    for (key, value) in [
        ("replayed", json!(verdict.replayed)),
        ("tests", json!(verdict.tests)),
        ("attested", json!(verdict.attested)),
        ("mismatches", json!(mismatches)),
        ("unchecked", json!(unchecked)),
        ("columns_only", json!(columns_only)),
        ("bytes_checked", json!(verdict.bytes_checked)),
        ("deep", json!(deep)),
        ("report", json!(verdict.rendered)),
        ("tried", json!(chain.state.tried())),
    ] {
        reply.json[key] = value;
    }
    for alias in columns_only {
        reply.text.line(format_args!(
            "the SHA-256 of `{alias}` confirms nothing: only its columns are here, so ask its owner to verify with --data"
        ));
    }
    reply.text.line(format_args!(
        "replayed {}, on {} of checked input",
        count(verdict.replayed, "run"),
        size(verdict.bytes_checked)
    ));
    if !verdict.attested.is_empty() {
        let runs = count(verdict.attested.len(), "run");
        reply.text.line(format_args!(
            "checked a custodian's receipts for {runs}: attested, and not replayed here"
        ));
    }
    if let Some(looks) =
        chain.state.fullest_receipt().map(|it| it.looks).filter(|it| it.off_the_record() > 0)
    {
        reply.text.line(format_args!(
            "the custodian counts {} that this record lacks: {} dropped from it, and {} in other analyses",
            count(looks.off_the_record(), "look"), looks.dropped, looks.elsewhere
        ));
    }
    if verdict.tests > 0 {
        reply.text.line(format_args!(
            "made {} again, draw by draw",
            count(verdict.tests, "shuffle test")
        ));
    }
    for mismatch in mismatches {
        reply
            .text
            .line(format_args!("{} differs in {}", subject(mismatch), mismatch.what))
            .field("recorded", &mismatch.recorded)
            .field("replayed", &mismatch.replayed);
    }
    if let Some(report) = verdict.rendered.filter(|_| mismatches.is_empty()) {
        reply
            .text
            .line(format_args!("rendered report {} again, to the same bytes", report.short()));
        verdict.citing.iter().for_each(|citing| labels(reply, citing, chain.state.tried()));
    }
    let is_ok = mismatches.is_empty() && unchecked.is_empty();
    if let Some(folder) = render.filter(|_| is_ok) {
        write_report(folder, &verdict.todays_report)?;
        reply.text.line(format_args!("wrote the report into {}", folder.display()));
    } else if render.is_some() {
        reply.text.line("wrote no report, as only a verified one is written");
    }
    for Unchecked { cause, remedy, .. } in unchecked.iter().filter(|_| mismatches.is_empty()) {
        reply.text.line(format_args!("not checked: {cause}")).field("to do so", remedy);
    }
    match &verdict.share {
        // A part must not pass for the whole.
        Some(share) if is_ok => reply.text.line(format_args!(
            "shard {}: ok; only --merge of every shard's --json verifies the analysis",
            share.shard
        )),
        _ => reply.text.line(verdict.found.verdict()),
    };
    if let Some(share) = &verdict.share {
        reply.json["shard"] = json!(share);
    }
    let failure = mismatches.first().map(|first| {
        let record = first.run.as_ref().map_or("dda log".into(), |run| format!("dda show {run}"));
        Error::refused(
            format!("{} does not replay to its record", subject(first)),
            format!("do not rely on its numbers; `{record}` has the record"),
        )
    });
    let open = unchecked.first().map(|first| Error::incomplete(&first.cause, &first.remedy));
    reply.error = failure.or(open);
    Ok(())
}

fn subject(Mismatch { run, variant, in_report, test, .. }: &Mismatch) -> String {
    if let Some(test) = test {
        return format!("shuffle test {test}");
    }
    run.as_ref()
        .zip(variant.as_ref())
        .map_or(if *in_report { "the report" } else { "the snapshot" }.into(), |(run, variant)| {
            format!("run {run} of {variant}")
        })
}

/// An earlier renderer's labels may flatter, and anyone can claim that renderer.
fn labels(reply: &mut Reply, Citing { runs, is_older }: &Citing, tried: usize) {
    reply.json["cited"] = json!(runs);
    reply.text.field("tried", thousands(tried as u64));
    let mut kinds = BTreeMap::<_, u64>::new();
    for CitedRun { variant, label, reported_as, .. } in runs {
        *kinds.entry((variant, label, reported_as)).or_default() += 1;
    }
    for ((variant, label, reported_as), number) in kinds {
        let runs = if number > 1 { format!(", {}", count(number, "run")) } else { String::new() };
        let but = if label == reported_as {
            String::new()
        } else {
            format!(", though the report calls it {reported_as}")
        };
        reply.text.field("cited", format_args!("{variant}{runs}: {label}{but}"));
    }
    if *is_older {
        reply
            .text
            .line("an earlier dda wrote that report; `--render DIR` writes it as this one would");
    }
}

fn write_report(folder: &Path, files: &BTreeMap<String, Vec<u8>>) -> Result<()> {
    if files.is_empty() {
        return Err(Error::input("there is no report to render", "leave out --render"));
    }
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::input(
            format!("{} is not empty", folder.display()),
            "give --render a new folder",
        ));
    }
    files.iter().try_for_each(|(name, bytes)| {
        let file = folder.join(name);
        let made = fs::create_dir_all(file.parent().unwrap_or(folder));
        made.and_then(|()| fs::write(&file, bytes)).or_cannot("write", &file)
    })
}
