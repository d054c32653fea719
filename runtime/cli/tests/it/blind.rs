//! Before the lock: `meta` and `rehearse` show no value, and are no look.

use crate::lab::{CONFIG, JOURNAL, Lab, SPEC, echo, files_in};

const PEOPLE: &str = "Email,Arm,Total\nann@example.com,control,31337.25\nbo@example.com,treated,\nann@example.com,control,4242.5\n";
const MEANS: &str = r#"fn main() {
    let orders = dda_guest::table("orders");
    println!("{:?}", orders.column::<Option<String>>("email"));
    for (arm, total) in orders.group_by("arm").summary("total") {
        dda_guest::figure(arm, total.mean());
    }
}"#;

fn people() -> Lab {
    let lab = Lab::planned("a");
    lab.write("data/orders.csv", PEOPLE);
    lab.write("variants/a.rs", MEANS);
    lab
}

/// Personal data needs that tier. Returns the snapshot.
fn locked_at_decide(lab: &Lab) -> serde_json::Value {
    lab.edit(crate::lab::SPEC, "EXPLORE", "DECIDE");
    lab.list_reviewers(&lab.reviewer("first"));
    lab.dda("approve plan --no-sign").ok();
    lab.dda("review run teardown").ok();
    lab.json("lock")["snapshot"].clone()
}

#[test]
fn meta_gives_the_shape_and_writes_nothing() {
    let lab = people();
    lab.write(SPEC, "not written yet");
    // Any command has git ignore the data.
    lab.dda("status");
    let before = files_in(&lab.work);
    let meta =
        lab.dda("meta orders --json").ok().hides("31337").hides("ann@").hides("control").json();
    assert_eq!((&meta["rows"], &meta["files"][0]["name"]), (&3.into(), &"orders.csv".into()));
    assert_eq!(
        (&meta["columns"][2]["name"], &meta["columns"][2]["type"]),
        (&"total".into(), &"float".into())
    );
    lab.dda("meta").ok().says("orders: 3 rows, 3 columns");
    lab.dda("meta nothing").exits(2).says("only: orders");
    assert!(before == files_in(&lab.work));
}

#[test]
fn listing_labels_is_disclosed_and_is_no_look() {
    let lab = people();
    lab.edit(CONFIG, "csv]", "csv]\n    pii_columns: [email]");
    lab.dda("meta orders --levels email").exits(1).says("pii_columns").hides("ann@");
    lab.dda("meta orders --levels total").exits(1).hides("31337");
    assert_eq!(lab.events().len(), 1);
    assert_eq!(
        lab.json("meta orders --levels ARM")["levels"]["arm"],
        serde_json::json!(["control", "treated"])
    );
    assert!(!lab.read(JOURNAL).contains("control"));
    locked_at_decide(&lab);
    assert_eq!(lab.json("status")["label"], "pre-data");
    lab.dda("log").ok().says("the labels of `arm` in `orders` were listed");

    // After the lock it is the snapshot that is described.
    lab.write("data/orders.csv", "other\n1\n");
    lab.dda("meta orders --levels arm").ok().says("as locked").says("treated");
}

#[test]
fn labels_that_tell_rows_apart_are_not_listed() {
    let lab = people();
    lab.dda("meta orders --levels email").exits(1).says("e-mail addresses").hides("ann@");
    let kinds = ["cat", "cat", "cat", "dog", "dog", "dog", "cat", "Ann's parrot"];
    let rows = kinds.iter().enumerate().map(|(n, kind)| format!("Ann {},{kind},{n}\n", n.max(1)));
    lab.write("data/orders.csv", format!("name,kind,n\n{}", String::from_iter(rows)));
    lab.dda("meta orders --levels name").exits(1).says("hardly repeat").hides("Ann");
    assert_eq!(lab.events().len(), 1);
    let listed = lab.dda("meta orders --levels kind --json").ok().hides("parrot").json();
    assert_eq!(listed["levels"]["kind"], serde_json::json!(["cat", "dog"]));
    assert_eq!(listed["withheld"]["kind"], 1);

    // Each person has three rows, so their names and pay repeat.
    let rows = (0..36).map(|n| format!("Ann {},{}\n", n / 3, 31_000 + n / 3));
    lab.write("data/orders.csv", format!("name,pay\n{}", String::from_iter(rows)));
    lab.dda("meta orders --levels name --levels pay").ok().hides("Ann").hides("3100");
}

