use std::fs;

use calamine::{Data, Reader, Xlsx};
use dda_snapshot::{Expectation, Format, Schema, synthesize};

use crate::harness::{Memory, Mounted, csv, load_all, load_path};

const EVERY_TYPE: &str =
    "id,x,cost,ok,arm,day,at\n1,0.5,1.25,true,q,2021-04-03,2021-04-03 10:00:00\n";
const DECIMAL: &str = r#""types":{"cost":"decimal"}"#;

pub fn synthetic_of(schema: &Schema, name: &str, expect: &str) -> Mounted {
    let (chunks, expect): (_, Expectation) =
        (Memory::default(), serde_json::from_str(expect).unwrap());
    Mounted::new(
        synthesize("t", &[name.into()], Some(schema), (&expect, 500), &chunks).unwrap(),
        &chunks,
    )
}

/// A small synthetic file of each format.
pub fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let schema = csv(EVERY_TYPE, DECIMAL).schema().clone();
    let formats = [
        ("t.csv.gz", Format::Csv),
        ("t.csv", Format::Csv),
        ("t.jsonl", Format::Jsonl),
        ("t.xlsx", Format::Xlsx),
        ("t.parquet", Format::Parquet),
        ("t.xlsb", Format::Xlsb),
        ("t.ods", Format::Ods),
        ("t.dta", Format::Dta),
        ("t.sav", Format::Sav),
        ("t.sas7bdat", Format::Sas7bdat),
        ("t.xpt", Format::Xpt),
    ];
    let sample = |(name, format)| {
        let synthetic = synthetic_of(
            &Schema { format, ..schema.clone() },
            name,
            r#"{"arm":{"unique":true,"levels":["a","b","c","d","e","f"]}}"#,
        );
        (name, fs::read(synthetic.root.path().join("data/t").join(name)).unwrap())
    };
    formats.map(sample).into()
}

#[test]
fn the_raw_file_of_every_format_holds_the_synthetic_table() {
    let schema = csv(EVERY_TYPE, DECIMAL).schema().clone();
    for (name, format) in [
        ("t.csv.gz", Format::Csv),
        ("t.jsonl", Format::Jsonl),
        ("t.xlsx", Format::Xlsx),
        ("t.parquet", Format::Parquet),
        ("t.xlsb", Format::Xlsb),
        ("t.ods", Format::Ods),
    ] {
        let synthetic = synthetic_of(&Schema { format, ..schema.clone() }, name, "{}");
        assert_eq!(
            load_path(&synthetic.root.path().join("data/t").join(name), DECIMAL).unwrap().dump(),
            synthetic.dump(),
            "{name}"
        );
        assert!(synthetic.dump().iter().all(|column| column.contains("|null|")));
    }
}

#[test]
fn synthetic_data_has_the_dialect_and_nothing_of_the_values() {
    let synthetic = ["Day;X\n25/04/2021;1,5\n", "Day;X\n13/01/1999;777,25\n14/01/1999;\n"]
        .map(|text| synthetic_of(csv(text, "").schema(), "t.csv", "{}"));
    assert_eq!(synthetic[0].dump(), synthetic[1].dump());
    let raw = fs::read_to_string(synthetic[0].root.path().join("data/t/t.csv")).unwrap();
    assert!(
        raw.starts_with("Day;X\n") && raw.contains("/2024;") && !raw.contains('.'),
        "{raw:.80}"
    );
}

#[test]
fn synthetic_text_has_the_encoding_the_title_and_the_footer() {
    let raw = |file: &[u8], options| {
        let synthetic =
            synthetic_of(csv(file, options).schema(), "t.csv", r#"{"maß":{"nulls":false}}"#);
        let path = synthetic.root.path().join("data/t/t.csv");
        assert_eq!(load_path(&path, options).unwrap().dump(), synthetic.dump());
        fs::read(path).unwrap()
    };
    let options = r#""encoding":"windows-1252","skip_rows":1,"skip_footer":1"#;
    let legacy = raw(b"Report\n\nMa\xdf;n\n1;2\n3;4\nSumme;6\n", options);
    assert!(legacy.starts_with(b"# synthetic\n\nMa\xdf;n\n") && legacy.ends_with(b"# synthetic\n"));
    let wide = raw(b"M\0a\0\xdf\0\n\x001\0", r#""encoding":"utf-16le""#);
    assert!(wide.starts_with(b"\xff\xfeM\0a\0\xdf\0\n\0"));
}

#[test]
fn synthetic_table_lies_in_the_same_sheet_and_cells() {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().set_name("Notes").unwrap();
    let sheet = book.add_worksheet().set_name("Sales").unwrap();
    sheet.write(2, 1, "Total").unwrap().write(3, 1, 7).unwrap();
    let real = load_all(&[("t.xlsx", &book.save_to_buffer().unwrap())], r#""range":"Sales!B3:B""#);
    let synthetic = synthetic_of(real.unwrap().schema(), "t.xlsx", "{}");
    let mut book: Xlsx<_> =
        calamine::open_workbook(synthetic.root.path().join("data/t/t.xlsx")).unwrap();
    assert_eq!(book.sheet_names(), ["Notes", "Sales"]);
    let cells = book.worksheet_range("Sales").unwrap();
    assert_eq!(cells.get_value((2, 1)), Some(&Data::String("Total".into())));
}

#[test]
fn synthetic_data_meets_what_is_expected() {
    let expect = r#"{"id":{"unique":true,"min":"1000"},"X":{"min":"0.001","max":"0.002","nulls":false},
        "arm":{"levels":["new","old"]},"day":{"max":"2001-02-03"}}"#;
    let synthetic = synthetic_of(csv(EVERY_TYPE, "").schema(), "t.csv", expect);
    let table = synthetic.table();
    assert_eq!(table.column::<i64>("id"), (1000..1500).collect::<Vec<_>>());
    assert!(
        table.numbers("x").iter().all(|x| (0.001..=0.002).contains(x))
            && table.summary("x").sd() > 0.0
    );
    assert_eq!(
        table.group_by("arm").count().iter().map(|(key, _)| key.to_string()).collect::<Vec<_>>(),
        ["new", "old", "null"]
    );
    assert_eq!(table.filter(dda_guest::col("day").gt("2001-02-03")).count(), 0);
}
