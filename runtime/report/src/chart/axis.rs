//! A range with round steps.

use std::ops::RangeInclusive;

use crate::decimal::Decimal;
use crate::format::Format;

/// The ticks are `steps` × `multiple` × 10^`exponent`.
pub struct Axis {
    steps: RangeInclusive<i64>,
    multiple: i64,
    exponent: i32,
    ends: (f64, f64),
}

pub fn range(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), value: f64| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    };
    let mut values = values.into_iter();
    let first = values.next().unwrap_or(0.0);
    values.fold((first, first), widen)
}

impl Axis {
    /// Covers `values` in about `most` steps or fewer, none finer than `finest`.
    pub fn new(values: impl IntoIterator<Item = f64>, most: u32, finest: f64) -> Self {
        let (mut low, mut high) = range(values);
        let size = low.abs().max(high.abs());
        if size < 1e-290 {
            (low, high) = (0.0, 1.0);
        } else if high - low <= size * 1e-12 {
            (low, high) = (low - size / 10.0, high + size / 10.0);
        }
        let rough = ((high - low) / f64::from(most)).max(finest);
        let exponent = Decimal::parse(&format!("{rough:e}")).map_or(0, |it| it.magnitude() - 1);
        let step = |multiple| Decimal::scaled(multiple, exponent).float();
        let multiple = [1, 2, 5].into_iter().find(|&it| step(it) >= rough).unwrap_or(10);
        // Division can be a hair off, so the ends are settled against the ticks themselves.
        let tick = |index: i64| step(index * multiple);
        let [below, above] = [low, high].map(|end| (end / step(multiple)).round() as i64);
        let first = below - i64::from(tick(below) > low);
        let last = (above + i64::from(tick(above) < high)).max(first + 1);
        Self { steps: first..=last, multiple, exponent, ends: (tick(first), tick(last)) }
    }

    pub fn step(&self) -> Decimal {
        Decimal::scaled(self.multiple, self.exponent)
    }

    /// With `beyond` more after the last.
    pub fn ticks(&self, beyond: i64) -> impl Iterator<Item = Decimal> {
        let steps = *self.steps.start()..=self.steps.end() + beyond;
        steps.map(|index| Decimal::scaled(index * self.multiple, self.exponent))
    }

    pub fn labels(&self, format: &Format) -> Vec<(f64, String)> {
        self.ticks(0).map(|tick| (tick.float(), format.tick(&tick, &self.step()))).collect()
    }

    pub fn place(&self, value: f64, span: (f64, f64)) -> f64 {
        between(value, self.ends, span)
    }
}

/// Where `value` of the range `ends` falls within `span`.
pub fn between(value: f64, (low, high): (f64, f64), (from, to): (f64, f64)) -> f64 {
    let share = if high > low { (value - low) / (high - low) } else { 0.5 };
    from + share * (to - from)
}
