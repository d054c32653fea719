//! Text that is lined up with spaces.

use crate::harness::{assert_has, csv, load_all, load_path, refusal};
use crate::synthetic::synthetic_of;

fn aligned(text: &str) -> Vec<String> {
    load_all(&[("t.txt", text.as_bytes())], "")
        .unwrap_or_else(|error| panic!("{text}{error}"))
        .dump()
}

#[test]
fn it_reads_like_the_csv() {
    let clean = csv("city,body mass,when\nNew York,1200,2024-01-02 10:00:00\nSan Jose,,2024-01-03 11:00:00\nLos Osos,7,2024-01-04 12:00:00\n", "").dump();
    let rows = "New York       1200  2024-01-02 10:00:00\nSan Jose             2024-01-03 11:00:00\nLos Osos          7  2024-01-04 12:00:00\n";
    for (above, below) in [
        ("city      body mass  when\n", ""),
        ("    city  body mass                 when\n", ""),
        (
            "Cities by their size\n\ncity      body mass  when\n--------  ---------  ----\n",
            "\nSource: a census of sorts\n",
        ),
    ] {
        let text = [above, rows, below].concat();
        assert_eq!(aligned(&text), clean, "{text}");
        assert_eq!(aligned(&text.replace('\n', "\r\n")), clean, "{text}");
    }
}

#[test]
fn one_space_may_part_columns_of_numbers() {
    let expected = ["x integer: 1|10|3", "y float: 2.5|510|7"];
    assert_eq!(aligned("x y\n1 2.5\n10 510\n3 7\n"), expected);
    assert_eq!(aligned(" x   y\n 1 2.5\n10 510\n 3   7\n"), expected);
    assert_eq!(
        aligned("    x\n1 510\n2 620\n3 730\n"),
        ["column_1 integer: 1|2|3", "x integer: 510|620|730"]
    );
}

#[test]
fn a_column_of_text_and_a_padded_csv_stay_what_they_are() {
    assert_eq!(aligned("full name\nJohn Smith\nMary Jones\nAnne  Brown\n").len(), 1);
    assert_eq!(aligned("room number\nRoom 12\nRoom 13\nRoom 14\n").len(), 1);
    assert_eq!(aligned("a,    b\n1,    2\n10,   3\n"), ["a integer: 1|10", "b integer: 2|3"]);
}

#[test]
fn a_late_line_that_is_out_of_line_is_refused() {
    let text = format!("a    b\n{}123456\n1    2\n", "1    2\n".repeat(6000));
    assert_has(&refusal(load_all(&[("t.txt", text.as_bytes())], "")), &["line 6002"]);
}

#[test]
fn its_synthetic_file_is_aligned_too() {
    let real =
        load_all(&[("t.dat", b"n   x\n1   2.5\n2   3.5\n")], r#""format":"aligned""#).unwrap();
    let synthetic = synthetic_of(real.schema(), "t.txt", "{}");
    assert_eq!(
        load_path(&synthetic.root.path().join("data/t/t.txt"), "").unwrap().dump(),
        synthetic.dump()
    );
}
