//! Hides citations from the Markdown parser, to which `|`, `_` and `[` in them would be markup.

use std::ops::Range;

use super::tokens::CITATION;

/// Stands for a `$` that is money, and neither opens nor closes a formula.
pub const DOLLAR: char = '\u{2}';
pub const MAX_CITATION: usize = 2000;

pub struct Masked<'a> {
    source: &'a str,
    /// The source, with each byte of a citation replaced, so that offsets hold for both.
    pub text: String,
    pub citations: Vec<Range<usize>>,
}

pub enum Piece<'a> {
    Text(&'a str),
    /// With its braces.
    Citation(&'a str),
}

impl<'a> Masked<'a> {
    pub fn new(source: &'a str) -> Self {
        let (mut text, mut citations) = (String::new(), Vec::new());
        let mut openings = source.match_indices("{{").map(|(at, _)| at).peekable();
        while let Some(start) = openings.next() {
            let reach = &source[start..openings.peek().copied().unwrap_or(source.len())];
            let Some(inner) = reach.find("}}").map(|end| &reach[..end]) else { continue };
            if inner.len() <= MAX_CITATION
                && !["`", "-->", "\n\n"].iter().any(|it| inner.contains(it))
            {
                text += &source[text.len()..start];
                text.extend(std::iter::repeat_n(CITATION, inner.len() + 2));
                citations.push(start..text.len());
            }
        }
        text += &source[text.len()..];
        Self { source, text, citations }
    }

    /// The text for a parser that knows formulas: `${{ a.low }}–${{ a.high }}` and `$5–$9` are none.
    pub fn without_money(&self) -> String {
        let bytes = self.text.as_bytes();
        let hidden = self.text.char_indices().map(|(at, c)| {
            match (c, bytes[..at].last(), bytes.get(at + 1)) {
                ('$', Some(b'\\' | b'$'), _) => c,
                ('$', _, Some(&next)) if char::from(next) == CITATION => DOLLAR,
                ('$', Some(before), Some(b'0'..=b'9')) if !b" \n(".contains(before) => DOLLAR,
                _ => c,
            }
        });
        hidden.collect()
    }

    /// Cuts `parsed`, which the parser made of `range`, into pieces, each with its offset.
    pub fn pieces<'t>(&'t self, parsed: &'t str, range: &Range<usize>) -> Vec<(Piece<'t>, usize)> {
        let first = self.citations.partition_point(|citation| citation.start < range.start);
        let (mut pieces, mut rest, mut at) = (Vec::new(), parsed, range.start);
        for citation in self.citations[first..].iter().take_while(|it| it.end <= range.end) {
            let Some((before, after)) = rest.split_once(&self.text[citation.clone()]) else {
                break;
            };
            pieces.push((Piece::Text(before), at));
            pieces.push((Piece::Citation(&self.source[citation.clone()]), citation.start));
            (rest, at) = (after, citation.end);
        }
        pieces.push((Piece::Text(rest), at));
        pieces
    }
}
