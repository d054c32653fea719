//! Grids, `diff`, and the table of what was tried.

use serde_json::{Value, json};

use crate::lab::{Lab, SPEC, echo, wat};

pub const GAP: &str = include_str!("../guests/gap.rs");

/// Ready to lock, with `a` written and `fields` added to the spec.
pub fn gap_lab(fields: &str) -> Lab {
    let lab = Lab::planned("a");
    let expect = "expect: {orders: {arm: {levels: [a, b], nulls: false}, total: {nulls: false}}}";
    lab.edit(
        SPEC,
        "prior_exposure: none\n",
        &format!("prior_exposure: none\n{expect}\n{fields}\n"),
    );
    lab.write("variants/a.rs", GAP);
    lab
}

fn gridded(grid: &str) -> Lab {
    let lab = Lab::planned("a");
    lab.edit(SPEC, "prior_exposure: none\n", &format!("prior_exposure: none\ngrid: {grid}\n"));
    lab.write("variants/a.wat", echo("a"));
    lab
}

fn column(runs: &Value, key: &str) -> Vec<Value> {
    runs.as_array().unwrap().iter().map(|run| run.pointer(key).unwrap().clone()).collect()
}

#[test]
fn every_cell_is_run_from_one_module_and_locked() {
    let lab = gap_lab("grid: {a: {scale: [1, 0.5], shift: [0, -30, 3]}}");
    lab.dda("lock").ok();
    lab.dda("profile").ok().says("next: dda run --all");
    let runs = lab.json("run --variant a variants/a.rs")["runs"].clone();
    // The totals are 10 and 32.
    assert_eq!(json!(column(&runs, "/figures/gap")), json!([22.0, -8.0, 25.0, 11.0, -19.0, 14.0]));
    assert_eq!(column(&runs, "/label"), ["locked"; 6]);
    assert_eq!(column(&runs, "/module"), vec![runs[0]["module"].clone(); 6]);
    assert_eq!(lab.json("status")["tried"], 6);
    assert_eq!(lab.json("show a")["figures"]["gap"], 22.0);
    lab.verifies(7);

    let curve = &lab.json("log")["curves"][0];
    assert_eq!(
        json!(column(&curve["cells"], "/estimate")),
        json!([-19.0, -8.0, 11.0, 14.0, 22.0, 25.0])
    );
    assert_eq!(
        curve["cells"][4],
        json!({"run": runs[0]["run"], "params": {"scale": 1, "shift": 0}, "estimate": 22.0, "interval": [20.0, 24.0], "primary": true})
    );
    lab.dda("log").ok().says("scale=1 shift=0 (primary)").says("-21 to -17");

    let diff = lab.json(&format!("diff a {}", runs[3]["run"].as_str().unwrap()));
    assert_eq!(
        (&diff["params"], &diff["figures"]["gap"]),
        (&json!({"scale": [1, 0.5]}), &json!([22.0, 11.0]))
    );
    assert_eq!((&diff["code"], &diff["run"]), (&json!({}), &json!({})));
}

#[test]
fn a_value_off_the_grid_is_exploratory() {
    let lab = gridded("{a: {days: [7, 14], country: [NO, SE]}}");
    lab.dda("lock").ok();
    let cell = lab.dda("run --variant a variants/a.wat --param days=14.0 --json").ok().run();
    assert_eq!(
        (&cell["params"], &cell["label"]),
        (&json!({"country": "NO", "days": 14}), &json!("locked"))
    );
    for off in ["days=8", "other=1"] {
        lab.dda(&format!("run --variant a variants/a.wat --param {off}"))
            .exits(1)
            .says("exploratory");
    }
    lab.dda("gate G6").exits(1);
    assert_eq!(lab.json("grid")["runs"].as_array().unwrap().len(), 3);
    assert_eq!(lab.json("grid a")["runs"], json!([]));
    lab.dda("gate G6").ok();
}

