//! No stray cell, and no column of lists or versions, moves a number's decimal point.

use dda_guest::Rng;

use crate::harness::{Mounted, assert_has, csv, load_all, refusal};

/// The columns `a` and `x`, each as `cell|cell`.
fn text_of(delimiter: char, a: &str, x: &str) -> String {
    let rows = a.split('|').zip(x.split('|'));
    rows.fold(format!("a{delimiter}x\n"), |text, (a, x)| {
        format!("{text}\"{a}\"{delimiter}\"{x}\"\n")
    })
}

fn load(delimiter: char, a: &str, x: &str, options: &str) -> dda_core::Result<Mounted> {
    load_all(&[("t.csv", text_of(delimiter, a, x).as_bytes())], options)
}

#[test]
fn a_list_among_codes_is_text_and_rescales_nothing() {
    for delimiter in [',', '\t', '|'] {
        for options in ["", r#""types":{"x":"float"}"#, r#""types":{"a":"text"}"#] {
            let table = load(delimiter, "3|1,3|1", "2.750|1.125|4.500", options).unwrap();
            assert_eq!(table.dump(), ["a text: 3|1,3|1", "x float: 2.75|1.125|4.5"]);
        }
    }
    let declared = load(',', "3|1,3|1", "2.750|1.125|4.500", r#""types":{"a":"float"}"#);
    assert_eq!(declared.unwrap().dump(), ["a float: 3|1.3|1", "x float: 2.75|1.125|4.5"]);
}

#[test]
fn the_whole_table_can_show_the_mark() {
    for (delimiter, a, x, read) in [
        (';', "1.234,50|7,25", "1.200|3.400", "integer: 1200|3400"),
        (';', "5,25|7,5", "1.200|350", "integer: 1200|350"),
        (',', "1.234,50|7,25", "1.200|3.400", "integer: 1200|3400"),
        (',', "5.25|7.5", "1,200|3,400", "integer: 1200|3400"),
        ('\t', "5.25|7.5", "1,200|350", "integer: 1200|350"),
        (';', "5.25|7.5", "1.200|3.400", "float: 1.2|3.4"),
        (';', "1|2", "1,200|3,400", "float: 1.2|3.4"),
        (';', "1|2.4", "1,200|3,400", "float: 1.2|3.4"),
        (';', "1|2|3", "1.200|3.400|0.950", "float: 1.2|3.4|0.95"),
        (';', "1|2|3", "1.200|12,5|7,25", "float: 1200|12.5|7.25"),
        (',', "1|2|3", "1,200|3,400|1,234,567", "integer: 1200|3400|1234567"),
        ('\t', "1|2|3|4|5", "5|2,5|7|3,5|9", "float: 5|2.5|7|3.5|9"),
        // A stray among a column's own cells.
        (',', "1|2|3", "1.200|3.400|2,4", "text: 1.200|3.400|2,4"),
        (';', "1|2|3", "1,200|3,400|2.4", "text: 1,200|3,400|2.4"),
        (';', "1.234,5|2,5|3,5", "1.200|3.400|2.4", "text: 1.200|3.400|2.4"),
    ] {
        assert_eq!(load(delimiter, a, x, "").unwrap().column("x"), read, "{delimiter} {a} {x}");
    }
}

#[test]
fn an_open_scale_is_refused_until_decimal_settles_it() {
    for (delimiter, a, x, mark) in [
        (';', "1|2", "2.750|1.125", "."),
        (';', "1|2,4", "2.750|1.125", "."),
        (';', "1,3|2,4", "2.750|1.125", "."),
        (',', "1,3|2,4", "2.750|1.125", "."),
        ('\t', "1,200|3,400", "2.750|1.125", "."),
        (';', "1.3|2.4", "2,750|1,125", ","),
    ] {
        let message = refusal(load(delimiter, a, x, ""));
        assert_has(&message, &["line 2, column `x`", "`decimal`"]);
        assert!(!message.contains("750"), "{message}");
        let settled = load(delimiter, a, x, &format!(r#""decimal":"{mark}""#));
        assert_eq!(settled.unwrap().column("x"), "float: 2.75|1.125");
    }
    for (delimiter, a) in [('\t', "1,3|2,4|1,2|3,4|1,4"), (';', "1,3|2,4|1|2|3")] {
        let message = refusal(load(delimiter, a, "2.750|120|7|35|1.125", ""));
        assert_has(&message, &["line 2, column `x`", "`decimal`"]);
    }
}

#[test]
fn changing_one_cell_changes_no_other_number() {
    let mut rng = Rng::from_seed(5);
    for _ in 0..400 {
        let (delimiter, mark) = ([',', ';', '\t'][rng.below(3)], [".", ","][rng.below(2)]);
        let mut columns = [0, 1].map(|_| {
            let places = [0, 1, 2, 3, 3][rng.below(5)];
            let cell = |_| format!("{:.places$}", 1.0 + rng.below(90_000) as f64 / 1000.0);
            Vec::from_iter((0..6).map(cell).map(|cell| cell.replace('.', mark)))
        });
        let read = |[a, x]: &[Vec<String>; 2]| {
            let table = load(delimiter, &a.join("|"), &x.join("|"), r#""skip_footer":0"#).ok()?;
            (!table.column("x").starts_with("text")).then(|| table.values("x").split_off(1))
        };
        let before = read(&columns);
        columns[rng.below(2)][0] = ["2,4", "2.4", "0,125", "0.125", "7"][rng.below(5)].into();
        if let Some((before, after)) = before.zip(read(&columns)) {
            assert_eq!(before, after, "{delimiter} {columns:?}");
        }
    }
}

#[test]
fn one_date_among_many_does_not_settle_the_order() {
    let months: String =
        (0..24).map(|at| format!("{}/1/{}\n", at % 12 + 1, 2020 + at / 12)).collect();
    let table = csv(format!("month\n{months}13/1/2022\n"), "").notes("`date_format`");
    assert!(table.column("month").starts_with("text"));
}
