//! The names that the journal, the command line and the hooks share.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Guard {
    Data,
    Evidence,
    Research,
    Person,
    Seat,
    Plan,
    Publish,
    /// The check at the end of a turn.
    Claims,
}

impl Guard {
    pub const ALL: [Self; 8] = [
        Self::Data,
        Self::Evidence,
        Self::Research,
        Self::Person,
        Self::Seat,
        Self::Plan,
        Self::Publish,
        Self::Claims,
    ];
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Guard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = Self::ALL.map(|guard| guard.to_string());
        let index = names.iter().position(|name| name == text);
        index.map(|index| Self::ALL[index]).ok_or(format!("the guards are {}", names.join(", ")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Seat {
    Builder,
    /// Writes nothing, and runs no variant.
    Judge,
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
