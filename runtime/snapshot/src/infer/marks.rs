//! Whether a point or a comma marks a column's decimals. `1.250` is *open*: it reads either way, a
//! thousandfold apart. What makes thousands of it has to be more than a stray cell.

use super::evidence::{Evidence, Place};
use crate::source::Mark;

pub enum Unclear {
    /// The column stays text. The cause and, after a semicolon, the remedy.
    Doubt(&'static str),
    /// It is surely one of numbers, and this cell is open.
    Scale(Place),
}

const UNDECIDED: Unclear = Unclear::Doubt(
    "a comma or a point in it could mark decimals or thousands; set `decimal` to \".\" or \",\"",
);
pub const MIXED: Unclear = Unclear::Doubt(
    "some of its numbers have a decimal comma, and some a decimal point; correct the file, which `decimal` cannot do",
);
const LISTS: Unclear =
    Unclear::Doubt("a comma in it could mark decimals or part a list; `types` reads it as numbers");

/// What the columns of a table show of one decimal mark.
#[derive(Default)]
struct Shown {
    cells: u64,
    in_most_of_a_column: bool,
    /// Beside thousands separators, as in `1.234,5`.
    grouped: bool,
    /// The open cells that hold its character, in columns that decide nothing.
    open: u64,
}

#[derive(Default)]
pub struct Marks {
    delimiter: Option<char>,
    shown: [Shown; 2],
}

/// The only mark under which all of a column's numbers can be read.
fn only(seen: &Evidence) -> Option<Mark> {
    let fits = |mark| seen.numbers_under(mark).is_some();
    [Mark::Point, Mark::Comma].into_iter().find(|&mark| fits(mark) && !fits(mark.other()))
}

/// The mark that a column's own cells decide, and how many do.
fn decided(seen: &Evidence) -> Option<(Mark, u64)> {
    let mark = only(seen).filter(|_| seen.numbers.count == seen.filled())?;
    Some((mark, seen.marked(mark).count - seen.open().count))
}

/// Whether those cells are more than strays among the open ones.
fn is_convincing(seen: &Evidence, (mark, cells): (Mark, u64)) -> bool {
    let open = seen.open().count;
    // `0.950` is written just like `1.250`.
    let is_alike = seen.three_places[mark as usize] && seen.open_at[mark as usize].count == open;
    cells >= open || cells > 1 && cells * 20 >= open || is_alike
}

impl Marks {
    pub fn of<'e>(columns: impl Iterator<Item = &'e Evidence>, delimiter: Option<char>) -> Self {
        let mut marks = Self { delimiter, ..Self::default() };
        for seen in columns {
            let Some((mark, cells)) = decided(seen) else {
                for (shown, open) in marks.shown.iter_mut().zip(seen.open_at) {
                    shown.open += if seen.numbers.count == seen.filled() { open.count } else { 0 };
                }
                continue;
            };
            let grouped = seen.grouped[mark as usize];
            if seen.marked(mark).has_mark && (grouped || is_convincing(seen, (mark, cells))) {
                let shown = &mut marks.shown[mark as usize];
                shown.cells += cells;
                shown.in_most_of_a_column |= seen.marked(mark).count * 2 > seen.numbers.count;
                shown.grouped |= grouped;
            }
        }
        marks
    }

    /// The mark that goes with the delimiter.
    fn usual(&self) -> Mark {
        if self.delimiter == Some(';') { Mark::Comma } else { Mark::Point }
    }

    /// Between commas, a few cells like `"2,4"` are more often lists than numbers.
    fn is_firm(&self, mark: Mark) -> bool {
        let shown = &self.shown[mark as usize];
        shown.cells > 1 && (self.delimiter != Some(mark.character()) || shown.in_most_of_a_column)
    }

