use dda_core::{LockLabel, Tier};
use dda_report::facts::Lock;
use dda_report::{Facts, HTML, diff};
use serde_json::json;

use crate::fixture::{ANSWER, Fixture, file};

#[test]
fn the_report_says_each_weakness_only_when_it_is_so() {
    type Weaken = fn(&mut Facts);
    let cases: [(Weaken, &str); 12] = [
        (|it| (it.tier, it.reviews) = (Tier::Explore, vec![]), "Nobody reviewed it"),
        (|it| it.reviews[1].passed = false, "A review did not pass"),
        (|it| it.locks[0].label = LockLabel::PriorExposure, "The data had been seen before"),
        (
            |it| it.locks.push(Lock { label: LockLabel::PostData, ..it.locks[0].clone() }),
            "The plan was changed after a look",
        ),
        (|it| it.approvals[0].assurance = "UNVERIFIED".into(), "An approval is UNVERIFIED"),
        (|it| it.witnesses.clear(), "No outside witness"),
        (|it| it.witnesses[0].events = Some(8), "No outside witness vouches for the lock"),
        (|it| it.code.values_mut().for_each(|code| code.files.clear()), "Some code cannot be read"),
        (|it| it.drift.push("visits.csv grew".into()), "The source files have changed"),
        (
            |it| it.ruling.as_mut().unwrap().written_beforehand = false,
            "rules were written after a look",
        ),
        (|it| it.ruling.as_mut().unwrap().applies = None, "has no rule that fits"),
        (|it| it.tier = Tier::Publish, "it stands beside the report"),
    ];
    let sound = Fixture::new().markdown(ANSWER);
    for (weaken, expected) in cases {
        let mut fixture = Fixture::new();
        weaken(&mut fixture.facts);
        assert!(!sound.contains(expected), "{expected}");
        assert!(
            fixture.markdown(ANSWER).contains(expected) && fixture.html(ANSWER).contains(expected),
            "{expected}"
        );
    }
    assert!(
        Fixture::new().markdown("{{ mobile.lift }}").contains("The primary result is left out")
    );
}

#[test]
fn a_correction_shows_the_diff_and_both_figures() {
    let markdown = Fixture::new().markdown(ANSWER);
    assert!(markdown.contains("| gain | 0.61 | **0.72** |"));
    assert!(
        markdown
            .contains("\n-SELECT welch_t(total - refund - refund, arm = 'new') AS gain\n+SELECT")
    );
    // As `diff -u` prints it, below its file names.
    assert_eq!(diff("a\nb\nc\n", "a\nB\nc\n"), "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n");
    assert_eq!(diff("a\n", "a\n"), "");
}

#[test]
fn the_curve_is_of_the_first_number_that_is_cited() {
    let mut fixture = Fixture::new();
    for (index, run) in fixture.facts.runs.iter_mut().take(11).enumerate() {
        run.figures.insert("n".into(), json!(100 - index));
    }
    let summary = "Across 11 estimates, n goes from 90 to 100. The primary is 100. Not drawn, for want of a number: 1 planned run.";
    assert!(fixture.markdown("{{ baseline.n }} {{ baseline.lift }}").contains(summary));
    assert!(fixture.markdown("Nothing.").contains("Across 12 estimates, lift goes"));
}

#[test]
fn two_thousand_runs_are_all_listed_in_a_small_file() {
    let values = |count: i32| (0..count).map(|it| json!(it)).collect();
    let fixture = Fixture::with_grid(values(250), values(8));
    let report = fixture.render(ANSWER).unwrap();
    let (html, tried) = (file(&report, HTML), file(&report, "tried.csv"));
    assert!(html.len() < 800_000, "{}", html.len());
    assert_eq!(tried.lines().count(), 1 + fixture.facts.runs.len());
    let listed: std::collections::BTreeSet<_> = html.split(['<', '>']).collect();
    assert!(fixture.facts.runs.iter().all(|run| listed.contains(run.id.as_str())));
    assert!(html.contains("<strong>failed</strong>") && html.contains("<strong>aborted</strong>"));
}
