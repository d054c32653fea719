//! `lock`, `snapshot` and `abandon`.

use dda_core::text::count;
use dda_core::{Engines, LockLabel, Result};
use dda_evidence::Workdir;
use dda_record::state::Lock;
use dda_workflow::Locked;
use serde_json::{Value, json};

use super::meta::table_json;
use super::with_next;
use crate::context::Context;
use crate::reply::Reply;
use crate::text::size;

pub fn lock(context: &mut Context, amend: Option<&str>) -> Result<Reply> {
    let workdir = context.workdir()?;
    with_next(locked(context, &workdir, amend)?, &workdir)
}

pub fn locked(context: &Context, workdir: &Workdir, amend: Option<&str>) -> Result<Reply> {
    let fetch = |requirements: &[String]| context.engines().wheels(requirements, &context.bar);
    Ok(describe(&dda_workflow::lock(workdir, amend, &fetch, &context.bar)?))
}

pub fn snapshot(context: &mut Context) -> Result<Reply> {
    let workdir = context.workdir()?;
    with_next(describe(&dda_workflow::snapshot(&workdir, &context.bar)?), &workdir)
}

pub fn abandon(context: &mut Context, reason: &str) -> Result<Reply> {
    dda_workflow::abandon(&context.workdir()?, reason)?;
    let mut reply = Reply::new(json!({"abandoned": reason.trim()}));
    reply.text.line("abandoned; what it tried and saw stays on the record");
    Ok(reply)
}

pub fn lock_json(lock: &Lock, label: LockLabel) -> Value {
    json!({
        "version": lock.version,
        "lock": lock.event.lock,
        "snapshot": lock.snapshot,
        "label": label,
        "at": lock.at,
        "question": lock.event.summary.question,
        "tier": lock.event.summary.tier,
        "variants": lock.event.summary.variants,
        "reason": lock.event.reason,
        "seed": lock.seed,
        "definitions": lock.event.definitions,
        "packages": lock.event.packages,
    })
}

pub fn describe(Locked { lock, label, manifest }: &Locked) -> Reply {
    let mut reply = Reply::new(lock_json(lock, *label));
    reply
        .text
        .line(format_args!("locked: version {}, {label}", lock.version))
        .field("question", &lock.event.summary.question)
        .field("lock", lock.event.lock.short())
        .field(
            "snapshot",
            lock.snapshot.map_or("not bound yet".into(), |snapshot| snapshot.short()),
        );
    for (wheel, digest) in &lock.event.packages {
        reply.text.field("package", format_args!("{wheel}, SHA-256 {}", digest.short()));
    }
    reply.json["sources"] = json!({});
    for (alias, source) in &manifest.sources {
        let files = source
            .files
            .iter()
            .map(|file| json!({"name": file.name, "size": file.size, "sha256": file.sha256}));
        let schema = source.table.as_ref().map(|table| &table.schema);
        reply.json["sources"][alias] = schema.map_or(json!({"format": "raw"}), table_json);
        reply.json["sources"][alias]["files"] = files.collect();
        let shape = schema.map_or("no table".into(), |schema| {
            format!("{}, {}", count(schema.rows, "row"), count(schema.columns.len(), "column"))
        });
        reply.text.field(
            "source",
            format_args!(
                "{alias}: {}, {}, {shape}",
                count(source.files.len(), "file"),
                size(source.size())
            ),
        );
        for note in schema.iter().flat_map(|schema| &schema.notes) {
            reply.text.field("", format_args!("- {note}"));
        }
    }
    reply
}
