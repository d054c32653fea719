//! Tests that drive the real binary, a module a topic.
#![allow(clippy::unwrap_used)]

mod building;
mod commands;
mod determinism;
mod git;
mod lab;
mod labels;
mod limits;
mod main_job;
mod rollback;
mod sandbox;
mod tampering;
