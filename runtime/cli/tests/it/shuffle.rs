//! `dda test`: that its p-values are right, that every try sees the shuffle, and its record.

mod files;
mod record;

use serde_json::{Value, json};

use crate::lab::{Lab, SPEC, Said, project, test_python};

/// The last row was not assigned, and its outcome would swamp the rest.
const ORDERS: &str = "site,team,arm,total\nn,1,a,31\nn,1,a,44\nn,2,b,52\nn,2,b,70\nn,3,a,38\nn,3,a,58\n\
    s,4,b,41\ns,4,b,66\ns,5,a,22\ns,5,a,47\ns,6,b,39\ns,6,b,95\ns,7,,900\n";
const GAP: &str =
    "SELECT avg(total) FILTER (arm = 'b') - avg(total) FILTER (arm = 'a') AS gap FROM orders";
const CAPPED: &str = "SELECT avg(least(total, $cap)) FILTER (arm = 'b') - avg(least(total, $cap)) FILTER (arm = 'a') AS gap FROM orders";
const SHUFFLE: &str = "shuffle: {source: orders, column: arm, figure: gap, draws: 39}";

/// Ready to lock. The first of `files` is the primary variant, and the only one that is listed.
pub fn planned(fields: &str, files: &[(&str, &str)]) -> Lab {
    let lab = Lab::planned(files[0].0.split('.').next().unwrap());
    lab.write("data/orders.csv", ORDERS);
    lab.edit(SPEC, "prior_exposure:", &format!("{fields}\nprior_exposure:"));
    files.iter().for_each(|(name, code)| lab.write(&format!("variants/{name}"), code));
    lab
}

fn ran(lab: Lab) -> Lab {
    lab.dda("lock").ok();
    lab.dda("run --all").ok();
    lab
}

pub fn tested() -> Lab {
    let lab = ran(planned(SHUFFLE, &[("a.sql", GAP)]));
    lab.dda("test").ok();
    lab
}

fn of_cells(found: &Value, key: &str) -> Vec<f64> {
    found["cells"].as_array().unwrap().iter().map(|cell| cell[key].as_f64().unwrap()).collect()
}

#[test]
fn it_gives_what_scipy_and_a_list_of_every_assignment_give() {
    let Some(python) = test_python() else { return };
    let lab = planned("", &[("a.sql", GAP)]);
    let exact = lab.command(&python).arg(project("runtime/cli/tests/shuffles.py")).output();
    for (design, exact) in Said::from(exact.unwrap()).ok().json().as_object().unwrap() {
        let shuffle = SHUFFLE.replace("39", &format!("1999{design}"));
        let lab = ran(planned(
            &format!("{shuffle}\ngrid: {{a: {{cap: [1000, 60, 45]}}}}"),
            &[("a.sql", CAPPED)],
        ));
        let found = lab.json("test");
        let ours = [
            of_cells(&found, "p"),
            of_cells(&found, "adjusted_p"),
            vec![found["joint_p"].as_f64().unwrap()],
        ];
        let theirs = [&exact["p"], &exact["adjusted"], &json!([exact["joint"]])]
            .map(|it| it.as_array().unwrap().clone());
        for (ours, theirs) in ours.concat().iter().zip(theirs.concat()) {
            let exact_p = theirs.as_f64().unwrap();
            let error = 3.5 * (exact_p * (1.0 - exact_p) / 1999.0).sqrt() + 0.001;
            assert!((ours - exact_p).abs() < error, "{design}: {found} against {exact}");
        }
        assert_eq!((&found["draws"], &found["primary_p"]), (&json!(1999), &found["cells"][0]["p"]));
        assert_eq!(
            (&found["cells"][1]["variant"], &found["cells"][1]["params"]),
            (&json!("a"), &json!({"cap": 60}))
        );
    }
}

#[test]
fn every_language_and_every_step_sees_the_same_shuffles() {
    let lab = ran(planned(
        &format!("{SHUFFLE}\nneeds: {{a: [clean]}}"),
        &[
            ("a.sql", &GAP.replace("FROM orders", "FROM clean")),
            ("clean.sql", "SELECT arm, total FROM orders"),
        ],
    ));
    let rust = "fn main() { let by = dda_guest::table(\"orders\").drop_nulls([\"arm\"]).group_by(\"arm\").summary(\"total\");\n\
        dda_guest::figure(\"gap\", by[\"b\"].mean() - by[\"a\"].mean()) }";
    let python = "import dda\nby = dda.table('orders').groupby('arm').total.mean()\ndda.figure('gap', by.b - by.a)";
    for (file, code) in [("b.sql", GAP), ("c.rs", rust), ("d.py", python)] {
        lab.run(file, code, "--why another").ok();
    }
    let found = lab.json("test");
    let (p, adjusted) = (of_cells(&found, "p"), of_cells(&found, "adjusted_p"));
    assert!(p[0] < 0.3 && p == [p[0]; 4] && adjusted == p, "{found}");
    lab.dda("verify").ok().says("made 1 shuffle test again");
}

#[test]
fn failed_draws_count_against_it_and_tries_that_it_cannot_cover_are_named() {
    let lab = ran(planned(SHUFFLE, &[("a.sql", GAP)]));
    // It has a number only where the highest total is in arm b, as it really is.
    let fragile = format!("{GAP} HAVING max(total) FILTER (arm = 'b') = 95");
    lab.run("fragile.sql", fragile, "--why x").ok();
    lab.run("crash.sql", "SELECT max(arm::INTEGER) AS gap FROM orders", "--why x").exits(1);
    lab.run("fixed.sql", "SELECT avg(total) AS gap FROM orders", "--why x").ok();
    lab.run("other.sql", "SELECT count(arm) AS n FROM orders", "--why x").ok();
    let found = lab.json("test");
    let (failed, p) = (of_cells(&found, "failed")[1], of_cells(&found, "p"));
    assert!(failed > 8.0 && p[1] >= (failed + 1.0) / 40.0 && p[2..] == [1.0, 1.0], "{found}");
    lab.dda("report").ok();
    let report = lab.read("reports/answer.md");
    for words in [
        "gave no number. Each counts against",
        "No shuffle changed gap of fixed",
        "on this data: other.",
    ] {
        assert!(report.contains(words), "{words} in {report}");
    }
    lab.dda("verify").ok();
}

