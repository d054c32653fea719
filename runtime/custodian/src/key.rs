//! The key that signs receipts. Nobody is there to type a passphrase, so its file has none.

use std::io::Write;
use std::path::Path;

use dda_core::{Error, IoContext, Result};
use dda_record::custody::{Receipt, Signed};
use dda_signing::ssh::{NAMESPACE, PublicKey};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, LineEnding, PrivateKey};

pub struct Key {
    secret: PrivateKey,
    /// As a lock names it.
    pub public: String,
}

fn unfit(file: &Path) -> Error {
    Error::input(
        format!("{} is no private Ed25519 key without a passphrase", file.display()),
        "make one with `ssh-keygen -t ed25519 -N '' -f FILE`",
    )
}

impl Key {
    pub fn read(file: &Path) -> Result<Self> {
        let secret = PrivateKey::from_openssh(std::fs::read(file).or_cannot("read", file)?).ok();
        let secret = secret.filter(|it| it.key_data().is_ed25519()).ok_or_else(|| unfit(file))?;
        Ok(Self { public: PublicKey::new(secret.public_key().key_data())?.to_string(), secret })
    }

    /// Writes a new one to `file`, for its owner alone, and the public one beside it.
    pub fn make(file: &Path) -> Result<()> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|_| {
            Error::input("the system gave no random numbers", "run the command again")
        })?;
        let text = PrivateKey::from(Ed25519Keypair::from_seed(&seed)).to_openssh(LineEnding::LF);
        let (text, mut options) = (text.map_err(|_| unfit(file))?, std::fs::File::options());
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let made = options.write(true).create_new(true).open(file);
        made.and_then(|mut it| it.write_all(text.as_bytes()).and_then(|()| it.sync_all()))
            .or_cannot("write", file)?;
        let public = file.with_added_extension("pub");
        std::fs::write(&public, Self::read(file)?.public + "\n").or_cannot("write", &public)
    }

    pub fn sign(&self, receipt: &Receipt) -> Result<Signed> {
        let statement = serde_json::to_string(receipt).expect("a receipt has only text keys");
        let signature = self.secret.sign(NAMESPACE, HashAlg::Sha512, &Signed::message(&statement));
        let signature = signature.and_then(|it| it.to_pem(LineEnding::LF));
        let signature = signature.map_err(|error| {
            Error::input(format!("the key did not sign: {error}"), "make another")
        })?;
        Ok(Signed { key: self.public.clone(), statement, signature })
    }
}
