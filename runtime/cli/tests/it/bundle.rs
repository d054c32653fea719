//! `export`, and `verify` of a bundle from anyone.

use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::lab::{CONFIG, Lab, ORDERS, Said, files_in};
use crate::report::answered;

type Entries = Vec<(String, Vec<u8>)>;

pub fn entries(bundle: &[u8]) -> Entries {
    let mut zip = ZipArchive::new(Cursor::new(bundle)).unwrap();
    let entries = (0..zip.len()).map(|index| {
        let (mut entry, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().into_owned(), bytes)
    });
    entries.collect()
}

pub fn zipped(entries: &Entries) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(
            name,
            SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Deflated),
        )
        .unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn exported(lab: &Lab, flags: &str) -> Vec<u8> {
    lab.dda(&format!("export ../out.zip {flags}")).ok();
    std::fs::read(lab.outside("out.zip")).unwrap()
}

/// Verifies `bundle` under an empty account with only the compiler on its path.
pub fn as_a_stranger(bundle: &[u8], flags: &str) -> Said {
    let mut lab = Lab::new();
    lab.env.push(("PATH", crate::lab::COMPILER.clone()));
    lab.write("it.zip", bundle);
    lab.write("copy.csv", ORDERS);
    let before = files_in(&lab.outside(""));
    let said = lab.dda(&format!("verify it.zip {flags}"));
    assert!(files_in(&lab.outside("")) == before, "verify left something behind");
    said
}

fn reported() -> Lab {
    let lab = answered("");
    lab.dda("report").ok();
    lab
}

#[test]
fn a_stranger_verifies_a_bundle_with_nothing_else() {
    let lab = reported();
    lab.dda("export ../out.zip")
        .ok()
        .says("the data of `orders` leaves in it, 2 rows")
        .says("arm, total");
    let bundle = exported(&lab, "");
    assert_eq!(exported(&lab, ""), bundle);
    let sha256 = lab.command("sha256sum").arg("data/orders.csv").output().unwrap().stdout;
    as_a_stranger(&bundle, "")
        .ok()
        .says("chains: ok")
        .says(&String::from_utf8_lossy(&sha256[..64]))
        .says("replayed 2 runs")
        .says("to the same bytes")
        .says("verify: ok");
    as_a_stranger(&zipped(&entries(&bundle)), "").ok();
}

#[test]
fn export_replaces_a_bundle_and_nothing_that_holds_more() {
    let lab = reported();
    let bundle = exported(&lab, "");
    let mut with_notes = entries(&bundle);
    with_notes.push(("notes.txt".into(), b"mine".into()));
    for precious in [b"mine".into(), zipped(&with_notes), [&[b'x'; 512], &bundle[..]].concat()] {
        lab.write("it.zip", &precious);
        lab.dda("export it.zip").exits(2).says("is not a bundle");
        assert_eq!(std::fs::read(lab.path("it.zip")).unwrap(), precious);
    }
    lab.write("it.zip", zipped(&entries(&bundle)));
    lab.dda("export it.zip").ok();
    assert_eq!(std::fs::read(lab.path("it.zip")).unwrap(), bundle);
}

#[test]
fn a_repacked_bundle_verifies_or_says_what_the_repacking_did() {
    let bundle = exported(&reported(), "");
    for large in [false, true] {
        let mut stream = ZipWriter::new_stream(Vec::new());
        for (name, bytes) in entries(&bundle) {
            stream.start_file(name, SimpleFileOptions::DEFAULT.large_file(large)).unwrap();
            stream.write_all(&bytes).unwrap();
        }
        as_a_stranger(&stream.finish().unwrap().into_inner(), "").ok();
    }
    let nested = entries(&bundle).into_iter().map(|(name, bytes)| (format!("it/{name}"), bytes));
    as_a_stranger(&zipped(&nested.collect()), "").exits(2).says("outside any folder");

    // The flags are at byte 6 of a header and 8 of its line in the index; the method follows.
    let line = ZipArchive::new(Cursor::new(&bundle)).unwrap().central_directory_start() as usize;
    for (field, value, words) in [(0, 1, "a password"), (2, 12, "another method")] {
        let mut repacked = bundle.clone();
        (repacked[6 + field], repacked[line + 8 + field]) = (value, value);
        as_a_stranger(&repacked, "").exits(2).says(words);
    }
}

#[test]
fn without_its_data_a_bundle_needs_the_reviewers_copy() {
    let lab = reported();
    lab.dda("export ../out.zip --no-data").ok().says("no data leaves");
    let bundle = exported(&lab, "--no-data");
    assert!(entries(&bundle).iter().all(|(name, _)| !name.starts_with("store/")));
    as_a_stranger(&bundle, "")
        .exits(5)
        .says("chains: ok")
        .says("--data orders=PATH")
        .hides("verify: ok");
    as_a_stranger(&bundle, "--data orders=copy.csv").ok().says("to the same bytes");
}

