//! Security keys, played by software after OpenSSH's PROTOCOL.u2f and PROTOCOL.sshsig.

use base64ct::{Base64, Encoding};
use dda_core::Digest;
use dda_signing::ssh::{PublicKey, verify};
use p256::ecdsa::SigningKey;
use p256::ecdsa::signature::Signer;
use ring::signature::{Ed25519KeyPair, KeyPair};

use crate::account::{isolated, openssh_accepts};
use crate::signatures::armour;
use crate::{assert_fails, flips};

const TOUCHED: u8 = 0x01;
const PIN_GIVEN: u8 = 0x04;

pub enum Token {
    Ed25519(Ed25519KeyPair),
    Ecdsa(SigningKey),
}

fn strings(parts: &[&[u8]]) -> Vec<u8> {
    parts.iter().flat_map(|part| [&(part.len() as u32).to_be_bytes(), *part].concat()).collect()
}

fn mpint(number: &[u8]) -> Vec<u8> {
    let digits = &number[number.iter().take_while(|&&byte| byte == 0).count()..];
    if digits[0] < 0x80 { digits.to_vec() } else { [&[0], digits].concat() }
}

impl Token {
    pub fn ed25519() -> Self {
        Self::Ed25519(Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap())
    }

    fn ecdsa() -> Self {
        Self::Ecdsa(SigningKey::from_slice(&[7; 32]).unwrap())
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Ed25519(_) => "sk-ssh-ed25519@openssh.com",
            Self::Ecdsa(_) => "sk-ecdsa-sha2-nistp256@openssh.com",
        }
    }

    fn blob(&self) -> Vec<u8> {
        let key = match self {
            Self::Ed25519(pair) => strings(&[pair.public_key().as_ref()]),
            Self::Ecdsa(key) => {
                strings(&[b"nistp256", key.verifying_key().to_sec1_point(false).as_bytes()])
            }
        };
        [strings(&[self.kind().as_bytes()]), key, strings(&[b"ssh:"])].concat()
    }

    pub fn public_key(&self) -> PublicKey {
        PublicKey::parse(&format!("{} {}", self.kind(), Base64::encode_string(&self.blob())))
            .unwrap()
    }

    fn sign(&self, message: &[u8], flags: u8) -> Vec<u8> {
        let context = strings(&[b"dda", b"", b"sha256"]);
        let data = [b"SSHSIG", &context[..], &strings(&[Digest::of(message).as_bytes()])].concat();
        let flags_and_counter = [flags, 1, 1, 1, 1];
        let signed =
            [Digest::of(b"ssh:").as_bytes(), &flags_and_counter[..], Digest::of(&data).as_bytes()]
                .concat();
        let raw = match self {
            Self::Ed25519(pair) => pair.sign(&signed).as_ref().to_vec(),
            Self::Ecdsa(key) => {
                let (r, s) = Signer::<p256::ecdsa::Signature>::sign(key, &signed).split_bytes();
                strings(&[&mpint(&r), &mpint(&s)])
            }
        };
        let signature =
            [&strings(&[self.kind().as_bytes(), &raw]), &flags_and_counter[..]].concat();
        [b"SSHSIG\0\0\0\x01".to_vec(), strings(&[&self.blob()]), context, strings(&[&signature])]
            .concat()
    }
}

#[test]
fn a_security_key_must_be_touched() {
    isolated(&[], || {
        for token in [Token::ed25519(), Token::ecdsa()] {
            let key = token.public_key();
            for flags in [TOUCHED, TOUCHED | PIN_GIVEN] {
                let signature = armour(&token.sign(b"yes", flags));
                assert_eq!(verify(&signature, b"yes").unwrap(), key);
                assert!(openssh_accepts(&format!("lead {key}"), &signature, b"yes"));
            }
            for flags in [0, PIN_GIVEN] {
                assert_fails(
                    verify(&armour(&token.sign(b"yes", flags)), b"yes"),
                    "without being touched",
                );
            }
        }
    });
}

#[test]
fn no_flipped_bit_makes_a_touch() {
    for token in [Token::ed25519(), Token::ecdsa()] {
        assert!(
            flips(&token.sign(b"yes", 0)).all(|bytes| verify(&armour(&bytes), b"yes").is_err())
        );
    }
}
