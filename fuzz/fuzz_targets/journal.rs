//! A journal that parses holds the very bytes it was given; a cut is a prefix, and a flip is refused.
#![no_main]
#![allow(dead_code)]

#[path = "../../runtime/record/src/journal.rs"]
mod journal;

use dda_core::Digest;
use journal::Journal;

/// Mends `prev` and `sum` in each line, or no mutation would get past them.
fn resealed(text: &str) -> Vec<u8> {
    let (mut sealed, mut head) = (String::new(), Digest::ZERO);
    for line in text.lines() {
        let body = line.rsplit_once(",\"sum\":\"").map_or(line, |(body, _)| body);
        let prev = body.split_once("\"prev\":\"");
        let body = match prev.and_then(|(before, rest)| Some((before, rest.split_once('"')?.1))) {
            Some((before, after)) => format!("{before}\"prev\":\"{head}\"{after}"),
            None => body.into(),
        };
        let line = format!("{body},\"sum\":\"{}\"}}", Digest::of(body.as_bytes()));
        head = Digest::of(line.as_bytes());
        sealed += &(line + "\n");
    }
    sealed.into()
}

fn check(bytes: &[u8]) {
    let none = Journal::default();
    let Ok(parsed) = Journal::parse(bytes, &none) else { return };
    let (journal, kept) = (&parsed.journal, parsed.journal.bytes(..));
    let rest = bytes.strip_prefix(kept.as_slice()).unwrap();
    assert!(parsed.torn != rest.is_empty() && !rest.contains(&b'\n'));
    assert_eq!(Journal::parse(bytes, journal).unwrap().journal.head(), journal.head());
    if kept.is_empty() {
        return;
    }
    assert!(journal.id().is_some());

    let place = bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>() % kept.len();
    assert!(journal.covers(&Journal::parse(&kept[..place], &none).unwrap().journal));
    let mut flipped = kept;
    flipped[place] ^= 1 << (bytes.len() % 8);
    assert!(Journal::parse(&flipped, &none).is_err() && Journal::parse(&flipped, journal).is_err());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(bytes);
    check(&resealed(&String::from_utf8_lossy(bytes)));
});
