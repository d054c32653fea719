//! Key files on disk. Nothing here asks for a passphrase.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use dda_core::text::{normalise, shell_word};
use dda_core::{Error, IoContext, Result};
use dda_signing::ssh::{PublicKey, is_private};
use ssh_key::PrivateKey;

/// Several times the largest RSA key that OpenSSH makes.
const MAX_BYTES: u64 = 64 * 1024;

/// The key in a `.pub` file, or the public half of an OpenSSH private key, which is stored in
/// the clear even under a passphrase. For the older PEM formats it is the `.pub` beside it.
pub fn public_key(path: &Path) -> Result<PublicKey> {
    let text = read(path)?;
    let key = if !is_private(&text) {
        PublicKey::parse(&text)
    } else if let Ok(private) = PrivateKey::from_openssh(text.trim()) {
        PublicKey::new(private.public_key().key_data())
    } else {
        read(&public_beside(path)).and_then(|text| PublicKey::parse(&text)).map_err(|_| {
            Error::input(
                "this private key is damaged or not in OpenSSH's format, and has no usable .pub beside it",
                format!("write one with `ssh-keygen -y -f {0} > {0}.pub`", quoted(path)),
            )
        })
    };
    key.map_err(|error| error.within(path.display()))
}

/// The private key file for `key` in `home/.ssh`, or else its `.pub` there, which signs through
/// ssh-agent. Of several, the first by name.
pub fn find_key_file(home: &Path, key: &PublicKey) -> Option<PathBuf> {
    fs::read_dir(home.join(".ssh"))
        .ok()?
        .filter_map(|entry| Some(entry.ok()?.path()))
        // Reading a pipe would block.
        .filter(|path| path.is_file() && public_key(path).is_ok_and(|found| found == *key))
        .min_by_key(|path| (!holds_private(path), path.clone()))
}

/// The private key that `ssh-keygen` would load when given `key_file`.
pub fn private_file(key_file: &Path) -> Option<PathBuf> {
    let beside =
        (key_file.extension() == Some("pub".as_ref())).then(|| key_file.with_extension(""));
    [key_file.to_owned()].into_iter().chain(beside).find(|path| holds_private(path))
}

/// Whether `path` gives the secret half of `key` to anyone who can read it.
pub fn is_unprotected(path: &Path, key: &PublicKey) -> bool {
    let Ok(text) = read(path) else { return false };
    let encrypted = match PrivateKey::from_openssh(text.trim()) {
        Ok(private) => private.is_encrypted(),
        // PKCS #8, the older PEM and PuTTY's format each say so in a header.
        Err(_) => ["BEGIN ENCRYPTED", "4,ENCRYPTED", "Encryption: aes"]
            .iter()
            .any(|mark| text.contains(mark)),
    };
    !encrypted && !public_key(path).is_ok_and(|found| found != *key)
}

pub fn public_beside(path: &Path) -> PathBuf {
    path.with_added_extension("pub")
}

pub fn quoted(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}

fn holds_private(path: &Path) -> bool {
    path.is_file() && read(path).is_ok_and(|text| is_private(&text))
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes))
        .or_cannot("read", path)?;
    // A comment may be in any encoding.
    Ok(normalise(&bytes).unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned()))
}
