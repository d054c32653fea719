//! Text into cells. General readers accept an unclosed quote without a word, cannot be cut up for
//! several cores, and take the space in `a, "b"` for text; this one differs in those three ways.

use std::collections::BTreeMap;

use dda_core::{Error, Result};
use memchr::{memchr, memrchr2};

use super::lines::line_ends;
use super::records::{Records, Spread};
use crate::cell::Origin;

/// Where two fit equally well, the one that is rarer inside values comes first.
const USUAL_DELIMITERS: [u8; 4] = *b"\t;|,";

#[derive(Clone, Copy)]
pub struct Dialect {
    /// ASCII.
    pub delimiter: u8,
    pub quotes: bool,
    /// A line of just `""` is a row: that is how a null is written in a table of one column.
    pub lone_nulls: bool,
}

/// Where the quoted text that begins at `start` ends, and whether it holds doubled quotes.
#[inline]
fn closing_quote(bytes: &[u8], start: usize) -> Option<(usize, bool)> {
    let mut from = start;
    loop {
        let quote = from + memchr(b'"', &bytes[from..])?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some((quote, from > start));
        }
        from = quote + 2;
    }
}

impl Dialect {
    #[inline]
    fn ends_field(self, byte: u8) -> bool {
        byte == self.delimiter || byte == b'\n' || byte == b'\r'
    }

    /// Eight bytes at a time: most fields are too short for `memchr` to pay.
    #[inline]
    fn field_end(self, bytes: &[u8], mut at: usize) -> usize {
        const ONES: u64 = u64::from_le_bytes([1; 8]);
        while let Some(word) = bytes[at..].first_chunk() {
            // The lowest bit that is set marks the first byte that equals `byte`.
            let equal = |byte: u8| {
                let differences = u64::from_le_bytes(*word) ^ ONES.wrapping_mul(byte.into());
                differences.wrapping_sub(ONES) & !differences & ONES << 7
            };
            match equal(self.delimiter) | equal(b'\n') | equal(b'\r') {
                0 => at += 8,
                found => return at + found.trailing_zeros() as usize / 8,
            }
        }
        bytes[at..]
            .iter()
            .position(|&byte| self.ends_field(byte))
            .map_or(bytes.len(), |end| at + end)
    }

    #[inline]
    fn is_padding(self, byte: u8) -> bool {
        (byte == b' ' || byte == b'\t') && byte != self.delimiter
    }

    /// The last line end in `bytes` that is not inside quotes.
    pub fn last_row_end(self, bytes: &[u8]) -> Option<usize> {
        let (mut last, mut from) = (None, 0);
        loop {
            let quote = memchr(b'"', &bytes[from..]).filter(|_| self.quotes).map(|at| from + at);
            let outside = &bytes[from..quote.unwrap_or(bytes.len())];
            last = memrchr2(b'\n', b'\r', outside).map(|at| from + at).or(last);
            let Some(quote) = quote else { return last };
            let before = bytes[..quote].iter().rfind(|&&byte| !self.is_padding(byte));
            from = quote + 1;
            if before.is_none_or(|&byte| self.ends_field(byte)) {
                let Some((closing, _)) = closing_quote(bytes, from) else { return last };
                from = closing + 1;
            }
        }
    }

    /// Splits `records.text`, which begins at `line`. The rows before a fault are kept.
    pub fn split(self, records: &mut Records, mut line: u64) -> Result<()> {
        // Cells with doubled quotes are written again behind this.
        let length = records.text.len();
        let (mut at, mut row_line) = (0, line);
        while at < length {
            let bytes = &records.text.as_bytes()[..length];
            let (start, mut is_lone_null) = (at, false);
            while at < length && self.is_padding(bytes[at]) {
                at += 1;
            }
            if self.quotes && bytes.get(at) == Some(&b'"') {
                let inside = at + 1;
                let (end, doubled) = closing_quote(bytes, inside).ok_or_else(|| bad_quote(line))?;
                at = end + 1;
                while at < length && self.is_padding(bytes[at]) {
                    at += 1;
                }
                if bytes.get(at).is_some_and(|&byte| !self.ends_field(byte)) {
                    return Err(bad_quote(line));
                }
                let (ends, index) = (line_ends(&bytes[inside..end]), records.open_cells());
                if ends > 0 {
                    records.spread.push(Spread { row_line, index, inside: inside..end });
                }
                line += ends;
                is_lone_null = self.lone_nulls && index == 0 && inside == end;
                if doubled {
                    let text = records.text[inside..end].replace("\"\"", "\"");
                    records.push_text(&text, Origin::Written);
                } else {
                    records.push_span(inside, end, Origin::Written);
                }
            } else {
                at = self.field_end(bytes, at);
                records.push_span(start, at, Origin::Written);
            }

            match records.text.as_bytes()[at..length] {
                [byte] if byte == self.delimiter => records.push_span(at, at, Origin::Written),
                [byte, ..] if byte == self.delimiter => {
                    at += 1;
                    continue;
                }
                [b'\r', b'\n', ..] => at += 1,
                _ => {}
            }
            if is_lone_null && records.open_cells() == 1 {
                records.keep_row(row_line);
            } else {
                records.end_row(row_line);
            }
            (at, line) = (at + 1, line + 1);
            row_line = line;
        }
        Ok(())
    }
}

