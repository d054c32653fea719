//! Exact cross products of columns, summed to 32 digits a block of rows at a time.

use crate::lanes::{LANES, Lanes};
use crate::stats::wide::{Halves, Wide};

/// With more to a lane, the rounding of its low part would show.
const STEPS: usize = 16;
const BLOCK: usize = LANES * STEPS;

type Column = [[f64; LANES]; STEPS];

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
        let mut halves = Vec::with_capacity(steps * self.waiting.len());
        for column in &self.waiting {
            halves.extend(column[..steps].iter().map(|values| Halves::of(Lanes::of(values))));
        }
        let (columns, mut sums) = (halves.chunks(steps.max(1)).enumerate(), self.sums.iter_mut());
        for (i, left) in columns.clone() {
            for ((j, right), sum) in columns.clone().take(i + 1).zip(&mut sums) {
                let (mut lanes, rows) = (Wide::zeros(), left.iter().zip(right));
                if (short[i] && short[j]) || (self.intercept && j == 0) {
                    for (left, right) in rows {
                        lanes.accumulate(left.whole * right.whole);
                    }
                } else {
                    for (left, right) in rows {
                        let product = left.times(*right);
                        lanes.accumulate(product.high);
                        lanes.low = lanes.low + product.low;
                    }
                }
                lanes.add_to(sum);
                *sum = sum.normalised();
            }
        }
        self.waiting.fill(Column::default());
        self.rows = 0;
    }
}
