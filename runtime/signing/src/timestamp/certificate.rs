//! What an authority's own certificate must say.

use std::fmt::Write;

use dda_core::Result;
use der::asn1::{AnyRef, ObjectIdentifier as Oid};
use der::{Decode, Tag, TagNumber, Tagged};
use jiff::Timestamp;
use x509_cert::TbsCertificate;
use x509_cert::ext::pkix::{ExtendedKeyUsage, KeyUsage, SubjectKeyIdentifier};
use x509_cert::spki::SubjectPublicKeyInfoOwned;

use super::asn1::IssuerAndSerial;
use super::{malformed, refuse};

const TIME_STAMPING: Oid = Oid::new_unwrap("1.3.6.1.5.5.7.3.8");
const KEY_ID_TAG: Tag = Tag::ContextSpecific { constructed: false, number: TagNumber(0) };

pub struct Certificate {
    der: Vec<u8>,
    fields: TbsCertificate,
}

impl Certificate {
    pub fn parse(der: Vec<u8>) -> Result<Self> {
        let parsed = x509_cert::Certificate::from_der(&der).map_err(malformed)?;
        Ok(Self { fields: parsed.tbs_certificate().clone(), der })
    }

    pub fn der(&self) -> &[u8] {
        &self.der
    }

    pub fn key(&self) -> &SubjectPublicKeyInfoOwned {
        self.fields.subject_public_key_info()
    }

    /// Safe to print, though a stranger chose it.
    pub fn subject(&self) -> Result<String> {
        let mut subject = String::new();
        write!(subject, "{}", self.fields.subject()).map_err(malformed)?;
        Ok(subject.replace(char::is_control, "\u{fffd}"))
    }

    /// Whether a CMS `SignerIdentifier` means this certificate.
    pub fn has_id(&self, id: AnyRef<'_>) -> bool {
        if id.tag() == KEY_ID_TAG {
            let own = self.fields.get_extension::<SubjectKeyIdentifier>();
            return matches!(own, Ok(Some((_, own))) if own.0.as_bytes() == id.value());
        }
        id.decode_as::<IssuerAndSerial>().is_ok_and(|id| {
            id.issuer == *self.fields.issuer()
                && id.serial.as_bytes() == self.fields.serial_number().as_bytes()
        })
    }

    /// RFC 3161, section 2.3: timestamping is the one extended key usage, and it is critical.
    pub fn may_stamp(&self, time: Timestamp) -> Result<()> {
        let extended = self.fields.get_extension::<ExtendedKeyUsage>().map_err(malformed)?;
        let usage = self.fields.get_extension::<KeyUsage>().map_err(malformed)?;
        if !extended.is_some_and(|(critical, purposes)| critical && purposes.0 == [TIME_STAMPING])
            || usage
                .is_some_and(|(_, usage)| !usage.digital_signature() && !usage.non_repudiation())
        {
            return Err(refuse("the authority's certificate is not one for timestamping"));
        }
        let validity = self.fields.validity();
        let (from, until) = (validity.not_before, validity.not_after);
        let seconds = from.to_unix_duration().as_secs()..=until.to_unix_duration().as_secs();
        if !u64::try_from(time.as_second()).is_ok_and(|second| seconds.contains(&second)) {
            return Err(refuse(format!(
                "the timestamp says {time}, but its certificate is valid from {from} to {until}"
            )));
        }
        Ok(())
    }
}
