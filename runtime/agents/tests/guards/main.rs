//! The guards, on a scratch tree. Commands are only judged, except the harmless ones of `status`.

#![allow(clippy::unwrap_used)]

mod dice;
mod effects;
mod fuzz;
mod hooks;
mod limits;
mod scene;
mod status;
mod tables;
mod tools;
