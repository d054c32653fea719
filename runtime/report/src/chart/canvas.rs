use super::axis::Axis;
use crate::format::Format;
use crate::write::html::escape;

pub struct Canvas {
    pub width: f64,
    pub body: String,
}

/// Many marks go into one path, which keeps a chart of thousands small.
#[derive(Default)]
pub struct Path(String);

impl Path {
    pub fn start(&mut self, x: f64, y: f64) -> &mut Self {
        self.0 += &format!("M{x:.1} {y:.1}");
        self
    }

    pub fn to(&mut self, x: f64, y: f64) -> &mut Self {
        self.0 += &format!("L{x:.1} {y:.1}");
        self
    }

    /// A stroke of no length, which a round cap makes a dot.
    pub fn dot(&mut self, x: f64, y: f64) {
        self.start(x, y).0 += "h0";
    }

    pub fn rectangle(&mut self, (left, top): (f64, f64), (right, bottom): (f64, f64)) {
        self.start(left, top).0 += &format!("H{right:.1}V{bottom:.1}H{left:.1}z");
    }
}

/// A guess that errs on the wide side, as the reader's font is not known.
pub fn width_of(text: &str) -> f64 {
    let width = |c: char| match c {
        ' ' | '.' | ',' | '(' | ')' | 'i' | 'l' | 't' | 'f' | 'r' => 4.6,
        'm' | 'w' | '%' | 'A'..='Z' => 10.5,
        '\u{2e80}'.. => 13.0,
        _ => 7.8,
    };
    text.chars().map(width).sum()
}

pub fn fitted(text: &str, room: f64) -> String {
    let mut used = 0.0;
    let fits = |c: &char| {
        used += width_of(c.encode_utf8(&mut [0; 4]));
        used <= room
    };
    crate::words::clip(text, text.chars().take_while(fits).count())
}

impl Canvas {
    pub fn new(width: f64) -> Self {
        Self { width, body: String::new() }
    }

    pub fn text(&mut self, x: f64, y: f64, class: &str, text: &str) {
        self.body +=
            &format!(r#"<text x="{x:.1}" y="{y:.1}" class="{class}">{}</text>"#, escape(text));
    }

    pub fn path(&mut self, class: &str, path: &Path) {
        if !path.0.is_empty() {
            self.body += &format!(r#"<path class="{class}" d="{}"/>"#, path.0);
        }
    }

    pub fn line(&mut self, class: &str, from: (f64, f64), to: (f64, f64)) {
        self.path(class, Path::default().start(from.0, from.1).to(to.0, to.1));
    }

    /// Labels below `y`, kept within the canvas. One that would run into the last is left out.
    pub fn labels_below(&mut self, y: f64, labels: impl IntoIterator<Item = (f64, String)>) {
        let mut free = f64::MIN;
        for (x, label) in labels {
            let label = fitted(&label, self.width / 2.0);
            let half = width_of(&label) / 2.0;
            let centre = x.max(half).min(self.width - half);
            if centre - half >= free {
                self.line("axis", (x, y), (x, y + 4.0));
                self.text(centre, y + 18.0, "soft middle", &label);
                free = centre + half + 10.0;
            }
        }
    }

    /// Draws the levels of a vertical axis, and gives where the plot begins, which is at least `left`.
    pub fn levels(&mut self, axis: &Axis, format: &Format, left: f64, span: (f64, f64)) -> f64 {
        let ticks = axis.labels(format);
        let widest = ticks.iter().map(|(_, label)| width_of(label) + 8.0).fold(left, f64::max);
        let left = widest.min(self.width / 2.0);
        for (value, label) in ticks {
            let y = axis.place(value, span);
            self.line(if value == 0.0 { "axis" } else { "grid" }, (left, y), (self.width, y));
            self.text(left - 8.0, y + 4.0, "soft end", &label);
        }
        left
    }
}
