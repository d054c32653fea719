//! Text whose columns are lined up with spaces.

use crate::cell::Origin;
use crate::cell::moment::Readings;
use crate::cell::number::Number;
use crate::read::Records;
use crate::source::Mark;

/// So many first lines show where the columns lie.
const SAMPLE_LINES: usize = 5000;

/// Where something begins and ends in its line, in characters.
type Span = [usize; 2];

/// Each run of other characters than space, with its place in characters and in bytes.
fn words(line: &str) -> Vec<(Span, Span)> {
    let mut words = Vec::<(Span, Span)>::new();
    for (place, (at, c)) in line.char_indices().enumerate().filter(|(_, it)| !it.1.is_whitespace())
    {
        match words.last_mut() {
            Some((span, bytes)) if span[1] == place => {
                (span[1], bytes[1]) = (place + 1, at + c.len_utf8())
            }
            _ => words.push(([place, place + 1], [at, at + c.len_utf8()])),
        }
    }
    words
}

/// A line below a header, as in `----  ---`.
fn is_rule(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || "-=_+─".contains(c))
        && ["--", "==", "__", "──"].iter().any(|it| line.contains(it))
}

fn is_value(text: &str) -> bool {
    [Mark::Point, Mark::Comma].iter().any(|mark| Number::parse(text, *mark).is_some())
        || Readings::parse(text).is_some()
}

/// The bytes of each cell of a line. `None` if it is out of line.
fn cut(line: &str, spans: &[Span]) -> Option<Vec<Span>> {
    if spans.is_empty() {
        return Some(words(line).into_iter().map(|(_, bytes)| bytes).collect());
    }
    let (mut cells, mut before) = (vec![[0, 0]; spans.len()], None::<(usize, usize)>);
    for ([start, end], bytes) in words(line) {
        let first = spans.partition_point(|span| span[1] <= start);
        let touched = spans[first..].iter().take_while(|span| span[0] < end).count();
        let follows = before.filter(|(_, ended)| ended + 1 == start).map(|(column, _)| column);
        let column = match (touched, follows) {
            (0, Some(column)) => column,
            // Prose runs on across a gap that every row has.
            (1, Some(column)) if column != first && spans[column][1] + 1 < spans[first][0] => {
                return None;
            }
            (1, _) => first,
            _ => return None,
        };
        cells[column] = [if cells[column][1] == 0 { bytes[0] } else { cells[column][0] }, bytes[1]];
        before = Some((column, end));
    }
    Some(cells)
}

/// Splits `records.text`, which begins at `first_line`. A line that is out of line is one cell.
pub fn split(records: &mut Records, first_line: u64, spans: &[Span]) {
    records.text = records.text.replace("\r\n", "\n");
    let (text, mut at) = (records.text.clone(), 0);
    for (line, number) in text.split_terminator(['\n', '\r']).zip(first_line..) {
        if !is_rule(line) {
            for [start, end] in cut(line, spans).unwrap_or(vec![[0, line.len()]]) {
                records.push_span(at + start, at + end, Origin::Written);
            }
        }
        records.end_row(number);
        at += line.len() + 1;
    }
}

/// How a sample is lined up.
pub struct Layout<'a> {
    /// None if any space parts the columns.
    pub spans: Vec<Span>,
    pub header: &'a str,
    /// It could hardly be one column of text.
    pub is_evident: bool,
}

