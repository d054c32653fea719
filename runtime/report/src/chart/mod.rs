//! Charts as SVG. Only the arithmetic that IEEE 754 fixes exactly is used, so that every platform
//! draws the same bytes.

mod axis;
mod band;
mod bars;
mod canvas;
mod curve;
mod histogram;
mod lines;

pub use band::Band;
pub use bars::{Bar, Bars, MAX_BARS};
pub use curve::{Choice, Curve, Fork};
pub use histogram::Histogram;
pub use lines::{Lines, Point};

use crate::decimal::Decimal;
use crate::doc::{Block, Picture};
use crate::format::Format;
use crate::ledger::Ledger;
use crate::write::html::{escape, minified};
use canvas::Canvas;

pub const STYLE: &str = include_str!("chart.css");
/// A chart is drawn twice, as one that was only scaled down would be unreadable on a phone.
const WIDE: f64 = 680.0;
const NARROW: f64 = 340.0;
const PADDING: f64 = 16.0;

pub trait Chart {
    /// A title, for when none is given.
    fn subject(&self) -> String;
    /// What it shows, for a reader who cannot see it.
    fn description(&self) -> String;
    /// How to read it, and what it leaves out.
    fn key(&self) -> String;
    /// Gives the height that it took.
    fn draw(&self, canvas: &mut Canvas) -> f64;
}

#[derive(Clone)]
pub struct Estimate {
    number: Decimal,
    bounds: Option<(Decimal, Decimal)>,
    pub value: f64,
    pub interval: Option<(f64, f64)>,
}

impl Estimate {
    /// From a number and perhaps its two bounds. `None` if there is no number that can be drawn.
    pub fn new(numbers: Vec<Option<Decimal>>) -> Option<Self> {
        let mut numbers = numbers.into_iter();
        let mut next = || numbers.next().flatten();
        let (number, bounds) = (next()?, next().zip(next()));
        let interval = bounds.as_ref().and_then(|(low, high)| low.drawable().zip(high.drawable()));
        Some(Self { value: number.drawable()?, number, bounds, interval })
    }

    pub fn is_within(&self) -> bool {
        self.interval.is_none_or(|(low, high)| (low..=high).contains(&self.value))
    }

    pub fn shown(&self, format: &Format) -> String {
        format.cell(&self.number, self.bounds.as_ref())
    }

    pub fn alone(&self, format: &Format) -> String {
        format.cell(&self.number, None)
    }

    fn extent(&self) -> [f64; 3] {
        let (low, high) = self.interval.unwrap_or((self.value, self.value));
        [low, self.value, high]
    }
}

/// Draws the chart for the page, and ships it as a file that carries its title and labels with it.
pub fn picture(chart: &dyn Chart, title: &str, labels: &[String], ledger: &mut Ledger) -> Block {
    let description = chart.description();
    let names = format!("<title>{}</title><desc>{}</desc>", escape(title), escape(&description));
    let [wide, narrow] = [WIDE, NARROW].map(|width| {
        let mut canvas = Canvas::new(width);
        (chart.draw(&mut canvas), canvas)
    });
    let inline = |class: &str, (height, Canvas { width, body }): &(f64, Canvas)| {
        format!(
            r#"<svg class="chart {class}" viewBox="0 0 {width} {height:.0}" role="img">{names}{body}</svg>"#
        )
    };
    let markup = inline("wide", &wide) + &inline("narrow", &narrow);

    let (mut height, mut canvas) = wide;
    if !labels.is_empty() {
        height += 24.0;
        canvas.text(0.0, height - 4.0, "bold", &format!("Labels: {}", labels.join(", ")));
    }
    let (width, height) = (WIDE + 2.0 * PADDING, height + 2.0 * PADDING);
    let size = format!(r#"width="{width}" height="{height:.0}""#);
    let file = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" class="chart" {size} viewBox="0 0 {width} {height:.0}" role="img">{names}<style>{}</style><rect {size} fill="#fff"/><g transform="translate({PADDING} {PADDING})">{}</g></svg>"##,
        minified(STYLE),
        canvas.body
    );
    let file = ledger.attach("chart", "svg", file + "\n");
    Block::Picture(Picture { file, description, markup })
}
