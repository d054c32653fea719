#![allow(clippy::unwrap_used, reason = "clippy does not count a test's helpers as tests")]

#[path = "../../../skip.rs"]
mod skip;

mod browser;
mod citations;
mod exhibits;
mod facts;
mod fixture;
mod formats;
mod hostile;
mod page;
mod paper;
mod pinned;
mod typed;
