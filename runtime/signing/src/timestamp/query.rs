//! The request to an authority.

use dda_core::{Digest, Error, Result};
use der::Encode;
use der::asn1::{AnyRef, OctetStringRef};
use ring::rand::{self, SystemRandom};
use x509_cert::spki::AlgorithmIdentifierRef;

use super::algorithms::SHA256;
use super::asn1::{MessageImprint, TimeStampReq};
use super::{Stamp, refuse, reply};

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
        let random = rand::generate(&SystemRandom::new()).map_err(|_| {
            Error::refused("the system gave no random numbers", "run the command again")
        })?;
        let nonce = u64::from_be_bytes(random.expose());
        let der = encode(digest, nonce).expect("a request is far below DER's limit on length");
        Ok(Self { digest, nonce, der })
    }

    /// The `TimeStampReq` to send.
    pub fn der(&self) -> &[u8] {
        &self.der
    }

    /// [`check`](super::check), and that `reply` answers this request and no earlier one.
    pub fn accept(&self, reply: &[u8]) -> Result<Stamp> {
        let (stamp, nonce) = reply::read(reply, self.digest)?;
        if nonce != Some(self.nonce) {
            return Err(refuse("the timestamp does not carry this request's nonce"));
        }
        Ok(stamp)
    }
}

fn encode(digest: Digest, nonce: u64) -> der::Result<Vec<u8>> {
    let imprint = MessageImprint {
        algorithm: AlgorithmIdentifierRef { oid: SHA256, parameters: Some(AnyRef::NULL) },
        hash: OctetStringRef::new(digest.as_bytes())?,
    };
    TimeStampReq { version: 1, imprint, nonce, cert_req: true }.to_der()
}
