//! Running a variant. The start is journaled and anchored before the guest begins, and the result
//! leaves this module only after its end is.

use std::path::PathBuf;
use std::sync::Arc;

use dda_core::text::shell_word;
use dda_core::{Built, Digest, Error, Hashed, Job, Kernel, LimitOverrides, Limits, Result};
use dda_evidence::{Running, Workdir, random_id};

use crate::event::{Event, Freeze, Params, Start};
use crate::exposure::Sightings;
use crate::figures::{Figures, recorded_figures};
use crate::job::{Finished, job};
use crate::labels::{Attempt, RunLabel};
use crate::names::require_name;
use crate::plan::{Plan, require_unchanged};
use crate::session::Session;
use crate::state::{Run, State};
use crate::variant::{FOLDER, Variant};
use crate::{Notes, sources};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub variant: String,
    pub file: PathBuf,
    pub params: Params,
    /// Needed for a run that the plan does not hold.
    pub why: Option<String>,
    /// Over the spec's. A guest cannot see limits, so these do not change the label.
    pub limits: LimitOverrides,
}

pub struct Ran {
    pub run: Run,
    pub label: RunLabel,
    pub figures: Figures,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// What to do about a run that did not complete.
    pub remedy: Option<String>,
    /// Why the host aborted it, if it did.
    pub host_error: Option<Error>,
}

/// Builds, freezes and runs a variant. `about_to_start` is called once nothing is left to refuse.
///
/// # Errors
/// If the run is refused or does not build; nothing is frozen then. A run that fails is no error.
pub fn run(
    workdir: &Workdir,
    kernel: &dyn Kernel,
    request: &Request,
    about_to_start: &dyn Fn(),
    notes: &mut Notes,
) -> Result<Ran> {
    require_name("a variant's id", &request.variant)?;
    request.params.keys().try_for_each(|name| require_name("a parameter's name", name))?;

    // Building takes seconds, so other writers may go on meanwhile, and admission is checked twice.
    let session = Session::open(workdir, notes)?;
    session.state.require_lock()?;
    let mut variant = Variant::read(workdir, &request.file)?;
    admit(&session, request, &mut variant)?;
    let frozen = session.state.frozen(&request.variant).cloned();
    drop(session);
    let built = match frozen {
        Some(Freeze { module: Some(module), compiler, .. }) => {
            Built { module: workdir.object(module)?, compiler }
        }
        _ => kernel.build(&variant.source, &variant.path)?,
    };
    let program = kernel.load(&built.module)?;

    let mut session = Session::open(workdir, notes)?;
    let snapshot = admit(&session, request, &mut variant)?;
    if session.commit_lock()? {
        notes.push("committed the lock again, as the branch had lost it".into());
    }
    about_to_start();
    let (id, job, running) =
        start(&mut session, kernel, request, (&variant, &built), snapshot, notes)?;
    drop(session);

    let finished = Finished::new(&id, program.run(&job, Arc::new(workdir.store())));
    finished.keep_outputs(&workdir.store())?;
    let mut session = Session::open(workdir, notes)?;
    session.record(Event::End(finished.end.clone()), finished.figures().as_slice())?;
    drop(running);

    let run = session.state.find_run(&id)?.clone();
    Ok(Ran {
        label: session.state.run_label(&run),
        figures: recorded_figures(workdir, &finished.end)?,
        remedy: crate::status::remedy_for(&session.state, &run),
        run,
        stdout: finished.stdout.into_bytes(),
        stderr: finished.stderr.into_bytes(),
        host_error: finished.host_error,
    })
}

/// Checks that the run may be made, and returns the snapshot that it will see.
fn admit(session: &Session, request: &Request, variant: &mut Variant) -> Result<Digest> {
    let (state, id) = (&session.state, &request.variant);
    let lock = state.require_lock()?;
    require_unchanged(session.workdir, lock)?;
    let snapshot = lock.snapshot.ok_or_else(|| {
        Error::refused(
            format!("the lock has no snapshot of {} yet", lock.event.pending.join(", ")),
            "run `dda snapshot`",
        )
    })?;
    let file = shell_word(&variant.path);
    if let Some(frozen) = state.frozen(id)
        && let Some(changed) = variant.compare_with(frozen)
    {
        let since = if frozen.module.is_some() {
            "its first run"
        } else {
            "the first run of this analysis"
        };
        return Err(Error::refused(
            format!("`{id}` has been frozen since {since}, and {changed} has changed"),
            format!(
                "give the new code a new id: `dda run --variant {} {file} --why REASON`",
                state.unused_id(id)
            ),
        ));
    }
    let attempt = Attempt { variant: id, params: &request.params, lock: lock.event.lock, snapshot };
    match state.label(&attempt) {
        Err(reason) if request.why.as_ref().is_none_or(|why| why.trim().is_empty()) => {
            Err(Error::refused(
                format!("this run of `{id}` would be exploratory, because {reason}"),
                format!(
                    "say why you are making it: `{} --why REASON`",
                    run_command(id, &variant.path, &request.params)
                ),
            ))
        }
        _ => Ok(snapshot),
    }
}

