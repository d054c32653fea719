//! The record of an analysis, and all that follows from it: the [`journal`], its [`event`]s, the
//! [`spec`] and the [`config`], the [`state`] that they fold to, labels, and the approvals that count.
//!
//! It is pure: objects come through [`dda_core::ChunkSource`], and it knows no files, git, clock or
//! network. It finds what is inconsistent. Whether a run gives its recorded result is for
//! `dda-verify` to find out.
//!
//! ```
//! use dda_record::journal::{FORMAT, Init, Journal};
//!
//! let mut journal = Journal::default();
//! let init = Init { format: FORMAT, analysis: "ab".repeat(16), follows: None };
//! journal.push("2026-03-16T09:00:00Z", &init, &[]);
//! let state = dda_record::state::State::fold(&journal)?;
//! assert!(state.lock().is_none() && state.tried() == 0);
//! # Ok::<(), dda_core::Error>(())
//! ```
#![warn(missing_docs)]

mod abridged;
pub mod address;
pub mod approval;
pub mod approvers;
pub mod chain;
pub mod code;
mod code_order;
pub mod condition;
pub mod config;
pub mod counting;
pub mod custody;
pub mod definition;
pub mod event;
pub mod figures;
mod first_counting;
pub mod grid;
pub mod guard;
pub mod journal;
pub mod labels;
pub mod layout;
pub mod ledger;
pub mod names;
pub mod notebook;
pub mod plan;
pub mod protocol;
pub mod report;
pub mod review;
pub mod reviewer;
pub mod roles;
pub mod rounds;
pub mod rules;
pub mod shuffle;
pub mod sources;
pub mod spec;
pub mod state;
pub mod witness;
pub mod yaml;
