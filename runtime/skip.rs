//! For tests: the one way to leave out a test that lacks something.
#![allow(dead_code, reason = "each crate's tests use a part")]

use std::io::Write;
use std::path::PathBuf;
use std::{env, io, path, thread};

/// Says that the calling test is skipped. With `DDA_TEST_NO_SKIPS` set, it fails instead.
#[track_caller]
pub fn skip(why: &str) {
    assert!(env::var_os("DDA_TEST_NO_SKIPS").is_none(), "DDA_TEST_NO_SKIPS forbids a skip: {why}");
    let line = format!("skipped: {why} ({})\n", thread::current().name().unwrap_or_default());
    // Straight to the stream, which the test harness does not capture.
    io::stderr().write_all(line.as_bytes()).unwrap();
}

/// The value of `variable`, or `None` after a [`skip`].
pub fn or_skip(variable: &str, what: &str) -> Option<String> {
    env::var(variable).inspect_err(|_| skip(&format!("set {variable} for {what}"))).ok()
}

/// A file or folder of the public test data, or `None` after a [`skip`].
pub fn test_data(name: &str) -> Option<PathBuf> {
    Some(path::absolute(or_skip("DDA_TEST_DATA", name)?).unwrap().join(name))
}
