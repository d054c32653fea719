//! What a workbook's cells, formats and sheets mean.

use dda_core::Result;
use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet};

use crate::harness::{Mounted, assert_has, frozen, load_all, load_path, refusal};
use crate::synthetic::synthetic_of;

fn load(mut book: Workbook, options: &str) -> Result<Mounted> {
    load_all(&[("t.xlsx", &book.save_to_buffer().unwrap())], options)
}

/// A column `x`, whose cells `fill` writes from row 1 on.
fn column(options: &str, fill: impl Fn(&mut Worksheet)) -> Result<Mounted> {
    let mut book = Workbook::new();
    fill(book.add_worksheet().write(0, 0, "x").unwrap());
    load(book, options)
}

fn formatted(cells: &[(f64, &str)], options: &str) -> Result<Mounted> {
    column(options, |sheet| {
        for (&(value, code), row) in cells.iter().zip(1..) {
            sheet.write_with_format(row, 0, value, &Format::new().set_num_format(code)).unwrap();
        }
    })
}

#[test]
fn a_formula_that_was_never_calculated_is_refused() {
    let formulas = |cells: [(&str, &str); 3], options| {
        column(options, |sheet| {
            for ((formula, result), row) in cells.into_iter().zip(1..) {
                sheet.write(row, 0, Formula::new(formula).set_result(result)).unwrap();
            }
        })
    };
    let message = refusal(load_path(&frozen("formulas.xlsx"), ""));
    assert_has(&message, &["cell B2", "never calculated", "open the workbook", "save"]);
    let given = [("=B2*2", "0"), ("=B3*2", "6"), ("=B4*2", "0")];
    assert_has(&refusal(formulas(given, "")), &["cell A2"]);
    let footer = [("=B2*2", "4"), ("=B3*2", "6"), ("=SUM(A2:A3)", "0")];
    assert_has(&refusal(formulas(footer, "")), &["cell A4"]);
    assert_eq!(formulas(footer, r#""skip_footer":1"#).unwrap().column("x"), "integer: 4|6");
}

#[test]
fn the_only_sheet_with_a_table_is_read() {
    assert_eq!(load_path(&frozen("cover.xlsx"), "").unwrap().column("mm"), "integer: 61|48");
    let book = |hidden: bool| {
        let mut book = Workbook::new();
        book.add_worksheet();
        book.add_worksheet()
            .set_name("Scores")
            .unwrap()
            .write(0, 0, "n")
            .unwrap()
            .write_column(1, 0, [4, 5])
            .unwrap();
        let codes = book.add_worksheet().set_name("Codes").unwrap().set_hidden(hidden);
        codes.write_row_matrix(0, 0, [["code", "label"], ["a", "first"]]).unwrap();
        book
    };
    assert_has(&refusal(load(book(false), "")), &["`sheet` to one of: Scores, Codes"]);
    for (hidden, options) in [(true, ""), (false, r#""sheet":"scores""#)] {
        assert_eq!(load(book(hidden), options).unwrap().dump(), ["n integer: 4|5"]);
    }
}

#[test]
fn text_that_numbers_would_merge_stays_text() {
    for (cells, read) in [
        (r#""1.1"|"1.10"|"1.2""#, "text: 1.1|1.10|1.2"),
        (r#""1.9"|"1.10""#, "text: 1.9|1.10"),
        (r#"1.1|"1.10""#, "text: 1.1|1.10"),
        (r#""1"|"1.0""#, "text: 1|1.0"),
        (r#""1e3"|"1000""#, "text: 1e3|1000"),
        (r#""+1"|"1""#, "text: +1|1"),
        (r#""12.50"|"7.25"|"12.50""#, "float: 12.5|7.25|12.5"),
        (r#""1.0"|"2.25""#, "float: 1|2.25"),
        (r#"7.5|"12.50"|"7.5""#, "float: 7.5|12.5|7.5"),
        (r#""$5"|5"#, "integer: 5|5"),
    ] {
        let lines: String = cells.split('|').map(|cell| format!("{{\"x\":{cell}}}\n")).collect();
        assert_eq!(load_all(&[("t.jsonl", lines.as_bytes())], "").unwrap().column("x"), read);
        let fill = |sheet: &mut Worksheet| {
            for (cell, row) in cells.split('|').zip(1..) {
                match cell.parse::<f64>() {
                    Ok(number) => sheet.write(row, 0, number).unwrap(),
                    Err(_) => sheet.write(row, 0, cell.trim_matches('"')).unwrap(),
                };
            }
        };
        assert_eq!(column("", fill).unwrap().column("x"), read);
        assert!(column(r#""types":{"x":"float"}"#, fill).unwrap().column("x").starts_with("float"));
    }
}

#[test]
fn letters_after_digits_in_a_format_are_a_unit() {
    for code in [
        "#,##0.00 EUR",
        "0.0 m",
        "0 days",
        "0 ms",
        "USD #,##0",
        "0.00 kg;[Red]-0.00 kg",
        "General h",
        "# ?/? yd",
    ] {
        let table = formatted(&[(1234.5, code), (0.25, code), (-3.0, code)], "").unwrap();
        assert_eq!(table.column("x"), "float: 1234.5|0.25|-3", "{code}");
    }
}

#[test]
fn dates_times_and_durations_go_by_their_format() {
    for (cells, read) in [
        (
            &[(45_000.0, "d mmm yyyy"), (45_001.0, "yyyy-mm-dd 00:00")][..],
            "date: 2023-03-15|2023-03-16",
        ),
        (
            &[(45_000.5, "hh:mm:ss.000"), (45_000.75, "mm:ss.0")],
            "timestamp: 2023-03-15T12:00:00|2023-03-15T18:00:00",
        ),
        (&[(0.5, "h:mm AM/PM"), (0.75, "hh:mm:ss")], "text: 12:00:00|18:00:00"),
        (&[(1.5, "[h]:mm"), (0.0625, "h:mm"), (-0.5, "[mm]:ss")], "float: 129600|5400|-43200"),
        (&[(1.5, "h:mm"), (0.25, "h:mm")], "float: 129600|21600"),
        (&[(90.5 / 86_400.0, "mm:ss.0")], "float: 90.5"),
        (&[(45_000.0, "yyyy-mm-dd"), (1.7e9, "yyyy-mm-dd")], "text: 2023-03-15|1700000000"),
    ] {
        assert_eq!(formatted(cells, "").unwrap().column("x"), read);
    }
    let mixed = [(1.5, "[h]:mm"), (2.0, "0")];
    assert_eq!(formatted(&mixed, r#""header":true"#).unwrap().column("x"), "text: 36:00:00|2");
    let declared = formatted(&mixed, r#""header":true,"types":{"x":"float"}"#);
    assert_has(&refusal(declared), &["without a unit"]);
}

#[test]
fn openpyxls_cells_read_as_they_were_given_and_so_does_their_synthetic_data() {
    let table = load_path(&frozen("cells.xlsx"), "")
        .unwrap()
        .notes("`shift` holds durations, read as seconds");
    assert_eq!(
        table.dump(),
        [
            "clause text: 3.1|3.10",
            "fee float: 1500.75|12.5",
            "shift float: 129600|90.5",
            "founded date: 1850-06-01|1999-02-03"
        ]
    );
    let synthetic = synthetic_of(table.schema(), "t.xlsx", "{}");
    assert_eq!(
        load_path(&synthetic.root.path().join("data/t/t.xlsx"), "").unwrap().dump(),
        synthetic.dump()
    );
}
