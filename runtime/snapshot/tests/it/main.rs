//! Files go in, and what a guest would read comes out.
#![allow(clippy::unwrap_used)]

mod corpora;
mod damage;
mod formats;
mod guest_tables;
mod harness;
mod saved;
mod twins;
mod types;
