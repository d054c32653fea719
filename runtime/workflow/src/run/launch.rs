//! A look at the data. Its start is in every copy of the journal before the guest begins, and its result
//! leaves this module only after its end is.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use dda_core::text::count;
use dda_core::{
    ChunkSink, ChunkSource, Digest, Error, Hashed, Host, Limits, Program, Result, Status, Stop,
};
use dda_evidence::{Batch, Workdir, random_id};
use dda_record::code::Variant;
use dda_record::event::{End, Event, Params, Start};
use dda_record::figures::Figures;
use dda_record::plan::Plan;
use dda_record::sources;
use dda_record::state::{PROFILE, Run, State};
use dda_verify::code::Code;
use dda_verify::job::{Finished, Setting, inputs};
use dda_verify::python;
use dda_verify::replay::Replayer;
use dda_verify::shared::Shared;
use dda_verify::stores::Stores;
use rayon::prelude::*;

use crate::files::exposure::{Sightings, record_saved_outputs};
use crate::files::outputs::figures_at_hand;
use crate::files::secrets;
use crate::files::session::Session;
use crate::files::variant::{planned_code, to_commit, to_record};
use crate::run::held::at_the_custodian;
use crate::run::request::{Admitted, Request};
use crate::run::screen::Screen;

/// Cells are journaled in batches, which grow while they are quick. So a large grid needs few syncs,
/// and a kill loses little.
const QUICK_BATCH: Duration = Duration::from_secs(2);
/// Each cell of a batch holds a file open.
const MAX_BATCH: usize = 200;

/// A variant that is built and loaded. That takes seconds, so other writers may go on meanwhile.
pub struct Ready<'a> {
    pub workdir: &'a Workdir,
    pub host: &'a Host,
    pub stores: Arc<Stores>,
    pub variant: Variant,
    pub code: Code,
    pub program: Box<dyn Program>,
}

/// A run that has ended, with what it gave.
pub struct Ran {
    /// As the record has it.
    pub run: Run,
    /// As it stood when the last cell had ended.
    pub state: Arc<State>,
    /// The numbers that it reported.
    pub figures: Figures,
    /// What the variant printed.
    pub stdout: Vec<u8>,
    /// What it wrote to standard error.
    pub stderr: Vec<u8>,
    /// Why the host aborted it, if it did.
    pub host_error: Option<Error>,
}

/// What is left of a run once its outputs are stored.
struct Ended {
    end: End,
    figures: Option<Hashed>,
    stdout: Hashed,
    stderr: Hashed,
    host_error: Option<Error>,
    /// Why they could not be stored, if they could not.
    unstored: Option<Error>,
}

