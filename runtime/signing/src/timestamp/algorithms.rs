//! The hashes and signature schemes that an authority may use.

use dda_core::{Error, Result};
use der::Decode;
use der::asn1::ObjectIdentifier as Oid;
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::{BoxedUint, PublicKey};
use sha2::{Digest, Sha256, Sha384, Sha512};
use x509_cert::spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoOwned};

use super::asn1::{PssParameters, RsaKey};
use super::refuse;

/// The hash of what dda has stamped.
pub const SHA256: Oid = Oid::new_unwrap("2.16.840.1.101.3.4.2.1");
const RSA: Oid = Oid::new_unwrap("1.2.840.113549.1.1.1");
const RSA_PSS: Oid = Oid::new_unwrap("1.2.840.113549.1.1.10");
const EC: Oid = Oid::new_unwrap("1.2.840.10045.2.1");
const P256: Oid = Oid::new_unwrap("1.2.840.10045.3.1.7");
const P384: Oid = Oid::new_unwrap("1.3.132.0.34");
/// 2048 to 8192, in whole bytes: some makers of keys come out a few bits short.
const RSA_BITS: std::ops::RangeInclusive<usize> = 2041..=8192;

/// Checks a signature, which comes last, of a message.
type RsaScheme = fn(&PublicKey, &[u8], &[u8]) -> rsa::Result<()>;

/// A hash, with the signature schemes that are built on it.
pub struct Hash {
    oid: Oid,
    pub of: fn(&[u8]) -> Vec<u8>,
    with_rsa: Oid,
    with_ecdsa: Oid,
    pkcs1: RsaScheme,
    pss: RsaScheme,
}

static HASHES: [Hash; 3] = [
    Hash {
        oid: SHA256,
        of: |bytes| Sha256::digest(bytes).to_vec(),
        with_rsa: Oid::new_unwrap("1.2.840.113549.1.1.11"),
        with_ecdsa: Oid::new_unwrap("1.2.840.10045.4.3.2"),
        pkcs1: PublicKey::pkcs1v15_verify::<Sha256>,
        pss: PublicKey::pss_verify::<Sha256>,
    },
    Hash {
        oid: Oid::new_unwrap("2.16.840.1.101.3.4.2.2"),
        of: |bytes| Sha384::digest(bytes).to_vec(),
        with_rsa: Oid::new_unwrap("1.2.840.113549.1.1.12"),
        with_ecdsa: Oid::new_unwrap("1.2.840.10045.4.3.3"),
        pkcs1: PublicKey::pkcs1v15_verify::<Sha384>,
        pss: PublicKey::pss_verify::<Sha384>,
    },
    Hash {
        oid: Oid::new_unwrap("2.16.840.1.101.3.4.2.3"),
        of: |bytes| Sha512::digest(bytes).to_vec(),
        with_rsa: Oid::new_unwrap("1.2.840.113549.1.1.13"),
        with_ecdsa: Oid::new_unwrap("1.2.840.10045.4.3.4"),
        pkcs1: PublicKey::pkcs1v15_verify::<Sha512>,
        pss: PublicKey::pss_verify::<Sha512>,
    },
];

impl Hash {
    pub fn named(oid: Oid) -> Result<&'static Self> {
        let found = HASHES.iter().find(|hash| hash.oid == oid);
        found.ok_or_else(|| unsupported("a hash other than SHA-256, SHA-384 or SHA-512"))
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
    let hashed = (hash.of)(message);
    let rsa = |check: RsaScheme| {
        rsa_key(bytes).is_some_and(|key| check(&key, message, signature).is_ok())
    };
    let holds = match key.algorithm.oid {
        RSA if [RSA, hash.with_rsa].contains(&scheme.oid) => rsa(hash.pkcs1),
        RSA | RSA_PSS if scheme.oid == RSA_PSS => {
            require_usual_pss(scheme, hash.oid, hashed.len())?;
            rsa(hash.pss)
        }
        EC if [EC, hash.with_ecdsa].contains(&scheme.oid) => {
            let curve = key.algorithm.parameters.as_ref().and_then(|curve| curve.decode_as().ok());
            ecdsa(curve, bytes, &hashed, signature)?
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

fn rsa_key(der: &[u8]) -> Option<PublicKey> {
    let key = RsaKey::from_der(der).ok()?;
    let [modulus, exponent] = [key.modulus, key.exponent]
        .map(|number| BoxedUint::from_be_slice_vartime(number.as_bytes()));
    PublicKey::new_with_size_limits(modulus, exponent, RSA_BITS).ok()
}

/// Only a salt as long as the hash is checked, which is what RFC 4055 recommends.
fn require_usual_pss(scheme: AlgorithmIdentifierRef<'_>, hash: Oid, length: usize) -> Result<()> {
    match scheme.parameters.map(|parameters| parameters.decode_as::<PssParameters>()) {
        Some(Ok(pss))
            if pss.hash.oid == hash && pss.salt_length.map(usize::from) == Some(length) =>
        {
            Ok(())
        }
        _ => Err(unsupported("RSA-PSS with unusual parameters")),
    }
}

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
