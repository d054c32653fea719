//! The steps of an analysis: lock a question, run variants, replay them.
//!
//! [`State`] is a fold over the journal, and every label is computed from it. The steps take the
//! kernel as a trait and print nothing. Those that judge ([`status`], [`verify`], [`check_chain`])
//! write nothing in the workdir or its repository.

mod abandon;
mod advice;
pub mod approval;
mod archive;
pub mod bundle;
mod code;
mod code_order;
mod committed_code;
mod compare;
mod condition;
mod config;
pub mod corrections;
mod definitions;
mod derive;
mod documents;
mod event;
mod example;
mod exposure;
mod figures;
mod forbidden;
mod gates;
mod grid;
pub mod guard;
mod ignored;
mod init;
mod job;
mod labels;
mod launch;
mod lock;
mod meta;
mod names;
mod plan;
mod preflight;
mod profile;
mod record;
mod recover;
mod rehearse;
mod replay;
pub mod report;
pub mod review;
mod roles;
mod rules;
mod run;
mod screen;
mod secrets;
mod session;
mod shard;
mod shared;
mod sources;
mod spec;
mod state;
mod status;
mod supply;
mod synthetic;
mod tie;
mod variant;
mod verify;
pub mod witness;
mod yaml;

pub use abandon::abandon;
pub use advice::remedy_for;
pub use archive::archive;
pub use compare::{Findings, Mismatch, Unchecked};
pub use definitions::define;
pub use event::{End, Freeze, Params, Start};
pub use example::init_example;
pub use figures::{Figures, figures_at_hand, recorded_figures};
pub use gates::{Gate, Judge, gate};
pub use grid::parameter_value;
pub use ignored::keep_data_out_of_git;
pub use init::init;
pub use job::output;
pub use labels::{LockLabel, RunLabel};
pub use launch::Ran;
pub use lock::{Locked, lock, snapshot};
pub use meta::{Meta, levels, meta};
pub use plan::Plan;
pub use profile::{PROFILE_OUTPUT, profile, profile_source};
pub use record::{Chain, check_chain};
pub use recover::recover;
pub use rehearse::{Rehearsed, rehearse};
pub use run::{Request, planned_requests, run};
pub use shard::{Shard, Share, merge};
pub use state::{Dated, Lock, Run, State};
pub use status::{Standing, status};
pub use variant::Variant;
pub use verify::{Depth, Verdict, verify};

/// What a step has to tell the user besides its result, kept even if the step then fails.
pub type Notes = Vec<String>;
