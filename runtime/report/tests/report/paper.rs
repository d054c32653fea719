//! What a paper needs: its kind of prose, formulas, footnotes, arithmetic and tables of models.

use serde_json::json;

use crate::fixture::{Fixture, file};

const TABLE: &str = "| a | b |\n|---|---|\n| x | y |\n\n";

#[test]
fn years_periods_and_the_marks_of_a_paper_are_no_results() {
    let fixture = Fixture::new();
    for prose in [
        "LaLonde (1986) found it.",
        "As shown before (Dehejia and Wahba 1999, 2002; Smith et al. 2005a).",
        "Snow (1855) did too, and Snow, J. (1856).",
        "Earnings are in 1982 dollars; see Appendix A.2 and the 1978 survey.",
        "We compare 1974 and 1978 earnings, as of 2019, since the 1970s.",
        "A 28-day window for 25-year-old workers.",
        "See column (1), columns (2)–(4), Eq. (3), Section 3.2 and footnote 4.",
        "Income² and wealth.³ Both rose [12].",
        "*Review* 76(4), 604–620, or pp. 610–612.",
        "| | (1) | (2) |\n|---|---|---|\n| x | y | z |",
        &format!("{TABLE}* p<0.1, ** p<0.05, *** p<0.001"),
        &format!("{TABLE}Note: p<0.001"),
        r"With $y_{t-1} = 1 - \frac{x_1^2}{2n}$ and $H_0: \beta = 0$.",
    ] {
        let answer = fixture.answer(prose);
        assert!(!answer.contains("literal"), "{answer}");
    }
}

#[test]
fn a_typed_result_is_refused_wherever_it_stands() {
    let fixture = Fixture::new();
    for prose in [
        "The effect is 1986.",
        "It rose by 1986, a gain of $1986.",
        "We saw 1986 workers.",
        "The effect (1794) was large.",
        "About 1986 came.",
        "In total, 2013 were excluded.",
        "Of these, 1986 completed the course.",
        "Data came from 1950 low-income households.",
        "Treated (1986) and Control (2014) groups were alike.",
        "It ended. 1986, or so.",
        "A 37-point rise.",
        "In column 1, 37 workers.",
        "In columns 1 and 37 workers left.",
        "The result is significant (p<0.001).",
        "It was significant * p<0.001.",
        &format!("{TABLE}It was significant (p<0.001)."),
        &format!("{TABLE}* p<0.037"),
        r"So $\hat\beta = 0.37$.",
        r"So $R^2 = 0{.}37$.",
        r"So $n = 1\,001$, and more.",
        r"So $\text{effect}{1}{0}{1}$.",
        r"So $\beta = 2$.",
        r"$$\tau = \mathbf{37}$$",
        "A note.[^a]\n\n[^a]: It is 37.",
        "{{ baseline.lift * 37 }}",
        "{{ table baseline/by_arm.csv note=\"It is 37\" }}",
    ] {
        assert!(fixture.refusal(prose).contains("is typed"), "{prose}");
    }
    let mut planned = Fixture::new();
    planned.facts.spec_prose = "We test at 0.05.".into();
    assert_eq!(planned.render("It is significant (p<0.05).").unwrap().doubts.len(), 1);
    assert!(planned.render("We call p<0.05 significant.").unwrap().doubts.is_empty());
}

#[test]
fn a_count_stars_or_a_percent_sign_that_is_typed_beside_a_number_is_doubted() {
    for prose in [
        "We saw it in 1950 children.",
        "It resulted in 1950 more dollars.",
        "It held in 2000 of them.",
        "It is {{ baseline.lift }}***, no less.",
        "So $b = {{ baseline.lift }}^{***}$.",
        r"So $s = {{ baseline.lift }}\%$.",
    ] {
        assert_eq!(Fixture::new().render(prose).unwrap().doubts.len(), 1, "{prose}");
    }
    assert!(
        Fixture::new().refusal("{{ 100 * baseline.lift | percent }}").contains("by 100 itself")
    );
}

