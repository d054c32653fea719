//! What a run takes from the data's cells stays in the store, unless the answer cites it.

use std::fmt::Write;

use serde_json::json;

use crate::lab::{Lab, SPEC, files_in};

const PERSONAL: [&str; 4] = ["Zenobia", "zenobia", "Larkspur", "987654"];
const TOP: &str =
    "SELECT arg_max(name, pay) AS top, max(address) AS far, count(*) AS n FROM orders";

/// Synthetic people in two teams, with `a` and `b` planned, and `b` written.
fn payroll(fields: &str, (file, source): (&str, &str)) -> Lab {
    let lab = Lab::planned("a, b");
    lab.write(&format!("variants/{file}"), source);
    let mut table =
        String::from("name,address,team,age,pay\nZenobia Quill,9 Larkspur Way,north,61,987654\n");
    for (row, letter) in ('a'..='k').enumerate() {
        let team = ["south", "north"][row % 2];
        writeln!(table, "Ann {letter}son,1 Main St,{team},{},{}", 30 + row, 1000 + row).unwrap();
    }
    lab.write("data/orders.csv", table);
    lab.edit(SPEC, "prior_exposure:", &format!("{fields}\nprior_exposure:"));
    lab.dda("lock").ok();
    lab
}

/// Everything in git's objects, in the register, in the workdir and in a bundle without data.
fn what_leaves(lab: &Lab) -> String {
    lab.dda("export --no-data ../bare.zip").ok();
    let mut all = lab
        .command("git")
        .args(["cat-file", "--batch", "--batch-all-objects"])
        .output()
        .unwrap()
        .stdout;
    for folder in [lab.state.clone(), lab.path(".analysis"), lab.path("reports")] {
        let files = files_in(&folder).into_iter();
        let files = files.filter(|(path, _)| !path.starts_with(lab.state.join("engines")));
        all.extend(files.flat_map(|(_, bytes)| bytes));
    }
    let mut zip =
        zip::ZipArchive::new(std::fs::File::open(lab.outside("bare.zip")).unwrap()).unwrap();
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index).unwrap();
        if !entry.name().unwrap().starts_with("store/") {
            std::io::copy(&mut entry, &mut all).unwrap();
        }
    }
    String::from_utf8_lossy(&all).into()
}

#[track_caller]
fn assert_lacks(text: &str, secrets: &[&str]) {
    assert_eq!(secrets.iter().find(|secret| text.contains(**secret)), None);
}

fn with_engines(lab: &Lab, clone: &str) -> Lab {
    let mut clone = lab.cloned(clone);
    clone.cache.clone_from(&lab.cache);
    clone
}

/// The workdir, a clone and a bundle, of which the last two have no outputs.
fn verifies_everywhere(lab: &Lab) {
    let data = format!("--data orders={}", lab.outside("orders.csv").display());
    std::fs::copy(lab.path("data/orders.csv"), lab.outside("orders.csv")).unwrap();
    let clone = with_engines(lab, "clone");
    lab.dda("verify").ok().says("verify: ok");
    clone.dda(&format!("verify {data}")).ok().says("verify: ok");
    lab.dda(&format!("verify ../bare.zip {data}")).ok().says("verify: ok");
}

