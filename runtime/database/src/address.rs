//! From the environment to a connection. What crosses a network is encrypted, and the server has to
//! prove its name, unless the address says `sslmode=disable`.

use std::env;
use std::net::IpAddr;
use std::time::Duration;

use dda_core::{Error, Result};
use postgres::config::{Host, SslMode};
use postgres::error::SqlState;
use postgres::{Client, Config};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres_rustls::MakeRustlsConnect;

const PATIENCE: Duration = Duration::from_secs(20);

/// Takes `key=value` out of an address in either of libpq's forms. The library does not know all keys.
fn take(address: &mut String, key: &str) -> Option<String> {
    let (is_url, key) = (address.contains("://"), format!("{key}="));
    let parting: &[char] = if is_url { &['?', '&'] } else { &[' '] };
    let follows_one = |at: &usize| *at == 0 || address[..*at].ends_with(parting);
    let start = address.rmatch_indices(&key).map(|(at, _)| at).find(follows_one)?;
    let end = address[start..].find(parting).map_or(address.len(), |end| start + end + 1);
    let value = address[start + key.len()..end].trim_end_matches(parting).trim_matches('\'');
    let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned();
    address.replace_range(start..end, "");
    Some(value)
}

fn is_this_machine(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|it: IpAddr| it.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn tls(roots_file: Option<String>) -> Result<MakeRustlsConnect> {
    let certificates = match roots_file.filter(|file| file != "system") {
        Some(file) => {
            CertificateDer::pem_file_iter(file).and_then(Iterator::collect).map_err(|_| {
                Error::input(
                    "the file that `sslrootcert` names cannot be read",
                    "give it certificates in PEM",
                )
            })?
        }
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is a light build")]
    let config = ClientConfig::builder().with_root_certificates(roots);
    Ok(MakeRustlsConnect::new(config.with_no_client_auth()))
}

pub fn connect(variable: &str) -> Result<Client> {
    let example = format!("export {variable}=postgresql://USER:PASSWORD@HOST/DATABASE");
    let mut address = env::var(variable)
        .ok()
        .filter(|it| !it.trim().is_empty())
        .ok_or_else(|| Error::input(format!("the variable {variable} is not set"), &example))?;
    let mode = take(&mut address, "sslmode").or_else(|| env::var("PGSSLMODE").ok());
    let roots = take(&mut address, "sslrootcert").or_else(|| env::var("PGSSLROOTCERT").ok());
    // The library's message would quote the address.
    let unreadable = || {
        Error::input(
            format!("{variable} does not hold a PostgreSQL address that dda can use"),
            format!("{example}, with any @, / or : in the password percent-encoded"),
        )
    };
    let mut config: Config = address.trim().parse().map_err(|_| unreadable())?;
    config.ssl_mode(match mode.as_deref() {
        _ if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() => {
            return Err(unreadable());
        }
        Some("disable") => SslMode::Disable,
        None | Some("allow" | "prefer") if is_this_machine(&config) && roots.is_none() => {
            SslMode::Disable
        }
        None | Some("allow" | "prefer" | "require" | "verify-ca" | "verify-full") => {
            SslMode::Require
        }
        Some(_) => return Err(unreadable()),
    });
    if let (None, Ok(password)) = (config.get_password(), env::var("PGPASSWORD")) {
        config.password(password);
    }
    config.connect_timeout(config.get_connect_timeout().copied().unwrap_or(PATIENCE));
    // So that a server which has vanished is noticed within minutes.
    config.keepalives_idle(PATIENCE).keepalives_interval(PATIENCE).application_name("dda");
    config.notice_callback(drop).connect(tls(roots)?).map_err(|error| refusal(&error, variable))
}

/// The server's and the library's own words would name the host, the user or the database.
fn refusal(error: &postgres::Error, variable: &str) -> Error {
    let source = std::error::Error::source(error);
    let of_the_system = source.and_then(|it| it.downcast_ref::<std::io::Error>());
    let of_tls = of_the_system.and_then(|it| it.get_ref()?.downcast_ref::<rustls::Error>());
    let (how, remedy) = match (error.code(), of_tls, of_the_system) {
        (Some(&SqlState::INVALID_CATALOG_NAME), ..) => {
            ("has no database of that name".into(), "correct the address")
        }
        (Some(code), ..) if code.code().starts_with("28") => (
            "does not let that user in".into(),
            "check the user and the password; a server on this machine that wants TLS needs sslmode=require",
        ),
        (Some(code), ..) => {
            (format!("refuses the connection, with SQLSTATE {}", code.code()), "try again later")
        }
        (_, Some(rustls::Error::InvalidCertificate(_)), _) => (
            "has a certificate that is not for its name, or from no authority that is trusted here"
                .into(),
            "use the name in its certificate, and add ?sslrootcert=FILE with that of its authority",
        ),
        (_, None, Some(error)) => (
            format!("cannot be reached ({})", error.kind()),
            "check the address, and that it is running",
        ),
        _ if error.to_string().contains("TLS") => (
            "offers no TLS that dda can use".into(),
            "switch TLS on there; or, on a network that you trust, add ?sslmode=disable to the address",
        ),
        _ => (
            "does not let that user in, or is no PostgreSQL".into(),
            "check the address, and give the password there or in PGPASSWORD",
        ),
    };
    Error::input(format!("the server at ${variable} {how}"), remedy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_comes_out_of_either_form() {
        for (given, left) in [
            ("postgres://h/d?sslrootcert=%2Fa.pem&user=u", "postgres://h/d?user=u"),
            ("postgres://h/d?user=u&sslrootcert=/a.pem", "postgres://h/d?user=u&"),
            ("sslrootcert='/a.pem' host=h", "host=h"),
        ] {
            let mut address = given.to_owned();
            assert_eq!(take(&mut address, "sslrootcert").unwrap(), "/a.pem");
            assert_eq!(address, left);
            address.parse::<Config>().unwrap();
        }
    }

    #[test]
    fn only_this_machine_is_spared_tls() {
        for (address, is_local) in [
            ("postgres://localhost/d", true),
            ("postgres://[::1]/d", true),
            ("postgres://db.example.org/d", false),
            ("postgres://localhost,db.example.org/d", false),
            ("host=localhost hostaddr=192.0.2.1", false),
        ] {
            assert_eq!(is_this_machine(&address.parse().unwrap()), is_local, "{address}");
        }
    }
}
