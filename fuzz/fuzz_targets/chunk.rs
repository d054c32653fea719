//! A chunk that parses gives one value a row, and cutting it short never gives other values.
#![no_main]

use dda_guest::storage::{Chunk, Encoding, MAX_ROWS};

fn decoded<T>(decode: impl Fn(&mut Vec<T>)) -> Vec<T> {
    let mut values = Vec::new();
    decode(&mut values);
    values
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(chunk) = Chunk::parse(bytes) else { return };
    let rows = chunk.rows();
    assert!(rows <= MAX_ROWS);
    if let Some(bitmap) = chunk.validity() {
        assert_eq!(bitmap.len(), rows.div_ceil(8));
        assert!((0..rows).all(|row| chunk.is_null(row) == (bitmap[row / 8] & 1 << (row % 8) == 0)));
    }
    match chunk.encoding() {
        Encoding::Integers => {
            let decimals = decoded(|out| chunk.decimals(out));
            assert_eq!(decimals.len(), rows);
            let bits = bytes[9];
            if bits < 128 {
                let integers = decoded(|out| chunk.integers(out));
                assert!(integers.into_iter().map(i128::from).eq(decimals));
            }
        }
        Encoding::Floats | Encoding::ScaledFloats => {
            let floats = decoded(|out| chunk.floats(out));
            assert_eq!(floats.len(), rows);
            assert!(chunk.encoding() == Encoding::Floats || floats.iter().all(|x| x.is_finite()));
        }
        _ => {
            let entries: Vec<_> = chunk.texts().iter().collect();
            let codes = decoded(|out| chunk.codes(out));
            assert_eq!(codes.len(), rows);
            assert!(codes.iter().all(|&code| usize::from(code) < entries.len()));
            assert!(chunk.texts().as_str().contains(&entries.concat()));
        }
    }
    if let Some(cut) = Chunk::parse(&bytes[..bytes.len() - 1]) {
        assert!(matches!(cut.encoding(), Encoding::Text | Encoding::Dictionary));
        assert!(cut.texts().iter().eq(chunk.texts().iter()));
    }
});
