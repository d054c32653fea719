//! A timestamp authority made of the `openssl` program. Other crates' tests include this file, so
//! it needs only `std`.
#![allow(dead_code, clippy::unwrap_used)]

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex};
use std::{env, fs};

/// How an authority differs from the plain one. Lists of arguments are split at spaces.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// What follows `openssl req -newkey`.
    pub key: &'static str,
    pub hash: &'static str,
    /// The hash by which a reply names its certificate.
    pub certificate_hash: &'static str,
    /// Digits after the seconds.
    pub precision: u8,
    pub extensions: &'static str,
}

pub const RSA: &str = "rsa:2048";
pub const P256: &str = "ec -pkeyopt ec_paramgen_curve:P-256";
pub const P384: &str = "ec -pkeyopt ec_paramgen_curve:P-384";
pub const PLAIN: Setup = Setup {
    key: P256,
    hash: "sha256",
    certificate_hash: "sha256",
    precision: 0,
    extensions: "extendedKeyUsage = critical, timeStamping",
};

/// Its subject is `CN=Test Authority`.
#[derive(Clone, Debug)]
pub struct Authority {
    folder: PathBuf,
    /// Replies share a serial number file.
    turn: Arc<Mutex<()>>,
}

impl Authority {
    /// Keeps its files in `folder`, which it makes if need be.
    pub fn new(folder: &Path) -> Self {
        Self::with(folder, PLAIN)
    }

    pub fn with(folder: &Path, setup: Setup) -> Self {
        let Setup { key, hash, certificate_hash, precision, extensions } = setup;
        let config = format!(
            "[req]\ndistinguished_name = name\n[name]\n\
             [root]\nbasicConstraints = critical, CA:true\n\
             [leaf]\nsubjectKeyIdentifier = hash\n{extensions}\n\
             [tsa]\ndefault_tsa = stamps\n\
             [stamps]\nserial = serial\nsigner_cert = tsa.pem\nsigner_key = tsa.key\n\
             certs = ca.pem\nsigner_digest = {hash}\ndefault_policy = 1.2.3.4\ndigests = sha256\n\
             ess_cert_id_alg = {certificate_hash}\nclock_precision_digits = {precision}\n\
             accuracy = secs:1\nordering = yes\ntsa_name = yes\n"
        );
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("openssl.cnf"), config).unwrap();
        fs::write(folder.join("serial"), "01\n").unwrap();
        let authority = Self { folder: std::path::absolute(folder).unwrap(), turn: Arc::default() };
        authority.openssl(&format!(
            "req -x509 -newkey {P256} -nodes -keyout ca.key -out ca.pem -subj /CN=Root \
             -extensions root -days 30"
        ));
        authority.openssl(&format!(
            r"req -new -newkey {key} -nodes -keyout tsa.key -out tsa.csr -subj /CN=Test\sAuthority"
        ));
        authority.openssl(
            "x509 -req -in tsa.csr -CA ca.pem -CAkey ca.key -set_serial 200 -days 30 -out tsa.pem \
             -extfile openssl.cnf -extensions leaf",
        );
        authority
    }

    /// The `TimeStampResp` to a `TimeStampReq`.
    pub fn reply(&self, query_der: &[u8]) -> Vec<u8> {
        let _turn = self.turn.lock().unwrap();
        fs::write(self.folder.join("query.tsq"), query_der).unwrap();
        self.openssl("ts -reply -queryfile query.tsq")
    }

    /// What `openssl ts -verify` takes as `-CAfile`.
    pub fn ca_file(&self) -> PathBuf {
        self.folder.join("ca.pem")
    }

    /// The standard output of a call that must succeed.
    pub fn openssl(&self, arguments: &str) -> Vec<u8> {
        let output = self.try_openssl(arguments);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "openssl {arguments}: {said}");
        output.stdout
    }

    /// Runs in the authority's folder. `\s` is a space within an argument.
    pub fn try_openssl(&self, arguments: &str) -> Output {
        Command::new("openssl")
            .args(arguments.split_whitespace().map(|word| word.replace(r"\s", " ")))
            .current_dir(&self.folder)
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap())
            .env("HOME", &self.folder)
            .env("OPENSSL_CONF", self.folder.join("openssl.cnf"))
            .output()
            .expect("these tests need the openssl program")
    }
}
