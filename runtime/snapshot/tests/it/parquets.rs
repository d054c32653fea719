//! Parquet's narrow floats and its times, against the values that were given to each writer.

use std::fs;
use std::sync::Arc;

use base64ct::{Base64, Encoding};
use parquet::data_type::Int64Type;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::harness::{assert_has, frozen, load_all, load_path, refusal};

/// A column `x` of bare integers, with an Arrow schema if there is one.
fn integers(value: i64, arrow: Option<&str>) -> Vec<u8> {
    written("", value, arrow.map(|arrow| ("ARROW:schema", arrow)))
}

fn written(annotation: &str, value: i64, metadata: Option<(&str, &str)>) -> Vec<u8> {
    let schema =
        parse_message_type(&format!("message m {{ required int64 x {annotation}; }}")).unwrap();
    let metadata = metadata.map(|(key, value)| vec![KeyValue::new(key.into(), value.to_owned())]);
    let properties = WriterProperties::builder().set_key_value_metadata(metadata).build();
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema.into(), Arc::new(properties)).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<Int64Type>().write_batch(&[value], None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

// Each is `pyarrow.schema([("x", TYPE)]).serialize()`.
const SECONDS: &str = "/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAESEAAAABgAAAAEAAAAAAAAAAEAAAB4AAYACAAGAAYAAAAAAAAA";
const NANOS: &str = "/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAESEAAAABgAAAAEAAAAAAAAAAEAAAB4AAYACAAGAAYAAAAAAAMA";
const TIMESTAMP_IN_SECONDS: &str = "/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAEKEAAAABgAAAAEAAAAAAAAAAEAAAB4AAAABAAEAAQAAAAAAAAA";
const DATE_IN_MILLIS: &str = "/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAEIEAAAABgAAAAEAAAAAAAAAAEAAAB4AAAABAAEAAQAAAAAAAAA";

#[test]
fn narrow_floats_are_what_they_print_as() {
    let table = load_path(&frozen("arrow.parquet"), "").unwrap();
    assert_eq!(table.column("single"), "float: 0.1|5.7|null");
    // numpy prints the largest half so.
    assert_eq!(table.column("half"), "float: 0.1|5.7|65500");
    assert_eq!(table.table().filter(dda_guest::col("single").ge(5.7)).count(), 1);
    let exact = load_path(&frozen("arrow.parquet"), r#""types":{"single":"decimal"}"#);
    assert_eq!(exact.unwrap().column("single"), "decimal: 0.1|5.7|null");
}

#[test]
fn every_writers_durations_are_seconds() {
    let load = |name: &str| load_path(&frozen(&format!("{name}.parquet")), "").unwrap();
    for unit in ["s", "ms", "us", "ns"] {
        let table = load("arrow").notes(&format!("`{unit}` holds durations, read as seconds"));
        assert_eq!(table.column(unit), "float: 90|-172800|null");
    }
    assert_eq!(load("fastparquet").dump(), ["wait float: 129600|1.5"]);
    assert_eq!(
        load("duckdb").notes("`term` counts months").dump(),
        ["wait float: 172890.5", "closes text: 24:00:00"]
    );
    assert_eq!(
        load("periods").notes("`week` has a type that tables lack").dump(),
        [
            "day date: 2024-02-28|2024-02-29",
            "month date: 1969-12-01|1970-01-01",
            "quarter date: 2024-10-01|2025-01-01"
        ]
    );
}

#[test]
fn files_may_differ_in_a_durations_unit_and_must_all_have_one() {
    let [seconds, nanos, bare] =
        [integers(90, Some(SECONDS)), integers(90_000_000_000, Some(NANOS)), integers(90, None)];
    let both = [("a.parquet", &seconds[..]), ("b.parquet", &nanos)];
    assert_eq!(load_all(&both, "").unwrap().dump(), ["x float: 90|90"]);
    assert_eq!(load_all(&both, r#""types":{"x":"integer"}"#).unwrap().dump(), ["x integer: 90|90"]);
    let mixed = load_all(&[both[1], ("c.parquet", &bare)], r#""types":{"x":"float"}"#);
    assert_has(&refusal(mixed), &["`x` is a duration in only one"]);
}

#[test]
fn a_duration_whose_two_units_disagree_is_left_out() {
    let pandas = r#"{"columns": [{"name": "x", "numpy_type": "timedelta64[s]"}]}"#;
    let file = written("(TIME_MICROS)", 90, Some(("pandas", pandas)));
    assert_eq!(load_all(&[("t.parquet", &file)], "").unwrap().notes("left out").dump(), [""; 0]);
}

#[test]
fn times_that_only_arrows_schema_names_are_times() {
    for (value, arrow, read) in [
        (1_617_458_706, TIMESTAMP_IN_SECONDS, "timestamp: 2021-04-03T14:05:06"),
        (1_617_408_000_000, DATE_IN_MILLIS, "date: 2021-04-03"),
    ] {
        assert_eq!(
            load_all(&[("t.pq", &integers(value, Some(arrow)))], "").unwrap().column("x"),
            read
        );
    }
}

#[test]
fn a_damaged_arrow_schema_causes_no_panic() {
    let (sound, folder) = (Base64::decode_vec(NANOS).unwrap(), tempfile::tempdir().unwrap());
    let kinds = (0..sound.len()).flat_map(|at| [(at, 0x7f), (at, 0xff)]).map(|(at, byte)| {
        let mut bytes = sound.clone();
        bytes[at] = byte;
        let path = folder.path().join("t.parquet");
        fs::write(&path, integers(1, Some(&Base64::encode_string(&bytes)))).unwrap();
        load_path(&path, "").unwrap().schema().columns[0].kind.name().to_string()
    });
    assert_eq!(
        Vec::from_iter(kinds.collect::<std::collections::BTreeSet<_>>()),
        ["float", "integer"]
    );
}
