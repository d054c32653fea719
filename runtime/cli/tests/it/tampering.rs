use std::fs;
use std::path::Path;

use dda_core::Digest;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::Value;

use crate::lab::{JOURNAL, Lab, echo, files_in};

/// Flips `count` seeded bits of a file, one at a time.
fn with_flipped_bits(path: &Path, count: usize, check: impl Fn()) {
    let intact = fs::read(path).unwrap();
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(intact.len() as u64);
    let last = intact.len() * 8 - 1;
    for bit in (0..count).map(|_| random.next_u32() as usize % last).chain([0, last]) {
        let mut flipped = intact.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        fs::write(path, flipped).unwrap();
        check();
    }
    fs::write(path, intact).unwrap();
}

pub fn drop_copies(lab: &Lab) {
    fs::remove_dir_all(lab.path(".git/refs/dda")).unwrap();
    fs::remove_dir_all(&lab.state).ok();
}

/// Rewrites the journal with a sound chain, from SPEC.md's description alone.
pub fn forge(lab: &Lab, change: impl FnOnce(&mut Vec<Value>)) {
    let mut events = lab.events();
    change(&mut events);
    let (mut journal, mut prev) = (String::new(), Digest::ZERO);
    let (written, before) = (lab.read(JOURNAL), lab.events());
    let kept = before.iter().zip(&events).take_while(|(before, now)| before == now).count();
    for line in written.lines().take(kept) {
        prev = Digest::of(line.as_bytes());
        journal.extend([line, "\n"]);
    }
    for (seq, mut event) in events.into_iter().enumerate().skip(kept) {
        event.as_object_mut().unwrap().remove("sum");
        (event["seq"], event["prev"]) = (seq.into(), prev.to_string().into());
        let body = event.to_string();
        let body = body.strip_suffix('}').unwrap();
        let line = format!(r#"{body},"sum":"{}"}}"#, Digest::of(body.as_bytes()));
        prev = Digest::of(line.as_bytes());
        journal += &(line + "\n");
    }
    lab.write(JOURNAL, journal);
}

#[test]
fn one_flipped_bit_anywhere_is_caught_even_without_its_copies() {
    let lab = Lab::with_a_run();
    drop_copies(&lab);
    let caught = || drop(lab.dda("verify").exits(4).hides("verify: ok"));
    with_flipped_bits(&lab.path(JOURNAL), 40, caught);
    for (object, _) in files_in(&lab.path(".analysis/objects")) {
        with_flipped_bits(&object, 3, caught);
    }
    for bytes in [crate::lab::ORDERS.to_owned(), format!("a       {}", crate::lab::ORDERS)] {
        with_flipped_bits(&lab.store().join(Digest::of(bytes.as_bytes()).to_string()), 10, caught);
    }
    lab.verifies(1);
}

#[test]
fn an_altered_chunk_aborts_a_run_before_the_guest_sees_it() {
    let lab = Lab::locked("a");
    fs::write(
        lab.store().join(Digest::of(crate::lab::ORDERS.as_bytes()).to_string()),
        "arm,total\na,77\nb,32\n",
    )
    .unwrap();
    assert_eq!(lab.run("a.wat", echo("a"), "").exits(4).hides("a,77").run()["status"], "aborted");
    lab.dda("recover").ok().says("restored the snapshot");
    assert_eq!(lab.run("a.wat", echo("a"), "").ok().run()["label"], "locked");
}

#[test]
fn writers_stop_at_altered_evidence_and_recover_replaces_it() {
    let lab = Lab::with_a_run();
    let journal = lab.read(JOURNAL);
    let figures = format!(".analysis/objects/{}", Digest::of(br#"{"n":1}"#));
    for (file, from, to) in [(JOURNAL, "ahead", "behind"), (&figures, "1", "2")] {
        lab.edit(file, from, to);
        for command in ["status", "verify-chain", "lock", "run --variant a variants/a.wat"] {
            lab.dda(command).exits(4).says("dda recover");
        }
        lab.dda("recover").ok().says("aside");
    }
    assert!(lab.read(JOURNAL).starts_with(&journal));
    assert_eq!(lab.json("show a")["figures"]["n"], 1);
    lab.verifies(1);
}

#[test]
fn a_rechained_journal_differs_from_its_git_copy() {
    let lab = Lab::with_a_run();
    lab.run("b.wat", echo("b"), "--why curious").ok();
    forge(&lab, |events| drop(events.drain(2..5)));
    lab.dda("verify-chain").exits(4).says("differs from refs/dda/");
    lab.dda("recover").ok();
    assert_eq!(lab.json("status")["tried"], 2);
}

#[test]
fn a_forged_result_is_named_by_its_replay() {
    let lab = Lab::with_a_run();
    let run = lab.json("show a")["run"].as_str().unwrap().to_owned();
    drop_copies(&lab);
    let better = Digest::of(br#"{"n":2}"#).to_string();
    lab.write(&format!(".analysis/objects/{better}"), r#"{"n":2}"#);
    forge(&lab, |events| {
        let end = &mut events[4];
        (end["outputs"]["figures.json"], end["stdout"], end["fuel"]) =
            (better.clone().into(), better.into(), 1.into());
    });
    let before = files_in(&lab.work);

    let verdict = lab.dda("verify --json").exits(1).json();
    let differing: Vec<_> = verdict["mismatches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|mismatch| &mismatch["what"])
        .collect();
    assert_eq!(differing, ["figure n", "stdout", "output figures.json", "fuel"]);
    lab.dda("verify")
        .exits(1)
        .says(&format!("run {run} of a differs in figure n\n  recorded  2\n  replayed  1\n"));
    assert!(before == files_in(&lab.work));
}

#[test]
fn fuel_is_compared_only_within_one_version_of_wasmtime() {
    let lab = Lab::with_a_run();
    drop_copies(&lab);
    forge(&lab, |events| {
        (events[3]["kernel"]["wasmtime"], events[4]["fuel"]) = ("47.0.0".into(), 1.into())
    });
    lab.dda("verify").ok().says("fuel was not compared");
}

#[test]
fn a_forged_seed_plan_or_module_is_caught_without_a_replay() {
    let other = Digest::of(b"other").to_string();
    for (line, field, value) in
        [(3, "seed", other.clone()), (3, "module", other), (1, "question", "Another?".into())]
    {
        let lab = Lab::with_a_run();
        drop_copies(&lab);
        forge(&lab, |events| events[line][field] = value.into());
        lab.dda("verify-chain").exits(4);
    }
}

#[test]
fn a_newer_format_is_no_tampering() {
    let lab = Lab::with_a_run();
    drop_copies(&lab);
    forge(&lab, |events| events[0]["format"] = 99.into());
    lab.dda("verify").exits(2).says("newer dda");
}
