//! Least squares over a stream of rows.

mod fit;
mod products;
mod robust;
mod solve;

pub use fit::Fit;
pub use robust::{ClusteredPass, Robust, RobustPass};

use super::assert_paired;
use products::Products;
use solve::{Failure, Solution};

const INTERCEPT: &str = "intercept";

/// Least squares over any number of rows, in memory that depends only on the number of terms.
///
/// ```
/// use dda_guest::stats::{LeastSquares, Robust};
///
/// let rows = [(3.1, 1.0), (4.9, 2.0), (7.2, 3.0), (8.8, 4.0), (11.1, 5.0)];
/// let mut model = LeastSquares::new(["ads"]);
/// rows.iter().for_each(|&(sales, ads)| model.push(sales, &[ads]));
/// assert!((model.fit().term("ads").estimate - 1.99).abs() < 1e-12);
///
/// let mut again = model.robust(Robust::Hc3);
/// rows.iter().for_each(|&(sales, ads)| again.push(sales, &[ads]));
/// assert!(again.fit().term("ads").p_value < 0.001);
/// ```
///
/// It sums exact cross products to 32 digits, so squaring the condition number costs nothing that
/// a 16-digit QR decomposition would have kept.
#[derive(Clone, Debug)]
pub struct LeastSquares {
    /// The names of the terms, the intercept first if there is one.
    names: Vec<String>,
    intercept: bool,
    seen: Seen,
    /// Of the terms, and then the response.
    products: Products,
}

/// A count and a checksum that tell whether two passes saw the same rows, in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Seen {
    rows: u64,
    checksum: u64,
}

impl Seen {
    #[inline]
    #[track_caller]
    fn add(&mut self, y: f64, x: &[f64], terms: usize) {
        assert!(
            x.len() == terms,
            "the model has {terms} terms but the row has {} values; give one for each name, and \
             none for the intercept",
            x.len()
        );
        let mix = |hash: u64, value: &f64| {
            let hash = hash ^ value.to_bits();
            (hash ^ (hash >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        };
        self.checksum = self.checksum.wrapping_add(x.iter().fold(mix(0, &y), mix));
        self.rows += 1;
    }
}

impl LeastSquares {
    /// A model with these terms and an intercept, whose name is `intercept`.
    ///
    /// # Panics
    /// If a name occurs twice.
    #[track_caller]
    pub fn new(terms: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self::with(terms, true)
    }

    /// A model with these terms alone. Its R² and F compare it with zero, not with the mean.
    ///
    /// # Panics
    /// If a name occurs twice.
    #[track_caller]
    pub fn without_intercept(terms: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self::with(terms, false)
    }

    #[track_caller]
    fn with(terms: impl IntoIterator<Item: AsRef<str>>, intercept: bool) -> Self {
        let mut names = Vec::from_iter(intercept.then(|| INTERCEPT.to_owned()));
        for term in terms {
            let name = term.as_ref().to_owned();
            assert!(!names.contains(&name), "two terms are named `{name}`; give each its own name");
            names.push(name);
        }
        let products = Products::new(names.len() + 1, intercept);
        Self { names, intercept, seen: Seen::default(), products }
    }

    /// Adds a row: the response, and a value for each term in the order they were named.
    ///
    /// # Panics
    /// If `x` has another length.
    #[inline]
    #[track_caller]
    pub fn push(&mut self, y: f64, x: &[f64]) {
        let first = usize::from(self.intercept);
        self.seen.add(y, x, self.names.len() - first);
        self.products.push(x, y);
    }

    /// The fit with classical errors, which assume that every row is equally noisy.
    pub fn fit(&self) -> Fit {
        let solution = self.solve();
        Fit::new(self, &solution, "classical", Solution::classical_errors)
    }

    /// Starts the second pass over the same rows that robust errors need.
    pub fn robust(&self, kind: Robust) -> RobustPass {
        RobustPass::new(self.clone(), kind)
    }

    /// The same for errors that are clustered, by keys of any kind.
    pub fn clustered<K: Ord>(&self) -> ClusteredPass<K> {
        ClusteredPass::new(self.clone())
    }

    fn solve(&self) -> Result<Solution, Failure> {
        Solution::of(&self.products.triangle(), self.names.len(), self.seen.rows, self.intercept)
    }
}

/// Fits `y` to named columns and an intercept, with classical errors.
///
/// # Panics
/// If the lengths differ, or a name occurs twice.
#[track_caller]
pub fn least_squares(y: &[f64], terms: &[(&str, &[f64])]) -> Fit {
    model_of(y, terms).fit()
}

/// Fits `y` to named columns and an intercept, with errors that allow unequal variances.
///
/// # Panics
/// If the lengths differ, or a name occurs twice.
#[track_caller]
pub fn robust_least_squares(y: &[f64], terms: &[(&str, &[f64])], kind: Robust) -> Fit {
    let mut pass = model_of(y, terms).robust(kind);
    each_row(y, terms, |y, x| pass.push(y, x));
    pass.fit()
}

#[track_caller]
fn model_of(y: &[f64], terms: &[(&str, &[f64])]) -> LeastSquares {
    for (_, column) in terms {
        assert_paired(y.len(), column.len());
    }
    let mut model = LeastSquares::new(terms.iter().map(|(name, _)| name));
    each_row(y, terms, |y, x| model.push(y, x));
    model
}

fn each_row(y: &[f64], terms: &[(&str, &[f64])], mut push: impl FnMut(f64, &[f64])) {
    let mut x = Vec::new();
    for (row, &y) in y.iter().enumerate() {
        x.clear();
        x.extend(terms.iter().map(|(_, column)| column[row]));
        push(y, &x);
    }
}
