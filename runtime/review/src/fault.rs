//! The ways in which one attempt can fail.

use std::fmt;
use std::time::Duration;

use dda_record::reviewer::FaultKind;

use crate::MAX_REPLY_MIB;

/// Why an attempt brought no whole reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Decides whether asking again could help.
    pub kind: FaultKind,
    /// One short line, which never holds a key.
    pub detail: String,
    /// How long the server asked us to wait. It is not capped.
    pub retry_after: Option<Duration>,
    /// The text of a reply that was cut off.
    pub partial: Option<String>,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), retry_after: None, partial: None }
    }

    pub(crate) fn with_partial(self, text: String) -> Self {
        Self { partial: (!text.is_empty()).then_some(text), ..self }
    }

    pub(crate) fn timed_out(limit: Duration) -> Self {
        Self::new(FaultKind::TimedOut, format!("no whole reply within {} s", limit.as_secs()))
    }

    pub(crate) fn out_of_tokens(text: String) -> Self {
        Self::new(FaultKind::CutOff, "the model ran out of tokens").with_partial(text)
    }

    pub(crate) fn ended_with(reason: &str) -> Self {
        Self::new(FaultKind::Malformed, format!("the reply ended with `{reason}`"))
    }

    pub(crate) fn too_large() -> Self {
        Self::new(FaultKind::Malformed, format!("the reply is over {MAX_REPLY_MIB} MiB"))
    }
}

/// A reviewer that is not set up stays so, however often it is asked.
impl From<dda_core::Error> for Fault {
    fn from(error: dda_core::Error) -> Self {
        Self::new(FaultKind::Refused, error.cause)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.detail)
    }
}

impl std::error::Error for Fault {}
