use dda_snapshot::{Format, Schema};
use rust_xlsxwriter::{Formula, Workbook};

use crate::harness::{assert_has, csv, load_all, load_path, refusal};
use crate::synthetic::samples;
use crate::synthetic::synthetic_of;

#[test]
fn json_lines_may_differ_in_their_keys() {
    let text = "{\"A\": 1, \"t\": \"NaN \\\" NaN\"}\r\n\n{\"a\": NaN, \"big\": 9007199254740993, \"at\": \"2021-04-03\"}\n{\"a\": \"2.5\", \"t\": [1, {}]}\n";
    let table =
        load_all(&[("t.jsonl", text.as_bytes())], "").unwrap().notes("JSON text").notes("quotes");
    assert_eq!(
        table.dump(),
        [
            "a float: 1|null|2.5",
            "t text: NaN \" NaN|null|[1, {}]",
            "big integer: null|9007199254740993|null",
            "at date: null|2021-04-03|null"
        ]
    );
    for (text, words) in
        [("{}\n\"secret\"\n", "line 2 is not one JSON object"), ("{\"a\":1,\"A\":2}", "twice")]
    {
        let message = refusal(load_all(&[("t.ndjson", text.as_bytes())], ""));
        assert!(message.contains(words) && !message.contains("secret"), "{message}");
    }
}

#[test]
fn pythons_bare_infinity_is_a_number_and_needs_no_note() {
    let text = b"{\"x\": Infinity}\n{\"x\": -Infinity}\n{\"x\": 1}\n";
    let table = load_all(&[("t.jsonl", text)], "").unwrap();
    assert_eq!(table.table().numbers("x"), [f64::INFINITY, f64::NEG_INFINITY, 1.0]);
    assert_eq!(table.schema().notes, [""; 0]);
}

#[test]
fn files_of_one_shape_make_one_table() {
    let table = load_all(
        &[("1.csv", b"a,b\n1,x\n"), ("2.tsv", b"B\tA\ny\t2.5\n"), ("3.csv", b"a,b\n")],
        "",
    );
    assert_eq!(table.unwrap().dump(), ["a float: 1|2.5", "b text: x|y"]);
    assert_has(
        &refusal(load_all(&[("1.csv", b"a,b\n1,2\n"), ("2.csv", b"a,c\n1,2\n")], "")),
        &["1.csv has the column `b`"],
    );
    assert_has(
        &refusal(load_all(&[("1.csv", b"a\n1\n"), ("2.jsonl", b"{}")], "")),
        &["different formats"],
    );
}

#[test]
fn a_key_that_would_choose_no_rows_is_refused() {
    let parquet = samples().into_iter().find(|(name, _)| *name == "t.parquet").unwrap();
    for (file, option, words) in [
        (("t.csv", &b"a\n1\n2\n"[..]), r#""range":"A1:A2""#, "`range` does not apply to csv"),
        (("t.jsonl", b"{\"a\":1}"), r#""sheet":"2""#, "`sheet` does not apply to jsonl"),
        ((parquet.0, &parquet.1), r#""skip_rows":1"#, "`skip_rows` does not apply to parquet"),
        ((parquet.0, &parquet.1), r#""skip_footer":1"#, "take `skip_footer` out"),
    ] {
        assert_has(&refusal(load_all(&[file], option)), &[words]);
    }
}

#[test]
fn a_broken_gzip_file_is_named_as_one() {
    let (name, whole) = samples().into_iter().find(|(name, _)| *name == "t.csv.gz").unwrap();
    for bytes in [&whole[..whole.len() / 2], &whole[..whole.len() - 1], b"a,b\n1,2\n3,4\n"] {
        assert_has(&refusal(load_all(&[(name, bytes)], "")), &["not a whole gzip file"]);
    }
}

#[test]
fn an_encoding_may_be_spelled_as_in_python() {
    // Each is `"a\né".encode(name)`.
    for (name, bytes) in [
        ("latin-1", &b"a\n\xe9"[..]),
        ("utf-8-sig", b"\xef\xbb\xbfa\n\xc3\xa9"),
        ("utf_16_le", b"a\0\n\0\xe9\0"),
    ] {
        let table = load_all(&[("t.csv", bytes)], &format!(r#""encoding":"{name}""#));
        assert_eq!(table.unwrap().dump(), ["a text: é"], "{name}");
    }
}

#[test]
fn a_sep_line_is_among_the_notes() {
    let table = load_all(&[("t.csv", b"sep=;\na;b\n1;2\n")], "").unwrap();
    assert_eq!(table.schema().notes, ["skipped 1 line that named the delimiter with `sep=`"]);
}

#[test]
fn other_files_have_no_table() {
    assert!(load_all(&[("model.bin", b"\0\xff")], "").unwrap().source.table.is_none());
    assert!(load_all(&[("t.csv", b"\"")], r#""format":"raw""#).unwrap().source.table.is_none());
    assert_has(&refusal(load_all(&[("t.bin", b"a")], r#""pii_columns":["a"]"#)), &["pseudonyms"]);
}

#[test]
fn a_sheet_keeps_late_text_and_gives_the_results_of_formulas() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["n", "late", "twice"]).unwrap();
    for row in 1..=2001 {
        sheet.write(row, 0, row).unwrap();
        sheet
            .write(
                row,
                2,
                Formula::new(format!("=A{}*2", row + 1)).set_result((row * 2).to_string()),
            )
            .unwrap();
    }
    sheet.write(2001, 1, "here").unwrap();
    let table = load_all(&[("t.xlsx", &workbook.save_to_buffer().unwrap())], "").unwrap();
    assert_eq!(table.column("late"), format!("text: {}here", "null|".repeat(2000)));
    assert_eq!(table.table().total("twice").to_string(), (2001 * 2002).to_string());
}

#[test]
fn parquet_columns_that_are_read_at_once_do_not_mix() {
    let names: Vec<_> = (0..200).map(|column| format!("c{column}")).collect();
    let schema =
        csv(format!("{}\n{}\n", names.join(","), ["0.5"; 200].join(",")), "").schema().clone();
    let synthetic = synthetic_of(&Schema { format: Format::Parquet, ..schema }, "t.parquet", "{}");
    for _ in 0..5 {
        let read = load_path(&synthetic.root.path().join("data/t/t.parquet"), "").unwrap();
        assert!(
            read.source.table.unwrap().chunks == synthetic.source.table.as_ref().unwrap().chunks
        );
    }
}
