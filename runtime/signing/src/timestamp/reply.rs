//! What an authority's reply says.

use dda_core::{Digest, Error, Result};
use der::asn1::{AnyRef, ObjectIdentifier as Oid};
use der::{Decode, Encode, Tag, Tagged};
use jiff::Timestamp;

use super::algorithms::SHA256;
use super::asn1::{StatusInfo, TimeStampResp, TstInfo};
use super::{Stamp, malformed, refuse, signer};

const SIGNED_DATA: Oid = Oid::new_unwrap("1.2.840.113549.1.7.2");
const TST_INFO: Oid = Oid::new_unwrap("1.2.840.113549.1.9.16.1.4");

/// Checks a whole `TimeStampResp`, in DER, offline. Every error is a refusal.
///
/// The request was granted; the imprint is `digest`; the signed attributes cover the stamp and
/// name the enclosed certificate; that certificate's key signed them; and it is for timestamping
/// alone and was valid at the stamped time. It may have expired since.
pub fn check(reply: &[u8], digest: Digest) -> Result<Stamp> {
    read(reply, digest).map(|(stamp, _)| stamp)
}

/// [`check`], and that `reply` answers the request that had `nonce`, and no earlier one.
pub fn check_answer(reply: &[u8], digest: Digest, nonce: u64) -> Result<Stamp> {
    match read(reply, digest)? {
        (stamp, Some(carried)) if carried == nonce => Ok(stamp),
        _ => Err(refuse("the timestamp does not carry this request's nonce")),
    }
}

/// The checked stamp, and its nonce if it has one that could be ours.
fn read(reply: &[u8], digest: Digest) -> Result<(Stamp, Option<u64>)> {
    let reply = TimeStampResp::from_der(reply).map_err(malformed)?;
    // 0 is "granted" and 1 is "granted with modifications".
    if reply.status.status > 1 {
        return Err(declined(&reply.status));
    }
    let token = reply.token.ok_or_else(|| malformed("it holds no token"))?;
    let content = &token.content.content;
    if token.content_type != SIGNED_DATA || content.content_type != TST_INFO {
        return Err(malformed("it holds another kind of message"));
    }
    let certificate = signer::verify(&token.content)?;

    let info = TstInfo::from_der(content.bytes.as_bytes()).map_err(malformed)?;
    if info.version != 1 {
        return Err(malformed("its version is not 1"));
    }
    if info.imprint.algorithm.oid != SHA256 || info.imprint.hash.as_bytes() != digest.as_bytes() {
        return Err(refuse(format!("the timestamp is for another digest than {}", digest.short())));
    }
    let time = generalized_time(info.time).ok_or_else(|| malformed("its time cannot be read"))?;
    certificate.may_stamp(time)?;

    let stamp = Stamp {
        time: time.to_string(),
        authority: certificate.subject()?,
        certificate: Digest::of(certificate.der()),
    };
    Ok((stamp, info.nonce.and_then(|nonce| u64::from_der(&nonce.to_der().ok()?).ok())))
}

/// `YYYYMMDDhhmmss[.s…]Z`.
fn generalized_time(value: AnyRef<'_>) -> Option<Timestamp> {
    let text = str::from_utf8(value.value()).ok()?.strip_suffix('Z')?;
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    if value.tag() != Tag::GeneralizedTime
        || whole.len() != 14
        || !digits(whole)
        || !digits(fraction)
    {
        return None;
    }
    let (date, time) = whole.split_at(8);
    format!("{date}T{time}.{fraction:.9}Z").parse().ok()
}

fn declined(status: &StatusInfo<'_>) -> Error {
    let bit = status.failure.and_then(|failure| failure.bits().position(|set| set));
    let why = match bit {
        Some(0) => "it does not accept SHA-256",
        Some(2) => "it does not permit the request",
        Some(5) => "it could not read the request",
        Some(14) => "its clock is not available",
        Some(15) => "it does not support the policy",
        Some(25) => "it had a failure of its own",
        _ => "it gave no known reason",
    };
    let words = status
        .text
        .iter()
        .flatten()
        .map(|line| String::from_utf8_lossy(line.value()).escape_debug().to_string());
    let error = refuse(format!("the authority declined to give a timestamp: {why}"));
    match words.collect::<Vec<_>>().join("\n") {
        words if words.is_empty() => error,
        words => error.with_detail(words),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_keep_their_fractions() {
        let read = |text: &str| {
            generalized_time(AnyRef::new(Tag::GeneralizedTime, text.as_bytes()).unwrap())
                .map(|time| time.to_string())
        };
        assert_eq!(read("20240229235959Z").unwrap(), "2024-02-29T23:59:59Z");
        assert_eq!(read("20240229235959.05Z").unwrap(), "2024-02-29T23:59:59.05Z");
        assert_eq!(read("20240229235959.1234567891Z").unwrap(), "2024-02-29T23:59:59.123456789Z");
        for bad in ["20230229235959Z", "202402292359Z", "20240229235959", "20240229235959.Z"] {
            assert_eq!(read(bad), None, "{bad}");
        }
    }
}
