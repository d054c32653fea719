//! Every estimate, interval and test against scipy and statsmodels.

use dda_guest::Rng;
use dda_guest::stats::*;

use crate::{assert_close, row, rows};

const LEVELS: [f64; 2] = [0.95, 0.8];

fn samples() -> [Vec<f64>; 4] {
    ["a", "b", "c", "y"].map(row)
}

/// Compares as many fields as the reference has.
#[track_caller]
fn agrees_with(key: &str, e: &Estimate, wanted: &[f64]) {
    let got = [e.estimate, e.ci_low, e.ci_high, e.p_value, e.statistic, e.df];
    assert_close(key, &got[..wanted.len()], wanted, 1e-11);
}

#[track_caller]
fn agrees(key: &str, estimate: &Estimate) {
    agrees_with(key, estimate, &row(&format!("{key}@0.95")));
    agrees_with(key, &estimate.at_level(0.8), &row(&format!("{key}@0.8")));
}

#[test]
fn summaries_and_quantiles() {
    let s = Summary::of(row("a"));
    let got = [s.sum(), s.mean(), s.variance(), s.sd(), s.min(), s.max()];
    assert_close("summary", &got, &row("summary"), 1e-15);
    agrees_with("mean", &s.mean_estimate(), &row("one_sample_t@0.95")[..3]);
    agrees("variance", &s.variance_estimate());
    agrees("sd", &s.sd_estimate());
    assert_eq!(quantiles(&row("a"), &[0.9, 0.0, 0.5, 1.0, 0.33, 0.5]), row("quantiles"));
    assert_eq!(median(&row("a")), row("quantiles")[2]);
    for p in [0.02, 0.25, 0.5, 0.9] {
        agrees(&format!("quantile_{p}"), &quantile_estimate(&row("a"), p));
    }
}

#[test]
fn t_tests() {
    let [a, b, c, _] = samples();
    agrees("one_sample_t", &one_sample_t(&a, 9.5));
    agrees("welch_t", &welch_t(&a, Summary::of(&c)));
    agrees("paired_t", &paired_t(&a, &b));
}

#[test]
fn correlations() {
    let [a, b, ..] = samples();
    agrees("pearson", &pearson(&a, &b));
    assert_close("covariance", &[Pairs::of(&a, &b).covariance()], &row("covariance"), 1e-14);
    let tied = |values: &[f64]| values.iter().map(|value| value.floor()).collect::<Vec<_>>();
    agrees("spearman", &spearman(&tied(&a), &tied(&b)));
}

#[test]
fn proportions_from_counts_and_from_summaries() {
    for (k, n) in [(0, 20), (7, 31), (20, 20)] {
        let flags = Summary::of((0..n).map(|trial| f64::from(trial < k)));
        agrees(&format!("proportion_{k}"), &proportion((k, n)));
        agrees(&format!("proportion_{k}"), &proportion(&flags));
        agrees(&format!("two_proportions_{k}"), &two_proportions(&flags, (19_usize, 40_u64)));
    }
}

#[test]
fn chi_square_tests() {
    for times in [1, 3, 5000] {
        let table = [[12, 5, 9, 4], [7, 14, 6, 5], [3, 8, 11, 6]].map(|row| row.map(|n| n * times));
        agrees(&format!("independence_{times}"), &chi_square_independence(&table).effect_size);
    }
    agrees("two_by_two", &chi_square_independence(&[[30, 14], [18, 25]]).effect_size);
    let padded = [vec![30, 0, 14], vec![0, 0, 0], vec![18, 0, 25]];
    agrees("two_by_two", &chi_square_independence(&padded).effect_size);

    let test = chi_square_fit(&[43, 52, 25], &[3.0, 2.0, 1.0]);
    agrees("fit", &test.effect_size);
    assert_close("fit", &[test.p_value, test.statistic, test.df], &row("fit@0.95")[3..], 1e-12);
    assert_eq!(test.min_expected, 20.0);
}

#[test]
fn analysis_of_variance() {
    let [a, b, c, _] = samples();
    for gap in [0.0, 40.0] {
        let c: Vec<f64> = c.iter().map(|value| value + gap).collect();
        let test = anova([&a, &Vec::new(), &b, &c]);
        agrees(&format!("anova_{gap}"), &test.effect_size);
        let wanted = row(&format!("anova_{gap}@0.95"));
        assert_close("F", &[test.p_value, test.f_statistic], &wanted[3..], 1e-11);
        agrees_with("mean", &test.means[0], &row("one_sample_t@0.95")[..3]);
        assert_eq!((test.means.len(), test.df_between, test.df_within), (4, 2.0, 74.0));
    }
}

