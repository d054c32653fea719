//! `run` and `grid`, and how a run is shown.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use dda_core::RunLabel;
use dda_core::text::{count, shell_word, thousands};
use dda_core::{Error, Host, LimitOverrides, Result, Status};
use dda_evidence::Workdir;
use dda_record::event::Params;
use dda_record::figures::{Figures, recorded_figures};
use dda_record::state::{Run, State};
use dda_workflow::{Ran, Request, remedy_for};
use serde_json::{Value, json};

use super::curve::curve;
use super::with_next;
use crate::args::{InputArgs, LimitArgs, RunArgs};
use crate::context::Context;
use crate::reply::Reply;
use crate::text::Text;

const NAMES_SHOWN: usize = 20;

pub fn run(context: &mut Context, args: RunArgs) -> Result<Reply> {
    let workdir = context.workdir()?;
    let asked = request_for(&workdir, args.file, args.inputs)?;
    let asked = Request { why: args.why, supersedes: args.supersedes, ..asked };
    let (requests, known) = match args.variant {
        Some(variant) => (vec![Request { variant, ..asked }], None),
        None if args.all => planned(&workdir, &asked).map(|(all, state)| (all, Some(state)))?,
        None => (vec![asked], None),
    };
    make(context, &workdir, requests, known)
}

pub fn grid(context: &mut Context, only: Option<&str>, limits: LimitArgs) -> Result<Reply> {
    let workdir = context.workdir()?;
    let (mut requests, state) =
        planned(&workdir, &Request { limits: limits_of(limits)?, ..Request::default() })?;
    let grids = state.lock().into_iter().flat_map(|lock| lock.event.summary.grid.keys());
    let wanted: Vec<_> =
        grids.filter(|planned| only.is_none_or(|only| state.role_of(only) == *planned)).collect();
    if wanted.is_empty() {
        return Err(Error::input(
            format!(
                "the locked spec has no `grid`{}",
                only.map(|id| format!(" for `{id}`")).unwrap_or_default()
            ),
            "add one like `grid: {baseline: {trim: [0, 0.01]}}`, and run `dda lock --amend REASON`",
        ));
    }
    requests
        .retain(|request| wanted.iter().any(|planned| state.holder_of(planned) == request.variant));
    make(context, &workdir, requests, Some(state))
}

/// The planned runs that are still to be made, with the reason and the limits of `asked`.
fn planned(workdir: &Workdir, asked: &Request) -> Result<(Vec<Request>, State)> {
    let (planned, state) = dda_workflow::planned_requests(workdir)?;
    let as_asked = |request| Request { why: asked.why.clone(), limits: asked.limits, ..request };
    Ok((planned.into_iter().map(as_asked).collect(), state))
}

fn make(
    context: &mut Context,
    workdir: &Workdir,
    requests: Vec<Request>,
    known: Option<State>,
) -> Result<Reply> {
    if requests.is_empty() {
        context.notes.push("every planned run has been made".into());
    }
    let (mut reply, known) = made(context, (workdir, &context.host(workdir)?), requests, known);
    if reply.error.is_none() {
        let Some(state) = known else { return with_next(reply, workdir) };
        super::advise(&mut reply, &dda_workflow::next_step(workdir, &state)?, workdir);
    }
    Ok(reply)
}

