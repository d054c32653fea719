//! The real curve of estimates, over the band in which those of shuffled data lie.

use dda_core::text::{count, thousands};

use super::Chart;
use super::axis::{Axis, between};
use super::canvas::{Canvas, Path};
use crate::format::Format;

const TOP: f64 = 24.0;
const BOTTOM: f64 = 230.0;

pub struct Band {
    pub figure: String,
    pub format: Format,
    /// From the lowest: each estimate, whether it is the primary, and the band's three points there.
    pub places: Vec<(f64, bool, [f64; 3])>,
}

impl Chart for Band {
    fn subject(&self) -> String {
        self.figure.clone()
    }

    fn description(&self) -> String {
        let is_outside = |(it, _, [low, _, high]): &(f64, bool, [f64; 3])| it < low || it > high;
        let what = if self.places.len() == 1 { "estimate" } else { "curve" };
        match self.places.iter().filter(|it| is_outside(it)).count() {
            0 => {
                format!("The real {what} of {} lies within the band that luck gives.", self.figure)
            }
            all if all == self.places.len() => {
                format!("The real {what} of {} lies outside the band that luck gives.", self.figure)
            }
            some => format!(
                "The real curve of {} leaves the band that luck gives at {} of its {}, which is no test of any one cell.",
                self.figure,
                thousands(some as u64),
                count(self.places.len(), "place")
            ),
        }
    }

    fn key(&self) -> String {
        "The dots are the real estimates, from the lowest to the highest. Each shuffle's estimates \
         were sorted likewise: at each place the band holds 95% of them, and the line is their median."
            .into()
    }

    fn draw(&self, canvas: &mut Canvas) -> f64 {
        let all = self.places.iter().flat_map(|&(it, _, [low, _, high])| [it, low, high]);
        let axis = Axis::new(all, 6, 0.0);
        let y = |value| axis.place(value, (BOTTOM, TOP));
        let left = canvas.levels(&axis, &self.format, 0.0, (BOTTOM, TOP));
        let (right, columns) = (canvas.width, self.places.len() as f64);
        let x = |at: f64| between(at, (0.0, columns), (left + 4.0, right - 4.0));
        let steps = |point: usize| {
            let places = self.places.iter().enumerate();
            places.flat_map(move |(at, (.., band))| {
                [at, at + 1].map(|at| (x(at as f64), y(band[point])))
            })
        };
        let [mut band, mut middle, mut others, mut primary] = <[Path; 4]>::default();
        let outline = Vec::from_iter(steps(0).chain(steps(2).rev()));
        for (path, points) in [(&mut band, outline), (&mut middle, steps(1).collect())] {
            for (at, (x, y)) in points.into_iter().enumerate() {
                if at == 0 {
                    path.start(x, y)
                } else {
                    path.to(x, y)
                };
            }
        }
        canvas.path("band s5", &band);
        canvas.path("line s5", &middle);
        for (at, &(value, is_primary, _)) in self.places.iter().enumerate() {
            let x = x(at as f64 + 0.5);
            if is_primary { &mut primary } else { &mut others }.dot(x, y(value));
            if is_primary {
                canvas.line("grid", (x, TOP - 5.0), (x, y(value)));
                canvas.text(
                    x.clamp(28.0, right - 28.0),
                    TOP - 10.0,
                    "bold middle chosen",
                    "primary",
                );
            }
        }
        canvas.path(if columns * 12.0 > right { "dot fine s0" } else { "dot s0" }, &others);
        canvas.path("dot primary", &primary);
        canvas.text(
            (left + right) / 2.0,
            BOTTOM + 22.0,
            "soft middle",
            "planned cells, from the lowest estimate",
        );
        BOTTOM + 30.0
    }
}
