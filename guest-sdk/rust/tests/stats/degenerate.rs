//! Data that define no answer give NaN; mistakes in the code panic with a remedy.

use std::panic::{UnwindSafe, catch_unwind};

use dda_guest::Rng;
use dda_guest::stats::*;

use crate::assert_close;

const NAN: f64 = f64::NAN;
const PLAIN: [f64; 5] = [1.0, 4.0, 2.0, 8.0, 5.0];

#[track_caller]
fn assert_undefined(e: &Estimate, cause: &str) {
    assert!(e.ci_low.is_nan() && e.ci_high.is_nan() && e.p_value.is_nan(), "{e:?}");
    assert!(e.problem.is_some_and(|problem| problem.contains(cause)), "{e:?}");
}

#[test]
fn summaries_of_nothing_of_one_and_of_what_is_not_finite() {
    let end = f64::INFINITY;
    for (values, wanted) in [
        (&[][..], [0.0, NAN, NAN, NAN, NAN]),
        (&[3.0], [3.0, 3.0, NAN, 3.0, 3.0]),
        (&[0.1; 10], [1.0, 0.1, 0.0, 0.1, 0.1]),
        (&[1.0, NAN, 1.0], [NAN; 5]),
        (&[1.0, end, 2.0], [end, end, NAN, 1.0, end]),
    ] {
        let mut pushed = Summary::default();
        values.iter().for_each(|&value| pushed.push(value));
        for s in [pushed, Summary::of(values)] {
            let got = [s.sum(), s.mean(), s.variance(), s.min(), s.max()];
            assert_eq!(format!("{got:?}"), format!("{wanted:?}"));
        }
    }
    assert!(median(&[]).is_nan() && median(&[1.0, 2.0, NAN]).is_nan());
    assert_eq!(quantiles(&[1.0, 2.0, end], &[0.5, 0.75]), [2.0, end]);
}

#[test]
fn too_few_flat_or_nan_values_give_no_interval_and_no_test() {
    let mut rng = Rng::from_seed(1);
    for (values, cause) in [
        (&[][..], "too few"),
        (&[1.0], "too few"),
        (&[0.1; 5], "not vary"),
        (&[1.0, 2.0, NAN, 4.0, 5.0], "NaN"),
    ] {
        let other = &PLAIN[..values.len()];
        assert_undefined(&one_sample_t(values, 0.0), cause);
        assert_undefined(&welch_t(values, &[2.0, 2.0]), cause);
        assert_undefined(&paired_t(values, &vec![0.0; values.len()]), cause);
        assert_undefined(&Summary::of(values).variance_estimate(), cause);
        assert_undefined(&pearson(other, values), cause);
        assert_undefined(&spearman(values, other), cause);
        assert_undefined(&anova([values, &[2.0]]).effect_size, cause);
        assert_undefined(&Resampling::new(&mut rng).bootstrap(values, mean), "");
        assert_undefined(&least_squares(values, &[("x", other)]).term("x"), "");
        assert_undefined(&robust_least_squares(other, &[("x", values)], Robust::Hc0).term("x"), "");
    }
    assert!(least_squares(&[0.1; 5], &[("x", &PLAIN)]).r_squared.is_nan());
}

#[test]
fn counts_that_define_nothing() {
    assert_undefined(&proportion((0, 0)), "too few");
    assert_undefined(&proportion((-1, 4)), "number of trials");
    assert_undefined(&two_proportions((1, 4), (5, 4)), "number of trials");
    assert_undefined(&proportion(Summary::of([0.0, 0.5, 0.5, 1.0])), "0 or 1");
    assert_undefined(&proportion(Summary::of(PLAIN)), "0 or 1");
    let none = two_proportions((0, 9), (0, 9));
    assert!(none.p_value.is_nan() && none.ci_low < 0.0 && none.ci_high > 0.0);
    assert_undefined(&chi_square_independence(&[[3, 4], [0, 0]]).effect_size, "two rows");
    assert_undefined(&chi_square_fit(&[0, 0], &[1.0, 1.0]).effect_size, "no counts");
    assert_undefined(&chi_square_fit(&[1, 2], &[1.0, 0.0]).effect_size, "positive");
    let even = chi_square_fit(&[5, 5], &[1.0, 1.0]);
    assert_eq!((even.p_value, even.effect_size.ci_low), (1.0, 0.0));
    assert_close("Holm", &holm(&[0.01, NAN]), &[0.02, NAN], 0.0);
    assert_close("BH", &benjamini_hochberg(&[NAN, 0.01]), &[NAN, 0.02], 0.0);
}