impl<'a> Ready<'a> {
    /// Runs each of the admitted cells. `kind` makes the event of a start. `also_freeze` are other
    /// variants to fix along with this one.
    pub fn launch(
        &self,
        mut session: Session<'a>,
        (request, admitted): (&Request, Admitted),
        kind: fn(Start) -> Event,
        also_freeze: &[(String, Variant)],
    ) -> Result<Vec<Ran>> {
        let Self { workdir, host, stores, variant, code, .. } = self;
        if session.restore_commit()? {
            workdir.notes.push("committed the lock again, as the branch had lost it".into());
        }
        let lock = session.state.require_lock()?.clone();
        if lock.event.custodian.is_none() {
            self.require_runnable(&session.state, &admitted)?;
        }
        let (plan, manifest) =
            (Plan::of(&lock, *workdir)?, sources::manifest(*workdir, admitted.snapshot)?);
        let sightings = Sightings::of(&session, &plan, &manifest);
        sightings.record_exposure(&mut session)?;
        record_saved_outputs(&mut session, Some((&request.file, &variant.path)))?;
        workdir.notes.extend(crate::files::sources::drift(workdir, &plan, &manifest));

        let freeze = code.freeze(variant.freeze(&request.variant));
        // A profile is about to show the data, so what the planned code is goes on the record with it.
        let planned = &lock.event.summary.variants[..];
        let planned = if request.variant == PROFILE { planned } else { &[] };
        let planned = planned_code(workdir, &session.state, planned)?;
        let (planned, texts) = to_record(&planned);
        let common = Start {
            run: String::new(),
            variant: request.variant.clone(),
            params: Params::new(),
            why: request.why.clone(),
            supersedes: admitted.supersedes,
            needs: admitted.needs,
            lock: lock.event.lock,
            snapshot: admitted.snapshot,
            source: freeze.source(),
            module: code.module.digest(),
            engine: freeze.engine,
            seed: lock.seed,
            limits: request.limits.over(plan.spec.limits.over(Limits::default())),
            kernel: host.kernel.version(),
            code: planned,
            drafts: BTreeMap::new(),
        };

        let mut events: Vec<(Event, Vec<&Hashed>)> = Vec::new();
        for (id, other) in also_freeze {
            events.push((
                Event::Freeze(other.freeze(id)),
                to_commit(workdir, other.source.files.values())?,
            ));
        }
        if session.state.freeze_of(&common).is_none() {
            secrets::require_none_in_code(variant)?;
            let objects = variant.source.files.values().chain([code.object()]);
            events.push((Event::Freeze(freeze), to_commit(workdir, objects)?));
        }
        if lock.event.custodian.is_some() {
            let starts = (common, admitted.cells, |start| (kind(start), texts.clone()));
            return at_the_custodian(session, events, starts);
        }
        let mounted = (&manifest, code.engine());
        let setting = Setting::new(&manifest, &variant.source, code.engine())
            .with(inputs(&session.state, &common, stores)?)
            .with(python::as_locked((&session.state, &common), mounted, &**stores)?);
        host.kernel.catch_interrupts();
        self.announce(&request.variant, admitted.cells.len());

        let chunks = Shared::among(admitted.cells.len(), stores);
        let screen = Screen::new(&manifest, &variant.source, &*chunks);
        let (mut cells, mut ended) = (admitted.cells.into_iter(), Vec::new());
        let mut size = rayon::current_num_threads().min(MAX_BATCH);
        while cells.len() > 0 && (ended.is_empty() || self.may_go_on(&session, common.lock)) {
            let start = |params| Ok(Start { run: random_id::<6>()?, params, ..common.clone() });
            let starts = cells.by_ref().take(size).map(start).collect::<Result<Vec<_>>>()?;
            let running = starts.iter().map(|start| workdir.mark_running(&start.run));
            let running = running.collect::<Result<Vec<_>>>()?;
            events.extend(starts.iter().map(|start| (kind(start.clone()), texts.clone())));
            session.record_all(&std::mem::take(&mut events))?;
            sightings.register_look(&session)?;
            let state = session.into_state();

            let (began, outputs) = (Instant::now(), Batch::into(workdir.store()));
            let batch = starts
                .par_iter()
                .with_max_len(1)
                .map(|start| self.once((&setting, &screen), start, (&chunks, &outputs)));
            let mut batch: Vec<_> = batch.collect();
            self.try_failures_on_synthetic_data(&state, &starts, &mut batch);
            // The end is recorded all the same, as a replay gives the outputs again.
            let unstored = batch.iter().find_map(|one| one.unstored.clone());
            workdir.notes.extend(
                unstored.or(outputs.finish().err()).map(|error| {
                    format!("{error}; make room, and `dda recover` stores the outputs")
                }),
            );
            size = if began.elapsed() < QUICK_BATCH { MAX_BATCH.min(size * 4) } else { size };
            session = Session::resume(workdir, state)?;
            let ends =
                batch.iter().map(|one| (Event::End(one.end.clone()), one.figures.iter().collect()));
            session.record_all(&ends.collect::<Vec<_>>())?;
            drop(running);
            ended.extend(batch);
        }

        let state = Arc::new(session.state);
        let ran = ended.into_iter().map(|Ended { end, stdout, stderr, host_error, .. }| {
            Ok(Ran {
                run: state.find_run(&end.run)?.clone(),
                state: Arc::clone(&state),
                figures: figures_at_hand(workdir, &end)?,
                stdout: stdout.into_bytes(),
                stderr: stderr.into_bytes(),
                host_error,
            })
        });
        ran.collect()
    }

    /// A repair is no correction if the crash showed nothing. The end has to be recorded, so what
    /// cannot be tried is taken to have shown something.
    fn try_failures_on_synthetic_data(&self, state: &State, starts: &[Start], batch: &mut [Ended]) {
        let replayer = Replayer::new(self.host, state, Arc::clone(&self.stores));
        starts.par_iter().zip(batch).for_each(|(start, Ended { end, .. })| {
            let is_at_a_limit = |stop: &Stop| stop.cause.limit(&start.limits).is_some();
            let has_crashed =
                end.status == Status::Failed && !end.stop.as_ref().is_some_and(is_at_a_limit);
            if has_crashed
                && !end.failed_before_the_data()
                && replayer.fails_alike(start, end) == Ok(true)
            {
                end.alike_on_synthetic = Some(dda_snapshot::SYNTHETIC_RULES);
            }
        });
    }

    fn announce(&self, variant: &str, cells: usize) {
        let progress = &self.host.progress;
        if cells == 1 {
            return progress.doing(&format!("running {variant}"));
        }
        progress.doing(&format!("running {} of {variant}", count(cells, "cell")));
        progress.begin(cells as u64);
    }

    fn may_go_on(&self, session: &Session, lock: Digest) -> bool {
        let state = &session.state;
        let in_force =
            state.require_open().is_ok() && state.lock().is_some_and(|now| now.event.lock == lock);
        if !in_force {
            session
                .workdir
                .notes
                .push("the lock is no longer in force, so the other cells were not run".into());
        }
        in_force && !self.host.kernel.was_interrupted()
    }

    fn once(
        &self,
        (setting, screen): (&Setting, &Screen),
        start: &Start,
        (chunks, outputs): (&Arc<dyn ChunkSource>, &dyn ChunkSink),
    ) -> Ended {
        let job = setting.job(&start.params, start.seed, start.limits);
        let mut finished = Finished::new(&start.run, self.program.run(&job, Arc::clone(chunks)));
        let engine = self.code.engine().filter(|engine| !engine.files.is_empty());
        finished.end.pieces = engine.map(|engine| engine.pieces(&finished.chunks_read));
        let figures = screen.withhold(start, &mut finished);
        let unstored = finished.keep_outputs(outputs).err();
        self.host.progress.advance(1);

        let Finished { end, stdout, stderr, host_error, .. } = finished;
        Ended { end, figures, stdout, stderr, host_error, unstored }
    }
}
