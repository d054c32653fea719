//! The sealed WASI preview 1: all that a guest can observe, over any WebAssembly engine. Every
//! behaviour is decided here, and none of it comes from the machine. SPEC.md describes it.
//!
//! An engine makes a [`Sandbox`] for a run, passes each of the guest's [`CALLS`] to
//! [`Sandbox::call`], asks a [`MemoryLimit`] before a memory or a table grows, and ends with
//! [`Sandbox::finish`]. Instructions, fuel and the call stack are the engine's own. This crate knows
//! no files, clock or threads: chunks, and the order to stop, come through [`Host`].
//!
//! ```
//! use std::sync::Arc;
//! use dda_core::{Chunk, Digest, Hashed, Job, Limits, Result, Stop};
//!
//! struct NoData;
//! impl dda_wasi::Host for NoData {
//!     fn fetch(&mut self, _: &Chunk, _: &[Chunk]) -> Result<Arc<Hashed>> {
//!         unreachable!("the job has no files")
//!     }
//!     fn check(&self) -> Result<(), Stop> {
//!         Ok(())
//!     }
//! }
//!
//! let job = Job { files: Default::default(), seed: Digest::of(b""), limits: Limits::default() };
//! let mut sandbox = dda_wasi::Sandbox::new(&job, Box::new(NoData));
//! // One buffer, of two bytes at address 8.
//! let mut memory = *b"\x08\0\0\0\x02\0\0\0hi\0\0\0\0\0\0";
//! assert_eq!(sandbox.call("fd_write", &[1, 0, 1, 12], &mut &mut memory[..]), Ok(0));
//! assert_eq!(memory[12], 2);
//! assert_eq!(sandbox.finish(None, 0).stdout, b"hi");
//! ```
#![warn(missing_docs)]

mod abi;
mod calls;
mod chunks;
mod descriptors;
mod files;
mod memory;
mod poll;
mod signatures;
mod tree;

use std::sync::Arc;

use dda_core::{Chunk, Hashed, Job, Limits, Outcome, Stop};
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;

pub use abi::{Failure, Reply};
pub use memory::{Memory, MemoryLimit};
pub use signatures::{CALLS, Parameter};

/// Raised whenever anything that a guest can observe changes. SPEC.md describes this version.
pub const BEHAVIOUR: u32 = 1;

/// 2000-01-01T00:00:00Z in nanoseconds: where the clocks start, and every file's time.
const START_TIME: u64 = 946_684_800_000_000_000;

type Call<T = ()> = Result<T, Failure>;

/// What a run needs from outside. A guest sees no failure of it: the run ends instead.
pub trait Host: Send {
    /// The bytes of `chunk`, checked against its digest. `later` is the rest of the same file, for
    /// a host that reads ahead.
    fn fetch(&mut self, chunk: &Chunk, later: &[Chunk]) -> dda_core::Result<Arc<Hashed>>;

    /// Whether the run may go on. A guest that only makes calls burns little fuel, so each call asks.
    fn check(&self) -> Result<(), Stop>;
}

/// All that a guest can reach, during one run.
pub struct Sandbox {
    host: Box<dyn Host>,
    limits: Limits,
    tree: tree::Tree,
    chunks: chunks::Reader,
    descriptors: descriptors::Descriptors,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    now: u64,
    random: ChaCha20Rng,
}

impl Sandbox {
    /// What a guest finds when it starts on `job`.
    pub fn new(job: &Job, host: Box<dyn Host>) -> Self {
        Self {
            host,
            limits: job.limits,
            tree: tree::Tree::mount(&job.files, job.limits),
            chunks: chunks::Reader::default(),
            descriptors: descriptors::Descriptors::standard(),
            stdout: Vec::new(),
            stderr: Vec::new(),
            now: START_TIME,
            random: ChaCha20Rng::from_seed(*job.seed.as_bytes()),
        }
    }

    /// What the run did, given why it stopped early, if it did. To exit with code 0 is to complete.
    pub fn finish(self, stop: Option<Stop>, fuel: u64) -> Outcome {
        let stop = stop.filter(|stop| stop.code != Some(0));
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
            chunks_read: self.chunks.chunks_read,
            bytes_checked: self.chunks.bytes_checked,
            host_error: self.chunks.error,
        }
    }
}
