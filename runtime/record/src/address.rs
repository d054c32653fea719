//! A checked URL. No error quotes it, since a wrong one may hold a password.

use std::fmt;
use std::net::IpAddr;

use dda_core::{Error, Result};
use http::Uri;

/// Prints with a lower-case scheme and host, and without a default port.
#[derive(Clone)]
pub struct Address {
    secure: bool,
    host: String,
    port: Option<u16>,
    rest: String,
}

impl Address {
    /// `what` names the URL in errors.
    pub fn parse(what: &str, url: &str) -> Result<Self> {
        let malformed = || {
            Error::input(
                format!("{what} is not an http or https URL"),
                "write it in full, as in https://example.com/v1",
            )
        };
        let uri: Uri = url.parse().map_err(|_| malformed())?;
        let (secure, default_port) = match uri.scheme_str() {
            Some("https") => (true, 443),
            Some("http") => (false, 80),
            _ => return Err(malformed()),
        };
        let authority = uri.authority().ok_or_else(malformed)?;
        if authority.as_str().contains('@') {
            return Err(Error::input(
                format!("{what} holds a user name or password"),
                "take it out: the URL goes on the record, and keys belong in the environment",
            ));
        }
        let (host, port) = (authority.host(), authority.port_u16());
        if host.is_empty() || (port.is_none() && host != authority.as_str()) {
            return Err(malformed());
        }
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        Ok(Self {
            secure,
            host: host.to_ascii_lowercase(),
            port: port.filter(|&port| port != default_port),
            rest: format!("{}{query}", uri.path()),
        })
    }

    /// A `base_url`, to which paths are added. It ends without a slash.
    pub fn base(url: &str) -> Result<Self> {
        let mut address = Self::parse("`base_url`", url)?;
        if url.contains(['?', '#']) {
            return Err(Error::input(
                "`base_url` has a part after `?` or `#`",
                "take it out: the URL goes on the record, and keys belong in the environment",
            ));
        }
        address.rest.truncate(address.rest.trim_end_matches('/').len());
        Ok(address)
    }

    /// With `path` added after a slash.
    pub fn join(&self, path: &str) -> Self {
        Self { rest: format!("{}/{path}", self.rest), ..self.clone() }
    }

    /// With `suffix` taken off its path, if it ends so.
    pub fn without_suffix(mut self, suffix: &str) -> Self {
        self.rest.truncate(self.rest.strip_suffix(suffix).unwrap_or(&self.rest).len());
        self
    }

    /// In lower case, without the port.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// A default port is left out.
    pub fn host_and_port(&self) -> String {
        self.port.map_or_else(|| self.host.clone(), |port| format!("{}:{port}", self.host))
    }

    /// Whether it names this machine, judged without a DNS query.
    pub fn is_loopback(&self) -> bool {
        let ip = self.host.trim_matches(['[', ']']).parse::<IpAddr>();
        self.host == "localhost" || ip.is_ok_and(|ip| ip.is_loopback())
    }

    /// Fails if a key would leave this machine unencrypted.
    pub fn require_fit_for_a_key(&self) -> Result<()> {
        if self.secure || self.is_loopback() {
            return Ok(());
        }
        Err(Error::input(
            format!("the key would travel unencrypted to {}", self.host),
            "use https in `base_url`, or a tunnel to 127.0.0.1",
        ))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.secure { "https" } else { "http" };
        write!(f, "{scheme}://{}{}", self.host_and_port(), self.rest)
    }
}

/// Refuses a value of `field` that could be the key itself, without quoting it.
pub fn check_variable_name(field: &str, name: &str) -> Result<()> {
    let is_word = |word: &str| word.len() < 20 && word.bytes().all(|b| b.is_ascii_alphanumeric());
    let has = |test: fn(&u8) -> bool| name.as_bytes().iter().any(test);
    let looks_random =
        has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase) && name.len() >= 20;
    if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.split('_').all(is_word)
        && !looks_random
    {
        return Ok(());
    }
    Err(Error::input(
        format!("`{field}` does not look like the name of an environment variable"),
        "write a name such as MY_KEY there and export the key under it; if the key itself was in \
         the file, revoke it",
    ))
}
