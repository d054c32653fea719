//! Running a variant on the synthetic data. It is no look: nothing is journaled or frozen.

use std::collections::BTreeMap;
use std::sync::Arc;

use dda_core::{Digest, Error, Host, Limits, Result, Stop, Wheel};
use dda_evidence::Workdir;
use dda_record::code::Variant;
use dda_record::event::Summary;
use dda_record::figures::Figures;
use dda_record::layout::VARIANTS;
use dda_record::roles::variant_of;
use dda_record::rules::Rule;
use dda_record::shuffle::{self, Shuffle};
use dda_record::state::State;
use dda_snapshot::Manifest;
use dda_verify::code::Code;
use dda_verify::job::{Finished, Setting};
use dda_verify::python;
use dda_verify::stores::Stores;
use serde_json::Value;

use crate::files::packages;
use crate::files::plan::read_plan;
use crate::files::temporary::stores_of;
use crate::files::variant::{file_to_run, planned_file, read_variant};
use crate::run::blame::Blame;
use crate::run::guess::Data;
use crate::run::request::{Request, no_file};
use crate::run::synthetic::Outline;

/// What a variant did on synthetic data.
pub struct Rehearsed {
    /// The file that ran last: the one asked for, or a step that it needs and that failed.
    pub path: String,
    /// Why it failed, if it did.
    pub stop: Option<Stop>,
    /// Whose fault that was.
    pub blame: Option<Blame>,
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
    /// Why the planned shuffle test could not be made of it.
    pub untestable: Option<Error>,
}

/// How hard a rehearsal tries to find synthetic data on which the code completes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// It records nothing. Python, whose libraries balk at gaps and odd values, gets tamer data too.
    Unrecorded,
    /// Every language does. If none will do, it lists the labels of categories, on the record.
    WithLabels,
}

struct Stage<'a> {
    outline: Outline<'a>,
    stores: Arc<Stores>,
    summary: Summary,
    wheels: Vec<Wheel>,
    limits: Limits,
}

/// The file that ran last, and how it ended.
struct Played {
    path: String,
    finished: Finished,
    blame: Option<Blame>,
}

/// A request for each planned variant whose code is not frozen yet.
pub fn unfrozen(workdir: &Workdir) -> Result<Vec<Request>> {
    let (plan, state) = (read_plan(workdir)?, State::fold(&workdir.read()?.journal)?);
    let planned = Summary::of(&plan.spec).variants.into_iter();
    let requests = planned.filter(|id| state.frozen(id).is_none()).map(|variant| {
        let file = file_to_run(workdir, &state, &variant)?.ok_or_else(|| no_file(&variant))?;
        Ok(Request { variant, file, ..Request::default() })
    });
    requests.collect()
}

/// Rehearses `request.file`, after the steps that it needs, under the spec and the config as they
/// are now. `request.variant` says which planned variant it is to be, if any.
pub fn rehearse(
    workdir: &Workdir,
    host: &Host,
    request: &Request,
    effort: Effort,
) -> Result<Rehearsed> {
    let (variant, outline) = (read_variant(workdir, &request.file)?, Outline::of(workdir, host)?);
    let (plan, fetch) =
        (outline.plan.clone(), |it: &[String]| host.engines.wheels(it, &*host.progress));
    let mut stage = Stage {
        summary: Summary::of(&plan.spec),
        limits: request.limits.over(plan.spec.limits.over(Limits::default())),
        wheels: packages::of(workdir, (&plan, &outline.state), &fetch)?,
        stores: stores_of(workdir, host),
        outline,
    };
    stage.outline.suit(&variant.source);
    for needed in plan.spec.needs.values().flatten().chain(&request.needs) {
        stage.step(variant_of(needed)).iter().for_each(|step| stage.outline.suit(&step.source));
    }
    let Played { path, finished, blame } = stage.try_in_turn(&variant, request, effort)?;
    let gives_a_row = finished.end.gives_a_row();
    let role = stage.outline.state.role_of(&request.variant);
    let is_primary = plan.spec.variants.first().is_some_and(|primary| primary == role);
    let shuffle = plan.spec.shuffle.as_ref();
    let rehearsed = Rehearsed {
        untestable: shuffle.and_then(|it| untestable((it, &stage.outline), &finished, is_primary)),
        path,
        blame,
        gives_a_row,
        figures: if gives_a_row { Figures::new() } else { finished.parsed_figures() },
        stop: finished.end.stop,
        fuel: finished.end.fuel,
        stdout: finished.stdout.into_bytes(),
        stderr: finished.stderr.into_bytes(),
        outputs: finished.outputs.into_keys().collect(),
    };
    for name in plan.spec.rules.iter().flat_map(Rule::figures).filter(|_| rehearsed.stop.is_none())
    {
        let (variant, figure) = stage.summary.split_name(name);
        let problem = match rehearsed.figures.get(figure) {
            _ if variant != role => continue,
            None if plan.spec.shuffle.is_some() && figure.starts_with(shuffle::PREFIX) => continue,
            None => "this does not record",
            Some(Value::Null) => {
                "is null here; the synthetic labels are made up, unless `expect` gives `levels`"
            }
            Some(_) => continue,
        };
        workdir.notes.push(format!("the spec's `rules` weigh `{name}`, which {problem}"));
    }
    workdir
        .notes
        .extend(rehearsed.untestable.iter().map(|it| format!("{}; {}", it.cause, it.remedy)));
    Ok(rehearsed)
}

