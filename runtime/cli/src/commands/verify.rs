//! `verify`, `verify-chain`, `witness` and `recover`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use dda_core::text::count;
use dda_core::{Error, Progress, Result, Step};
use dda_evidence::{Agreement, Notes, Reading, Workdir};

use dda_record::chain::Chain;
use dda_record::witness::{Testimony, Witnesses};
use dda_verify::shard::merge;
use dda_verify::verdict::{Depth, Verdict};
use dda_workflow::people::trust::read_trusted;
use dda_workflow::people::witness;
use serde_json::json;

use super::approve::{entry_json, entry_line};
use super::verdict::conclude;
use super::with_next;
use crate::args::{Place, VerifyArgs};
use crate::context::Context;
use crate::reply::Reply;

pub fn verify(context: &mut Context, args: VerifyArgs) -> Reply {
    let VerifyArgs { dir, deep, data, trust, custodian, witness, render, shard, merge } = args;
    let mut reply = Reply::new(json!({}));
    let concluded = dda_workflow::given_copies(&data).and_then(|given| {
        let todays_report = render.is_some();
        let trusted = trust.as_deref().map(read_trusted).transpose()?.unwrap_or_default().0;
        let depth =
            Depth { deep, given, trusted, report: true, todays_report, shard, ..Depth::default() };
        let (chain, verdict) = match dir {
            Some(file) if file.is_file() => in_bundle(
                context,
                (&file, &witness),
                (depth, custodian.as_deref(), &merge),
                &mut reply,
            ),
            dir => in_workdir(
                context,
                (dir, &witness),
                (depth, custodian.as_deref(), &merge),
                &mut reply,
            ),
        }?;
        context.notes.extend(verdict.found.notes.iter().cloned());
        conclude(&mut reply, (&chain, &verdict), deep, (trust.as_deref(), render.as_deref()))
    });
    if let Err(error) = concluded {
        reply.json["unchecked"] = json!([]);
        (reply.json["replayed"], reply.json["mismatches"]) = (0.into(), json!([]));
        reply.text.line(dda_verify::compare::FAILED);
        reply.error = Some(error);
    }
    reply
}

fn in_workdir(
    context: &mut Context,
    (dir, witnesses): (Option<PathBuf>, &[String]),
    (depth, custodian, results): (Depth, Option<&str>, &[PathBuf]),
    reply: &mut Reply,
) -> Result<(Chain, Verdict)> {
    let workdir = context.at(Place { dir })?.workdir()?;
    let (reading, checked) = check_copies(context, &workdir)?;
    let depth = with_replay_at(context, custodian, &checked, depth)?;
    let verdict = match results {
        [] => dda_workflow::verify(&workdir, &context.host(&workdir)?, &checked, depth)?,
        _ => merged((&checked, &workdir), results, &depth)?,
    };
    *reply =
        chain(&checked, &witness::ask_addresses(&checked, &workdir, witnesses)?, Some(&reading));
    Ok((checked, verdict))
}

/// The command is the reader's own, and never one that the record names.
fn with_replay_at(
    context: &mut Context,
    command: Option<&str>,
    chain: &Chain,
    mut depth: Depth,
) -> Result<Depth> {
    if let Some(command) = command {
        let more;
        (depth.replayed_there, more) = dda_workflow::replay_at(command, &chain.state)?;
        context.notes.extend((more > 0).then(|| {
            format!("the custodian knows of {} by this analyst at this data that the report does not count", count(more, "later look"))
        }));
    }
    Ok(depth)
}

fn check_copies(context: &mut Context, workdir: &Workdir) -> Result<(Reading, Chain)> {
    let reading = workdir.read()?.sound()?;
    context.notes.extend(reading.notes.iter().cloned());
    let checked = dda_record::chain::check(reading.journal.clone(), workdir)?;
    Ok((reading, checked))
}

fn merged(
    record: (&Chain, &dyn dda_core::ChunkSource),
    results: &[PathBuf],
    depth: &Depth,
) -> Result<Verdict> {
    let printed = results.iter().map(|file| dda_workflow::read_shard(file));
    merge(record, printed.collect::<Result<_>>()?, depth)
}