#[test]
fn a_formula_is_set_without_a_script_and_holds_only_text() {
    let fixture = Fixture::new();
    let draft = r"See {{ ref fit }}: $$\tau = {{ baseline.lift | percent }} \label{fit}$$ $\text{<b>} \operatorname{a} < c$";
    let html = fixture.html(draft);
    assert!(
        html.contains("1.4%</mtext>") && html.contains(">Equation 1</a>") && !html.contains("<b>")
    );
    assert!(html.contains(r#"id="claim-1""#) && html.contains(r#"id="label-fit""#));
    assert!(fixture.answer(draft).contains(r"$$\tau = \text{1.4\%}$$"));
    for tex in [r"\input{secret}", r"\def\a{b}", r"\phantom{a}", r"\frac{a}", &"{".repeat(300)] {
        assert!(
            fixture
                .refusal(&format!("$${tex}{}$$", "}".repeat(tex.len() / 300 * 300)))
                .contains("formula"),
            "{tex}"
        );
    }
    let money = "From ${{ baseline.lift }}–${{ baseline.lift }}.";
    assert_eq!(fixture.answer(money), r"From \$0.0143–\$0.0143.");
}

#[test]
fn footnotes_go_by_their_first_marks() {
    let fixture = Fixture::new();
    let answer = fixture.answer("[^x]: Last.\n\nA[^y] b[^x]\n\n[^y]: First, {{ baseline.lift }}.");
    assert_eq!(answer, "A[^1] b[^2]\n\n[^1]:    First, 0.0143.\n\n[^2]:    Last.");
    assert!(fixture.refusal("A.\n\n[^x]: Lost.").contains("no text has the mark"));
    assert!(fixture.refusal("{{ ref nothing }}").contains("nothing has the label"));
}

#[test]
fn arithmetic_is_exact_on_decimals_and_traced_to_each_figure() {
    let mut fixture = Fixture::new();
    for (name, value) in
        [("a", json!(1000.005)), ("b", json!(1000)), ("c", json!(250)), ("d", json!(0))]
    {
        fixture.figure(name, value);
    }
    for (sum, shown) in [
        ("baseline.a - baseline.b | round(2)", "0.01"),
        ("1 - baseline.c / baseline.b | percent", "75.0%"),
        ("(baseline.b - baseline.c) / baseline.c * 100", "300"),
        ("baseline.b - baseline.c - baseline.c", "500"),
    ] {
        assert_eq!(fixture.answer(&format!("{{{{ {sum} }}}}")), shown);
    }
    let html = fixture.html("{{ baseline.c / baseline.b }}");
    assert!(
        ["c = 250", "b = 1000", "worked out as baseline.c / baseline.b"]
            .iter()
            .all(|it| html.contains(it))
    );
    assert!(fixture.refusal("{{ baseline.c / baseline.d }}").contains("divides by zero"));
    assert!(fixture.refusal("{{ 1 + 100 }}").contains("names no figure"));
}

fn with_models() -> Fixture {
    let mut fixture = Fixture::with_grid(vec![json!(14), json!(7)], vec![json!(0)]);
    for (run, estimate) in fixture.facts.runs.iter_mut().zip([1.5, -0.25]) {
        let figures = json!({
            "m.intercept": 10.0, "m.intercept_std_error": 1.0, "m.intercept_p_value": 0.2,
            "m.a_&_b": estimate, "m.a_&_b_std_error": 0.51234, "m.a_&_b_p_value": 0.05 * estimate * estimate / 2.25,
            "m_n": 1200, "m_r_squared": 0.25, "m_robust": true, "m_clustered": false,
        });
        run.figures.extend(figures.as_object().unwrap().clone());
    }
    fixture
}

#[test]
fn a_grid_of_models_is_a_column_a_cell() {
    let (fixture, draft) = (with_models(), "{{ models baseline.m stars=yes label=main }}");
    let answer = fixture.answer(draft);
    for row in [
        "**Table 1.**",
        "|  | (1) days=14 | (2) days=7 |",
        r"| a\_\&\_b | 1.500\* | -0.250\*\*\* |",
        "|  | (0.512) | (0.512) |\n| intercept | 10.00 | 10.00 |",
        "| Observations | 1,200 | 1,200 |\n| R² | 0.250 | 0.250 |\n| Errors | robust | robust |",
    ] {
        assert!(answer.contains(row), "{row} in {answer}");
    }
    assert_eq!(fixture.render(draft).unwrap().reported, 2);
    assert!(
        fixture.refusal("{{ models baseline.m terms=c }}").contains("no model here has the term")
    );
    let legend = "* p<0.1, ** p<0.05, *** p<0.01";
    fixture.answer(&format!("{draft}\n\n{legend}"));
    for typed in [format!(" note=\"{legend}\" }}}}"), format!(" }}}}\n\n{legend}")] {
        let draft = format!("{{{{ models baseline.m stars=0.05,0.01,0.001{typed}");
        assert!(fixture.refusal(&draft).contains("its own legend"));
    }
    assert!(fixture.refusal("{{ models baseline.m fit=aic }}").contains("recorded `aic`"));
    assert!(fixture.refusal("{{ models baseline.x }}").contains("has no model"));
    assert!(fixture.refusal("{{ models baseline stars=0.5 }}").contains("falling levels"));
}

#[test]
fn the_files_for_other_tools_name_the_report_and_keep_text_as_text() {
    let report = with_models()
        .render("{{ baseline.lift | percent }}\n\n{{ models baseline label=main }}")
        .unwrap();
    let digests = report.files.iter().map(|(name, bytes)| (name, dda_core::Digest::of(bytes)));
    let digest = dda_core::report_digest(digests).to_string();
    for (name, line) in [
        ("numbers.tex", r"\csname dda:baseline-lift-percent\endcsname{1.4\%}"),
        ("_variables.yml", r#""baseline-lift-percent": "1.4%""#),
        ("table-main.tex", r"a\_\&\_b & 1.500 & \ensuremath{-}0.250 \\"),
        ("table-main.md", "| Observations | 1,200 | 1,200 |"),
    ] {
        let text = file(&report, &format!("paper/{name}"));
        assert!(text.contains(line) && text.contains(&digest), "{text}");
    }
}
