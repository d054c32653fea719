//! A command reads each copy of the journal once, and still finds what changes while it works.

use std::fs;

use crate::lab::{JOURNAL, Lab, echo};

/// Linux adds what a process has read to its parent's count.
#[cfg(target_os = "linux")]
pub fn bytes_read(lab: &Lab, words: &str) -> usize {
    let script = format!("\"$0\" {words} >&2 && cat /proc/$$/io");
    let output = lab.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_dda")]).output();
    let counts = crate::lab::Said::from(output.unwrap()).ok().stdout;
    counts.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse().unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn run_and_status_read_each_file_of_the_journal_once() {
    let lab = Lab::with_a_run();
    let commands = ["run variants/a.wat", "run --all", "status"];
    let before = commands.map(|words| bytes_read(&lab, words));
    let short = lab.read(JOURNAL).len();
    for _ in 0..4 {
        lab.run("b.wat", echo("b"), &format!("--why {}", "x".repeat(100_000))).ok();
    }
    let grown = (lab.read(JOURNAL).len() - short) as f64;
    for (words, before) in commands.into_iter().zip(before) {
        let times = (bytes_read(&lab, words) - before) as f64 / grown;
        // The workdir's and the register's.
        assert_eq!(times.round(), 2.0, "{words}");
    }
}

#[test]
fn the_hint_of_a_run_is_what_status_says() {
    let lab = Lab::locked("a, b");
    lab.write("variants/b.wat", echo("b"));
    for (id, next) in [("a", "dda run --all"), ("b", "dda verify")] {
        let ran = lab.run(&format!("{id}.wat"), echo(id), "").ok().json();
        assert_eq!((&ran["next"], &lab.json("status")["next"]), (&next.into(), &next.into()));
    }
}

#[test]
fn a_step_that_resumes_finds_what_was_done_meanwhile() {
    let lab = Lab::with_a_run();
    let workdir = dda_evidence::Workdir::find(&lab.work, &lab.state).unwrap();
    let id = workdir.writer().unwrap().id().to_owned();
    lab.dda("run variants/a.wat").ok();
    assert_eq!(workdir.resume().unwrap().journal().to_bytes(), lab.read(JOURNAL).into_bytes());

    let note = serde_json::json!({"kind": "mend", "mended": []});
    for file in [lab.path(JOURNAL), workdir.journal_file(&id)] {
        for is_held in [false, true] {
            let mut writer = Some(workdir.resume().unwrap()).filter(|_| is_held);
            let swap = |from: &str, to: &str| {
                fs::write(&file, fs::read_to_string(&file).unwrap().replacen(from, to, 1)).unwrap();
            };
            // Of the same length, and with a time that differs even on a coarse clock.
            swap("\"init\"", "\"tini\"");
            let edited = fs::File::options().write(true).open(&file).unwrap();
            edited.set_modified(std::time::UNIX_EPOCH).unwrap();
            writer.take().into_iter().for_each(|mut writer| writer.append(&note, &[]).unwrap());
            let found = workdir.resume().err().unwrap();
            assert_eq!(found.kind, dda_core::ErrorKind::Altered, "{file:?}, {is_held}");
            swap("\"tini\"", "\"init\"");
        }
    }
}
