//! The vocabulary that every part of dda shares: digests, the error type, and the [`Job`] and
//! [`Outcome`] that make a run a pure function. This crate does no I/O.
//!
//! ```
//! let digest = dda_core::Digest::of(b"abc");
//! assert_eq!(digest.short(), "ba7816bf8f01");
//! ```
#![warn(missing_docs)]

mod digest;
mod error;
mod host;
mod job;
mod kernel;
mod label;
mod limits;
mod listed;
mod outcome;
mod step;
pub mod text;
mod tier;

pub use digest::{Digest, Hashed, Hasher};
pub use error::{Error, ErrorKind, IoContext, Result};
pub use host::{Engine, Engines, Host, Progress, Wheel};
pub use job::{Chunk, ChunkSink, ChunkSource, Content, Job, Store};
pub use kernel::{Built, Kernel, KernelVersion, Language, Program, Source};
pub use label::{LockLabel, RunLabel};
pub use limits::{LimitOverrides, Limits, MIB};
pub use listed::{Release, release_of};
pub use outcome::{Cause, OTHER_NAMES, Outcome, Status, Stop, WITHHELD};
pub use step::{Remedy, Step};
pub use tier::Tier;

/// The folder among a report's files whose own are made for other tools, and name its digest.
pub const PAPER: &str = "paper/";

/// Of a report's files, in the order of their names. Those in [`PAPER`] follow from the others.
pub fn report_digest<'a>(files: impl IntoIterator<Item = (&'a String, Digest)>) -> Digest {
    let files = Vec::from_iter(files.into_iter().filter(|(name, _)| !name.starts_with(PAPER)));
    let parts = files.iter().flat_map(|(name, digest)| [name.as_bytes(), digest.as_bytes()]);
    Digest::derive("dda report", &Vec::from_iter(parts))
}