impl<'a> Layout<'a> {
    pub fn of(sample: &'a str) -> Self {
        let all =
            sample.split(['\n', '\r']).filter(|line| !line.trim().is_empty() && !is_rule(line));
        let all: Vec<_> = all.take(SAMPLE_LINES).collect();
        // A title and notes are prose, with single spaces.
        let count = |at: usize| words(all[at]).len();
        let is_padded = |at: &usize| {
            all[*at].trim().contains("  ")
                || all[*at].starts_with(' ') && (*at == 0 || count(*at) > 1)
        };
        let padded = (0..all.len()).find(is_padded).zip((0..all.len()).rfind(is_padded));
        let lines = padded.map_or(&all[..], |(first, last)| {
            // Without room to spare, a header or a row has single spaces too.
            let has_values = |at: usize| all[at].split_whitespace().any(is_value);
            let is_tight = first > 0 && count(first - 1) == count(first) && has_values(first);
            let is_row = |at: &usize| {
                has_values(*at)
                    && count(*at) == count(last) + usize::from(last == 0 && all[0].starts_with(' '))
            };
            &all[first - usize::from(is_tight)
                ..=(last + 1..all.len()).take_while(is_row).last().unwrap_or(last)]
        });
        let table = |spans: &[Span]| {
            let row = |line: &&'a str| {
                Some(Vec::from_iter(
                    cut(line, spans)?.into_iter().map(|[from, to]| &line[from..to]),
                ))
            };
            let rows = lines.iter().map(row).collect::<Option<Vec<_>>>()?;
            let is_even = |row: &Vec<&str>| {
                row.len() == rows[0].len() && !row.iter().any(|it| it.contains("  "))
            };
            (rows.first()?.len() > 1 && rows.iter().all(is_even)).then_some(rows)
        };
        let spans = Some(columns(lines)).filter(|spans| padded.is_some() && table(spans).is_some());
        let spans = spans.unwrap_or_default();
        let is_evident = table(&spans).is_some_and(|rows| {
            let values = (0..rows[0].len()).filter(|at| {
                rows[1..].iter().filter(|row| is_value(row[*at])).count() * 2 >= rows.len()
            });
            let is_roomy = lines.len() > 2 && lines.iter().all(|line| line.trim().contains("  "));
            // As in `1 200`, below a name of two words.
            let is_group = |it: &&str| {
                it.split(['.', ',']).next().is_some_and(|it| it.len() == 3) && is_value(it)
            };
            let are_thousands = rows[1..]
                .iter()
                .all(|row| row[0].len() <= 4 && is_value(row[0]) && row[1..].iter().all(is_group));
            // One line with two spaces in it makes no table of the rest.
            (padded.is_some() || !are_thousands)
                && lines.len() * 2 >= all.len().saturating_sub(8)
                && (is_roomy || values.count() > usize::from(padded.is_none()))
        });
        Self { spans, header: lines.first().copied().unwrap_or_default(), is_evident }
    }
}

/// The stretches in which some line has a character, joined where a name or a value has a space in it.
fn columns(lines: &[&str]) -> Vec<Span> {
    let mut pieces: Vec<_> =
        lines.iter().flat_map(|line| words(line)).map(|(span, _)| span).collect();
    pieces.sort_unstable();
    pieces.dedup_by(|later, piece| {
        let overlaps = later[0] <= piece[1];
        piece[1] = piece[1].max(if overlaps { later[1] } else { 0 });
        overlaps
    });
    let rows: Vec<Vec<char>> = lines.iter().map(|line| line.chars().collect()).collect();
    let texts = |[start, end]: Span| {
        let text =
            |row: &Vec<char>| String::from_iter(row.iter().take(end).skip(start)).trim().to_owned();
        Vec::from_iter(rows.iter().map(text))
    };
    pieces.truncate(crate::names::MAX_COLUMNS + 1);
    pieces.dedup_by(|right, left| {
        let sides = [*left, *right].map(texts);
        let has_name = sides.each_ref().map(|side| !side[0].is_empty());
        let data = sides
            .each_ref()
            .map(|side| Vec::from_iter(side[1..].iter().filter(|it| !it.is_empty())));
        let is_one = if left[1] + 1 < right[0] {
            // A name at the left, above numbers at the right.
            has_name == [true, false] && data[0].is_empty()
        } else {
            let is_index = left[0] == 0
                && data[0].iter().all(|it| it.parse::<u64>().is_ok())
                && data[0].len() + 1 == rows.len()
                && has_name[1];
            let is_filled =
                |row: &Vec<char>, at: usize| row.get(at).is_some_and(|c| !c.is_whitespace());
            let has_room = rows.iter().any(|row| {
                is_filled(row, left[1] - 1) != is_filled(row, right[0]) && row.len() > right[0]
            });
            let has_values = data.iter().any(|side| side.iter().all(|it| is_value(it)));
            let are_two =
                has_name[1] && (has_name[0] || is_index) && data.iter().all(|it| !it.is_empty());
            !(are_two && (has_room || has_values))
        };
        left[1] = if is_one { right[1] } else { left[1] };
        is_one
    });
    pieces
}

/// A synthetic table.
pub fn write(rows: &[Vec<String>]) -> String {
    let width = |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}"));
        Vec::from_iter(cells).join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
