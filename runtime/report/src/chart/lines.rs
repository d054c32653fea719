use dda_core::text::count;

use super::axis::{Axis, between, range};
use super::canvas::{Canvas, Path, fitted, width_of};
use super::{Chart, Estimate};
use crate::format::Format;
use crate::words::clip;

const MAX_SERIES: usize = 6;
/// With more points than this, dots would hide the line.
const MAX_DOTTED: usize = 20;
const HEIGHT: f64 = 220.0;

pub struct Point {
    pub place: f64,
    pub label: String,
    pub estimate: Option<Estimate>,
}

pub struct Lines {
    /// Of x, and of y.
    names: (String, String),
    /// Dates and names on x have no format.
    formats: (Option<Format>, Format),
    series: Vec<(String, Vec<Point>)>,
}

impl Lines {
    pub fn new(
        names: (String, String),
        formats: (Option<Format>, Format),
        mut series: Vec<(String, Vec<Point>)>,
    ) -> Result<Self, String> {
        if series.len() > MAX_SERIES {
            return Err(format!("a chart has at most {MAX_SERIES} lines"));
        }
        for (_, points) in &mut series {
            points.sort_by(|a, b| a.place.total_cmp(&b.place));
            if points.windows(2).any(|pair| pair[0].place == pair[1].place) {
                let x = &names.0;
                return Err(format!("a line has one `{x}` twice; tell them apart with `series=`"));
            }
        }
        Ok(Self { names, formats, series })
    }

    fn points(&self) -> impl Iterator<Item = &Point> {
        self.series.iter().flat_map(|(_, points)| points)
    }

    fn estimates(&self) -> impl Iterator<Item = &Estimate> {
        self.points().filter_map(|point| point.estimate.as_ref())
    }

    /// Gives the height that it took.
    fn legend(&self, canvas: &mut Canvas) -> f64 {
        let (mut x, mut y) = (0.0, 12.0);
        for (index, (name, _)) in self.series.iter().enumerate() {
            let name = fitted(name, canvas.width - 40.0);
            let width = width_of(&name) + 48.0;
            if x > 0.0 && x + width > canvas.width {
                (x, y) = (0.0, y + 20.0);
            }
            canvas.line(&format!("line s{index}"), (x + 1.0, y - 4.0), (x + 25.0, y - 4.0));
            canvas.text(x + 32.0, y, "bold", &name);
            x += width;
        }
        y + 20.0
    }

    fn labels(&self, ends: (f64, f64), most: u32) -> Vec<(f64, String)> {
        if let Some(format) = &self.formats.0 {
            let whole = self.points().all(|point| point.place == point.place.floor());
            let mut labels = Axis::new([ends.0, ends.1], most, f64::from(whole)).labels(format);
            labels.retain(|(value, _)| (ends.0..=ends.1).contains(value));
            if !labels.is_empty() {
                return labels;
            }
        }
        let mut labels: Vec<_> = self.points().map(|it| (it.place, it.label.clone())).collect();
        labels.sort_by(|a, b| a.0.total_cmp(&b.0));
        labels.dedup_by(|a, b| a.0 == b.0);
        let widest = labels.iter().map(|(_, label)| width_of(label)).fold(20.0, f64::max);
        let room = (f64::from(most) * 56.0 / (widest + 24.0)).max(1.0) as usize;
        let every = (labels.len() - 1).div_ceil(room).max(1);
        labels.into_iter().step_by(every).collect()
    }
}

impl Chart for Lines {
    fn subject(&self) -> String {
        format!("{} by {}", self.names.1, self.names.0)
    }

    fn description(&self) -> String {
        let shown = |point: &Point| {
            let value = point.estimate.as_ref()?.alone(&self.formats.1);
            Some(format!("{value} at {}", clip(&point.label, 40)))
        };
        let lines = self.series.iter().filter_map(|(name, points)| {
            let (first, last) =
                (points.iter().find_map(shown)?, points.iter().rev().find_map(shown)?);
            Some(format!(" {} goes from {first} to {last}.", clip(name, 80)))
        });
        format!("Lines of {}.{}", self.subject(), lines.collect::<String>())
    }

    fn key(&self) -> String {
        let banded = self.estimates().any(|estimate| estimate.interval.is_some());
        let key = if banded { "The band around a line is its interval. " } else { "" };
        match self.points().count() - self.estimates().count() {
            0 => key.into(),
            gaps => format!("{key}Gaps stand for {}.", count(gaps, "missing value")),
        }
    }

    fn draw(&self, canvas: &mut Canvas) -> f64 {
        let top = self.legend(canvas);
        let (bottom, right) = (top + HEIGHT, canvas.width - 6.0);
        let axis = Axis::new(self.estimates().flat_map(Estimate::extent), 6, 0.0);
        let left = canvas.levels(&axis, &self.formats.1, 0.0, (bottom, top)) + 6.0;
        let ends = range(self.points().map(|point| point.place));
        let x = |place| between(place, ends, (left, right));
        let y = |value| axis.place(value, (bottom, top));
        for (index, (_, points)) in self.series.iter().enumerate() {
            let [mut band, mut line, mut dots] = <[Path; 3]>::default();
            let bounds = |point: &Point| Some((x(point.place), point.estimate.as_ref()?.interval?));
            for stretch in points.split(|point| bounds(point).is_none()) {
                let lows = stretch.iter().filter_map(bounds).map(|(x, it)| (x, y(it.0)));
                let highs = stretch.iter().rev().filter_map(bounds).map(|(x, it)| (x, y(it.1)));
                trace(&mut band, lows.chain(highs));
            }
            let spot = |it: &Point| Some((x(it.place), y(it.estimate.as_ref()?.value)));
            for stretch in points.split(|point| point.estimate.is_none()) {
                trace(&mut line, stretch.iter().filter_map(spot));
                if points.len() <= MAX_DOTTED || stretch.len() == 1 {
                    stretch.iter().filter_map(spot).for_each(|(x, y)| dots.dot(x, y));
                }
            }
            for (class, path) in [("band", band), ("line", line), ("dot", dots)] {
                canvas.path(&format!("{class} s{index}"), &path);
            }
        }
        let labels = self.labels(ends, (canvas.width / 68.0) as u32).into_iter();
        canvas.labels_below(bottom, labels.map(|(place, label)| (x(place), label)));
        let name = fitted(&self.names.0, right - left);
        canvas.text((left + right) / 2.0, bottom + 38.0, "soft middle", &name);
        bottom + 44.0
    }
}

fn trace(path: &mut Path, spots: impl Iterator<Item = (f64, f64)>) {
    for (index, (x, y)) in spots.enumerate() {
        if index == 0 {
            path.start(x, y)
        } else {
            path.to(x, y)
        };
    }
}
