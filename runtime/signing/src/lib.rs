//! Proofs that come from outside the analyst's account: a person's [`ssh`] signature and an
//! authority's [`timestamp`]. Both are checked in process and offline.
//!
//! This crate says who signed; whether to trust them is the caller's decision. It opens no network
//! connection and prints nothing, though `ssh-keygen` shows its own prompts.
//!
//! ```no_run
//! use dda_signing::ssh;
//!
//! let key_file = std::path::Path::new("id_ed25519");
//! let signature = ssh::sign(key_file, b"I approve")?;
//! assert_eq!(ssh::verify(&signature, b"I approve")?, ssh::PublicKey::of_file(key_file)?);
//! # Ok::<(), dda_core::Error>(())
//! ```

pub mod ssh;
pub mod timestamp;
