//! The ways in which a key could sign without its owner.

use std::path::Path;
use std::process::Command;
use std::{env, fmt};

use serde::{Deserialize, Serialize};
use ssh_key::Certificate;

use super::{PublicKey, files};

/// How another program of this account could sign with a key. It displays as the end of "the key …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exposure {
    NoPassphrase,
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

/// Looks at `key_file` (for a `.pub`, at the private key beside it) and at the agent that
/// `SSH_AUTH_SOCK` names. Other copies and other agents are not seen, nor whether the agent asks
/// before it signs. A FIDO key has none, since [`verify`](super::verify) demands a touch.
pub fn exposures(key: &PublicKey, key_file: Option<&Path>) -> Vec<Exposure> {
    let mut found = Vec::new();
    if key.is_fido() {
        return found;
    }
    if key_file.and_then(files::private_file).is_some_and(|path| files::is_unprotected(&path, key))
    {
        found.push(Exposure::NoPassphrase);
    }
    if is_in_agent(key) {
        found.push(Exposure::InAgent);
    }
    found
}

fn is_in_agent(key: &PublicKey) -> bool {
    if env::var_os("SSH_AUTH_SOCK").is_none_or(|socket| socket.is_empty()) {
        return false;
    }
    let Ok(listed) = Command::new("ssh-add").arg("-L").output() else { return false };
    String::from_utf8_lossy(&listed.stdout).lines().any(|line| {
        // An agent that holds a key's certificate holds the key.
        match Certificate::from_openssh(line) {
            Ok(certificate) => certificate.public_key() == key.inner().key_data(),
            Err(_) => PublicKey::parse(line).is_ok_and(|loaded| loaded == *key),
        }
    })
}
