//! Approvals, reviews, corrections and witnesses: asking for each, and recording the answer.

pub mod approved;
pub mod approvers;
pub mod ask;
pub(crate) mod brief;
pub mod corrections;
pub mod packet;
pub(crate) mod page;
pub mod phone;
pub mod proposal;
pub mod reading;
pub(crate) mod reply;
pub mod signing;
pub mod submit;
pub(crate) mod summary;
pub mod trust;
pub mod witness;
