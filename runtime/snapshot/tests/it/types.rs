//! Types come from every row, and nothing is dropped, rounded or retyped without a word.

use dda_guest::{Date, Rng};

use crate::harness::{Mounted, assert_has, csv, load_all, refusal};

fn text_of(cells: &str) -> String {
    cells.split('|').fold("k,x\n".into(), |text, cell| format!("{text}1,\"{cell}\"\n"))
}

fn column(cells: &str, options: &str) -> Mounted {
    csv(text_of(cells), options)
}

#[test]
fn each_kind_of_column_gets_its_type_and_its_note() {
    for (cells, read, note) in [
        (
            "-9223372036854775808|9223372036854775807",
            "integer: -9223372036854775808|9223372036854775807",
            "",
        ),
        ("1|9223372036854775808", "text: 1|9223372036854775808", "beyond 64 bits"),
        ("0.5|9007199254740993", "decimal: 0.5|9007199254740993.0", "exact decimal"),
        ("1.0000000000000000001e0", "float: 1", "rounded"),
        ("1e3|-inf|NaN", "float: 1000|-inf|null", "1 cell like NA"),
        ("7E2|3E4", "text: 7E2|3E4", "`types`"),
        ("+4722123456", "text: +4722123456", "`types`"),
        ("10.100.200.100", "text: 10.100.200.100", "`decimal`"),
        ("1,234|5,678", "text: 1,234|5,678", "`decimal`"),
        ("1,5|2.5", "text: 1,5|2.5", "some a decimal point"),
        ("$5|€5", "text: $5|€5", "currency"),
        ("12.5%|7%", "float: 0.125|0.07", "fractions"),
        ("1|2|<3|4", "text: 1|2|<3|4", "first at line 4"),
        ("TRUE|false|", "boolean: true|false|null", ""),
        ("4/25/2021|4/3/2021", "date: 2021-04-25|2021-04-03", "month first"),
        ("25/04/21", "text: 25/04/21", "`date_format`"),
        ("2021-04-03|2021-04-03 10:30", "timestamp: 2021-04-03T00:00:00|2021-04-03T10:30:00", ""),
        (
            "2021-04-03T00:30:00.1234567+01:00",
            "timestamp: 2021-04-02T23:30:00.123456",
            "microseconds",
        ),
        (
            "2021-04-03T10:00Z|2021-04-03T10:00",
            "text: 2021-04-03T10:00Z|2021-04-03T10:00",
            "offset",
        ),
    ] {
        assert_eq!(column(cells, "").notes(note).column("x"), read);
    }
}

