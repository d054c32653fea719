#![allow(clippy::unwrap_used, reason = "clippy does not count a test's helpers as tests")]

#[cfg(unix)]
mod command;
mod config;
mod harness;
mod loopback;
mod models;
mod telegram;
mod timestamp;
mod tls;
