//! The report, the archive and the bundle, and the next step towards them.

pub(crate) mod archive;
pub mod copy;
pub mod export;
mod pack;
mod pieces;
pub mod report;
pub(crate) mod status;
