//! What people put at the top of a table: a title, a second row of names, a row of units. A row is
//! taken for one of these only where it could not be data; the rest is left to be refused.

use std::collections::HashSet;

use super::header::{Sign, are_values, filled_at, signs};
use super::headless::SAMPLE_ROWS;
use super::shape::{TITLE_ROWS, could_be_header, is_value, survey_header_rows};
use crate::Source;
use crate::names::{column_name, is_address};
use crate::read::{Records, Row};

const UNITS: &str = "% ‰ $ € £ ¥ °c °f ° c f k deg degc degf degrees rad m km cm mm µm μm um nm ft in \
    mi ha g kg mg µg μg ug ng t kt lb lbs oz l dl cl ml µl μl ul gal s sec ms min h hr hrs hours d \
    day days wk weeks mo months a y yr yrs year years seconds minutes mol mmol µmol μmol umol nmol \
    ppm ppb pa hpa kpa mpa bar mbar psi mmhg n j kj mj kcal w kw mw gw wh kwh mwh gwh v mv kv ma hz \
    khz mhz db rpm bpm mph kph kb mb gb iu u usd eur gbp chf jpy cny dollars euros percent pct count \
    counts persons people pcs pts points unit units per million millions thousand thousands";
/// These stand in for values, and name nothing.
const EXCUSES: &str = "absent missing unknown refused pending tbd tba nd bdl none nil skipped declined \
    withheld suppressed redacted error invalid failed void not no n/a x c z";

/// The rows above the data.
#[derive(Default)]
pub struct Heading {
    /// The lines above the header.
    pub title: Vec<u64>,
    pub headers: Vec<String>,
    /// By column: what the rows that give no names say of it.
    pub labels: Vec<String>,
    /// The lines of a header of two rows.
    pub two_rows: Option<[u64; 2]>,
    pub units: Option<u64>,
}

impl Heading {
    /// `None` unless there is more than a header, and one clear reading of it.
    pub fn find(top: &Records, source: &Source, is_aligned: bool) -> Option<Self> {
        if source.header.is_some() || survey_header_rows(top).is_some() {
            return None;
        }
        let all: Vec<_> = top.rows().take(TITLE_ROWS + SAMPLE_ROWS).collect();
        let is_placed = source.skip_rows.is_some() || source.range.is_some();
        let (title, rows) = all.split_at(if is_placed { 0 } else { title_rows(&all) });
        let (&upper, mut rest) = rows.split_first()?;
        let mut heading = Self {
            title: title.iter().map(|row| row.line).collect(),
            headers: upper.texts().map(String::from).collect(),
            ..Self::default()
        };
        let below = |rows: usize| data_among(&rest[rows.min(rest.len())..], source);
        let is_plain = |row: Row| could_be_header(row) || row.filled().all(super::shape::is_year);
        if let Some(&lower) = rest.first().filter(|it| is_aligned && names_an_index(upper, **it)) {
            heading.headers[0] = lower.cell(0).text.into();
            (heading.two_rows, rest) = (Some([upper.line, lower.line]), &rest[1..]);
        } else if let Some(&lower) = rest.first()
            && !are_units(lower, &below(1), source)
            && is_plain(upper)
            && is_second_row(upper, lower, &below(1), source)
        {
            heading.take_two(upper, lower);
            rest = &rest[1..];
        } else if !is_header(upper, title, &below(0), source) {
            return None;
        }
        if let Some((&units, data)) = rest.split_first().filter(|it| are_units(*it.0, it.1, source))
        {
            heading.units = Some(units.line);
            let bare = |unit: &str| if is_dash(unit) { "" } else { unbracketed(unit) }.to_owned();
            heading.labels = units.texts().map(bare).collect();
            rest = data;
        }
        let data = data_among(rest, source);
        let is_untidy = heading.rows() > 1 && !data.is_empty();
        let may_be_data = title.iter().any(|row| may_be_data(*row, (title, upper), &data, source));
        let has_address = heading.headers.iter().chain(&heading.labels).any(|it| is_address(it));
        (is_untidy && !may_be_data && !has_address).then_some(heading)
    }

    /// How many rows come before the data.
    pub fn rows(&self) -> usize {
        self.title.len() + 1 + self.two_rows.iter().len() + self.units.iter().len()
    }

    /// The lines below the first of the header.
    pub fn left_out(&self) -> impl Iterator<Item = u64> {
        self.two_rows.map(|[_, lower]| lower).into_iter().chain(self.units)
    }

