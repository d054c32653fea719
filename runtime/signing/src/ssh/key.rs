//! A public key of a kind that dda can check.

use std::fmt;

use dda_core::{Error, Result};
use serde::{Deserialize, Serialize};
use ssh_key::public::KeyData;
use ssh_key::{Algorithm, HashAlg};

const MIN_RSA_BITS: u32 = 2048;

/// An SSH public key without its comment. It displays as `type base64`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey(ssh_key::PublicKey);

impl PublicKey {
    /// Reads the one line of a `.pub` file. No error repeats the input, which may be a secret.
    pub fn parse(line: &str) -> Result<Self> {
        if is_private(line) {
            return Err(Error::input(
                "this is a private key, which must stay secret",
                "give the line in its .pub file instead; if others may have seen it, make a new key",
            ));
        }
        if line.trim().lines().count() > 1 {
            return Err(Error::input(
                "a public key is one line, and this is several",
                "give one key, on one line",
            ));
        }
        let words: Vec<_> = line.split_whitespace().take(2).collect();
        if words.first().is_some_and(|kind| kind.ends_with("-cert-v01@openssh.com")) {
            return Err(Error::input(
                "this is an SSH certificate, not a plain key",
                "give the key that it certifies: the .pub file without `-cert` in its name",
            ));
        }
        let key = ssh_key::PublicKey::from_openssh(&words.join(" ")).map_err(|_| {
            Error::input(
                "this is not an SSH public key",
                "give the whole line of a .pub file, such as `ssh-ed25519 AAAA…`",
            )
        })?;
        Self::new(key.key_data())
    }

    /// `SHA256:…`, as `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        self.0.fingerprint(HashAlg::Sha256).to_string()
    }

    /// Refuses a key that is weak, or of a kind that dda cannot check.
    pub fn new(data: &KeyData) -> Result<Self> {
        let cause = match data {
            KeyData::Rsa(key) if key.key_size() < MIN_RSA_BITS => {
                format!("an RSA key of {} bits is too weak", key.key_size())
            }
            KeyData::Ed25519(_)
            | KeyData::Ecdsa(_)
            | KeyData::Rsa(_)
            | KeyData::SkEd25519(_)
            | KeyData::SkEcdsaSha2NistP256(_) => return Ok(Self(data.clone().into())),
            _ => "dda cannot check signatures by this kind of key".to_owned(),
        };
        Err(Error::input(cause, "use an Ed25519, ECDSA or FIDO key, or RSA of 2048 bits or more"))
    }

    pub(super) fn inner(&self) -> &ssh_key::PublicKey {
        &self.0
    }

    /// Whether it says that it lives in a security key.
    pub fn is_fido(&self) -> bool {
        matches!(self.0.algorithm(), Algorithm::SkEd25519 | Algorithm::SkEcdsaSha2NistP256)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_openssh().map_err(|_| fmt::Error)?)
    }
}

/// How another program of this account could sign with a key. It displays as the end of "the key …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exposure {
    /// Its file is not encrypted.
    NoPassphrase,
    /// ssh-agent holds it.
    InAgent,
}

impl fmt::Display for Exposure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoPassphrase => "has no passphrase",
            Self::InAgent => "is loaded in ssh-agent",
        })
    }
}

/// Whether `text` holds a private key: by PEM armour, PuTTY's header, or the Base64 of
/// `openssh-key-v1` pasted without armour.
pub fn is_private(text: &str) -> bool {
    ["PRIVATE KEY-----", "PuTTY-User-Key-File", "b3BlbnNzaC1rZXktdj"]
        .iter()
        .any(|mark| text.contains(mark))
}
