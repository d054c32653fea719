//! Holds `dda_guest::stats` to NIST's certified values and to what `reference.py` wrote down.

mod degenerate;
mod distributions;
mod libraries;
mod nist;
mod streaming;

/// The lines of `reference.txt` that have this key.
fn rows(key: &str) -> Vec<Vec<f64>> {
    let lines = include_str!("reference.txt").lines();
    let rows: Vec<_> =
        lines.filter_map(|line| line.strip_prefix(key)?.strip_prefix(' ')).map(numbers).collect();
    assert!(!rows.is_empty(), "reference.txt has no `{key}`");
    rows
}

fn row(key: &str) -> Vec<f64> {
    rows(key).remove(0)
}

fn numbers(line: &str) -> Vec<f64> {
    line.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

/// Within a relative `tolerance`, or both NaN.
#[track_caller]
fn assert_close(what: &str, got: &[f64], wanted: &[f64], tolerance: f64) {
    let close = |(got, wanted): (&f64, &f64)| {
        (got - wanted).abs() <= tolerance * wanted.abs() || (got.is_nan() && wanted.is_nan())
    };
    assert!(
        got.len() == wanted.len() && got.iter().zip(wanted).all(close),
        "{what}:\n   got {got:?}\nwanted {wanted:?}"
    );
}
