//! Labels are computed from the order of events. None is stored, so none can be chosen.

use std::fmt;

use dda_core::Digest;
use serde::{Serialize, Serializer};

use crate::event::Params;
use crate::state::{Lock, Run, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockLabel {
    PreData,
    PriorExposure,
    PostData,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunLabel {
    Locked,
    PostDataLocked,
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
            Self::PostDataLocked => "post-data-locked",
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

/// What a label depends on, for a run that was made or is about to be.
pub(crate) struct Attempt<'a> {
    pub variant: &'a str,
    pub params: &'a Params,
    pub lock: Digest,
    pub snapshot: Digest,
}

impl State {
    pub fn lock_label(&self, lock: &Lock) -> LockLabel {
        match (lock.after_look, self.exposed) {
            (true, _) => LockLabel::PostData,
            (false, true) => LockLabel::PriorExposure,
            (false, false) => LockLabel::PreData,
        }
    }

    pub fn run_label(&self, run: &Run) -> RunLabel {
        let start = &run.start;
        let attempt = Attempt {
            variant: &start.variant,
            params: &start.params,
            lock: start.lock,
            snapshot: start.snapshot,
        };
        self.label(&attempt).unwrap_or(RunLabel::Exploratory)
    }

    /// The label of a planned run, or else why the run is exploratory.
    pub(crate) fn label(&self, attempt: &Attempt) -> Result<RunLabel, &'static str> {
        let plans = |lock: &Lock| {
            lock.snapshot == Some(attempt.snapshot)
                && lock.event.summary.variants.iter().any(|id| id == attempt.variant)
        };
        // Only the last one counts, or amending before the first look would plan everything.
        let planned_blind = self.locks.iter().rfind(|lock| !lock.after_look).is_some_and(plans);
        let planned_late =
            self.lock_named(attempt.lock).is_some_and(|lock| lock.after_look && plans(lock));
        let fixed_in_time = self.runs.is_empty() || self.fixed_in_time.contains(attempt.variant);
        let freezes = self.freezes.get(attempt.variant).map_or(&[][..], Vec::as_slice);

        if !planned_blind && !planned_late {
            Err("it is not in the locked plan")
        } else if !attempt.params.is_empty() {
            Err("its parameters are not in the locked plan")
        } else if freezes.iter().any(|freeze| freeze.files != freezes[0].files) {
            Err("two clones gave it different code")
        } else if planned_blind && fixed_in_time {
            Ok(RunLabel::Locked)
        } else if planned_late {
            Ok(RunLabel::PostDataLocked)
        } else {
            Err("its file did not exist when the first run began")
        }
    }
}
