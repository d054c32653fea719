//! `custodian`, `serve` and `release`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use dda_core::text::{count, shell_word};
use dda_core::{Host, IoContext, Language, Result};
use dda_custodian::{Custodian, Decision, Flag, Job, Output, Settings, Shown};
use serde_json::{Value, json};

use crate::args::{CustodianArgs, OwnFile, ReleaseCommand};
use crate::context::Context;
use crate::reply::Reply;
use crate::text::{Text, size};

const BYTES_SHOWN: usize = 64 << 10;

fn open(context: &Context, OwnFile { config }: &OwnFile) -> Result<Custodian> {
    Custodian::open(Settings::read(config)?, context.host_for(None)?)
}

pub fn set_up(context: &Context, args: CustodianArgs) -> Result<Reply> {
    let CustodianArgs { file, data, analyst, login, address } = args;
    let login = login.as_deref().map(dda_keys::public_key).transpose()?;
    if !data.is_empty() {
        dda_custodian::set_up(&file.config, &data)?;
    }
    let program = std::env::current_exe().or_cannot("find", "dda")?;
    let invited = open(context, &file)?.invite(
        (&program, &file.config),
        (&analyst, login.as_ref()),
        &address,
    )?;
    let mut reply = Reply::new(json!({
        "config": file.config, "key": invited.key, "authorized_keys": invited.authorized_keys, "entry": invited.entry,
    }));
    for (alias, schema) in &invited.sources {
        let size = schema.as_ref().map_or("files".into(), |it| count(it.rows, "row"));
        reply.text.line(format_args!("holds {alias}: {size}"));
        if let Some(schema) = schema {
            let names = Vec::from_iter(schema.columns.iter().map(|it| it.name.as_str()));
            reply.text.field("columns", names.join(", "));
            schema.notes.iter().for_each(|note| _ = reply.text.field("reading", note));
        }
    }
    reply
        .text
        .line("Analysts are told that with no review, so check that it shows nobody's record.");
    reply.text.line("Add this line to ~/.ssh/authorized_keys of this account:");
    reply.text.line(format_args!("  {}", invited.authorized_keys));
    context.notes.extend(login.is_none().then(|| "to fill in the capitals, run this again without --data, and with --login PUBLIC_KEY_FILE --address USER@HOST".into()));
    reply
        .text
        .line(format_args!("Give {analyst} this as a file, for `dda init --custodian FILE`, or for `data_roots` in their config:"));
    invited.entry.lines().for_each(|line| _ = reply.text.line(line));
    reply
        .text
        .line("Give readers this, for `dda verify --trust`:")
        .line(format_args!("  {}", invited.key));
    for language in [Language::Sql, Language::Python] {
        if dda_core::Engines::current(&context.engines(), language).is_err() {
            let name = language.engine().unwrap_or_default();
            context
                .notes
                .push(format!("for analysts who write {name}, run `dda engine install {name}`"));
        }
    }
    Ok(reply)
}

/// Whatever this prints reaches the analyst, so it shows no progress.
pub fn serve(context: &Context, OwnFile { config }: &OwnFile, analyst: &str) -> Result<Reply> {
    let host = Host { progress: Arc::new(()), ..context.host_for(None)? };
    let answer = Custodian::open(Settings::read(config)?, host)?.serve(analyst, io::stdin().lock());
    Ok(Reply { raw: Some(answer), ..Reply::new(json!({})) })
}

fn standing(job: &Job) -> &'static str {
    match job.decision {
        None => "waiting",
        Some(Decision::Released(_)) => "released",
        Some(Decision::Refused(_)) => "refused",
    }
}

fn job_json(job: &Job) -> Value {
    json!({"run": job.id, "analyst": job.analyst, "analysis": job.analysis, "title": job.title, "at": job.at, "status": standing(job)})
}

fn listed(jobs: &[Job]) -> Reply {
    let mut reply = Reply::new(json!({"runs": Vec::from_iter(jobs.iter().map(job_json))}));
    let row = |it: &Job| {
        [
            it.id.clone(),
            standing(it).into(),
            it.analyst.clone(),
            format!("{:.8}", it.analysis),
            format!("{:.16}", it.at),
            it.title.clone(),
        ]
    };
    let head = ["run", "status", "analyst", "analysis", "asked", "what"].map(String::from);
    match jobs {
        [] => _ = reply.text.line("no run is waiting"),
        _ => {
            _ = reply
                .text
                .table("", &Vec::from_iter([head].into_iter().chain(jobs.iter().map(row))))
        }
    }
    reply
}

