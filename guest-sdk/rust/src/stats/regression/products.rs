//! Exact cross products of columns, summed to 32 digits a block of rows at a time.

use crate::stats::wide::{Halves, Wide};

const LANES: usize = 4;
/// With more to a lane, the rounding of its low part would show.
const STEPS: usize = 16;
const BLOCK: usize = LANES * STEPS;

type Lanes = [f64; LANES];
type Column = [Lanes; STEPS];

#[derive(Clone, Debug)]
pub struct Products {
    /// The lower triangle, by rows.
    sums: Vec<Wide>,
    /// The rows that are not in the sums yet, and then zeros.
    waiting: Vec<Column>,
    rows: usize,
    /// The first column is all ones.
    intercept: bool,
}

impl Products {
    pub fn new(width: usize, intercept: bool) -> Self {
        let sums = vec![Wide::default(); width * (width + 1) / 2];
        Self { sums, waiting: vec![Column::default(); width], rows: 0, intercept }
    }

    /// `x` and then `y` fill the columns after the intercept.
    #[inline]
    pub fn push(&mut self, x: &[f64], y: f64) {
        let (row, first) = (self.rows % BLOCK, usize::from(self.intercept));
        for (column, &value) in self.waiting[first..].iter_mut().zip(x) {
            column.as_flattened_mut()[row] = value;
        }
        self.waiting[first + x.len()].as_flattened_mut()[row] = y;
        self.rows = row + 1;
        if self.rows == BLOCK {
            self.add_waiting();
        }
    }

    pub fn triangle(&self) -> Vec<Wide> {
        let mut all = self.clone();
        all.add_waiting();
        all.sums
    }

    fn add_waiting(&mut self) {
        let steps = self.rows.div_ceil(LANES);
        if self.intercept {
            self.waiting[0].as_flattened_mut()[..self.rows].fill(1.0);
        }
        // Two values of 26 bits or fewer, as counts and indicators are, have a product with no remainder.
        let is_short = |column: &Column| {
            let bits = column.as_flattened().iter().fold(0, |bits, value| bits | value.to_bits());
            bits.trailing_zeros() >= 27
        };
        let short: Vec<_> = self.waiting.iter().map(is_short).collect();
        let mut sums = self.sums.iter_mut();
        for (i, left) in self.waiting.iter().enumerate() {
            for ((j, right), sum) in self.waiting[..=i].iter().enumerate().zip(&mut sums) {
                let (left, right) = (&left[..steps], &right[..steps]);
                let lanes = if (short[i] && short[j]) || (self.intercept && j == 0) {
                    in_lanes(left, right, |a, b| Wide { high: a * b, low: -0.0 })
                } else {
                    in_lanes(left, right, |a, b| Halves::of(a).times(Halves::of(b)))
                };
                for (high, low) in lanes[0].into_iter().zip(lanes[1]) {
                    sum.accumulate(high);
                    sum.low += low;
                }
                *sum = sum.normalised();
            }
        }
        self.waiting.fill(Column::default());
        self.rows = 0;
    }
}

/// The high and the low parts of each lane's sum of products.
#[inline(never)]
fn in_lanes(left: &[Lanes], right: &[Lanes], times: impl Fn(f64, f64) -> Wide) -> [Lanes; 2] {
    let [mut high, mut low] = [Lanes::default(); 2];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            let product = times(left[lane], right[lane]);
            let sum = Wide::sum(high[lane], product.high);
            (high[lane], low[lane]) = (sum.high, low[lane] + (sum.low + product.low));
        }
    }
    [high, low]
}
