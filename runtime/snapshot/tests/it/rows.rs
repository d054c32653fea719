//! No row is swallowed by a quote or taken for names, and none that is no data is counted.

use crate::harness::{assert_has, csv, load_all, refusal};

fn refused(text: &str, options: &str) -> String {
    refusal(load_all(&[("t.csv", text.as_bytes())], options))
}

#[test]
fn quotes_that_swallow_rows_are_refused() {
    for (text, line, rows) in [
        ("no\titem\tn\n1\t\"Long bolt\t10\n2\tnut\t20\n3\tnail 2\"\t30\n4\tpin\t40\n", 2, 4),
        ("no,item,n\r\n1,pin,5\r\n2,\"bolt,10\r\n3,nail 2\",30\r\n", 3, 3),
        ("no\tshop\tn\n1\tmine\t5\n2\t\"\t6\n3\t\"\t7\n", 3, 3),
        ("name,city\n\"bolt,rome\nnut,oslo\n\nnail\",lima\n", 2, 3),
        ("no, item\n1, \"bolt\n2, nail 2\"\n", 2, 2),
        ("item\n\"bolt\nnut\nnail 2\"\npin\n", 2, 4),
        ("id,\"item\na,bolt\nb,nail\"\nc,pin\n", 1, 3),
    ] {
        let message = refused(text, "");
        assert_has(&message, &[&format!("line {line} opens a quote"), "`quotes: false`"]);
        assert!(!message.contains("bolt"), "{message}");
        assert_eq!(csv(text, r#""quotes":false"#).schema().rows, rows, "{text}");
        if line > 1 {
            assert!(csv(text, r#""quotes":true,"header":true"#).schema().rows < rows, "{text}");
        }
    }
}

#[test]
fn so_are_quotes_in_two_different_columns() {
    for options in ["", r#""pad_rows":true"#] {
        let message = refused("shop,item,n\n\"Ace,bolt,5\nBest,nail 2\",6\nCoop,pin,7\n", options);
        assert_has(&message, &["line 2", "`quotes: false`"]);
    }
}

#[test]
fn real_cells_of_several_lines_read() {
    for cell in [
        "two\nlines",
        "12 Main St, Apt 4\nSpringfield, IL",
        "red,green\nblue,black",
        "Hello,\n\nthanks, and goodbye,\nAda",
        "{\n \"\"a\"\": 1,\n \"\"b\"\": 2\n}",
    ] {
        for text in
            [format!("id,note,n\n1,\"{cell}\",5\n2,x,6\n"), format!("id,note\n1,\"{cell}\"\n2,x\n")]
        {
            for options in ["", r#""pad_rows":true"#] {
                let cells = [cell.replace("\"\"", "\""), "x".into()];
                assert_eq!(csv(&text, options).values("note"), cells);
            }
        }
    }
}

#[test]
fn a_qualtrics_export_has_its_first_row_as_names() {
    let text = "Finished,Q7\nFinished,\"How many\nrooms?\"\n\"{\"\"ImportId\"\":\"\"finished\"\"}\",\"{\"\"ImportId\"\":\"\"QID7\"\"}\"\n1,3\n0,5\n";
    for options in ["", r#""header":true"#] {
        let table = csv(text, options).notes("3 rows as the header of a Qualtrics export");
        assert_eq!(table.dump(), ["finished integer: 1|0", "q7 integer: 3|5"]);
    }
}

#[test]
fn more_header_rows_are_refused_with_their_number() {
    for (above, words) in [
        ("Where,How heavy,How long\ntext,kg,m\n", "lines 2 to 3"),
        ("Where,,\nplace,weight,length\n-,kg,m\n", "lines 2 to 4"),
        ("1,kg,m\n", "line 2"),
        ("Response,,\n", "line 2"),
    ] {
        let text = format!("site,mass,size\n{above}a,1.5,2\nb,2.5,3\nc,4,4\n");
        let rows = above.lines().count() + 1;
        assert_has(&refused(&text, ""), &[words, &format!("`header: {rows}`")]);
        assert_eq!(csv(text, &format!(r#""header":{rows}"#)).schema().rows, 3);
    }
    let missing = "id,before,after\n1,absent,absent\n2,5,6\n3,7,8\n";
    assert_eq!(csv(missing, "").schema().rows, 3);
}

#[test]
fn a_first_row_like_the_rest_never_becomes_names() {
    for text in [
        "ada example,ada@example.com\nben example,ben@example.com\n",
        "ada@example.com\n",
        "Ada Example,New York\nBen Example,Rome\nCy Example,Lima\n",
        "Ada\nBen\nCy\n",
        "ada,north\nben,south\ncy,north\n",
        "yes\nno\nyes\n",
        "ada,north\nada,north\nben,south\n",
        "Ada,1987\nBen,1990\n",
        "Ada,NA\nBen,5\n",
        "Ada,,x\nBen,5,y\n",
        "ada,p-001\nben,p-002\n",
        "Ada,control group\nBen,treated group\n",
    ] {
        let message = refused(text, "");
        assert_has(&message, &["line 1 looks like", "`header"]);
        assert!(!message.to_lowercase().contains("ada"), "{message}");
        assert_eq!(csv(text, r#""header":false"#).schema().rows, text.lines().count() as u64);
    }
}

#[test]
fn a_header_over_text_needs_no_key() {
    for text in [
        "Name,Hobby,Pet\nAda,Chess,Cat\nBen,Golf,Dog\n",
        "fruit,taste\napple,sweet\nlime,sour\n",
        "Fruit,Taste\napple,sweet\nlime,sour\n",
        "Full Name,Contact\nAda Example,ada@example.com\n",
        "Bird,Isle\nTern,Skye\nGull,Mull\nTern,Mull\nGull,Skye\nTern,Skye\nGull,Mull\n",
        "Q1,Q2\nYes,No\nNo,No\n",
        "Land,2020\nNorway,5\nChile,7\n",
        "Market,NA,EU\nToys,5,6\nBooks,7,8\n",
    ] {
        assert_eq!(csv(text, "").schema().rows, text.lines().count() as u64 - 1, "{text}");
    }
}

#[test]
fn totals_anywhere_are_refused_until_they_are_called_data() {
    for (rows, line) in [
        ("Total,,61\neast,a,10\neast,b,20\nwest,a,30\n", 2),
        ("east,a,10\neast,b,20\nEast Total,,30\nwest,a,5\nwest,b,6\nWest Total,,11\n", 4),
        ("east,a,10\neast,b,20\neast,Subtotal,30\nwest,a,5\nwest,Subtotal,5\n", 4),
        ("east,a,10\neast,b,20\nTotal,,30\nLargest,,20\n", 4),
        ("east,a,10\neast,b,20\nAverage,,15\n", 4),
    ] {
        let text = format!("region,shop,sales\n{rows}");
        assert_has(
            &refused(&text, ""),
            &[&format!("line {line} is likely a total"), "`totals: true`"],
        );
        assert_eq!(csv(text, r#""totals":true"#).schema().rows, rows.lines().count() as u64);
    }
    for text in [
        "year,sex,n\n2023,Total,5\n2023,Men,2\n2023,Women,3\n2024,Total,9\n2024,Men,4\n2024,Women,5\n",
        "film,n\nTotal Recall,4\nAlien,2\nUp,9\n",
    ] {
        assert_eq!(csv(text, "").schema().rows, text.lines().count() as u64 - 1, "{text}");
    }
}

#[test]
fn a_quoted_null_is_a_row_of_a_table_of_one_column() {
    assert_eq!(csv("score\n\"\"\n4\n\n\"\"\n6\n", "").column("score"), "integer: null|4|null|6");
    assert_eq!(csv("a,b\n1,2\n\"\"\n3,4\n", "").column("a"), "integer: 1|3");
}
