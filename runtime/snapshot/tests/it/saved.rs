//! A file as people really save it gives the table of the clean one, or a message with the cause.

use std::io::Write;

use crate::harness::{assert_has, csv, load_all, refusal};

const CLEAN: &str =
    "café,day,amount,n\nJosé,2024-01-15,1234.5,1200\nAnna,2024-02-28,-5.25,7\nLi,,0.5,\n";

fn each_cell(change: impl Fn(&str) -> String) -> String {
    CLEAN
        .lines()
        .map(|line| line.split(',').map(&change).collect::<Vec<_>>().join(",") + "\n")
        .collect()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn these_give_the_very_same_chunks() {
    let clean = csv(CLEAN, "");
    assert_eq!(
        clean.dump(),
        [
            "café text: José|Anna|Li",
            "day date: 2024-01-15|2024-02-28|null",
            "amount float: 1234.5|-5.25|0.5",
            "n integer: 1200|7|null"
        ]
    );
    let semicolons = CLEAN.replace(',', ";");
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace(',', "\t"),
        semicolons.replace('.', ","),
        semicolons
            .replace("1234.5", "1.234,50 €")
            .replace("1200", "1.200")
            .replace("5.25", "5,25")
            .replace("0.5", "0,5"),
        format!("sep=;\n{semicolons}"),
        each_cell(|cell| format!("\"{cell}\"")),
        each_cell(|cell| format!(" {cell}\u{a0}")),
        each_cell(|cell| format!(" \"{cell}\" ")),
        format!("\n{}", CLEAN.replace('\n', "\n\n,,,\n")),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("café,day", "CAFÉ,Day"),
        CLEAN.replace('é', "e\u{301}"),
        CLEAN
            .replace("1234.5", "\"$1,234.50\"")
            .replace("-5.25", "($5.25)")
            .replace("1200", "\"1,200\""),
        CLEAN.replace("2024-01-15", "15/01/2024").replace("2024-02-28", "28 Feb 2024"),
        CLEAN.replace("Anna", "café,day,amount,n\nAnna"),
    ];
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(CLEAN.as_bytes()).unwrap();
    let files = texts.map(|text| ("t.csv", text.into_bytes())).into_iter().chain([
        ("T.CSV", CLEAN.into()),
        ("t.csv.GZ", zipped.finish().unwrap()),
        ("t.txt", utf16(&format!("\u{feff}{}", CLEAN.replace(',', "\t")), u16::to_le_bytes)),
        ("t.csv", utf16(&format!("\u{feff}{CLEAN}"), u16::to_be_bytes)),
    ]);
    for (name, bytes) in files {
        let saved = load_all(&[(name, &bytes)], "").unwrap();
        assert_eq!(saved.dump(), clean.dump(), "{}", String::from_utf8_lossy(&bytes));
        assert_eq!(saved.source.table.unwrap().chunks, clean.source.table.as_ref().unwrap().chunks);
    }
    for above in ["Sales\nQ1,,,\n\n", ",When,How much,\n"] {
        assert_eq!(csv([above, CLEAN].concat(), "").dump(), clean.dump());
    }
}

#[test]
fn these_name_the_line_and_a_key_that_gives_the_clean_table() {
    let (header, rows) = CLEAN.split_once('\n').unwrap();
    let latin1 = CLEAN.chars().map(|character| character as u8).collect();
    let cases: [(Vec<u8>, _, _); 8] = [
        (
            format!("{CLEAN}Total,,1300,1300\n").into(),
            ["line 5 is likely a total", "skip_footer"],
            r#""skip_footer":1"#,
        ),
        (
            format!("{CLEAN},,1229.75,1207\n\n").into(),
            ["line 5 is likely a total", "skip_footer"],
            r#""skip_footer":1"#,
        ),
        (
            format!("{CLEAN}the shop,,,\n").into(),
            ["line 5 is likely a note", "skip_footer"],
            r#""skip_footer":1"#,
        ),
        (
            format!("{CLEAN}\nby Anna\n3 rows\n").into(),
            ["line 6 has 1 field", "skip_footer"],
            r#""skip_footer":2"#,
        ),
        (
            CLEAN.replace("0.5,", "0.5").into(),
            ["line 4 has 3 fields", "pad_rows"],
            r#""pad_rows":true"#,
        ),
        (
            rows.into(),
            ["line 1 looks like data", "`header`"],
            &format!(r#""header":{:?}"#, header.split(',').collect::<Vec<_>>()),
        ),
        (latin1, ["line 1", "`encoding`"], r#""encoding":"windows-1252""#),
        (utf16(CLEAN, u16::to_le_bytes), ["line 1", "`encoding`"], r#""encoding":"utf-16le""#),
    ];
    for (bytes, words, options) in cases {
        let message = refusal(load_all(&[("t.csv", &bytes)], ""));
        assert_has(&message, &words);
        assert!(
            ["José", "Anna", "1234", "1229"].iter().all(|value| !message.contains(value)),
            "{message}"
        );
        assert_eq!(csv(bytes, options).dump(), csv(CLEAN, "").dump(), "{options}");
    }
}

#[test]
fn a_doubted_row_can_be_kept() {
    assert_eq!(csv("item,n\nA,1\nTotal,1\n", r#""skip_footer":0"#).column("item"), "text: A|Total");
    assert_eq!(csv("mass\n(g)\n5\n", r#""header":2"#).dump(), ["mass (g) integer: 5"]);
    assert_eq!(
        csv("1,2\n3,4\n", r#""header":false"#).dump(),
        ["column_1 integer: 1|3", "column_2 integer: 2|4"]
    );
    assert_eq!(csv("a,b\n\"5,x\n", r#""quotes":false"#).column("a"), "text: \"5");
}

#[test]
fn ordinary_tables_raise_no_doubt() {
    for text in [
        "k,n\nA,1\nB,2\nC,3\n",
        ",name\na,Bob\nb,Al\n",
        "land,2019,2020\nNO,1,2\n",
        "a,b\n",
        "a,b\n1,\n,2\n",
    ] {
        assert_eq!(csv(text, "").schema().rows, text.lines().count() as u64 - 1, "{text}");
    }
}

#[test]
fn what_was_skipped_is_noted() {
    csv("a,A,\n 1,2,3\n\n4,5,6\n", "")
        .notes("skipped 1 blank row")
        .notes("round 1 value")
        .notes("`a_2` is named")
        .notes("`column_3` is named");
}

#[test]
fn a_fault_deep_in_a_large_file_names_its_own_line() {
    for end in ["\n", "\r\n", "\r"] {
        let rows = format!("1,\"two{end}lines\"{end}").repeat(100_000);
        let text = format!("a,b{end}{rows}1,2,3{end}{rows}4,5,6,7{end}");
        assert_has(
            &refusal(load_all(&[("t.csv", text.as_bytes())], "")),
            &["line 200002 has 3 fields"],
        );
    }
}

#[test]
fn an_endless_row_is_refused() {
    let text = format!("a,b\n1,\"{}", "x\n".repeat(20 << 20));
    assert_has(&refusal(load_all(&[("t.csv", text.as_bytes())], "")), &["line 2", "16 MiB"]);
}
