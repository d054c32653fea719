//! Seeded damage to what dda parses: an error or a result, and never a panic.

use std::sync::Arc;

use dda_core::Hashed;
use dda_guest::Rng;
use dda_guest::storage::Chunk;
use dda_snapshot::{Input, Manifest, capture};

use crate::harness::{Memory, load_all};
use crate::synthetic::samples;

fn damaged(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..=rng.below(3) {
        let at = rng.below(bytes.len());
        match rng.below(5) {
            0 => bytes[at] ^= 1 << rng.below(8),
            1 => bytes[at] = b"0179,\"\n-e."[rng.below(10)],
            2 => bytes.insert(at, bytes[rng.below(bytes.len())]),
            3 => bytes[at] = [0, 0x7f, 0x80, 0xff][rng.below(4)],
            _ => bytes.truncate(at + 1),
        }
    }
    bytes
}

/// `accepts` must take the sound bytes, and refuse some of the damaged copies.
#[track_caller]
fn assert_mixed(sound: &[u8], rounds: usize, accepts: impl Fn(Vec<u8>) -> bool) {
    let mut rng = Rng::from_seed(sound.len() as u64);
    let accepted = (0..rounds).filter(|_| accepts(damaged(sound, &mut rng))).count();
    assert!(accepts(sound.into()) && accepted < rounds, "{accepted} of {rounds}");
}

#[test]
fn source_files() {
    for (name, bytes) in samples() {
        load_all(&[(name, &bytes)], "").unwrap();
        assert_mixed(&bytes, 300, |bytes| {
            load_all(&[(name, &bytes)], "").map(|table| table.schema().rows).is_ok()
        });
    }
}

#[test]
fn manifests_and_chunks() {
    let text = "a,b,c,d,e\n1,0.5,é,p,1e-99\n900,,é,qq,2\n,2.25,,r,3\n7,1,z,s,4\n";
    let (files, chunks) = ([Input::new("t.csv", Arc::new(Vec::from(text)))], Memory::default());
    let source = capture(&files, &Default::default(), None, &chunks, &()).unwrap();

    for chunk in source.table.as_ref().unwrap().chunks.iter().flatten() {
        assert_mixed(&chunks.0.lock().unwrap()[&chunk.digest], 20_000, |bytes| {
            let Some(chunk) = Chunk::parse(&bytes) else { return false };
            let (mut decimals, mut floats, mut codes) = (Vec::new(), Vec::new(), Vec::new());
            chunk.decimals(&mut decimals);
            chunk.floats(&mut floats);
            chunk.codes(&mut codes);
            assert_eq!([decimals.len(), floats.len(), codes.len()], [chunk.rows(); 3]);
            let entries = chunk.texts().iter().collect::<Vec<_>>().len();
            assert!(entries == 0 || codes.iter().all(|&code| usize::from(code) < entries));
            true
        });
    }
    let manifest = Manifest { sources: [("t".into(), source)].into() }.to_object();
    assert_mixed(manifest.bytes(), 5000, |bytes| {
        Manifest::parse(&Hashed::new(bytes)).is_ok_and(|manifest| {
            let schemas = manifest
                .sources
                .values()
                .filter_map(|source| Some(source.table.as_ref()?.schema.clone()));
            schemas.for_each(|schema| {
                drop(dda_snapshot::store(&files, Some(schema), None, &Memory::default(), &()))
            });
            !manifest.mounts().is_empty()
        })
    });
}
