#![allow(clippy::unwrap_used, reason = "clippy does not count a test's helpers as tests")]

mod fixture;
mod pinned;
