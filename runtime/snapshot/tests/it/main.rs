//! Files go in, and what a guest would read comes out.
#![allow(clippy::unwrap_used)]

#[path = "../../../skip.rs"]
mod skip;

mod corpora;
mod damage;
mod formats;
mod guest_tables;
mod harness;
mod headers;
mod inputs;
mod marks;
mod parquets;
mod partitions;
mod rows;
mod saved;
mod synthetic;
mod types;
mod workbooks;
