//! `run`, and how a run is shown.

use std::sync::atomic::Ordering;

use dda_core::text::{shell_word, thousands};
use dda_core::{Error, LimitOverrides, Result};
use dda_evidence::Workdir;
use dda_pipeline::{Figures, Params, Request, Run, RunLabel};
use serde_json::{Value, json};

use super::with_next;
use crate::args::RunArgs;
use crate::context::Context;
use crate::reply::Reply;
use crate::text::Text;

pub fn run(context: &mut Context, args: RunArgs) -> Result<Reply> {
    let workdir = context.workdir()?;
    let limits: LimitOverrides = serde_json::from_value(json!(distinct("--limit", args.limit)?))
        .map_err(|error| {
            Error::input(
                format!("--limit: {error}"),
                "give a limit and a whole number, as in --limit seconds=7200",
            )
        })?;
    let requests = match args.variant.zip(args.file) {
        Some((variant, file)) => {
            // The commands that dda suggests name files from the workdir.
            let in_workdir =
                Some(workdir.root().join(&file)).filter(|there| !file.exists() && there.exists());
            let params = distinct("--param", args.param)?;
            vec![Request {
                variant,
                file: in_workdir.unwrap_or(file),
                params,
                ..Request::default()
            }]
        }
        None => dda_pipeline::planned_requests(&workdir, &mut context.notes)?,
    };
    if requests.is_empty() {
        context.notes.push("every planned run has been made".into());
    }

    let kernel = context.kernel(&workdir)?;
    // Until a run starts there is nothing to record, and Ctrl-C may simply end the process.
    let catch_interrupts = || {
        let interrupt = kernel.interrupt_flag();
        ctrlc::set_handler(move || interrupt.store(true, Ordering::Relaxed)).ok();
    };
    let mut reply = Reply::new(json!({}));
    let mut runs = Vec::new();
    for request in requests {
        let request = Request { why: args.why.clone(), limits, ..request };
        let ran = match dda_pipeline::run(
            &workdir,
            &kernel,
            &request,
            &catch_interrupts,
            &mut context.notes,
        ) {
            Ok(ran) => ran,
            Err(error) => {
                reply.error = Some(error);
                break;
            }
        };
        let shown =
            Shown { workdir: &workdir, run: &ran.run, label: ran.label, figures: &ran.figures };
        runs.push(shown.with_streams(&mut reply.text, &ran.stdout, &ran.stderr));
        if let Some(stop) = ran.run.end.as_ref().and_then(|end| end.stop.as_ref()) {
            let cause = format!("`{}` {}: {stop}", request.variant, shown.status());
            reply.error = Some(
                ran.host_error
                    .unwrap_or_else(|| Error::refused(cause, ran.remedy.unwrap_or_default())),
            );
        }
        if kernel.interrupt_flag().load(Ordering::Relaxed) {
            break;
        }
    }
    reply.json["runs"] = runs.into();
    if reply.error.is_some() { Ok(reply) } else { with_next(reply, &workdir) }
}

fn distinct(flag: &str, pairs: Vec<(String, Value)>) -> Result<Params> {
    let mut named = Params::new();
    for (name, value) in pairs {
        if named.insert(name.clone(), value).is_some() {
            return Err(Error::input(format!("{flag} {name} is given twice"), "give it once"));
        }
    }
    Ok(named)
}

/// A run with no end was killed, unless its process is still there.
pub fn status_of(workdir: &Workdir, run: &Run) -> String {
    match &run.end {
        Some(end) => end.status.to_string(),
        None if workdir.is_running(&run.start.run) => "running".into(),
        None => "aborted".into(),
    }
}

/// A run as `run`, `log` and `show` present it.
pub struct Shown<'a> {
    pub workdir: &'a Workdir,
    pub run: &'a Run,
    pub label: RunLabel,
    pub figures: &'a Figures,
}

impl Shown<'_> {
    pub fn status(&self) -> String {
        status_of(self.workdir, self.run)
    }

    /// The variant's id, and its parameters.
    pub fn name(&self) -> String {
        let params = self.run.start.params.iter().map(|(name, value)| format!(" {name}={value}"));
        format!("{}{}", self.run.start.variant, params.collect::<String>())
    }

    pub fn json(&self) -> Value {
        let (start, end) = (&self.run.start, self.run.end.as_ref());
        json!({
            "run": start.run,
            "variant": start.variant,
            "params": start.params,
            "why": start.why,
            "at": self.run.at,
            "label": self.label,
            "status": self.status(),
            "stop": end.and_then(|end| end.stop.as_ref()),
            "fuel": end.map_or(0, |end| end.fuel),
            "module": start.module,
            "snapshot": start.snapshot,
            "seed": start.seed,
            "figures": self.figures,
            "outputs": end.map(|end| end.outputs.clone()).unwrap_or_default(),
            "read": end.map(|end| end.read.clone()).unwrap_or_default(),
        })
    }

    /// Writes the whole run to `text`, and returns the same as JSON.
    pub fn with_streams(&self, text: &mut Text, stdout: &[u8], stderr: &[u8]) -> Value {
        let (start, end) = (&self.run.start, self.run.end.as_ref());
        text.line(format_args!("{}: {}, {}", self.name(), self.status(), self.label));
        let mut json = self.json();
        for (name, bytes) in [("stdout", stdout), ("stderr", stderr)] {
            text.quote(bytes, &format!("dda show {} {name}", start.run));
            json[name] = String::from_utf8_lossy(bytes).into();
        }
        let figures: Vec<_> =
            self.figures.iter().map(|(name, value)| [name.clone(), format!("= {value}")]).collect();
        text.table("  ", &figures);
        let outputs = end
            .into_iter()
            .flat_map(|end| end.outputs.keys())
            .filter(|name| *name != "figures.json");
        let outputs: Vec<_> = outputs.map(|name| shell_word(name)).collect();
        if !outputs.is_empty() {
            let more = if outputs.len() > 20 { ", …" } else { "" };
            text.line(format_args!(
                "  outputs: {}{more}",
                outputs[..outputs.len().min(20)].join(", ")
            ));
        }
        let fuel = thousands(end.map_or(0, |end| end.fuel));
        text.line(format_args!(
            "  run {}, fuel {fuel}, module {}",
            start.run,
            start.module.short()
        ));
        json
    }
}