    /// For a column that has marks, and fits one of the two. `declared` is whether `types` makes it
    /// one of numbers.
    pub fn choose(&self, seen: &Evidence, declared: bool) -> Result<Mark, Unclear> {
        let own = only(seen).map(|mark| (mark, seen.marked(mark).count - seen.open().count));
        let convincing = own.is_some_and(|own| is_convincing(seen, own));
        let mut open = [Mark::Point, Mark::Comma].into_iter().zip(seen.open_at);
        let Some((decimal, place)) = open.find_map(|(mark, cells)| Some((mark, cells.first?)))
        else {
            return match own {
                Some((Mark::Comma, _)) => self.commas(seen, declared),
                _ => Ok(Mark::Point),
            };
        };
        let thousands = decimal.other();
        if seen.open_at[thousands as usize].count > 0 {
            return own.filter(|_| convincing).map(|(mark, _)| mark).ok_or(UNDECIDED);
        }
        // Numbers below a thousand stand among the open ones.
        let has_smaller = convincing || (2..=3).contains(&seen.unmarked.whole_digits);
        match (own, self.of_open_cells((decimal, place), has_smaller)) {
            (None, by_table) => by_table,
            (Some((mark, _)), Ok(by_table)) if mark == by_table => Ok(mark),
            (Some((mark, _)), _) if mark == decimal => {
                let unopposed = mark == Mark::Point && self.shown[thousands as usize].cells == 0;
                if convincing || unopposed { Ok(mark) } else { Err(MIXED) }
            }
            (Some((mark, _)), _) => {
                let grouped = seen.grouped[mark as usize];
                let is_shown =
                    grouped && convincing || (grouped || convincing) && mark == self.usual();
                let has_decimals = mark == Mark::Point || seen.marked(mark).has_mark;
                if is_shown && has_decimals && !self.is_firm(decimal) {
                    Ok(mark)
                } else {
                    Err(UNDECIDED)
                }
            }
        }
    }

    /// For open cells that hold the character of `decimal`.
    fn of_open_cells(
        &self,
        (decimal, place): (Mark, Place),
        has_smaller: bool,
    ) -> Result<Mark, Unclear> {
        let thousands = decimal.other();
        let against = &self.shown[thousands as usize];
        let fits_the_column = match self.delimiter {
            Some(',') => thousands == Mark::Point,
            // Cells like `2,4` may be lists, unless they fill a column between semicolons.
            _ if thousands == Mark::Comma => {
                has_smaller && self.usual() == thousands && against.in_most_of_a_column
            }
            _ => has_smaller,
        };
        let is_usual = decimal == self.usual();
        match (self.is_firm(decimal), self.is_firm(thousands)) {
            (true, false) => return Ok(decimal),
            (true, true) if is_usual && self.delimiter.is_some_and(|at| ",;".contains(at)) => {
                return Ok(decimal);
            }
            (false, true) if against.grouped || fits_the_column => return Ok(thousands),
            (false, false) if against.grouped && !is_usual => return Ok(thousands),
            // With `1.250` in one column and `1,250` in another, either could be the thousands.
            (false, false) if against.open > 1 && self.delimiter != Some(',') => {}
            (false, false)
                if is_usual && (against.cells == 0 || !has_smaller && !against.grouped) =>
            {
                return Ok(decimal);
            }
            _ => {}
        }
        Err(if decimal == Mark::Comma && !is_usual { UNDECIDED } else { Unclear::Scale(place) })
    }

    /// For a column that only the comma fits, with no open cell.
    fn commas(&self, seen: &Evidence, declared: bool) -> Result<Mark, Unclear> {
        let (marked, semicolons) = (seen.marked(Mark::Comma), self.usual() == Mark::Comma);
        let (points, commas) = (self.is_firm(Mark::Point), self.is_firm(Mark::Comma));
        // Dots alone may be those of a version or an address.
        if !marked.has_mark {
            return if commas && !points { Ok(Mark::Comma) } else { Err(UNDECIDED) };
        }
        let is_dressed = marked.grouped || marked.currency.is_some() || marked.percents > 0;
        let fits_the_table = match points {
            true => commas && semicolons,
            false => commas || semicolons || marked.count == seen.numbers.count,
        };
        if declared || is_dressed || fits_the_table { Ok(Mark::Comma) } else { Err(LISTS) }
    }
}

/// Under the first rules, any other column decided.
pub struct FirstMarks {
    shown: Option<Mark>,
    semicolons: bool,
}

impl FirstMarks {
    pub fn of<'e>(columns: impl Iterator<Item = &'e Evidence>, semicolons: bool) -> Self {
        let mut shown = columns.filter_map(|seen| {
            decided(seen).map(|(mark, _)| mark).filter(|&mark| seen.marked(mark).has_mark)
        });
        let first = shown.next();
        Self { shown: first.filter(|&first| shown.all(|mark| mark == first)), semicolons }
    }

    pub fn choose(&self, seen: &Evidence) -> Result<Mark, Unclear> {
        let (point, comma) = (seen.marked(Mark::Point), seen.marked(Mark::Comma));
        match (only(seen), self.shown) {
            (Some(Mark::Comma), shown) if !comma.has_mark && shown != Some(Mark::Comma) => {
                Err(UNDECIDED)
            }
            (Some(mark), _) | (None, Some(mark)) => Ok(mark),
            _ if !point.grouped => Ok(Mark::Point),
            _ if !comma.grouped && self.semicolons => Ok(Mark::Comma),
            _ => Err(UNDECIDED),
        }
    }
}
