//! Holds this crate and `dda-signing` against `ssh-keygen`, `ssh-agent`, `ssh-add` and `openssl`.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod account;
mod authority;
mod exposure;
mod fido;
mod keys;
mod signatures;
mod timestamps;
mod trusted;

use dda_core::Result;

/// `bytes` with each bit flipped in turn.
fn flips(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (0..bytes.len() * 8).map(|bit| {
        let mut flipped = bytes.to_vec();
        flipped[bit / 8] ^= 1 << (bit % 8);
        flipped
    })
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let error = result.unwrap_err();
    assert!(error.cause.contains(cause), "wanted {cause:?} in {error:?}");
}
