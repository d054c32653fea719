//! Stata, SPSS and SAS files and the other workbooks, held against pyreadstat and pandas.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use dda_snapshot::{Format, Schema};
use serde_json::Value;

use crate::harness::{Mounted, assert_has, load_all, load_path, refusal};
use crate::skip::{or_skip, test_data};
use crate::synthetic::synthetic_of;

type Read = BTreeMap<String, Vec<Value>>;

fn peers(what: &str, paths: &[PathBuf]) -> Option<Vec<u8>> {
    let mut python = Command::new(or_skip("DDA_TEST_PYTHON", "pyreadstat and pandas")?);
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/peers.py");
    let ended = python.env_clear().arg(script).arg(what).args(paths).output().unwrap();
    assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
    Some(ended.stdout)
}

fn read_by(peer: &str, files: &[PathBuf]) -> Option<Vec<Read>> {
    Some(serde_json::from_slice(&peers(peer, files)?).unwrap())
}

/// A file that one of them wrote.
fn written(name: &str) -> Option<PathBuf> {
    static FOLDER: OnceLock<Option<PathBuf>> = OnceLock::new();
    or_skip("DDA_TEST_PYTHON", "pyreadstat and pandas")?;
    let folder = FOLDER.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("peers");
        fs::create_dir_all(&folder).unwrap();
        peers("write", std::slice::from_ref(&folder)).map(|_| folder)
    });
    Some(folder.as_ref()?.join(name))
}

fn load(file: &Path) -> Mounted {
    load_path(file, "").unwrap()
}

#[track_caller]
fn assert_same(ours: &[String], theirs: &[Value], what: &str) {
    assert_eq!(ours.len(), theirs.len(), "{what}");
    for (ours, theirs) in ours.iter().zip(theirs) {
        let agrees = match theirs {
            Value::Number(number) => ours.parse().ok() == number.as_f64(),
            Value::String(text) => {
                ours.replacen(' ', "T", 1).trim_end_matches("T00:00:00") == text || ours == text
            }
            _ => ours == "null",
        };
        assert!(agrees, "{what}: {ours} and {theirs}");
    }
}

#[track_caller]
fn assert_as_read_by(peer: &str, files: &[PathBuf]) {
    for (file, theirs) in files.iter().zip(read_by(peer, files).unwrap_or_default()) {
        let ours = load(file);
        for (name, theirs) in theirs {
            assert_same(&ours.values(&name), &theirs, &format!("{name} of {}", file.display()));
        }
    }
}

const NAMES: &str = "plain.sav rows.sav t.zsav v5.xpt v8.xpt v114.dta v117.dta v118.dta v119.dta";

#[test]
fn every_value_is_pyreadstats() {
    let Some(files) = NAMES.split(' ').map(written).collect::<Option<Vec<_>>>() else { return };
    assert_as_read_by("pyreadstat", &files);
    for file in &files {
        let ours = load(file);
        let kinds = ours.schema().columns.iter().take(6).map(|it| it.kind.name().to_string());
        assert_eq!(Vec::from_iter(kinds).join(" "), "integer float integer text date timestamp");
        assert_eq!(ours.schema().columns[1].labels.label.as_deref(), Some("Größe, in cm"));
        if ours.schema().format != Format::Xpt {
            let label = |code: String| ["woman", "män", "3"][code.parse::<usize>().unwrap() - 1];
            assert!(ours.values("sex").into_iter().map(label).eq(ours.values("sex_label")));
        }
    }
}

#[test]
fn files_that_the_programs_themselves_wrote_hold_their_csv() {
    let Some(folder) = test_data("pyreadstat") else { return };
    let names = "sample.dta sample.sav sample.zsav sample.sas7bdat sample.xpt dates.sas7bdat missing_test.dta missing_test.sav ordered_category.sav";
    let files: Vec<_> = names.split(' ').map(|name| folder.join(name)).collect();
    assert_as_read_by("pyreadstat", &files);
    let clean = load(&folder.join("sample.csv")).dump();
    for file in &files[..5] {
        assert_eq!(load(file).dump()[..6], clean[..6], "{}", file.display());
    }
    let stata = load(&files[0]);
    assert_eq!(stata.column("mylabl_label"), "text: Male|Female|Male|Female|Male");
    assert_eq!(stata.column("mytime"), "text: 10:10:10|23:10:10|00:00:00|16:10:10|null");
    assert_eq!(load(&files[6]).notes("codes for missing values").values("var1"), ["null"]);
}

