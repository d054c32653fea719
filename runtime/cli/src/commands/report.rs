//! `report`, `export`, `archive` and `reopen`.

use dda_record::layout::REPORTS;
use dda_workflow::publish::export::{Contents, Leaving};
use dda_workflow::publish::{copy, export, report};
use std::path::Path;

use dda_core::text::{count, shell_word};
use dda_core::{Host, Result};
use dda_evidence::Workdir;

use serde_json::json;

use super::gate::{ruling_json, ruling_line};
use super::with_next;
use crate::context::Context;
use crate::reply::Reply;
use crate::text::size;

pub fn report(context: &mut Context, copy: Option<&Path>) -> Result<Reply> {
    copy.map_or(Ok(()), copy::require_known_ending)?;
    let workdir = context.workdir()?;
    with_next(reported(&workdir, &context.host(&workdir)?, copy)?, &workdir)
}

pub fn reported(workdir: &Workdir, host: &Host, copy: Option<&Path>) -> Result<Reply> {
    let written = report::report(workdir, host)?;
    copy.map_or(Ok(()), |file| copy::write(workdir, &written.reported, file))?;
    let [markdown, html] = [dda_report::MARKDOWN, dda_report::HTML]
        .map(|name| workdir.root().join(REPORTS).join(name).to_string_lossy().into_owned());
    let ruling = written.ruling.as_ref();
    let decision = ruling.and_then(|ruling| Some(&ruling.rules[ruling.applies?].then));
    let mut reply = Reply::new(json!({
        "report": written.reported.digest(),
        "files": written.reported.paths().collect::<Vec<_>>(),
        "markdown": markdown,
        "html": html,
        "tried": written.tried,
        "reported": written.cited,
        "decision": decision,
    }));
    reply.text.line(format_args!(
        "report {}: {} tried, {} reported",
        written.reported.digest().short(),
        written.tried,
        written.cited
    ));
    match (decision, ruling.map(|ruling| &ruling.problem)) {
        (Some(decision), _) => reply.text.field("plan says", decision),
        (None, Some(Some(problem))) => {
            reply.text.field("plan says", format_args!("nothing, as {problem}"))
        }
        (None, Some(None)) => {
            reply.text.field("plan says", "nothing, as none of its rules applies")
        }
        (None, None) => &mut reply.text,
    };
    reply.text.field("markdown", markdown).field("html", html);
    if let Some(file) = copy {
        reply.json["copy"] = json!(file.to_string_lossy());
        reply.text.field("copy", file.display());
    }
    Ok(reply)
}

pub fn export(context: &mut Context, file: &Path, contents: Contents) -> Result<Reply> {
    let workdir = context.workdir()?;
    let exported = export::export(&workdir, &context.host(&workdir)?, file, contents)?;
    let name = file.to_string_lossy();
    let mut reply = Reply::new(json!({
        "file": name,
        "size": exported.size,
        "sha256": exported.sha256,
        "head": exported.head,
        "report": exported.report,
        "data": exported.leaving,
    }));
    reply.text.line(format_args!("wrote {name}, {}", size(exported.size)));
    reply.text.field("SHA-256", exported.sha256).field("head", exported.head);
    if exported.leaving.is_empty() {
        reply
            .text
            .line("no data leaves in it, but for the figures and the names of files and columns");
    }
    for leaving in &exported.leaving {
        say_what_leaves(&mut reply, leaving);
    }
    if exported.whole_outputs > 0 {
        reply.text.line(format_args!(
            "it holds the whole of {} that the custodian released, also what the report leaves out",
            count(exported.whole_outputs, "cited output")
        ));
    }
    if exported.cited_outputs > 0 {
        reply.text.line(format_args!(
            "what the report shows of {} leaves with it",
            count(exported.cited_outputs, "output")
        ));
    }
    reply.text.line(format_args!(
        "a reviewer checks it with `dda verify {}`{}",
        shell_word(&name),
        if contents.engines { ", or in a browser: see `dda page`" } else { "" }
    ));
    Ok(reply)
}

fn say_what_leaves(reply: &mut Reply, source: &Leaving) {
    let rows = source.rows.map(|rows| format!(", {}", count(rows, "row"))).unwrap_or_default();
    reply.text.line(format_args!("the data of `{}` leaves in it{rows}", source.alias));
    for (name, list, remark) in [
        ("files", &source.files, ""),
        ("columns", &source.columns, ""),
        (
            "personal",
            &source.pseudonymised,
            "; only as pseudonyms, without their key or the raw files",
        ),
    ] {
        if !list.is_empty() {
            reply.text.field(name, format_args!("{}{remark}", list.join(", ")));
        }
    }
}

pub fn archive(context: &mut Context) -> Result<Reply> {
    let workdir = context.workdir()?;
    let rulings = dda_workflow::archive(&workdir, &context.host(&workdir)?)?;
    let rulings: Vec<_> = rulings.into_iter().map(|(gate, reason)| (gate, Ok(reason))).collect();
    let gates: Vec<_> = rulings.iter().map(|(gate, ruling)| ruling_json(*gate, ruling)).collect();
    let mut reply = Reply::new(json!({"archived": true, "gates": gates}));
    for (gate, ruling) in &rulings {
        reply.text.line(ruling_line(*gate, ruling));
    }
    with_next(reply, &workdir)
}

pub fn reopen(context: &mut Context, reason: &str) -> Result<Reply> {
    let workdir = context.workdir()?;
    let earlier = dda_workflow::reopen(&workdir, reason)?;
    let mut reply = Reply::new(json!({"reopened": reason.trim(), "earlier_report": earlier}));
    reply.text.line(format_args!(
        "reopened; report {} stays valid for its own head, and the next one says what has changed",
        earlier.short()
    ));
    reply.text.line("add a check with `dda run FILE --why REASON`, or change the plan with `dda lock --amend REASON`");
    with_next(reply, &workdir)
}
