//! Whether something that a run printed gives a glimpse of a table's rows.
//!
//! Printed numbers are rounded, and a summary's can equal a cell by chance. So a match counts only
//! where chance would seldom give it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use dda_core::{ChunkSource, Result};

use crate::lookup::{Cell, LEAST_ROWS_OF_A_LABEL, MOST_LABELS, cells};
use crate::names::is_address;
use crate::{Table, Type, words};

/// A long cell is printed cut short, so it is known by its first words.
const FIRST_WORDS: usize = 3;
/// A line is a row if chance would give that in fewer than one of this many tables.
const ODDS: f64 = 100.0;
/// These are cells, and summaries all the same.
const ORDER_STATISTICS: [&str; 7] = ["min", "max", "median", "mode", "25%", "50%", "75%"];

/// A number without its sign, which dashes make doubtful.
#[derive(Clone, Copy)]
struct Number {
    value: f64,
    /// Half of its last place.
    slack: f64,
    digits: usize,
}

/// A column's numbers in one group of rows, in order, each with its row.
type Sorted = Vec<(f64, usize)>;

impl Number {
    fn among(self, column: &Sorted, widened: f64) -> Range<usize> {
        let slack = self.slack * widened + self.value * 1e-14;
        column.partition_point(|it| it.0 < self.value - slack)
            ..column.partition_point(|it| it.0 <= self.value + slack)
    }
}

/// Text that a run showed.
pub struct Shown {
    phrases: HashSet<String>,
    lines: Vec<Vec<Number>>,
    has_order_statistics: bool,
}

impl Shown {
    /// Words that are `known` stand in the code or name columns, and give nothing away.
    pub fn new(text: &str, is_csv: bool, known: &BTreeSet<String>) -> Self {
        let all: Vec<_> = words(text).collect();
        let phrases = (1..=FIRST_WORDS).flat_map(|length| all.windows(length));
        let phrases = phrases.filter(|phrase| {
            phrase.iter().any(|word| !known.contains(word))
                && phrase.iter().any(|word| word.contains(char::is_alphabetic))
        });
        let is_statistic = |word: &str| ORDER_STATISTICS.contains(&word);
        let fields = |line| str::split(line, [' ', ',', ':', '=', '\t']);
        let lines = text.lines().filter(|line| !fields(line).take(1).any(is_statistic));
        let mut lines: Vec<_> = lines.map(|line| numbers(line, is_csv)).collect();
        lines.retain(|line| !line.is_empty());
        Self {
            phrases: phrases.map(|phrase| phrase.join(" ")).filter(|it| it.len() > 2).collect(),
            has_order_statistics: text.lines().flat_map(fields).any(is_statistic),
            lines,
        }
    }

    /// Whether the numbers of a line, or all of a short text, are those of one row.
    fn has_a_row(&self, columns: &[Sorted], group: usize, rows: u64) -> bool {
        let all = self.lines.concat();
        let whole = (all.len() <= columns.len() + 2).then_some(&all);
        let enough = (rows as f64 * ODDS).ln();
        self.lines.iter().chain(whole).any(|line| {
            let mut matches = Vec::new();
            for (place, number) in line.iter().enumerate() {
                for (at, column) in columns.iter().enumerate() {
                    let found = &column[number.among(column, 1.0)];
                    let surprise = (group as f64 / found.len() as f64).ln();
                    matches.extend((!found.is_empty()).then_some((([place, at], surprise), found)));
                }
            }
            if weigh(matches.iter().map(|it| it.0)) < enough {
                return false;
            }
            let mut by_row = HashMap::<_, Vec<_>>::new();
            for (one, found) in matches {
                found.iter().for_each(|(_, row)| by_row.entry(row).or_default().push(one));
            }
            by_row.into_values().any(|matches| weigh(matches.into_iter()) >= enough)
        })
    }

    fn precise(&self) -> impl Iterator<Item = &Number> {
        self.lines.iter().flatten().filter(|it| it.digits >= 4 && !self.has_order_statistics)
    }
}

/// How unlikely these matches are together. Each number counts once, and so does each column.
fn weigh(matches: impl Iterator<Item = ([usize; 2], f64)>) -> f64 {
    let mut best = [Vec::<f64>::new(), Vec::new()];
    for (places, surprise) in matches {
        for (best, place) in best.iter_mut().zip(places) {
            best.resize(best.len().max(place + 1), 0.0);
            best[place] = best[place].max(surprise);
        }
    }
    let [of_numbers, of_columns] = best.map(|best| best.iter().sum::<f64>());
    of_numbers.min(of_columns)
}