#[test]
fn cells_that_an_amendment_adds_after_a_look_say_so() {
    let lab = gridded("{a: {days: [7]}}");
    lab.dda("lock").ok();
    lab.dda("run --all").ok();
    lab.edit(SPEC, "[7]", "[14, 7]");
    lab.dda("lock --amend longer").ok();
    let runs = lab.json("run --all")["runs"].clone();
    assert_eq!(
        (column(&runs, "/params/days"), column(&runs, "/label")),
        (vec![json!(14)], vec![json!("post-data-locked")])
    );
    assert_eq!(lab.json("log")["runs"][0]["label"], "locked");
}

#[test]
fn a_correction_takes_over_the_whole_grid() {
    let lab = gridded("{a: {days: [7, 14, 21]}}");
    lab.write("variants/a.wat", wat("unreachable"));
    lab.dda("lock").ok();
    lab.dda("run --all")
        .exits(1)
        .says("3 failed")
        .says("--variant a-2 variants/a.wat --supersedes a");
    let runs = lab.run("a-2.wat", echo("b"), "--supersedes a").ok().json()["runs"].clone();
    assert_eq!(column(&runs, "/label"), ["locked"; 3]);
    lab.dda("diff a a-2").ok().says("failed").says("| -(module (memory");
    assert_eq!(lab.json("status")["tried"], 6);
}

#[test]
fn a_large_grid_is_journaled_ahead_in_batches() {
    let values: Vec<_> = (0..15).collect();
    let lab = gridded(&format!("{{a: {{x: {values:?}, y: {values:?}}}}}"));
    lab.dda("lock").ok();
    lab.dda("run --all").ok().says("a, 225 cells: 225 completed, locked");
    let mut started = Vec::new();
    for event in lab.events() {
        match event["kind"].as_str().unwrap() {
            "start" => started.push(event["run"].clone()),
            "end" => assert!(started.contains(&event["run"])),
            _ => {}
        }
    }
    assert_eq!(lab.json("status")["tried"], 225);
    lab.verifies(225);
}

#[test]
fn a_bad_grid_or_rule_is_named() {
    let many: Vec<_> = (0..101).collect();
    for (fields, words) in [
        ("grid: {b: {x: [1]}}", "`b` is not planned"),
        ("grid: {a: {x: []}}", "`x` needs a list"),
        ("grid: {a: {x: [[1]]}}", "`x` needs a list"),
        ("grid: {a: {x: [1, 1.0]}}", "twice"),
        (&format!("grid: {{a: {{x: {many:?}, y: {many:?}}}}}"), "over 10,000 cells"),
        ("rules: [{then: A}, {when: n > 0, then: B}]", "only the last"),
        ("rules: [{when: b.n > 0, then: B}]", "`b` is not a planned variant"),
        ("rules: [{when: n is high, then: B}]", "not a condition"),
    ] {
        gap_lab(fields).dda("lock").exits(2).says(words);
    }
    let lab = Lab::with_a_run();
    lab.dda("grid").exits(2).says("has no `grid`");
}

#[test]
fn a_rehearsal_takes_the_primary_cell_and_tries_the_rules() {
    let lab = gap_lab(
        "grid: {a: {scale: [0, 1], shift: [5]}}\nrules: [{when: a.ci_low > 0, then: Ship}]",
    );
    let rehearsed = lab.json("rehearse variants/a.rs");
    assert_eq!(rehearsed["figures"]["gap"], 5.0);
    assert!(rehearsed["notes"].to_string().contains("`a.ci_low`, which this does not record"));
    lab.edit("variants/a.rs", r#"("typed", 4217)"#, r#"("ci_low", f64::NAN)"#);
    lab.dda("rehearse variants/a.rs").ok().says("`a.ci_low`, which is null here");
}

#[test]
fn a_grid_is_drawn_of_the_figure_that_has_an_interval() {
    let lab = gap_lab("grid: {a: {scale: [1, 2]}}");
    lab.edit(
        "variants/a.rs",
        r#"figure("gap", gap);"#,
        r#"figure("rows", 2); figure("gap", gap);"#,
    );
    lab.dda("lock").ok();
    lab.dda("run --all").ok().says("42 to 46");
    assert_eq!(lab.json("log")["curves"][0]["figure"], "gap");
}
