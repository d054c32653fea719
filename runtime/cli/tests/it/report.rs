//! `report`, G8, `archive` and G9.

use crate::grid::{GAP, gap_lab};
use crate::lab::{CONFIG, Lab, SPEC, echo};

mod withheld;

const MARKDOWN: &str = "reports/answer.md";
const HTML: &str = "reports/answer.html";
pub const ANSWER: &str = "The gap is {{ a.gap }}.\n\n{{ bars a/by_arm.csv }}\n";

/// With every planned run made, and an answer written.
pub fn answered(fields: &str) -> Lab {
    let lab = gap_lab(fields);
    for step in ["lock", "profile", "run --all"] {
        lab.dda(step).ok();
    }
    lab.write("answer.md", ANSWER);
    lab
}

#[track_caller]
fn assert_holds(lab: &Lab, path: &str, words: &[&str]) {
    let text = lab.read(path);
    for words in words {
        assert!(text.contains(words), "no {words:?} in {text:.6000}");
    }
}

#[test]
fn the_loop_ends_with_a_drafted_report_and_an_archive() {
    let lab = Lab::locked("a");
    lab.dda("report").exits(1).says("G6");
    lab.run("a.wat", echo("a"), "").ok();
    lab.dda("gate G8").exits(1).says("G8: fail — there is no report yet");
    lab.dda("archive").exits(1).says("G8");
    lab.dda("verify").ok();
    assert_eq!(lab.json("status")["next"], "dda report");
    lab.dda("report")
        .ok()
        .says("wrote answer.md")
        .says("first: put answer.md in your own words")
        .says("next: dda archive");
    assert_holds(&lab, "answer.md", &["{{ a.n"]);
    lab.dda("gate G8").ok().says("G8: pass");
    lab.dda("archive").ok().says("G0: pass").says("G9: pass");
    assert_eq!(lab.git(&["status", "--short"]), "");
    lab.dda("gate G9").ok().says("it is archived");

    for refused in
        ["run --variant a variants/a.wat", "lock --amend more", "profile", "abandon --reason x"]
    {
        lab.dda(refused).exits(1).says("is archived");
    }
    let events = lab.events().len();
    std::fs::remove_dir_all(lab.path("reports")).unwrap();
    lab.dda("report").ok();
    lab.dda("archive").ok();
    lab.dda("verify").ok().says("to the same bytes");
    lab.edit("answer.md", "{{ a.n", "Now {{ a.n");
    lab.dda("report").exits(1).says("is archived");
    lab.dda("status").ok().says("move that file away").says("next: dda report");
    std::fs::remove_file(lab.path("answer.md")).unwrap();
    lab.dda("report").ok().says("put back the archived answer.md");
    lab.dda("export ../out.zip").ok();
    lab.dda("verify-chain ../out.zip").exits(2).says("dda verify FILE");
    assert_eq!(lab.events().len(), events);
}

#[test]
fn a_number_that_traces_to_no_run_is_refused_and_nothing_is_written() {
    let lab = answered("");
    for (answer, words) in [
        ("Fine.\n\nThe gap is 23.\n", "answer.md:3"),
        ("The gap is {{ a.gaps }}.\n", "gaps"),
        ("![a chart](mine.png)\n", "answer.md:1"),
    ] {
        lab.write("answer.md", answer);
        lab.dda("report").exits(1).says(words);
    }
    assert!(!lab.path("reports").exists());
    assert!(lab.events().iter().all(|event| event["kind"] != "report"));
}

