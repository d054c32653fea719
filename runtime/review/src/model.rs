//! What the two model APIs share: JSON in and out, and the meaning of a status.

use std::time::Duration;

use dda_record::address::Address;
use dda_record::reviewer::FaultKind;
use serde_json::Value;

use crate::{Fault, http};

pub(crate) struct Model<'a> {
    pub base: Address,
    pub name: &'a str,
    pub key: Option<&'a str>,
    pub max_tokens: Option<u32>,
    pub limit: Duration,
}

impl Model<'_> {
    pub fn post(&self, path: &str, headers: &[(&str, &str)], body: &Value) -> Result<Value, Fault> {
        let headers = [headers, &[("content-type", "application/json")]].concat();
        let reply =
            http::post(&self.base.join(path), &headers, body.to_string().as_bytes(), self.limit)?;
        let json = reply.json();
        let kind = match reply.status {
            200..300 if json.is_null() => FaultKind::Malformed,
            // A gateway that has already sent its status reports a failure in the body.
            200..300 if !json["error"].is_null() => FaultKind::ServerError,
            200..300 => return Ok(json),
            408 | 504 => FaultKind::TimedOut,
            // Both give an account that may spend no more the status of a rate limit.
            429 if json["error"]["code"] == "insufficient_quota"
                || json["error"]["details"]["error_code"] == "enforced_spend_limit_reached" =>
            {
                FaultKind::Refused
            }
            429 => FaultKind::RateLimited,
            409 | 500.. => FaultKind::ServerError,
            _ => FaultKind::Refused,
        };
        Err(Fault { retry_after: reply.retry_after, ..Fault::new(kind, reply.complaint()) })
    }
}