    fn take_two(&mut self, upper: Row, lower: Row) {
        let texts = |row: Row| Vec::from_iter(row.texts().map(String::from));
        let width = upper.width().max(lower.width());
        if names_all(upper, width) {
            self.labels = texts(lower);
        } else if names_all(lower, width) {
            // Names of groups, which the columns do not need.
            self.title.push(upper.line);
            self.headers = texts(lower);
            return;
        } else {
            // A merged cell is stored in its first column alone. Only a name that repeats is surely below it.
            let mut group = "";
            let joined = (0..width).map(|at| {
                let (own, name) = (upper.cell(at).text, lower.cell(at).text);
                group = if own.is_empty() { group } else { own };
                let repeats = lower.filled().filter(|other| *other == name).count() > 1;
                format!("{} {name}", if repeats { group } else { own }).trim().to_owned()
            });
            self.headers = joined.collect();
        }
        self.two_rows = Some([upper.line, lower.line]);
    }
}

/// Without the rows of words that may still follow a header.
fn data_among<'a>(rows: &[Row<'a>], source: &Source) -> Vec<Row<'a>> {
    let has_units = rows.split_first().is_some_and(|(row, rest)| are_units(*row, rest, source));
    rows[usize::from(has_units)..].into()
}

/// Each of so many columns has a name of its own. pandas leaves that of its index empty.
fn names_all(row: Row, width: usize) -> bool {
    let names: HashSet<_> = row.filled().map(column_name).collect();
    names.len() >= width - usize::from(width > 2 && row.cell(0).text.is_empty())
}

fn is_marked(row: Row) -> bool {
    let first = row.filled().next().unwrap_or_default();
    first.starts_with('#') || first.contains(": ") || first.ends_with([':', '：'])
}

/// How many of the first rows are a line of text, or a key with its value.
fn title_rows(rows: &[Row]) -> usize {
    let widths = rows.iter().filter(|row| !is_marked(**row)).map(|row| row.filled().count());
    let widest = widths.take(2 * TITLE_ROWS).max().unwrap_or(0);
    let is_title = |row: &&Row| match row.filled().count() {
        _ if widest < 2 => false,
        // pandas leaves the name of its index empty.
        1 => widest > 2 || !row.cell(0).text.is_empty(),
        filled => {
            let is_pair = filled == 2 && widest > 2 && !row.cell(1).text.is_empty();
            is_marked(**row)
                || is_pair && !row.cell(0).text.is_empty() && !is_value(row.cell(0).text)
        }
    };
    let title = rows.iter().take(TITLE_ROWS).take_while(is_title).count();
    match (title.checked_sub(1).map(|last| rows[last]), rows.get(title)) {
        // The last of them completes the names below it.
        (Some(last), Some(&next))
            if last.line + 1 == next.line
                && last.texts().skip(1).any(|text| !text.is_empty())
                && !is_marked(last)
                && !names_all(next, widest) =>
        {
            title - 1
        }
        _ => title,
    }
}

/// How many cells of `row` name their columns. `None` if one could be a value of its column.
fn names_in(row: Row, data: &[Row], source: &Source) -> Option<usize> {
    let signs = signs(row, data, source);
    let is_a_value = |(at, text): (usize, &str)| {
        matches!(signs[at], Sign::Value | Sign::Address)
            || !text.is_empty() && data.iter().filter(|it| it.cell(at).text == text).count() > 0
            || signs[at] == Sign::Name && is_excuse(text)
    };
    let is_clear = !row.texts().enumerate().any(is_a_value);
    is_clear.then(|| signs.iter().filter(|sign| **sign == Sign::Name).count())
}

fn is_excuse(text: &str) -> bool {
    let lower = unbracketed(text).to_lowercase();
    let first = lower.split(' ').next().unwrap_or_default();
    !lower.contains(char::is_alphanumeric) && lower != "%"
        || lower.starts_with(['<', '>', '≤', '≥', '~'])
        || EXCUSES
            .split_whitespace()
            .any(|excuse| excuse == first && (first.len() > 1 || lower != text.to_lowercase()))
}

