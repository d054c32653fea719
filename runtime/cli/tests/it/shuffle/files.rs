//! A variant that reads the raw file sees the shuffle there, or there is no test.

use super::{GAP, ORDERS, SHUFFLE, of_cells, planned, ran};
use crate::lab::{CONFIG, Lab, SPEC, Said, test_python};

fn reading(call: &str) -> String {
    format!(
        "import dda, pandas as pd\nby = {call}.groupby('arm').total.mean()\ndda.figure('gap', by['b'] - by['a'])"
    )
}

#[track_caller]
fn sees_the_shuffle(lab: Lab, call: &str) {
    let lab = ran(lab);
    lab.run("raw.py", reading(call), "--why x").ok();
    let found = lab.json("test");
    let p = of_cells(&found, "p");
    assert!(p[0] < 0.3 && p[1] == p[0] && of_cells(&found, "adjusted_p") == p, "{call}: {found}");
}

#[test]
fn text_as_people_save_it_is_shuffled_in_place() {
    let lab = planned(SHUFFLE, &[("a.sql", GAP)]);
    let saved = ORDERS
        .replace(",b,", ",\"b\",")
        .replace("n,3", "\"n,\n\"\"x\"\"\",3")
        .replace("s,5,a,22", "\ns,5,a,22");
    lab.write("data/orders.csv", format!("\u{feff}{}", saved.trim_end().replace('\n', "\r\n")));
    sees_the_shuffle(lab, "pd.read_csv('data/orders.csv')");

    let lab = planned(SHUFFLE, &[("a.sql", GAP)]);
    let (north, south) = ORDERS.split_at(ORDERS.find("s,4").unwrap());
    lab.write("data/orders.csv", north);
    lab.write("data/south.csv", format!("site,team,arm,total\n{south}"));
    lab.edit(CONFIG, "orders.csv", "*.csv");
    sees_the_shuffle(lab, "pd.concat(map(pd.read_csv, ['data/orders.csv', 'data/south.csv']))");
}

#[test]
fn other_formats_are_written_again() {
    let Some(python) = test_python() else { return };
    for (file, write, read) in [
        (
            "orders.dta",
            "astype({'arm': 'category'}).to_stata(file, write_index=False)",
            "read_stata(file)",
        ),
        (
            "orders.jsonl",
            "to_json(file, orient='records', lines=True)",
            "read_json(file, lines=True)",
        ),
        ("orders.csv.gz", "to_csv(file, index=False)", "read_csv(file)"),
    ] {
        // Stata's codes and their labels are two columns, which move together.
        let gap =
            if file.ends_with("dta") { GAP.replace("arm =", "arm_label =") } else { GAP.into() };
        let lab = planned(SHUFFLE, &[("a.sql", &gap)]);
        let named = |call: &str| call.replace("(file", &format!("('data/{file}'"));
        let convert =
            format!("import pandas as pd; pd.read_csv('data/orders.csv').{}", named(write));
        Said::from(lab.command(&python).args(["-c", &convert]).output().unwrap()).ok();
        lab.edit(CONFIG, "orders.csv", file);
        sees_the_shuffle(lab, &format!("pd.{}", named(read)));
    }
}

#[test]
fn what_would_run_on_unshuffled_data_is_refused() {
    let lab = planned(SHUFFLE, &[("a.sql", GAP)]);
    lab.write("data/arm=a/1.csv", "total\n1\n2\n");
    lab.write("data/arm=b/1.csv", "total\n3\n5\n");
    lab.edit(CONFIG, "orders.csv", "*/1.csv");
    let lab = ran(lab);
    lab.run(
        "raw.py",
        "import dda\ndda.figure('gap', len(open('/data/orders/arm=b/1.csv').read()))",
        "--why x",
    )
    .ok();
    lab.dda("test").exits(1).says("`raw` reads the raw files of `orders`, and dda cannot write");

    let lab = planned(SHUFFLE, &[("a.sql", GAP)]);
    lab.edit(CONFIG, "  orders:", "  again: {paths: [data/orders.csv]}\n  orders:");
    lab.edit(SPEC, "[orders]", "[orders, again]");
    let lab = ran(lab);
    lab.run("b.sql", GAP.replace("orders", "again"), "--why x").ok();
    lab.dda("test").exits(1).says("under another alias");
}

#[test]
fn a_draw_that_turns_to_the_unshuffled_file_has_failed() {
    let code = "import dda\nreal = dda.table('orders').arm[11] == 'b'\n\
        dda.figure('gap', 9 if real else 0 * len(open('/data/orders/orders.csv').read()))";
    let found = ran(planned(SHUFFLE, &[("a.py", code)])).json("test");
    assert!(of_cells(&found, "failed")[0] > 8.0 && found["primary_p"] == 1.0, "{found}");
}