#[test]
fn least_squares_with_every_kind_of_error() {
    let [a, b, _, y] = samples();
    let check = |key: &str, fit: Fit| {
        let got =
            [fit.r_squared, fit.adjusted_r_squared, fit.residual_sd, fit.f_statistic, fit.p_value];
        assert_close(key, &got, &row(&format!("model_{key}@0.95")), 1e-11);
        for level in LEVELS {
            let wanted = rows(&format!("terms_{key}@{level}"));
            assert_eq!(fit.terms().count(), wanted.len());
            for ((name, _), wanted) in fit.terms().zip(wanted) {
                agrees_with(key, &fit.term(name).at_level(level), &wanted);
            }
        }
    };
    let mut bare = LeastSquares::without_intercept(["a", "b"]);
    (0..y.len()).for_each(|row| bare.push(y[row], &[a[row], b[row]]));
    check("without_nonrobust", bare.fit());
    check("with_nonrobust", least_squares(&y, &[("a", &a), ("b", &b)]));
    for (number, kind) in (0..).zip([Robust::Hc0, Robust::Hc1, Robust::Hc2, Robust::Hc3]) {
        check(&format!("with_HC{number}"), robust_least_squares(&y, &[("a", &a), ("b", &b)], kind));
        let mut pass = bare.robust(kind);
        (0..y.len()).rev().for_each(|row| pass.push(y[row], &[a[row], b[row]]));
        check(&format!("without_HC{number}"), pass.fit());
    }
}

fn ratio(first: &[f64], second: &[f64]) -> f64 {
    mean(first) / mean(second)
}

#[test]
fn bootstraps_within_their_sampling_error() {
    let ([a, _, c, _], mut rng) = (samples(), Rng::from_seed(1));
    for method in ["BCa", "percentile"] {
        let mut draws = Resampling::new(&mut rng).resamples(100_000);
        if method == "percentile" {
            draws = draws.percentile();
        }
        for (name, e) in
            [("one", draws.bootstrap(&c, mean)), ("two", draws.bootstrap_two(&a, &c, ratio))]
        {
            let key = format!("bootstrap_{name}_{method}");
            assert_close(&key, &[e.ci_low, e.ci_high, e.std_error], &row(&key), 0.007);
        }
    }
}

#[test]
fn permutation_tests_approach_the_exact_ones() {
    let ([a, b, c, _], mut rng) = (samples(), Rng::from_seed(2));
    let mut draws = Resampling::new(&mut rng).resamples(100_000);
    for (key, test) in [
        ("permutation", draws.permutation_test(&a[..6], &c[..9], ratio)),
        ("paired_permutation", draws.paired_permutation_test(&a[..12], &b[..12], mean)),
    ] {
        let [estimate, p] = row(key)[..] else { panic!("a short row") };
        assert_close(key, &[test.estimate], &[estimate], 1e-14);
        assert!((test.p_value - p).abs() < 4.0 * (p * (2.0 - p) / 1e5).sqrt(), "{test} for {p}");
    }
    // One deal in twenty is as extreme as this one, and ties must count.
    let tied = draws.permutation_test(&[0.4, 0.5, 0.6], &[0.1, 0.2, 0.3], |a, b| {
        a.iter().sum::<f64>() - b.iter().sum::<f64>()
    });
    assert_close("ties", &[tied.p_value], &[0.1], 0.05);
}

#[test]
fn adjusted_p_values() {
    assert_close("Holm", &holm(&row("p")), &row("holm"), 1e-15);
    assert_close("BH", &benjamini_hochberg(&row("p")), &row("fdr_bh"), 1e-15);
}

#[test]
fn results_read_well() {
    let [a, b, c, y] = samples();
    let shown = [
        Summary::of(&a).to_string(),
        welch_t(&a, &c).at_level(0.8).to_string(),
        welch_t(&[1.0], &c).to_string(),
        chi_square_fit(&[9, 1], &[3.0, 1.0]).to_string(),
        anova([&a, &c]).to_string(),
        robust_least_squares(&y, &[("a", &a)], Robust::Hc3).to_string(),
        least_squares(&y, &[("b", &b), ("again", &b)]).to_string(),
    ];
    let wanted = "\
n = 30, mean 9.172, sd 1.67135, min 4.97, max 12.68
difference of means (first minus second): 2.13318, 80% CI 1.36335 to 2.90301, p = 0.00110349
difference of means (first minus second): -6.03882 (no interval: there are too few values)
chi-square(1) = 1.2; Cohen's w: 0.34641, 95% CI 0 to 0.966115, p = 0.273322 \
(rough: an expected count is only 2.5)
F(1, 45) = 14.888; eta squared: 0.248597, 95% CI 0.059541 to 0.430044, p = 0.000361207
  group 1 mean: 9.172, 95% CI 8.54791 to 9.79609
  group 2 mean: 7.03882, 95% CI 5.97702 to 8.10063
least squares, HC3 errors: n = 30, R² = 0.0931306, F(1, 28) = 3.49359, p = 0.0721001
  intercept: 1.2403, 95% CI -1.48967 to 3.97027, p = 0.359991
  a: 0.267412, 95% CI -0.025651 to 0.560474, p = 0.0721001
least squares, classical errors: n = 30, R² = undefined, F(2, 27) = undefined, p = undefined
  `again` is constant, or a combination of earlier terms";
    assert_eq!(shown.join("\n"), wanted);
}
