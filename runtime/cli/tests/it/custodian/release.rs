//! The custodian's review, and its caps.

use super::{Held, SECRET};
use crate::lab::Said;

fn flags(shown: &Said) -> Vec<String> {
    let (runs, mut flags) = (shown.json()["runs"].take(), Vec::new());
    for flag in runs.as_array().unwrap().iter().flat_map(|run| run["flags"].as_array().unwrap()) {
        flags.push(["kind", "output", "text"].map(|key| flag[key].as_str().unwrap()).join(": "));
    }
    flags
}

#[test]
fn a_run_waits_counts_once_and_is_picked_up() {
    let held = Held::planned("review");
    held.specify("grid: {a: {unused: [1, 2]}}");
    held.lab.dda("meta orders --levels arm").exits(1).says("does not list the labels");
    held.set("labels: {orders: [arm]}");
    held.lab.dda("meta orders --levels arm").ok();
    for step in ["go", "go", "run --all", "run a"] {
        held.lab.dda(step).exits(3).says("awaits the custodian's release");
    }
    held.lab.dda("log").says("awaiting release");
    assert_eq!((held.waiting().len(), &held.lab.json("status")["tried"]), (2, &2.into()));

    held.release("approve").exits(1).says("no run that has been shown");
    held.release("show").ok().says("| SELECT avg(total)").says("as in run").says("\"n\":60");
    held.lab.run("late.sql", "SELECT count(arm) AS n FROM orders", "--why x").exits(3);
    held.release("approve").ok();
    assert_eq!(held.waiting()[0]["title"], "late");
    held.lab.dda("go").ok().says("3 tried");
    assert!(held.lab.read("reports/answer.md").contains("A person there approved each result"));
}

#[test]
fn a_refusal_carries_its_reason_and_is_final() {
    let held = Held::planned("review");
    held.lab.dda("go").exits(3);
    let id = held.waiting()[0]["run"].as_str().unwrap().to_owned();
    held.release(&format!("refuse {id} --reason too-detailed")).ok();
    held.release(&format!("approve {id}")).exits(1).says("final");
    for _ in 0..2 {
        held.lab.dda("go").exits(1).says("the custodian refused it: too-detailed");
    }
    assert!(held.waiting().is_empty());
    held.lab
        .run("b.sql", "SELECT count(arm) AS n FROM orders", "--supersedes a --why less")
        .exits(3);
    held.approve_all();
    held.lab.dda("go").ok().says("2 tried");
    assert!(held.lab.read("reports/answer.md").contains("too-detailed"));
    held.reader().dda("verify it.zip --trust key.pub").ok();
}

#[test]
fn the_rows_of_a_step_are_kept_back_and_still_feed_the_next() {
    let held = Held::planned("review");
    held.specify("needs: {a: [clean]}");
    held.lab.write("variants/clean.sql", "SELECT email, arm, total FROM orders");
    held.lab.edit("variants/a.sql", "FROM orders", "FROM clean");
    held.lab.dda("go").exits(3);
    let next = held.release("show --json").ok().json()["next"].as_str().unwrap().to_owned();
    assert!(next.contains("--without=result.csv") && next.contains("--without=stdout"), "{next}");
    held.release(&format!(
        "approve {} --without figures.json",
        held.waiting()[0]["run"].as_str().unwrap()
    ))
    .exits(2);
    held.vault.dda(next.trim_start_matches("dda")).ok();
    held.lab.dda("go").exits(3);
    held.approve_all();
    held.lab.dda("go").ok();
    held.lab.dda("show clean result.csv").ok().says("The custodian kept this back");
    held.has_kept(SECRET);
    held.has_kept("example.com,");

    held.reader().dda("verify it.zip --data orders=orders.csv").ok().says("replayed 2 runs");
    held.lab.write("answer.md", "{{ table clean/result.csv }}");
    held.lab.dda("report").exits(1);
}

