//! `approve`, `approved` and `approver`.

use std::path::{Path, PathBuf};

use dda_core::{Error, ErrorKind, Result};
use dda_record::approval;
use dda_record::approval::{Assurance, Proof};
use dda_record::ledger::Entry;
use dda_signing::ssh;
use dda_workflow::people::{approved, approvers, proposal};
use serde_json::{Value, json};

use super::with_next;
use crate::args::{ApproveArgs, Artifact, Place};
use crate::context::{Context, home_folder};
use crate::reply::Reply;

pub fn approve(context: &mut Context, args: ApproveArgs) -> Result<Reply> {
    let (file, dir) = file_and_dir(args.what, args.file, args.dir)?;
    let workdir = context.at(Place { dir })?.workdir()?;
    let assurance = match (args.no_sign, args.telegram) {
        (true, _) => Assurance::Unverified,
        (_, true) => Assurance::Confirmed,
        _ => Assurance::Verified,
    };
    let proposal = proposal::propose(&workdir, args.what.kinds(), file.as_deref(), assurance)?;
    let summary = proposal.summary.clone();
    let entry = if args.telegram {
        proposal.ask_by_phone()?
    } else {
        let key = (!args.no_sign)
            .then(|| proposal.key_file(args.key.as_deref(), &home_folder()?))
            .transpose()?;
        context.put_to_the_person("You are approving this.", &summary)?;
        proposal.approve(key.as_deref())?
    };
    let mut reply = Reply::new(entry_json(&entry));
    reply.json["summary"] = summary.into();
    reply.text.line(entry_line(&entry));
    context.notes.extend(entry.caveat());
    with_next(reply, &workdir)
}

/// The contract has `[FILE] [dir]`, and a folder alone can only be the second.
fn file_and_dir(
    what: Artifact,
    file: Option<PathBuf>,
    dir: Option<PathBuf>,
) -> Result<(Option<PathBuf>, Option<PathBuf>)> {
    match (file, dir) {
        (Some(dir), None) if dir.is_dir() => Ok((None, Some(dir))),
        (Some(file), _) if !what.has_files() => Err(Error::input(
            format!(
                "{} is not the folder of an analysis, and this approval takes no file",
                file.display()
            ),
            "leave it out",
        )),
        given => Ok(given),
    }
}

/// `VERIFIED by lead (SHA256:…): spec, tier DECIDE, config`.
pub fn entry_line(entry: &Entry) -> String {
    format!("{}: {}", signer(entry), approval::in_words(&entry.approval.event.subjects))
}

fn signer(entry: &Entry) -> String {
    match &entry.approval.event.proof {
        Proof::Verified(signed) => format!("{} ({})", entry.by(), signed.fingerprint()),
        Proof::Confirmed { user_id, message_id, .. } => {
            format!("{} (Telegram user {user_id}, message {message_id})", entry.by())
        }
        Proof::Unverified => entry.by(),
    }
}

pub fn entry_json(entry: &Entry) -> Value {
    let approval = &entry.approval.event;
    let mut json = json!(approval.proof);
    json["signer"] = json!(entry.signer);
    json["subjects"] = json!(approval.subjects);
    json["head"] = json!(approval.head);
    json["at"] = json!(entry.approval.at);
    json["caveat"] = json!(entry.caveat());
    if let Proof::Verified(signed) = &approval.proof {
        json["fingerprint"] = signed.fingerprint().into();
    }
    json
}

pub fn approved(context: &mut Context, what: Option<Artifact>) -> Result<Reply> {
    let standings = approved::approved(&context.workdir()?, what.map_or(&[], Artifact::kinds))?;
    let mut reply = Reply::new(json!({}));
    let mut listed = Vec::new();
    for standing in &standings {
        let subject = &standing.subject;
        match &standing.entry {
            Some(entry) => {
                reply.text.line(format_args!("{}: {subject}, {}", signer(entry), entry.approval.at))
            }
            None => reply.text.line(format_args!(
                "{}: {subject}",
                if standing.stale { "stale" } else { "missing" }
            )),
        };
        let caveat = standing.entry.as_ref().and_then(Entry::caveat);
        context.notes.extend(caveat);
        let mut json = json!(standing);
        json["approval"] = standing.entry.as_ref().map(entry_json).into();
        listed.push(json);
    }
    reply.json["approvals"] = listed.into();
    let none = standings
        .is_empty()
        .then(|| Error::refused("there is nothing of that kind to approve", "name another kind"));
    let problem = standings.into_iter().find_map(|standing| standing.problem).or(none);
    Ok(Reply { error: problem.map(|error| Error { kind: ErrorKind::Refused, ..error }), ..reply })
}

pub fn add_approver(
    context: &mut Context,
    name: &str,
    key: Option<&Path>,
    telegram_user_id: Option<i64>,
) -> Result<Reply> {
    let workdir = context.workdir()?;
    let (approver, file) =
        approvers::add_approver(&workdir, name, (key, telegram_user_id), &home_folder()?)?;
    let fingerprint = approver.key.as_ref().map(ssh::PublicKey::fingerprint);
    let mut reply = Reply::new(json!({
        "name": name,
        "fingerprint": fingerprint,
        "key_file": file.as_ref().map(|file| file.to_string_lossy()),
        "telegram_user_id": telegram_user_id,
    }));
    reply.text.line(format_args!("listed {name} in .analysis/config.yaml"));
    if let Some((key, file)) = approver.key.zip(file) {
        reply.text.field("key", format_args!("{}, in {}", key.fingerprint(), file.display()));
        context.notes.extend(
            super::doctor::exposed(name, &key, Some(&file))
                .err()
                .map(|error| format!("{}; {}", error.cause, error.remedy)),
        );
    }
    with_next(reply, &workdir)
}
