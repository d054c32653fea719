//! `needs` and `--supersedes`.

use serde_json::Value;

use crate::lab::{Lab, SPEC, echo};

const CLEAN: &str = r#"fn main() {
    dda_guest::output("sum.txt", dda_guest::table("orders").summary("total").sum().to_string());
}"#;
const REPORT: &str = r#"fn main() {
    assert!(std::fs::write("/in/clean/sum.txt", "").is_err());
    dda_guest::figure("sum", std::fs::read_to_string("/in/clean/sum.txt").unwrap());
}"#;

fn two_steps() -> Lab {
    let lab = Lab::planned("report");
    lab.edit(SPEC, "exposure: none", "exposure: none\nneeds: {report: [clean]}");
    lab.write("variants/clean.rs", CLEAN);
    lab.write("variants/report.rs", REPORT);
    lab.dda("lock").ok();
    lab
}

fn outline(said: &Value) -> Vec<String> {
    let runs = said["runs"].as_array().unwrap().iter();
    runs.map(|run| {
        format!("{} {} {}", run["variant"], run["label"], run["figures"]["sum"]).replace('"', "")
    })
    .collect()
}

#[test]
fn a_later_step_sees_the_earlier_ones_output_and_inherits_its_label() {
    let lab = two_steps();
    assert_ne!(lab.json("rehearse variants/report.rs")["figures"]["sum"], "42");
    lab.dda("run --variant report variants/report.rs").exits(1).says("needs the output of `clean`");
    assert_eq!(outline(&lab.json("run --all")), ["clean locked null", "report locked 42"]);

    lab.edit("variants/clean.rs", "sum()", "mean()");
    let correction = "dda run --variant clean-2 variants/clean.rs --supersedes clean --why REASON";
    lab.dda("run --all").ok().says("has not been run").says(correction);
    assert_eq!(lab.json("status")["next"], correction);
    lab.dda(&correction["dda".len()..]).ok().says("corrected, in place of clean");
    assert_eq!(outline(&lab.json("run --all")), ["report corrected 21"]);
    assert_eq!(outline(&lab.json("log"))[..2], ["clean locked null", "report locked 42"]);

    let first = lab.json("log")["runs"][1]["run"].as_str().unwrap().to_owned();
    lab.write("answer.md", format!("It was {{{{ {first}.sum }}}}, and is {{{{ report.sum }}}}.\n"));
    lab.dda("report").ok();
    let report = lab.read("reports/answer.md");
    for words in ["was 42 (superseded), and is 21 (corrected)", "| sum | 42 | **21** |"] {
        assert!(report.contains(words), "{report}");
    }
    let traces = report.split_once("Where each number comes from").unwrap().1;
    assert!(
        traces.contains(CLEAN) && traces.contains(&CLEAN.replace("sum()", "mean()")),
        "{traces}"
    );
    lab.dda("show clean").ok().says("`dda show clean-2` has the run that counts");

    // A clone has no outputs, so it has to make each step's input itself.
    let mut clone = lab.cloned("reviewer");
    clone.cache = lab.cache.clone();
    clone.write("data/orders.csv", crate::lab::ORDERS);
    clone.verifies(4);
    clone.dda("recover").ok();
    assert_eq!(clone.dda("show clean-2 sum.txt").ok().stdout, "21");
}

#[test]
fn an_input_outside_the_plan_makes_a_run_exploratory() {
    let lab = Lab::locked("a, b");
    lab.write("variants/b.wat", echo("b"));
    lab.run("a.wat", echo("a"), "").ok();
    lab.run("b.wat", echo("b"), "--needs a").exits(1).says("--needs a --why REASON");
    assert_eq!(
        lab.run("b.wat", echo("b"), "--needs a --why test").ok().run()["label"],
        "exploratory"
    );
    assert_eq!(lab.json("status")["next"], "dda run --all");
}

#[test]
fn only_a_frozen_planned_variant_can_be_superseded() {
    let lab = Lab::locked("a, b");
    lab.run("fix.wat", echo("fix"), "--supersedes a").exits(1).says("nothing to supersede");
    lab.run("a.wat", echo("a"), "").ok();
    lab.run("x.wat", echo("x"), "--why test").ok();
    lab.run("fix.wat", echo("fix"), "--supersedes x").exits(1).says("nothing to supersede");
    lab.run("b.wat", echo("b"), "--supersedes a").exits(1).says("has a role in the plan already");

    assert_eq!(lab.run("fix.wat", echo("fix"), "--supersedes a").ok().run()["label"], "corrected");
    assert_eq!(lab.run("fix.wat", echo("fix"), "").ok().run()["supersedes"], "a");
    assert_eq!(
        lab.run("fix.wat", echo("fix"), "--param k=1 --why test").ok().run()["label"],
        "exploratory"
    );
    assert_eq!(
        lab.run("refix.wat", echo("refix"), "--supersedes fix").ok().run()["supersedes"],
        "a"
    );
    lab.run("fix.wat", echo("fix"), "").ok();
    lab.dda("status").ok().says("a (corrected by refix, completed)");
}

#[test]
fn a_plan_that_needs_itself_is_refused() {
    let lab = Lab::planned("a");
    lab.edit(SPEC, "exposure: none", "exposure: none\nneeds: {a: [b], b: [a]}");
    lab.dda("lock").exits(2).says("comes to need itself");
}

#[test]
fn the_reviewer_and_the_approver_of_a_plan_are_shown_a_step_that_is_only_needed() {
    let lab = Lab::staffed("DECIDE");
    lab.specify("needs: {a: [clean]}");
    lab.write("variants/clean.rs", CLEAN);
    lab.dda("approve plan").ok().says("clean before a");
    lab.dda("review run teardown").ok();
    assert!(lab.sent_to("first").contains("summary(\"total\").sum()"));
}