/// Also says what the bundle cannot prove of itself, for the reviewer to confirm.
fn in_bundle(
    context: &mut Context,
    (file, witnesses): (&Path, &[String]),
    (depth, custodian, results): (Depth, Option<&str>, &[PathBuf]),
    reply: &mut Reply,
) -> Result<(Chain, Verdict)> {
    context.bar.doing("checking the bundle");
    let bundle = dda_workflow::open_bundle(file)?;
    let Chain { journal, state, ledger, .. } = &bundle.chain;
    *reply = chain(&bundle.chain, &witness::ask_without_a_workdir(&bundle.chain, witnesses)?, None);
    if let Some(lock) = state.lock() {
        let summary = &lock.event.summary;
        reply.text.line(format_args!("question: {}", summary.question));
        reply.text.field(
            "lock",
            format_args!("version {}, {}, {}", lock.version, state.lock_label(lock), summary.tier),
        );
    }
    reply.text.line("confirm these with their owners, by another way than the bundle came:");
    reply.text.field("head", journal.head());
    for source in &bundle.sources {
        let earlier = if source.current { "" } else { ", in an earlier lock" };
        for file in &source.files {
            reply.text.field(
                "source",
                format_args!("SHA-256 {}: {} of {}{earlier}", file.sha256, file.name, source.alias),
            );
        }
    }
    for key in BTreeSet::from_iter(state.locks.iter().filter_map(|it| it.event.custodian.as_ref()))
    {
        reply.text.field("custodian", key);
    }
    for entry in &ledger.entries {
        let (at, caveat) = (&entry.approval.at, entry.caveat().map(|it| format!("; {it}")));
        let line = format!("{}, at {at}{}", entry_line(entry), caveat.unwrap_or_default());
        reply.text.field("approval", line);
    }
    for review in &state.reviews {
        if let Some(signed) = review.signed() {
            reply.text.field(
                "review",
                format_args!(
                    "{}, signed by {} ({}), at {}: {}",
                    review.call.event.stage,
                    review.call.event.reviewer,
                    signed.fingerprint(),
                    review.call.at,
                    super::review::outcome(review)
                ),
            );
        }
    }
    reply.json["sources"] = json!(bundle.sources);
    reply.json["approvals"] = ledger.entries.iter().map(entry_json).collect();
    let depth = with_replay_at(context, custodian, &bundle.chain, depth)?;
    let verdict = match results {
        [] => dda_workflow::verify_bundle(&bundle, &context.host_for(None)?, depth)?,
        _ => merged((&bundle.chain, &*bundle.objects()), results, &depth)?,
    };
    Ok((bundle.chain, verdict))
}

/// `remotes` are those to ask besides the witnesses; with `None`, none is asked.
pub fn verify_chain(context: &mut Context, remotes: Option<&Vec<String>>) -> Result<Reply> {
    let workdir = context.workdir()?;
    let (reading, checked) = check_copies(context, &workdir)?;
    let remotes = remotes.map(|also| witness::ask_remotes(&checked, &workdir, also)).transpose()?;
    Ok(chain(&checked, &remotes.unwrap_or_default(), Some(&reading)))
}

/// A bundle has no `copies`.
fn chain(
    Chain { journal, testimonies, .. }: &Chain,
    remotes: &[Testimony],
    copies: Option<&Reading>,
) -> Reply {
    let [git_copy, register] =
        copies.map_or([Agreement::Absent; 2], |it| [it.git_copy, it.register]);
    let mut reply = Reply::new(json!({
        "analysis": journal.id(),
        "events": journal.lines().len(),
        "head": journal.head(),
        "rings": {"ref": git_copy, "register": register},
    }));
    let told = |agreement: Agreement, absent: &'static str| match agreement {
        Agreement::Agrees => "agrees",
        Agreement::Lagging => "agrees as far as it goes; the next write brings it up to date",
        Agreement::Absent => absent,
    };
    reply.text.line("chains: ok").field(
        "journal",
        format_args!("{}, head {}", count(journal.lines().len(), "event"), journal.head().short()),
    );
    if copies.is_some() {
        reply.text.field("git ref", told(git_copy, "not checked: this clone lacks it; `git fetch origin 'refs/dda/*:refs/dda/*'` brings it"))
        .field("register", told(register, "not checked: this account has not written to the analysis"));
    }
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
    let workdir = context.workdir()?;
    let testimonies = witness::witness(&workdir, given, &context.bar)?;
    let mut reply = Reply::new(json!({"witnesses": testimonies}));
    reply.text.line("witnessed");
    testimonies.iter().for_each(|testimony| testify(&mut reply, testimony));
    with_next(reply, &workdir)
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
    let done = Notes::default();
    let recovered = dda_workflow::recover(&workdir, &context.host(&workdir)?, &others, &done);
    let done = done.take();
    let mut reply = Reply::new(json!({"recovered": done}));
    for line in &done {
        reply.text.line(line);
    }
    if let Err(error) = recovered {
        return Ok(Reply { error: Some(error), ..reply });
    }
    let standing = dda_workflow::status(&workdir)?;
    context.notes.extend(standing.notes.iter().cloned());
    if done.is_empty() && standing.next.step == Step::Recover {
        let lacking = standing.next.first.or(standing.problem.map(|problem| problem.cause));
        let error = Error::input(
            format!("nothing could be recovered: {}", lacking.unwrap_or_default()),
            "get that from the clone or the person that has it",
        );
        return Ok(Reply { error: Some(error), ..reply });
    }
    if done.is_empty() {
        reply.text.line("nothing to recover");
    }
    super::advise(&mut reply, &standing.next, &workdir);
    Ok(reply)
}
