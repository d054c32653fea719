//! Correct digits on NIST's Statistical Reference Datasets. `--nocapture` shows the table.

use std::path::Path;

use dda_guest::stats::{LeastSquares, Summary, anova};

use crate::{numbers, row};

/// The log relative error, up to the 15 digits that are certified.
fn digits(got: f64, certified: f64) -> f64 {
    let error = (got - certified).abs() / if certified == 0.0 { 1.0 } else { certified.abs() };
    if error.is_nan() { 0.0 } else { (-error.log10()).clamp(0.0, 15.0) }
}

fn least(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, f64::min)
}

struct Set<'a> {
    header: &'a str,
    data: Vec<Vec<f64>>,
}

impl Set<'_> {
    /// The numbers of each header line that begins with `label`.
    fn lines(&self, label: &str) -> impl Iterator<Item = Vec<f64>> {
        let lines = self.header.lines().filter(move |line| line.trim_start().starts_with(label));
        lines.map(numbers).filter(|numbers| !numbers.is_empty())
    }

    fn certified(&self, label: &str) -> f64 {
        self.lines(label).flatten().last().expect("the header certifies it")
    }

    /// Mean and standard deviation, by the worse of the two ways to fill a summary.
    fn univariate(&self) -> Vec<f64> {
        let (values, mut pushed) = (self.data.concat(), Summary::default());
        values.iter().for_each(|&value| pushed.push(value));
        let both = [pushed, Summary::of(values)];
        let worse = |get: fn(&Summary) -> f64, label| {
            least(both.iter().map(|summary| digits(get(summary), self.certified(label))))
        };
        vec![worse(Summary::mean, "Sample Mean"), worse(Summary::sd, "Sample Standard")]
    }

    /// F, R² and the residual standard deviation. The first row numbers the groups.
    fn anova(&self) -> Vec<f64> {
        let group = |column: usize| Summary::of(self.data[1..].iter().map(|row| row[column]));
        let test = anova((0..self.data[0].len()).map(group));
        vec![
            digits(test.f_statistic, self.certified("Between")),
            digits(test.effect_size.estimate, self.certified("Certified R-Squared")),
            digits(test.residual_sd, self.certified("Standard Deviation")),
        ]
    }

    /// The worst coefficient and standard error, the residual deviation, R², and F if it is finite.
    fn regression(&self) -> Vec<f64> {
        let certified: Vec<_> = self.lines("B").filter(|numbers| numbers.len() == 2).collect();
        let intercept = certified.len() > 1;
        let terms = certified.len() - usize::from(intercept);
        let names = (0..terms).map(|term| term.to_string());
        let mut model = if intercept {
            LeastSquares::new(names)
        } else {
            LeastSquares::without_intercept(names)
        };
        for row in &self.data {
            let powers = std::iter::successors(Some(row[1]), |power| Some(power * row[1]));
            let x = if row.len() > 2 { row[1..].to_vec() } else { powers.take(terms).collect() };
            model.push(row[0], &x);
        }
        let fit = model.fit();
        let terms = || fit.terms().map(|(_, term)| term).zip(&certified);
        let mut found = vec![
            least(terms().map(|(term, certified)| digits(term.estimate, certified[0]))),
            least(terms().map(|(term, certified)| digits(term.std_error, certified[1]))),
            digits(fit.residual_sd, self.certified("Standard Deviation")),
            digits(fit.r_squared, self.certified("R-Squared")),
        ];
        let f = self.certified("Regression ");
        found.extend(f.is_finite().then(|| digits(fit.f_statistic, f)));
        found
    }
}

#[test]
fn every_statistic_has_the_digits_of_the_best_library_less_one() {
    let Some(folder) = std::env::var_os("DDA_TEST_DATA") else {
        assert!(std::env::var_os("DDA_TEST_NO_SKIPS").is_none(), "DDA_TEST_DATA is not set");
        println!("skipped: DDA_TEST_DATA does not name the folder that holds nist-strd");
        return;
    };
    let keys = include_str!("reference.txt").lines().filter_map(|line| line.strip_prefix("nist_"));
    let names: Vec<_> = keys.filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names.len(), 24);
    let mut behind = Vec::new();
    for name in names {
        let path = Path::new(&folder).join(format!("nist-strd/{name}.dat"));
        let text = std::fs::read_to_string(path).unwrap();
        let (header, body) = text.rsplit_once("Data:").unwrap();
        let data = body.lines().map(numbers).filter(|row| !row.is_empty()).collect();
        let set = Set { header, data };
        let ours = match header {
            _ if header.contains("Sample Mean") => set.univariate(),
            _ if header.contains("Between") => set.anova(),
            _ => set.regression(),
        };
        let theirs = row(&format!("nist_{name}"));
        assert_eq!(ours.len(), theirs.len(), "{name}");
        let both = || ours.iter().zip(&theirs);
        let cells: String = both().map(|(a, b)| format!(" {a:.1} / {b:.1} |")).collect();
        println!("| {name} |{cells}");
        behind.extend(both().any(|(ours, theirs)| ours + 1.0 < *theirs).then_some(name));
    }
    assert!(behind.is_empty(), "more than one digit behind on {behind:?}");
}
