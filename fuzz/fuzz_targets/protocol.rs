//! What a custodian reads of a stranger: a request that parses comes back the same, and a cut one is refused.
#![no_main]
#![allow(dead_code)]

#[path = "../../runtime/record/src/protocol.rs"]
mod protocol;

use protocol::{Answer, Ask, Message};

const HEADS: [&str; 4] = [
    r#"{"dda":1,"body":{"sources":{"analysis":"a","aliases":["#,
    r#"{"dda":1,"body":{"labels":{"alias":"a","columns":["#,
    r#"{"dda":1,"body":{"replay":["#,
    r#"{"dda":1,"body":{"replay":[]},"sizes":["#,
];

fn check(bytes: &[u8]) {
    drop(Message::<Answer<String>>::read(bytes, 1));
    let Ok(request) = Message::<Ask>::read(bytes, 1) else { return };
    let written = request.to_bytes();
    assert_eq!(Message::<Ask>::read(&written[..], 1).unwrap().to_bytes(), written);
    assert!(Message::<Ask>::read(&written[..written.len() - 1], 1).is_err());
    assert!(Message::<Ask>::read(&[&written[..], b"x"].concat()[..], 1).is_err());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(bytes);
    // Or no mutation would get past the first bytes.
    HEADS.iter().for_each(|head| check(&[head.as_bytes(), bytes].concat()));
});