fn bad_quote(line: u64) -> Error {
    Error::input(
        format!("line {line} opens a quote that is not closed at the end of a field"),
        "close it, and double any quote inside the field; or set `quotes: false` if quotes are just text here",
    )
}

/// The delimiter under which most rows of `sample` have one width. `None` if it has one column.
pub fn find_delimiter(sample: &str, quotes: bool) -> Option<u8> {
    let score = |delimiter| {
        let mut records = Records::default();
        records.text = sample.into();
        // The sample may end inside quotes, so a fault only counts as one odd row.
        let dialect = Dialect { delimiter, quotes, lone_nulls: false };
        let faults = usize::from(dialect.split(&mut records, 1).is_err());
        let mut widths = BTreeMap::<usize, usize>::new();
        for row in records.rows().filter(|row| row.width() > 1) {
            *widths.entry(row.width()).or_default() += 1;
        }
        let percent = widths.into_values().max()? * 100 / (records.rows().len() + faults);
        let in_header = records.rows().next()?.width() > 1;
        (in_header || percent > 50).then_some((percent + if in_header { 20 } else { 0 }, delimiter))
    };
    let scored = USUAL_DELIMITERS.into_iter().rev().filter_map(score);
    scored.max_by_key(|(score, _)| *score).map(|(_, delimiter)| delimiter)
}

#[cfg(test)]
mod tests {
    use dda_guest::Rng;

    use super::*;

    const COMMA: Dialect = Dialect { delimiter: b',', quotes: true, lone_nulls: false };

    fn rows(text: &[u8]) -> Vec<Vec<String>> {
        let mut records = Records::default();
        records.text = String::from_utf8(text.into()).unwrap();
        COMMA.split(&mut records, 1).unwrap();
        records.rows().map(|row| row.texts().map(String::from).collect()).collect()
    }

    #[test]
    fn reads_what_the_csv_crate_writes_wherever_it_is_cut() {
        let mut rng = Rng::from_seed(1);
        for _ in 0..2000 {
            let mut cell = || -> String {
                let inner =
                    (0..rng.below(5)).map(|_| ["\"", ",", "\n", "\r\n", " ", "é"][rng.below(6)]);
                let inner: String = inner.collect();
                if inner.is_empty() { inner } else { format!("a{inner}\"") }
            };
            let table: Vec<_> = (0..4).map(|_| vec![cell(), "x".into(), cell()]).collect();
            let ends =
                [csv::Terminator::CRLF, csv::Terminator::Any(b'\n'), csv::Terminator::Any(b'\r')];
            let mut writer = csv::WriterBuilder::new()
                .terminator(ends[rng.below(3)])
                .quote_style([csv::QuoteStyle::Always, csv::QuoteStyle::Necessary][rng.below(2)])
                .from_writer(Vec::new());
            table.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = writer.into_inner().unwrap();
            let cut = COMMA.last_row_end(&text[..rng.below(text.len())]).map_or(0, |end| end + 1);
            assert_eq!([rows(&text[..cut]), rows(&text[cut..])].concat(), table);
        }
    }

    #[test]
    fn a_quote_opens_only_at_the_start_of_a_field() {
        assert_eq!(rows(b"5\" nail, \"a,b\" ,"), [["5\" nail", "a,b", ""]]);
    }

    #[test]
    fn the_delimiter_is_the_one_that_makes_a_table() {
        for (sample, delimiter) in [
            ("a;b\n1,5;2,5\n", Some(b';')),
            ("a,x;b\n1,5;2\n", Some(b';')),
            ("a,b\nx;y;z,1\np;q;r,2\n", Some(b',')),
            ("\"a;\"\t\"b\"\n", Some(b'\t')),
            ("city\nOslo\nRome;Lazio\n", None),
        ] {
            assert_eq!(find_delimiter(sample, true), delimiter, "{sample}");
        }
    }
}