#[test]
fn a_plan_that_cannot_be_tested_is_refused_with_its_cause() {
    for (from, to, cause) in [
        ("source: orders", "source: visits", "not among the `sources`"),
        ("column: arm", "column: army", "`army`, which is no column"),
        ("39", "39, by: teams", "`teams`, which is no column"),
        ("39", "39, within: arm", "cannot be in `within`"),
        ("39", "5", "from 19 to 99,999"),
        ("39", "39, strata: site", "strata"),
        ("gap", "gap_p_value", "is no estimate"),
    ] {
        let said = planned(&SHUFFLE.replace(from, to), &[("a.sql", GAP)]).dda("lock").says(cause);
        assert_ne!(said.code, Some(0));
    }
    for (from, to, cause) in [
        ("39", "39, by: site", "has several values"),
        ("39", "39, within: team", "one value in each stratum"),
        ("39", "39, by: team, within: total", "several strata"),
        ("gap", "lift", "has recorded no such number"),
        ("column: arm", "column: team", "never reads `team`"),
        (SHUFFLE, "", "plans no shuffle test"),
    ] {
        let lab = ran(planned(&SHUFFLE.replace(from, to), &[("a.sql", GAP)]));
        lab.dda("test").exits(1).says(cause);
        assert!(!lab.kinds().contains(&"test".into()));
    }
}

/// statsmodels' `multipletests(method="holm")` gives 0.05, 0.08, 0.09, 1 and 1 for these.
#[test]
fn holm_allows_for_the_failed_and_the_unreported_and_spares_the_primary() {
    let code = "SELECT count(total) AS n, $p AS n_p_value FROM orders";
    let lab = ran(planned("grid: {a: {p: [0.02, 0.01, 0.03, 0.6]}}", &[("a.sql", code)]));
    lab.run("crash.sql", "SELECT max(arm::INTEGER) FROM orders", "--why x").exits(1);
    lab.dda("run a --param p=0.01").ok();
    lab.write(
        "answer.md",
        "It is {{ a.n }}, {{ a[p=0.01].n_p_value | p }} and {{ a[p=0.03].n_p_value }}.",
    );
    lab.dda("report").ok();
    let report = lab.read("reports/answer.md");
    for row in [
        "`a[p=0.02].n_p_value` | 0.020 | 5 | 0.080 (the planned primary, which needs no adjusting) |",
        "`a[p=0.01].n_p_value` | 0.010 | 5 | 0.050 |",
        "`a[p=0.03].n_p_value` | 0.030 | 5 | 0.090 |",
    ] {
        assert!(report.contains(row), "{row} in {report}");
    }

    let alone = ran(planned("", &[("a.sql", &code.replace("$p", "0.02"))]));
    alone.dda("report").ok();
    assert!(!alone.read("reports/answer.md").contains("Holm"));
}

#[test]
fn in_the_example_a_tempting_result_does_not_survive() {
    let lab = Lab::new();
    lab.dda("init --example=luck").ok();
    let gone = lab.json("go");
    let best =
        gone["cells"].as_array().unwrap().iter().find(|it| {
            it["params"] == json!({"cap": 1000000, "period": "week", "segment": "phone"})
        });
    let [p, adjusted] = ["p", "adjusted_p"].map(|key| best.unwrap()[key].as_f64().unwrap());
    assert!(p < 0.05 && adjusted > 0.15, "{gone}");
    let report = lab.read("reports/answer.md");
    assert!(
        report.contains("**Do not send it") && report.contains("chance alone assigned"),
        "{report}"
    );
}

#[test]
fn tries_near_a_lucky_cell_and_replaced_code_do_not_bend_the_curve() {
    let lab =
        ran(planned(&format!("{SHUFFLE}\ngrid: {{a: {{cap: [1000, 60]}}}}"), &[("a.sql", CAPPED)]));
    let joint = lab.json("test")["joint_p"].clone();
    for cap in 40..44 {
        lab.dda(&format!("run a --param cap={cap} --why near")).ok();
    }
    lab.run(
        "b.sql",
        CAPPED.replace("SELECT ", "SELECT -(").replace(" AS gap", ") AS gap"),
        "--supersedes a --why sign",
    )
    .ok();
    let found = lab.json("test");
    assert_eq!((&found["joint_p"], of_cells(&found, "p").len()), (&joint, 8));
}

#[test]
fn a_primary_that_the_shuffle_misses_has_no_p_value() {
    let lab = planned(&SHUFFLE.replace("gap", "Gap"), &[("a.sql", GAP)]);
    lab.dda("go").exits(1).says("which this code does not record");
    assert!(!lab.kinds().contains(&"lock".into()));

    let rules = "rules: [{when: shuffle_p < 0.05, then: Ship}, {then: No effect}]";
    let lab = planned(
        &format!("{SHUFFLE}\n{rules}"),
        &[("a.sql", "SELECT count(arm) AS gap FROM orders")],
    );
    lab.dda("go").exits(1).says("so it has no p-value");
    lab.dda("report").ok().hides("No effect");
    let report = lab.read("reports/answer.md");
    assert!(
        report.contains("missed the primary result") && !report.contains("held against luck"),
        "{report}"
    );
}