#[test]
fn a_row_and_text_leave_nowhere_and_every_try_is_listed() {
    let lab = payroll("", ("b.sql", TOP));
    lab.run("a.sql", "SELECT * FROM orders ORDER BY pay DESC LIMIT 1", "").ok();
    let run = lab.run("b.sql", TOP, "").ok().run();
    assert_eq!(run["figures"], json!({"top": "Zenobia Quill", "far": "9 Larkspur Way", "n": 12}));
    assert_eq!(run["withheld"], json!(["top", "far"]));
    let picked =
        "SELECT name, pay, count(*) AS n FROM orders GROUP BY ALL ORDER BY pay DESC LIMIT 1";
    assert_eq!(
        lab.run("c.sql", picked, "--why look").ok().run()["withheld"],
        json!(["name", "pay"])
    );
    lab.dda("show b").ok().says("Zenobia Quill").says("unless cited: top, far");
    lab.dda("show a result.csv").ok().says("Zenobia Quill");

    lab.dda("report").ok();
    assert_lacks(&what_leaves(&lab), &PERSONAL);
    let tried = lab.read("reports/tried.csv");
    assert_eq!(tried.lines().count(), 4);
    assert!(
        tried.contains(r#"{""top"":""(withheld)"",""far"":""(withheld)"",""n"":12}"#),
        "{tried}"
    );
    verifies_everywhere(&lab);
}

#[test]
fn cited_text_is_published_alone_and_rules_weigh_text_that_is_not() {
    let lab = payroll(
        "rules: [{when: b.far < '5', then: Walk}, {when: b.n > 0, then: Drive}]",
        ("b.sql", TOP),
    );
    lab.run("a.sql", "SELECT max(name) AS last, max(address) AS far FROM orders", "").ok();
    lab.run("b.sql", TOP, "").ok();
    lab.write("answer.md", "The last is {{ a.last }}.\n");
    lab.dda("report").ok().says("Drive");
    let report = lab.read("reports/answer.md");
    assert!(
        report.contains("The last is Zenobia Quill") && report.contains("last = Zenobia Quill")
    );
    assert_lacks(&what_leaves(&lab), &["Larkspur"]);
    verifies_everywhere(&lab);

    let clone = with_engines(&lab, "restored");
    clone.dda("show a").ok().says("(withheld)").hides("Zenobia");
    clone.write("data/orders.csv", lab.read("data/orders.csv"));
    clone.dda("recover").ok();
    clone.dda("show a").ok().says("Zenobia");
}

#[test]
fn a_rule_that_cannot_be_applied_quotes_no_text() {
    let lab = payroll("rules: [{when: a.top > 0, then: Pay}]", ("b.sql", TOP));
    lab.run("a.sql", TOP, "").ok();
    lab.run("b.sql", TOP, "").ok();
    lab.dda("report").ok();
    assert!(lab.read("reports/answer.md").contains("values of two types"));
    assert_lacks(&what_leaves(&lab), &PERSONAL);
}

#[test]
fn a_frames_row_and_names_from_cells_are_withheld_and_still_serve() {
    let second = "import dda, os\ndda.figure('files', ' '.join(os.listdir('/in/a')))";
    let lab = payroll("needs: {b: [a]}", ("b.py", second));
    let first = r#"import dda
people = dda.table("orders")
top = people.iloc[0]
for column, cell in top.to_dict().items():
    dda.figure(column, cell)
for team, ages in people.groupby("team").age:
    dda.figure(f"oldest_{team}", ages.max())
dda.figure(top["name"].lower().replace(" ", "_"), top.pay)
dda.output(top["name"] + ".csv", people[:1])
"#;
    let run = lab.run("a.py", first, "").ok().run();
    assert_eq!(run["withheld"], json!(["name", "address", "team", "age", "pay", "zenobia_quill"]));
    lab.dda("show a withheld/names.json").ok().says(r#""withheld/1.csv": "Zenobia Quill.csv""#);
    assert_eq!(
        lab.run("b.py", second, "").ok().run()["figures"]["files"],
        "Zenobia Quill.csv figures.json"
    );
    for (id, contents) in [("c", "'{%s: [1]}'"), ("d", "'%s'")] {
        let source = format!(
            "import dda, json\nname = json.dumps(dda.table('orders').name[0])\n\
             open('/out/figures.json', 'w').write({contents} % name)"
        );
        lab.run(&format!("{id}.py"), source, "--why try").exits(1).says("is not valid");
    }
    lab.dda("report").ok();
    assert_lacks(&what_leaves(&lab), &PERSONAL);
    assert!(lab.read("reports/tried.csv").contains(r#"""oldest_north"":61"#));

    lab.write(
        "answer.md",
        "It is {{ a.zenobia_quill | round(1) }}.\n\n{{ bars a.age a.oldest_south }}\n",
    );
    lab.dda("report").ok();
    assert!(lab.read("reports/answer.md").contains("It is 987,654.0"));
    assert_lacks(&what_leaves(&lab), &["Zenobia", "Larkspur"]);
    verifies_everywhere(&lab);
}

#[test]
fn a_table_that_is_the_same_on_synthetic_data_is_flagged() {
    let by_team = "SELECT team, sum(pay) AS paid FROM orders GROUP BY team";
    let lab = payroll("", ("b.sql", by_team));
    lab.run(
        "a.sql",
        "SELECT 4.5 AS lift FROM orders HAVING sum(pay) IS NOT NULL UNION ALL SELECT 1",
        "",
    )
    .ok();
    lab.run("b.sql", by_team, "").ok();
    lab.write("answer.md", "{{ table a/result.csv }}\n\n{{ table b/result.csv }}\n");
    lab.dda("report")
        .ok()
        .says("a/result.csv does not depend on the data")
        .hides("b/result.csv does not");
    lab.verifies(2);
}
