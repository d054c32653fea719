//! A reader's own list of the keys they trust.

use dda_core::{Error, Result};
use dda_signing::ssh::{NAMESPACE, PublicKey, is_private};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// The keys that may sign for dda, each once, from lines in `allowed_signers`, `authorized_keys`
/// or `.pub` form. An error names its line.
///
/// Principals are ignored. These lines give no key:
/// - `namespaces=` with patterns that leave out `dda`;
/// - `cert-authority`, since certificates are refused and the authority's key is no signer;
/// - `valid-after=`, `valid-before=` or `expiry-time=` that leaves out the present moment, as in
///   `ssh-keygen -Y verify`. The time of signing is not used, since a signature does not prove it.
pub fn parse_trusted(text: &str) -> Result<Vec<PublicKey>> {
    let mut keys = Vec::new();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let key = parse_line(line).map_err(|error| error.within(format_args!("line {number}")))?;
        keys.extend(key.filter(|key| !keys.contains(key)));
    }
    Ok(keys)
}

fn parse_line(line: &str) -> Result<Option<PublicKey>> {
    let fields = split_unquoted(line, char::is_whitespace);
    // A key's Base64 begins with the high bytes of a short length; its type is the field before.
    let start = fields.iter().skip(1).take(3).position(|field| field.starts_with("AAAA"));
    let Some(start) = start.filter(|_| !is_private(line)) else {
        return PublicKey::parse(line).map(Some);
    };
    let (before, key) = fields.split_at(start);
    let key = PublicKey::parse(&key.join(" "))?;

    let mut counts = true;
    for option in split_unquoted(before.last().unwrap_or(&""), |c| c == ',') {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = value.trim_matches('"');
        counts &= match name.to_ascii_lowercase().as_str() {
            "cert-authority" => false,
            "namespaces" => allows_dda(value),
            "valid-after" => moment(value)? <= Timestamp::now(),
            "valid-before" | "expiry-time" => Timestamp::now() <= moment(value)?,
            // A lone field may be principals, or options that only concern logging in.
            _ if before.len() == 1 => true,
            _ => {
                return Err(Error::input(
                    "an option is unknown",
                    "use only cert-authority, namespaces, valid-after and valid-before",
                ));
            }
        };
    }
    Ok(counts.then_some(key))
}

fn split_unquoted(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let (mut quoted, mut previous) = (false, ' ');
    text.split(|c| {
        quoted ^= c == '"' && previous != '\\';
        previous = c;
        !quoted && is_separator(c)
    })
    .filter(|part| !part.is_empty())
    .collect()
}

/// In an OpenSSH pattern list, a negated match overrides every other.
fn allows_dda(list: &str) -> bool {
    let fits = |pattern: &str| matches(pattern.as_bytes(), NAMESPACE.as_bytes());
    list.split(',').any(fits) && !list.split(',').filter_map(|p| p.strip_prefix('!')).any(fits)
}

fn matches(pattern: &[u8], text: &[u8]) -> bool {
    let stars = pattern.iter().take_while(|&&byte| byte == b'*').count();
    match (pattern, text) {
        _ if stars > 0 => (0..=text.len()).any(|skip| matches(&pattern[stars..], &text[skip..])),
        ([wanted, pattern @ ..], [byte, text @ ..]) => {
            (wanted == byte || *wanted == b'?') && matches(pattern, text)
        }
        _ => pattern.is_empty() && text.is_empty(),
    }
}

/// `YYYYMMDD[HHMM[SS]]`, in local time unless `Z` follows.
fn moment(value: &str) -> Result<Timestamp> {
    let (digits, zone) = match value.strip_suffix(['Z', 'z']) {
        Some(digits) => (digits, TimeZone::UTC),
        None => (value, TimeZone::system()),
    };
    DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}"))
        .ok()
        .filter(|_| matches!(digits.len(), 8 | 12 | 14))
        // A far date such as 99991231 means "never", and is past the last timestamp.
        .map(|civil| zone.to_timestamp(civil).unwrap_or(Timestamp::MAX))
        .ok_or_else(|| {
            Error::input(
                "an option's time cannot be read",
                "write it as YYYYMMDD or YYYYMMDDHHMM[SS], followed by Z if it is in UTC",
            )
        })
}
