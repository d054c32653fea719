//! The steps of an analysis: lock a question, run variants, replay them.
//!
//! [`State`] is a fold over the journal, and every label is computed from it. The steps take the
//! kernel as a trait and print nothing. Those that judge ([`status`], [`verify`], [`check_chain`])
//! write nothing in the workdir or its repository.

mod config;
mod event;
mod exposure;
mod figures;
mod init;
mod job;
mod labels;
mod lock;
mod names;
mod plan;
mod record;
mod recover;
mod run;
mod session;
mod sources;
mod spec;
mod state;
mod status;
mod variant;
mod verify;
mod yaml;

pub use event::{End, Params, Start};
pub use figures::{Figures, recorded_figures};
pub use init::init;
pub use job::output;
pub use labels::{LockLabel, RunLabel};
pub use lock::{Locked, lock, snapshot};
pub use plan::Plan;
pub use record::{Chain, check_chain};
pub use recover::recover;
pub use run::{Ran, Request, planned_requests, run};
pub use state::{Lock, Run, State};
pub use status::{Standing, remedy_for, status};
pub use verify::{Mismatch, Verdict, verify};

/// What a step has to tell the user besides its result, kept even if the step then fails.
pub type Notes = Vec<String>;
