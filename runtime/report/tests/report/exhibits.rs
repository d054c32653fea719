use dda_core::{ErrorKind, RunLabel};

use crate::fixture::{Fixture, file};

fn with(csv: &str) -> Fixture {
    let mut fixture = Fixture::new();
    fixture.output("t.csv", csv);
    fixture
}

#[test]
fn a_table_lines_up_its_numbers_and_leaves_codes_alone() {
    let fixture = with(
        "\u{feff}year,zip,n,mean\r\n2024,01234,12000,1.5\r\n2025,99999,7,12.34567\r\n2026,,,0.0001\r\n",
    );
    let rows =
        "| 2024 | 01234 | 12,000 | 1.50 |\n| 2025 | 99999 | 7 | 12.35 |\n| 2026 |  |  | 0.0001 |";
    assert!(fixture.answer("{{ table baseline/t.csv }}").contains(rows));
    let chosen = fixture.answer("{{ table baseline/t.csv columns=mean,year | mean: percent(0) }}");
    assert!(chosen.contains("| 150% | 2024 |"), "{chosen}");
}

#[test]
fn a_shipped_table_holds_no_formula_and_keeps_negative_numbers() {
    let fixture = with("=a,b\n=1+1,-2.5\n@x,-1e-3\n\" +cmd\",-1+1\na;=b,\t=c\n");
    let report = fixture.render("{{ table baseline/t.csv }}").unwrap();
    assert_eq!(
        file(&report, "table-1.csv"),
        "'=a,b\n'=1+1,-2.5\n'@x,-1e-3\n' +cmd,'-1+1\na;'=b,\t'=c\n"
    );
}

