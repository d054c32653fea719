//! Data that a custodian holds: the analyst's steps, and what a reader makes of the receipts.

mod reach;
mod release;

use serde_json::{Value, json};

use crate::bundle::{entries, exported};
use crate::lab::{CONFIG, Lab, SPEC, Said, files_in, spec};

/// In no output that the tests release.
pub const SECRET: &str = "7654321";
const GAP: &str = "SELECT avg(total) FILTER (arm = 'b') - avg(total) FILTER (arm = 'a') AS gap, count(*) AS n FROM orders";

/// An analyst, and a custodian with a state folder of its own.
pub struct Held {
    pub lab: Lab,
    pub vault: Lab,
}

fn orders() -> String {
    let row = |row: usize| {
        let total = if row == 7 { SECRET.into() } else { format!("{}.5", 100 + row * 37 % 91) };
        format!(
            "p{row}@example.com,{},{},{total}\n",
            ["a", "b"][row % 2],
            if row < 3 { "isle" } else { "main" }
        )
    };
    format!("email,arm,region,total\n{}", String::from_iter((0..60).map(row)))
}

impl Held {
    pub fn planned(release: &str) -> Self {
        let lab = Lab::new();
        let mut vault = lab.at(lab.outside("the vault"));
        vault.state = lab.outside("vault-register");
        vault.write("orders.csv", orders());
        vault
            .dda("custodian --config vault.yaml --data orders=orders.csv")
            .ok()
            .says("holds orders: 60 rows")
            .says("email, arm, region, total");
        vault.edit("vault.yaml", "release: review", &format!("release: {release}"));
        let held = Self { lab, vault };
        held.plan(&held.lab, "team-a");
        held
    }

    fn plan(&self, lab: &Lab, analyst: &str) {
        let command = json!([
            env!("CARGO_BIN_EXE_dda"),
            "serve",
            "--config",
            self.vault.path("vault.yaml"),
            "--analyst",
            analyst
        ]);
        self.plan_with(lab, &format!("command: {command}"));
    }

    fn plan_with(&self, lab: &Lab, reach: &str) {
        lab.dda("init").ok();
        let key = self.vault.read("vault.key.pub");
        lab.write(
            CONFIG,
            format!(
                "version: 1\ndata_roots:\n  orders: {{custodian: {{{reach}, key: \"{}\"}}}}\n",
                key.trim()
            ),
        );
        lab.write(SPEC, spec("a"));
        lab.write("variants/a.sql", GAP);
    }

    fn specify(&self, fields: &str) {
        self.lab.edit(SPEC, "prior_exposure:", &format!("{fields}\nprior_exposure:"));
    }

    fn set(&self, line: &str) {
        self.vault.write("vault.yaml", format!("{}{line}\n", self.vault.read("vault.yaml")));
    }

    fn release(&self, words: &str) -> Said {
        self.vault.dda(&format!("release {words} --config vault.yaml"))
    }

    fn waiting(&self) -> Vec<Value> {
        self.release("list --json").ok().json()["runs"].as_array().unwrap().clone()
    }

    fn approve_all(&self) {
        self.release("show").ok();
        self.release("approve").ok();
    }

    /// A stranger, with the bundle, the custodian's key and the data in their folder.
    fn reader(&self) -> Lab {
        let reader = Lab::new();
        reader.write("it.zip", exported(&self.lab, ""));
        reader.write("key.pub", self.vault.read("vault.key.pub"));
        reader.write("orders.csv", self.vault.read("orders.csv"));
        reader
    }

    /// In the analyst's folder, git's and the register.
    #[track_caller]
    fn has_kept(&self, secret: &str) {
        let all = [&self.lab.work, &self.lab.state].into_iter().flat_map(|it| files_in(it));
        for (file, bytes) in all {
            assert!(!String::from_utf8_lossy(&bytes).contains(secret), "{file:?}");
        }
    }
}

