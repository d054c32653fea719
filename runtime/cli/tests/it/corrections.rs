//! A mistake that a person found once, and that later analyses are held to.

use crate::lab::{CONFIG, Lab, SPEC, echo};
use crate::people::verdict;

const FILE: &str = "corrections/refunds.yaml";

/// An analysis in the folder `first` of a repository, with a drafted correction.
fn corrected(how: &str) -> Lab {
    let top = Lab::new();
    top.git(&["init"]);
    let lab = top.at(top.path("first"));
    lab.plan("a");
    lab.new_key("lead", "");
    lab.dda("approver add lead --key ../../home/.ssh/lead").ok();
    lab.dda_with(&format!("correct refunds {how} --what"), "Refunds: \"counted\" # twice").ok();
    lab
}

/// Another analysis in that repository, with one run, whose figure `n` is 1.
fn later(first: &Lab, name: &str, change: impl FnOnce(&Lab)) -> Lab {
    let lab = first.at(first.work.with_file_name(name));
    lab.plan("a");
    change(&lab);
    lab.dda("lock").ok();
    lab.run("a.wat", echo("a"), "").ok();
    lab
}

#[test]
fn an_approved_check_binds_later_analyses_until_their_figures_meet_it() {
    let first = corrected("--check n==2");
    later(&first, "early", |_| {}).passes("G7");
    first.dda("approve correction").ok().says("Their figures must meet: n==2");
    let lab = later(&first, "second", |_| {});
    lab.fails("G7", "(Refunds: \"counted\" # twice) needs `n==2`, and n is 1");
    lab.run("other.wat", echo("o").replace(":1}", ":2}"), "--why test").ok();
    lab.fails("G7", "n is 1");
    lab.dda("verify").ok();
    lab.dda("status").ok().says("next: dda run --variant a-2 variants/a.wat --supersedes a");
    lab.run("fix.wat", echo("fix").replace(":1}", ":2}"), "--supersedes a").ok();
    lab.passes("G7").says("1 correction met");
}

#[test]
fn a_source_a_metric_or_a_tag_triggers_it() {
    let first = corrected("--check n>1 --source sales.csv --metric revenue --tag Retail");
    first.dda("approve correction refunds").ok();
    let definition = "{meaning: a, formula: b, grain: c, filters: d, time_basis: e, version: 1}";
    for (name, file, from, to, binds) in [
        ("apart", SPEC, "tier:", "tags: [wholesale]\ntier:", false),
        ("tag", SPEC, "tier:", "tags: [retail]\ntier:", true),
        ("metric", SPEC, "tier:", "metrics: [revenue]\ntier:", true),
        ("file", CONFIG, "orders.csv", "sales.csv", true),
    ] {
        let lab = first.at(first.work.with_file_name(name));
        lab.plan("a");
        lab.write("definitions/revenue.yaml", definition);
        lab.edit(file, from, to);
        assert_eq!(lab.dda("lock").ok().stderr.contains("`n>1`"), binds, "{name}");
        assert_eq!(lab.events_of("case").len(), usize::from(binds), "{name}");
    }
}

#[test]
fn deleting_its_file_or_its_analysis_does_not_retire_it() {
    let first = corrected("--check lost==0");
    first.dda("approve correction").ok();
    let clone = first.at(first.work.parent().unwrap().into()).cloned("clone");
    first.git(&["rm", FILE]);
    first.commit_all();
    let second = later(&first, "second", |_| {});
    second.fails("G7", "has recorded no figure `lost`");

    second.git(&["rm", "-r", "../first/.analysis"]);
    second.git(&["commit", "-m", "Tidy up"]);
    later(&first, "third", |_| {}).fails("G7", "`refunds`");
    // A clone has no refs, and finds it on the branch.
    later(&clone.at(clone.path("first")), "fourth", |_| {}).fails("G7", "`refunds`");
}

#[test]
fn only_a_signature_in_its_own_analysis_retires_a_signed_one() {
    let first = corrected("--check n==2");
    first.dda("approve correction").ok();
    let second = later(&first, "second", |_| {});
    first.edit(FILE, "# retired:", "retired:");
    second.write(FILE, first.read(FILE));
    second.dda("approve correction --no-sign").exits(1).says("in which it was approved");
    first.dda("approve correction --no-sign").exits(1).says("nothing weaker changes it");
    second.dda("lock --amend retired").ok();
    second.fails("G7", "`refunds`");

    first.dda("approve correction").ok().says("RETIRED");
    later(&first, "third", |_| {}).passes("G7");
    second.dda("lock --amend retired").ok();
    second.passes("G7");
}

#[test]
fn a_question_goes_to_the_reviewer_even_at_explore() {
    let first = corrected("--ask Excluded?");
    first.dda("approve correction").ok();
    let lab = later(&first, "second", |lab| lab.list_reviewers(&lab.reviewer("reader")));
    lab.fails("G7", "has not reviewed the results");
    let mut reply = verdict(&[]);
    reply["corrections"]["refunds"] = false.into();
    lab.reviewer_says("reader", &reply);
    lab.dda("review run results").exits(1).says("The correction `refunds` is not met");
    assert!(lab.sent_to("reader").contains("| Excluded?"));
    lab.dda("review answer F1 Yes").ok();
    reply["corrections"]["refunds"] = true.into();
    lab.reviewer_says("reader", &reply);
    lab.dda("review run results").ok();
    lab.passes("G7");
}

#[test]
fn an_unfinished_case_cannot_be_approved() {
    let lab = Lab::planned("a");
    lab.dda("approve correction --no-sign").exits(2).says("dda correct");
    lab.dda("correct --check n>5%").exits(2).says("not a condition");
    lab.dda("correct").ok().says("corrections/case-1.yaml");
    lab.dda("approve correction --no-sign").exits(1).says("not finished");
}

#[test]
fn a_case_as_people_write_it_means_what_they_meant() {
    let lab = Lab::with_a_run();
    let case = "what: Twice\ntriggers:\n  sources: orders\n  tags:\ncheck: n > 1\nretired: false\n";
    lab.write(FILE, case.replace("orders", "orders, visits"));
    lab.dda("approve correction --no-sign").exits(1).says("like [a, b]");
    lab.write(FILE, case);
    lab.dda("approve correction --no-sign").ok().hides("RETIRED");
    lab.fails("G7", "n is 1");
}
