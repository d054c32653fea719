//! Engines are modules that interpret a variant. This crate makes them and keeps them on a shelf.
//!
//! There are two: `sql`, which it builds with cargo, and `python`, which it makes from a pinned wheel.
//! It runs no variant, and installs nothing unless an [`Installer`] is told to.
//!
//! ```
//! let shelf = dda_engines::Shelf::new(None, None);
//! assert!(shelf.find("sql")?.is_none());
//! # Ok::<(), dda_core::Error>(())
//! ```
#![warn(missing_docs)]

mod install;
mod listed;
mod prebuilt;
mod shelf;
mod sql;

pub use install::{Installer, is_altered, is_outdated};
pub use prebuilt::pack;
pub use shelf::{Installed, Shelf};
