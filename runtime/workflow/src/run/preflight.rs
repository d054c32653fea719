//! What is settled before a run starts. A start counts as a try, so none is journaled that the host
//! can know will lead nowhere, or that another terminal is making.

use std::collections::HashSet;
use std::time::Duration;

use dda_core::{Cause, Digest, Error, Host, Job, Limits, Result};
use dda_evidence::{Turn, Workdir};
use dda_record::event::Params;
use dda_record::state::State;

use crate::files::variant::keep_engine;
use crate::run::launch::Ready;
use crate::run::recover;
use crate::run::request::Admitted;

/// For the journal's lines and the figures of a batch of cells, on each disk that has a copy.
const ROOM_FOR_THE_RECORD: u64 = 1 << 20;
const GLANCE: Duration = Duration::from_millis(50);

impl Ready<'_> {
    /// Puts back what the run will read, as far as the store lacks it.
    pub(crate) fn require_runnable(&self, state: &State, admitted: &Admitted) -> Result<()> {
        self.workdir.require_room(ROOM_FOR_THE_RECORD)?;
        recover::restore_inputs(self.workdir, self.host, state, admitted)?;
        if let Some(engine) = self.code.engine() {
            keep_engine(engine, self.workdir, self.host, &self.stores)?;
        }
        // With no files and no fuel a guest sees nothing, but the host has to set it up.
        let limits = Limits { fuel: 0, ..Limits::default() };
        let idle = Job { files: Default::default(), seed: Digest::ZERO, limits };
        let stop = self.program.run(&idle, self.stores.clone()).stop;
        match stop.filter(|stop| stop.cause == Cause::Host) {
            Some(stop) => Err(Error::input(
                format!(
                    "this machine cannot run {}, so nothing was tried: {stop}",
                    self.variant.path
                ),
                "give dda more memory and address space, then run the command again",
            )),
            None => require_no_interrupt(self.host),
        }
    }
}

fn require_no_interrupt(host: &Host) -> Result<()> {
    if host.kernel.was_interrupted() {
        return Err(Error::refused(
            "interrupted before the next run began",
            "run the command again",
        ));
    }
    Ok(())
}

/// The turn at the planned cells of a variant. Other runs need none.
pub struct Place {
    variant: String,
    /// How many runs had begun when the command asked for it, and which of those had not ended.
    begun: usize,
    unended: HashSet<String>,
    turn: Option<Turn>,
}

impl Place {
    /// Waits until no other process is making them. The caller must not be a writer.
    pub fn take(
        (workdir, host): (&Workdir, &Host),
        state: &State,
        (variant, admitted): (&str, &Admitted),
    ) -> Result<Self> {
        let unended = state.runs.iter().filter(|run| run.end.is_none());
        let unended = unended.map(|run| run.start.run.clone()).collect();
        let begun = state.count_runs(|_| true);
        let mut place = Self { variant: variant.into(), begun, unended, turn: None };
        let lock = state.require_lock()?;
        let role = admitted.supersedes.as_deref().unwrap_or(variant);
        if !lock.event.summary.variants.iter().any(|planned| planned == role)
            || !admitted.cells.iter().any(|cell| lock.has_cell(role, cell))
        {
            return Ok(place);
        }
        place.turn = workdir.try_turn(&state.id, variant)?;
        if place.turn.is_none() {
            host.progress.doing(&format!("waiting for another dda that is running {variant}"));
            workdir.notes.push(format!("waited for another dda that was running `{variant}`"));
        }
        while place.turn.is_none() {
            require_no_interrupt(host)?;
            std::thread::sleep(GLANCE);
            place.turn = workdir.try_turn(&state.id, variant)?;
        }
        Ok(place)
    }

    /// Leaves out the cells that have got their result since the command asked.
    pub fn drop_made(&self, state: &State, admitted: &mut Admitted) {
        let made = state.runs.iter().enumerate().filter(|(place, run)| {
            let start = &run.start;
            self.turn.is_some()
                && run.result().is_some()
                && (*place >= self.begun || self.unended.contains(&start.run))
                && (&start.variant, start.snapshot, &start.needs)
                    == (&self.variant, admitted.snapshot, &admitted.needs)
        });
        let made: HashSet<&Params> = made.map(|(_, run)| &run.start.params).collect();
        admitted.cells.retain(|cell| !made.contains(cell));
    }
}
