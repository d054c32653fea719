//! An abridged state, against the whole one.

use dda_core::{RunLabel, Status};
use dda_record::journal::Journal;
use dda_record::state::{Run, State};
use serde_json::{Value, json};

use crate::dice::Dice;
use crate::story::{AT, Lock, Start, Step, digest, end, journal, lock, random, start};

/// All that `run` and `status` ask about the runs.
fn answers(state: &State) -> String {
    let id = |run: &Run| run.start.run.clone();
    let is_exploratory = |run: &Run| state.run_label(run) == RunLabel::Exploratory;
    let counts = [
        state.tried(),
        state.count_runs(|_| true),
        state.count_runs(is_exploratory),
        state.count_runs(|run| run.result().is_some_and(|end| end.status == Status::Completed)),
    ];
    let results = ["a", "b", "c", "a2", "a3", "b2"].map(|variant| {
        [0, 1].map(digest).map(|data| {
            (
                state.result_of(variant, data).map(id),
                state.primary_runs(variant, data).next().map(id),
            )
        })
    });
    let is_explained = |run: &Run| {
        let mut explained = state.runs.iter().map(|it| &it.start).filter(|it| it.why.is_some());
        explained.any(|it| (&it.variant, &it.params) == (&run.start.variant, &run.start.params))
    };
    let open = state
        .runs
        .iter()
        .filter(|run| run.end.is_none() || is_exploratory(run) && !is_explained(run));
    format!("{:?}", (counts, results, Vec::from_iter(open.map(id)), state.cells_to_run()))
}

/// One of `starts` again, in some cell. Without a `reason` it may be exploratory all the same.
fn again(dice: &mut Dice, starts: &[Start], run: usize, reason: bool) -> [Value; 2] {
    let start = dice.pick(starts);
    let trim = start.trim.map(|_| dice.below(4));
    let mut start = Step::Start(Start { run, trim, ..start }).event();
    start["why"] = json!(reason.then_some("curious"));
    let status = dice.pick(&["completed", "completed", "completed", "failed", "aborted"]);
    [start, Step::End(end(run, status, &["/data/x"])).event()]
}

fn stored(state: &State) -> State {
    serde_json::from_value(json!(state.abridged())).unwrap()
}

#[test]
fn it_answers_as_the_whole_one_does_while_more_runs_are_made() {
    let mut left_out = 0;
    for seed in 0..150 {
        let dice = &mut Dice(seed);
        let steps = random(dice);
        let starts = steps.iter().filter_map(|step| match step {
            Step::Start(start) => Some(start.clone()),
            _ => None,
        });
        let (starts, mut all) = (Vec::from_iter(starts), journal(&steps));
        if starts.is_empty() {
            continue;
        }
        for run in 100..140 {
            let reason = dice.below(8) > 0;
            again(dice, &starts, run, reason).iter().for_each(|event| all.push(AT, event, &[]));
        }
        let mut whole = State::fold(&all).unwrap();
        let mut short = whole.clone();
        for run in 140..150 {
            short = stored(&short);
            let mut ends = Journal::between(&all.ends().unwrap()).unwrap();
            for event in again(dice, &starts, run, true) {
                all.push(AT, &event, &[]);
                ends.push(AT, &event, &[]);
            }
            assert_eq!(ends.head(), all.head());
            whole.catch_up(&all).unwrap();
            short.catch_up(&ends).unwrap();
            assert_eq!(answers(&short), answers(&whole), "seed {seed}, run {run}");
        }
        left_out += whole.runs.len() - short.runs.len();
    }
    assert!(left_out > 1000, "{left_out}");
}

#[test]
fn a_grid_of_any_size_leaves_three_runs_and_a_whole_journal_brings_all_back() {
    let grid = Lock { variants: vec!["a"], grid: (0..50).collect(), ..Lock::default() };
    let mut steps = vec![Step::Lock(grid), Step::Freeze(("a", 0))];
    for run in (0..50).filter(|run| *run != 7) {
        steps.push(Step::Start(Start { trim: Some(run), ..start(run, ("a", 0), 0) }));
        steps.push(Step::End(end(run, "completed", &["/data/x"])));
    }
    let mut state = stored(&State::fold(&journal(&steps)).unwrap());
    assert_eq!((state.runs.len(), state.tried()), (3, 49));
    assert_eq!(json!(state.cells_to_run()), json!([["a", [{"trim": 7}]]]));

    steps.push(lock(1, &["a"]));
    state.catch_up(&journal(&steps)).unwrap();
    assert_eq!((state.is_whole(), state.runs.len()), (true, 49));
}
