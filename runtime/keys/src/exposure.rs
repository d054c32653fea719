//! The ways in which a key could sign without its owner.

use std::env;
use std::path::Path;
use std::process::Command;

use dda_signing::ssh::{Exposure, PublicKey};
use ssh_key::Certificate;

use crate::files;

/// Looks at `key_file` (for a `.pub`, at the private key beside it) and at the agent that
/// `SSH_AUTH_SOCK` names. Other copies and other agents are not seen, nor whether the agent asks
/// before it signs. A FIDO key has none, since [`verify`](dda_signing::ssh::verify) demands a touch.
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
        let loaded = match Certificate::from_openssh(line) {
            Ok(certificate) => PublicKey::new(certificate.public_key()),
            Err(_) => PublicKey::parse(line),
        };
        loaded.is_ok_and(|loaded| loaded == *key)
    })
}
