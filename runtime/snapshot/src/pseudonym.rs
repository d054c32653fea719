//! Keyed pseudonyms. Equal values get equal ones, so counts and joins still work.

use dda_core::{Digest, Hashed};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

/// What makes the pseudonyms of one analysis.
pub struct Key {
    mac: Hmac<Sha256>,
    digest: Digest,
}

impl Key {
    /// `secret` is random, and stays in the analyst's store.
    pub fn new(secret: &Hashed) -> Self {
        let mac = Hmac::new_from_slice(secret.bytes()).expect("HMAC takes a key of any length");
        Self { mac, digest: secret.digest() }
    }

    /// Names the key in the store. The key is random, so this tells nothing about it.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The letter keeps a spreadsheet or a CSV reader from taking it for a number.
    pub(crate) fn pseudonym(&self, value: &str) -> String {
        let tag = self.mac.clone().chain_update(value).finalize().into_bytes();
        format!("p{}", hex::encode(&tag[..12]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_the_hmac_of_rfc_4231() {
        let key = Key::new(&Hashed::new("Jefe"));
        assert_eq!(key.pseudonym("what do ya want for nothing?"), "p5bdcc146bf60754e6a042426");
    }
}
