//! The shuffle test: making every try again on each shuffle, and what the results say of luck.

pub(crate) mod check;
mod draws;
mod odds;

pub use draws::{Drawer, Drawn};
pub use odds::luck;
