//! Signing with a person's key.

use std::path::{Path, PathBuf};

use dda_core::{Hashed, Result};
use dda_evidence::Workdir;
use dda_record::approval::Signed;
use dda_signing::ssh::{self, PublicKey};

/// The file of `key`: in `~/.ssh`, or else where this account last used it.
pub fn key_file_of(workdir: &Workdir, home: &Path, key: &PublicKey) -> Option<PathBuf> {
    let is_it = |file: &PathBuf| dda_keys::public_key(file).is_ok_and(|found| found == *key);
    dda_keys::find_key_file(home, key)
        .or_else(|| workdir.register().key_file(&key.to_string()).filter(is_it))
}

/// Signs through `ssh-keygen`, and returns the signature too.
pub(crate) fn sign(
    workdir: &Workdir,
    key_file: &Path,
    statement: &Hashed,
) -> Result<(Signed, Hashed)> {
    let armoured = dda_keys::sign(key_file, statement.bytes())?;
    let key = ssh::verify(&armoured, statement.bytes())?;
    workdir.register().note_key_file(&key.to_string(), key_file)?;
    let signature = Hashed::new(armoured);
    let signed = Signed {
        exposure: dda_keys::exposures(&key, Some(key_file)),
        key: key.to_string(),
        statement: statement.digest(),
        signature: signature.digest(),
    };
    Ok((signed, signature))
}
