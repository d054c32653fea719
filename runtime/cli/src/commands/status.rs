use dda_core::Result;
use dda_core::RunLabel;
use dda_core::Step;
use dda_core::text::count;
use serde_json::json;

use super::gate::{ruling_json, ruling_line};
use super::lock::lock_json;
use super::say_next;
use crate::context::Context;
use crate::reply::Reply;

/// Even when it fails, it says what to run next.
pub fn status(context: &mut Context) -> Reply {
    describe(context).unwrap_or_else(|error| {
        let mut reply = Reply::new(json!({"tried": null, "store": null}));
        say_next(
            &mut reply,
            None,
            &error.step.as_ref().map_or("dda doctor".into(), Step::to_string),
        );
        Reply { error: Some(error), ..reply }
    })
}

fn describe(context: &mut Context) -> Result<Reply> {
    let workdir = context.workdir()?;
    let standing = dda_workflow::quick_status(&workdir)?;
    context.notes.extend(standing.notes.iter().cloned());
    let state = &standing.state;
    let (root, store) = (workdir.root().to_string_lossy(), workdir.store().path());
    let mut reply = Reply::new(json!({
        "analysis": standing.id,
        "follows": state.follows,
        "workdir": root,
        "store": store.to_string_lossy(),
        "lock": state.lock().map(|lock| lock_json(lock, state.lock_label(lock))),
        "label": state.lock().map(|lock| state.lock_label(lock)),
        "tried": state.tried(),
    }));
    reply.text.line(format_args!("analysis {} in {root}", standing.id));
    if let Some(follows) = &state.follows {
        reply.text.field("follows", follows);
    }
    match state.lock() {
        None => {
            reply.text.field("lock", "none yet");
        }
        Some(lock) => {
            let summary = &lock.event.summary;
            let planned = summary.variants.iter().map(|planned| {
                let id = state.holder_of(planned);
                let last =
                    lock.snapshot.and_then(|snapshot| state.primary_runs(id, snapshot).next());
                let status =
                    last.map_or("not run".into(), |run| super::run::status_of(&workdir, run));
                if id == planned {
                    format!("{id} ({status})")
                } else {
                    let is_correction =
                        last.is_some_and(|run| state.run_label(run) >= RunLabel::Corrected);
                    let how = if is_correction { "corrected" } else { "replaced" };
                    format!("{planned} ({how} by {id}, {status})")
                }
            });
            reply
                .text
                .field("question", &summary.question)
                .field(
                    "lock",
                    format_args!(
                        "version {}, {}, {}",
                        lock.version,
                        state.lock_label(lock),
                        summary.tier
                    ),
                )
                .field("planned", planned.collect::<Vec<_>>().join(", "))
                .field(
                    "tried",
                    format_args!(
                        "{}, in {}",
                        state.tried(),
                        count(state.count_runs(|_| true), "run")
                    ),
                );
        }
    }
    if let Some(abandoned) = &state.abandoned {
        reply.text.field("abandoned", &abandoned.event);
        reply.json["abandoned"] = abandoned.event.as_str().into();
    }
    reply.json["archived"] = state.archived.is_some().into();
    if let Some(archived) = &state.archived {
        reply.text.field("archived", &archived.at);
    }
    for (gate, ruling) in &standing.gates {
        reply.text.line(ruling_line(*gate, ruling));
    }
    reply.json["gates"] =
        standing.gates.iter().map(|(gate, ruling)| ruling_json(*gate, ruling)).collect();
    super::advise(&mut reply, &standing.next, &workdir);
    Ok(Reply { error: standing.problem, ..reply })
}
