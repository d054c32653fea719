//! Tests that drive the real binary, a module a topic.
#![allow(clippy::unwrap_used)]

mod blind;
mod building;
mod bundle;
mod commands;
mod deep;
mod determinism;
mod engines;
mod git;
mod grid;
mod lab;
mod labels;
mod limits;
mod main_job;
mod profile;
mod python;
mod released;
mod report;
mod rollback;
mod sandbox;
mod sql;
mod steps;
mod tampering;