fn start(
    session: &mut Session,
    kernel: &dyn Kernel,
    request: &Request,
    (variant, built): (&Variant, &Built),
    snapshot: Digest,
    notes: &mut Notes,
) -> Result<(String, Job, Running)> {
    let workdir = session.workdir;
    let lock = session.state.require_lock()?.clone();
    let (plan, manifest) = (Plan::of(&lock, workdir)?, sources::manifest(workdir, snapshot)?);
    let sightings = Sightings::of(session, &plan, &manifest);
    sightings.record_exposure(session, notes)?;
    notes.extend(sources::drift(workdir, &plan, &manifest));

    let others = if session.state.runs.is_empty() {
        other_planned(session, &request.variant)?
    } else {
        Vec::new()
    };
    let mut events: Vec<(Event, Vec<&Hashed>)> = Vec::new();
    for (id, other) in &others {
        events.push((Event::Freeze(other.freeze(id)), other.source.files.values().collect()));
    }
    let module = built.module.digest();
    let freeze = Freeze {
        module: Some(module),
        compiler: built.compiler.clone(),
        ..variant.freeze(&request.variant)
    };
    let start = Start {
        run: random_id::<6>()?,
        variant: request.variant.clone(),
        params: request.params.clone(),
        why: request.why.clone(),
        lock: lock.event.lock,
        snapshot,
        source: freeze.source(),
        module,
        seed: lock.seed,
        limits: request.limits.over(plan.spec.limits.over(Limits::default())),
        kernel: kernel.version(),
    };
    if session.state.freeze_of(&start).is_none() {
        events.push((
            Event::Freeze(freeze),
            variant.source.files.values().chain([&built.module]).collect(),
        ));
    }
    let (id, job) = (
        start.run.clone(),
        job(&manifest, &variant.source, &start.params, start.seed, start.limits),
    );
    let running = workdir.mark_running(&id)?;
    events.push((Event::Start(start), Vec::new()));
    session.record_all(&events)?;
    sightings.register_look(session)?;
    Ok((id, job, running))
}

/// The planned variants, other than `running`, whose files exist and are not frozen yet.
fn other_planned(session: &Session, running: &str) -> Result<Vec<(String, Variant)>> {
    let mut others = Vec::new();
    for id in &session.state.require_lock()?.event.summary.variants {
        if id != running
            && session.state.frozen(id).is_none()
            && let Some(file) = Variant::planned_file(session.workdir, id)?
        {
            others.push((id.clone(), Variant::read(session.workdir, &file)?));
        }
    }
    Ok(others)
}

/// A request for each planned run that has not been made.
///
/// # Errors
/// If one of them has no file, so that nothing runs before all can.
pub fn planned_requests(workdir: &Workdir, notes: &mut Notes) -> Result<Vec<Request>> {
    let session = Session::open(workdir, notes)?;
    session.state.require_lock()?;
    let requests = still_to_run(&session.state).map(|id| {
        let file = Variant::planned_file(workdir, id)?.ok_or_else(|| {
            Error::input(
                format!("the planned variant `{id}` has no file"),
                format!("write {FOLDER}/{id}.rs"),
            )
        })?;
        Ok(Request { variant: id.clone(), file, ..Request::default() })
    });
    requests.collect()
}

/// The planned variants that have no result on the snapshot in force. One that stopped at a limit
/// has none yet.
pub(crate) fn still_to_run(state: &State) -> impl Iterator<Item = &String> {
    state.lock().into_iter().flat_map(move |lock| {
        lock.event.summary.variants.iter().filter(move |id| {
            !state.runs.iter().any(|run| {
                let start = &run.start;
                let unlimited = |end: &crate::End| {
                    end.stop.as_ref().is_none_or(|stop| stop.cause.limit(&start.limits).is_none())
                };
                start.variant == **id
                    && start.params.is_empty()
                    && Some(start.snapshot) == lock.snapshot
                    && run.result().is_some_and(unlimited)
            })
        })
    })
}

pub(crate) fn run_command(id: &str, path: &str, params: &Params) -> String {
    let params = params.iter().map(|(name, value)| {
        let value = value
            .as_str()
            .filter(|text| serde_json::from_str::<serde_json::Value>(text).is_err())
            .map_or_else(|| value.to_string(), str::to_owned);
        format!(" --param {}", shell_word(&format!("{name}={value}")))
    });
    format!(
        "dda run --variant {} {}{}",
        shell_word(id),
        shell_word(path),
        params.collect::<String>()
    )
}
