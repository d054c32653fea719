//! `dda verify` renders again and compares bytes, so none may change under a released renderer.

use std::path::Path;

use dda_core::Digest;

use crate::fixture::{ANSWER, Fixture};

#[test]
fn every_byte_of_a_rich_report_is_pinned() {
    let mut fixture = Fixture::new();
    fixture.facts.renderer = 1;
    let report = fixture.render(ANSWER).unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pinned-report");
    std::fs::create_dir_all(&folder).unwrap();
    let mut digests = String::new();
    for (name, bytes) in &report.files {
        std::fs::write(folder.join(name), bytes).unwrap();
        digests += &format!("{}  {name}\n", Digest::of(bytes));
    }

    let pinned = include_str!("pinned.sha256").replace('\r', "");
    assert_eq!(digests, pinned, "the files are in {}", folder.display());
}