#[test]
fn periods_begin_on_pandas_day_and_a_single_is_as_it_prints() {
    let Some(file) = written("periods.dta") else { return };
    let (ours, theirs) = (load(&file), read_by("pandas", &[file]).unwrap().remove(0));
    for name in ["tw", "tm", "tq", "th"] {
        assert_same(&ours.values(name), &theirs[name], name);
    }
    assert_eq!(ours.column("single"), "float: 5.7|16777218");
}

#[test]
fn a_code_for_a_missing_value_is_null_and_has_no_label() {
    let Some(file) = written("excused.sav") else { return };
    let expected = [
        "n float: 1|null|null|null|2.5",
        "s text: a|null|b|null|a",
        "s_label text: Ay|null|b|null|Ay",
    ];
    assert_eq!(load(&file).notes("`n` has codes for missing values").dump(), expected);
}

#[test]
fn labels_that_may_be_people_stay_out_of_the_manifest() {
    let Some(file) = written("encoded.dta") else { return };
    let manifest = |table: &Mounted| serde_json::to_string(&table.source).unwrap();
    let table = load(&file);
    assert!(table.values("who_label")[1] == "Person 1" && !manifest(&table).contains("Person"));
    for hidden in ["sex", "sex_label"] {
        let table =
            load_path(&written("plain.sav").unwrap(), &format!(r#""pii_columns":["{hidden}"]"#))
                .unwrap();
        assert!(
            !manifest(&table).contains("woman") && !table.column("sex_label").contains("woman")
        );
    }
}

#[test]
fn one_code_cannot_mean_two_things_in_one_source() {
    let Some(files) = written("*.swapped") else { return };
    assert_has(
        &refusal(load_path(&files, r#""format":"sav""#)),
        &["a code of `a` has one label in feb"],
    );
}

#[test]
fn other_workbooks_hold_what_the_csv_does() {
    let Some(clean) = written("clean.csv") else { return };
    for name in ["t.xls", "t.ods"] {
        assert_eq!(load(&clean.with_file_name(name)).dump(), load(&clean).dump(), "{name}");
    }
    assert_has(
        &refusal(load_path(&clean.with_file_name("formula.xls"), "")),
        &["cell G2", "never calculated"],
    );
}

#[test]
fn others_read_the_synthetic_table_in_each_synthetic_file() {
    let Some(real) = written("v118.dta") else { return };
    let schema = load(&real).schema().clone();
    let formats =
        [Format::Dta, Format::Sav, Format::Sas7bdat, Format::Xpt, Format::Ods, Format::Xlsb];
    for format in formats {
        let name = format!("t.{format:?}").to_lowercase();
        let synthetic = synthetic_of(&Schema { format, ..schema.clone() }, &name, "{}");
        let file = synthetic.root.path().join("data/t").join(&name);
        assert_eq!(load(&file).dump()[..6], synthetic.dump()[..6], "{name}");
        assert_eq!(
            synthetic_of(&Schema { format, ..schema.clone() }, &name, "{}").source,
            synthetic.source
        );
        let peer = if format == Format::Sav { "pyreadstat" } else { "pandas" };
        let theirs = read_by(peer, &[file]).unwrap().remove(0);
        let sex = if format == Format::Dta { "sex_label" } else { "sex" };
        assert_same(&synthetic.values(sex), &theirs["sex"], &name);
        assert_same(&synthetic.values("word"), &theirs["word"], &name);
        assert!(synthetic.values("sex_label").contains(&"män".into()));
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused_wherever_it_ends() {
    let Some(folder) = test_data("pyreadstat") else { return };
    let Some(files) =
        NAMES.split(' ').chain(["t.xls", "t.ods"]).map(written).collect::<Option<Vec<_>>>()
    else {
        return;
    };
    for file in files.into_iter().chain([folder.join("dates.sas7bdat")]) {
        let (name, bytes) = (file.file_name().unwrap().to_str().unwrap(), fs::read(&file).unwrap());
        // At the end of a card of a transport file too.
        for kept in [0, 3, bytes.len() / 400 * 80, bytes.len() / 2 + 1, bytes.len() * 9 / 10 + 1] {
            assert_has(&refusal(load_all(&[(name, &bytes[..kept])], "")), &[name, "damaged"]);
        }
    }
}
