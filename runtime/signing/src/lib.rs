//! Checking the proofs that come from outside the analyst's account: a person's [`ssh`] signature
//! and an authority's [`timestamp`].
//!
//! This crate says who signed; whether to trust them is the caller's decision. It is a function of
//! bytes: it knows no files, clock, programs, network or random numbers. `dda-keys` obtains the
//! proofs, and its tests hold both crates against OpenSSH and OpenSSL.
//!
//! ```
//! use dda_signing::ssh::{PublicKey, verify};
//!
//! let key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAII2LYDb/0maNbrP8gBrqyt0vFb2BmBg6F5VjOfZWavkP";
//! let signature = "-----BEGIN SSH SIGNATURE-----
//! U1NIU0lHAAAAAQAAADMAAAALc3NoLWVkMjU1MTkAAAAgjYtgNv/SZo1us/yAGurK3S8VvY
//! GYGDoXlWM59lZq+Q8AAAADZGRhAAAAAAAAAAZzaGE1MTIAAABTAAAAC3NzaC1lZDI1NTE5
//! AAAAQBihqSpPR+JHy5Vvg0k8vgTAAkdZ6z0xGqbS6qxK7skjDaLjl2FNgH/drtMcUR4mYo
//! puBwna1mQ+nNO0H4qJ8wU=
//! -----END SSH SIGNATURE-----";
//! assert_eq!(verify(signature, b"I approve")?, PublicKey::parse(key)?);
//! assert!(verify(signature, b"I object").is_err());
//! # Ok::<(), dda_core::Error>(())
//! ```
#![warn(missing_docs)]

pub mod ssh;
pub mod timestamp;
