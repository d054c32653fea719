//! The p-values of the shuffle test, against scipy and in a simulation.

use dda_guest::Rng;
use dda_guest::stats::{holm, welch_t};
use dda_record::shuffle::Luck;
use dda_verify::shuffle::Drawn;
use rayon::prelude::*;

fn gap(outcomes: &[f64], treated: impl Fn(usize) -> Option<bool>) -> f64 {
    let mut sums = [(0.0, 0.0); 2];
    for (row, outcome) in outcomes.iter().enumerate() {
        if let Some((sum, count)) = treated(row).map(|arm| &mut sums[usize::from(arm)]) {
            (*sum, *count) = (*sum + outcome, *count + 1.0);
        }
    }
    sums[1].0 / sums[1].1 - sums[0].0 / sums[0].1
}

fn luck(cells: &[&[Drawn]]) -> Luck {
    let curve = (0..cells.len()).filter(|at| cells[*at][0].number().is_some());
    dda_verify::shuffle::luck(cells, &Vec::from_iter(curve))
}

fn drawn(numbers: &[f64]) -> Vec<Drawn> {
    numbers.iter().map(|it| if it.is_nan() { Drawn::FAILED } else { Drawn::of(*it) }).collect()
}

/// `scipy.stats.permutation_test` of the size of the gap gives 4/70. Two of those are ties.
#[test]
fn over_every_assignment_it_is_scipys_exact_value() {
    let outcomes = [5.1, 4.9, 6.2, 5.8, 4.1, 4.4, 5.0, 3.9];
    let all = (0..256_u32).filter(|arms| arms.count_ones() == 4);
    let gaps = Vec::from_iter(all.map(|arms| gap(&outcomes, |row| Some(arms >> row & 1 == 1))));
    let found = luck(&[&drawn(&gaps)]);
    assert_eq!([found.cells[0].p, found.cells[0].adjusted_p, found.joint_p], [4.0 / 70.0; 3]);
}

#[test]
fn rounding_breaks_no_tie() {
    let p = |numbers: &[f64]| luck(&[&drawn(numbers)]).cells[0].p;
    assert_eq!(p(&[0.1 + 0.2, 0.3, -0.3, 0.1]), 0.75);
    assert_eq!(p(&[1e-17, 0.0, 1.0, -2.0, 3.0]), 1.0);
    assert_eq!(p(&[1e-30, 1e-31, 0.0, -1e-31]), 0.25);
}

#[test]
fn a_failed_draw_counts_against_the_finding_and_a_failed_try_is_none() {
    let failing = drawn(&[9.0, f64::NAN, 1.0, 2.0]);
    let found = luck(&[&failing]);
    assert_eq!((found.cells[0].p, found.cells[0].failed, found.joint_p), (0.5, 1, 0.5));

    let found =
        luck(&[&drawn(&[9.0, 1.0, 2.0, 3.0]), &drawn(&[f64::NAN, 5.0, f64::NAN, f64::NAN])]);
    assert_eq!(
        Vec::from_iter(found.cells.iter().map(|it| (it.p, it.adjusted_p))),
        [(0.25, 0.5), (1.0, 1.0)]
    );
}

#[test]
fn a_large_effect_stands_out_from_more_cells_than_there_are_draws() {
    let mut random = Rng::from_seed(1);
    let mut cells = Vec::from_iter((0..200).map(|_| drawn(&[(); 100].map(|()| random.normal()))));
    cells[0][0] = Drawn::of(50.0);
    let found = luck(&Vec::from_iter(cells.iter().map(Vec::as_slice)));
    assert_eq!(found.cells[0].adjusted_p, 0.01);
}

const STUDIES: u64 = 2000;
const ROWS: usize = 120;
const DRAWS: usize = 199;

/// Whether the best of 20 ways is at most 0.05: as it is, by Holm, by the shuffles; and the joint test.
fn study(seed: u64, effect: f64) -> [bool; 4] {
    let mut random = Rng::from_seed(seed);
    let mut arms = Vec::from_iter((0..ROWS).map(|row| row % 2 == 1));
    random.shuffle(&mut arms);
    let common = Vec::from_iter(arms.iter().map(|arm| random.normal() + effect * f64::from(*arm)));
    let measures =
        [(); 4].map(|()| Vec::from_iter(common.iter().map(|it| it + 0.5 * random.normal())));
    // Each measure on all rows, and without each quarter of them.
    let ways = Vec::from_iter(measures.iter().flat_map(|it| (0..5).map(move |out| (it, out))));
    let raw = Vec::from_iter(ways.iter().map(|(measure, out)| {
        let of = |arm| {
            Vec::from_iter(
                (0..ROWS)
                    .filter(|row| row % 4 != *out && arms[*row] == arm)
                    .map(|row| measure[row]),
            )
        };
        welch_t(&of(true)[..], &of(false)[..]).p_value
    }));
    let mut cells = vec![Vec::new(); ways.len()];
    for _ in 0..=DRAWS {
        for (cell, (measure, out)) in cells.iter_mut().zip(&ways) {
            cell.push(Drawn::of(gap(measure, |row| (row % 4 != *out).then_some(arms[row]))));
        }
        random.shuffle(&mut arms);
    }
    let found = luck(&Vec::from_iter(cells.iter().map(Vec::as_slice)));
    let adjusted = found.cells.iter().map(|it| it.adjusted_p).collect();
    [raw.clone(), holm(&raw), adjusted, vec![found.joint_p]]
        .map(|all| all.iter().any(|p| *p <= 0.05))
}

/// docs/reference/luck.md has the table that this prints.
#[test]
fn the_best_of_twenty_is_false_one_time_in_twenty_and_found_more_often_than_by_holm() {
    let [none, some] = [0.0, 0.5].map(|effect| {
        let all: Vec<_> = (0..STUDIES).into_par_iter().map(|seed| study(seed, effect)).collect();
        [0, 1, 2, 3].map(|way| all.iter().filter(|it| it[way]).count() as f64 / STUDIES as f64)
    });
    println!("as it is, Holm, shuffles, joint: with no effect {none:?}, and with one {some:?}");
    let error = 2.58 * (0.05 * 0.95 / STUDIES as f64).sqrt();
    assert!(none[0] > 0.2 && none[1] < 0.05, "{none:?}");
    assert!(none[2..].iter().all(|rate| (rate - 0.05).abs() < error), "{none:?}");
    assert!(some[2] > some[1] + 0.05, "{some:?}");
}
