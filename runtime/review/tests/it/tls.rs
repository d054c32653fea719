//! A server whose certificate a company's own authority has issued.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use dda_record::reviewer::FaultKind;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::harness::{ask, reviewer, with_env};

const ROOTS: &str = "roots.pem";

fn issue(folder: &Path, name: &str, more: &str) {
    let words = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
    );
    let made = Command::new("openssl").args(words.split_whitespace()).current_dir(folder).output();
    assert!(made.as_ref().unwrap().status.success(), "{made:?}");
}

fn serve(folder: &Path) -> u16 {
    #[allow(deprecated, reason = "it is what dda uses")]
    let config = rustls::ServerConfig::builder_with_provider(
        rustls::crypto::ring::default_provider().into(),
    );
    let chain = vec![CertificateDer::from_pem_file(folder.join("server.pem")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(folder.join("server.key")).unwrap();
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let (config, listener) = (
        Arc::new(config.with_single_cert(chain, key).unwrap()),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream = rustls::StreamOwned::new(
                rustls::ServerConnection::new(config.clone()).unwrap(),
                socket,
            );
            let body = r#"{"choices": [{"message": {"content": "{}"}}]}"#;
            let reply = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
            let answered =
                stream.read(&mut [0; 64]).and_then(|_| stream.write_all(reply.as_bytes()));
            answered.and_then(|()| stream.read_to_end(&mut Vec::new())).ok();
        }
    });
    port
}

#[test]
fn an_issuer_is_trusted_once_it_is_named_and_is_not_asked_again_until_then() {
    with_env(&[("SSL_CERT_FILE", ROOTS)], || {
        let folder = tempfile::tempdir().unwrap();
        std::env::set_current_dir(&folder).unwrap();
        issue(folder.path(), "other", "");
        issue(folder.path(), "company", "");
        issue(
            folder.path(),
            "server",
            "-CA company.pem -CAkey company.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        );
        let model = reviewer(&format!(
            "{{api: openai, model: m, base_url: 'https://127.0.0.1:{}/v1'}}",
            serve(folder.path())
        ));

        std::fs::copy("other.pem", ROOTS).unwrap();
        let fault = ask(&model).unwrap_err();
        assert!(
            fault.kind == FaultKind::Refused && fault.detail.contains("SSL_CERT_FILE"),
            "{fault:?}"
        );
        std::fs::copy("company.pem", ROOTS).unwrap();
        assert_eq!(ask(&model).unwrap(), "{}");
    });
}
