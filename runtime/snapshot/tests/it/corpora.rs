//! Public files, against what their own keepers, DuckDB and openpyxl read in them.

use std::fs;

use crate::harness::{assert_has, load_path, refusal};
use crate::skip::test_data;

#[test]
fn known_misreads_are_read_right() {
    let Some(folder) = test_data("misreads") else { return };
    let load = |name: &str| load_path(&folder.join(format!("{name}.csv")), "");
    for (file, first_column, note) in [
        ("one-column", "city text: Oslo|Rome;Lazio", ""),
        ("big-id", "id integer: null|9007199254740993", ""),
        ("na-region", "region text: EU|NA", "`null_values`"),
        ("day-first", "day date: 2021-04-03|2021-04-25", "day first"),
        ("ambiguous-date", "day text: 03/04/2021|05/04/2021", "`date_format`"),
        ("well-name", "well text: 7D2", ""),
        ("zip", "zip text: 02139|10001", ""),
        ("zeros", "refunds integer: 0|0", ""),
    ] {
        assert_eq!(load(file).unwrap().notes(note).dump()[0], first_column);
    }
    assert_eq!(load("decimal-comma").unwrap().column("price"), "float: 1.5|2.25");
    assert_eq!(load("total-row").unwrap().notes("line 4 as a total").schema().rows, 2);
    for (file, words) in [("short-header", "line 2"), ("open-quote", "line 2")] {
        assert_has(&refusal(load(file)), &[words]);
    }
}

