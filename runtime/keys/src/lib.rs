//! Obtaining the proofs that [`dda_signing`] checks: finding, making and signing with a person's
//! SSH key, reading a list of trusted keys, and writing the [`Query`] for a timestamp.
//!
//! `ssh-keygen` does all that needs a secret key, so a passphrase never passes through dda. This
//! crate opens no network connection and prints nothing, though `ssh-keygen` shows its own prompts.
//!
//! ```
//! let key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAII2LYDb/0maNbrP8gBrqyt0vFb2BmBg6F5VjOfZWavkP";
//! assert_eq!(dda_keys::parse_trusted(&format!("reader {key}"))?.len(), 1);
//! assert!(dda_keys::parse_trusted(&format!("reader namespaces=\"git\" {key}"))?.is_empty());
//! # Ok::<(), dda_core::Error>(())
//! ```
#![warn(missing_docs)]

mod exposure;
mod files;
mod keygen;
mod query;
mod trusted;

pub use exposure::exposures;
pub use files::{find_key_file, public_key};
pub use keygen::{generate, sign};
pub use query::Query;
pub use trusted::parse_trusted;
