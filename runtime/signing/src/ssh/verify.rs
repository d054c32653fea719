//! Checking a signature.

use dda_core::{Error, Result};
use ssh_key::{Algorithm, SshSig};

use super::{NAMESPACE, PublicKey};

/// Bit 0 of a FIDO authenticator's flags.
const USER_PRESENT: u8 = 1;

/// Checks an armoured signature of `message` in dda's namespace, and returns its signer, whom the
/// caller must still find among the keys it trusts. Every error is a refusal.
///
/// A FIDO signature must say that the key was touched. That is the key's own word: nothing in a
/// signature shows that an `sk-` key lives in hardware.
pub fn verify(signature: &str, message: &[u8]) -> Result<PublicKey> {
    let refuse = |cause: &str| Error::refused(cause, "have the key's owner sign again with dda");
    let signature = SshSig::from_pem(signature.trim())
        .map_err(|_| refuse("the signature is not a well-formed SSH signature"))?;
    let signer = PublicKey::new(signature.public_key())
        .map_err(|error| Error::refused(error.cause, error.remedy).within("the signature's key"))?;
    if signature.namespace() != NAMESPACE {
        let namespace = signature.namespace();
        return Err(refuse(&format!("the signature was made for {namespace:?}, not for dda")));
    }
    if !openssh_would_read(&signature)
        || signer.inner().verify(NAMESPACE, message, &signature).is_err()
    {
        return Err(refuse("the signature does not match what it should sign"));
    }
    // A FIDO signature ends with a byte of flags and four of a counter, all of them signed.
    let flags = signature.signature_bytes().iter().nth_back(4);
    if signer.is_fido() && flags.is_none_or(|flags| flags & USER_PRESENT == 0) {
        return Err(Error::refused(
            "the security key signed without being touched",
            "sign with a key that was made without `-O no-touch-required`",
        ));
    }
    Ok(signer)
}

/// The `ssh-key` crate is laxer than `ssh-keygen -Y verify` on these points.
fn openssh_would_read(signature: &SshSig) -> bool {
    signature.reserved().is_empty()
        && match (signature.public_key().algorithm(), signature.algorithm()) {
            (Algorithm::Rsa { .. }, Algorithm::Rsa { hash }) => hash.is_some(),
            (of_key, of_signature) => of_key == of_signature,
        }
}
