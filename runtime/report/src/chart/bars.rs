//! Bars lie on their side, so that long names have room on any screen.

use super::axis::Axis;
use super::canvas::{Canvas, Path, fitted, width_of};
use super::{Chart, Estimate};
use crate::format::Format;
use crate::words::clip;

pub const MAX_BARS: usize = 60;
const ROW: f64 = 46.0;

pub struct Bar {
    pub label: String,
    pub estimate: Option<Estimate>,
}

pub struct Bars {
    subject: String,
    bars: Vec<Bar>,
    format: Format,
}

impl Bars {
    pub fn new(subject: String, bars: Vec<Bar>, format: Format) -> Result<Self, String> {
        if bars.len() > MAX_BARS {
            return Err(format!("a chart has at most {MAX_BARS} bars; try `lines` or `histogram`"));
        }
        let chart = Self { subject, bars, format };
        chart.estimates().try_for_each(|estimate| chart.format.check(&estimate.number))?;
        Ok(chart)
    }

    fn estimates(&self) -> impl Iterator<Item = &Estimate> {
        self.bars.iter().filter_map(|bar| bar.estimate.as_ref())
    }

    fn value(&self, bar: &Bar) -> String {
        bar.estimate.as_ref().map_or("no value".into(), |estimate| estimate.shown(&self.format))
    }
}

impl Chart for Bars {
    fn subject(&self) -> String {
        self.subject.clone()
    }

    fn description(&self) -> String {
        let bars =
            self.bars.iter().map(|it| format!("{}: {}", clip(&it.label, 80), self.value(it)));
        format!("Bars of {}. {}.", self.subject, bars.collect::<Vec<_>>().join("; "))
    }

    fn key(&self) -> String {
        let any = self.estimates().any(|estimate| estimate.interval.is_some());
        if any { "The line across a bar is its interval." } else { "" }.into()
    }

    fn draw(&self, canvas: &mut Canvas) -> f64 {
        let values = self.estimates().flat_map(Estimate::extent).chain([0.0]);
        let axis = Axis::new(values, (canvas.width / 85.0) as u32, 0.0);
        let (width, mut top) = (canvas.width, 0.0);
        let x = |value| axis.place(value, (1.0, width - 1.0));
        let [mut tracks, mut bars, mut whiskers, mut zero] = <[Path; 4]>::default();
        for bar in &self.bars {
            let value = self.value(bar);
            let room = (width - width_of(&value) - 12.0).max(60.0);
            canvas.text(0.0, top + 14.0, "bold", &fitted(&bar.label, room));
            canvas.text(width, top + 14.0, "end", &value);
            let middle = top + 29.0;
            tracks.rectangle((1.0, middle - 8.0), (width - 1.0, middle + 8.0));
            zero.start(x(0.0), middle - 10.0).to(x(0.0), middle + 10.0);
            if let Some(estimate) = &bar.estimate {
                bars.rectangle((x(0.0), middle - 8.0), (x(estimate.value), middle + 8.0));
                if let Some((low, high)) = estimate.interval {
                    whiskers.start(x(low), middle).to(x(high), middle);
                    for end in [x(low), x(high)] {
                        whiskers.start(end, middle - 5.0).to(end, middle + 5.0);
                    }
                }
            }
            top += ROW;
        }
        for (class, path) in
            [("track", tracks), ("bar", bars), ("axis", zero), ("whisker", whiskers)]
        {
            canvas.path(class, &path);
        }
        canvas.line("axis", (1.0, top), (width - 1.0, top));
        let labels = axis.labels(&self.format).into_iter();
        canvas.labels_below(top, labels.map(|(value, label)| (x(value), label)));
        top + 24.0
    }
}
