//! The guest's filters and groups, against plain loops over the same rows.

use std::collections::BTreeMap;

use dda_guest::{Date, Decimal, Rng, Value, col};

use crate::harness::{Mounted, csv};

struct Row {
    user: i64,
    arm: Option<&'static str>,
    cents: Option<i64>,
    day: Date,
}

/// Enough rows for three chunks.
fn orders() -> (Vec<Row>, Mounted) {
    let mut rng = Rng::from_seed(5);
    let rows: Vec<_> = (0..140_000)
        .map(|row| Row {
            user: (rng.below(300) as i64 - 100) * 30_011,
            arm: [Some("b"), Some(if row < 70_000 { "a" } else { "c" }), None][rng.below(3)],
            cents: Some(rng.below(10_000) as i64).filter(|cents| cents % 9 > 0),
            day: Date(19_000 + rng.below(30) as i64),
        })
        .collect();
    let lines = rows.iter().map(|Row { user, arm, cents, day }| {
        let total =
            cents.map(|cents| Decimal::new(cents.into(), 2).to_string()).unwrap_or_default();
        format!("{user},{},{total},{total},{day}\n", arm.unwrap_or_default())
    });
    let table = csv(
        format!("user,arm,total,exact,day\n{}", lines.collect::<String>()),
        r#""types":{"exact":"decimal"}"#,
    );
    (rows, table)
}

#[test]
fn a_condition_on_a_null_holds_neither_way() {
    type Expected<'a> = &'a dyn Fn(&Row) -> bool;
    let (rows, mounted) = orders();
    let cases: [(_, Expected); 7] = [
        (col("TOTAL").gt(50), &|row| row.cents > Some(5000)),
        (!col("exact").gt(50.1), &|row| row.cents.is_some_and(|cents| cents <= 5010)),
        (col("arm").ne("b"), &|row| row.arm.is_some_and(|arm| arm != "b")),
        (col("arm").is_null().or(col("user").lt(0.5)), &|row| row.arm.is_none() || row.user <= 0),
        (!col("arm").is_in(["a", "c"]).and(col("total").ge(1)), &|row| {
            row.arm == Some("b") || row.cents.is_some_and(|cents| cents < 100)
        }),
        (col("day").ge("2022-01-20"), &|row| row.day.0 >= 19_012),
        (col("day").is(|day: Date| day.weekday() == 7), &|row| row.day.0 % 7 == 3),
    ];
    for (condition, holds) in cases {
        let expected: Vec<_> = rows
            .iter()
            .filter(|row| holds(row))
            .map(|row| (row.user, row.arm.map(String::from)))
            .collect();
        let table = mounted.table().filter(condition);
        assert!(table.rows(["user", "arm"]).collect::<Vec<(i64, Option<String>)>>() == expected);
        assert_eq!(table.count(), expected.len() as u64);
    }
}

#[test]
fn groups_are_sorted_and_complete() {
    let (rows, mounted) = orders();
    let mut expected = BTreeMap::<_, (u64, Vec<i64>)>::new();
    for row in &rows {
        let (count, cents) = expected.entry((row.user, row.arm.is_none(), row.arm)).or_default();
        *count += 1;
        cents.extend(row.cents);
    }
    let grouped = mounted.table().group_by("user").and("arm");
    let (counts, summaries, totals) =
        (grouped.count(), grouped.summary("total"), grouped.total("exact"));
    assert_eq!(counts.len(), expected.len());
    for ((key, count), ((user, _, arm), (rows, cents))) in counts.iter().zip(expected) {
        assert_eq!((key.values(), *count), (&[Value::from(user), arm.into()][..], rows));
        let sum = Decimal::new(cents.iter().sum::<i64>().into(), 2);
        assert_eq!((totals[(user, arm)], summaries[key].count()), (sum, cents.len() as u64));
        assert!((summaries[key].sum() - sum.to_f64()).abs() < 1e-8);
    }
    assert_eq!(
        mounted.table().drop_nulls(["total"]).group_by("arm").numbers("total")["c"].len(),
        rows.iter().filter(|row| row.arm == Some("c") && row.cents.is_some()).count()
    );
}

#[test]
fn a_mistake_panics_with_its_remedy() {
    let mounted = csv("arm,x\na,1\nb,\n", "");
    let mistakes: [(fn(dda_guest::Table), _); 5] = [
        (|table| drop(table.numbers("x")), "drop_nulls([\"x\"])"),
        (|table| drop(table.numbers("y")), "its columns are: arm, x"),
        (|table| drop(table.column::<i64>("arm")), "is of type text"),
        (|table| drop(table.filter(col("x").eq("1"))), "cannot be compared"),
        (|table| assert_eq!(table.group_by("arm").count()["c"], 0), "only `a`, `b`"),
    ];
    for (mistake, words) in mistakes {
        let panic = std::panic::catch_unwind(|| mistake(mounted.table())).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains(words), "{words}");
    }
}