#[test]
fn what_could_tell_of_a_person_is_flagged() {
    let held = Held::planned("review");
    held.lab.dda("lock").ok();
    let flagged = |name: &str, query: &str| {
        held.lab.run(&format!("{name}.sql"), query, "--why x").exits(3);
        let found = flags(&held.release("show --json").ok());
        held.release("approve").ok();
        found.into_iter().filter(|it| !it.contains("stdout")).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(
        flagged("plain", "SELECT count(*) AS n, avg(total) AS mean FROM orders WHERE arm = 'a'"),
        ""
    );
    for (name, query, flag) in [
        (
            "few",
            "SELECT region, count(*) AS n FROM orders GROUP BY 1",
            "small count: result.csv: n is 3",
        ),
        (
            "hidden",
            "SELECT avg(total) AS mean FROM orders WHERE region = 'isle'",
            "in a group by region, which has only 3 rows",
        ),
        (
            "rich",
            "SELECT arm, sum(total) AS paid FROM orders GROUP BY 1",
            "dominated cell: result.csv: paid is",
        ),
        ("close", "SELECT count(*) AS people FROM orders WHERE arm = 'a'", ""),
        (
            "closer",
            "SELECT count(*) AS people FROM orders WHERE arm = 'a' AND total > 101",
            "people is 29, which is 1 from the 30 of run",
        ),
        (
            "most",
            "SELECT count(*) AS folk FROM orders WHERE email <> 'p7@example.com'",
            "folk is 59, which is 1 from the 60",
        ),
        ("first", "SELECT count(*) AS folk, region FROM orders GROUP BY ALL", "folk is 3"),
        (
            "alone",
            "SELECT sum(total) AS paid FROM orders WHERE email = 'p7@example.com'",
            "the total of 1 row",
        ),
        (
            "round",
            "SELECT round(avg(total) + 0.01, 1) AS mean FROM orders WHERE arm = 'b'",
            "dominated cell",
        ),
        ("all", "SELECT total * 2 AS twice FROM orders", "size of the data: result.csv"),
        ("one", "SELECT email, total FROM orders LIMIT 2", "rows of the data: result.csv"),
    ] {
        let found = flagged(name, query);
        assert!(found.contains(flag), "{name}: {found}");
    }
    held.lab.run("printed.py", "print('on the isle:', 3)", "--why x").exits(3);
    held.release("show").ok().says("small count in stdout");
    held.release("approve").ok();
    held.lab
        .run(
            "top.sql",
            "SELECT arg_max(email, total) AS who, max(total) AS paid FROM orders",
            "--why x",
        )
        .exits(3);
    held.release("show").ok().says("its figures show rows of the data");
    held.release("refuse --reason rows").ok();
    held.set("flags: {small_count: 3}");
    assert!(
        !flagged("again", "SELECT region, count(*) AS n FROM orders GROUP BY 1")
            .contains("small count")
    );
}

#[test]
fn a_test_is_reviewed_too_and_so_is_why_it_failed() {
    let held = Held::planned("review");
    held.specify("shuffle: {source: orders, column: arm, figure: gap, draws: 19, by: region}");
    held.lab.dda("go").exits(3);
    held.approve_all();
    held.lab.dda("go").exits(3).hides("several values");
    held.approve_all();
    held.lab.dda("test").exits(1).says("several values");
}

#[test]
fn each_analyst_has_caps_and_loses_nothing_by_them() {
    let held = Held::planned("all");
    held.specify("grid: {a: {unused: [1, 2, 3]}}");
    held.lab.dda("lock").ok();
    held.set("caps: {runs_a_day: 2}");
    held.lab.dda("run --all").exits(3);
    held.lab.dda("run --all").exits(1).says("2 runs a day, and 1 more");
    held.vault.edit("vault.yaml", "runs_a_day: 2", "seconds_a_day: 0.000001");
    held.lab.dda("run --all").exits(1).says("time for the day");
    held.vault.edit("vault.yaml", "seconds_a_day: 0.000001", "requests_an_hour: 4");
    held.lab.dda("run --all").exits(1).says("4 requests in the last hour");
    held.vault.edit("vault.yaml", "requests_an_hour: 4", "");
    held.lab.dda("go").ok().says("3 tried");
    assert_eq!(held.lab.json("log")["runs"].as_array().unwrap().len(), 3);
}

#[test]
fn a_run_on_data_that_is_no_longer_offered_is_refused_and_holds_up_no_other() {
    let (held, other) = (Held::planned("review"), crate::lab::Lab::new());
    held.lab.dda("go").exits(3);
    held.vault.edit("vault.yaml", "{paths:", "{pii_columns: [email], paths:");
    held.plan(&other, "team-b");
    other.dda("go").exits(3);
    held.release("show").ok().says("refused, for team-a").says("waiting, for team-b");
    held.release("approve").ok();
    other.dda("go").ok();
    held.lab.dda("go").exits(1).says("lock --amend");
}

#[test]
fn what_left_with_no_review_is_never_said_to_be_approved() {
    let held = Held::planned("review");
    held.lab.dda("lock").ok();
    held.lab.dda("run a").exits(3);
    held.vault.edit("vault.yaml", "release: review", "release: all");
    // The reply is lost.

    held.lab.write(
        "lose.sh",
        format!(
            "'{}' serve --config '{}' --analyst team-a > /dev/null",
            env!("CARGO_BIN_EXE_dda"),
            held.vault.path("vault.yaml").display()
        ),
    );
    Said::from(held.lab.dda_command("run a").env("DDA_CUSTODIAN", "sh lose.sh").output().unwrap())
        .exits(2);
    held.vault.edit("vault.yaml", "release: all", "release: review");
    held.lab.dda("go").ok();
    assert!(held.lab.read("reports/answer.md").contains("with no review"));
}
