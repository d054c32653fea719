use dda_core::{Digest, RunLabel};
use dda_report::{cited, first_draft};
use serde_json::{Value, json};

use crate::fixture::Fixture;

#[test]
fn a_name_means_the_run_that_holds_its_role() {
    let fixture = Fixture::new();
    let runs = &fixture.facts.runs;
    let superseded = runs.iter().find(|run| run.variant == "revenue").unwrap();
    for (citation, expected) in [
        ("baseline.lift", "0.0143".to_owned()),
        ("baseline[trim=0.010].lift", runs[1].figures["lift"].to_string()),
        ("baseline[ trim=0, days=7 ].\"lift\"", runs[4].figures["lift"].to_string()),
        ("revenue.gain", "0.72 (corrected)".into()),
        ("revenue-2.gain", "0.72 (corrected)".into()),
        (&format!("{}.gain", superseded.id), "0.61 (superseded)".into()),
        ("mobile.lift", "0.0224 (exploratory)".into()),
        ("baseline.arms", "2 (does not depend on the data)".into()),
    ] {
        assert_eq!(fixture.answer(&format!("{{{{ {citation} }}}}")), expected);
    }
}

#[test]
fn an_unplanned_variant_means_its_latest_run_on_the_current_snapshot() {
    let mut fixture = Fixture::new();
    let mut add = |variant, value: i32, k: Option<i32>, current| {
        let run = fixture.add(variant, RunLabel::Exploratory, vec![("x".into(), json!(value))]);
        run.params.extend(k.map(|k| ("k".into(), json!(k))));
        run.on_current_snapshot = current;
    };
    add("a", 1, None, true);
    add("a", 2, None, true);
    add("a", 3, None, false);
    add("a", 4, Some(1), true);
    add("b", 5, Some(1), false);
    add("c", 6, Some(1), true);
    add("c", 7, Some(2), true);
    assert_eq!(fixture.answer("{{ a.x }}"), "2 (exploratory)");
    assert_eq!(fixture.answer("{{ b.x }}"), "5 (exploratory) (older snapshot)");
    assert_eq!(fixture.answer("{{ c[k=1].x }}"), "6 (exploratory)");
    assert!(fixture.refusal("{{ c.x }}").contains("pick one, as in `c[k=2]`"));
}

#[test]
fn all_problems_come_at_once_with_near_misses() {
    let mut fixture = Fixture::new();
    fixture.figure("empty", Value::Null);
    let cases = [
        ("{{ basline.lift }}", "did you mean `baseline`?"),
        ("{{ baseline.lifts }}", "did you mean `lift`?"),
        ("{{ baseline.lift | precent }}", "did you mean `percent`?"),
        ("{{ baseline[trm=0].lift }}", "did you mean `trim`?"),
        ("{{ baseline[trim=5].lift }}", "no completed run with those parameters"),
        ("{{ baseline.empty }}", "is null"),
        ("{{ by-country.lift }}", "has no completed run"),
        ("{{ tabel baseline/by_arm.csv }}", "did you mean `table`?"),
        ("{{ table baseline/byarm.csv }}", "did you mean `by_arm.csv`?"),
        ("{{ bars baseline/by_arm.csv y=rat }}", "did you mean `rate`?"),
        ("**{{ table baseline/by_arm.csv }}**", "a line of its own"),
        ("{{ baseline.lift", "has no `}}`"),
        ("![a chart](chart.png)", "no run behind it"),
        ("[x](javascript:alert)", "a link must be"),
        ("[x](//example.com)", "a link must be"),
        ("[{{ baseline.lift }}](a.html)", "cannot be a link"),
        ("<!-- the rest", "never closed"),
    ];
    let refusal = fixture.refusal(&cases.map(|(draft, _)| draft).join("\n\n"));
    assert_eq!(refusal.lines().count(), cases.len(), "{refusal}");
    for (index, (problem, (_, expected))) in refusal.lines().zip(cases).enumerate() {
        assert!(problem.starts_with(&format!("answer.md:{}: ", 2 * index + 1)), "{problem}");
        assert!(problem.contains(expected), "{problem}");
    }
}

#[test]
fn a_citation_is_whole_in_a_table_and_in_emphasis() {
    let draft =
        "| a | b |\n|---|--:|\n| _{{ baseline.rate_old | percent }}_ | {{ baseline.visits }} |";
    assert_eq!(Fixture::new().answer(draft), "| a | b |\n| --- | --: |\n| *9.1%* | 48,210 |");
}

#[test]
fn what_is_cited_includes_the_runs_that_the_rules_weigh() {
    let mut fixture = Fixture::new();
    let ids = [0, 17].map(|index| fixture.facts.runs[index].id.clone());
    assert_eq!(cited("{{ mobile.lift }}", &fixture.facts).unwrap().runs, ids.into());
    assert_eq!(fixture.render("{{ mobile.lift }} {{ mobile.lift }}").unwrap().reported, 1);
    fixture.output("t.csv", "a\n1\n");
    let outputs = cited("{{ table baseline/t.csv }}", &fixture.facts).unwrap().outputs;
    assert_eq!(outputs, [Digest::of(b"a\n1\n")].into());
}

#[test]
fn a_run_that_read_nothing_is_flagged_wherever_it_is_claimed() {
    let mut fixture = Fixture::new();
    fixture.primary().read.clear();
    let draft = "{{ baseline.lift }}\n\n{{ table baseline/by_arm.csv }}";
    assert_eq!(fixture.answer(draft).matches("(does not depend on the data)").count(), 2);
    assert!(
        fixture
            .render(draft)
            .unwrap()
            .flags
            .iter()
            .any(|flag| flag.contains(".lift does not depend"))
    );
}

#[test]
fn the_first_draft_folds_intervals_and_renders_whatever_the_names() {
    let mut fixture = Fixture::new();
    let draft = first_draft(&fixture.facts);
    assert!(
        draft.contains("- lift: {{ baseline.lift | interval }}\n") && !draft.contains("ci_low")
    );
    assert!(fixture.answer(&draft).contains("From revenue, gain: 0.72 (0.42 to 1.02) (corrected)"));
    assert!(cited(&draft, &fixture.facts).unwrap().outputs.is_empty());
    for name in [
        "top 10",
        "95%",
        "count(*)",
        "}} `a` {{",
        "<!--",
        "-->",
        "a\nb",
        "- ",
        "\"",
        "\u{7f}",
        "½",
        "    a",
        "[a]",
        "a.",
    ] {
        fixture.primary().figures =
            [(name.into(), json!(7.25)), ("none".into(), Value::Null)].into();
        assert!(fixture.answer(&first_draft(&fixture.facts)).contains(": 7.25\n"), "{name}");
    }
    fixture.facts.runs.clear();
    assert_eq!(
        fixture.answer(&first_draft(&fixture.facts)),
        "The primary analysis recorded no figure to cite."
    );
}
