use std::fs;

use dda_snapshot::{Expectation, Format, Schema, twin};

use crate::harness::{Memory, Mounted, csv, load_path};

const EVERY_TYPE: &str =
    "id,x,cost,ok,arm,day,at\n1,0.5,1.25,true,q,2021-04-03,2021-04-03 10:00:00\n";
const DECIMAL: &str = r#""types":{"cost":"decimal"}"#;

pub fn twin_of(schema: &Schema, name: &str, expect: &str) -> Mounted {
    let (chunks, expect): (_, Expectation) =
        (Memory::default(), serde_json::from_str(expect).unwrap());
    Mounted::new(twin("t", &[name.into()], Some(schema), &expect, &chunks).unwrap(), &chunks)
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
    ];
    let sample = |(name, format)| {
        let twin = twin_of(
            &Schema { format, ..schema.clone() },
            name,
            r#"{"arm":{"unique":true,"levels":["a","b","c","d","e","f"]}}"#,
        );
        (name, fs::read(twin.root.path().join("data/t").join(name)).unwrap())
    };
    formats.map(sample).into()
}

#[test]
fn the_raw_file_of_every_format_holds_the_twins_table() {
    let schema = csv(EVERY_TYPE, DECIMAL).schema().clone();
    for (name, format) in [
        ("t.csv.gz", Format::Csv),
        ("t.jsonl", Format::Jsonl),
        ("t.xlsx", Format::Xlsx),
        ("t.parquet", Format::Parquet),
    ] {
        let twin = twin_of(&Schema { format, ..schema.clone() }, name, "{}");
        assert_eq!(
            load_path(&twin.root.path().join("data/t").join(name), DECIMAL).unwrap().dump(),
            twin.dump(),
            "{name}"
        );
        assert!(twin.dump().iter().all(|column| column.contains("|null|")));
    }
}

#[test]
fn a_twin_has_the_dialect_and_nothing_of_the_values() {
    let twins = ["Day;X\n25/04/2021;1,5\n", "Day;X\n13/01/1999;777,25\n14/01/1999;\n"]
        .map(|text| twin_of(csv(text, "").schema(), "t.csv", "{}"));
    assert_eq!(twins[0].dump(), twins[1].dump());
    let raw = fs::read_to_string(twins[0].root.path().join("data/t/t.csv")).unwrap();
    assert!(
        raw.starts_with("Day;X\n") && raw.contains("/2024;") && !raw.contains('.'),
        "{raw:.80}"
    );
}

#[test]
fn a_twin_meets_what_is_expected() {
    let expect = r#"{"id":{"unique":true,"min":"1000"},"X":{"min":"0.001","max":"0.002","nulls":false},
        "arm":{"levels":["new","old"]},"day":{"max":"2001-02-03"}}"#;
    let twin = twin_of(csv(EVERY_TYPE, "").schema(), "t.csv", expect);
    let table = twin.table();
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
