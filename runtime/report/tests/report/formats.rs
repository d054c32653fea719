use serde_json::{Value, json};

use crate::fixture::Fixture;

/// Each line holds `x`, and then what Python gives for `Decimal(repr(x))` with `ROUND_HALF_UP`: to
/// no places, to two, and times a hundred to one. The sign of a zero is dropped.
#[test]
fn rounding_agrees_with_pythons_decimal() {
    let mut fixture = Fixture::new();
    for case in include_str!("rounding.txt").lines() {
        let (number, expected) = case.split_once(' ').unwrap();
        fixture.figure("x", serde_json::from_str(number).unwrap());
        let draft =
            "{{ baseline.x | round }} {{ baseline.x | round(2) }} {{ baseline.x | percent(1) }}";
        assert_eq!(fixture.answer(draft), expected);
    }
}

#[test]
fn each_format_reads_as_the_manual_says() {
    let mut fixture = Fixture::new();
    for (value, filters, expected) in [
        (json!(0.012_345_6), "", "0.01235"),
        (json!(123_456.7), "", "123,457"),
        (json!(u64::MAX), "", "18,446,744,073,709,551,615"),
        (json!(-0.0), "", "0"),
        (json!(1.234_56e-9), "", "1.235e-9"),
        (json!(f64::MAX), "", "1.798e308"),
        (json!(5e-324), "| round(2)", "0.00"),
        (json!(true), "", "true"),
        (json!("a *b*"), "", r"a \*b\*"),
        (json!(2026), "| plain", "2026"),
        (json!(0.000_35), "| percent", "0.035%"),
        (json!(0.25), "| percent | signed", "+25.0%"),
        (json!(0.000_1), "| signed | round(1)", "0.0"),
        (json!(-0.031), "| points | abs", "3.1 percentage points"),
        (json!(-1234.5), "| money(\"€\")", "-€1,234.50"),
        (json!(1234.5), "| money('CHF', 0)", "1,235 CHF"),
        (json!(0.0004), "| p", "p < 0.001"),
        (json!(0.0321), "| p", "p = 0.032"),
        (json!(0.049_96), "| p", "p = 0.04996"),
        (json!(0.9999), "| p", "p > 0.999"),
        (json!(1), "| p", "p = 1.000"),
    ] {
        fixture.figure("x", value);
        assert_eq!(fixture.answer(&format!("{{{{ baseline.x {filters} }}}}")), expected);
    }
}

#[test]
fn an_interval_takes_the_figures_own_bounds_or_else_bare_ones_that_hold_it() {
    let mut fixture = Fixture::new();
    assert!(fixture.refusal("{{ baseline.rate_old | interval }}").contains("rate_old_ci_low"));
    fixture.figure("ci_low", json!(0.08));
    fixture.figure("ci_high", json!(0.1));
    assert_eq!(
        fixture.answer("{{ baseline.rate_old | interval | percent }}"),
        "9.1% (8.0% to 10.0%)"
    );
    assert_eq!(fixture.answer("{{ baseline.lift | interval }}"), "0.0143 (0.0091 to 0.0195)");
    assert!(fixture.refusal("{{ baseline.visits | interval }}").contains("lies outside"));
    fixture.figure("lift_ci_low", Value::Null);
    assert!(fixture.refusal("{{ baseline.lift | interval }}").contains("`lift_ci_low` is null"));
}

#[test]
fn no_number_comes_in_through_a_filter() {
    let fixture = Fixture::new();
    for filter in [
        r#"money("9")"#,
        r#"money("$9")"#,
        r#"money("-$")"#,
        r#"money("½")"#,
        "money",
        "round(13)",
        "round(-1)",
        "percent(1, 2)",
        "signed(4)",
        "interval(95)",
        "percent | points",
        "p | round(1)",
        "abs | interval",
        "times(2)",
    ] {
        fixture.refusal(&format!("{{{{ baseline.lift | {filter} }}}}"));
    }
}
