//! Output for a terminal. Everything goes through [`inert`], so that text from a spec, a file name
//! or a guest can neither steer the terminal nor pose as a line of dda's own.

use std::fmt::Display;

use dda_core::text::inert;

/// What is shown of a guest's stdout or stderr; `dda show` has the rest.
const MAX_QUOTED_LINES: usize = 200;
const MAX_QUOTED_WIDTH: usize = 2000;

#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn line(&mut self, line: impl Display) -> &mut Self {
        self.0 += inert(&line.to_string()).trim_end();
        self.0.push('\n');
        self
    }

    pub fn field(&mut self, name: &str, value: impl Display) -> &mut Self {
        self.line(format_args!("  {name:<9} {value}"))
    }

    /// Columns as wide as their widest cell.
    pub fn table<const N: usize>(&mut self, indent: &str, rows: &[[String; N]]) -> &mut Self {
        let rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(|cell| inert(cell))).collect();
        let widths: [usize; N] = std::array::from_fn(|column| {
            rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        });
        for row in rows {
            let cells: Vec<_> =
                row.iter().zip(widths).map(|(cell, width)| format!("{cell:<width$}")).collect();
            self.line(format_args!("{indent}{}", cells.join("  ")));
        }
        self
    }

    /// Another program's words, with a bar before each line. `rest` is the command that prints all.
    pub fn quote(&mut self, bytes: &[u8], rest: &str) -> &mut Self {
        let words = String::from_utf8_lossy(bytes);
        let mut cut = words.lines().nth(MAX_QUOTED_LINES).is_some();
        for line in words.lines().take(MAX_QUOTED_LINES) {
            let shown: String = line.chars().take(MAX_QUOTED_WIDTH).collect();
            cut |= shown.len() < line.len();
            self.line(format_args!("  | {shown}"));
        }
        if cut {
            self.line(format_args!("  (cut short; `{rest}` prints all of it)"));
        }
        self
    }

    pub fn append(&mut self, more: &Self) {
        self.0 += &more.0;
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// `15.2 kB`.
pub fn size(bytes: u64) -> String {
    let unit =
        [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")].into_iter().find(|(unit, _)| bytes as f64 >= *unit);
    unit.map_or(format!("{bytes} B"), |(unit, name)| format!("{:.1} {name}", bytes as f64 / unit))
}
