//! The hashes and signature schemes that an authority may use.

use dda_core::{Error, Result};
use der::asn1::ObjectIdentifier as Oid;
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use ring::{digest, signature};
use x509_cert::spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoOwned};

use super::asn1::PssParameters;
use super::refuse;

pub const SHA256: Oid = Oid::new_unwrap("2.16.840.1.101.3.4.2.1");
const RSA: Oid = Oid::new_unwrap("1.2.840.113549.1.1.1");
const RSA_PSS: Oid = Oid::new_unwrap("1.2.840.113549.1.1.10");
const EC: Oid = Oid::new_unwrap("1.2.840.10045.2.1");
const P256: Oid = Oid::new_unwrap("1.2.840.10045.3.1.7");
const P384: Oid = Oid::new_unwrap("1.3.132.0.34");

/// A hash, with the signature schemes that are built on it.
pub struct Hash {
    oid: Oid,
    algorithm: &'static digest::Algorithm,
    with_rsa: Oid,
    with_ecdsa: Oid,
    pkcs1: &'static signature::RsaParameters,
    pss: &'static signature::RsaParameters,
}

static HASHES: [Hash; 3] = [
    Hash {
        oid: SHA256,
        algorithm: &digest::SHA256,
        with_rsa: Oid::new_unwrap("1.2.840.113549.1.1.11"),
        with_ecdsa: Oid::new_unwrap("1.2.840.10045.4.3.2"),
        pkcs1: &signature::RSA_PKCS1_2048_8192_SHA256,
        pss: &signature::RSA_PSS_2048_8192_SHA256,
    },
    Hash {
        oid: Oid::new_unwrap("2.16.840.1.101.3.4.2.2"),
        algorithm: &digest::SHA384,
        with_rsa: Oid::new_unwrap("1.2.840.113549.1.1.12"),
        with_ecdsa: Oid::new_unwrap("1.2.840.10045.4.3.3"),
        pkcs1: &signature::RSA_PKCS1_2048_8192_SHA384,
        pss: &signature::RSA_PSS_2048_8192_SHA384,
    },
    Hash {
        oid: Oid::new_unwrap("2.16.840.1.101.3.4.2.3"),
        algorithm: &digest::SHA512,
        with_rsa: Oid::new_unwrap("1.2.840.113549.1.1.13"),
        with_ecdsa: Oid::new_unwrap("1.2.840.10045.4.3.4"),
        pkcs1: &signature::RSA_PKCS1_2048_8192_SHA512,
        pss: &signature::RSA_PSS_2048_8192_SHA512,
    },
];

impl Hash {
    pub fn named(oid: Oid) -> Result<&'static Self> {
        let found = HASHES.iter().find(|hash| hash.oid == oid);
        found.ok_or_else(|| unsupported("a hash other than SHA-256, SHA-384 or SHA-512"))
    }

    pub fn algorithm(&self) -> &'static digest::Algorithm {
        self.algorithm
    }

    pub fn of(&self, bytes: &[u8]) -> digest::Digest {
        digest::digest(self.algorithm, bytes)
    }
}

pub fn verify(
    key: &SubjectPublicKeyInfoOwned,
    scheme: AlgorithmIdentifierRef<'_>,
    hash: &Hash,
    message: &[u8],
    signature: &[u8],
) -> Result<()> {
    let bytes = key.subject_public_key.raw_bytes();
    let rsa =
        |padding| signature::UnparsedPublicKey::new(padding, bytes).verify(message, signature);
    let holds = match key.algorithm.oid {
        RSA if [RSA, hash.with_rsa].contains(&scheme.oid) => rsa(hash.pkcs1).is_ok(),
        RSA | RSA_PSS if scheme.oid == RSA_PSS => {
            require_usual_pss(scheme, hash)?;
            rsa(hash.pss).is_ok()
        }
        EC if [EC, hash.with_ecdsa].contains(&scheme.oid) => {
            let curve = key.algorithm.parameters.as_ref().and_then(|curve| curve.decode_as().ok());
            ecdsa(curve, bytes, hash.of(message).as_ref(), signature)?
        }
        _ => return Err(unsupported("a signature scheme other than RSA or ECDSA")),
    };
    if !holds {
        return Err(refuse(
            "the timestamp's signature does not match its certificate, or its RSA key is under 2048 bits",
        ));
    }
    Ok(())
}

/// `ring` checks only a salt as long as the hash, which is what RFC 4055 recommends.
fn require_usual_pss(scheme: AlgorithmIdentifierRef<'_>, hash: &Hash) -> Result<()> {
    match scheme.parameters.map(|parameters| parameters.decode_as::<PssParameters>()) {
        Some(Ok(pss))
            if pss.hash.oid == hash.oid
                && pss.salt_length.map(usize::from) == Some(hash.algorithm.output_len()) =>
        {
            Ok(())
        }
        _ => Err(unsupported("RSA-PSS with unusual parameters")),
    }
}

/// Not by `ring`, which pairs neither curve with SHA-512.
fn ecdsa(curve: Option<Oid>, point: &[u8], hashed: &[u8], signature: &[u8]) -> Result<bool> {
    let checked = match curve {
        Some(P256) => p256::ecdsa::VerifyingKey::from_sec1_bytes(point).and_then(|key| {
            key.verify_prehash(hashed, &p256::ecdsa::Signature::from_der(signature)?)
        }),
        Some(P384) => p384::ecdsa::VerifyingKey::from_sec1_bytes(point).and_then(|key| {
            key.verify_prehash(hashed, &p384::ecdsa::Signature::from_der(signature)?)
        }),
        _ => return Err(unsupported("a curve other than P-256 or P-384")),
    };
    Ok(checked.is_ok())
}

fn unsupported(what: &str) -> Error {
    Error::refused(format!("the timestamp uses {what}"), "use another timestamp authority")
}
