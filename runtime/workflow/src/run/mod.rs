//! Looking at the data, and making a look again.

pub(crate) mod blame;
pub(crate) mod guess;
pub(crate) mod held;
pub(crate) mod hints;
pub(crate) mod launch;
pub(crate) mod meta;
pub(crate) mod preflight;
pub(crate) mod profile;
pub(crate) mod recover;
pub(crate) mod rehearse;
pub(crate) mod request;
pub(crate) mod screen;
pub(crate) mod synthetic;
pub(crate) mod test;
pub(crate) mod verify;
