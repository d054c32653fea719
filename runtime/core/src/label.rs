//! What the order of events makes of a lock and of a run.

use std::fmt;

use serde::{Serialize, Serializer};

/// Whether a plan was fixed before the data was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockLabel {
    /// It was.
    PreData,
    /// It was in this analysis, but someone had seen the data before.
    PriorExposure,
    /// It was not.
    PostData,
}

/// From the strongest to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RunLabel {
    /// Its plan and its code both came before the data was seen.
    Locked,
    /// Its plan did, and its code did not.
    PostDataCode,
    /// It was planned by an amendment after the data was seen.
    PostDataLocked,
    /// It took over from a planned variant.
    Corrected,
    /// It was not planned.
    Exploratory,
}

impl fmt::Display for LockLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::PreData => "pre-data",
            Self::PriorExposure => "pre-data (prior exposure)",
            Self::PostData => "post-data",
        })
    }
}

impl fmt::Display for RunLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Locked => "locked",
            Self::PostDataCode => "post-data-code",
            Self::PostDataLocked => "post-data-locked",
            Self::Corrected => "corrected",
            Self::Exploratory => "exploratory",
        })
    }
}

impl Serialize for LockLabel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Serialize for RunLabel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
