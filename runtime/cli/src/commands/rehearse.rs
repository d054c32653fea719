use dda_core::text::{shell_word, thousands};
use dda_core::{Error, Result, Status};
use serde_json::json;

use super::run::{about_a_row, figures_table, request_for};
use crate::args::RehearseArgs;
use crate::context::Context;
use crate::reply::Reply;

const WARNING: &str = "REHEARSAL on synthetic data: every number here is MADE UP";

pub fn rehearse(context: &mut Context, args: RehearseArgs) -> Result<Reply> {
    let workdir = context.workdir()?;
    let request = request_for(&workdir, Some(args.file), args.inputs)?;
    let rehearsed = dda_workflow::rehearse(&workdir, &context.host(&workdir)?, &request)?;

    context.notes.extend(rehearsed.gives_a_row.then(|| about_a_row(&rehearsed.path)));
    let status = Status::of(rehearsed.stop.as_ref());
    let outputs: Vec<_> = rehearsed.outputs.iter().filter(|name| *name != "figures.json").collect();
    let mut reply = Reply::new(json!({
        "synthetic": true,
        "warning": WARNING,
        "file": rehearsed.path,
        "status": status,
        "stop": rehearsed.stop,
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
        let remedy = match stop.cause.limit(&Default::default()) {
            Some((name, _)) => format!("do less, or raise it with `--limit {name}=N`"),
            None => "fix it and rehearse again; the synthetic data has nulls and made-up labels, unless the spec's `expect` says otherwise".into(),
        };
        Error::refused(format!("{} {status} in rehearsal: {stop}", rehearsed.path), remedy)
    });
    Ok(reply)
}
