//! One POST. What comes back may echo a key, so callers pass it through `Secrets`.

use std::sync::Arc;
use std::time::Duration;

use dda_record::address::Address;
use dda_record::reviewer::FaultKind;
use serde_json::Value;
use ureq::http::HeaderMap;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy, Timeout};

use crate::{Fault, MAX_REPLY};

const CONNECT_LIMIT: Duration = Duration::from_secs(20);

pub(crate) struct Reply {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub body: Vec<u8>,
}

impl Reply {
    /// `Null` if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The status, and the server's own words for it.
    pub fn complaint(&self) -> String {
        let json = self.json();
        let message = ["/error/message", "/error", "/description", "/message"]
            .iter()
            .find_map(|place| json.pointer(place)?.as_str());
        let words = match message {
            _ if (300..400).contains(&self.status) => "a redirect, which is not followed".into(),
            Some(message) => message.to_owned(),
            None if json.is_null() => String::from_utf8_lossy(&self.body).into_owned(),
            None => json.to_string(),
        };
        match words.trim() {
            "" => format!("HTTP {}", self.status),
            words => format!("HTTP {}: {words}", self.status),
        }
    }
}

/// `limit` covers everything from finding the host to the last byte of the reply.
pub(crate) fn post(
    to: &Address,
    headers: &[(&str, &str)],
    body: &[u8],
    limit: Duration,
) -> Result<Reply, Fault> {
    let mut request = agent(to, limit).post(to.to_string());
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let host = to.host_and_port();
    let mut response = request.send(body).map_err(|error| match error {
        _ if is_distrust(&error) => Fault::new(
            FaultKind::Refused,
            format!("the certificate of {host} is not trusted ({error}); if your network has an issuer of its own, name its PEM file in SSL_CERT_FILE"),
        ),
        ureq::Error::Timeout(Timeout::Resolve | Timeout::Connect) => {
            Fault::new(FaultKind::Unreachable, format!("{host} takes no connection"))
        }
        ureq::Error::Timeout(_) => Fault::timed_out(limit),
        ureq::Error::Protocol(_) | ureq::Error::LargeResponseHeader(..) => {
            Fault::new(FaultKind::Malformed, format!("{host} does not reply in HTTP: {error}"))
        }
        _ => Fault::new(FaultKind::Unreachable, format!("no reply from {host}: {error}")),
    })?;
    let status = response.status();
    let body = match response.body_mut().with_config().limit(MAX_REPLY).read_to_vec() {
        Ok(body) => body,
        // The status says more than the loss of its explanation does.
        Err(_) if !status.is_success() => Vec::new(),
        Err(ureq::Error::Timeout(_)) => return Err(Fault::timed_out(limit)),
        Err(ureq::Error::BodyExceedsLimit(_)) => return Err(Fault::too_large()),
        Err(error) => {
            let detail = format!("the reply from {host} broke off: {error}");
            return Err(Fault::new(FaultKind::CutOff, detail));
        }
    };
    Ok(Reply { status: status.as_u16(), retry_after: retry_after(response.headers()), body })
}

fn is_distrust(error: &ureq::Error) -> bool {
    let ureq::Error::Io(error) = error else { return false };
    matches!(
        error.get_ref().and_then(|it| it.downcast_ref()),
        Some(rustls::Error::InvalidCertificate(_))
    )
}

/// As curl reads `NO_PROXY`: a name stands for those below it too.
fn is_exempt(host: &str, list: &str) -> bool {
    let names = list.split([',', ' ']).map(|it| it.trim_start_matches(['*', '.']).to_lowercase());
    names
        .filter(|it| !it.is_empty())
        .any(|it| format!(".{}", host.to_lowercase()).ends_with(&format!(".{it}")))
}

fn agent(to: &Address, limit: Duration) -> Agent {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is a light build")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = RootCerts::from(roots.iter().map(|it| Certificate::from_der(it).to_owned()));
    let exempt =
        ["NO_PROXY", "no_proxy"].map(|name| std::env::var(name).unwrap_or_default()).join(",");
    Agent::config_builder()
        .tls_config(
            TlsConfig::builder().unversioned_rustls_crypto_provider(ring).root_certs(roots).build(),
        )
        .proxy(if to.is_loopback() || is_exempt(to.host(), &exempt) {
            None
        } else {
            Proxy::try_from_env()
        })
        .user_agent(concat!("dda/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        // A redirect would take the key and the packet to a place that nobody approved.
        .max_redirects(0)
        .timeout_resolve(Some(CONNECT_LIMIT))
        .timeout_connect(Some(CONNECT_LIMIT))
        .timeout_global(Some(limit))
        .build()
        .new_agent()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<f64>().ok();
    let seconds = number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after"));
    Duration::try_from_secs_f64(seconds?).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_that_is_kept_from_the_proxy_keeps_those_below_it() {
        for list in ["corp.example", "localhost, .Corp.example", "*.corp.example"] {
            assert!(
                ["llm.corp.example", "corp.example"].iter().all(|it| super::is_exempt(it, list))
            );
            assert!(
                !["mycorp.example", "corp.example.org"].iter().any(|it| super::is_exempt(it, list))
            );
        }
        assert!(!super::is_exempt("corp.example", ","));
    }
}
