use crate::fixture::Fixture;

#[test]
fn a_typed_number_is_refused_with_its_line() {
    let fixture = Fixture::new();
    for typed in [
        "It rose 4.5%.",
        "It cost $1,200.",
        "About ½ left.",
        "up½",
        "It was ٤٢.",
        "It was ４２.",
        "增长了35倍",
        "See `n = 42`.",
        "    42",
        "# Up 42",
        "| a | 42 |\n|---|---|",
        "[42 people](https://example.com)",
        "&#52;&#50;",
        "1*4*4",
        "1**4**7",
        "14<!-- -->7",
        "14\u{200b}7",
        "<b>42</b>",
        "> 42",
        "- 42",
        "4200. That is all.",
        "USD500",
        "x2",
        "p0.03",
        "up-35%",
        "It was .5",
        "1e9",
        "14k",
        "14 million",
        "14%",
        "-42",
        "May 5% be enough?",
        "It resulted in 2000 orders.",
        "It was 2031.",
        "Only 61",
        "Only 62",
        "Only 63",
        "Only 9",
        "Only 23",
        "Only 3",
        "baseline-2.5",
        "95% CI",
        r#"{{ bars baseline/by_arm.csv title="Up 42" }}"#,
        r#"{{ bars "Up 42"=baseline.lift }}"#,
    ] {
        let refusal = fixture.refusal(&format!("Fine.\r\n\r\n{typed}"));
        assert!(refusal.starts_with("answer.md:3: `"), "{typed}: {refusal}");
    }
    assert!(fixture.refusal("```\na\n42\n```").starts_with("answer.md:3: `42`"));
}

#[test]
fn a_citation_cannot_be_made_into_another_number() {
    let fixture = Fixture::new();
    for altered in [
        "@0",
        "@14",
        "14@",
        "@**14**",
        "@,000",
        "@.14",
        "14.@",
        "is .@",
        "-@",
        "is −@",
        "is -$@",
        "(-**@**)",
        "is &minus;@",
        "@@",
        "@.@",
        "@,@",
        "@e7",
        "@\u{200b}7",
        r#"@{{ literal "0" }}"#,
    ] {
        let refusal = fixture.refusal(&altered.replace('@', "{{ baseline.visits }}"));
        assert!(refusal.contains("this citation"), "{altered}: {refusal}");
    }
}

#[test]
fn dates_names_and_the_specs_numbers_pass() {
    let fixture = Fixture::new();
    for fine in [
        "On 2026-03-16, at 09:30, or 2026-03-16T09:30:00.5Z, or 9am.",
        "From 1 to 15 March 2024, March 3rd, 2024, 16/03/2026, 2024-Q3, Q3 2024 and in 2019.",
        "Since 2026-03-16, in 2026-04, between 2019 and 2021, or 2019–2021. 2026年3月16日",
        "1. one\n2. two\n\n## 4. Method\n\nSee Table 2.",
        "Q3, baseline-2, p95, R², CO₂, v1.2, top_10 and run 5feceb66ffc8.",
        "[a link](https://example.com/42), <https://example.com/42> and https://example.com/42",
        "For 14 days or 7, over $10,000 or 10000.00, above 0.5% or 0.005, 8% or 0.08, 3 million, 2025",
        "{{ baseline.rate_old }}–{{ baseline.rate_new }}, a top-{{ baseline.visits }} list - {{ baseline.lift }}.",
        "Yes <!-- 42 {{ no.such }} -->\n\n<!--\n42\n\n{{ nor.this }}\n-->",
    ] {
        assert_eq!(fixture.render(fine).err(), None, "{fine}");
    }
}

#[test]
fn an_intervals_level_passes_only_if_the_spec_states_it() {
    let mut fixture = Fixture::new();
    assert!(fixture.refusal("the 95% interval").contains("its interval's level"));
    fixture.facts.spec_prose = "Intervals are at the level 0.95.".into();
    assert!(fixture.markdown("the 95% interval").contains("**Typed from the plan:** 95%"));
}

#[test]
fn a_literal_is_marked_listed_and_flagged() {
    let fixture = Fixture::new();
    let draft =
        r#"Rated {{ literal "4.5" }} by `LIMIT {{ literal "20" }}`, not `{{ baseline.lift }}`."#;
    assert_eq!(
        fixture.answer(draft),
        "Rated 4.5 (literal) by `LIMIT 20`, not `{{ baseline.lift }}`."
    );
    assert!(fixture.markdown(draft).contains("**Literals:**\n  - 4.5\n  - 20\n"));
    assert_eq!(fixture.render(draft).unwrap().flags[0], "`4.5` is a literal: it traces to no run");
}

#[test]
fn a_number_in_words_as_a_date_or_with_a_typed_percent_stops_a_new_report() {
    let mut fixture = Fixture::new();
    fixture.figure("share", 0.09.into());
    fixture.figure("share_pct", 0.5.into());
    fixture.facts.spec_prose += " It takes twelve weeks.";
    let doubts = |draft: &str| fixture.render(&format!("Fine.\n\n{draft}")).unwrap().doubts;
    for (typed, words) in [
        ("Sales doubled.", "`doubled` is typed"),
        ("Forty left.", "`forty` is typed"),
        ("It is a million.", "`million` is typed"),
        ("Up five percent.", "`five percent` is typed"),
        ("Up five per cent.", "`five per cent` is typed"),
        ("Up *threefold*.", "`threefold` is typed"),
        ("For two-thirds of them.", "`two thirds` is typed"),
        ("In March 12 customers left.", "`12` is typed"),
        ("It is {{ baseline.share }}%.", "a hundred times too small"),
        ("Up {{ baseline.share | round(2) }} percentage points.", "a hundred times too small"),
    ] {
        let found = doubts(typed).concat();
        assert!(found.starts_with("line 3: ") && found.contains(words), "{typed}: {found}");
    }
    for fine in [
        "One of the two arms, over twelve weeks, per thousand visits, in top_twenty.",
        "On March 12 sales rose, as in March 2026 orders did. It was 3 million.",
        r#"It {{ literal "doubled" }}, to {{ baseline.share_pct }}% of {{ baseline.visits }} thousand."#,
    ] {
        assert_eq!(doubts(fine), [""; 0], "{fine}");
    }
}
