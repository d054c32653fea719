use dda_core::text::count;

use super::Chart;
use super::axis::{Axis, between, range};
use super::canvas::{Canvas, Path, fitted};
use crate::decimal::Decimal;
use crate::format::Format;

const MAX_COUNTS: usize = 500;
/// Edges that were rounded when they were written are this far from even.
const SLACK: f64 = 0.01;
const TOP: f64 = 30.0;
const BOTTOM: f64 = 220.0;

pub struct Histogram {
    name: String,
    format: Format,
    /// In order: the lower edge, which belongs to the bin, and the count.
    bins: Vec<(f64, f64)>,
    width: f64,
    missing: usize,
}

impl Histogram {
    /// In bins of a round width, of which there are about `most` or fewer.
    pub fn of_values(
        name: String,
        format: Format,
        cells: &[Option<f64>],
        most: u32,
    ) -> Result<Self, String> {
        let values = || cells.iter().flatten().copied();
        let whole = values().all(|value| value == value.floor());
        let axis = Axis::new(values(), most, f64::from(whole));
        let mut bins: Vec<_> = axis.ticks(0).map(|edge| (edge.float(), 0.0)).collect();
        for value in values() {
            let above = bins.partition_point(|&(edge, _)| edge <= value);
            bins[above.saturating_sub(1)].1 += 1.0;
        }
        bins.retain(|&(_, count)| count > 0.0);
        let missing = cells.len() - values().count();
        Self { name, format, bins, width: axis.step().float(), missing }.checked()
    }

    /// From bins that a run counted, each named by its lower edge.
    pub fn of_counts(
        name: String,
        format: Format,
        edges: &[Option<f64>],
        counts: &[Option<f64>],
        given: Option<f64>,
    ) -> Result<Self, String> {
        let mut bins: Vec<_> = edges.iter().zip(counts).filter_map(|(a, b)| a.zip(*b)).collect();
        bins.sort_by(|a, b| a.0.total_cmp(&b.0));
        let width = bins.windows(2).map(|pair| pair[1].0 - pair[0].0).reduce(f64::min);
        if bins.len() > MAX_COUNTS || width == Some(0.0) || bins.iter().any(|bin| bin.1 < 0.0) {
            return Err(format!(
                "`count=` needs at most {MAX_COUNTS} bins, each once, and no negative count"
            ));
        }
        if given.zip(width).is_some_and(|(given, gap)| given > gap * (1.0 + SLACK)) {
            return Err("bins of that `width=` would overlap".into());
        }
        let missing = edges.len() - bins.len();
        Self { name, format, bins, width: given.or(width).unwrap_or(1.0), missing }.checked()
    }

    /// Whether each bin begins where the one before it ends. A gap may be empty bins, or a wide one.
    pub fn is_even(&self) -> bool {
        let mut gaps = self.bins.windows(2).map(|pair| pair[1].0 - pair[0].0);
        self.bins.len() > 1 && gaps.all(|gap| gap <= self.width * (1.0 + SLACK))
    }

    fn checked(self) -> Result<Self, String> {
        if self.bins.is_empty() { Err(format!("`{}` has no values", self.name)) } else { Ok(self) }
    }

    fn ends(&self) -> (f64, f64) {
        range(self.bins.iter().flat_map(|&(edge, _)| [edge, edge + self.width]))
    }
}

fn shown(value: f64, format: &Format) -> String {
    format.cell(&Decimal::parse(&format!("{value:e}")).unwrap_or_default(), None)
}

impl Chart for Histogram {
    fn subject(&self) -> String {
        format!("Distribution of {}", self.name)
    }

    fn description(&self) -> String {
        let edge = |value| shown(value, &self.format);
        let (low, high) = self.ends();
        let fullest = self.bins.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let &(start, most) = fullest.expect("a histogram has a bin");
        format!(
            "Histogram of {}, from {} to {}. The fullest bin, from {} to {}, holds {}.",
            self.name,
            edge(low),
            edge(high),
            edge(start),
            edge(start + self.width),
            shown(most, &Format::default())
        )
    }

    fn key(&self) -> String {
        let key = format!("Each bar is {} wide.", shown(self.width, &self.format));
        match self.missing {
            0 => key,
            missing => format!("{key} It leaves out {} with no value.", count(missing, "row")),
        }
    }

    fn draw(&self, canvas: &mut Canvas) -> f64 {
        let counts = || self.bins.iter().map(|&(_, count)| count);
        let whole = counts().all(|count| count == count.floor());
        let axis = Axis::new(counts().chain([0.0]), 5, f64::from(whole));
        canvas.text(0.0, 12.0, "soft", "count");
        let left = canvas.levels(&axis, &Format::default(), 0.0, (BOTTOM, TOP));
        let (ends, right) = (self.ends(), canvas.width);
        let x = |value| between(value, ends, (left, right));
        let mut bars = Path::default();
        for &(edge, count) in self.bins.iter().filter(|bin| bin.1 > 0.0) {
            let (from, to) = (x(edge), x(edge + self.width));
            // A rare value must stay visible beside a common one.
            let top = axis.place(count, (BOTTOM, TOP)).min(BOTTOM - 1.5);
            bars.rectangle((from, top), ((to - 1.0).max(from + 1.0), BOTTOM));
        }
        canvas.path("bar", &bars);
        let ticks = Axis::new([ends.0, ends.1], (right / 68.0) as u32, self.width * 0.999);
        let labels = ticks.labels(&self.format).into_iter();
        let labels = labels.filter(|(value, _)| (ends.0..=ends.1).contains(value));
        canvas.labels_below(BOTTOM, labels.map(|(value, label)| (x(value), label)));
        let name = fitted(&self.name, right - left);
        canvas.text((left + right) / 2.0, BOTTOM + 38.0, "soft middle", &name);
        BOTTOM + 44.0
    }
}
