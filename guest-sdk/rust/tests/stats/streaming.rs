//! Long, sorted, offset and merged streams, against sums in exact integers.

use dda_guest::Rng;
use dda_guest::stats::*;

use crate::assert_close;

fn exact_covariance(x: &[f64], y: &[f64]) -> f64 {
    let sum = |values: &[f64]| values.iter().map(|&value| value as i128).sum::<i128>();
    let products: i128 = x.iter().zip(y).map(|(&x, &y)| x as i128 * y as i128).sum();
    let n = x.len() as i128;
    (n * products - sum(x) * sum(y)) as f64 / (n * (n - 1)) as f64
}

/// Whole numbers far from zero: as drawn, sorted, and behind an outlier.
fn streams(rng: &mut Rng, length: usize) -> [Vec<f64>; 3] {
    let drawn: Vec<f64> = (0..length).map(|_| 1e13 + rng.below(1000) as f64).collect();
    let (mut sorted, mut outlier) = (drawn.clone(), drawn.clone());
    sorted.sort_by(f64::total_cmp);
    outlier[0] = 0.0;
    [drawn, sorted, outlier]
}

#[test]
fn every_way_to_fill_an_accumulator_is_accurate() {
    let mut rng = Rng::from_seed(3);
    for length in [2, 7, 8, 9, 511, 512, 513, 100_003] {
        for x in streams(&mut rng, length) {
            let y: Vec<f64> = x.iter().map(|x| rng.below(100) as f64 - x).collect();
            let (mut pushed, mut mixed, mut merged) = <(Summary, Summary, Pairs)>::default();
            x.iter().for_each(|&value| pushed.push(value));
            for (x, y) in x.chunks(length / 3 + 1).zip(y.chunks(length / 3 + 1)) {
                mixed.push(x[0]);
                mixed.extend_from_slice(&x[1..]);
                mixed.merge(&Summary::default());
                merged.push(x[0], y[0]);
                merged.merge(&Pairs::of(&x[1..], &y[1..]));
            }
            let sum = x.iter().map(|&value| value as i128).sum::<i128>() as f64;
            let range = quantiles(&x, &[0.0, 1.0]);
            for s in [&pushed, &mixed, merged.x(), &x.iter().copied().collect()] {
                assert_eq!((s.count(), s.sum()), (length as u64, sum));
                assert_eq!(range, [s.min(), s.max()]);
                assert_close("variance", &[s.variance()], &[exact_covariance(&x, &x)], 4e-15);
            }
            let got = [merged.covariance(), Pairs::of(&x, &y).covariance()];
            assert_close("covariance", &got, &[exact_covariance(&x, &y); 2], 1e-14);
        }
    }
}

#[test]
fn least_squares_does_not_mind_an_offset() {
    let mut rng = Rng::from_seed(4);
    let [x, ..] = streams(&mut rng, 50_000);
    let near: Vec<f64> = x.iter().map(|x| x - 1e13).collect();
    let far: Vec<f64> = near.iter().map(|x| x + 1.7e9).collect();
    let y: Vec<f64> = near.iter().map(|x| (x * rng.uniform()).floor()).collect();
    let slope = |x| robust_least_squares(&y, &[("x", x)], Robust::Hc3).term("x");
    let exact = exact_covariance(&near, &y) / exact_covariance(&near, &near);
    assert_close("slope", &[slope(&far).estimate], &[exact], 1e-15);
    assert_close("error", &[slope(&far).std_error], &[slope(&near).std_error], 1e-8);
}

#[test]
fn selection_finds_what_sorting_does() {
    let mut rng = Rng::from_seed(5);
    let [drawn, sorted, _] = streams(&mut rng, 1025);
    let mut ranks: Vec<usize> = (0..=1024).step_by(8).collect();
    rng.shuffle(&mut ranks);
    let shares: Vec<f64> = ranks.iter().map(|&rank| rank as f64 / 1024.0).collect();
    assert_eq!(quantiles(&drawn, &shares), Vec::from_iter(ranks.iter().map(|&rank| sorted[rank])));
}

#[test]
fn a_large_bootstrap_is_near_the_t_interval_and_repeats() {
    let mut rng = Rng::from_seed(6);
    let values: Vec<f64> = (0..2500).map(|_| rng.normal()).collect();
    let run = || Resampling::new(&mut rng.clone()).resamples(2000).bootstrap(&values, mean);
    let (drawn, t) = (run(), Summary::of(&values).mean_estimate());
    assert!((drawn.ci_low - t.ci_low).abs() < 0.2 * t.std_error, "{drawn} and {t}");
    assert!((drawn.ci_high - t.ci_high).abs() < 0.2 * t.std_error, "{drawn} and {t}");
    assert_eq!(format!("{drawn:?}"), format!("{:?}", run()));
}

#[test]
fn a_long_stream_of_flags_is_a_proportion() {
    let (mut rng, mut flags) = (Rng::from_seed(7), Summary::default());
    (0..1_000_000).for_each(|_| flags.push(f64::from(rng.uniform() < 0.9999)));
    assert_eq!(proportion(&flags).estimate, flags.sum() / 1e6);
}
