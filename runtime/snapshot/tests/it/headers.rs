//! No key of the config turns a row of the table into names.

use crate::harness::{assert_has, csv, load_all, refusal};

fn refused(name: &str, text: &str, options: &str) -> String {
    let message = refusal(load_all(&[(name, text.as_bytes())], options));
    assert!(!message.to_lowercase().contains("ada"), "{message}");
    message
}

#[test]
fn no_header_key_reaches_a_row_of_data() {
    type Row = fn(usize) -> String;
    let tables: [(&str, Row); 6] = [
        ("name,email,pay", |n| format!("Ada {n},ada{n}@example.com,{}", 31_000 + n)),
        ("name,born", |n| format!("Ada,{}", 1950 + n)),
        ("name,day,paid", |n| format!("Ada,2024-01-{:02},true", n % 28 + 1)),
        ("name,before,after", |n| format!("Ada,{},{n}", if n == 1 { "absent" } else { "7" })),
        ("name,arm", |n| format!("ada{},treatment", char::from(b'a' + n as u8 % 26))),
        ("address", |n| format!("{n} Ada Street")),
    ];
    for (names, row) in tables {
        let text = format!("{names}\n{}\n", Vec::from_iter((1..=60).map(row)).join("\n"));
        for options in [
            r#""header":2"#,
            r#""header":50"#,
            r#""header":61"#,
            r#""header":255"#,
            r#""skip_rows":1"#,
            r#""skip_rows":1,"header":true"#,
            r#""skip_rows":30,"header":1"#,
            r#""skip_rows":60,"header":true"#,
            r#""skip_rows":9,"header":true,"delimiter":"|""#,
            r#""skip_rows":9,"header":true,"delimiter":"@""#,
        ] {
            assert_has(&refused("a.csv", &text, options), &["line"]);
        }
        let listed = format!(r#""skip_rows":1,"header":{:?}"#, Vec::from_iter(names.split(',')));
        assert_eq!(csv(&text, &listed).dump(), csv(&text, "").dump());
    }
}

#[test]
fn a_file_without_a_header_has_none_whatever_the_config_says() {
    for text in [
        "Ada,31000\nBen,32000\n",
        "Ada,1987\nBen,1990\n",
        "Ada,2024-01-05\nBen,2024-02-06\n",
        "Ada,ada@example.com\nBen,ben@example.com\n",
        "ada,north\nben,south\ncy,north\n",
        "Ada,31000\n",
        "id,\"item\nada,bolt\nb,nail\"\nc,pin\n",
    ] {
        let message = refused("a.csv", text, r#""header":true,"quotes":true"#);
        assert_has(&message, &["line 1 looks like data", "`header`"]);
    }
}

#[test]
fn a_header_of_values_or_below_a_title_is_read_where_it_is_unlike_the_rows() {
    for (text, options, name) in [
        ("Land,1/22/2020,1/23/2020\nChile,5,6\nPeru,7,8\n", r#""header":true"#, "1/23/2020"),
        (",0,1,2\n0,5,6,9\n1,7,8,3\n", r#""header":true"#, "2"),
        ("Fruit,Taste\nApple,Sweet\nLime,Sour\n", r#""header":true"#, "taste"),
        ("Births\nLand,2019,2020\nChile,5,6\nPeru,7,8\n", r#""skip_rows":1"#, "2020"),
        ("Staff\nWho,Home Town\nAda,Rome\nBen,Lima\n", r#""skip_rows":1"#, "home town"),
        ("Land,Births,Births\n,2019,2020\nChile,5,6\nPeru,7,8\n", r#""header":2"#, "births 2020"),
        ("Sales,,,\nshop,kind,day,n\na,x,Mon,1\nb,y,Tue,2\n", r#""header":2"#, "n"),
    ] {
        assert_eq!(csv(text, options).schema().columns.last().unwrap().name, name);
    }
}

#[test]
fn a_file_of_another_format_or_encoding_does_not_become_names() {
    refused("a.txt", "{\"who\": \"ada\"}\n{\"who\": \"ben\"}\n", "");
    refused("a.csv", "who,pay\nada,100\n", r#""encoding":"utf-16le""#);
    for text in ["{\"day\":1,\"ada@example.com\":5}\n", "{\"ada\":5}\n{\"ben\":6}\n{\"cy\":7}\n"] {
        assert_has(&refused("a.jsonl", text, ""), &["keys of its objects look like data"]);
    }
}
