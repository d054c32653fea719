use std::fs;
use std::path::Path;

use base64ct::{Base64, Encoding};
use dda_keys::sign;
use dda_signing::ssh::verify;

use crate::account::{
    AGENT, ASKPASS, Agent, KINDS, isolated, new_key, openssh_accepts, shell, will_type,
};
use crate::fido::Token;
use crate::{assert_fails, flips};

const MESSAGE: &[u8] = b"I approve\r\n\0\xff";

pub fn armour(bytes: &[u8]) -> String {
    let text = Base64::encode_string(bytes);
    let lines: Vec<_> = text.as_bytes().chunks(70).map(String::from_utf8_lossy).collect();
    format!("-----BEGIN SSH SIGNATURE-----\n{}\n-----END SSH SIGNATURE-----\n", lines.join("\n"))
}

fn unarmour(text: &str) -> Vec<u8> {
    Base64::decode_vec(&text.lines().filter(|line| !line.starts_with('-')).collect::<String>())
        .unwrap()
}

#[test]
fn every_kind_signs_and_ssh_keygen_agrees() {
    isolated(&[], || {
        for kind in KINDS {
            let (file, key) = new_key(kind, kind, "");
            let signature = sign(&file, MESSAGE).unwrap();
            assert_eq!(verify(&signature, MESSAGE).unwrap(), key);
            assert_eq!(verify(&signature.replace('\n', "\r\n"), MESSAGE).unwrap(), key);
            assert!(openssh_accepts(&format!("lead {key}"), &signature, MESSAGE), "{kind}");
            assert_fails(verify(&signature, b"I do not"), "does not match");
        }
    });
}

#[test]
fn a_signature_from_ssh_keygen_counts_only_in_our_namespace() {
    isolated(&[], || {
        let (_, key) = new_key("id", "ed25519", "");
        let signed =
            |options| shell(&format!("printf x | ssh-keygen -Y sign -f .ssh/id {options}"));
        assert_eq!(verify(&signed("-n dda -O hashalg=sha256"), b"x").unwrap(), key);
        assert_fails(verify(&signed("-n git"), b"x"), r#"made for "git""#);
        assert_fails(verify("", b"x"), "not a well-formed");
    });
}

fn no_flipped_bit_changes_the_signer(kind: &str) {
    isolated(&[], || {
        let (file, key) = new_key("id", kind, "");
        let signature = sign(&file, MESSAGE).unwrap();
        let bytes = unarmour(&signature);
        assert_eq!(armour(&bytes), signature);
        for flipped in flips(&bytes).map(|bytes| armour(&bytes)) {
            if let Ok(signer) = verify(&flipped, MESSAGE) {
                assert_eq!(signer, key);
                assert!(openssh_accepts(&format!("lead {key}"), &flipped, MESSAGE), "{flipped}");
            }
        }
        for length in 0..bytes.len() {
            assert!(verify(&armour(&bytes[..length]), MESSAGE).is_err());
        }
        assert!(flips(MESSAGE).all(|message| verify(&signature, &message).is_err()));
    });
}

#[test]
fn no_flipped_bit_changes_an_ed25519_signer() {
    no_flipped_bit_changes_the_signer("ed25519");
}

#[test]
fn no_flipped_bit_changes_an_ecdsa_signer() {
    no_flipped_bit_changes_the_signer("ecdsa");
}

#[test]
fn no_flipped_bit_changes_an_rsa_signer() {
    no_flipped_bit_changes_the_signer("rsa -b 2048");
}

#[test]
fn no_flipped_bit_of_the_armour_changes_the_signer() {
    isolated(&[], || {
        let (file, key) = new_key("id", "ed25519", "");
        for flipped in flips(sign(&file, MESSAGE).unwrap().as_bytes()) {
            let result = verify(&String::from_utf8_lossy(&flipped), MESSAGE);
            assert!(result.ok().is_none_or(|signer| signer == key));
        }
    });
}

#[test]
fn the_passphrase_must_be_right() {
    isolated(ASKPASS, || {
        let (file, key) = new_key("id", "ed25519", "secret");
        will_type("guess");
        assert_fails(sign(&file, MESSAGE), "the passphrase for .ssh/id was wrong");
        will_type("secret");
        assert_eq!(verify(&sign(&file, MESSAGE).unwrap(), MESSAGE).unwrap(), key);
    });
}

#[test]
fn a_passphrase_needs_a_terminal() {
    isolated(&[], || {
        let (file, _) = new_key("id", "ed25519", "secret");
        assert_fails(sign(&file, b"secret\n"), "no terminal");
    });
}

#[test]
fn loose_permissions_come_with_their_remedy() {
    isolated(&[], || {
        let (file, key) = new_key("my key", "ed25519", "");
        shell("chmod 644 '.ssh/my key'");
        let error = sign(&file, MESSAGE).unwrap_err();
        assert!(error.cause.contains("other users can access"), "{error:?}");
        shell(error.remedy.split('`').nth(1).unwrap());
        assert_eq!(verify(&sign(&file, MESSAGE).unwrap(), MESSAGE).unwrap(), key);
    });
}

#[test]
fn a_public_key_signs_through_the_agent() {
    isolated(AGENT, || {
        let _agent = Agent::start();
        let (_, key) = new_key("id", "ed25519", "");
        shell("mv .ssh/id away");
        let public = Path::new(".ssh/id.pub");
        assert_fails(sign(public, MESSAGE), "not in ssh-agent");
        shell("ssh-add away");
        assert_eq!(verify(&sign(public, MESSAGE).unwrap(), MESSAGE).unwrap(), key);
        // With `-c` the agent wants a confirmation, and has nobody to ask.
        shell("ssh-add -c away");
        assert_fails(sign(public, MESSAGE), "ssh-agent refused");
    });
}

#[test]
fn a_missing_ssh_keygen_is_named() {
    isolated(&[("PATH", "nowhere")], || {
        fs::write("id.pub", Token::ed25519().public_key().to_string()).unwrap();
        assert_fails(sign(Path::new("id.pub"), MESSAGE), "ssh-keygen is not installed");
    });
}
