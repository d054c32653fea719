//! The specification curve: estimates in order, and beneath each the choices that gave it.

use dda_core::text::{count, thousands};

use super::axis::{Axis, between, range};
use super::canvas::{Canvas, Path, fitted, width_of};
use super::{Chart, Estimate};
use crate::format::Format;
use crate::words::list;

const TOP: f64 = 30.0;
const BOTTOM: f64 = 210.0;
const ROW: f64 = 18.0;
/// A choice with more options than this shares as many rows among them.
const MAX_ROWS: usize = 12;

pub struct Choice {
    pub name: String,
    pub options: Vec<String>,
}

pub struct Fork {
    pub estimate: Estimate,
    /// For each choice, the option that it took.
    pub taken: Vec<Option<usize>>,
    pub primary: bool,
}

pub struct Curve {
    figure: String,
    format: Format,
    choices: Vec<Choice>,
    forks: Vec<Fork>,
}

impl Curve {
    /// `None` if there is nothing to compare.
    pub fn new(
        figure: &str,
        format: Format,
        choices: Vec<Choice>,
        mut forks: Vec<Fork>,
    ) -> Option<Self> {
        forks.sort_by(|a, b| a.estimate.value.total_cmp(&b.estimate.value));
        (forks.len() > 1).then(|| Self { figure: figure.into(), format, choices, forks })
    }

    fn marks(&self, canvas: &mut Canvas, spots: impl Iterator<Item = (f64, f64, bool)>) {
        let [mut others, mut primary] = <[Path; 2]>::default();
        for (x, y, is_primary) in spots {
            if is_primary { &mut primary } else { &mut others }.dot(x, y);
        }
        let crowded = self.forks.len() as f64 * 12.0 > canvas.width;
        canvas.path(if crowded { "dot fine s0" } else { "dot s0" }, &others);
        canvas.path("dot primary", &primary);
    }

    fn rows(choice: &Choice) -> usize {
        choice.options.len().min(MAX_ROWS)
    }

    fn choice(&self, canvas: &mut Canvas, which: usize, top: f64, left: f64, xs: &[f64]) {
        let choice = &self.choices[which];
        let last = choice.options.len().saturating_sub(1);
        let span = (top + ROW, top + ROW * Self::rows(choice) as f64);
        let y = |option: usize| between(option as f64, (0.0, last as f64), span);
        canvas.text(0.0, top + 4.0, "bold", &fitted(&choice.name, canvas.width));
        for (option, name) in choice.options.iter().enumerate() {
            if last < MAX_ROWS || option == 0 || option == last {
                canvas.line("grid", (left, y(option)), (canvas.width, y(option)));
                canvas.text(left - 8.0, y(option) + 4.0, "soft end", &fitted(name, left - 8.0));
            }
        }
        let spots = self.forks.iter().zip(xs);
        self.marks(canvas, spots.filter_map(|(it, &x)| Some((x, y(it.taken[which]?), it.primary))));
    }
}

impl Chart for Curve {
    fn subject(&self) -> String {
        self.figure.clone()
    }

    fn description(&self) -> String {
        let estimates = || self.forks.iter().map(|fork| &fork.estimate);
        let [lowest, highest] =
            [0, self.forks.len() - 1].map(|at| self.forks[at].estimate.alone(&self.format));
        let mut text = format!(
            "Across {}, {} goes from {lowest} to {highest}.",
            count(self.forks.len(), "estimate"),
            self.figure
        );
        if let Some(primary) = self.forks.iter().find(|fork| fork.primary) {
            text += &format!(" The primary is {}.", primary.estimate.shown(&self.format));
        }
        let intervals = || estimates().filter_map(|estimate| estimate.interval);
        let all = intervals().count();
        let above = intervals().filter(|&(low, _)| low > 0.0).count();
        let below = intervals().filter(|&(low, high)| low <= 0.0 && high < 0.0).count();
        let sides =
            [(above, "above zero"), (below, "below zero"), (all - above - below, "around zero")];
        let sides = sides.into_iter().filter(|&(number, _)| number > 0);
        match sides.collect::<Vec<_>>()[..] {
            [] => {}
            [(_, side)] => text += &format!(" Every interval lies {side}."),
            ref sides => {
                let sides =
                    sides.iter().map(|(it, side)| format!("{} {side}", thousands(*it as u64)));
                text += &format!(" Of their intervals, there are {}.", list(sides));
            }
        }
        text
    }

    fn key(&self) -> String {
        "Each column is one run, from the lowest estimate to the highest, with its interval if it \
         has one. The dots beneath show the choices that it made."
            .into()
    }

    fn draw(&self, canvas: &mut Canvas) -> f64 {
        let estimates = || self.forks.iter().map(|fork| &fork.estimate);
        let zero = estimates().any(|estimate| estimate.interval.is_some()).then_some(0.0);
        let (low, high) = range(estimates().flat_map(Estimate::extent));
        // Zero is what an interval is held against, unless it is so far off as to flatten the curve.
        let zero = zero.filter(|_| low.abs().min(high.abs()) <= 2.0 * (high - low));
        let axis = Axis::new([low, high].into_iter().chain(zero), 6, 0.0);
        let y = |value| axis.place(value, (BOTTOM, TOP));
        let options = self.choices.iter().flat_map(|choice| &choice.options);
        let widest = options.map(|option| width_of(option) + 9.0).fold(0.0, f64::max);
        let left =
            canvas.levels(&axis, &self.format, widest.min(canvas.width / 3.0), (BOTTOM, TOP));
        let (right, columns) = (canvas.width, self.forks.len() as f64);
        let place = |at: usize| between(at as f64 + 0.5, (0.0, columns), (left + 4.0, right - 4.0));
        let xs: Vec<f64> = (0..self.forks.len()).map(place).collect();
        let heights = self.choices.iter().map(|choice| ROW * (Self::rows(choice) as f64 + 1.4));
        let height = BOTTOM + 16.0 + heights.clone().sum::<f64>();

        let [mut intervals, mut primary, mut column] = <[Path; 3]>::default();
        for (fork, &x) in self.forks.iter().zip(&xs) {
            if let Some((low, high)) = fork.estimate.interval {
                if fork.primary { &mut primary } else { &mut intervals }
                    .start(x, y(low))
                    .to(x, y(high));
            }
            if fork.primary {
                column.rectangle((x - 9.0, TOP - 10.0), (x + 9.0, height));
                canvas.text(x.min(right - 28.0), 13.0, "bold middle chosen", "primary");
            }
        }
        canvas.path("column", &column);
        canvas.path("range s0", &intervals);
        canvas.path("whisker primary", &primary);
        let spots = self.forks.iter().zip(&xs);
        self.marks(canvas, spots.map(|(fork, &x)| (x, y(fork.estimate.value), fork.primary)));
        let mut top = BOTTOM + 28.0;
        for (which, taken) in heights.enumerate() {
            self.choice(canvas, which, top, left, &xs);
            top += taken;
        }
        height + 2.0
    }
}
