//! `locked` means that this very code was on the record before anything of the data was shown.

use crate::lab::{Lab, echo, wat};

const CRASH: &str = "unreachable";

/// Locked with the code of each planned variant written.
fn written(variants: &[(&str, String)]) -> Lab {
    let ids: Vec<_> = variants.iter().map(|(id, _)| *id).collect();
    let lab = Lab::planned(&ids.join(", "));
    variants.iter().for_each(|(id, code)| lab.write(&format!("variants/{id}.wat"), code));
    lab.write("answer.md", "It is {{ a.n }}.\n");
    lab.dda("lock").ok().hides("has no file");
    lab
}

fn report(lab: &Lab) -> String {
    lab.dda("report").ok();
    lab.dda("verify").ok();
    lab.read("reports/answer.md")
}

fn trust(report: &str) -> &str {
    let (_, rest) = report.split_once("## How far to trust it").unwrap();
    rest.split_once("\n## ").unwrap().0
}

fn repair(lab: &Lab, id: &str, code: &str) -> serde_json::Value {
    lab.write("variants/a.wat", code);
    lab.dda(&format!("run --variant {id} variants/a.wat --supersedes a --json")).run()["label"]
        .clone()
}

#[test]
fn the_lock_commits_the_planned_code_and_no_other() {
    let lab = Lab::planned("a, b");
    for file in ["a.wat", "scratch.wat"] {
        lab.write(&format!("variants/{file}"), echo("planned"));
    }
    lab.dda("lock").ok().says("`b` has no file");
    assert_eq!(lab.git(&["ls-tree", "-r", "--name-only", "HEAD", "variants"]), "variants/a.wat\n");
    std::fs::remove_file(lab.path("variants/a.wat")).unwrap();
    lab.dda("recover").ok().says("restored variants/a.wat");
    assert_eq!(lab.read("variants/a.wat"), echo("planned"));
}

#[test]
fn code_that_changes_after_the_profile_is_labelled_beside_its_number_with_the_diff() {
    let lab = written(&[("a", echo("planned"))]);
    lab.dda("profile").ok();
    lab.write("variants/a.wat", echo("filtered"));
    lab.dda("status").ok().says("will be labelled `post-data-code`");
    assert_eq!(lab.json("run --all")["runs"][0]["label"], "post-data-code");
    let report = report(&lab);
    assert!(report.contains("It is 1 (post-data-code)"), "{report}");
    assert!(!report.contains("Plan locked before the first look"));
    for line in ["-  (data (i32.const 400) \"planned \")", "+  (data (i32.const 400) \"filtered\")"]
    {
        assert!(trust(&report).contains(line), "{report}");
    }
    lab.dda("export ../it.zip").ok();
    lab.dda("verify ../it.zip").ok().says("a: post-data-code");
}

#[test]
fn code_that_is_written_after_the_profile_is_labelled_and_so_is_what_needs_it() {
    let lab = Lab::planned("a");
    lab.edit(crate::lab::SPEC, "prior_exposure", "needs: {a: [clean]}\nprior_exposure");
    lab.write("variants/a.wat", echo("a"));
    lab.dda("lock").ok();
    lab.dda("profile").ok();
    lab.write("variants/clean.wat", echo("clean"));
    let runs = lab.json("run --all")["runs"].clone();
    assert_eq!([&runs[0]["label"], &runs[1]["label"]], ["post-data-code"; 2]);
    assert!(trust(&report(&lab)).contains("The code of clean was written after a look"));
}

#[test]
fn a_helper_counts_as_code() {
    let lab = Lab::planned("a");
    lab.write(
        "variants/a.rs",
        "#[path = \"lib/cap.rs\"] mod cap; fn main() { dda_guest::figure(\"n\", cap::CAP) }",
    );
    lab.write("variants/lib/cap.rs", "pub const CAP: u32 = 100;\n");
    lab.dda("lock").ok();
    lab.dda("profile").ok();
    lab.edit("variants/lib/cap.rs", "100", "31");
    assert_eq!(lab.json("run --all")["runs"][0]["label"], "post-data-code");
    assert!(trust(&report(&lab)).contains("+pub const CAP: u32 = 31;"));

    lab.edit("variants/lib/cap.rs", "31", "100");
    lab.dda("archive").exits(1).says("variants/lib/cap.rs was edited after `a` ran");
}

#[test]
fn only_the_last_code_before_the_first_look_is_locked() {
    for (last, label) in [("second", "locked"), ("first", "post-data-code")] {
        let lab = written(&[("a", echo("first"))]);
        lab.write("variants/a.wat", echo("second"));
        lab.dda("profile").ok();
        lab.write("variants/a.wat", echo("third"));
        lab.dda("profile").ok();
        assert_eq!(lab.run("a.wat", echo(last), "").ok().run()["label"], label);
    }
}