#[test]
fn every_entry_of_a_bundle_is_checked() {
    let whole = entries(&exported(&reported(), ""));
    for (index, (name, bytes)) in whole.iter().enumerate() {
        let mut flipped = whole.clone();
        flipped[index].1[bytes.len() / 2] ^= 1;
        let said = as_a_stranger(&zipped(&flipped), "").hides("verify: ok");
        assert!(matches!(said.code, Some(2 | 4)), "{name}: {said:?}");
        let mut lacking = whole.clone();
        lacking.remove(index);
        let said = as_a_stranger(&zipped(&lacking), "").hides("verify: ok").hides("dda recover");
        assert!(matches!(said.code, Some(1 | 2)), "{name}: {said:?}");
    }
}

#[test]
fn entries_neither_overlap_nor_leave_room_for_another() {
    let bundle = exported(&Lab::with_a_run(), "");
    let mut zip = ZipArchive::new(Cursor::new(&bundle)).unwrap();
    let index = zip.central_directory_start() as usize;

    // The packed size is at byte 18 of a header and 20 of its line in the index.
    let longer = (zip.by_index_raw(0).unwrap().compressed_size() as u32 + 1).to_le_bytes();
    let mut overlapping = bundle.clone();
    for at in [18, index + 20] {
        overlapping[at..at + 4].copy_from_slice(&longer);
    }
    as_a_stranger(&overlapping, "").exits(2).says("overlap");

    // The end record says where the index is, 6 bytes before the end of the file.
    let with_a_gap = |size: usize| {
        let moved = ((index + size) as u32).to_le_bytes();
        let (entries, rest) = bundle[..bundle.len() - 6].split_at(index);
        [entries, &vec![0; size], rest, &moved, &[0, 0]].concat()
    };
    as_a_stranger(&with_a_gap(24), "").ok();
    as_a_stranger(&with_a_gap(25), "").exits(2).says("its index does not list");
}

#[test]
fn cut_oversized_and_escaping_entries_are_refused() {
    let bundle = exported(&Lab::with_a_run(), "");
    for length in [0, 3, bundle.len() / 2, bundle.len() - 1] {
        as_a_stranger(&bundle[..length], "").exits(2).says("cut short");
    }
    for (name, size, code, words) in [
        ("../../escaped", 1, 2, "leads outside"),
        ("/escaped", 1, 2, "leads outside"),
        ("store/..\\escaped", 1, 2, "leads outside"),
        ("store/bomb", 1 << 22, 2, "100 times its packed size"),
        (".git/config", 1, 4, "no part of the analysis"),
        ("reports/answer.html", 1, 4, "no part of the analysis"),
    ] {
        let mut doctored = entries(&bundle);
        doctored.push((name.into(), vec![b'x'; size]));
        as_a_stranger(&zipped(&doctored), "").exits(code).says(words);
    }
}

#[test]
fn data_that_compresses_very_well_still_travels() {
    let lab = Lab::planned("a");
    lab.write("data/orders.csv", format!("arm,total\n{}", "a,1\n".repeat(200_000)));
    lab.dda("lock").ok();
    lab.run("a.wat", crate::lab::echo("a"), "").ok();
    as_a_stranger(&exported(&lab, ""), "").ok().says("replayed 1 run");
}

#[test]
fn the_statement_is_valid_in_toto() {
    let Some(python) = crate::lab::test_python() else { return };
    let lab = reported();
    exported(&lab, "");
    let checked = lab
        .command(&python)
        .arg(crate::lab::project("runtime/cli/tests/in_toto.py"))
        .arg(lab.outside("out.zip"))
        .output();
    Said::from(checked.unwrap())
        .ok()
        .says("reports/answer.html matches")
        .says("journal.jsonl matches")
        .says("/by_arm.csv is named");
}

#[test]
fn personal_data_leaves_only_as_pseudonyms() {
    let lab = Lab::with_an_approver("DECIDE");
    lab.write("data/orders.csv", "email,total\nsecret@example.org,10\n");
    lab.edit(CONFIG, "orders.csv]\n", "orders.csv]\n    pii_columns: [email]\n");
    lab.list_reviewers(&lab.reviewer("first"));
    lab.pass_the_plan();
    for step in ["lock", "profile", "run --all"] {
        lab.dda(step).ok();
    }
    lab.dda("export ../out.zip").ok().says("email; only as pseudonyms");
    let (bundle, key) = (exported(&lab, ""), lab.read(".git/dda/pseudonym-key"));
    for (name, bytes) in entries(&bundle) {
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains("secret@") && !text.contains(&key), "{name}");
    }
    as_a_stranger(&bundle, "")
        .ok()
        .says("replayed 2 runs")
        .says("its columns were taken as recorded");
}

#[test]
fn a_snapshot_from_before_a_column_was_marked_personal_does_not_leave() {
    let lab = Lab::locked_at("DECIDE");
    lab.edit(CONFIG, "orders.csv]\n", "orders.csv]\n    pii_columns: [arm]\n");
    lab.pass_the_plan();
    lab.dda("lock --amend personal").ok();
    lab.dda("export ../out.zip").exits(1).says("in the clear").says("--no-data");
}
