//! The CMS signature around a stamp.

use dda_core::Result;
use der::asn1::{ObjectIdentifier as Oid, OctetStringRef};
use der::{Decode, Encode};
use x509_cert::spki::AlgorithmIdentifierRef;

use super::algorithms::{self, Hash, SHA256};
use super::asn1::{SignedData, SignerInfo, SigningCertificate, members, only_member};
use super::certificate::Certificate;
use super::{malformed, refuse};

const CONTENT_TYPE: Oid = Oid::new_unwrap("1.2.840.113549.1.9.3");
const MESSAGE_DIGEST: Oid = Oid::new_unwrap("1.2.840.113549.1.9.4");
const SIGNING_CERTIFICATE: Oid = Oid::new_unwrap("1.2.840.113549.1.9.16.2.12");
const SIGNING_CERTIFICATE_V2: Oid = Oid::new_unwrap("1.2.840.113549.1.9.16.2.47");
const SET_TAG: u8 = 0x31;

/// The enclosed certificate whose key signed the content.
pub fn verify(data: &SignedData<'_>) -> Result<Certificate> {
    let signer: SignerInfo = only_member(data.signers).map_err(malformed)?;
    let hash = Hash::named(signer.digest_algorithm.oid)?;
    let listed: Vec<AlgorithmIdentifierRef> = members(data.digest_algorithms).map_err(malformed)?;
    if !listed.iter().any(|algorithm| algorithm.oid == signer.digest_algorithm.oid) {
        return Err(malformed("it does not list its signer's hash"));
    }

    let signed_digest: Option<&OctetStringRef> = attribute(&signer, MESSAGE_DIGEST)?;
    let actual = (hash.of)(data.content.bytes.as_bytes());
    if attribute(&signer, CONTENT_TYPE)? != Some(data.content.content_type)
        || signed_digest.map(OctetStringRef::as_bytes) != Some(&actual[..])
    {
        return Err(refuse("the timestamp is not the one that the authority signed"));
    }

    let certificate = named_certificate(data, &signer)?;
    if !certificate.has_id(signer.id) {
        return Err(refuse("the timestamp names two different certificates as its signer"));
    }
    // The attributes are signed under the tag of a set, not the one they are sent with.
    let mut signed = signer.signed.to_der().map_err(malformed)?;
    signed[0] = SET_TAG;
    let signature = signer.signature.as_bytes();
    algorithms::verify(certificate.key(), signer.signature_algorithm, hash, &signed, signature)?;
    Ok(certificate)
}

/// The certificate that the signed attributes name by its hash, so that none can be swapped in.
fn named_certificate(data: &SignedData<'_>, signer: &SignerInfo<'_>) -> Result<Certificate> {
    // Many authorities still send only the first version, which is always SHA-1.
    let (named, default): (Option<SigningCertificate>, _) =
        match attribute(signer, SIGNING_CERTIFICATE_V2)? {
            Some(named) => (Some(named), Some(SHA256)),
            None => (attribute(signer, SIGNING_CERTIFICATE)?, None),
        };
    let id = named.as_ref().and_then(|named| named.ids.first());
    let id = id.ok_or_else(|| refuse("the timestamp does not say which certificate signed it"))?;
    let hash = id.algorithm.map(|named| named.oid).or(default).map(Hash::named).transpose()?;
    for enclosed in data.certificates.iter().flatten() {
        let der = enclosed.to_der().map_err(malformed)?;
        let is_named = match hash {
            Some(hash) => (hash.of)(&der) == id.hash.as_bytes(),
            None => sha1dc::digest(&der).is_ok_and(|sha1| sha1.as_bytes() == id.hash.as_bytes()),
        };
        if is_named {
            return Certificate::parse(der);
        }
    }
    Err(refuse("the timestamp does not enclose the certificate that signed it"))
}

fn attribute<'a, T>(signer: &SignerInfo<'a>, kind: Oid) -> Result<Option<T>>
where
    T: Decode<'a, Error = der::Error>,
{
    let mut found = signer.signed.iter().filter(|attribute| attribute.kind == kind);
    match (found.next(), found.next()) {
        (first, None) => first.map(|one| only_member(one.values).map_err(malformed)).transpose(),
        _ => Err(malformed("a signed attribute is repeated")),
    }
}