#[test]
fn a_repair_of_a_run_that_read_nothing_leaves_the_number_unmarked() {
    let lab = written(&[("a", wat(CRASH))]);
    lab.dda("run --all").exits(1);
    assert_eq!(repair(&lab, "a-2", &wat("nop unreachable")), "locked");
    assert_eq!(repair(&lab, "a-3", &echo("mended")), "locked");
    let report = report(&lab);
    assert!(
        report.contains("It is 1 (does not depend on the data).") && report.contains("3 tried"),
        "{report}"
    );
    assert!(!report.contains("orrect"), "{report}");
    assert!(trust(&report).contains("a-3 repairs a-2") && trust(&report).contains("```diff"));
    assert_eq!(repair(&lab, "a-4", &echo("kinder")), "corrected");
}

#[test]
fn a_crash_buys_no_free_edit_once_anything_was_shown() {
    let shows_and_fails = echo("a").replace("(i32.const 7))))", "(i32.const 7)) unreachable))");
    let lab = written(&[("a", shows_and_fails)]);
    lab.dda("run --all").exits(1).says("b,32");
    assert_eq!(repair(&lab, "a-2", &echo("mended")), "corrected");

    let lab = written(&[("a", wat(CRASH))]);
    lab.dda("profile").ok();
    lab.dda("run --all").exits(1);
    assert_eq!(repair(&lab, "a-2", &echo("mended")), "post-data-code");

    let lab = written(&[("a", wat(CRASH)), ("b", echo("b"))]);
    lab.dda("run --all").exits(1).says("b,32");
    assert_eq!(repair(&lab, "a-2", &echo("mended")), "post-data-code");
}

#[test]
fn code_from_one_clone_is_late_for_a_profile_in_another() {
    let lab = written(&[("a", echo("planned"))]);
    let other = lab.copied("other");
    other.dda("profile").ok();
    assert_eq!(lab.run("a.wat", echo("filtered"), "").ok().run()["label"], "locked");
    lab.dda(&format!("recover --from {}", other.work.display())).ok();
    assert_eq!(lab.json("log")["runs"][0]["label"], "post-data-code");
}

#[test]
fn the_archive_holds_only_code_that_ran() {
    let lab = written(&[("a", echo("planned"))]);
    lab.dda("run --all").ok();
    lab.run("b.wat", echo("hunch"), "--why curious").ok();
    lab.write("variants/scratch.wat", echo("scratch"));
    report(&lab);
    for (file, was) in [("variants/a.wat", "planned"), ("variants/b.wat", "hunch")] {
        lab.write(file, echo("prettier"));
        lab.dda("archive").exits(1).says(&format!("{file} was edited after")).says("undo it with");
        lab.dda("gate G9").exits(1).says("has not been run");
        lab.write(file, echo(was).replace('\n', "\r\n"));
    }
    lab.dda("archive").ok();
    let committed = lab.git(&["ls-tree", "-r", "--name-only", "HEAD", "variants"]);
    assert_eq!(committed, "variants/a.wat\nvariants/b.wat\n");
}

#[test]
fn a_crash_that_is_the_same_on_synthetic_data_is_repaired_and_not_corrected() {
    let code = |last: &str| {
        format!(
            "import dda\nrows = open('/data/orders/orders.csv').read()\n{last}\ndda.figure('n', len(rows))\n"
        )
    };
    for (crash, label) in
        [("open('/results/n.txt', 'w')", "post-data-code"), ("int(rows)", "corrected")]
    {
        let lab = Lab::planned("a");
        lab.write("variants/a.py", code(crash));
        lab.dda("lock").ok();
        lab.dda("run --all").exits(1);
        lab.write("variants/a.py", code(""));
        let mended = lab.dda("run --variant a-2 variants/a.py --supersedes a --json");
        assert_eq!(mended.run()["label"], label);
        lab.dda("verify").ok();
    }
}

#[test]
fn a_record_cannot_claim_that_a_crash_showed_nothing() {
    let shows_and_fails = echo("a").replace("(i32.const 7))))", "(i32.const 7)) unreachable))");
    let lab = written(&[("a", shows_and_fails)]);
    lab.dda("run --all").exits(1);
    let events = lab.events();
    let [mut start, mut end] = ["start", "end"]
        .map(|kind| events.iter().rfind(|event| event["kind"] == kind).unwrap().clone());
    end["alike_on_twin"] = dda_snapshot::SYNTHETIC_RULES.into();
    for event in [&mut start, &mut end] {
        let fields = event.as_object_mut().unwrap();
        fields.retain(|name, _| !["seq", "prev", "at"].contains(&name.as_str()));
        event["run"] = "0123456789ab".into();
        crate::deep::forge(&lab, event.clone(), &[]);
    }
    lab.dda("verify").exits(1).says("how it fails on synthetic data");
}

#[test]
fn the_branch_has_the_code_that_ran_and_no_other() {
    let lab = written(&[("a", echo("planned"))]);
    lab.dda("profile").ok();
    lab.write("variants/a.wat", echo("edited"));
    lab.dda("run --all").ok();
    report(&lab);
    assert!(lab.git(&["show", "HEAD:./variants/a.wat"]).contains("edited"));
    std::fs::remove_file(lab.path("variants/a.wat")).unwrap();
    lab.dda("archive").ok();
    assert_eq!(lab.git(&["ls-files", "variants/a.wat"]).trim(), "");
}
