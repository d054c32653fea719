//! How dda reaches the outside: a reviewer, a person on [`telegram`], a timestamp authority.
//!
//! This crate is transport only. It keeps no journal, reads no verdict, and asks a reviewer once:
//! whether to ask again is the caller's choice. Keys come from the environment and are struck from
//! whatever comes back. No redirect is followed, and no reply may exceed 4 MiB. Certificates are
//! checked against Mozilla's roots, which are built in.
//!
//! ```
//! let entry = r#"{api: openai, base_url: "http://127.0.0.1:11434/v1", model: some-model}"#;
//! let reviewer: dda_record::reviewer::Reviewer = serde_saphyr::from_str(entry)?;
//! dda_review::require_ready(&reviewer, ".".as_ref())?;
//! assert_eq!(reviewer.label(), "some-model at 127.0.0.1:11434");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod anthropic;
mod asking;
mod command;
mod fault;
mod group;
mod http;
mod model;
mod openai;

mod schema;
mod secret;
pub mod telegram;
mod timestamp;

pub use asking::{Request, ask, program, require_ready};
pub use fault::Fault;
pub use timestamp::post_timestamp_query;

const MAX_REPLY_MIB: u64 = 4;
const MAX_REPLY: u64 = MAX_REPLY_MIB << 20;
