//! Signatures in OpenSSH's `SSHSIG` format.
//!
//! `ssh-keygen` makes them, so a passphrase never passes through dda. Checking one needs no other
//! program. The keys are Ed25519, ECDSA, RSA of 2048 bits or more, and the two FIDO (`sk-`) kinds;
//! DSA keys and SSH certificates are refused.

mod exposure;
mod files;
mod key;
mod keygen;
mod trusted;
mod verify;

pub use exposure::{Exposure, exposures};
pub use files::find_key_file;
pub use key::PublicKey;
pub use keygen::{generate, sign};
pub use trusted::parse_trusted;
pub use verify::verify;

/// Keeps a signature that was made for another purpose, such as a git commit, from counting here.
pub const NAMESPACE: &str = "dda";
