//! `dda init --example`, which is also the one analysis in all three languages.

use std::fs;

use crate::lab::{Lab, SPEC, project};

/// The example in `language`, up to its report.
pub fn reported(language: &str) -> Lab {
    let lab = Lab::new();
    lab.dda(&format!("init --example={language}")).ok().hides("first:");
    for step in ["lock", "profile", "run --all", "report"] {
        lab.dda(step).ok();
    }
    lab
}

/// Adds a run of `variants/adjusted.rs`.
pub fn adjust(lab: &Lab) {
    lab.run("adjusted.rs", fs::read(project("variants/adjusted.rs")).unwrap(), "--why test").ok();
}

fn gives_the_reference_result(language: &str, file: &str) {
    let lab = reported(language);
    lab.dda(&format!("rehearse variants/{file}")).ok();
    // From statsmodels, run natively.
    let run = lab.json("show baseline");
    for (name, expected) in [
        ("lift", 0.08192035243172888),
        ("lift_ci_low", 0.04521052803103303),
        ("lift_ci_high", 0.11852899258982266),
        ("lift_p_value", 1.2027171014474041e-05),
    ] {
        let found = run["figures"][name].as_f64().unwrap();
        assert!((found / expected - 1.0).abs() < 1e-12, "{name}: {run}");
    }
    lab.git(&["check-ignore", "data/visits.csv"]);
    assert!(lab.read("reports/answer.html").contains("26.8% (24.1% to 29.7%)"));

    // One more cell, counted from the file.
    let visits = lab.read("data/visits.csv");
    let rate = |arm| {
        let rows = visits.lines().map(|line| line.split(',').collect::<Vec<_>>());
        let kept: Vec<_> = rows
            .filter(|row| row[1] >= "2026-03-09" && row[2] == arm && row[3] != "phone")
            .collect();
        kept.iter().filter(|row| row[4] == "true").count() as f64 / kept.len() as f64
    };
    let (log, cell) =
        (lab.json("log"), serde_json::json!({"from": "2026-03-09", "without": "phone"}));
    let run = log["runs"].as_array().unwrap().iter().find(|run| run["params"] == cell).unwrap();
    assert!((run["figures"]["lift"].as_f64().unwrap() - (rate("new") - rate("old"))).abs() < 1e-12);
    lab.verifies(1 + 9);
}

#[test]
fn in_rust() {
    gives_the_reference_result("rust", "baseline.rs");
}

#[test]
fn in_sql() {
    gives_the_reference_result("sql", "baseline.sql");
}

#[test]
fn in_python() {
    gives_the_reference_result("python", "baseline.py");
}

#[test]
fn without_an_engine_it_is_in_rust_and_says_what_is_lacking() {
    let mut lab = Lab::new();
    lab.cache = lab.outside("cache");
    lab.dda("init --example a").ok().says("baseline.rs").hides("first:");
    lab.dda("init --example=sql b").ok().says("dda engine install sql");

    // A compiler whose only target is the host.
    lab.write("bin/rustc", "#!/bin/sh\necho /\n");
    assert!(lab.command("chmod").args(["+x", "bin/rustc"]).status().unwrap().success());
    lab.env.push(("PATH", lab.path("bin").display().to_string()));
    lab.dda("init --example c")
        .ok()
        .says("first: rustc has no")
        .says("rustup target add wasm32-wasip1");
}

#[test]
fn it_overwrites_nothing() {
    let lab = Lab::planned("a");
    let spec = lab.read(SPEC);
    lab.dda("init --example").exits(1).says("would overwrite");
    assert!(lab.read(SPEC) == spec && !lab.path("answer.md").exists());
}