#[test]
fn the_report_states_the_decision_and_all_that_was_tried() {
    let lab = answered(
        "grid: {a: {scale: [1, 2]}}\nrules: [{when: a.gap_ci_low > 21, then: Ship it}, {then: Keep the old one}]",
    );
    lab.dda("run --variant a variants/a.rs --param scale=-1 --why a-wild-guess").exits(1);
    lab.dda("run --variant a variants/a.rs --param scale=3 --why hopeful").ok();
    lab.write("answer.md", "It is {{ a.gap }}, or {{ a[scale=3].gap }}, or {{ a.typed }}.\n");
    let report = lab.json("report");
    assert_eq!(
        (&report["decision"], &report["tried"], &report["reported"]),
        (&"Keep the old one".into(), &4.into(), &2.into())
    );
    assert!(report["notes"].to_string().contains("typed"), "{report}");
    let event = lab.events().pop().unwrap();
    let same: Vec<_> = event["same_on_twin"].as_object().unwrap().values().collect();
    assert_eq!(same, [&serde_json::json!(["typed"]); 2]);

    let sha256 = lab.command("sha256sum").arg("data/orders.csv").output().unwrap().stdout;
    let sha256 = String::from_utf8_lossy(&sha256[..64]).into_owned();
    for file in [MARKDOWN, HTML] {
        let facts = [
            "Keep the old one",
            "wild",
            "failed",
            "exploratory",
            "orders: arm, total",
            "dda verify",
            &sha256,
        ];
        assert_holds(&lab, file, &facts[if file == HTML { 0..7 } else { 0..4 }]);
        assert!(
            !lab.read(file).contains("a row: 10")
                && !lab.read(file).contains("the scale is negative\n")
        );
    }
    assert_holds(&lab, HTML, &["The plan came first.", "Some results were not planned."]);
}

#[test]
fn a_correction_is_shown_with_both_figures() {
    let lab = answered("");
    lab.run("a-2.rs", GAP.replace("(b - a) * scale", "(b - a - 15.5) * scale"), "--supersedes a")
        .ok();
    lab.dda("report").ok();
    assert_holds(&lab, MARKDOWN, &["6.5", "22", "corrected", "(b - a - 15.5)"]);
    assert_holds(&lab, HTML, &["Some results were corrected."]);
}

#[test]
fn whatever_changes_after_a_report_fails_g8() {
    let lab = answered("");
    let first = lab.json("report")["report"].clone();
    assert_eq!(lab.json("report")["report"], first);

    lab.edit(HTML, "22", "42");
    lab.dda("gate G8").exits(1).says("was edited");
    lab.dda("verify").exits(1).says("the report differs in reports/answer.html");
    lab.dda("export out.zip").exits(1).says("G8");
    assert_eq!(lab.json("report")["report"], first);

    lab.write("answer.md", "Only {{ a.gap }}.\n");
    lab.dda("gate G8").exits(1).says("answer.md has changed");
    let files = lab.json("report")["files"].clone();
    let mut tracked: Vec<_> = lab.git(&["ls-files", "reports"]).lines().map(String::from).collect();
    tracked.retain(|path| !path.contains("/."));
    assert_eq!(serde_json::json!(tracked), files);
    assert_eq!(crate::lab::files_in(&lab.path("reports")).len(), tracked.len() + 1);

    lab.dda("run --variant a variants/a.rs").ok();
    lab.dda("gate G8").exits(1).says("the report is stale");
    lab.dda("verify").ok().says("the report is stale");
    lab.dda("archive").exits(1).says("stale");
    lab.dda("report").ok();
    lab.write("data/orders.csv", "arm,total\na,1\n");
    lab.dda("gate G8").ok().says("drift");
}

#[test]
fn a_clone_renders_the_report_again_from_its_own_replay() {
    let lab = answered("");
    lab.dda("report").ok();
    lab.git(&["config", "core.autocrlf", "true"]);
    let clone = lab.cloned("clone");
    clone.write("data/orders.csv", crate::lab::ORDERS);
    clone.dda("verify").ok().says("to the same bytes");
}

