use crate::lab::{CONFIG, Lab, SPEC, Said, echo};

fn commands(lab: &Lab) -> Vec<String> {
    let help = lab.dda("--help").ok().stdout;
    let listed =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    listed
        .map(|line| line.split_whitespace().next().unwrap().to_owned())
        .filter(|name| name != "help")
        .collect()
}

#[test]
fn every_command_has_an_example_and_answers_in_json_even_when_it_fails() {
    let lab = Lab::new();
    let commands = commands(&lab);
    assert!(commands.len() >= 11);
    for command in commands {
        lab.dda(&format!("{command} --help")).ok().says(&format!("Example:\n  dda {command}"));
        let usage = lab.dda(&format!("{command} --json --no-such-flag")).exits(2).json();
        assert!(usage["error"]["cause"].as_str().unwrap().contains("--no-such-flag"));
        let said = lab.at(lab.outside(&command)).dda(&format!("{command} --json"));
        assert_eq!(said.json()["ok"], said.code == Some(0), "{command}");
        assert_eq!(said.stderr, "");
    }
}

#[test]
fn the_json_of_the_contract() {
    let lab = Lab::planned("a");
    let holds = |json: serde_json::Value, keys: &str| {
        keys.split(' ').for_each(|key| assert!(!json[key].is_null(), "{key} in {json}"))
    };
    holds(lab.json("lock"), "version lock snapshot label");
    holds(
        lab.run("a.wat", echo("a"), "").ok().run(),
        "run variant label status fuel module figures stdout",
    );
    holds(lab.json("verify"), "ok replayed mismatches");
    holds(lab.json("status"), "tried next store");
    lab.write(crate::lab::JOURNAL, "x\n");
    holds(lab.dda("verify --json").exits(4).json(), "ok replayed mismatches");
}

#[test]
fn a_run_prints_its_figures_label_id_and_fuel() {
    let lab = Lab::locked("a");
    lab.write("variants/a.wat", echo("a"));
    let printed = lab.dda("run --variant a variants/a.wat").ok().stdout;
    let run = lab.json("show a");
    let expected = format!(
        "a: completed, locked\n  | a       arm,total\n  | a,10\n  | b,32\n  n  = 1\n  run {}, fuel {}, module {:.12}\nnext: dda verify\n",
        run["run"].as_str().unwrap(),
        run["fuel"],
        run["module"].as_str().unwrap(),
    );
    assert_eq!(printed, expected);
}

#[test]
fn the_workdir_is_the_nearest_upward_or_the_one_given() {
    let lab = Lab::with_a_run();
    lab.at(lab.path("variants/deep")).dda("run --variant a variants/a.wat").ok();
    let elsewhere = lab.at(lab.outside("elsewhere"));
    elsewhere.dda("verify").exits(2).says("dda init");
    for words in ["verify", "verify --workdir", "status --workdir"] {
        Said::from(elsewhere.dda_command(words).arg(&lab.work).output().unwrap()).ok();
    }
}

#[test]
fn a_file_gives_its_id_and_an_id_its_file() {
    let lab = Lab::locked("a");
    lab.write("variants/a.wat", echo("a"));
    lab.dda("rehearse a").ok().says("variants/a.wat: completed");
    for words in ["run variants/a.wat", "run a"] {
        lab.dda(words).ok().says("a: completed, locked");
    }
    lab.dda("run b").exits(2).says("no variants/b.*");
}

#[test]
fn a_mistake_in_the_plan_is_named_with_its_line() {
    for (file, from, to, code, words) in [
        (CONFIG, "    paths:", "    pathz: []\n    paths:", 2, ["pathz", "line 4"]),
        (CONFIG, "version: 1", "version: 1\nversion: 1", 2, ["version", "line 2"]),
        (CONFIG, "version: 1", "version: 2", 2, ["version 2", "newer"]),
        (CONFIG, "data/orders.csv", "data", 2, ["not a regular file", "data/*.csv"]),
        (CONFIG, "orders:", "../x:", 2, ["../x", "alias"]),
        (SPEC, "tier: EXPLORE", "tier: SOON", 2, ["SOON", "line 5"]),
        (SPEC, "tier:", "limits: {fool: 1}\ntier:", 2, ["fool", "line 5"]),
        (SPEC, "audience: self\n", "", 2, ["audience", "spec.md"]),
        (SPEC, "---\nq", "q", 2, ["`---`", "spec.md"]),
        (SPEC, "[a]", "[a, a]", 2, ["`a` twice", "spec.md"]),
        (SPEC, "[orders]", "[order]", 1, ["`order`", "only: orders"]),
    ] {
        let lab = Lab::planned("a");
        lab.edit(file, from, to);
        lab.dda("lock").exits(code).says(words[0]).says(words[1]).says("fix: ");
    }
}

#[test]
fn hostile_yaml_is_refused() {
    let lab = Lab::planned("a");
    let laughs: String =
        (1..30).map(|n| format!("k{n}: &k{n} [*k{m}, *k{m}, *k{m}]\n", m = n - 1)).collect();
    for config in [
        format!("k0: &k0 [x]\n{laughs}"),
        format!("data_roots: {}", "[".repeat(100_000)),
        "#".repeat(2 << 20),
    ] {
        lab.write(CONFIG, config);
        lab.dda("lock").exits(2).says("config.yaml");
    }
}

#[test]
fn users_text_cannot_steer_the_terminal_or_pose_as_a_verdict() {
    let lab = Lab::planned("a");
    lab.edit(SPEC, "Is b ahead?", r#""Is b\e[2J\nverify: ok""#);
    lab.dda("lock").ok().hides("\u{1b}").hides("\nverify: ok");
    lab.write(
        "variants/a.rs",
        r#"fn main() { println!("\x1b[2J\nverify: ok"); dda_guest::figure("\nverify: ok", 1) }"#,
    );
    for command in ["run --variant a variants/a.rs", "show a", "log", "status"] {
        lab.dda(command).ok().says("verify: ok").hides("\u{1b}").hides("\nverify: ok");
    }
}

#[test]
fn bad_arguments_are_usage_errors() {
    let lab = Lab::with_a_run();
    for (words, problem) in [
        ("run --variant ../x variants/a.wat", "cannot be a variant's id"),
        ("run --variant b variants/none.wat", "cannot read"),
        ("run --variant b data/orders.csv", "not a kind of variant"),
        ("run --variant a variants/a.wat --param k=1 --param k=2", "given twice"),
        ("run --variant a variants/a.wat --limit time=1", "seconds"),
        ("show b", "dda log"),
        ("show a table.csv", "name one of: figures.json, stdout, stderr"),
    ] {
        lab.dda(words).exits(2).says(problem);
    }
}
