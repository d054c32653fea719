//! The state that a journal folds to.

use std::collections::HashSet;

use dda_core::Status;
use dda_record::state::State;
use serde_json::json;

use crate::dice::Dice;
use crate::model::Model;
use crate::story::{
    AT, Lock, Start, Step, digest, end, fold, joined, journal, lock, random, run_id, start,
};

/// All that is public of a state, and what follows from its private parts.
fn told(state: &State) -> String {
    let labels: Vec<_> = state.runs.iter().map(|run| state.run_label(run)).collect();
    let lists =
        (json!(state.locks), &state.runs, &state.profiles, &state.freezes, &state.exposures);
    format!("{:?}", (lists, labels, state.exposed, state.last_needed, state.cells_to_run()))
}

#[test]
fn catching_up_gives_the_state_of_one_fold_even_from_another_journal() {
    let mut state = State::default();
    for seed in 0..200 {
        let dice = &mut Dice(seed);
        let steps = random(dice);
        // The lengths go down as well as up, as when a journal is rolled back.
        for length in [dice.below(steps.len()), dice.below(steps.len()), steps.len(), steps.len()] {
            state.catch_up(&journal(&steps[..length])).unwrap();
            assert_eq!(told(&state), told(&fold(&steps[..length])), "seed {seed}, {length} steps");
        }
    }
}

#[test]
fn every_start_is_a_run_with_its_own_end_and_counts_as_tried() {
    for seed in 0..200 {
        let steps = random(&mut Dice(seed));
        let (state, model) = (fold(&steps), Model(&steps));
        let expected = model.runs().map(|start| {
            let status = steps.iter().find_map(|step| match step {
                Step::End(end) if end.run == start.run => Some(end.status.to_owned()),
                _ => None,
            });
            (run_id(start.run), status)
        });
        let found = (state.runs.iter())
            .map(|run| (run.start.run.clone(), run.end.as_ref().map(|end| end.status.to_string())));
        assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "seed {seed}");
        let tried: HashSet<_> = model.runs().map(|start| (start.code.0, start.trim)).collect();
        assert_eq!(state.tried(), tried.len(), "seed {seed}");
    }
}

#[test]
fn a_long_journal_keeps_its_order() {
    let starts = (0..5000).map(|run| Step::Start(start(run, ("a", 0), 0)));
    let state = fold(&Vec::from_iter([lock(0, &["a"])].into_iter().chain(starts)));
    assert!(state.runs.iter().map(|run| run.start.run.clone()).eq((0..5000).map(run_id)));
}

#[test]
fn an_amendment_keeps_the_seed_and_a_repeated_lock_is_none() {
    let state = fold(&[lock(0, &["a"]), lock(1, &["b"]), lock(0, &["a"])]);
    let [first, second] = &state.locks[..] else { panic!("{:?}", state.locks) };
    assert_eq!((first.version, second.version, second.seed), (1, 2, first.seed));
    assert_ne!(fold(&[lock(1, &["b"])]).locks[0].seed, first.seed);
}

#[test]
fn pending_sources_are_bound_once() {
    let bind = |snapshot| Step::Snapshot { lock: 0, snapshot };
    let steps = [Step::Lock(Lock { pending: true, ..Lock::default() }), bind(1), bind(2)];
    assert_eq!(fold(&steps[..1]).locks[0].snapshot, None);
    assert_eq!(fold(&steps).locks[0].snapshot, Some(digest(1)));
}

#[test]
fn only_a_presumed_kill_gives_way_to_another_end() {
    let shared = [lock(0, &["a"]), Step::Start(start(0, ("a", 0), 0))];
    for (ours, theirs, kept) in [
        ("aborted", "completed", Status::Completed),
        ("completed", "aborted", Status::Completed),
        ("failed", "completed", Status::Failed),
    ] {
        let [ours, theirs] = [ours, theirs].map(|status| [Step::End(end(0, status, &[]))]);
        assert_eq!(joined(&shared, &ours, &theirs).runs[0].end.as_ref().unwrap().status, kept);
    }
}

#[test]
fn a_run_that_needs_itself_or_a_later_one_is_found() {
    for (needed, unknown) in [(0, false), (1, true), (2, true)] {
        let mut starts = [0, 1, 2].map(|run| start(run, ("a", 0), 0));
        starts[1] = Start { needs: vec![("a", needed)], ..start(1, ("b", 0), 0) };
        assert_eq!(fold(&starts.map(Step::Start)).needs_unknown_run, unknown, "{needed}");
    }
}

#[test]
fn an_unknown_field_is_ignored_and_an_unknown_kind_refused() {
    let (mut journal, mut event) = (journal(&[]), lock(0, &["a"]).event());
    event["novel"] = json!([1]);
    journal.push(AT, &event, &[]);
    assert_eq!(State::fold(&journal).unwrap().locks.len(), 1);
    journal.push(AT, &json!({"kind": "novel"}), &[]);
    assert!(State::fold(&journal).unwrap_err().to_string().contains("line 3"));
}