fn numbers(line: &str, is_csv: bool) -> Vec<Number> {
    let is_part = |c: char| c.is_alphanumeric() || "._-+".contains(c) || (c == ',' && !is_csv);
    let fields = line.split(|c| !is_part(c)).flat_map(|field| {
        let field = field.trim_end_matches([',', '.']);
        let mut groups = field.split('.').next().unwrap_or_default().split(',').skip(1);
        match groups.all(|group| group.len() == 3) && field.matches('.').count() < 2 {
            true => vec![field.replace(',', "")],
            false => field.split(',').map(String::from).collect(),
        }
    });
    let number = |field: String| {
        let value = field.parse::<f64>().ok().filter(|value| value.is_finite())?.abs();
        let (digits, power) = field.split_once(['e', 'E']).unwrap_or((&field, "0"));
        let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len()) as f64;
        let slack = 10_f64.powf(power.parse::<f64>().ok()? - places) / 2.0;
        let digits = digits.replace(['.', '-', '+'], "").trim_matches('0').len();
        Some(Number { value, slack, digits })
    };
    fields.filter_map(number).collect()
}

impl Table {
    /// The places of those of `shown` that have a row, several cells of one column of numbers, or a
    /// cell of text that is no label of a group. Only the columns at `places` are searched.
    pub fn find_glimpses(
        &self,
        shown: &[Shown],
        places: &[usize],
        chunks: &dyn ChunkSource,
    ) -> Result<BTreeSet<usize>> {
        let of_kind = |wanted: fn(Type) -> bool| {
            places.iter().copied().filter(move |at| wanted(self.schema.columns[*at].kind))
        };
        let mut found = BTreeSet::new();
        for column in of_kind(|kind| kind == Type::Text) {
            found.extend(self.find_texts(shown, column, chunks)?);
        }
        let is_number = |kind| matches!(kind, Type::Integer | Type::Float | Type::Decimal { .. });
        let mut rare = HashMap::<(usize, usize), BTreeSet<usize>>::new();
        for (group, &rows) in self.groups.iter().enumerate() {
            let columns = of_kind(is_number).map(|column| self.sorted(column, group, chunks));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            for (place, one) in shown.iter().enumerate() {
                if !found.contains(&place)
                    && one.has_a_row(&columns, rows as usize, self.schema.rows)
                {
                    found.insert(place);
                }
                for (at, column) in columns.iter().enumerate() {
                    // Few values lie anywhere near it, so chance would seldom have hit one.
                    let near =
                        |it: &Number| it.among(column, ODDS * self.groups.len() as f64).len();
                    let hits = one.precise().enumerate().filter(|(_, it)| {
                        !it.among(column, 1.0).is_empty()
                            && near(it) < LEAST_ROWS_OF_A_LABEL as usize
                    });
                    rare.entry((place, at)).or_default().extend(hits.map(|(number, _)| number));
                }
            }
        }
        let is_a_column =
            |place: usize, hits| hits > 1 && hits * 5 >= shown[place].precise().count();
        found.extend(rare.iter().filter(|(at, it)| is_a_column(at.0, it.len())).map(|it| it.0.0));
        Ok(found)
    }

    fn sorted(&self, column: usize, group: usize, chunks: &dyn ChunkSource) -> Result<Sorted> {
        let chunk = chunks.share(self.chunks[column][group].digest)?;
        let cells = cells(chunk.bytes(), self.schema.columns[column].kind)?.into_iter().enumerate();
        let numbers = cells.filter_map(|(row, cell)| match cell? {
            Cell::Number(bits) => Some((f64::from_bits(bits).abs(), row)),
            Cell::Text(_) => None,
        });
        let mut numbers: Sorted = numbers.filter(|(number, _)| number.is_finite()).collect();
        numbers.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
        Ok(numbers)
    }

    fn find_texts(
        &self,
        shown: &[Shown],
        column: usize,
        chunks: &dyn ChunkSource,
    ) -> Result<Vec<usize>> {
        let (mut labels, mut hits) = (HashSet::<String>::new(), HashMap::<String, u64>::new());
        for chunk in &self.chunks[column] {
            let (chunk, mut counts) = (chunks.share(chunk.digest)?, HashMap::<&str, u64>::new());
            for cell in cells(chunk.bytes(), Type::Text)? {
                if let Some(Cell::Text(text)) = cell {
                    *counts.entry(text).or_default() += 1;
                }
            }
            for (text, count) in counts {
                labels.extend((labels.len() <= MOST_LABELS).then(|| text.into()));
                let phrase = words(text).take(FIRST_WORDS).collect::<Vec<_>>().join(" ");
                if shown.iter().any(|one| one.phrases.contains(&phrase)) {
                    *hits.entry(phrase).or_default() += if is_address(text) { 0 } else { count };
                }
            }
        }
        hits.retain(|_, rows| labels.len() > MOST_LABELS || *rows < LEAST_ROWS_OF_A_LABEL);
        let has_one = |one: &Shown| hits.keys().any(|phrase| one.phrases.contains(phrase));
        Ok((0..shown.len()).filter(|place| has_one(&shown[*place])).collect())
    }
}
