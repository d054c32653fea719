//! A table with what people put round it reads like the clean one, and no row of data is dropped.

use dda_snapshot::{Rules, describe_by};

use crate::harness::{assert_has, csv, load_all, refusal};
use crate::synthetic::synthetic_of;

const HEADER: &str = "region,units,price\n";
const ROWS: &str = "north,4,1.5\nsouth,7,2.25\neast,9,3\n";

#[test]
fn one_clear_reading_is_taken_and_told() {
    let clean = csv([HEADER, ROWS].concat(), "").dump();
    for (above, below, end, told) in [
        ("Sales by region\n\n", "", "", "line 1 as a title"),
        ("Sales,,\n,,\n", "", "", "line 1 as a title"),
        ("Sales, March 2024\n", "", "", "line 1 as a title"),
        ("# Exported: 2024-01-01\n# By: a, b, c\n", "", "", "lines 1 to 2 as a title"),
        ("Station,A7,\nYear,2024,\n,,\n", "", "", "lines 1 to 2 as a title"),
        ("Details,Values,\n", "", "", "line 1 as a title"),
        (",Values,\n", "", "", "line 1 as a title"),
        ("", ",pcs,EUR/kg\n", "", "line 2 as a row of units"),
        ("", "-,[boxes],(ct)\n", "", "line 2 as a row of units"),
        ("", "Sales region,Units sold,Price of one\n", "", "header of two rows"),
        ("", "Total,20,6.75\n", "", "line 2 as a total"),
        ("", "", "Total,20,\n", "line 5 as a total"),
        ("", "", "All,20,2.25\n", "line 5 as a total"),
        ("", "", "All regions,20,6.75\n", "line 5 as a total"),
        ("", "", "\nNotes\np provisional\n", "lines 6 to 7 as notes"),
        ("", "", "\n1. Provisional\n", "line 6 as notes"),
        (
            "",
            "",
            "\nSource: the till, by hand, at night, in May\n* without returns\n",
            "lines 6 to 7 as notes",
        ),
        ("", "", ",,\nPrices are those at the end of the month,,\n", "line 6 as notes"),
        ("", "", "(3 rows)\n", "line 5 as notes"),
        ("Sales\n", ",pcs,$\n", "Grand Total,20,6.75\nNote: rounded,,\n", "line 7 as a total"),
    ] {
        let text = [above, HEADER, below, ROWS, end].concat();
        let read = load_all(&[("t.csv", text.as_bytes())], "")
            .unwrap_or_else(|error| panic!("{text}{error}"));
        assert_eq!(read.dump(), clean, "{text}");
        // Code that read the file by itself would count such a row.
        assert_eq!(
            read.root.path().join("data").exists(),
            below.is_empty() && end.is_empty(),
            "{text}"
        );
        read.notes(told);
    }
}

#[test]
fn names_that_repeat_take_that_of_their_group() {
    let read =
        csv("Sales\n\n,2023,,2024,,\nregion,n,sum,n,sum,share\na,1,2,3,4,0.5\nb,5,6,7,8,0.5\n", "");
    let names = read.schema().columns.iter().map(|it| it.name.as_str());
    assert_eq!(Vec::from_iter(names).join("|"), "region|2023 n|2023 sum|2024 n|2024 sum|share");
    assert_eq!(
        read.notes("lines 3 to 4 as a header of two rows").column("2024 sum"),
        "integer: 4|8"
    );
}

