//! From each cell's figure in each draw to p-values. Draw 0 is the real data, and counts like any
//! other, which makes them exact for any number of draws (Phipson and Smyth 2010).

use std::cmp::Reverse;

use dda_core::Digest;
use dda_record::shuffle::{CellLuck, Luck};

use super::Drawn;

/// A sum in another order differs in its last digits, and is still a tie.
const TIE: f64 = 1e-9;

/// `cells` has the draws of each cell, all equally many. Those at the places `curve` are judged together.
pub fn luck(cells: &[&[Drawn]], curve: &[usize]) -> Luck {
    let draws = cells.first().map_or(0, |cell| cell.len());
    let share = |count: usize| count as f64 / draws as f64;
    let ranks = Vec::from_iter(cells.iter().map(|cell| {
        // No number on the real data is no finding. No number on a shuffle counts against one.
        let lacking = if cell[0].number().is_some() { f64::INFINITY } else { 0.0 };
        ranks_of(&Vec::from_iter(cell.iter().map(|it| it.number().map_or(lacking, f64::abs))))
    }));

    // Westfall and Young's step-down: each cell is held against the best of those that are no better.
    let mut order = Vec::from_iter(0..cells.len());
    order.sort_by_key(|cell| ranks[*cell][0]);
    let (mut best, mut adjusted) = (vec![Rank::WORST; draws], vec![0; cells.len()]);
    for &cell in order.iter().rev() {
        best.iter_mut().zip(&ranks[cell]).for_each(|(best, rank)| *best = (*best).min(*rank));
        adjusted[cell] = best.iter().filter(|best| **best <= ranks[cell][0]).count();
    }
    for pair in order.windows(2) {
        adjusted[pair[1]] = adjusted[pair[1]].max(adjusted[pair[0]]);
    }

    let curve = Vec::from_iter(curve.iter().map(|at| cells[*at]));
    let curves = (0..draws).map(|draw| sorted(curve.iter().filter_map(|it| it[draw].number())));
    let curves = Vec::from_iter(curves);
    let medians = Vec::from_iter(curves.iter().map(|it| largest_median(it, curve.len())));
    let whole = Vec::from_iter(curves.iter().skip(1).filter(|it| it.len() == curve.len()));
    let band = (0..curve.len()).filter(|_| !whole.is_empty()).map(|place| {
        let (all, last) = (sorted(whole.iter().map(|it| it[place])), whole.len() - 1);
        [all[last / 40], all[last / 2], all[last - last / 40]]
    });

    let all = || cells.iter().copied().flatten();
    let each = cells.iter().enumerate().map(|(at, cell)| CellLuck {
        p: share(ranks[at][0].at_least),
        adjusted_p: share(adjusted[at]),
        failed: cell[1..].iter().filter(|it| it.number().is_none()).count() as u32,
        is_constant: cell[0].number().is_some() && cell.iter().all(|it| *it == cell[0]),
    });
    Luck {
        digest: Digest::of(&Vec::from_iter(all().flat_map(|it| it.0.to_le_bytes()))),
        joint_p: share(ranks_of(&medians)[0].at_least),
        cells: each.collect(),
        band: band.collect(),
        met_a_limit: all().any(|it| *it == Drawn::AT_A_LIMIT),
    }
}

fn sorted(numbers: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut numbers = Vec::from_iter(numbers);
    numbers.sort_by(f64::total_cmp);
    numbers
}

/// Where a size stands among those of its cell. The lowest is the most extreme.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// How many are at least as large.
    at_least: usize,
    /// The bits of its ratio to their mean. Each cell has a largest, so without this no result could
    /// stand out from many cells, however large.
    ratio: Reverse<u64>,
}

impl Rank {
    const WORST: Self = Self { at_least: usize::MAX, ratio: Reverse(0) };
}

fn ranks_of(sizes: &[f64]) -> Vec<Rank> {
    let all = sorted(sizes.iter().copied());
    let finite = &all[..all.partition_point(|size| size.is_finite())];
    let mean = finite.iter().map(|size| size / finite.len() as f64).sum::<f64>();
    // What should be zero comes out as noise, so a tie is also judged by the usual size.
    let usual = finite.get(finite.len() / 2).unwrap_or(&0.0);
    let rank = |size: &f64| {
        let least = (size * (1.0 - TIE)).min(size - usual * TIE);
        let below = all.partition_point(|other| *other < least);
        let ratio = all[below] / mean.clamp(f64::MIN_POSITIVE, f64::MAX);
        Rank { at_least: all.len() - below, ratio: Reverse(ratio.to_bits()) }
    };
    sizes.iter().map(rank).collect()
}

/// The size of the median of `cells` numbers, with those that `known` lacks at their worst.
fn largest_median(known: &[f64], cells: usize) -> f64 {
    let size_after = |below: usize| {
        let at = |place: usize| known.get(place.checked_sub(below)?);
        let middle = at((cells.max(1) - 1) / 2).zip(at(cells / 2));
        middle.map_or(f64::INFINITY, |(low, high)| (low / 2.0 + high / 2.0).abs())
    };
    size_after(0).max(size_after(cells - known.len()))
}
