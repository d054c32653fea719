//! The evidence of an analysis: a hash-chained journal and the objects that it names.
//!
//! The same evidence is kept three times: in the workdir, under `refs/dda/<id>` in its repository,
//! and in the user's register. A judge [reads](Workdir::read) and compares them. A
//! [writer](Workdir::writer) first brings them into line, then appends to all three.
//!
//! This crate knows only the events `init`, `mend` and `join`; the rest are opaque to it. It detects
//! slips and accidents. Whoever controls the account can rewrite all three copies.
//!
//! ```
//! # let scratch = tempfile::tempdir().unwrap();
//! # let (folder, state) = (scratch.path().join("study"), scratch.path().join("state"));
//! let workdir = dda_evidence::Workdir::create(&folder, &state)?;
//! workdir.begin()?.append(&serde_json::json!({"kind": "note"}), &[])?;
//! assert_eq!(workdir.read()?.sound()?.journal.lines().len(), 2);
//! # Ok::<(), dda_core::Error>(())
//! ```
#![warn(missing_docs)]

mod access;
mod batch;
mod checked;
mod checkpoint;
mod draws;
mod folder;
mod git;
mod git_copy;

mod neighbours;
mod notes;
mod objects;
mod opening;
mod register;
mod remote;
mod running;
mod survey;
mod workdir;
mod writer;

pub use batch::Batch;
pub use git::Tracked;

pub use neighbours::Neighbour;
pub use notes::Notes;
pub use objects::Objects;
pub use register::{Register, Sighting};
pub use running::{Running, Turn};
pub use survey::{Agreement, Reading};
pub use workdir::{ANALYSIS, CONFIG, SPEC, Workdir};
pub use writer::Writer;

use dda_core::{Error, Result};

/// `N` random bytes in hexadecimal.
pub fn random_id<const N: usize>() -> Result<String> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| {
        Error::input(format!("the system gave no random numbers: {error}"), "run the command again")
    })?;
    Ok(hex::encode(bytes))
}

/// The time, as a line of the journal has it.
fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
