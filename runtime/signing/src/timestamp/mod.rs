//! RFC 3161 timestamps: an authority's signed word that a digest existed at some time.
//!
//! A reply is kept whole, so that `openssl ts -verify` can check it too. Nothing here judges who
//! issued the authority's certificate or whether it was revoked, and anyone can make a certificate
//! with any name: only [`Stamp::certificate`] says who vouches for the time.

mod algorithms;
mod asn1;
mod certificate;
mod reply;
mod signer;

use dda_core::{Digest, Error};
use serde::Serialize;

pub use algorithms::SHA256;
pub use reply::{check, check_answer};

/// What a sound reply says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Stamp {
    /// RFC 3339 in UTC, with the authority's fraction of a second if it gave one.
    pub time: String,
    /// The subject of the authority's certificate, as in RFC 4514.
    pub authority: String,
    /// The SHA-256 of that certificate's DER.
    pub certificate: Digest,
}

fn refuse(cause: impl Into<String>) -> Error {
    Error::refused(
        cause,
        "ask for a new timestamp; if it fails the same way, use another authority",
    )
}

fn malformed(error: impl std::fmt::Display) -> Error {
    Error::refused(
        format!("the reply is not a well-formed RFC 3161 timestamp ({error})"),
        "check that the address is that of a timestamp authority, then ask for a new timestamp",
    )
}
