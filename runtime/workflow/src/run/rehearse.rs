//! Running a variant on the synthetic data. It is no look: nothing is journaled or frozen.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use dda_core::{Digest, Error, Host, Limits, Result, Stop};
use dda_evidence::Workdir;
use dda_record::code::Variant;
use dda_record::event::Summary;
use dda_record::figures::Figures;
use dda_record::layout::VARIANTS;
use dda_record::plan::Plan;
use dda_record::rules::Rule;
use dda_record::sources::in_source;
use dda_record::state::State;
use dda_snapshot::{Manifest, expected_schema, synthesize};
use dda_verify::code::Code;
use dda_verify::job::{Finished, Setting};
use dda_verify::stores::Stores;
use serde_json::Value;

use crate::files::plan::read_plan;
use crate::files::temporary::stores_of;
use crate::files::variant::{planned_file, read_variant};
use crate::run::meta;
use crate::run::request::Request;

/// What a variant did on synthetic data.
pub struct Rehearsed {
    /// The file that ran last: the one asked for, or a step that it needs and that failed.
    pub path: String,
    /// Why it failed, if it did.
    pub stop: Option<Stop>,
    /// How much fuel it used.
    pub fuel: u64,
    /// The numbers that it reported, which say nothing of the real data.
    pub figures: Figures,
    /// What it printed.
    pub stdout: Vec<u8>,
    /// What it wrote to standard error.
    pub stderr: Vec<u8>,
    /// The names of its outputs.
    pub outputs: Vec<String>,
    /// Whether its last query hands on a row of a source, and so gives no figures.
    pub gives_a_row: bool,
}

struct Stage<'a> {
    workdir: &'a Workdir,
    host: &'a Host,
    stores: Arc<Stores>,
    state: State,
    summary: Summary,
    synthetic: Manifest,
    limits: Limits,
}

/// Rehearses `request.file`, after the steps that it needs, under the spec and the config as they
/// are now. `request.variant` says which planned variant it is to be, if any.
pub fn rehearse(workdir: &Workdir, host: &Host, request: &Request) -> Result<Rehearsed> {
    let variant = read_variant(workdir, &request.file)?;
    let (plan, state) = (read_plan(workdir)?, State::fold(&workdir.read()?.journal)?);
    let stores = stores_of(workdir, host);
    let stage = Stage {
        synthetic: synthetic(workdir, host, (&plan, &state), &stores)?,
        summary: Summary::of(&plan.spec),
        limits: request.limits.over(plan.spec.limits.over(Limits::default())),
        workdir,
        host,
        stores,
        state,
    };
    let (path, finished) = stage.play(&variant, request)?;
    let gives_a_row = finished.end.gives_a_row();
    let rehearsed = Rehearsed {
        path,
        gives_a_row,
        figures: if gives_a_row { Figures::new() } else { finished.parsed_figures() },
        stop: finished.end.stop,
        fuel: finished.end.fuel,
        stdout: finished.stdout.into_bytes(),
        stderr: finished.stderr.into_bytes(),
        outputs: finished.outputs.into_keys().collect(),
    };
    let role = stage.state.role_of(&request.variant);
    for name in plan.spec.rules.iter().flat_map(Rule::figures).filter(|_| rehearsed.stop.is_none())
    {
        let (variant, figure) = stage.summary.split_name(name);
        let problem = match rehearsed.figures.get(figure) {
            _ if variant != role => continue,
            None => "this does not record",
            Some(Value::Null) => {
                "is null here; the synthetic labels are made up, unless `expect` gives `levels`"
            }
            Some(_) => continue,
        };
        workdir.notes.push(format!("the spec's `rules` weigh `{name}`, which {problem}"));
    }
    Ok(rehearsed)
}

fn synthetic(
    workdir: &Workdir,
    host: &Host,
    (plan, state): (&Plan, &State),
    stores: &Stores,
) -> Result<Manifest> {
    let mut synthetic = Manifest::default();
    for alias in &plan.spec.sources {
        let source = plan.config.source(alias)?;
        let expectation = plan.spec.expect.get(alias).cloned().unwrap_or_default();
        let (names, schema) = match meta::describe(workdir, host, state, (alias, source))? {
            Some(meta) => (meta.files.into_iter().map(|(name, _)| name).collect(), meta.schema),
            None => {
                workdir.notes.push(format!("source `{alias}` does not exist yet, so its synthetic data has only the columns in `expect`"));
                let name =
                    Path::new(&source.paths[0]).file_name().unwrap_or_default().to_string_lossy();
                (vec![name.to_string()], expected_schema(&name, source, &expectation))
            }
        };
        if schema.is_none() {
            workdir
                .notes
                .push(format!("source `{alias}` has no table, so its synthetic files are empty"));
        }
        let made = synthesize(alias, &names, schema.as_ref(), &expectation, stores)
            .map_err(in_source(alias))?;
        synthetic.sources.insert(alias.clone(), made);
    }
    Ok(synthetic)
}

impl Stage<'_> {
    /// The file that ran last, and how it ended.
    fn play(&self, variant: &Variant, request: &Request) -> Result<(String, Finished)> {
        let role = self.state.role_of(request.supersedes.as_ref().unwrap_or(&request.variant));
        let mut inputs = BTreeMap::new();
        for needed in self.summary.needs_of(role).iter().chain(&request.needs) {
            let (path, step) = self.play(
                &self.step(needed)?,
                &Request { variant: needed.clone(), ..Request::default() },
            )?;
            if step.end.stop.is_some() {
                return Ok((path, step));
            }
            inputs.extend(step.as_inputs(needed)?);
        }
        let code = Code::new(self.host, &self.stores, variant)?;
        let program = code.load(self.host, 1)?;
        self.host.progress.doing(&format!("rehearsing {}", variant.path));
        // Not the lock's seed: a rehearsal must not show which numbers the run will draw.
        let seed = Digest::derive("dda rehearsal", &[]);
        let job = Setting::new(&self.synthetic, &variant.source, code.engine()).with(inputs).job(
            &self.summary.cell_with(role, &request.params),
            seed,
            self.limits,
        );
        let mut finished = Finished::new("", program.run(&job, Arc::clone(&self.stores) as _));
        finished.host_error.take().map_or(Ok(()), Err)?;
        Ok((variant.path.clone(), finished))
    }

    /// The code that a real run would get its input from.
    fn step(&self, id: &str) -> Result<Variant> {
        if let Some(frozen) = self.state.frozen(self.state.holder_of(id)) {
            return Ok(Variant { path: frozen.path.clone(), source: frozen.load(self.workdir)? });
        }
        let file = planned_file(self.workdir, id)?.ok_or_else(|| {
            Error::input(
                format!("the step `{id}` is needed, and has no file"),
                format!("write {VARIANTS}/{id}.sql, .py or .rs"),
            )
        })?;
        read_variant(self.workdir, &file)
    }
}
