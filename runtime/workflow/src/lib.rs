//! The steps of an analysis, a folder for each stage. A stage uses only those before it:
//! `files`, `run`, `gates`, `people`, `plan`, `publish`, `guard`.
//!
//! The steps take the kernel as a trait and print nothing. Those that judge ([`status`], [`verify`],
//! [`check_chain`]) change no evidence.
//!
//! ```
//! # let scratch = tempfile::tempdir().unwrap();
//! # let (folder, state) = (scratch.path().join("study"), scratch.path().join("state"));
//! let workdir = dda_evidence::Workdir::create(&folder, &state)?;
//! dda_workflow::init(&workdir)?;
//! assert_eq!(dda_workflow::status(&workdir)?.next.step, dda_core::Step::Lock);
//! # Ok::<(), dda_core::Error>(())
//! ```
#![warn(missing_docs)]

mod files;
pub mod gates;
pub mod guard;
pub mod people;
mod plan;
pub mod publish;
pub mod run;

pub use files::advice::remedy_for;
pub use files::checkpoint::keep_checkpoint;
pub use files::custodian::replay_at;
pub use files::definitions::define;
pub use files::ignored::keep_data_out_of_git;
pub use files::outputs::{figures_at_hand, output};
pub use files::plan::read_plan;
pub use files::session::check_chain;
pub use files::sources::capture;
pub use files::temporary::stores_of;
pub use files::variant::{planned_file, read_variant};
pub use gates::{Gate, Judge, gate};
pub use plan::abandon::abandon;
pub use plan::begin::Beginning;
pub use plan::example::Example;
pub use plan::init::init;
pub use plan::lock::{Locked, lock, snapshot};
pub use plan::repeat::NextRound;
pub use publish::archive::{archive, reopen};
pub use publish::status::{Next, Standing, next_step, quick_status, status};
pub use run::blame::Blame;
pub use run::launch::Ran;
pub use run::meta::{Meta, levels, meta};
pub use run::profile::{PROFILE_OUTPUT, profile, profile_source};
pub use run::recover::recover;
pub use run::rehearse::{Effort, Rehearsed, rehearse, unfrozen};
pub use run::request::{Request, planned_requests, run};
pub use run::screen::Screen;
pub use run::synthetic::{SyntheticFiles, write_synthetic};
pub use run::test::{Tested, draw_all, test};
pub use run::verify::{given_copies, open_bundle, read_shard, verify, verify_bundle};
