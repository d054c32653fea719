//! On a long journal `run` and `status` go on from a checkpoint. Nothing else does.

use std::fs;
use std::path::{Path, PathBuf};

use dda_core::Digest;
use serde_json::{Value, json};

use crate::lab::{JOURNAL, Lab, SPEC, echo};

const AGAIN: &str = "run variants/a.wat --param x=3 --param y=4";
const FULL_CHECKS: [&str; 5] = ["verify", "verify-chain", "report", "archive", "export ../out.zip"];

/// With the 500 cells of `a` made, and `b` still to run.
fn long() -> Lab {
    let lab = Lab::planned("a, b");
    let grid = json!({"a": {"x": Vec::from_iter(0..25), "y": Vec::from_iter(0..20)}});
    lab.edit(SPEC, "prior_exposure: none\n", &format!("prior_exposure: none\ngrid: {grid}\n"));
    lab.write("variants/a.wat", echo("a"));
    lab.write("variants/b.wat", echo("b").replace(":1}", ":2}"));
    lab.dda("lock").ok();
    lab.dda("grid").ok();
    assert!(in_register(&lab, "checkpoint").exists());
    lab
}

fn in_register(lab: &Lab, name: &str) -> PathBuf {
    let mut analyses = fs::read_dir(lab.state.join("analyses")).unwrap();
    analyses.next().unwrap().unwrap().path().join(name)
}

/// In place, and with a time that differs even on a coarse clock.
fn swap(file: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(from), "{file:?} lacks {from}");
    fs::write(file, text.replacen(from, to, 1)).unwrap();
    let edited = fs::File::options().write(true).open(file).unwrap();
    edited.set_modified(std::time::UNIX_EPOCH).unwrap();
}

fn figures_of_a(lab: &Lab) -> PathBuf {
    lab.path(&format!(".analysis/objects/{}", Digest::of(br#"{"n":1}"#)))
}

/// What `status` says, which has to be the same with no checkpoint.
#[track_caller]
fn status(lab: &Lab) -> Value {
    let quick = lab.json("status");
    fs::remove_file(in_register(lab, "checkpoint")).unwrap();
    assert_eq!(quick, lab.json("status"));
    quick
}

#[test]
fn status_says_the_same_with_and_without_it_from_the_grid_to_the_archive() {
    let lab = long();
    for (command, tried, next) in [
        (AGAIN, 500, "dda run --all"),
        ("run variants/a.wat --param x=99 --why curious", 501, "dda run --all"),
        ("run --all", 502, "dda verify"),
        ("verify", 502, "dda report"),
        (AGAIN, 502, "dda verify"),
        ("report", 502, "dda archive"),
        ("archive", 502, "dda export"),
    ] {
        lab.dda(command).ok();
        // After another command's writes, the first of these makes the checkpoint anew.
        status(&lab);
        let status = status(&lab);
        assert_eq!(status["tried"], tried, "{command}");
        assert!(status["next"].as_str().unwrap().starts_with(next), "{command}: {status}");
    }
    lab.dda(AGAIN).exits(1).says("archived");
    lab.verifies(504);
}

#[cfg(target_os = "linux")]
#[test]
fn run_and_status_read_no_copy_of_a_long_journal_unless_the_checkpoint_is_damaged() {
    use crate::one_state::bytes_read;
    let lab = long();
    // Lines that the checkpoint leaves out, and that outweigh all else that is read.
    let curious = |why: &str| lab.dda(&format!("run variants/a.wat --param x=99 --why {why}")).ok();
    curious("first");
    (0..10).for_each(|_| drop(curious(&"x".repeat(100_000))));
    curious("last");
    let size = lab.read(JOURNAL).len();
    for words in [AGAIN, "status", "run --all", AGAIN] {
        assert!(bytes_read(&lab, words) < size / 2, "{words}");
    }

    let (file, before) = (in_register(&lab, "checkpoint"), lab.json("status"));
    let mut bytes = fs::read(&file).unwrap();
    bytes[0] ^= 1;
    fs::write(&file, bytes).unwrap();
    assert!(bytes_read(&lab, "status") > 2 * size);
    assert!(bytes_read(&lab, "status") < size / 2);
    assert_eq!(lab.json("status"), before);
}

#[test]
fn every_command_finds_an_altered_line_beneath_it() {
    let lab = long();
    for file in [lab.path(JOURNAL), in_register(&lab, "journal.jsonl")] {
        lab.dda("status").ok();
        swap(&file, r#""x":7"#, r#""x":8"#);
        for command in [AGAIN, "status"].into_iter().chain(FULL_CHECKS) {
            lab.dda(command).exits(4).says("does not match its own checksum");
        }
        swap(&file, r#""x":8"#, r#""x":7"#);
    }
}

#[test]
fn each_full_check_finds_an_altered_figure_beneath_it_and_then_no_run_is_made() {
    let lab = long();
    for command in FULL_CHECKS {
        lab.dda("status").ok();
        swap(&figures_of_a(&lab), "1", "7");
        lab.dda("run variants/b.wat").ok();
        for command in [command, "run variants/b.wat", "status"] {
            lab.dda(command).exits(4).says("its bytes have another digest");
        }
        swap(&figures_of_a(&lab), "7", "1");
    }
}

#[test]
fn it_hides_no_loss_of_a_line_an_object_or_the_ref() {
    let lab = long();
    lab.git(&["checkout", "--", JOURNAL]);
    lab.dda("status").exits(1).says("behind its copies");
    lab.dda(AGAIN).ok().says("restored");

    lab.dda("status").ok();
    fs::remove_file(figures_of_a(&lab)).unwrap();
    lab.dda("status").exits(1).says("missing");
    lab.dda("run variants/b.wat").ok().says("restored 1 object");

    let name = format!("refs/dda/{}", status(&lab)["analysis"].as_str().unwrap());
    lab.git(&["update-ref", &name, &format!("{name}~1")]);
    lab.dda(AGAIN).ok().says("up to the journal");
    lab.verifies(503);
}

#[test]
fn a_writer_that_went_on_from_it_reads_all_once_another_has_written() {
    let lab = long();
    let workdir = dda_evidence::Workdir::find(&lab.work, &lab.state).unwrap();
    // The program's own checkpoint is not for this one.
    assert!(workdir.checkpoint::<Value>().is_none());
    workdir.keep_checkpoint(&workdir.read().unwrap().journal, &"kept");
    assert_eq!(workdir.checkpoint::<String>().unwrap(), "kept");
    assert!(!workdir.resume_from_checkpoint().unwrap().journal().is_whole());

    lab.dda(AGAIN).ok();
    let writer = workdir.resume_from_checkpoint().unwrap();
    assert_eq!(writer.journal().to_bytes(), lab.read(JOURNAL).into_bytes());
}
