//! Files go in, and what a guest would read comes out.
#![allow(clippy::unwrap_used)]

#[path = "../../../skip.rs"]
mod skip;

mod aligned;
mod corpora;
mod damage;
mod formats;
mod guest_tables;
mod harness;
mod headers;
mod inputs;
mod marks;
mod overlap;
mod parquets;
mod partitions;
mod rows;
mod saved;
mod statistical;
mod synthetic;
mod types;
mod untidy;
mod workbooks;