#[test]
fn no_other_config_lists_or_hands_over_a_personal_column() {
    let lab = people();
    lab.edit(CONFIG, "csv]", "csv]\n    pii_columns: [arm]\n  again: {paths: [./data/*.csv]}");
    lab.dda("meta again --levels arm").exits(1).says("pii_columns").hides("control");
    lab.edit(SPEC, "[orders]", "[orders, again]");
    lab.dda("lock").exits(1).says("would show its personal column `arm`");
    lab.edit(SPEC, "[orders, again]", "[orders]");

    locked_at_decide(&lab);
    lab.edit(CONFIG, "pii_columns: [arm]", "totals: true");
    lab.dda("meta orders --levels arm").exits(1).says("pii_columns").hides("control");
    lab.dda("approve config --no-sign").exits(1).says("takes `arm` out of the `pii_columns`");
    lab.edit(CONFIG, "totals: true", "header: [a, b, c]\n    skip_rows: 1");
    lab.dda("meta orders --levels b").exits(1).says("pii_columns").hides("control");
}

#[test]
fn rows_that_the_config_calls_a_header_are_neither_shown_nor_locked() {
    let lab = people();
    lab.edit(CONFIG, "csv]", "csv]\n    header: 3");
    lab.list_reviewers(&lab.reviewer("first"));
    for step in ["meta", "rehearse variants/a.rs", "review packet", "lock"] {
        lab.dda(step).exits(2).says("line 2 looks like data").hides("ann@").hides("31337");
    }
    assert_eq!(lab.events().len(), 1);
}

#[test]
fn a_rehearsal_is_made_up_and_leaves_no_trace() {
    let lab = people();
    lab.edit(
        SPEC,
        "exposure: none",
        "exposure: none\nexpect: {orders: {arm: {levels: [yes, no]}, total: {min: 5, max: 6}}}",
    );
    // Any command has git ignore the data.
    lab.dda("status");
    let before = (files_in(&lab.work), files_in(&lab.state));
    let rehearsed =
        lab.dda("rehearse variants/a.rs --json").ok().says("MADE UP").hides("ann@").json();
    for arm in ["yes", "no", "null"] {
        assert!((5.0..=6.0).contains(&rehearsed["figures"][arm].as_f64().unwrap()), "{rehearsed}");
    }
    assert!(before == (files_in(&lab.work), files_in(&lab.state)));

    lab.write("variants/raw.wat", echo("raw"));
    lab.dda("rehearse variants/raw.wat").ok().says("Email,Arm,Total").hides("31337");
    lab.dda("lock").ok();
    assert_eq!(lab.json("rehearse variants/a.rs")["figures"], rehearsed["figures"]);
    lab.edit("variants/a.rs", "Option<String>", "String");
    lab.dda("rehearse variants/a.rs").exits(1).says("`email` has nulls");
    assert_eq!(lab.run("a.rs", MEANS, "").ok().run()["label"], "locked");
}

#[test]
fn a_source_that_does_not_exist_yet_is_rehearsed_from_the_plan() {
    let lab = Lab::planned("a");
    std::fs::remove_file(lab.path("data/orders.csv")).unwrap();
    lab.edit(
        SPEC,
        "exposure: none",
        "exposure: none\nexpect: {orders: {arm: {levels: [only], nulls: false}}}",
    );
    lab.write("variants/a.wat", echo("a"));
    lab.dda("rehearse variants/a.wat").ok().says("does not exist yet").says("| only");
}

#[test]
fn a_file_that_cannot_be_read_locks_nothing() {
    let lab = Lab::planned("a");
    lab.write("data/orders.csv", "arm,total\nsecret,1,2\n");
    lab.dda("lock").exits(2).says("source `orders`: orders.csv: line 2").hides("secret");
    assert!(lab.events().len() == 1 && !lab.store().exists());
}

#[test]
fn personal_data_reaches_no_guest_and_nothing_committed() {
    let lab = people();
    lab.edit(CONFIG, "csv]", "csv]\n    pii_columns: [email]");
    let snapshot = locked_at_decide(&lab);
    let run = lab.run("a.rs", MEANS, "").ok().hides("example.com").run();
    assert_eq!(run["figures"]["control"], 17789.875);
    let pseudonyms: Vec<_> =
        run["stdout"].as_str().unwrap().split('"').skip(1).step_by(2).collect();
    assert!(pseudonyms[0] == pseudonyms[2] && pseudonyms[0] != pseudonyms[1]);
    lab.run("raw.wat", echo("raw"), "--why test").hides("example.com");
    lab.dda("profile").ok().hides(pseudonyms[0]);

    let key = lab.read(".git/dda/pseudonym-key");
    for (path, bytes) in files_in(&lab.path(".analysis")).into_iter().chain(files_in(&lab.state)) {
        let text = String::from_utf8_lossy(&bytes);
        assert!(
            ["ann@example", &key, pseudonyms[0]].iter().all(|secret| !text.contains(secret)),
            "{path:?}"
        );
    }
    lab.dda("verify --deep").ok();

    // Another repository has another key, so its pseudonyms cannot be matched with these.
    let other = people();
    other.edit(CONFIG, "csv]", "csv]\n    pii_columns: [email]");
    assert_ne!(locked_at_decide(&other), snapshot);
}
