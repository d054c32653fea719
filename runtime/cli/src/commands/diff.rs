//! `diff`: what changed between two runs.

use std::collections::BTreeMap;

use dda_core::Result;
use dda_evidence::Workdir;
use dda_record::state::{Run, State};
use dda_workflow::check_chain;
use serde_json::{Map, Value, json};

use super::log::figures_of;
use super::run::status_of;
use crate::context::Context;
use crate::reply::Reply;

/// Each part of a run under its heading, with its entries in order.
type Parts = Vec<(&'static str, Vec<(String, Value)>)>;

fn parts(workdir: &Workdir, state: &State, run: &Run) -> Result<Parts> {
    let start = &run.start;
    let inputs = [
        ("variant", json!(start.variant)),
        ("label", json!(state.run_label(run))),
        ("status", json!(status_of(workdir, run))),
        ("snapshot", json!(start.snapshot)),
        ("source", json!(start.source)),
        ("module", json!(start.module)),
        ("engine", json!(start.engine)),
        ("seed", json!(start.seed)),
    ];
    let outputs = run.outputs().into_iter().flatten().filter(|(name, _)| *name != "figures.json");
    let stdout = run.end.iter().map(|end| ("stdout".into(), json!(end.stdout)));
    Ok(vec![
        ("run", inputs.map(|(name, value)| (name.into(), value)).into()),
        ("params", start.params.clone().into_iter().collect()),
        ("needs", start.needs.iter().map(|(name, run)| (name.clone(), json!(run))).collect()),
        ("figures", figures_of(workdir, run)?.into_iter().collect()),
        (
            "outputs",
            outputs.map(|(name, digest)| (name.clone(), json!(digest))).chain(stdout).collect(),
        ),
    ])
}

fn shown(value: Option<&Value>) -> String {
    match value {
        None => "(none)".into(),
        Some(Value::String(text)) => {
            text.parse::<dda_core::Digest>().map_or(text.clone(), |digest| digest.short())
        }
        Some(other) => other.to_string(),
    }
}

pub fn diff(context: &mut Context, ids: [&str; 2]) -> Result<Reply> {
    let workdir = context.workdir()?;
    let state = check_chain(&workdir)?.state;
    let (a, b) = (state.find_cited(ids[0])?, state.find_cited(ids[1])?);
    let mut reply = Reply::new(json!({"a": a.start.run, "b": b.start.run}));
    let mut rows = vec![[
        String::new(),
        String::new(),
        format!("run {}", a.start.run),
        format!("run {}", b.start.run),
    ]];
    for ((heading, was), (_, now)) in
        parts(&workdir, &state, a)?.into_iter().zip(parts(&workdir, &state, b)?)
    {
        let [in_a, in_b] = [&was, &now]
            .map(|part| part.iter().map(|(name, value)| (name, value)).collect::<BTreeMap<_, _>>());
        let mut changed = Map::new();
        for (name, _) in was.iter().chain(&now) {
            let (was, now) = (in_a.get(name).copied(), in_b.get(name).copied());
            if was != now && changed.insert(name.clone(), json!([was, now])).is_none() {
                rows.push([heading.into(), name.clone(), shown(was), shown(now)]);
            }
        }
        reply.json[heading] = changed.into();
    }
    match rows.len() {
        1 => reply.text.line("the two runs have the same code, inputs and results"),
        _ => reply.text.table("", &rows),
    };

    // The main file has one key, whatever each run called it.
    let [was, now] = [a, b].map(|run| -> Result<BTreeMap<_, _>> {
        let texts = state.freeze_of(&run.start).map(|freeze| freeze.texts(&workdir)).transpose()?;
        let numbered = texts.into_iter().flatten().enumerate();
        Ok(numbered
            .map(|(at, (path, text))| (if at == 0 { "the main file".into() } else { path }, text))
            .collect())
    });
    let (was, now) = (was?, now?);
    reply.json["code"] = json!({});
    for name in was.keys().chain(now.keys().filter(|name| !was.contains_key(*name))) {
        let [was, now] = [&was, &now].map(|texts| texts.get(name).map_or("", String::as_str));
        if was != now {
            let diff = dda_report::diff(was, now);
            reply.text.line(format_args!("code, in {name}:"));
            for line in diff.lines() {
                reply.text.line(format_args!("  | {line}"));
            }
            reply.json["code"][name] = diff.into();
        }
    }
    Ok(reply)
}
