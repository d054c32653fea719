//! The programs that run agents. An adapter turns a host's payload into an [`Event`], and an
//! [`Answer`] into what that host obeys; it decides nothing.
//!
//! [`Event`]: crate::event::Event
//! [`Answer`]: crate::event::Answer

mod claude_code;
mod folder;
mod hermes;
mod hook;
mod payload;
mod plugins;
mod settings;
mod setup;

use std::fmt;

pub use hook::{Response, respond};
pub use setup::{Setup, Written, hook_files, this_dda};

/// A program that runs agents, and that dda has an adapter for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    /// Through shell hooks in its `config.yaml`.
    Hermes,
    /// Through hooks in its `settings.json`.
    ClaudeCode,
    /// Through an extension.
    Pi,
    /// Through a plugin.
    Dsh,
}

impl Host {
    /// Every one.
    pub const ALL: [Self; 4] = [Self::Hermes, Self::ClaudeCode, Self::Pi, Self::Dsh];

    /// As it is written on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hermes => "hermes",
            Self::ClaudeCode => "claude-code",
            Self::Pi => "pi",
            Self::Dsh => "dsh",
        }
    }

    /// The variable that moves its folder of settings.
    pub(crate) fn variable(self) -> Option<&'static str> {
        match self {
            Self::Hermes => Some("HERMES_HOME"),
            Self::ClaudeCode => None,
            Self::Pi => Some("PI_CODING_AGENT_DIR"),
            Self::Dsh => Some("DSH_HOME"),
        }
    }

    /// The one with that [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name() == name)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