#[test]
fn the_analysts_steps_are_as_ever_and_give_the_numbers_of_a_local_analysis() {
    let held = Held::planned("all");
    held.specify("grid: {a: {unused: [1, 2]}}\nshuffle: {source: orders, column: arm, figure: gap, draws: 19}");
    let lab = &held.lab;
    assert_eq!(lab.json("meta orders")["rows"], 60);
    lab.dda("meta orders --levels arm").ok().says(r#"["a","b"]"#);
    for step in ["rehearse variants/a.sql", "lock", "run --all", "test"] {
        lab.dda(step).ok();
    }
    lab.write(
        "answer.md",
        "It is {{ a.gap }}, {{ a.shuffle_p | p }}.\n\n{{ table a/result.csv }}\n",
    );
    lab.dda("report").ok();
    held.has_kept(SECRET);
    lab.dda("profile").ok().says("orders: 60 rows");
    lab.dda("go").ok();
    lab.dda("archive").ok();

    let local = Lab::planned("a");
    local.write("data/orders.csv", orders());
    local.dda("lock").ok();
    assert_eq!(local.run("a.sql", GAP, "").run()["figures"], lab.json("log")["runs"][0]["figures"]);
    let report = lab.read("reports/answer.md");
    assert!(
        report.contains("Looks off the record were prevented, as far as its key")
            && report.contains("with no review")
    );
    assert!(!report.contains("privat") && !report.contains("anonym"), "{report}");
}

#[test]
fn a_reader_needs_the_key_the_data_or_the_custodian() {
    let held = Held::planned("all");
    held.specify("shuffle: {source: orders, column: arm, figure: gap, draws: 19}");
    held.lab.write("answer.md", "It is {{ a.gap }}.\n\n{{ table a/result.csv }}\n");
    held.lab.dda("go").ok();
    let reader = held.reader();
    let bundle = entries(&std::fs::read(reader.path("it.zip")).unwrap());
    assert!(bundle.iter().all(|(_, bytes)| !String::from_utf8_lossy(bytes).contains(SECRET)));

    reader
        .dda("verify it.zip")
        .exits(5)
        .says("attested, and not replayed here")
        .says("--trust FILE");
    reader.write("other.pub", Held::planned("all").vault.read("vault.key.pub"));
    reader.dda("verify it.zip --trust other.pub").exits(5);
    let trusting = reader.json("verify it.zip --trust key.pub");
    assert_eq!(
        (&trusting["replayed"], trusting["attested"].as_array().unwrap().len()),
        (&json!(0), 2)
    );
    let own = reader.json("verify it.zip --data orders=orders.csv");
    assert_eq!(
        [&own["replayed"], &own["tests"], &own["attested"]],
        [&json!(1), &json!(1), &json!([])]
    );

    for index in 1..=2 {
        reader.write(
            &format!("{index}.json"),
            reader.json(&format!("verify it.zip --shard {index}/2")).to_string(),
        );
    }
    reader.dda("verify it.zip --merge 1.json 2.json").exits(5);
    reader.dda("verify it.zip --trust key.pub --merge 1.json 2.json").ok();

    let asked = |command: &str| {
        let mut there = held.vault.dda_command("verify");
        Said::from(
            there.arg(reader.path("it.zip")).args(["--custodian", command]).output().unwrap(),
        )
    };
    held.vault.write(
        "ask.sh",
        format!(
            "{} serve --config vault.yaml --analyst referee | tee reply",
            env!("CARGO_BIN_EXE_dda")
        ),
    );
    asked("sh ask.sh").ok().says("has made 2 runs again for you").hides("later look");
    asked("cat reply").exits(1).says("not for what this record asked");
    held.lab.run("b.sql", GAP, "--why x").ok();
    asked("sh ask.sh").ok().says("1 later look");
    held.vault.edit("vault.yaml", "{paths:", "{pii_columns: [email], paths:");
    asked("sh ask.sh").exits(5);
}

#[test]
fn python_reads_the_file_and_rust_is_built_there_and_personal_columns_stay_pseudonyms() {
    let held = Held::planned("all");
    held.lab.dda("lock").ok();
    let python = "import dda, pandas as pd\ndda.figure('n', len(pd.read_csv('orders.csv')))";
    assert_eq!(held.lab.run("b.py", python, "--why x").ok().run()["figures"]["n"], 60);
    let rust = "fn main() { dda_guest::figure(\"n\", dda_guest::table(\"orders\").count()) }";
    let run = held.lab.run("c.rs", rust, "--why x --limit seconds=99999").ok().run();
    assert_eq!(run["figures"]["n"], 60);
    assert!(held.lab.read(crate::lab::JOURNAL).contains(r#"\"seconds\":600"#));

    held.vault.edit("vault.yaml", "{paths:", "{pii_columns: [email], paths:");
    held.lab.dda("run a").exits(1).says("not one that this custodian still holds");
    held.lab.dda("lock --amend personal").ok();
    held.lab
        .run("d.sql", "SELECT min(email) AS first FROM orders", "--why x")
        .ok()
        .hides("example.com");
    held.lab.dda("run --all --why again").ok();
    let found = held
        .reader()
        .dda("verify it.zip --data orders=orders.csv --trust key.pub --json")
        .ok()
        .json();
    assert_eq!((&found["replayed"], found["attested"].as_array().unwrap().len()), (&json!(3), 1));
}

#[test]
fn a_clone_gets_the_outputs_again_and_a_report_needs_no_custodian() {
    let held = Held::planned("all");
    held.lab.write("answer.md", "{{ table a/result.csv }}\n");
    held.lab.dda("go").ok();
    let mut clone = held.lab.cloned("clone");
    clone.cache.clone_from(&held.lab.cache);
    let mut stranger = held.lab.cloned("stranger");
    (stranger.cache, stranger.state) = (held.lab.cache.clone(), held.lab.outside("their-register"));
    stranger.dda("recover").exits(1).says("which you have never run").says("DDA_CUSTODIAN");
    clone.state.clone_from(&held.lab.state);
    clone.dda("recover").ok().says("from the custodian");
    std::fs::remove_file(held.vault.path("vault.yaml")).unwrap();
    clone.write("answer.md", "Anew.\n\n{{ table a/result.csv }}\n");
    clone.dda("report").ok().says("rests on the receipts at hand");
    clone.dda("run a").exits(2).says("did not answer through");
}

#[test]
fn several_analysts_work_at_once_and_each_has_their_own_count() {
    let held = Held::planned("all");
    let labs = ["team-a", "team-b", "team-c", "team-d"].map(|name| {
        let lab = Lab::new();
        held.plan(&lab, name);
        lab
    });
    std::thread::scope(|scope| labs.iter().for_each(|lab| _ = scope.spawn(|| lab.dda("go").ok())));
    for lab in &labs {
        assert!(lab.read("reports/answer.md").contains("with 1 look at this data"));
    }
    assert_eq!(held.release("list --all --json").json()["runs"].as_array().unwrap().len(), 4);
}

#[test]
fn an_entry_that_cannot_work_is_refused_with_its_cause() {
    for (from, to, cause) in [
        ("{custodian", "{paths: [a.csv], custodian", "leave only `custodian`"),
        ("command:", "folder: x, command:", "either a `command` or a `folder`"),
        ("ssh-ed25519 AAAA", "ssh-ed25519 BBBB", "not an SSH public key"),
        ("\"serve\"", "\"serv\"", "did not answer through"),
    ] {
        let held = Held::planned("all");
        held.lab.edit(CONFIG, from, to);
        assert_ne!(held.lab.dda("lock").says(cause).code, Some(0));
    }
    let held = Held::planned("all");
    held.lab.write(CONFIG, held.lab.read(CONFIG) + "  own: {paths: [own.csv]}\n");
    held.lab.edit(SPEC, "[orders]", "[orders, own]");
    held.lab.dda("lock").exits(1).says("not all with one custodian");
}

#[test]
fn an_analyst_begins_from_the_custodians_entry_and_its_address_may_change() {
    let (held, lab) = (Held::planned("all"), Lab::new());
    let entry =
        held.vault.json("custodian --config vault.yaml --address nobody@invalid")["entry"].take();
    lab.write("entry.yaml", entry.as_str().unwrap().trim().replace('\n', "\r\n"));
    lab.write("a.sql", GAP);
    lab.dda("init --custodian a.sql --code a.sql --question Why? --seen none")
        .exits(2)
        .says("no entry of a custodian's");
    lab.dda("init --custodian entry.yaml --code a.sql --question Why? --seen none").ok();
    lab.write(
        "reach.sh",
        format!(
            "exec '{}' serve --config '{}' --analyst team-a",
            env!("CARGO_BIN_EXE_dda"),
            held.vault.path("vault.yaml").display()
        ),
    );
    Said::from(lab.dda_command("go").env("DDA_CUSTODIAN", "sh reach.sh").output().unwrap())
        .ok()
        .says("1 tried");
}