/// Each step hands its state on in `known`, so the journal is folded once.
pub fn made(
    context: &Context,
    (workdir, host): (&Workdir, &Host),
    requests: Vec<Request>,
    mut known: Option<State>,
) -> (Reply, Option<State>) {
    let mut reply = Reply::new(json!({}));
    let mut runs = Vec::new();
    for request in requests {
        let cells = match dda_workflow::run(workdir, host, &request, known.take()) {
            Ok(cells) => cells,
            // The others can be asked for meanwhile.
            Err(error) if error.kind == dda_core::ErrorKind::Waiting => {
                reply.error.get_or_insert(error);
                continue;
            }
            // A step that failed is the cause, and not the one that needed it.
            Err(error) => {
                reply.error.get_or_insert(error);
                break;
            }
        };
        context.notes.extend(cells.iter().find_map(|ran| note_on_a_row(&ran.run)));
        let mut in_full = Text::default();
        for ran in &cells {
            let shown = Shown {
                workdir,
                run: &ran.run,
                label: ran.state.run_label(&ran.run),
                figures: &ran.figures,
            };
            let text = if cells.len() == 1 { &mut reply.text } else { &mut in_full };
            runs.push(shown.with_streams(text, &ran.stdout, &ran.stderr));
        }
        if cells.len() > 1 {
            in_brief(&mut reply.text, &cells);
        }
        reply.error = reply.error.or_else(|| cells.iter().find_map(failure_of));
        known = cells.into_iter().find_map(|ran| Arc::into_inner(ran.state));
        if host.kernel.was_interrupted() {
            break;
        }
    }
    reply.json["runs"] = runs.into();
    known.iter().for_each(|state| dda_workflow::keep_checkpoint(workdir, state));
    (reply, known)
}

fn in_brief(text: &mut Text, cells: &[Ran]) {
    let (state, variant) = (&cells[0].state, &cells[0].run.start.variant);
    let mut kinds = BTreeMap::<_, u64>::new();
    for Ran { run, .. } in cells {
        let status = run.end.as_ref().map_or(Status::Aborted, |end| end.status);
        *kinds.entry(format!("{status}, {}", state.run_label(run))).or_default() += 1;
    }
    let kinds: Vec<_> =
        kinds.iter().map(|(kind, number)| format!("{} {kind}", thousands(*number))).collect();
    text.line(format_args!("{variant}, {}: {}", count(cells.len(), "cell"), kinds.join("; ")));
    let primary = state.lock().map(|lock| lock.event.summary.primary_cell(state.role_of(variant)));
    let cells: Vec<_> = cells.iter().map(|ran| (&ran.run, &ran.figures)).collect();
    curve(text, &primary.unwrap_or_default(), &cells);
}

pub fn about_a_row(variant: &str) -> String {
    format!(
        "{variant} hands on a row of the data, which is an output, result.csv, and gives no figures; \
         for a figure, end in an aggregate, such as `SELECT max(total) AS largest FROM orders`"
    )
}

pub fn note_on_a_row(run: &Run) -> Option<String> {
    run.end.as_ref()?.gives_a_row().then(|| about_a_row(&format!("`{}`", run.start.variant)))
}

/// `days=7 trim=0.01`.
pub fn choices(params: &Params) -> String {
    params.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

pub fn failure_of(ran: &Ran) -> Option<Error> {
    let stop = ran.run.end.as_ref()?.stop.as_ref()?;
    let cause = format!("`{}` {}: {stop}", ran.run.start.variant, Status::of(Some(stop)));
    let failure = Error::refused(cause, remedy_for(&ran.state, &ran.run).unwrap_or_default());
    Some(ran.host_error.clone().unwrap_or(failure))
}

/// The commands that dda suggests name files from the workdir, and an id stands for its file.
fn locate(workdir: &Workdir, file: PathBuf) -> Result<PathBuf> {
    match [file.clone(), workdir.root().join(&file)].into_iter().find(|path| path.is_file()) {
        Some(found) => Ok(found),
        None if file.extension().is_some() => Ok(file),
        None => dda_workflow::planned_file(workdir, &file.to_string_lossy())?.ok_or_else(|| {
            Error::input(
                format!("there is no file {0}, and no variants/{0}.*", file.display()),
                "give the variant's file, such as variants/baseline.sql",
            )
        }),
    }
}

pub fn request_for(workdir: &Workdir, file: Option<PathBuf>, inputs: InputArgs) -> Result<Request> {
    let file = file.map(|file| locate(workdir, file)).transpose()?.unwrap_or_default();
    Ok(Request {
        variant: file.file_stem().unwrap_or_default().to_string_lossy().into(),
        file,
        params: distinct("--param", inputs.param)?,
        needs: inputs.needs,
        limits: limits_of(inputs.limits)?,
        ..Request::default()
    })
}

pub fn limits_of(LimitArgs { limit }: LimitArgs) -> Result<LimitOverrides> {
    serde_json::from_value(json!(distinct("--limit", limit)?)).map_err(|_| {
Error::input(
"--limit takes fuel, memory_mb, seconds, output_mb, stdout_mb or files, and a whole number",
"write it as in --limit seconds=7200",
)
})
}

/// The figures, and the names of the other outputs.
pub fn figures_table<'a>(
    text: &mut Text,
    figures: &Figures,
    outputs: impl Iterator<Item = &'a String>,
) {
    let figures: Vec<_> =
        figures.iter().map(|(name, value)| [name.clone(), format!("= {value}")]).collect();
    text.table("  ", &figures);
    let outputs: Vec<_> =
        outputs.filter(|name| *name != "figures.json").map(|name| shell_word(name)).collect();
    list(text, "outputs", &outputs);
}

