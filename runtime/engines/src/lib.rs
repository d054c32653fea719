//! Engines are modules that interpret a variant. This crate makes them and keeps them in a cache.
//!
//! There are two: `sql`, which it builds with cargo, and `python`, which it makes from a pinned wheel.
//! It runs no variant, and installs nothing unless an [`Installer`] is told to.
//!
//! ```
//! let cache = dda_engines::EngineCache::new(None, None);
//! assert!(cache.find("sql")?.is_none());
//! # Ok::<(), dda_core::Error>(())
//! ```
#![warn(missing_docs)]

mod cache;
mod install;
mod prebuilt;
mod sql;

pub use cache::{EngineCache, Installed};
pub use install::{Installer, is_altered, is_outdated};
pub use prebuilt::pack;
