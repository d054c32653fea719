//! dda's rules, enforced where an agent acts: guards before a tool call, and a check of its claims
//! at the end of a turn. They stop slips, and not a determined shell.
//!
//! A host's adapter turns its payload into an [`event::Event`], and the [`Engine`] answers it.
//!
//! ```
//! use dda_agents::event::{Act, Call};
//!
//! let acts = vec![Act::Shell { command: "dda verify".into(), cwd: None }];
//! let call = Call { tool: "shell".into(), acts, texts: Vec::new() };
//! let effects = dda_agents::effects::of(&call, &std::env::temp_dir(), None)?;
//! assert_eq!(effects.dda_calls()[0].subcommand, "verify");
//! # Ok::<(), dda_core::Error>(())
//! ```
#![warn(missing_docs)]

mod claims;
pub mod effects;
mod engine;
pub mod event;
mod exposure;
pub mod guards;
pub mod hosts;
pub mod mcp;
pub mod observed;
pub mod sessions;
pub mod situation;

pub use engine::Engine;

/// Begins whatever dda says to an agent, which would otherwise take it for the user's words.
pub const MARK: &str = "[dda, not the user]";
