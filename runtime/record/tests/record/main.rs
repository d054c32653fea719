//! Journals go in, and states and labels come out. No binary and no file is used.
#![allow(clippy::unwrap_used, reason = "clippy does not count a test's helpers as tests")]

#[path = "../../../agents/tests/guards/dice.rs"]
mod dice;

mod abridged;
mod chain;
mod fold;
mod labels;
mod model;
mod story;
