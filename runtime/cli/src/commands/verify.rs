//! `verify`, `verify-chain`, `witness` and `recover`.

use std::path::{Path, PathBuf};

use dda_core::text::count;
use dda_core::{Error, Result};
use dda_evidence::Ring;
use dda_pipeline::approval::check_signers;
use dda_pipeline::witness::{Testimony, Witnesses};
use dda_pipeline::{Chain, Depth, Mismatch};
use serde_json::json;

use super::with_next;
use crate::context::Context;
use crate::reply::Reply;
use crate::text::size;

pub fn verify(context: &mut Context, depth: &Depth, trust: Option<&Path>) -> Reply {
    replay(context, depth, trust).unwrap_or_else(|error| {
        let mut reply = Reply::new(json!({"replayed": 0, "mismatches": []}));
        reply.text.line("verify: failed");
        Reply { error: Some(error), ..reply }
    })
}

fn replay(context: &mut Context, depth: &Depth, trust: Option<&Path>) -> Result<Reply> {
    let workdir = context.workdir()?;
    let verdict =
        dda_pipeline::verify(&workdir, &context.host(&workdir)?, depth, &mut context.notes)?;
    let mut reply = chain(&verdict.chain, &[]);
    if let Some(file) = trust {
        let signers = check_signers(&verdict.chain.state, &verdict.chain.ledger, file)?;
        reply.text.line(format_args!("every signer is in your list: {}", signers.join(", ")));
        reply.json["trusted"] = signers.into();
    }
    reply.json["replayed"] = verdict.replayed.into();
    reply.json["mismatches"] = json!(verdict.mismatches);
    reply.json["bytes_checked"] = verdict.bytes_checked.into();
    reply.text.line(format_args!(
        "replayed {}, on {} of checked data",
        count(verdict.replayed, "run"),
        size(verdict.bytes_checked)
    ));
    reply.json["deep"] = depth.deep.into();
    let subject = |Mismatch { run, variant, .. }: &Mismatch| {
        run.as_ref()
            .zip(variant.as_ref())
            .map_or("the snapshot".into(), |(run, variant)| format!("run {run} of {variant}"))
    };
    for mismatch in &verdict.mismatches {
        reply
            .text
            .line(format_args!("{} differs in {}", subject(mismatch), mismatch.what))
            .field("recorded", &mismatch.recorded)
            .field("replayed", &mismatch.replayed);
    }
    if depth.deep && verdict.mismatches.is_empty() {
        reply
            .text
            .line("derived the columns from the raw bytes, and the modules from their source");
    }
    reply.text.line(if verdict.mismatches.is_empty() { "verify: ok" } else { "verify: failed" });
    reply.error = verdict.mismatches.first().map(|first| {
        let record = first.run.as_ref().map_or("dda log".into(), |run| format!("dda show {run}"));
        Error::refused(
            format!("{} does not replay to its record", subject(first)),
            format!("do not rely on its numbers; `{record}` has the record"),
        )
    });
    Ok(reply)
}

/// `remotes` are those to ask besides the witnesses; with `None`, none is asked.
pub fn verify_chain(context: &mut Context, remotes: Option<&Vec<String>>) -> Result<Reply> {
    let workdir = context.workdir()?;
    let checked = dda_pipeline::check_chain(&workdir)?;
    context.notes.extend(checked.reading.notes.iter().cloned());
    let remotes = remotes.map(|also| checked.ask_remotes(&workdir, also)).transpose()?;
    Ok(chain(&checked, &remotes.unwrap_or_default()))
}

fn chain(Chain { reading, testimonies, .. }: &Chain, remotes: &[Testimony]) -> Reply {
    let journal = &reading.journal;
    let mut reply = Reply::new(json!({
        "analysis": journal.id(),
        "events": journal.lines().len(),
        "head": journal.head(),
        "rings": {"ref": reading.anchor, "register": reading.register},
    }));
    let told = |ring: Ring, absent: &'static str| match ring {
        Ring::Agrees => "agrees",
        Ring::Lagging => "agrees as far as it goes; the next write brings it up to date",
        Ring::Absent => absent,
    };
    reply
        .text
        .line("chains: ok")
        .field("journal", format_args!("{}, head {}", count(journal.lines().len(), "event"), journal.head().short()))
        .field("git ref", told(reading.anchor, "not checked: this clone lacks it; `git fetch origin 'refs/dda/*:refs/dda/*'` brings it"))
        .field("register", told(reading.register, "not checked: this account has not written to the analysis"));
    let testimonies: Vec<_> = testimonies.iter().chain(remotes).collect();
    let (witnessed, events) =
        (testimonies.iter().filter_map(|one| one.events).max(), journal.lines().len());
    reply.text.field(
        "witnessed",
        match witnessed {
            Some(last) => format!("up to event {last} of {events}"),
            None if testimonies.is_empty() => "by nobody that the record itself can show".into(),
            None => "by nobody who could be checked".into(),
        },
    );
    testimonies.iter().for_each(|testimony| testify(&mut reply, testimony));
    reply.json["witnessed"] = witnessed.unwrap_or(0).into();
    reply.json["witnesses"] = json!(testimonies);
    reply
}

fn testify(reply: &mut Reply, Testimony { witness, events, detail }: &Testimony) {
    let reach = events.map(|last| format!(", up to event {last}")).unwrap_or_default();
    reply.text.field("witness", format_args!("{witness}{reach}: {detail}"));
}

pub fn witness(context: &mut Context, given: Witnesses) -> Result<Reply> {
    let testimonies = dda_pipeline::witness::witness(
        &context.workdir()?,
        given,
        &context.bar,
        &mut context.notes,
    )?;
    let mut reply = Reply::new(json!({"witnesses": testimonies}));
    reply.text.line("witnessed");
    testimonies.iter().for_each(|testimony| testify(&mut reply, testimony));
    Ok(reply)
}

pub fn recover(
    context: &mut Context,
    mut others: Vec<PathBuf>,
    remotes: &[String],
) -> Result<Reply> {
    let workdir = context.workdir()?;
    let copies =
        remotes.iter().map(|remote| workdir.copy_from(remote)).collect::<Result<Vec<_>>>()?;
    others.extend(copies.iter().map(|copy| copy.path().into()));
    let mut done = Vec::new();
    let recovered = dda_pipeline::recover(
        &workdir,
        &context.host(&workdir)?,
        &others,
        &mut done,
        &mut context.notes,
    );
    let mut reply = Reply::new(json!({"recovered": done}));
    for line in &done {
        reply.text.line(line);
    }
    if let Err(error) = recovered {
        return Ok(Reply { error: Some(error), ..reply });
    }
    if done.is_empty() {
        reply.text.line("nothing to recover");
    }
    with_next(reply, &workdir)
}
