//! What a run gets from this machine: chunks, and the order to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use dda_core::{Cause, Chunk, Hashed, Limits, Result, Stop};

use crate::ahead::Ahead;

/// How many chunks of a file are fetched ahead of the one that is read.
const AHEAD: usize = 4;

pub struct Machine {
    pub chunks: Ahead,
    pub watch: Watch,
}

impl dda_wasi::Host for Machine {
    fn fetch(&mut self, chunk: &Chunk, later: &[Chunk]) -> Result<Arc<Hashed>> {
        later.iter().take(AHEAD).for_each(|next| self.chunks.expect(*next));
        self.chunks.take(chunk.digest)
    }

    fn check(&self) -> Result<(), Stop> {
        self.watch.check()
    }
}

/// The two things that stop a run from outside: the time limit and an interrupt.
#[derive(Clone)]
pub struct Watch {
    limits: Limits,
    started: Instant,
    interrupt: Arc<AtomicBool>,
}

impl Watch {
    pub fn start(limits: Limits, interrupt: Arc<AtomicBool>) -> Self {
        Self { limits, started: Instant::now(), interrupt }
    }

    pub fn check(&self) -> Result<(), Stop> {
        if self.interrupt.load(Ordering::Relaxed) {
            Err(Stop::new(Cause::Interrupt, "it was interrupted"))
        } else if self.started.elapsed().as_secs() >= self.limits.seconds {
            Err(Stop::at_limit(Cause::Time, &self.limits))
        } else {
            Ok(())
        }
    }
}