pub fn release(context: &Context, command: ReleaseCommand) -> Result<Reply> {
    let command_on = |words: &str, file: &OwnFile| {
        format!("dda release {words} --config {}", shell_word(&file.config.to_string_lossy()))
    };
    match command {
        ReleaseCommand::List { all, file } => {
            let mut jobs = open(context, &file)?.jobs()?;
            jobs.retain(|job| all || job.decision.is_none());
            let mut reply = listed(&jobs);
            if jobs.iter().any(|job| job.decision.is_none()) {
                super::say_next(&mut reply, None, &command_on("show", &file));
            }
            Ok(reply)
        }
        ReleaseCommand::Show { run, into, file } => {
            let all = open(context, &file)?.show(&run)?;
            let mut reply = page(&all, into.as_deref())?;
            let open = Vec::from_iter(all.iter().filter(|it| it.job.decision.is_none()));
            // The step that is suggested never lets out what looks like rows.
            let in_part = open.iter().find_map(|it| {
                let kept = BTreeSet::from_iter(it.flags.iter().filter_map(Flag::to_keep_back));
                let without = String::from_iter(
                    kept.iter().map(|it| format!(" --without={}", shell_word(it))),
                );
                match kept.iter().any(|it| *it == dda_record::figures::FILE) {
                    true => Some(format!(
                        "refuse {} --reason 'its figures show rows of the data'",
                        it.job.id
                    )),
                    false => (!kept.is_empty()).then(|| format!("approve {}{without}", it.job.id)),
                }
            });
            if !open.is_empty() {
                let first = format!(
                    "read it all, as code can hide rows in any output; `{}` lets nothing out",
                    command_on("refuse RUN --reason TEXT", &file)
                );
                super::say_next(
                    &mut reply,
                    Some(&first),
                    &command_on(in_part.as_deref().unwrap_or("approve"), &file),
                );
            }
            Ok(reply)
        }
        ReleaseCommand::Approve { run, without, file } => {
            Ok(listed(&open(context, &file)?.approve(&run, &without)?))
        }
        ReleaseCommand::Refuse { run, reason, file } => {
            Ok(listed(&open(context, &file)?.refuse(&run, &reason)?))
        }
    }
}

fn page(all: &[Shown], into: Option<&Path>) -> Result<Reply> {
    let (mut reply, mut runs, mut seen) = (listed(&[]), Vec::new(), BTreeMap::new());
    if !all.is_empty() {
        reply.text = Text::default();
    }
    for Shown { job, facts, code, outputs, flags } in all {
        let text = &mut reply.text;
        text.line(format_args!(
            "== run {}, {}, for {}: {}",
            job.id,
            standing(job),
            job.analyst,
            job.title
        ));
        facts.iter().for_each(|(name, fact)| _ = text.field(name, fact));
        for flag in flags {
            let place = flag.output.as_ref().map(|it| format!(" in {it}")).unwrap_or_default();
            text.field("FLAG", format_args!("{}{place}: {}", flag.kind, flag.text));
        }
        for (path, source) in code {
            match *seen.entry(source).or_insert(&job.id) {
                first if *first == job.id => quoted(text, &format!("code {path}"), source),
                first => _ = text.line(format_args!("-- code {path}: as in run {first}")),
            }
        }
        let mut files = Vec::new();
        for (number, Output { name, bytes }) in (1..).zip(outputs) {
            let heading = format!("output {name}, {}", size(bytes.len() as u64));
            let readable = str::from_utf8(bytes).ok();
            match readable {
                Some(all) => quoted(text, &heading, &all[..all.floor_char_boundary(BYTES_SHOWN)]),
                None => _ = text.line(format_args!("-- {heading}")),
            }
            if let Some(folder) = into {
                // The name is the analyst's, and only its plain letters are kept.
                let plain = name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '.', "_");
                let file = folder.join(format!("{}-{number}-{plain:.100}", job.id));
                fs::create_dir_all(folder)
                    .and_then(|()| fs::write(&file, bytes))
                    .or_cannot("write", &file)?;
                text.line(format_args!("   written to {}", file.display()));
            } else if readable.is_none() || bytes.len() > BYTES_SHOWN {
                text.line("   NOT SHOWN IN FULL; `--into DIR` writes it as a file");
            }
            files.push(json!({"name": name, "size": bytes.len(), "text": readable}));
        }
        let mut run = job_json(job);
        run["code"] = json!(BTreeMap::from_iter(code.iter().cloned()));
        (run["facts"], run["outputs"], run["flags"]) = (json!(facts), files.into(), json!(flags));
        runs.push(run);
    }
    reply.json["runs"] = runs.into();
    Ok(reply)
}

/// Each line is marked, so that the analyst's text cannot pass for dda's own.
fn quoted(text: &mut Text, heading: &str, body: &str) {
    text.line(format_args!("-- {heading}"));
    body.lines().for_each(|line| _ = text.line(format_args!("   | {line}")));
}
