use std::path::Path;

use dda_keys::{exposures, public_key};
use dda_signing::ssh::Exposure::{InAgent, NoPassphrase};

use crate::account::{AGENT, Agent, isolated, new_key, shell};
use crate::fido::Token;

#[test]
fn a_missing_passphrase_is_seen_in_every_format() {
    isolated(&[], || {
        for kind in ["ed25519", "ecdsa -m PEM", "ecdsa -m PKCS8"] {
            for (passphrase, expected) in [("", &[NoPassphrase][..]), ("secret", &[])] {
                let (file, key) = new_key(&format!("{kind}{passphrase}"), kind, passphrase);
                assert_eq!(exposures(&key, Some(&file)), expected, "{kind}");
                assert_eq!(exposures(&key, Some(&file.with_extension("pub"))), expected, "{kind}");
                assert_eq!(exposures(&key, None), []);
            }
        }
    });
}

#[test]
fn only_the_key_in_question_counts() {
    isolated(AGENT, || {
        let (file, key) = new_key("id", "ed25519", "");
        let (_, other) = new_key("other", "ed25519", "");
        // The agent's socket is named, but nobody listens yet.
        assert_eq!(exposures(&key, None), []);
        let _agent = Agent::start();
        assert_eq!(exposures(&key, None), []);
        shell("ssh-add .ssh/id");
        assert_eq!(exposures(&key, Some(&file)), [NoPassphrase, InAgent]);
        assert_eq!(exposures(&other, Some(&file)), []);
    });
}

#[test]
fn a_certificate_in_the_agent_exposes_its_key() {
    isolated(AGENT, || {
        let _agent = Agent::start();
        let (_, key) = new_key("id", "ed25519", "");
        shell(
            "ssh-keygen -q -s .ssh/id -I x .ssh/id.pub && ssh-add .ssh/id && ssh-add -dk .ssh/id",
        );
        assert_eq!(shell("ssh-add -L | cut -d' ' -f1"), "ssh-ed25519-cert-v01@openssh.com\n");
        assert_eq!(exposures(&key, None), [InAgent]);
    });
}

#[test]
fn a_security_key_has_none() {
    isolated(&[], || {
        let key = Token::ed25519().public_key();
        let public = ssh_key::PublicKey::from_openssh(&key.to_string()).unwrap();
        let public = public.key_data().sk_ed25519().unwrap().clone();
        let handle = ssh_key::private::SkEd25519::new(public, 1, vec![9; 16]).unwrap();
        let private = ssh_key::PrivateKey::from(handle);
        private.write_openssh_file("id", ssh_key::LineEnding::LF).unwrap();
        assert_eq!(public_key(Path::new("id")).unwrap(), key);
        assert_eq!(exposures(&key, Some(Path::new("id"))), []);
    });
}

#[test]
fn the_record_spells_them_one_way() {
    let json = serde_json::to_string(&[NoPassphrase, InAgent]).unwrap();
    assert_eq!(json, r#"["no_passphrase","in_agent"]"#);
    assert_eq!(format!("{NoPassphrase}, {InAgent}"), "has no passphrase, is loaded in ssh-agent");
}
