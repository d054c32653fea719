//! Pearson's chi-square tests.

use std::fmt;

use super::distribution::ChiSquare;
use super::estimate::{Estimate, Short};
use super::noncentral::noncentrality;
use super::special::gamma_tails;

/// A chi-square test with its effect size. What the counts leave undefined is NaN.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChiSquareTest {
    pub statistic: f64,
    pub df: f64,
    pub p_value: f64,
    /// Cramér's V for independence, Cohen's w for fit. Its interval comes from the noncentral
    /// chi-square distribution, and it carries the test's p-value.
    pub effect_size: Estimate,
    /// The least expected count. Below about 5, the p-value is rough.
    pub min_expected: f64,
}

/// Tests whether the rows and columns of a table of counts are independent, with no continuity
/// correction. Rows and columns of zeros count for nothing; two others of each are needed.
///
/// # Panics
/// If the rows differ in length.
#[track_caller]
pub fn chi_square_independence(table: &[impl AsRef<[u64]>]) -> ChiSquareTest {
    const WHAT: &str = "Cramér's V";
    let mut columns = vec![0.0; table.first().map_or(0, |row| row.as_ref().len())];
    for row in table.iter().map(AsRef::as_ref) {
        assert!(
            row.len() == columns.len(),
            "the table has rows of {} and of {} counts; put 0 in the cells that never occur",
            columns.len(),
            row.len()
        );
        columns.iter_mut().zip(row).for_each(|(column, &count)| *column += count as f64);
    }
    let rows: Vec<f64> = table.iter().map(|row| total(row.as_ref())).collect();
    let [height, width] =
        [&rows, &columns].map(|sums| sums.iter().filter(|&&sum| sum > 0.0).count() as f64 - 1.0);
    if height.min(width) < 1.0 {
        return ChiSquareTest::undefined(WHAT, "fewer than two rows or columns have counts");
    }
    let n: f64 = rows.iter().sum();
    let cells = table.iter().zip(&rows).flat_map(|(counts, row)| {
        counts.as_ref().iter().zip(&columns).map(move |(&count, column)| (count, row * column / n))
    });
    ChiSquareTest::of(WHAT, cells, height * width, n * height.min(width), 1.0)
}

/// Tests whether `counts` fit the expected `shares`, which are scaled to their total: `[1.0, 1.0]`
/// is an even split. NaN unless there are two categories, a count, and only positive shares.
///
/// # Panics
/// If the lengths differ.
#[track_caller]
pub fn chi_square_fit(counts: &[u64], shares: &[f64]) -> ChiSquareTest {
    const WHAT: &str = "Cohen's w";
    assert!(
        counts.len() == shares.len(),
        "there are {} counts and {} expected shares; give one of each for every category",
        counts.len(),
        shares.len()
    );
    let (n, whole) = (total(counts), shares.iter().sum::<f64>());
    if counts.len() < 2 || n == 0.0 {
        return ChiSquareTest::undefined(WHAT, "there are no counts, or only one category");
    }
    if !shares.iter().all(|&share| share > 0.0 && share.is_finite()) {
        return ChiSquareTest::undefined(WHAT, "an expected share is not a positive number");
    }
    let cells = counts.iter().zip(shares).map(|(&count, share)| (count, n * share / whole));
    let rarest = shares.iter().copied().fold(whole, f64::min);
    ChiSquareTest::of(WHAT, cells, counts.len() as f64 - 1.0, n, (whole / rarest - 1.0).sqrt())
}

fn total(counts: &[u64]) -> f64 {
    counts.iter().map(|&count| count as f64).sum()
}

impl ChiSquareTest {
    /// From observed and expected counts. The effect is `√(statistic / scale)`, at most `greatest`.
    fn of(
        what: &'static str,
        cells: impl Iterator<Item = (u64, f64)>,
        df: f64,
        scale: f64,
        greatest: f64,
    ) -> Self {
        let (mut statistic, mut min_expected) = (0.0, f64::INFINITY);
        for (count, expected) in cells.filter(|&(_, expected)| expected > 0.0) {
            let gap = count as f64 - expected;
            statistic += gap * gap / expected;
            min_expected = min_expected.min(expected);
        }
        let p_value = ChiSquare::new(df).sf(statistic);
        let effect = move |shift: f64| (shift / scale).sqrt().clamp(0.0, greatest);
        let mut effect_size = Estimate::new(what, effect(statistic), move |tail| {
            let central = |j| gamma_tails(df / 2.0 + j, statistic / 2.0);
            let (low, high) = noncentrality(tail, statistic, central);
            (effect(low), effect(high))
        });
        (effect_size.statistic, effect_size.df, effect_size.p_value) = (statistic, df, p_value);
        Self { statistic, df, p_value, effect_size, min_expected }
    }

    fn undefined(what: &'static str, problem: &'static str) -> Self {
        let nan = f64::NAN;
        let effect_size = Estimate::undefined(what, nan, problem);
        Self { statistic: nan, df: nan, p_value: nan, effect_size, min_expected: nan }
    }
}

impl fmt::Display for ChiSquareTest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [df, statistic, least] = [self.df, self.statistic, self.min_expected].map(Short);
        write!(f, "chi-square({df}) = {statistic}; {}", self.effect_size)?;
        if self.min_expected < 5.0 {
            write!(f, " (rough: an expected count is only {least})")?;
        }
        Ok(())
    }
}