fn list(text: &mut Text, heading: &str, names: &[impl Borrow<str>]) {
    if !names.is_empty() {
        let more = if names.len() > NAMES_SHOWN { ", …" } else { "" };
        text.line(format_args!(
            "  {heading}: {}{more}",
            names[..names.len().min(NAMES_SHOWN)].join(", ")
        ));
    }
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
        None if run.is_held => "awaiting release".into(),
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
        format!("{} {}", self.run.start.variant, choices(&self.run.start.params)).trim_end().into()
    }

    /// The figures that are shown here, and are not committed.
    fn withheld(&self) -> Vec<&str> {
        let Some(end) = self.run.end.as_ref().filter(|end| end.withheld().is_some()) else {
            return Vec::new();
        };
        let committed = recorded_figures(self.workdir, end).unwrap_or_default();
        let withheld = self
            .figures
            .iter()
            .filter(|(name, value)| value.is_string() || committed.get(*name) != Some(value));
        withheld.map(|(name, _)| name.as_str()).collect()
    }

    pub fn json(&self) -> Value {
        let (start, end) = (&self.run.start, self.run.end.as_ref());
        json!({
            "run": start.run,
            "variant": start.variant,
            "params": start.params,
            "why": start.why,
            "supersedes": start.supersedes,
            "needs": start.needs,
            "at": self.run.at,
            "label": self.label,
            "status": self.status(),
            "stop": end.and_then(|end| end.stop.as_ref()),
            "fuel": end.map_or(0, |end| end.fuel),
            "module": start.module,
            "engine": start.engine,
            "snapshot": start.snapshot,
            "seed": start.seed,
            "figures": self.figures,
            "withheld": self.withheld(),
            "outputs": end.map(|end| end.outputs.clone()).unwrap_or_default(),
            "read": end.map(|end| end.read.clone()).unwrap_or_default(),
        })
    }

    /// Writes the whole run to `text`, and returns the same as JSON.
    pub fn with_streams(&self, text: &mut Text, stdout: &[u8], stderr: &[u8]) -> Value {
        let (start, end) = (&self.run.start, self.run.end.as_ref());
        let role = start.supersedes.as_ref().map(|planned| format!(", in place of {planned}"));
        text.line(format_args!(
            "{}: {}, {}{}",
            self.name(),
            self.status(),
            self.label,
            role.unwrap_or_default()
        ));
        let mut json = self.json();
        for (name, bytes) in [("stdout", stdout), ("stderr", stderr)] {
            text.quote(bytes, &format!("dda show {} {name}", start.run));
            json[name] = String::from_utf8_lossy(bytes).into();
        }
        figures_table(text, self.figures, end.into_iter().flat_map(|end| end.outputs.keys()));
        list(text, "withheld from git and the report unless cited", &self.withheld());
        let fuel = thousands(end.map_or(0, |end| end.fuel));
        let (code, digest) =
            start.engine.map_or(("module", start.module), |engine| ("engine", engine));
        text.line(format_args!("  run {}, fuel {fuel}, {code} {}", start.run, digest.short()));
        json
    }
}