/// To put that right after the first look would cost the test its label.
fn untestable(
    (shuffle, outline): (&Shuffle, &Outline),
    finished: &Finished,
    is_primary: bool,
) -> Option<Error> {
    let Shuffle { source, figure, .. } = shuffle;
    let meta = outline.sources.iter().find(|it| it.alias == *source)?;
    let is_text = meta.schema.as_ref()?.parts.iter().all(|part| part.delimiter.is_some());
    let reads_files =
        finished.end.read.iter().any(|it| it.starts_with(&format!("/data/{source}/")));
    if reads_files && !is_text && meta.files.len() > 1 {
        let cause = format!(
            "the shuffle test cannot write the files of `{source}` again, and this code reads them"
        );
        return Some(Error::refused(
            cause,
            format!("read the table, with `dda.table(\"{source}\")`"),
        ));
    }
    let is_lacking = is_primary
        && finished.end.stop.is_none()
        && !finished.parsed_figures().contains_key(figure);
    is_lacking.then(|| {
        Error::refused(
            format!("the spec's `shuffle` tests `{figure}`, which this code does not record"),
            "name a figure that `dda rehearse` lists; if the real data will give it, run `dda go --anyway`",
        )
    })
}

impl Stage<'_> {
    fn try_in_turn(
        &mut self,
        variant: &Variant,
        request: &Request,
        effort: Effort,
    ) -> Result<Played> {
        let is_settled =
            |played: &Played| !matches!(played.blame, Some(Blame::Values | Blame::CodeOrLabels));
        let on = |stage: &Self, data| {
            stage.play(variant, request, &stage.outline.made_up(data, &stage.stores)?)
        };
        let rough = on(self, Data::Rough)?;
        if is_settled(&rough)
            || (effort == Effort::Unrecorded && variant.source.language.engine() != Some("python"))
        {
            return Ok(rough);
        }
        let mut played = on(self, Data::Tame)?;
        if !is_settled(&played) {
            played = Some(on(self, Data::TwoValued)?).filter(is_settled).unwrap_or(played);
        }
        if !is_settled(&played) && effort == Effort::WithLabels && self.outline.list_labels()? {
            played = on(self, Data::Tame)?;
        }
        self.outline.workdir.notes.extend(played.blame.is_none().then(|| {
            format!(
                "{} completed only on tame synthetic data, with no missing values; if the real data has some, handle them",
                variant.path
            )
        }));
        Ok(played)
    }

    fn play(&self, variant: &Variant, request: &Request, synthetic: &Manifest) -> Result<Played> {
        let Outline { host, plan, state, sources, .. } = &self.outline;
        let role = state.role_of(request.supersedes.as_ref().unwrap_or(&request.variant));
        let mut inputs = BTreeMap::new();
        for needed in
            self.summary.needs_of(role).iter().chain(&self.summary.each_cell(&request.needs))
        {
            let variant = variant_of(needed);
            let params = self.summary.needed_cell(state.role_of(variant), needed);
            let asked = Request { variant: variant.into(), params, ..Request::default() };
            let step = self.play(&self.step(variant)?, &asked, synthetic)?;
            if step.blame.is_some() {
                return Ok(step);
            }
            inputs.extend(step.finished.as_inputs(needed, &asked.params)?);
        }
        let code = Code::new(host, &self.stores, variant)?;
        if python::is_for(code.engine()) {
            inputs.extend(python::mounts((plan, state), synthetic, &self.wheels)?);
        }
        let program = code.load(host, 1)?;
        host.progress.doing(&format!("rehearsing {}", variant.path));
        // Not the lock's seed: a rehearsal must not show which numbers the run will draw.
        let seed = Digest::derive("dda rehearsal", &[]);
        let job = Setting::new(synthetic, &variant.source, code.engine()).with(inputs).job(
            &self.summary.cell_with(role, &request.params),
            seed,
            self.limits,
        );
        let mut finished = Finished::new("", program.run(&job, Arc::clone(&self.stores) as _));
        finished.host_error.take().map_or(Ok(()), Err)?;
        let blame =
            finished.end.stop.is_some().then(|| Blame::of(&finished, &variant.source, sources));
        Ok(Played { path: variant.path.clone(), finished, blame })
    }

    /// The code that a real run would get its input from.
    fn step(&self, id: &str) -> Result<Variant> {
        let Outline { workdir, state, .. } = &self.outline;
        if let Some(frozen) = state.frozen(state.holder_of(id)) {
            return Ok(Variant { path: frozen.path.clone(), source: frozen.load(*workdir)? });
        }
        let file = planned_file(workdir, id)?.ok_or_else(|| {
            Error::input(
                format!("the step `{id}` is needed, and has no file"),
                format!("write {VARIANTS}/{id}.sql, .py or .rs"),
            )
        })?;
        read_variant(workdir, &file)
    }
}
