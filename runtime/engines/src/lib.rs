//! Engines are modules that interpret a variant. This crate makes them and keeps them on a shelf.

mod install;
mod listed;
mod prebuilt;
mod shelf;
mod sql;

pub use install::{Installer, is_altered, is_outdated};
pub use prebuilt::pack;
pub use shelf::{Installed, Shelf};
