use std::path::Path;
use std::{fmt, io};

use serde::Serialize;

use crate::{Remedy, Step};

/// With dda's [`Error`] unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, as far as a script needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// A check failed, or the step was refused.
    Refused,
    /// Bad usage, or input that is missing or unreadable.
    Input,
    /// The step waits for a person.
    #[serde(rename = "parked")]
    Waiting,
    /// The evidence was altered.
    Altered,
    /// Nothing was found wrong, and not everything could be checked.
    Incomplete,
}

impl ErrorKind {
    /// From 1 to 5; scripts rely on each.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Refused => 1,
            Self::Input => 2,
            Self::Waiting => 3,
            Self::Altered => 4,
            Self::Incomplete => 5,
        }
    }
}

/// An error cannot be made without saying how to get past it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Error {
    /// Decides the exit code.
    pub kind: ErrorKind,
    /// What was seen.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
    /// The step that the remedy names, for a caller that acts on it.
    #[serde(skip)]
    pub step: Option<Step>,
    /// Several lines from another program, such as a compiler's diagnostics.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Error {
    fn new(kind: ErrorKind, cause: impl Into<String>, remedy: impl Into<Remedy>) -> Self {
        let Remedy { words, step } = remedy.into();
        Self { kind, cause: cause.into(), remedy: words, step, detail: None }
    }

    /// Of the kind [`ErrorKind::Refused`].
    pub fn refused(cause: impl Into<String>, remedy: impl Into<Remedy>) -> Self {
        Self::new(ErrorKind::Refused, cause, remedy)
    }

    /// Of the kind [`ErrorKind::Input`].
    pub fn input(cause: impl Into<String>, remedy: impl Into<Remedy>) -> Self {
        Self::new(ErrorKind::Input, cause, remedy)
    }

    /// Of the kind [`ErrorKind::Waiting`].
    pub fn waiting(cause: impl Into<String>, remedy: impl Into<Remedy>) -> Self {
        Self::new(ErrorKind::Waiting, cause, remedy)
    }

    /// Of the kind [`ErrorKind::Altered`].
    pub fn altered(cause: impl Into<String>, remedy: impl Into<Remedy>) -> Self {
        Self::new(ErrorKind::Altered, cause, remedy)
    }

    /// Of the kind [`ErrorKind::Incomplete`].
    pub fn incomplete(cause: impl Into<String>, remedy: impl Into<Remedy>) -> Self {
        Self::new(ErrorKind::Incomplete, cause, remedy)
    }

    /// Adds lines from another program.
    pub fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    /// The same cause, with another way past it.
    pub fn with_remedy(self, remedy: impl Into<Remedy>) -> Self {
        Self { detail: self.detail, ..Self::new(self.kind, self.cause, remedy) }
    }

    /// Whether its step is all that it takes.
    pub fn needs_only_its_step(&self) -> bool {
        self.step.clone().is_some_and(|step| Remedy::from(step).words == self.remedy)
    }

    /// Puts the place where it happened in front of the cause.
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self { cause: format!("{place}: {}", self.cause), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

/// Turns an I/O error into one that names the file and a remedy.
pub trait IoContext<T> {
    /// `action` completes "cannot …", as in "read".
    fn or_cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn or_cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| {
            let remedy = match error.kind() {
                io::ErrorKind::NotFound => "check the path, then run the command again",
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    "free some disk space, then run the command again"
                }
                _ => "check the path and its permissions, then run the command again",
            };
            Error::input(format!("cannot {action} {}: {error}", path.as_ref().display()), remedy)
        })
    }
}
