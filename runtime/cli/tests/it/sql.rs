//! The SQL engine, through the real binary. Its queries and their expected results are in `../sql`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use serde_json::{Value, json};

use crate::lab::{CONFIG, Lab, SPEC, Said, project, spec};

mod rows;

/// Floats are added in another order than in DuckDB.
const TOLERANCE: f64 = 1e-11;
const UNPLANNED: &str = "--why test";

fn fixture(name: &str) -> String {
    fs::read_to_string(project("runtime/cli/tests/sql").join(name)).unwrap()
}

/// Locked on the tables `orders` and `customers`, with `a` planned.
fn shop() -> Lab {
    let lab = Lab::planned("a");
    let mut config = String::from("version: 1\ndata_roots:\n");
    for table in ["orders", "customers"] {
        lab.write(&format!("data/{table}.csv"), fixture(&format!("{table}.csv")));
        writeln!(config, "  {table}:\n    paths: [data/{table}.csv]").unwrap();
    }
    lab.write(CONFIG, config);
    lab.write(SPEC, spec("a").replace("[orders]", "[orders, customers]"));
    lab.dda("lock").ok();
    lab
}

fn output(lab: &Lab, variant: &str, file: &str) -> String {
    lab.dda(&format!("show {variant} {file}")).ok().stdout
}

fn files_read(said: Said) -> Vec<String> {
    serde_json::from_value(said.ok().run()["read"].clone()).unwrap()
}

fn same_cell(ours: &str, theirs: &str) -> bool {
    // We quote text that looks like a number, and write ISO timestamps and no sign on a NaN.
    let unquoted = if ours == "\"\"" { ours } else { ours.trim_matches('"') };
    if unquoted == theirs
        || ours.replacen('T', " ", 1) == theirs
        || theirs == "-nan" && ours == "nan"
    {
        return true;
    }
    let both_whole = ours.parse::<i128>().is_ok() && theirs.parse::<i128>().is_ok();
    match (ours.parse::<f64>(), theirs.parse::<f64>()) {
        (Ok(ours), Ok(theirs)) if !both_whole && theirs.is_finite() => {
            (ours - theirs).abs() <= TOLERANCE * theirs.abs()
        }
        _ => false,
    }
}

fn same_table(ours: &str, theirs: &str) -> bool {
    let same_line = |(ours, theirs): (&str, &str)| {
        ours.split(',').count() == theirs.split(',').count()
            && ours.split(',').zip(theirs.split(',')).all(|(ours, theirs)| same_cell(ours, theirs))
    };
    ours.lines().count() == theirs.lines().count()
        && ours.lines().zip(theirs.lines()).all(same_line)
}

/// Runs a file of `COPY` statements, compares each result, replays the run, and counts the results.
fn agrees(queries: &str, expected: &str) -> usize {
    let (lab, expected) = (shop(), fixture(expected));
    let expected: BTreeMap<_, _> =
        expected.split("== ").skip(1).map(|result| result.split_once('\n').unwrap()).collect();
    let run = lab.run("a.sql", fixture(queries), "").ok().run();
    assert_eq!(run["outputs"].as_object().unwrap().len(), expected.len());
    let mut differences = String::new();
    for (file, theirs) in &expected {
        let ours = output(&lab, "a", file);
        if !same_table(&ours, theirs) {
            writeln!(differences, "{file} is\n{ours}and should be\n{theirs}").unwrap();
        }
    }
    assert!(differences.is_empty(), "{differences}");
    lab.verifies(1);
    expected.len()
}

#[test]
fn an_analysts_queries_agree_with_duckdb() {
    assert!(agrees("queries.sql", "expected.txt") > 100);
}

#[test]
fn groups_joins_and_sorts_of_many_batches_agree_with_duckdb() {
    assert_eq!(agrees("large.sql", "expected_large.txt"), 17);
}

#[test]
fn tests_and_distributions_agree_with_scipy() {
    assert_eq!(agrees("statistics.sql", "expected_statistics.txt"), 10);
}

