//! A look at the data. Its start is journaled and anchored before the guest begins, and its result
//! leaves this module only after its end is.

use std::sync::Arc;

use dda_core::{Error, Hashed, Host, Limits, Program, Result};
use dda_evidence::{Workdir, random_id};

use crate::code::{Code, to_commit};
use crate::event::{Event, Start};
use crate::exposure::Sightings;
use crate::figures::{Figures, recorded_figures};
use crate::job::{Finished, Setting, inputs};
use crate::plan::Plan;
use crate::run::{Admitted, Request};
use crate::session::Session;
use crate::state::{Run, State};
use crate::supply::Supply;
use crate::variant::Variant;
use crate::{Notes, sources};

/// A variant that is built and loaded. That takes seconds, so other writers may go on meanwhile.
pub struct Ready<'a> {
    pub workdir: &'a Workdir,
    pub host: &'a Host,
    pub supply: Arc<Supply>,
    pub variant: Variant,
    pub code: Code,
    pub program: Box<dyn Program>,
}

pub struct Ran {
    pub run: Run,
    /// As it stood when the run had ended.
    pub state: State,
    pub figures: Figures,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Why the host aborted it, if it did.
    pub host_error: Option<Error>,
}

impl Ready<'_> {
    /// `kind` makes the event of the start. `also_freeze` are other variants to fix along with it.
    pub fn launch(
        &self,
        mut session: Session,
        (request, admitted): (&Request, Admitted),
        kind: fn(Start) -> Event,
        also_freeze: &[(String, Variant)],
        notes: &mut Notes,
    ) -> Result<Ran> {
        let Self { workdir, host, supply, variant, code, program } = self;
        if session.restore_commit()? {
            notes.push("committed the lock again, as the branch had lost it".into());
        }
        let lock = session.state.require_lock()?.clone();
        let (plan, manifest) =
            (Plan::of(&lock, workdir)?, sources::manifest(workdir, admitted.snapshot)?);
        let sightings = Sightings::of(&session, &plan, &manifest);
        sightings.record_exposure(&mut session, notes)?;
        notes.extend(sources::drift(workdir, &plan, &manifest));

        let freeze = code.freeze(variant.freeze(&request.variant));
        let start = Start {
            run: random_id::<6>()?,
            variant: request.variant.clone(),
            params: request.params.clone(),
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
        };
        let setting = Setting::new(&manifest, &variant.source, code.engine());
        let job = setting.job(
            &start.params,
            inputs(&session.state, &start, supply)?,
            start.seed,
            start.limits,
        );

        let mut events: Vec<(Event, Vec<&Hashed>)> = Vec::new();
        for (id, other) in also_freeze {
            events.push((
                Event::Freeze(other.freeze(id)),
                to_commit(workdir, other.source.files.values())?,
            ));
        }
        if session.state.freeze_of(&start).is_none() {
            let objects = variant.source.files.values().chain([code.object()]);
            events.push((Event::Freeze(freeze), to_commit(workdir, objects)?));
        }
        code.keep_engine(workdir, supply)?;
        host.kernel.catch_interrupts();
        let (id, running) = (start.run.clone(), workdir.mark_running(&start.run)?);
        events.push((kind(start), Vec::new()));
        session.record_all(&events)?;
        sightings.register_look(&session)?;
        drop(session);

        host.progress.doing(&format!("running {}", request.variant));
        let finished = Finished::new(&id, program.run(&job, Arc::clone(supply) as _));
        finished.keep_outputs(&workdir.store())?;
        let mut session = Session::open(workdir, notes)?;
        session.record(Event::End(finished.end.clone()), finished.figures().as_slice())?;
        drop(running);

        Ok(Ran {
            run: session.state.find_run(&id)?.clone(),
            state: session.state,
            figures: recorded_figures(workdir, &finished.end)?,
            stdout: finished.stdout.into_bytes(),
            stderr: finished.stderr.into_bytes(),
            host_error: finished.host_error,
        })
    }
}
