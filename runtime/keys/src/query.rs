//! The request to a timestamp authority, as in RFC 3161.

use dda_core::{Digest, Error, Result};
use dda_signing::timestamp::{self, SHA256, Stamp};
use der::Encode;
use der::Tag;
use der::asn1::{AnyRef, OctetStringRef};

/// One request for a timestamp. The authority learns the digest and nothing else.
#[derive(Clone, Debug)]
pub struct Query {
    digest: Digest,
    nonce: u64,
    der: Vec<u8>,
}

impl Query {
    /// Asks for `digest` itself to be stamped, and for the authority's certificate. Fails only if
    /// the system gives no random numbers for the nonce.
    pub fn new(digest: Digest) -> Result<Self> {
        let nonce = getrandom::u64().map_err(|_| {
            Error::refused("the system gave no random numbers", "run the command again")
        })?;
        let der = encode(digest, nonce).expect("a request is far below DER's limit on length");
        Ok(Self { digest, nonce, der })
    }

    /// The `TimeStampReq` to post, as `application/timestamp-query`.
    pub fn der(&self) -> &[u8] {
        &self.der
    }

    /// [`timestamp::check`], and that `reply` answers this request and no earlier one.
    pub fn accept(&self, reply: &[u8]) -> Result<Stamp> {
        timestamp::check_answer(reply, self.digest, self.nonce)
    }
}

fn encode(digest: Digest, nonce: u64) -> der::Result<Vec<u8>> {
    let sequence = |fields: &[Vec<u8>]| AnyRef::new(Tag::Sequence, &fields.concat())?.to_der();
    let algorithm = sequence(&[SHA256.to_der()?, AnyRef::NULL.to_der()?])?;
    let imprint = sequence(&[algorithm, OctetStringRef::new(digest.as_bytes())?.to_der()?])?;
    let (version, with_certificate) = (1_u8, true);
    sequence(&[version.to_der()?, imprint, nonce.to_der()?, with_certificate.to_der()?])
}