#[test]
fn archive_refuses_raw_data_and_secrets() {
    let lab = answered("");
    lab.dda("report").ok();
    let token = format!("sk-{}", "Ab12".repeat(10));
    for (path, text, words) in [
        ("data/orders.csv", crate::lab::ORDERS, "raw data of `orders`"),
        ("notes/copy.txt", crate::lab::ORDERS, "raw data of `orders`"),
        (".env", &format!("A=1\nKEY={token}\n"), "line 2 of .env"),
    ] {
        lab.write(path, text);
        lab.git(&["add", "--force", path]);
        lab.dda("archive").exits(1).says(words).says("git rm --cached").hides(&token);
        lab.dda("gate G9").exits(1).says("G9: fail");
        lab.git(&["rm", "--cached", path]);
    }
    lab.write("variants/fetch.py", format!("KEY = '{token}'\n"));
    lab.dda("archive").ok();
    assert!(!lab.git(&["log", "-p", "--all"]).contains(&token));
}

#[test]
fn a_secret_is_refused_before_it_could_be_frozen() {
    let token = format!("ghp_{}", "Ab12".repeat(9));
    let lab = Lab::planned("a");
    let config = lab.read(CONFIG);
    lab.write(CONFIG, format!("{config}# {token}\n"));
    lab.dda("lock").exits(1).says("line 5 of .analysis/config.yaml");
    lab.write(CONFIG, config);
    lab.edit(SPEC, "Compare", "Do compare");
    lab.dda("lock").ok();
    lab.run("a.wat", format!("{}\n;; {token}", echo("a")), "").exits(1).says("a GitHub token");
    lab.run("a.wat", echo("a"), "").ok();
}

#[test]
fn at_decide_the_draft_is_reviewed_unless_it_is_ddas_own() {
    let lab = Lab::locked_at("DECIDE");
    lab.dda("run --all").ok();
    lab.dda("report").exits(1).says("G7").says("dda review run results");
    std::fs::remove_file(lab.path("answer.md")).unwrap();
    lab.dda("review run results").ok();
    lab.dda("report").ok();
    assert_holds(&lab, HTML, &["VERIFIED", "lead", "SHA256:"]);
    lab.write("answer.md", "A triumph: {{ a.n }}.\n");
    lab.dda("report").exits(1).says("since the last change");
    lab.dda("review run results").ok();
    lab.dda("report").ok();
    lab.dda("archive").ok();
}

#[test]
fn at_publish_a_person_signs_this_very_report() {
    let lab = Lab::locked_at("PUBLISH");
    lab.run("b.wasm", wat::parse_str(echo("b")).unwrap(), "--why x")
        .exits(1)
        .says("no source to review");
    for step in ["run --all", "review run results"] {
        lab.dda(step).ok();
    }
    lab.dda("approve report").exits(1).says("no report yet");
    lab.dda("report").ok().says("dda approve report");
    lab.fails("G8", "a person has to approve the report");
    for parked in ["archive", "export ../out.zip"] {
        lab.dda(parked).exits(3).says("dda approve report");
    }
    lab.dda("approve report --no-sign").exits(1);
    lab.dda("approve report").ok().says("reports/answer.html").says("VERIFIED");
    let signed = lab.json("report")["report"].clone();
    assert_eq!(lab.json("approved report")["approvals"][0]["digest"], signed);
    lab.passes("G8");
    crate::bundle::as_a_stranger(&crate::bundle::exported(&lab, ""), "")
        .ok()
        .says("VERIFIED by lead (SHA256:")
        .says("): report");

    lab.dda("run --variant a variants/a.wat").ok();
    lab.dda("approved report").exits(1).says("stale");
    lab.dda("report").ok();
    lab.fails("G8", "the report has changed since it was approved");
}

#[test]
fn bounds_that_may_be_another_figures_are_refused() {
    let lab = Lab::locked("a");
    lab.dda("profile").ok();
    let figures =
        "SELECT sum(total) AS raw, 41 AS adjusted, 40 AS ci_low, 45 AS ci_high FROM orders";
    lab.run("a.sql", figures, "").ok();
    lab.write("answer.md", "It is {{ a.raw | interval }}.\n");
    lab.dda("report").exits(1).says("`raw_ci_low`");
    assert!(!lab.path("reports").exists());
    lab.write("answer.md", "It is {{ a.raw }}.\n");
    lab.dda("report").ok();
}
