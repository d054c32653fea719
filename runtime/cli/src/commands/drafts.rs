//! `define` and `correct`: files that the builder may draft, and that only a person can put in force.

use dda_core::Result;
use dda_workflow::gates::corrections::Triggers;
use dda_workflow::people::corrections;
use dda_workflow::people::corrections::Draft;
use serde_json::json;

use super::say_next;
use crate::args::CorrectArgs;
use crate::context::{Context, from_here};
use crate::reply::Reply;

pub fn define(context: &mut Context, name: &str) -> Result<Reply> {
    let workdir = context.workdir()?;
    let file = dda_workflow::define(&workdir, name)?;
    let mut reply = Reply::new(json!({"file": file}));
    reply.text.line(format_args!("drafted {file}"));
    let first = format!("fill it in, and list `{name}` under `metrics` in the spec");
    say_next(&mut reply, Some(&first), &from_here("dda status", &workdir));
    Ok(reply)
}

pub fn correct(context: &mut Context, args: CorrectArgs) -> Result<Reply> {
    let workdir = context.workdir()?;
    let CorrectArgs { name, what, source, metric, tag, check, ask } = args;
    let triggers = Triggers { sources: source, metrics: metric, tags: tag };
    let (file, lacking) =
        corrections::correct(&workdir, Draft { name, what, triggers, check, ask })?;
    let mut reply = Reply::new(json!({"file": file}));
    reply.text.line(format_args!("drafted {file}; it binds nothing until a person approves it"));
    let next = from_here(&format!("dda approve correction {file}"), &workdir);
    say_next(&mut reply, lacking.map(|lacking| lacking.remedy).as_deref(), &next);
    Ok(reply)
}