/// The left and right of each rectangle of the bars, and its height.
fn bars(fixture: &Fixture, draft: &str) -> Vec<(f64, f64, f64)> {
    let svg = file(&fixture.render(draft).unwrap(), "chart-1.svg");
    let path = svg.split(r#"class="bar" d=""#).nth(1).unwrap().split('"').next().unwrap();
    let numbers = path.split(['M', ' ', 'H', 'V', 'z']).filter_map(|it| it.parse().ok());
    numbers.collect::<Vec<f64>>().chunks(5).map(|it| (it[0], it[2], it[3] - it[1])).collect()
}

#[test]
fn bars_start_at_zero_and_are_in_proportion() {
    let drawn = bars(&with("k,v\na,30\nb,-10\nc,\n"), "{{ bars baseline/t.csv }}");
    let [(zero, a, _), (also_zero, b, _)] = drawn[..] else { panic!("{drawn:?}") };
    assert_eq!(zero, also_zero);
    assert!(((a - zero) / (b - zero) + 3.0).abs() < 0.01);
}

#[test]
fn a_value_on_an_edge_belongs_to_the_bin_above() {
    let raw = with("x\n0.1\n0.2\n0.25\n0.3\n0.3\n0.3\n0.39\nNaN\n");
    let draft = "{{ histogram baseline/t.csv bins=3 }}";
    let drawn = bars(&raw, draft);
    assert_eq!(
        drawn.iter().map(|bar| (bar.2 / drawn[0].2).round()).collect::<Vec<_>>(),
        [1.0, 2.0, 4.0]
    );
    assert!(raw.answer(draft).contains("0.1 wide. It leaves out 1 row"));
    assert_eq!(
        bars(&with("x,count\n0.3,4\n0.1,1\n0.2,2\n"), "{{ histogram baseline/t.csv }}"),
        drawn
    );
}

#[test]
fn dates_are_spaced_by_time() {
    let fixture = with("day,v\n2026-01-05,1\n2026-01-01,1\n2026-01-02,1\n");
    let svg = file(&fixture.render("{{ lines baseline/t.csv }}").unwrap(), "chart-1.svg");
    let path = svg.rsplit(r#"class="line s0" d="M"#).next().unwrap().split('"').next().unwrap();
    let xs: Vec<f64> =
        path.split('L').map(|it| it.split(' ').next().unwrap().parse().unwrap()).collect();
    assert!(((xs[2] - xs[0]) / (xs[1] - xs[0]) - 4.0).abs() < 0.01, "{xs:?}");
}

#[test]
fn a_chart_carries_its_label_in_every_form() {
    let mut fixture = Fixture::new();
    fixture.primary().label = RunLabel::PostDataLocked;
    let draft = r#"{{ bars baseline/by_arm.csv title="Rates" }}"#;
    assert!(fixture.answer(draft).starts_with("**Rates** (post-data-locked)"));
    assert!(fixture.html(draft).contains(r#"Rates</strong> <span class="tag">post-data-locked<"#));
    assert!(
        file(&fixture.render(draft).unwrap(), "chart-1.svg").contains("Labels: post-data-locked")
    );
}

#[test]
fn what_cannot_be_drawn_is_refused_without_quoting_a_row() {
    for (csv, citation, expected) in [
        ("a,b\n", "bars", "no rows"),
        ("", "table", "1 to 1000 columns"),
        (&"secret".repeat(40), "table", "at most 200 characters"),
        ("a,b\nsecret\n", "table", "line 2"),
        ("a,b\nx,secret\n", "bars y=b", "row 1 of `b`"),
        ("a,b\nx,1\nx,2\n", "lines", "series="),
        ("a,b\nx,1\n", "bars low=b", "go together"),
        ("a,b\nx,1\n", "bars colour=b", "no option"),
        ("a,b\nx,1\n", "image", "neither an SVG nor a PNG"),
        (&"1,1\n".repeat(502), "table", "at most 500 rows"),
        (&format!("a,b\n{}", "1,1\n".repeat(61)), "bars", "at most 60 bars"),
        (&"1".repeat((16 << 20) + 1), "table", "at most 16 MiB"),
    ] {
        let refusal = with(csv).refusal(&format!("{{{{ {citation} baseline/t.csv }}}}"));
        assert!(refusal.contains(expected) && !refusal.contains("secret"), "{refusal}");
    }
}

#[test]
fn a_missing_output_is_no_fault_of_the_draft() {
    let mut fixture = Fixture::new();
    fixture.outputs.clear();
    assert_eq!(
        fixture.render("{{ table baseline/by_arm.csv }}").err().unwrap().kind,
        ErrorKind::Input
    );
}

#[test]
fn what_can_be_read_in_two_ways_is_a_doubt() {
    let mut fixture = Fixture::new();
    fixture.figure("ci_low", 0.0.into());
    fixture.figure("ci_high", 0.1.into());
    fixture.output("one.csv", "arm,raw,adjusted,ci_low,ci_high\na,9,2,1,3\nb,5,5,4,6\n");
    fixture.output("two.csv", "arm,raw,adjusted,ci_low,ci_high\na,3,2,1,3\nb,5,5,4,6\n");
    fixture.output("even.csv", "age,n\n0,1\n10,2\n20,3\n");
    fixture.output("uneven.csv", "age,n\n0,1\n10,2\n50,3\n");
    for (citation, doubt) in [
        ("baseline.lift | interval", None),
        ("baseline.rate_old | interval", Some("rate_old_ci_low")),
        ("table baseline/one.csv | adjusted: interval", None),
        ("table baseline/two.csv | raw: interval", Some("raw_ci_low")),
        ("bars baseline/one.csv", None),
        ("lines baseline/two.csv", Some("give `low=` and `high=`")),
        ("bars baseline/two.csv y=raw low=ci_low high=ci_high", None),
        ("histogram baseline/even.csv", None),
        ("histogram baseline/uneven.csv", Some("give `width=`")),
        ("histogram baseline/uneven.csv width=10", None),
    ] {
        let doubts = fixture.render(&format!("{{{{ {citation} }}}}")).unwrap().doubts;
        assert_eq!(doubts.len(), usize::from(doubt.is_some()), "{citation}: {doubts:?}");
        assert!(doubt.is_none_or(|words| doubts[0].contains(words)), "{doubts:?}");
    }
    assert!(fixture.refusal("{{ histogram baseline/even.csv width=11 }}").contains("overlap"));
    assert!(fixture.html("{{ histogram baseline/even.csv width=5 }}").contains("25"));
}
