//! What every stage stands on: the workdir's files as they are now, and the right to append.

pub(crate) mod advice;
pub(crate) mod checkpoint;
pub(crate) mod committed_code;
pub(crate) mod custodian;
pub(crate) mod definitions;
pub(crate) mod documents;
pub(crate) mod exposure;
pub(crate) mod ignored;
pub(crate) mod messages;
pub(crate) mod outputs;
pub(crate) mod packages;
pub(crate) mod plan;
pub(crate) mod rounds;
pub(crate) mod secrets;
pub(crate) mod session;
pub(crate) mod sources;
pub(crate) mod temporary;
pub(crate) mod variant;