#[test]
fn csv_spectrum() {
    let Some(folder) = test_data("csv-spectrum") else { return };
    let files: Vec<_> =
        fs::read_dir(folder.join("csvs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 11);
    for file in files {
        let expected =
            fs::read(folder.join("json").join(file.with_extension("json").file_name().unwrap()))
                .unwrap();
        let expected: Vec<std::collections::BTreeMap<String, String>> =
            serde_json::from_slice(&expected).unwrap();
        let table = load_path(&file, "").unwrap();
        assert_eq!(table.schema().columns.len(), expected[0].len());
        for name in expected[0].keys() {
            let cells =
                expected.iter().map(|row| if row[name].is_empty() { "null" } else { &row[name] });
            assert_eq!(table.values(name), cells.collect::<Vec<_>>(), "{file:?}");
        }
    }
}

#[test]
fn parquet_testing() {
    let Some(folder) = test_data("parquet-testing") else { return };
    let load =
        |name: &str, options| load_path(&folder.join(format!("{name}.parquet")), options).unwrap();
    // A float of 32 bits counts as what numpy prints for it.
    for (file, column, count, sum) in [
        ("alltypes_dictionary", "float_col", 2, 1.1),
        ("alltypes_plain", "double_col", 8, 40.4),
        ("alltypes_plain.snappy", "id", 2, 13.0),
        ("alltypes_*", "bigint_col", 12, 60.0),
        ("byte_stream_split.zstd", "f32", 300, 8.258873395),
        ("byte_stream_split.zstd", "f64", 300, -41.22919022747558),
        ("datapage_v2.snappy", "c", 5, 16.0),
        ("int32_with_null_pages", "int32_field", 725, -12383254597.0),
        ("lz4_raw_compressed", "v11", 4, 99.525),
    ] {
        let table = load(file, "");
        let summary = table.table().summary(column);
        assert!(
            summary.count() == count && (summary.sum() - sum).abs() < 1e-12,
            "{file}: {summary}"
        );
    }
    for file in ["fixed_length_decimal", "int32_decimal"] {
        assert_eq!(load(file, "").table().total("value").to_string(), "300.00");
    }
    let plain = load(
        "alltypes_plain",
        r#""date_format":{"date_string_col":"%m/%d/%y"},"types":{"id":"float"},"pii_columns":["int_col"]"#,
    );
    for (column, start) in [
        ("timestamp_col", "timestamp: 2009-03-01T00:00:00|2009-03-01T00:01:00"),
        ("date_string_col", "date: 2009-03-01"),
        ("bool_col", "boolean: true|false"),
        ("id", "float: 4|5"),
        ("int_col", "text: p"),
    ] {
        assert!(plain.column(column).starts_with(start), "{}", plain.column(column));
    }
    assert_eq!(
        load("datapage_v2.snappy", "").notes("`e` is nested, and is left out").column("a"),
        "text: abc|abc|abc|null|abc"
    );
    assert_eq!(load("list_columns", "").notes("`utf8_list` is nested").table().count(), 3);

    for file in ["delta_encoding_optional_column", "delta_encoding_required_column"] {
        let table = load(file, "");
        let mut expected =
            csv::Reader::from_path(folder.join(format!("{file}_expect.csv"))).unwrap();
        let expected: Vec<_> = expected.records().map(Result::unwrap).collect();
        assert_eq!(table.schema().columns.len(), expected[0].len());
        for (index, column) in table.schema().columns.iter().enumerate() {
            let cells =
                expected.iter().map(|row| if row[index].is_empty() { "null" } else { &row[index] });
            assert_eq!(table.values(&column.name), cells.collect::<Vec<_>>());
        }
    }
}

#[test]
fn readxl() {
    let Some(folder) = test_data("readxl-xlsx") else { return };
    let load = |name: &str, options| load_path(&folder.join(format!("{name}.xlsx")), options);
    for (options, column, count, sum) in [
        (r#""sheet":"1""#, "mpg", 32, 642.9),
        (r#""sheet":"Chickwts""#, "weight", 71, 18553.0),
        (r#""sheet":"3""#, "lat", 1000, -20642.75),
    ] {
        let table = load("datasets", options).unwrap();
        let summary = table.table().summary(column);
        assert!(summary.count() == count && (summary.sum() - sum).abs() < 1e-9, "{summary}");
    }
    for options in ["", r#""sheet":"iris""#] {
        assert_has(&refusal(load("datasets", options)), &["`sheet`", "mtcars, chickwts, quakes"]);
    }

    assert_has(&refusal(load("deaths", r#""sheet":"arts""#)), &["sheet arts", "skip_rows: 4"]);
    assert_has(
        &refusal(load("deaths", r#""sheet":"arts","skip_rows":4"#)),
        &["line 19", "skip_footer"],
    );
    for options in [
        r#""sheet":"1","range":"A5:F15""#,
        r#""range":"arts!$A$5:$F$15""#,
        r#""sheet":"1","skip_rows":4,"skip_footer":4"#,
    ] {
        let deaths = load("deaths", options).unwrap();
        assert_eq!(deaths.table().total("age").to_string(), "729");
        assert!(deaths.column("date of birth").starts_with("date: 1947-01-08|1956-10-21"));
        assert!(deaths.column("has kids").starts_with("boolean: true|true"));
    }

    assert_eq!(
        load("geometry", "").unwrap().dump(),
        ["b3 text: B4|B5|B6", "c3 text: C4|C5|C6", "d3 text: D4|D5|D6"]
    );
    // This workbook counts its days from 1904.
    let dates = load("type-me", r#""range":"date_coercion!A1:B4""#).unwrap();
    assert_eq!(
        dates.column("maybe a datetime?"),
        "timestamp: null|2016-05-23T00:00:00|2016-04-28T11:30:00"
    );
    let mixed = load("type-me", r#""sheet":"numeric_coercion""#).unwrap();
    assert_eq!(
        mixed.column("maybe numeric?"),
        "text: null|true|false|2014-12-23|123456|123456|cabbage"
    );

    let clippy = load("clippy", r#""sheet":"two-row-header""#).unwrap().notes("row of units");
    assert_eq!(clippy.column("weight"), "float: 0.9");
    let clippy = load("clippy", r#""sheet":"two-row-header","header":2"#).unwrap();
    assert_eq!(clippy.column("weight (in grams)"), "float: 0.9");
}
