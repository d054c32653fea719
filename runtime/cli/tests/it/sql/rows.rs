//! A row of a source is an output, and a summary gives figures.

use serde_json::json;

use super::{UNPLANNED, output, shop};
use crate::lab::Lab;

const ADVICE: &str = "hands on a row of the data";

fn gives_figures(lab: &Lab, id: &str, source: &str, more: &str) -> bool {
    let said = lab.run(&format!("{id}.sql"), source, &format!("{UNPLANNED} {more}")).ok();
    assert_eq!(output(lab, id, "result.csv").lines().count(), 2, "{source}");
    let has_figures = said.run()["figures"] != json!({});
    assert_ne!(has_figures, format!("{}{}", said.stdout, said.stderr).contains(ADVICE), "{source}");
    has_figures
}

#[test]
fn a_query_that_hands_on_a_row_gives_no_figures() {
    let lab = shop();
    let rows = [
        "SELECT * FROM orders LIMIT 1",
        "SELECT total * 2 AS twice, 1 AS one FROM orders WHERE id = 7",
        "CREATE VIEW v AS SELECT * FROM orders; WITH c AS (SELECT * FROM v) SELECT total FROM c ORDER BY id DESC LIMIT 1",
        "CREATE TABLE t AS SELECT total FROM orders WHERE id = 7; SELECT * FROM t",
        "WITH drawn AS (SELECT total, random() AS r FROM orders) SELECT total FROM drawn ORDER BY r LIMIT 1",
        "SELECT total, n FROM orders, (SELECT count(*) AS n FROM customers) LIMIT 1",
        "SELECT total - avg(total) OVER () AS gap FROM orders LIMIT 1",
        "SELECT lead(total) OVER (ORDER BY id) AS next FROM orders LIMIT 1",
        "SELECT id, total FROM orders GROUP BY ALL LIMIT 1",
        "SELECT DISTINCT total FROM orders WHERE id = 7",
        "SELECT (SELECT total FROM orders WHERE id = 7) AS total, 1 AS one",
        "SELECT (SELECT o.total) AS total FROM orders o LIMIT 1",
        "SELECT x FROM orders o, LATERAL (SELECT o.total AS x) LIMIT 1",
        "SELECT 0 AS x WHERE false UNION ALL SELECT total FROM orders WHERE id = 7",
        "WITH RECURSIVE r(a, b) AS (SELECT 0, id FROM orders WHERE id = 7 UNION SELECT b, b FROM r) SELECT a FROM r WHERE a > 0",
    ];
    for (number, source) in rows.iter().enumerate() {
        assert!(!gives_figures(&lab, &format!("r{number}"), source, ""), "{source}");
    }
    assert_eq!(lab.dda("rehearse r0 --json").ok().says(ADVICE).json()["figures"], json!({}));
    lab.verifies(rows.len());
}

#[test]
fn a_summary_gives_figures_however_it_is_picked() {
    let lab = shop();
    let summaries = [
        "SELECT arm, avg(total) AS mean FROM orders GROUP BY arm ORDER BY mean DESC LIMIT 1",
        "SELECT arm FROM orders GROUP BY arm ORDER BY count(*) LIMIT 1",
        "CREATE TABLE t AS SELECT arm, count(*) AS n FROM orders GROUP BY arm; SELECT n FROM t WHERE arm = 'b'",
        "SELECT a.n - b.n AS gap FROM (SELECT count(*) AS n FROM orders) a, (SELECT count(*) AS n FROM customers) b",
        "SELECT DISTINCT avg(total) OVER () AS mean FROM orders",
        "SELECT sum(total) / (SELECT total FROM orders WHERE id = 7) AS ratio FROM orders",
        "SELECT (SELECT count(*) FROM orders) AS n, EXISTS (SELECT * FROM orders) AS has",
        "SELECT x FROM (VALUES (1), (2)) v(x), range(3) LIMIT 1",
        "SELECT count(*) AS n FROM customers EXCEPT SELECT -id FROM orders",
    ];
    for (number, source) in summaries.iter().enumerate() {
        assert!(gives_figures(&lab, &format!("s{number}"), source, ""), "{source}");
    }
}

#[test]
fn a_step_passes_on_which_of_its_results_are_rows() {
    let lab = shop();
    let step = "COPY orders TO 'kept.csv';
        COPY (SELECT arm, count(*) AS n FROM orders GROUP BY arm) TO 'by_arm.csv';
        SELECT total FROM orders LIMIT 1";
    lab.run("a.sql", step, "").ok();
    let tables = [("a.kept", false), ("a", false), ("a.figures", false), ("a.by_arm", true)];
    for (number, (table, is_summary)) in tables.into_iter().enumerate() {
        let source = format!("SELECT * FROM {table} LIMIT 1");
        assert_eq!(gives_figures(&lab, &format!("b{number}"), &source, "--needs a"), is_summary);
    }
    lab.verifies(5);
}
