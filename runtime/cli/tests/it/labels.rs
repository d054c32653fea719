use crate::lab::{CONFIG, Lab, SPEC, copy_folder, echo};

#[track_caller]
fn label(lab: &Lab, id: &str, more: &str) -> String {
    lab.run(&format!("{id}.wat"), echo(id), more).ok().run()["label"].as_str().unwrap().into()
}

#[test]
fn nothing_runs_before_the_lock_or_under_a_changed_plan() {
    let lab = Lab::planned("a");
    lab.run("a.wat", echo("a"), "").exits(1).says("dda lock");
    lab.dda("lock --amend early").exits(1).says("no lock to amend");
    let lock = lab.json("lock");
    lab.write(SPEC, lab.read(SPEC).replace('\n', "\r\n"));
    assert_eq!(lab.json("lock")["lock"], lock["lock"]);

    for file in [SPEC, CONFIG] {
        let locked = lab.read(file);
        lab.write(file, format!("{locked}# more\n"));
        lab.dda("lock").exits(1).says("--amend");
        lab.run("a.wat", echo("a"), "")
            .exits(1)
            .says(&format!("{file} has changed since the lock"));
        lab.write(file, locked);
    }
    assert_eq!(label(&lab, "a", ""), "locked");
}

#[test]
fn what_the_plan_does_not_hold_is_exploratory_and_needs_a_reason() {
    let lab = Lab::locked("a, late");
    assert_eq!(label(&lab, "a", ""), "locked");
    for (id, more, reason) in [
        ("b", "", "not in the locked plan"),
        ("a", "--param k=1", "parameters"),
        ("late", "", "did not exist"),
    ] {
        lab.run(&format!("{id}.wat"), echo(id), more).exits(1).says(reason).says("--why");
        assert_eq!(label(&lab, id, &format!("{more} --why curious")), "exploratory");
    }
    assert_eq!(label(&lab, "a", ""), "locked");
    assert_eq!(lab.json("status")["tried"], 4);
}

#[test]
fn the_first_run_freezes_every_planned_file() {
    let lab = Lab::locked("a, b");
    lab.write("variants/b.wat", echo("b"));
    assert_eq!(label(&lab, "a", ""), "locked");
    for id in ["a", "b"] {
        lab.run(&format!("{id}.wat"), echo("tuned"), "--why better")
            .exits(1)
            .says(&format!("--variant {id}-2 variants/{id}.wat"));
    }
    assert_eq!(label(&lab, "b", ""), "locked");
}

#[test]
fn run_all_makes_the_planned_runs_once() {
    let lab = Lab::locked("a, b");
    lab.write("variants/a.wat", echo("a"));
    lab.dda("run --all").exits(2).says("`b` has no file");
    lab.write("variants/b.wat", echo("b"));
    let runs = lab.json("run --all")["runs"].clone();
    assert_eq!([&runs[0]["variant"], &runs[1]["variant"], &runs[1]["label"]], ["a", "b", "locked"]);
    assert_eq!(lab.json("run --all")["runs"], serde_json::json!([]));
}

#[test]
fn an_amendment_is_post_data_only_after_a_look() {
    let lab = Lab::locked("dropped");
    lab.edit(SPEC, "[dropped]", "[a]");
    let early = lab.json("lock --amend rethought");
    assert_eq!((&early["version"], &early["label"]), (&2.into(), &"pre-data".into()));
    lab.write("variants/dropped.wat", echo("dropped"));
    assert_eq!(label(&lab, "a", ""), "locked");
    assert_eq!(label(&lab, "dropped", "--why curious"), "exploratory");

    lab.edit(SPEC, "[a]", "[a, b, dropped]");
    assert_eq!(lab.json("lock --amend more")["label"], "post-data");
    assert_eq!(label(&lab, "b", ""), "post-data-locked");
    assert_eq!(label(&lab, "a", ""), "locked");

    lab.write("data/orders.csv", "arm,total\na,1\n");
    lab.dda("lock --amend fresh").ok().says("holds a new snapshot");
    assert_eq!(label(&lab, "a", ""), "post-data-locked");

    let log = lab.json("log");
    let labels: Vec<_> =
        log["runs"].as_array().unwrap().iter().map(|run| run["label"].as_str().unwrap()).collect();
    assert_eq!(labels, ["locked", "exploratory", "post-data-locked", "locked", "post-data-locked"]);
    lab.verifies(5);
}

#[test]
fn prior_exposure_is_declared_or_found_in_the_register() {
    const EXPOSED: &str = "pre-data (prior exposure)";
    let declared = Lab::planned("a");
    declared.edit(SPEC, "prior_exposure: none", "prior_exposure: saw last week's dashboard");
    assert_eq!(declared.json("lock")["label"], EXPOSED);

    let first = Lab::locked("a");
    let neighbour = |name: &str| {
        let lab = first.at(first.outside(name));
        lab.plan("a");
        lab
    };
    let locked_earlier = neighbour("earlier");
    assert_eq!(locked_earlier.json("lock")["label"], "pre-data");
    label(&first, "a", "");

    assert_eq!(neighbour("same bytes").json("lock")["label"], EXPOSED);
    let same_path = neighbour("same path");
    first.write("data/orders.csv", "arm,total\na,10\nb,32\nb,1\n");
    same_path.edit(CONFIG, "data/orders.csv", &format!("{:?}", first.path("data/orders.csv")));
    assert_eq!(same_path.json("lock")["label"], EXPOSED);
    let unrelated = neighbour("unrelated");
    unrelated.write("data/orders.csv", "arm,total\nc,3\n");
    assert_eq!(unrelated.json("lock")["label"], "pre-data");

    label(&locked_earlier, "a", "");
    assert_eq!(locked_earlier.json("status")["label"], EXPOSED);
    label(&first, "a", "");
    assert_eq!(first.json("status")["label"], "pre-data");
}

#[test]
fn a_copied_workdir_follows_the_first_and_a_moved_one_stays_itself() {
    let top = Lab::new();
    top.git(&["init"]);
    let first = top.at(top.path("first"));
    first.plan("a");
    first.dda("lock").ok();
    label(&first, "a", "");
    let id = first.json("status")["analysis"].clone();

    let mut copy = top.at(top.path("copy"));
    copy.state = top.outside("empty register");
    copy_folder(&first.work, &copy.work);
    copy.run("a.wat", echo("a"), "").exits(1).says("a copy of ./first/");
    assert_eq!(copy.json("lock")["label"], "pre-data (prior exposure)");
    assert_eq!(copy.json("status")["follows"], id);
    first.verifies(1);

    top.git(&["mv", "first", "moved"]);
    let moved = top.at(top.path("moved"));
    assert_eq!(label(&moved, "a", ""), "locked");
    assert_eq!(moved.json("status")["analysis"], id);
}