#[test]
fn a_row_that_could_be_data_is_kept_or_refused() {
    let mut refused = 0;
    for (below, end) in [
        ("west,absent,absent\n", ""),
        ("west,sick,away\n", ""),
        ("state,n/a,<5\n", ""),
        (",(missing),(missing)\n", ""),
        ("Total,3,1\n", ""),
        ("west,,\n", ""),
        ("MA,-,-\n", ""),
        ("baseline,closed,holiday\n", ""),
        ("before launch,shop closed,on holiday\n", ""),
        ("", "Total,3,1\n"),
        ("", "west,20,6.75\n"),
        ("", "New South Wales,,\n"),
        ("", "\nNew South Wales\n"),
        ("", "#1 store,2,3\n"),
        ("", "Note: west,2,3\n"),
        ("", "west,2"),
    ] {
        let text = [HEADER, below, ROWS, end].concat();
        match load_all(&[("t.csv", text.as_bytes())], "") {
            Ok(read) => assert_eq!(read.schema().rows, 4, "{text}"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 3);
    for text in [
        "name,score,\nann,5,\nbob,absent,late\ncy,7,\ndee,8,\n",
        "a,b\n1,2\n\nc,d\n3,4\n5,6\n",
        "Name:,Age:,Town:\nAnn,unsure,Leeds\nBob,31,York\nCy,45,Hull\nDi,28,Bath\n",
        "Name:,Age:\nAnn,unsure\nBob,31\nCy,45\nDi,28\n",
        "#,name,team\nDNF,Smith,Red\n1,Jones,Blue\n2,Brown,Green\n3,Green,Blue\n",
        "week,sales,returns\nbaseline,closed,holiday\n1,41,8\n2,29,6\n3,25,3\n",
        "Staff\nAnn,Paris,52\nBob,Rome,61\nCy,Oslo,70\n",
    ] {
        let first =
            load_all(&[("t.csv", text.as_bytes())], "").map(|it| it.schema().parts[0].clone());
        assert!(
            first.is_err() || first.is_ok_and(|it| it.first_line == 2 && it.title.is_empty()),
            "{text}"
        );
    }
}

#[test]
fn the_config_has_the_last_word() {
    let text = [HEADER, ROWS, "Total,20,6.75\n"].concat();
    for (options, rows) in [
        (r#""totals":true,"skip_footer":0"#, 4),
        (r#""totals":true"#, 4),
        (r#""skip_footer":1"#, 3),
    ] {
        let read = csv(&text, options);
        assert!(
            read.schema().rows == rows && read.root.path().join("data/t/t.csv").exists(),
            "{options}"
        );
    }
}

#[test]
fn full_width_digits_are_digits_and_a_lone_dot_is_missing() {
    let read = csv(
        "n,x,day,code,mark\n１２,.,２０２４-０１-０２,Ａ１,.\n.,－１．５,.,b,b\n3,2,2024-03-04,c,c\n",
        "",
    );
    let expected = [
        "n integer: 12|null|3",
        "x float: null|-1.5|2",
        "day date: 2024-01-02|null|2024-03-04",
        "code text: Ａ１|b|c",
        "mark text: .|b|c",
    ];
    assert_eq!(read.dump(), expected);
    assert_has(
        &refusal(load_all(&[("t.csv", "１,２\n３,４\n".as_bytes())], "")),
        &["line 1 looks like data"],
    );
}

#[test]
fn the_earlier_rules_read_as_they_did() {
    let by_second = |text: String| {
        let file = dda_snapshot::Input::new("t.csv", std::sync::Arc::new(text.into_bytes()));
        describe_by(Rules::Second, &[file], &Default::default(), &()).map(Option::unwrap)
    };
    assert!(by_second(["Sales\n", HEADER, ROWS].concat()).is_err());
    assert!(by_second([HEADER, ROWS, "Total,20,\n"].concat()).is_err());
    let schema = by_second("a,b\n1,2\n3,4\n.,５\n6,7\n".into()).unwrap();
    assert!(schema.columns.iter().all(|it| it.kind == dda_snapshot::Type::Text));
}

#[test]
fn a_synthetic_file_has_a_title_where_the_real_one_has() {
    let schema = csv(["Sales\n\n", HEADER, ROWS].concat(), "").schema().clone();
    let synthetic = synthetic_of(&schema, "t.csv", "{}");
    let text = std::fs::read_to_string(synthetic.root.path().join("data/t/t.csv")).unwrap();
    assert!(text.starts_with(&["# synthetic\n\n", HEADER].concat()), "{text}");
}

#[test]
fn a_last_row_that_fits_its_columns_is_no_note() {
    for last in ["#412 login fails,ann,open", "Data: backfill orders,ann,open", "*not ours,cy,"] {
        let text = format!(
            "title,owner,status\nFix it,ann,open\nAdd it,bob,done\nDrop it,cy,open\n{last}\n"
        );
        assert_eq!(csv(text, "").schema().rows, 4, "{last}");
    }
}

#[test]
fn a_row_that_adds_up_the_others_under_any_name_is_refused() {
    let total = "United Kingdom,20,6.75\n";
    for text in [[HEADER, ROWS, total].concat(), [HEADER, total, ROWS].concat()] {
        assert_has(&refusal(load_all(&[("t.csv", text.as_bytes())], "")), &["likely a total"]);
        assert_eq!(csv(text, r#""totals":true"#).schema().rows, 4);
    }
}

#[test]
fn spaces_part_columns_but_not_thousands() {
    assert_eq!(csv("net amount\n1 200\n3 400\n5 650\n", "").schema().columns.len(), 1);
    let printed =
        csv("      age  score\nname            \nann    31    1.5\nbob    45    2.5\n", "");
    assert_eq!(printed.dump(), csv("name,age,score\nann,31,1.5\nbob,45,2.5\n", "").dump());
}
