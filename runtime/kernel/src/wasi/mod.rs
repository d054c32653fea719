//! WASI preview 1 on state of our own. wasmtime-wasi supplies the ABI and the bounds checks; every
//! behaviour is decided here, and none of it comes from the host.

mod ahead;
mod calls;
mod chunks;
mod descriptors;
mod files;
mod poll;
mod tree;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use dda_core::{Cause, ChunkSource, Job, Limits, Outcome, Stop};
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;
use wasmtime_wasi::p1::types;

use crate::memory::MemoryLimit;

/// The result of a WASI call: an errno for the guest, or a stop.
type Call<T = ()> = Result<T, types::Error>;

/// 2000-01-01T00:00:00Z in nanoseconds: where the clocks start, and every file's time.
const START_TIME: u64 = 946_684_800_000_000_000;
/// How far each WASI call moves the clocks.
const TICK: u64 = 1_000;

fn stop(stop: Stop) -> types::Error {
    types::Error::trap(stop.into())
}

/// All that a guest can reach.
pub struct Sandbox {
    pub memory_limit: MemoryLimit,
    watch: Watch,
    tree: tree::Tree,
    chunks: chunks::Reader,
    descriptors: descriptors::Descriptors,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    now: u64,
    random: ChaCha20Rng,
}

impl Sandbox {
    pub fn new(job: &Job, source: Arc<dyn ChunkSource>, watch: Watch) -> Self {
        Self {
            memory_limit: MemoryLimit::new(job.limits),
            watch,
            tree: tree::Tree::mount(&job.files, job.limits),
            chunks: chunks::Reader::new(source),
            descriptors: descriptors::Descriptors::standard(),
            stdout: Vec::new(),
            stderr: Vec::new(),
            now: START_TIME,
            random: ChaCha20Rng::from_seed(*job.seed.as_bytes()),
        }
    }

    /// Begins every call. A guest that only calls the host burns little fuel, so the time limit is
    /// checked here too.
    fn tick(&mut self) -> Call {
        self.now = self.now.saturating_add(TICK);
        self.watch.check().map_err(stop)
    }

    pub fn finish(self, stop: Option<Stop>, fuel: u64) -> Outcome {
        let (outputs, stop) = match self.tree.into_outputs() {
            Ok(outputs) => (outputs, stop),
            Err(too_deep) => (Default::default(), stop.or(Some(too_deep))),
        };
        Outcome {
            stop,
            fuel,
            stdout: self.stdout,
            stderr: self.stderr,
            outputs,
            read: self.chunks.files_read,
            bytes_checked: self.chunks.bytes_checked,
            host_error: self.chunks.error,
        }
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