/// Its names are shown before any look, so it has to be unlike the rows below it.
fn is_header(row: Row, title: &[Row], data: &[Row], source: &Source) -> bool {
    // Joined files repeat their header.
    let data = Vec::from_iter(data.iter().copied().filter(|it| !it.texts().eq(row.texts())));
    let above = title.last().filter(|last| last.filled().count() > 1 && last.line + 1 == row.line);
    let is_full = above.is_some_and(|it| it.filled().count() >= row.filled().count());
    // That row may be the header itself, with a column called `#` or a colon after its names.
    if is_full && row.width() > 2 && above.is_some_and(|it| !it.cell(0).text.starts_with("# ")) {
        return false;
    }
    // Right below two cells, a row with one word for a number may be the first of the data.
    let is_doubtful = is_full || above.is_some_and(|it| !is_marked(*it));
    could_be_header(row)
        && names_in(row, &data, source).is_some_and(|names| names > usize::from(is_doubtful))
}

/// pandas prints the name of its index on a line of its own, and never leaves a value blank.
fn names_an_index(upper: Row, lower: Row) -> bool {
    let name = lower.cell(0).text;
    upper.cell(0).text.is_empty() && lower.filled().eq([name]) && !is_value(name)
}

fn echoes(name: &str, text: &str) -> bool {
    let stem = name.split(['_', ' ', '.']).next().unwrap_or_default().to_lowercase();
    !stem.is_empty() && text.len() > name.len() && text.to_lowercase().contains(&stem)
}

fn is_second_row(upper: Row, lower: Row, data: &[Row], source: &Source) -> bool {
    let Some(names) = names_in(lower, data, source).filter(|_| !data.is_empty()) else {
        return false;
    };
    let (signs, width) = (signs(lower, data, source), upper.width().max(lower.width()));
    let may_be_a_value = |(at, text): (usize, &str)| {
        let above = upper.cell(at).text;
        !(text.is_empty()
            || signs[at] == Sign::Name
            || echoes(above, text)
            || above.is_empty() && names > 2)
    };
    if names_all(upper, width) {
        // It needs no second row, so that has to describe each column, with nothing that may be a value.
        let describes = |(at, text): (usize, &str)| {
            text.is_empty() || text.ends_with('?') || echoes(upper.cell(at).text, text)
        };
        let cells = || lower.texts().enumerate();
        names > 1
            && names_all(lower, width)
            && cells().all(describes)
            && !cells().any(may_be_a_value)
    } else {
        let is_named = |at| !(upper.cell(at).text.is_empty() && lower.cell(at).text.is_empty());
        names > 1 && (1..lower.filled().count()).all(is_named)
    }
}

/// A key with a number beside it may be a row of the table, unless something sets it apart.
fn may_be_data(row: Row, (title, header): (&[Row], Row), data: &[Row], source: &Source) -> bool {
    let is_apart = title.last().is_some_and(|last| last.line + 1 < header.line);
    let fits = |(at, text): (usize, &str)| {
        text.is_empty() || is_value(text) == are_values(&filled_at(at, data, source))
    };
    !is_apart
        && !is_marked(row)
        && row.filled().count() > 1
        && row.filled().any(is_value)
        && row.texts().enumerate().all(fits)
}

fn unbracketed(text: &str) -> &str {
    let inside = |(open, close)| text.strip_prefix(open)?.strip_suffix(close);
    [('(', ')'), ('[', ']'), ('（', '）')].into_iter().find_map(inside).unwrap_or(text).trim()
}

fn is_dash(text: &str) -> bool {
    unbracketed(text).chars().all(|c| "-–—=".contains(c))
}

fn is_unit(text: &str) -> bool {
    let (bare, lower) = (unbracketed(text), unbracketed(text).to_lowercase());
    let parts = lower.split(['/', '*', '·', ' ', '^', '-']);
    let mut parts =
        parts.map(|it| it.trim_end_matches(char::is_numeric)).filter(|it| !it.is_empty());
    let is_known = |part| UNITS.split_whitespace().any(|unit| unit == part);
    !is_value(text)
        && lower.contains(|c: char| !c.is_numeric())
        && (parts.all(is_known)
            || lower.contains("yy") && lower.contains("mm")
            || lower.starts_with("hh:")
            || bare.len() < text.len() && bare.len() <= 24 && !is_excuse(text))
}

/// It has nothing but units, with one above numbers, and none that a row below has too.
fn are_units(row: Row, data: &[Row], source: &Source) -> bool {
    let cells = || row.texts().enumerate().filter(|(_, text)| !text.is_empty());
    let is_sole = |(at, text): (usize, &str)| data.iter().all(|it| it.cell(at).text != text);
    row.filled().all(|text| (is_dash(text) || is_unit(text)) && !source.looks_null(text))
        && cells().any(|(at, text)| !is_dash(text) && are_values(&filled_at(at, data, source)))
        && cells().all(is_sole)
}