#[test]
fn mistakes_and_overflows_fail_with_their_place() {
    let (lab, mistakes) = (shop(), fixture("mistakes.txt"));
    let mistakes: Vec<_> = mistakes.trim().split("\n\n").skip(1).collect();
    for (number, mistake) in mistakes.iter().enumerate() {
        let (source, words) = mistake.split_once("\n=> ").unwrap();
        let run = lab.run(&format!("m{number}.sql"), source, UNPLANNED).exits(1).run();
        let stderr = run["stderr"].as_str().unwrap();
        assert!(stderr.starts_with("main.sql:") && stderr.contains(words), "{source}\n{stderr}");
        assert_eq!(run["stop"]["code"], 1, "{source}");
    }
    lab.verifies(mistakes.len());
}

#[test]
fn one_row_gives_figures() {
    let lab = shop();
    let source =
        "SELECT count(*), 9007199254740993 AS Big, 1 / 3 AS third, true AS yes, 0 / 0 AS nan,
        min(placed)::DATE AS since, TIMESTAMPTZ '2024-01-02 10:00:00+02' AS noon, max(arm) AS arm,
        12345678901234567890.123 AS exact, welch_t(total, arm = 'b') AS lift FROM orders";
    let run = lab.run("a.sql", source, "").ok().says("recorded as null").run();
    let expected = json!({
        "count(*)": 300, "Big": 9_007_199_254_740_993_u64, "third": 1.0 / 3.0, "yes": true,
        "nan": null, "since": "2023-12-21", "noon": "2024-01-02T08:00:00Z", "arm": "b",
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(run["figures"].get(name), Some(value), "{name}");
    }
    let [low, lift, high, p] = ["lift_ci_low", "lift", "lift_ci_high", "lift_p_value"]
        .map(|name| run["figures"][name].as_f64().unwrap());
    assert!(low < lift && lift < high && 0.0 < p && p < 1.0);
    assert!(output(&lab, "a", "figures.json").contains(r#""exact":12345678901234567890.123"#));
    assert!(output(&lab, "a", "result.csv").starts_with("count(*),Big,third,"));
}

#[test]
fn more_rows_give_a_file_and_a_preview() {
    let lab = shop();
    let said = lab.run("a.sql", "SELECT id, arm FROM orders ORDER BY id", "").ok();
    assert_eq!(said.says("result.csv: 300 rows, the first 10 shown").run()["figures"], json!({}));
    assert_eq!(output(&lab, "a", "result.csv").lines().count(), 301);
}

#[test]
fn parameters_are_values_and_never_code() {
    let source =
        "SELECT $n * 2 AS twice, $rate + 0.2 = 0.3 AS exact, NOT $flag AS off, $who AS who,
        (SELECT count(*) FROM (SELECT * FROM orders WHERE placed >= $since LIMIT $most)) AS kept";
    let params = "--param n=-3 --param rate=0.1 --param flag=true --param who=x';-- \
        --param since=2024-02-01 --param most=5";
    assert_eq!(
        shop().run("a.sql", source, &format!("{params} {UNPLANNED}")).ok().run()["figures"],
        json!({"twice": -6, "exact": true, "off": false, "who": "x';--", "kept": 5})
    );
}

#[test]
fn only_the_columns_used_are_read() {
    let lab = shop();
    let sum = "CREATE VIEW everything AS SELECT * FROM orders; SELECT sum(total) FROM everything WHERE won";
    assert_eq!(
        files_read(lab.run("a.sql", sum, "")),
        ["/tables/orders/5.total", "/tables/orders/7.won"]
    );
    assert!(files_read(lab.run("b.sql", "SELECT count(*) FROM orders", UNPLANNED)).is_empty());
}

#[test]
fn a_table_of_several_chunks_is_read_whole() {
    const ROWS: u64 = 150_000;
    let lab = Lab::planned("a");
    let mut table = String::from("id,kind,note,half\n");
    for id in 0..ROWS {
        let kind = ["", "short", "a name too long to lie inline"][id as usize % 3];
        writeln!(table, "{id},{kind},note number {id} of many,{}", id as f64 / 2.0).unwrap();
    }
    lab.write("data/orders.csv", table);
    lab.dda("lock").ok();
    let source = "SELECT sum(id) AS ids, count(kind) AS kinds, count_if(kind = 'short') AS short,
        count_if(note = 'note number ' || id || ' of many') AS notes, median(half) AS middle
        FROM orders";
    assert_eq!(
        lab.run("a.sql", source, "").ok().run()["figures"],
        json!({
            "ids": ROWS * (ROWS - 1) / 2, "kinds": 100_000, "short": 50_000, "notes": ROWS,
            "middle": 37_499.75,
        })
    );
}

#[test]
fn a_step_reads_an_earlier_steps_results_with_their_types() {
    let lab = shop();
    let first = "COPY (
          SELECT * FROM (VALUES (1, '12', DATE '2024-01-31', 1e0), (2, '', NULL, NULL), (3, NULL, NULL, 0.5e0),
            (4, 'a,\"b\"', NULL, NULL)) AS t(Id, code, day, x)
        ) TO 'kept.csv';
        SELECT count(*) AS n, 1 / 3 AS third FROM orders";
    lab.run("a.sql", first, "").ok();
    let second = "SELECT sum(id) AS ids, count(code) AS codes, min(code) || '|' || max(code) AS ends,
        max(day) + 1 AS next, sum(x) AS x, (SELECT n FROM a) AS n, (SELECT third FROM a.figures) AS third
        FROM a.kept";
    let figures: Value =
        lab.run("b.sql", second, &format!("--needs a {UNPLANNED}")).ok().run()["figures"].clone();
    assert_eq!(
        figures,
        json!({
            "ids": 10, "codes": 3, "ends": "|a,\"b\"", "next": "2024-02-01", "x": 1.5, "n": 300,
            "third": 1.0 / 3.0,
        })
    );
    lab.verifies(2);
}

#[test]
fn a_step_keeps_the_digits_that_a_float_would_lose() {
    let lab = shop();
    lab.run("a.sql", "SELECT 12345678901234567.89 AS owed UNION ALL SELECT 0.1", "").ok();
    let second = "SELECT sum(owed)::VARCHAR AS owed FROM a";
    let run = lab.run("b.sql", second, &format!("--needs a {UNPLANNED}")).ok().run();
    assert_eq!(run["figures"]["owed"], "12345678901234567.99");
}

#[test]
fn a_step_reads_intervals_as_intervals() {
    let lab = shop();
    lab.run("a.sql", "SELECT INTERVAL (h) HOUR * 1.0 + INTERVAL (h // 9 * h) DAY AS gap FROM (VALUES (2), (9), (10)) v(h)", "").ok();
    let run = lab.run("b.sql", "SELECT max(gap) AS most FROM a", &format!("--needs a {UNPLANNED}"));
    assert_eq!(run.ok().run()["figures"]["most"], "10 days 10:00:00");
}

#[test]
fn a_decimal_keeps_its_digits_beside_a_sum() {
    let source = "SELECT coalesce(sum(1.0) FILTER (WHERE false), 1.25) AS kept,
        (SELECT median(x) FROM (VALUES (1.25), (1.30)) v(x)) AS middle";
    let run = shop().run("a.sql", source, "").ok().run();
    assert_eq!(run["figures"], json!({"kept": 1.25, "middle": 1.275}));
}

#[test]
fn a_view_sees_a_table_that_is_replaced() {
    let source = "CREATE TABLE t AS SELECT 1 AS x; CREATE VIEW v AS SELECT x FROM t;
        CREATE OR REPLACE TABLE t AS SELECT 2 AS x; SELECT x FROM v";
    assert_eq!(shop().run("a.sql", source, "").ok().run()["figures"], json!({"x": 2}));
}
