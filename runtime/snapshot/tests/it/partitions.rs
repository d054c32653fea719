//! Folders named `key=value` are columns.

use dda_snapshot::{Expectation, synthesize};

use crate::harness::{Memory, Mounted, assert_has, frozen, load_all, load_path, refusal};

const ONE: &[u8] = b"n\n1\n";

#[test]
fn pyarrows_partitions_read_as_they_were_given() {
    let all = frozen("sales/*/*/*.parquet");
    assert_eq!(
        load_path(&all, "").unwrap().notes("`year` comes from the names of the folders").dump(),
        ["n integer: 2|1|3", "year integer: 2023|2023|2024", "shop text: null|a/b é|c"]
    );
    let one =
        load_path(&frozen("sales/year=2024/*/*.parquet"), r#""types":{"year":"text"}"#).unwrap();
    assert_eq!(one.dump(), ["n integer: 3", "year text: 2024", "shop text: c"]);
    assert_eq!(one.source.files[0].name, "year=2024/shop=c/part-0.parquet");
    assert_eq!(load_path(&all, r#""partitions":false"#).unwrap().dump(), ["n integer: 2|1|3"]);
    assert_has(&refusal(load_path(&all, r#""pii_columns":["shop"]"#)), &["names of folders"]);
}

#[test]
fn a_partitions_type_fits_all_its_folders() {
    for (first, second, read) in [
        ("K=2024-01-31", "k=2024-02-01", "date: 2024-01-31|2024-02-01"),
        ("k=01", "k=12", "text: 01|12"),
        ("k=1.1", "k=1.10", "text: 1.1|1.10"),
        ("k=1.125", "k=2.5", "float: 1.125|2.5"),
        ("k=", "k=true", "boolean: null|true"),
        ("k=100%", "k=a=b%3D", "text: 100%|a=b="),
        ("k=5", "other", "integer: 5|null"),
    ] {
        let names = [first, second].map(|folder| format!("{folder}/t.csv"));
        assert_eq!(load_all(&[(&names[0], ONE), (&names[1], ONE)], "").unwrap().column("k"), read);
    }
}

#[test]
fn a_column_in_both_the_files_and_the_folders_has_to_agree() {
    let files = [("n=1/t.csv", ONE), ("n=02/t.csv", b"n\n2\n2\n")];
    assert_eq!(load_all(&files, "").unwrap().dump(), ["n integer: 2|2|1"]);
    for name in ["n=7/t.csv", "n=x/t.csv", "k=1/k=2/t.csv"] {
        assert_has(&refusal(load_all(&[(name, ONE)], "")), &[name, "`partitions: false`"]);
    }
}

#[test]
fn the_synthetic_files_lie_in_the_folders_of_their_rows() {
    let csvs = load_all(&[("k=1/j=a/t.csv", ONE), ("k=2/j=b/t.csv", ONE)], "");
    for real in [load_path(&frozen("sales/*/*/*.parquet"), "").unwrap(), csvs.unwrap()] {
        let names: Vec<_> = real.source.files.iter().map(|file| file.name.clone()).collect();
        let chunks = Memory::default();
        let made =
            synthesize("t", &names, Some(real.schema()), (&Expectation::default(), 500), &chunks);
        let made = Mounted::new(made.unwrap(), &chunks);
        let again =
            load_path(&made.root.path().join("data/t/*/*/*"), r#""skip_footer":0"#).unwrap();
        assert_eq!(again.schema().columns, real.schema().columns);
        assert_eq!(again.dump(), made.dump());
    }
}