#[test]
fn the_config_settles_what_the_cells_leave_open() {
    for (cells, options, read) in [
        ("0.10|19.9|", r#""types":{"X":"decimal"}"#, "decimal: 0.10|19.90|null"),
        ("007|8.0", r#""types":{"x":"integer"}"#, "integer: 7|8"),
        ("1.50|NA", r#""types":{"x":"text"}"#, "text: 1.50|NA"),
        ("yes|0", r#""types":{"x":"boolean"}"#, "boolean: true|false"),
        ("1,234", r#""decimal":",""#, "float: 1.234"),
        ("1,234", r#""decimal":".""#, "integer: 1234"),
        ("03/04/2021|NA", r#""date_format":"%d/%m/%Y""#, "date: 2021-04-03|null"),
        ("202104", r#""date_format":{"x":"%Y%m"}"#, "date: 2021-04-01"),
        ("EU|NA", r#""null_values":["NA"]"#, "text: EU|null"),
        ("5|-999", r#""null_values":["-999"]"#, "integer: 5|null"),
        ("5|NA", r#""null_values":[]"#, "text: 5|NA"),
    ] {
        assert_eq!(column(cells, options).column("x"), read);
    }
}

#[test]
fn a_value_that_does_not_fit_the_config_is_refused_by_its_place() {
    for (cells, options, words) in [
        ("1|2.75", r#""types":{"x":"integer"}"#, "line 3, column `x`"),
        ("2021-04-03 02:75|2021-04-03", r#""types":{"x":"date"}"#, "line 2, column `x`"),
        ("2021-04-03|2.75", r#""date_format":{"x":"%Y-%m-%d"}"#, "line 3, column `x`"),
        ("03/04/2021", r#""types":{"x":"date"}"#, "`date_format`"),
        ("2.75", r#""pii_columns":["y"]"#, "no such column"),
    ] {
        let message = refusal(load_all(&[("t.csv", text_of(cells).as_bytes())], options));
        assert_has(&message, &[words]);
        assert!(!message.contains("75"), "{message}");
    }
}

#[test]
fn the_last_of_many_rows_has_a_say() {
    let table = csv(format!("x\n{}2.6\n", "1\n".repeat(300_000)), "");
    assert!(table.column("x").starts_with("float: 1|1|") && table.column("x").ends_with("|1|2.6"));
}

#[test]
fn personal_data_is_keyed_and_its_files_are_not_mounted() {
    let table =
        column("ann@example.com|bo@example.com| ann@example.com|", r#""pii_columns":["X"]"#);
    let values = table.values("x");
    // `openssl dgst -sha256 -hmac key`
    assert_eq!(values[0], "p9e477c88a643485898d5bad5");
    assert!(values[0] == values[2] && values[0] != values[1] && values[3] == "null");
    assert!(!table.root.path().join("data").exists());
}

#[test]
fn every_encoding_gives_its_values_back() {
    let mut rng = Rng::from_seed(3);
    for round in 0..130 {
        let (bits, rows) = (round % 65, if round == 64 { 70_000 } else { 1 + rng.below(200) });
        let base = rng.next_u64() as i64 >> rng.below(64);
        let rows =
            (0..rows).map(|row| {
                let draw = rng.next_u64().checked_shr(64 - bits).unwrap_or(0);
                let cells = [
                    base.wrapping_add(draw as i64).to_string(),
                    format!("{:?}", (draw >> 12) as f64 / 10_f64.powi(bits as i32 % 7) - 0.5),
                    format!("{:?}", f64::from_bits(rng.next_u64() >> 2)),
                    format!("{}.25", i128::from(base) * i128::from(draw >> 10)),
                    format!("é{draw}"),
                    Date(draw as i64 % 1_000_000 % 700_000).to_string(),
                ];
                cells.map(|cell| {
                    if round > 64 && row > 0 && rng.below(4) == 0 { String::new() } else { cell }
                })
            });
        let rows: Vec<_> = rows.collect();
        let text = rows
            .iter()
            .fold("k,a,b,c,d,e,f\n".to_owned(), |text, row| text + "0," + &row.join(",") + "\n");
        let table = csv(text, r#""types":{"b":"float","d":"decimal"},"skip_footer":0"#);
        for (index, name) in ["a", "b", "c", "d", "e", "f"].into_iter().enumerate() {
            let expected = rows.iter().map(|row| match (row[index].as_str(), name) {
                ("", _) => "null".into(),
                (float, "b" | "c") => float.parse::<f64>().unwrap().to_string(),
                (cell, _) => cell.into(),
            });
            assert!(table.values(name).into_iter().eq(expected), "{name} in round {round}");
        }
    }
}

#[test]
fn chunks_are_narrow() {
    let rows = (0..64_000).map(|row| {
        format!(
            "{},{},{}.{:02},{}\n",
            row % 2 == 0,
            1_000_000 + row % 200,
            row % 600,
            row % 97,
            ["phone", "tablet", "desk"][row % 3]
        )
    });
    let table = csv(format!("flag,id,price,device\n{}", rows.collect::<String>()), "")
        .source
        .table
        .unwrap();
    assert_eq!(
        table.chunks.iter().map(|chunks| chunks[0].size / 8000).collect::<Vec<_>>(),
        [1, 8, 16, 8]
    );
}

#[test]
fn the_guests_calendar_is_jiffs() {
    for days in (-719_000..2_900_000).step_by(97) {
        let date = jiff::civil::date(1970, 1, 1) + jiff::SignedDuration::from_hours(days * 24);
        assert_eq!(Date(days).to_string(), date.to_string());
        assert_eq!(date.to_string().parse(), Ok(Date(days)));
        assert_eq!(Date(days).weekday(), date.weekday().to_monday_one_offset() as u32);
    }
}
