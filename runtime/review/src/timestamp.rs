//! RFC 3161 over HTTP.

use std::time::Duration;

use dda_core::{Error, Result};
use dda_record::address::Address;

use crate::http;
use crate::secret::Secrets;

const LIMIT: Duration = Duration::from_secs(30);
const DER_SEQUENCE: u8 = 0x30;

/// Posts a `TimeStampReq` once and returns the `TimeStampResp`, which the caller must verify.
/// Plain http is allowed, because the reply is signed.
pub fn post_timestamp_query(url: &str, der: &[u8]) -> Result<Vec<u8>> {
    let address = Address::parse("the timestamp authority's address", url)?;
    let failed = |why: &str| {
        Error::refused(
            format!("no timestamp from {}: {}", address.host(), Secrets::new([]).line(why)),
            "check the network and the authority's URL, then run the command again",
        )
    };
    let reply =
        http::post(&address, &[("content-type", "application/timestamp-query")], der, LIMIT)
            .map_err(|fault| failed(&fault.detail))?;
    // The content type is not checked: the RFC itself spells it in two ways.
    match (reply.status, reply.body.first()) {
        (200, Some(&DER_SEQUENCE)) => Ok(reply.body),
        (200, _) => Err(failed("the reply is not a timestamp")),
        _ => Err(failed(&reply.complaint())),
    }
}
