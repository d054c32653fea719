use std::path::Path;

use dda_core::text::{shell_word, thousands};
use dda_core::{Error, Result, Status};
use dda_workflow::{Blame, Effort, Rehearsed};
use serde_json::json;

use super::run::{about_a_row, figures_table, request_for};
use crate::args::RehearseArgs;
use crate::context::Context;
use crate::reply::Reply;

const WARNING: &str = "REHEARSAL on synthetic data: every number here is MADE UP";

pub fn rehearse(context: &mut Context, args: RehearseArgs) -> Result<Reply> {
    let workdir = context.workdir()?;
    let request = request_for(&workdir, Some(args.file), args.inputs)?;
    let rehearsed =
        dda_workflow::rehearse(&workdir, &context.host(&workdir)?, &request, Effort::Unrecorded)?;

    context.notes.extend(rehearsed.gives_a_row.then(|| about_a_row(&rehearsed.path)));
    Ok(describe(rehearsed))
}

pub fn describe(rehearsed: Rehearsed) -> Reply {
    let status = Status::of(rehearsed.stop.as_ref());
    let outputs: Vec<_> = rehearsed.outputs.iter().filter(|name| *name != "figures.json").collect();
    let mut reply = Reply::new(json!({
        "synthetic": true,
        "warning": WARNING,
        "file": rehearsed.path,
        "status": status,
        "stop": rehearsed.stop,
        "fault": rehearsed.blame.as_ref().map(|blame| match blame {
            Blame::Code | Blame::Import | Blame::CodeOrLabels | Blame::Withheld(_) => "code",
            Blame::Values | Blame::Raw(_) => "synthetic data",
        }),
        "fuel": rehearsed.fuel,
        "figures": rehearsed.figures,
        "outputs": outputs,
        "stdout": String::from_utf8_lossy(&rehearsed.stdout),
        "stderr": String::from_utf8_lossy(&rehearsed.stderr),
    }));
    reply.text.line(WARNING).line(format_args!("{}: {status}", rehearsed.path));
    for stream in [&rehearsed.stdout, &rehearsed.stderr] {
        reply.text.quote(stream, &format!("dda rehearse {} --json", shell_word(&rehearsed.path)));
    }
    figures_table(&mut reply.text, &rehearsed.figures, outputs.into_iter());
    reply.text.line(format_args!(
        "  fuel {}; the numbers are made up, and nothing was recorded or frozen",
        thousands(rehearsed.fuel)
    ));
    reply.error = rehearsed.stop.map(|stop| {
        let path = &rehearsed.path;
        let (whose, remedy) = match (stop.cause.limit(&Default::default()), &rehearsed.blame) {
            (Some((name, _)), _) => {
                (String::new(), format!("do less, or raise it with `--limit {name}=N` or the spec's `limits`"))
            }
            (_, Some(Blame::Raw(alias))) => (
                format!(", perhaps only because it reads a part of `{alias}` that has no table, and cannot be made up"),
                "set its `format` in the config if it is a table; otherwise the code may be fine, and `dda go` goes on".into(),
            ),
            (_, Some(Blame::Withheld(alias))) => (
                format!(", as it opens a file of `{alias}`, of which variants get only the table"),
                format!("read that, in Python with `dda.table(\"{alias}\")`; `dda meta {alias}` says why, and how to get the file too"),
            ),
            (_, Some(Blame::Import)) => (
                ", as it imports what the engine lacks".into(),
                "list the package in the spec, as in `packages: [lifelines==0.30.3]`, or put a module of your own in variants/lib".into(),
            ),
            (_, Some(Blame::Values)) => (
                ", probably for the made-up values".into(),
                "say what the values are like in the spec's `expect`; or, if the code is right for the real data, run `dda go --anyway`".into(),
            ),
            (_, Some(Blame::CodeOrLabels)) => (
                String::new(),
                format!("fix the code in {path}; if it names a label that the synthetic data lacks, give its column's `levels` in the spec's `expect`"),
            ),
            _ => (String::new(), format!("fix the code in {path}, and try again")),
        };
        Error::refused(format!("{path} {status} in rehearsal{whose}: {stop}"), remedy)
    });
    reply
}

pub fn synthetic(context: &mut Context, folder: &Path) -> Result<Reply> {
    let workdir = context.workdir()?;
    let written = dda_workflow::write_synthetic(&workdir, &context.host(&workdir)?, folder)?;
    let mut reply = Reply::new(json!({
        "synthetic": true,
        "folder": folder.to_string_lossy(),
        "files": written.files,
        "tables": written.tables.to_string_lossy(),
        "params": written.params,
    }));
    reply.text.line(format_args!(
        "wrote synthetic data into {}: every value is MADE UP",
        folder.display()
    ));
    for file in &written.files {
        reply.text.line(format_args!("  {file}"));
    }
    Ok(reply)
}
