//! A run of rows as text, whatever format they came from. Blank rows are left out.

use crate::cell::{Cell, Origin};

#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
    origin: Origin,
}

const EMPTY: Span = Span { start: 0, end: 0, origin: Origin::Written };

#[derive(Clone, Copy)]
struct Extent {
    line: u64,
    start: u32,
    end: u32,
}

#[derive(Default)]
pub struct Records {
    /// What the cells lie in. Every reader keeps it far below 4 GiB.
    pub text: String,
    spans: Vec<Span>,
    rows: Vec<Extent>,
    /// Where the row that is being built begins in `spans`.
    open: usize,
    /// The names of the fields, if the rows name their own.
    pub headers: Option<Vec<String>>,
    /// The quoted cells that run over several lines.
    pub spread: Vec<Spread>,
    pub blank_rows: u64,
    pub trimmed_cells: u64,
}

/// A quoted cell with a line end in it.
pub struct Spread {
    /// Where its row begins.
    pub row_line: u64,
    /// Its place in the row.
    pub index: usize,
    /// What lies between the quotes, in `text`.
    pub inside: std::ops::Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    text: &'a str,
    spans: &'a [Span],
    /// From 1.
    pub line: u64,
}

impl Records {
    /// Adds the cell that lies between two places in `text`.
    #[inline(always)]
    pub fn push_span(&mut self, mut start: usize, mut end: usize, origin: Origin) {
        if let [first, .., last] | [first @ last] = self.text.as_bytes()[start..end]
            && !(first.is_ascii_graphic() & last.is_ascii_graphic())
        {
            (start, end) = self.trimmed(start, end);
        }
        self.spans.push(Span { start: start as u32, end: end as u32, origin });
    }

    #[inline(never)]
    fn trimmed(&mut self, start: usize, end: usize) -> (usize, usize) {
        // DOS ended a file with Ctrl-Z, and joining files leaves byte-order marks inside.
        let space = |c: char| c.is_whitespace() || matches!(c, '\u{1a}' | '\u{feff}');
        let rest = self.text[start..end].trim_start_matches(space);
        let (first, length) = (end - rest.len(), rest.trim_end_matches(space).len());
        self.trimmed_cells += u64::from(length < end - start);
        (first, first + length)
    }

    pub fn push_text(&mut self, text: &str, origin: Origin) {
        self.text.push_str(text);
        self.push_span(self.text.len() - text.len(), self.text.len(), origin);
    }

    /// Puts a cell at `index` in the row that is being built.
    pub fn set(&mut self, index: usize, text: &str, origin: Origin) {
        let place = self.open + index;
        self.spans.resize(self.spans.len().max(place + 1), EMPTY);
        self.push_text(text, origin);
        self.spans.swap_remove(place);
    }

    #[inline]
    pub fn end_row(&mut self, line: u64) {
        if self.spans[self.open..].iter().all(|span| span.start == span.end) {
            self.spans.truncate(self.open);
            self.blank_rows += 1;
        } else {
            self.keep_row(line);
        }
    }

    /// Ends a row that counts even if all its cells are empty.
    #[inline]
    pub fn keep_row(&mut self, line: u64) {
        self.rows.push(Extent { line, start: self.open as u32, end: self.spans.len() as u32 });
        self.open = self.spans.len();
    }

    /// The cells so far of the row that is being built.
    pub fn open_cells(&self) -> usize {
        self.spans.len() - self.open
    }

    pub fn cell_count(&self) -> usize {
        self.spans.len()
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + ExactSizeIterator + Clone {
        self.rows.iter().map(|row| Row::at(&self.text, &self.spans, row))
    }

    /// Puts other text in the cells for which `other` gives some.
    pub fn rewrite(&mut self, other: impl Fn(&str) -> Option<String>) {
        for span in &mut self.spans {
            if let Some(text) = other(&self.text[span.start as usize..span.end as usize]) {
                span.start = self.text.len() as u32;
                self.text.push_str(&text);
                span.end = self.text.len() as u32;
            }
        }
    }

    /// Returns how many rows it dropped.
    pub fn retain(&mut self, keep: impl Fn(Row) -> bool) -> u64 {
        let before = self.rows.len();
        self.rows.retain(|row| keep(Row::at(&self.text, &self.spans, row)));
        (before - self.rows.len()) as u64
    }
}

impl<'a> Row<'a> {
    #[inline]
    fn at(text: &'a str, spans: &'a [Span], extent: &Extent) -> Self {
        Self { text, spans: &spans[extent.start as usize..extent.end as usize], line: extent.line }
    }

    pub fn width(self) -> usize {
        self.spans.len()
    }

    /// Empty beyond the row's end.
    #[inline]
    pub fn cell(self, index: usize) -> Cell<'a> {
        let span = self.spans.get(index).unwrap_or(&EMPTY);
        Cell { text: &self.text[span.start as usize..span.end as usize], origin: span.origin }
    }

    pub fn texts(self) -> impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator + Clone {
        (0..self.width()).map(move |index| self.cell(index).text)
    }

    pub fn filled(self) -> impl Iterator<Item = &'a str> {
        self.texts().filter(|text| !text.is_empty())
    }
}
