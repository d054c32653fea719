use dda_core::text::{count, thousands};
use dda_core::{Error, Host, LimitOverrides, Result, Step};
use dda_evidence::Workdir;
use dda_workflow::{PROFILE_OUTPUT, output};
use serde_json::{Value, json};

use super::run::{failure_of, limits_of};
use super::with_next;
use crate::args::LimitArgs;
use crate::context::Context;
use crate::reply::Reply;
use crate::text::Text;

const LEVELS_SHOWN: usize = 12;

pub fn profile(context: &mut Context, limits: LimitArgs) -> Result<Reply> {
    let workdir = context.workdir()?;
    let reply = profiled(&workdir, &context.host(&workdir)?, limits_of(limits)?)?;
    if reply.error.is_some() { Ok(reply) } else { with_next(reply, &workdir) }
}

pub fn profiled(workdir: &Workdir, host: &Host, limits: LimitOverrides) -> Result<Reply> {
    let ran = dda_workflow::profile(workdir, host, limits)?;
    if let Some(error) = failure_of(&ran) {
        return Err(error.with_detail(String::from_utf8_lossy(&ran.stderr)));
    }
    let digest = ran.run.outputs().and_then(|outputs| outputs.get(PROFILE_OUTPUT));
    let bytes = digest.map(|digest| output(workdir, *digest)).transpose()?.unwrap_or_default();
    let found: Value = serde_json::from_slice(&bytes).unwrap_or_default();

    let mut reply = Reply::new(
        json!({"run": ran.run.start.run, "tables": found["tables"], "unmet": found["unmet"]}),
    );
    for (alias, table) in found["tables"].as_object().into_iter().flatten() {
        describe(&mut reply.text, alias, table);
    }
    let unmet: Vec<_> =
        found["unmet"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    for finding in &unmet {
        reply.text.line(format_args!("unmet: {finding}"));
    }
    if unmet.is_empty() {
        reply.text.line(format_args!(
            "profile {}: nothing goes against the spec's `expect`",
            ran.run.start.run
        ));
        return Ok(reply);
    }
    reply.error = Some(Error::refused(
        format!("the data misses {} of the spec", count(unmet.len(), "expectation")),
        Step::Amend.amid("correct the data, the config or `expect`, then run ", ""),
    ));
    Ok(reply)
}

fn describe(text: &mut Text, alias: &str, table: &Value) {
    text.line(format_args!("{alias}: {}", count(table["rows"].as_u64().unwrap_or(0), "row")));
    let keys = ["name", "type", "nulls", "min", "max", "mean", "sd", "levels"];
    let columns = table["columns"].as_array().into_iter().flatten();
    let rows =
        columns.map(|column| keys.map(|key| shown(&column[key], matches!(key, "mean" | "sd"))));
    text.table("  ", &[keys.map(String::from)].into_iter().chain(rows).collect::<Vec<_>>());
}

fn shown(value: &Value, rounded: bool) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Object(levels) => {
            let counted = levels
                .iter()
                .map(|(label, rows)| format!("{label} {}", thousands(rows.as_u64().unwrap_or(0))));
            let more = (levels.len() > LEVELS_SHOWN).then(|| "…".into());
            counted.take(LEVELS_SHOWN).chain(more).collect::<Vec<_>>().join("; ")
        }
        // Six digits; `--json` has them all.
        Value::Number(number) if rounded => {
            let six = format!("{:.5e}", number.as_f64().unwrap_or_default());
            six.parse::<f64>().map_or(six, |rounded| format!("{rounded:?}"))
        }
        _ => value.to_string(),
    }
}