#[test]
fn collinear_terms_are_named_even_through_rounding() {
    let mut rng = Rng::from_seed(2);
    let mut column = |offset: f64| Vec::from_iter((0..5000).map(|_| offset + rng.normal()));
    let (y, start, end) = (column(0.0), column(1.7e9), column(1.7e9));
    for (p, q) in [(-1.0, 1.0), (0.1, 0.7), (0.0, 0.0)] {
        let mix = Vec::from_iter(start.iter().zip(&end).map(|(a, b)| p * a + q * b + 0.3));
        let fit = least_squares(&y, &[("start", &start), ("end", &end), ("mix", &mix)]);
        assert_eq!(fit.collinear_term.as_deref(), Some("mix"));
        assert_undefined(&fit.term("start"), "combination");
    }
}

#[test]
fn enormous_effects_keep_their_intervals() {
    for gap in [1e3, 1e9, 1e18, 1e100] {
        let share = anova([&[0.0, 1.0, 2.0], &[gap; 3]]).effect_size;
        assert!(0.9999 < share.ci_low && share.ci_low <= share.ci_high, "{share}");
    }
    // The root of a huge statistic is normal with variance 1, so V's margin is z / √n.
    let v = chi_square_independence(&[[30_000_000, 20_000_000], [20_000_000, 30_000_000]]);
    let got = [0.2 - v.effect_size.ci_low, v.effect_size.ci_high - 0.2];
    assert_close("V", &got, &[1.959964e-4; 2], 1e-6);
}

#[test]
fn a_row_with_its_own_term_has_no_hc3() {
    let fit = robust_least_squares(&PLAIN, &[("only", &[0.0, 0.0, 1.0, 0.0, 0.0])], Robust::Hc3);
    assert_eq!(fit.term("only").estimate, -2.5);
    assert_undefined(&fit.term("only"), "one row");
}

#[test]
fn small_random_tables_never_panic_or_invert_an_interval() {
    let mut rng = Rng::from_seed(3);
    for _ in 0..400 {
        let (length, kinds) = (rng.below(8), 2 + rng.below(6));
        let pool = [0.0, 1.0, 0.1, -7.0, 1e200, f64::INFINITY, NAN];
        let [x, y] = [(); 2].map(|()| Vec::from_iter((0..length).map(|_| pool[rng.below(kinds)])));
        let table = [(); 2].map(|()| [(); 3].map(|()| rng.below(3) as u64));
        let mut draws = Resampling::new(&mut rng).resamples(99);
        for e in [
            welch_t(&x, &y),
            pearson(&x, &y),
            spearman(&x, &y),
            quantile_estimate(&x, 0.5),
            two_proportions(Summary::of(&x), Summary::of(&y)),
            anova([&x, &y]).effect_size,
            chi_square_independence(&table).effect_size,
            robust_least_squares(&y, &[("x", &x)], Robust::Hc2).term("x"),
            draws.permutation_test(&x, &y, |x, y| median(x) - median(y)),
        ] {
            let has_interval = e.ci_low <= e.ci_high;
            assert!(has_interval == e.problem.is_none(), "{e} of {x:?} and {y:?}");
            assert!(e.p_value.is_nan() || (0.0..=1.0).contains(&e.p_value), "{e:?}");
        }
    }
}

#[track_caller]
fn assert_panics<T>(words: &str, mistake: impl FnOnce() -> T + UnwindSafe) {
    let payload = catch_unwind(mistake).err().expect("it panics");
    let message = payload.downcast_ref::<String>().expect("the message is formatted");
    assert!(message.contains(words), "{message}");
}

#[test]
fn mistakes_in_the_code_panic() {
    assert_panics("5 and 1 values", || paired_t(&PLAIN, &[1.0]));
    assert_panics("5 and 1 values", || spearman(&PLAIN, &[1.0]));
    assert_panics("5 and 1 values", || least_squares(&PLAIN, &[("x", &[1.0])]));
    assert_panics("0.9 for the 90th", || quantile(&[], 90.0));
    assert_panics("0.99 for 99%", || proportion((1, 2)).at_level(95.0));
    assert_panics("not a p-value", || holm(&[1.5]));
    assert_panics("put 0", || chi_square_independence(&[vec![1, 2], vec![3]]));
    assert_panics("one of each", || chi_square_fit(&[1, 2], &[1.0]));
    assert_panics("at least 99", || {
        Resampling::new(&mut Rng::from_seed(1)).resamples(0).bootstrap(&PLAIN, mean)
    });
    assert_panics("its own name", || LeastSquares::new(["intercept"]));
    assert_panics("none for the intercept", || LeastSquares::new(["x"]).push(1.0, &[1.0, 2.0]));
    assert_panics("one of: intercept, x", || LeastSquares::new(["x"]).fit().term("z"));
    assert_panics("same rows", || {
        let mut model = LeastSquares::new(["x"]);
        model.push(1.0, &[2.0]);
        let mut pass = model.robust(Robust::Hc0);
        pass.push(2.0, &[1.0]);
        pass.fit()
    });
}
