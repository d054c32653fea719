//! The checker: it derives a snapshot's columns, replays each run, ties it to its source, renders the
//! report again, and gives the [`verdict`]. It reads a [`bundle`] straight from its zip archive.
//!
//! It is pure: bytes come through [`dda_core::Store`], and a run through [`dda_core::Host`]. It knows
//! no files, git, clock or network. What it cannot check it names, and never passes.
//!
//! ```
//! let bytes = std::io::Cursor::new(b"no zip archive");
//! let refused = dda_verify::bundle::Bundle::open("analysis.zip", bytes).err().unwrap();
//! assert!(refused.cause.contains("is not a bundle"));
//! ```
#![warn(missing_docs)]

pub mod bundle;
pub mod code;
pub mod compare;
pub mod derive;
mod held;
pub mod job;
pub mod python;
pub mod replay;
pub mod report;
pub mod shard;
pub mod shared;
pub mod shuffle;
pub mod stores;
mod synthetic;
mod tie;
pub mod verdict;

pub use verdict::verify;
