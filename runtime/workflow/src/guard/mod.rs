//! The record's side of the guards: what a hook has to know, and what it journals.

pub mod numbers;
pub mod switches;
pub mod watch;

use std::fmt;

use serde::{Deserialize, Serialize};

/// The part that an agent plays, which decides what it may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Does the analysis.
    Builder,
    /// Writes nothing, and runs no variant.
    Judge,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
