//! The structures of RFC 3161, CMS (RFC 5652) and ESS (RFC 5035).
//!
//! What is not checked stays undecoded, and sets are read as lists, because `der` would sort them:
//! a signature covers the order that was sent.

use der::asn1::{AnyRef, BitStringRef, IntRef, ObjectIdentifier as Oid, OctetStringRef, UintRef};
use der::{Decode, Reader, Sequence, SliceReader, Tag, Tagged};
use x509_cert::spki::AlgorithmIdentifierRef;

#[derive(Sequence)]
pub struct MessageImprint<'a> {
    pub algorithm: AlgorithmIdentifierRef<'a>,
    pub hash: &'a OctetStringRef,
}

#[derive(Sequence)]
pub struct TimeStampResp<'a> {
    pub status: StatusInfo<'a>,
    pub token: Option<ContentInfo<'a>>,
}

#[derive(Sequence)]
pub struct StatusInfo<'a> {
    pub status: u8,
    pub text: Option<Vec<AnyRef<'a>>>,
    pub failure: Option<BitStringRef<'a>>,
}

#[derive(Sequence)]
pub struct ContentInfo<'a> {
    pub content_type: Oid,
    #[asn1(context_specific = "0")]
    pub content: SignedData<'a>,
}

#[derive(Sequence)]
pub struct SignedData<'a> {
    pub version: u8,
    pub digest_algorithms: AnyRef<'a>,
    pub content: EncapsulatedContent<'a>,
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT", constructed = "true", optional = "true")]
    pub certificates: Option<Vec<AnyRef<'a>>>,
    #[asn1(context_specific = "1", tag_mode = "IMPLICIT", constructed = "true", optional = "true")]
    pub crls: Option<Vec<AnyRef<'a>>>,
    pub signers: AnyRef<'a>,
}

#[derive(Sequence)]
pub struct EncapsulatedContent<'a> {
    pub content_type: Oid,
    #[asn1(context_specific = "0")]
    pub bytes: &'a OctetStringRef,
}

#[derive(Sequence)]
pub struct SignerInfo<'a> {
    pub version: u8,
    pub id: AnyRef<'a>,
    pub digest_algorithm: AlgorithmIdentifierRef<'a>,
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT", constructed = "true")]
    pub signed: Vec<Attribute<'a>>,
    pub signature_algorithm: AlgorithmIdentifierRef<'a>,
    pub signature: &'a OctetStringRef,
    #[asn1(context_specific = "1", tag_mode = "IMPLICIT", constructed = "true", optional = "true")]
    pub unsigned: Option<Vec<AnyRef<'a>>>,
}

#[derive(Sequence)]
pub struct IssuerAndSerial<'a> {
    pub issuer: x509_cert::name::Name,
    pub serial: IntRef<'a>,
}

#[derive(Sequence)]
pub struct Attribute<'a> {
    pub kind: Oid,
    pub values: AnyRef<'a>,
}

/// `SigningCertificate` and `SigningCertificateV2`.
#[derive(Sequence)]
pub struct SigningCertificate<'a> {
    pub ids: Vec<CertificateId<'a>>,
    pub policies: Option<Vec<AnyRef<'a>>>,
}

/// `ESSCertID` and `ESSCertIDv2`; only the second may name its hash.
#[derive(Sequence)]
pub struct CertificateId<'a> {
    pub algorithm: Option<AlgorithmIdentifierRef<'a>>,
    pub hash: &'a OctetStringRef,
    pub issuer_serial: Option<Vec<AnyRef<'a>>>,
}

/// `RSASSA-PSS-params` of RFC 4055, whose defaults mean SHA-1 and so are not allowed for.
#[derive(Sequence)]
pub struct PssParameters<'a> {
    #[asn1(context_specific = "0")]
    pub hash: AlgorithmIdentifierRef<'a>,
    #[asn1(context_specific = "1")]
    pub mask: AlgorithmIdentifierRef<'a>,
    #[asn1(context_specific = "2", optional = "true")]
    pub salt_length: Option<u16>,
    #[asn1(context_specific = "3", optional = "true")]
    pub trailer: Option<u8>,
}

/// `RSAPublicKey` of RFC 8017.
#[derive(Sequence)]
pub struct RsaKey<'a> {
    pub modulus: UintRef<'a>,
    pub exponent: UintRef<'a>,
}

#[derive(Sequence)]
pub struct TstInfo<'a> {
    pub version: u8,
    pub policy: AnyRef<'a>,
    pub imprint: MessageImprint<'a>,
    pub serial: IntRef<'a>,
    /// `der`'s own `GeneralizedTime` refuses fractions of a second.
    pub time: AnyRef<'a>,
    pub accuracy: Option<Vec<AnyRef<'a>>>,
    pub ordering: Option<bool>,
    pub nonce: Option<IntRef<'a>>,
    #[asn1(context_specific = "0", optional = "true")]
    pub authority: Option<AnyRef<'a>>,
    #[asn1(context_specific = "1", tag_mode = "IMPLICIT", constructed = "true", optional = "true")]
    pub extensions: Option<Vec<AnyRef<'a>>>,
}

/// The members of a `SET OF`, in the order sent.
pub fn members<'a, T: Decode<'a, Error = der::Error>>(set: AnyRef<'a>) -> der::Result<Vec<T>> {
    set.tag().assert_eq(Tag::Set)?;
    let mut reader = SliceReader::new(set.value())?;
    let mut members = Vec::new();
    while !reader.is_finished() {
        members.push(reader.decode()?);
    }
    Ok(members)
}

/// The member of a `SET OF` that must have exactly one.
pub fn only_member<'a, T: Decode<'a, Error = der::Error>>(set: AnyRef<'a>) -> der::Result<T> {
    set.tag().assert_eq(Tag::Set)?;
    T::from_der(set.value())
}
