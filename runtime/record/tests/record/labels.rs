//! The labels against "Labels" in SPEC.md.

use std::collections::BTreeMap;

use dda_record::state::State;

use crate::dice::Dice;
use crate::model::Model;
use crate::story::{End, Start, Step, end, fold, joined, lock, random, start};

fn of_locks(state: &State) -> Vec<String> {
    state.locks.iter().map(|lock| state.lock_label(lock).to_string()).collect()
}

fn of_runs(state: &State) -> Vec<String> {
    state.runs.iter().map(|run| state.run_label(run).to_string()).collect()
}

/// The freeze and the start of text 0.
fn run(run: usize, variant: &'static str, lock: usize) -> [Step; 2] {
    [Step::Freeze((variant, 0)), Step::Start(start(run, (variant, 0), lock))]
}

#[test]
fn random_stories_get_the_labels_of_the_model() {
    let mut seen = BTreeMap::<String, usize>::new();
    for seed in 0..3000 {
        let steps = random(&mut Dice(seed));
        let (state, model) = (fold(&steps), Model(&steps));
        let locks: Vec<_> = model.locks().map(|lock| model.lock_label(lock)).collect();
        let runs: Vec<_> = model.runs().map(|run| model.run_label(run)).collect();
        assert_eq!(of_locks(&state), locks, "seed {seed}: {steps:?}");
        assert_eq!(of_runs(&state), runs, "seed {seed}: {steps:?}");

        let mut count = |case: String| *seen.entry(case).or_default() += 1;
        locks.iter().for_each(|&label| count(label.into()));
        for (run, label) in model.runs().zip(runs) {
            let (row, own) = model.row(run);
            count(format!("row {row}"));
            (model.is_repair(run) && row > 0).then(|| count(format!("a repair is {own}")));
            (label != own).then(|| count(format!("{label} by a need")));
        }
    }
    // Three labels of a lock, six rows, three labels of a repair, and four that a need passes on.
    assert_eq!(seen.values().filter(|times| **times >= 5).count(), 3 + 6 + 3 + 4, "{seen:?}");
}

#[test]
fn a_profile_is_a_look_and_a_list_of_levels_is_none() {
    let profile = Step::Profile { run: 0, lock: 1, code: Vec::new() };
    let steps = [lock(0, &["a"]), Step::Levels, lock(1, &["a"]), profile, lock(2, &["a"])];
    assert_eq!(of_locks(&fold(&steps)), ["pre-data", "pre-data", "post-data"]);
}

#[test]
fn only_the_last_lock_before_the_first_look_plans() {
    let steps = [&[lock(0, &["a"]), lock(1, &["b"])][..], &run(0, "a", 1)].concat();
    assert_eq!(of_runs(&fold(&steps)), ["exploratory"]);
}

#[test]
fn what_the_replaced_run_showed_decides_the_label_of_its_successor() {
    let crash = end(0, "failed", &["/data/x"]);
    for (end, label) in [
        (end(0, "failed", &[]), "locked"),
        (End { alike_on_synthetic: true, ..crash.clone() }, "post-data-code"),
        (crash, "corrected"),
        (end(0, "aborted", &[]), "corrected"),
        (end(0, "completed", &[]), "corrected"),
    ] {
        let successor = Start { supersedes: Some("a"), ..start(1, ("a2", 0), 0) };
        let then = [Step::End(end), Step::Freeze(("a2", 0)), Step::Start(successor)];
        let steps = [&[lock(0, &["a"])][..], &run(0, "a", 0), &then].concat();
        assert_eq!(of_runs(&fold(&steps)), ["locked", label], "{steps:?}");
    }
}

#[test]
fn a_lock_is_later_than_the_look_of_another_clone_whichever_joins() {
    let (shared, looked, amended) = ([lock(0, &["a"])], run(0, "a", 0), [lock(1, &["a", "b"])]);
    for state in [joined(&shared, &looked, &amended), joined(&shared, &amended, &looked)] {
        assert_eq!(of_locks(&state), ["pre-data", "post-data"]);
        assert_eq!(of_runs(&state), ["locked"]);
    }
}

#[test]
fn code_is_later_than_the_look_of_another_clone_whichever_joins() {
    let (shared, looked) = ([lock(0, &["a"])], [Step::Profile { run: 1, lock: 0, code: vec![] }]);
    let edited = [Step::Freeze(("a", 1)), Step::Start(start(0, ("a", 1), 0))];
    assert_eq!(of_runs(&fold(&[&shared[..], &edited].concat())), ["locked"]);
    for state in [joined(&shared, &looked, &edited), joined(&shared, &edited, &looked)] {
        assert_eq!(of_runs(&state), ["post-data-code"]);
    }
}

#[test]
fn an_id_that_two_clones_gave_different_code_is_exploratory() {
    let (shared, ours) = ([lock(0, &["a"])], run(0, "a", 0));
    let theirs = [Step::Freeze(("a", 1)), Step::Start(start(1, ("a", 1), 0))];
    assert_eq!(of_runs(&joined(&shared, &ours, &theirs)), ["exploratory"; 2]);
    assert_eq!(of_runs(&joined(&shared, &ours, &run(1, "a", 0))), ["locked"; 2]);
}

#[test]
fn a_clone_that_made_no_look_changes_no_runs_label_by_joining() {
    let (shared, idle) = ([lock(0, &["a", "b"])], [Step::Levels]);
    let busy = [&[lock(1, &["a"])][..], &run(0, "b", 1), &[lock(2, &["a"])], &run(1, "a", 2)];
    for state in [joined(&shared, &busy.concat(), &idle), joined(&shared, &idle, &busy.concat())] {
        assert_eq!(of_runs(&state), ["exploratory", "post-data-locked"]);
    }
}

#[test]
fn a_join_revives_nothing_that_an_amendment_dropped() {
    let (shared, looks) = ([lock(0, &["a", "b"])], run(5, "a", 0));
    let drops = [&[lock(1, &["a"])][..], &run(0, "b", 1)].concat();
    assert_eq!(of_runs(&joined(&shared, &drops, &looks))[0], "exploratory");
    assert_eq!(of_runs(&joined(&shared, &looks, &drops))[1], "exploratory");
}
