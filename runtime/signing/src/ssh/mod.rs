//! Signatures in OpenSSH's `SSHSIG` format.
//!
//! The keys are Ed25519, ECDSA, RSA of 2048 bits or more, and the two FIDO (`sk-`) kinds; DSA keys
//! and SSH certificates are refused.

mod key;
mod verify;

pub use key::{Exposure, PublicKey, is_private};
pub use verify::verify;

/// Keeps a signature that was made for another purpose, such as a git commit, from counting here.
pub const NAMESPACE: &str = "dda";
