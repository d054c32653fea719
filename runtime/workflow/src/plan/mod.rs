//! Beginning an analysis, locking its plan, and giving it up.

pub(crate) mod abandon;
pub(crate) mod begin;
pub(crate) mod example;
pub(crate) mod init;
pub(crate) mod lock;
pub mod repeat;
