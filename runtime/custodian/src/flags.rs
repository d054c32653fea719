//! What in an output deserves a closer look before it leaves. These are aids: code can hide a row from all of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use dda_core::text::count;
use dda_core::{Digest, Result};
use dda_evidence::Objects;
use dda_record::custody::Made;
use dda_snapshot::{Manifest, Shown, Table, words};
use serde::Serialize;
use serde_json::Value;

use crate::book::Job;
use crate::release::Output;
use crate::settings::Thresholds;

const COUNTS: [&str; 9] =
    ["n", "count", "counts", "rows", "freq", "frequency", "size", "number", "nobs"];
/// Of each kind, for one output.
const MAX_FLAGS: usize = 5;
/// The search for the cell behind a number holds its columns in memory.
const MAX_VALUES: u64 = 50_000_000;
const MAX_GROUPS: usize = 1000;
const MAX_GROUPINGS: usize = 100;
/// Of the start of an output, in which rows are looked for.
const MAX_SEARCHED: usize = 64 << 10;
const PRINTED: &str = "a printed number";
const LARGE: &str = "size of the data";
const ROWS: &str = "rows of the data";

/// A reason to look closer.
#[derive(Clone, Debug, Serialize)]
pub struct Flag {
    /// Such as `small count`.
    pub kind: &'static str,
    /// The one that it is about.
    pub output: Option<String>,
    /// What was seen.
    pub text: String,
}

impl Flag {
    /// The output, if it seems to hold rows.
    pub fn to_keep_back(&self) -> Option<&String> {
        self.output.as_ref().filter(|_| matches!(self.kind, LARGE | ROWS))
    }
}

/// A number in an output, under the name of its figure or its column.
struct Number {
    name: String,
    value: f64,
}

/// The sum or the mean of a group of rows that is small, or that two of them dominate.
struct Cell {
    value: f64,
    kind: &'static str,
    what: String,
}

/// The cells, and each numeric column with its name. All are sorted by value.
type Risky = (Vec<Cell>, Vec<(String, Vec<f64>)>);

pub struct Flagger<'a> {
    thresholds: &'a Thresholds,
    store: Objects,
    /// The counts that have left, or that are on this page: by name and value, the first run with it.
    counts: BTreeMap<(String, i64), String>,
    /// By the snapshot, the source and the columns that were read.
    cells: HashMap<(Digest, String, Vec<usize>), Risky>,
}

fn numbers_in(Output { name, bytes }: &Output) -> Vec<Number> {
    fn walk(name: &str, value: &Value, found: &mut Vec<Number>) {
        match value {
            Value::Object(all) => all.iter().for_each(|(name, it)| walk(name, it, found)),
            Value::Array(all) => all.iter().for_each(|it| walk(name, it, found)),
            _ => found.extend(value.as_f64().map(|value| Number { name: name.into(), value })),
        }
    }
    let mut found = Vec::new();
    if name.ends_with(".json") && !name.ends_with(".types.json") {
        walk(name, &serde_json::from_slice(bytes).unwrap_or_default(), &mut found);
    } else if name.ends_with(".csv") {
        let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(&bytes[..]);
        let head = reader.headers().cloned().unwrap_or_default();
        for row in reader.records().flatten() {
            // The first column says what a row is about, unless another does.
            let is_named =
                row.iter().skip(1).any(|it| !it.is_empty() && it.trim().parse::<f64>().is_err());
            let cells = head
                .iter()
                .zip(&row)
                .enumerate()
                .filter(|(at, it)| *at > 0 || head.len() == 1 || is_named || is_a_count(it.0));
            found.extend(cells.filter_map(|(_, (name, it))| {
                Some(Number { name: name.into(), value: it.trim().parse().ok()? })
            }));
        }
    } else if name == "stdout" || name.ends_with(".txt") {
        for line in String::from_utf8_lossy(bytes).lines() {
            let words = Vec::from_iter(
                line.split(|it: char| it.is_whitespace() || ",:=|()[]{}".contains(it))
                    .filter(|it| !it.is_empty()),
            );
            let values =
                words.iter().skip(usize::from(words.len() > 1)).filter_map(|it| it.parse().ok());
            found.extend(values.map(|value| Number { name: PRINTED.into(), value }));
        }
    }
    found
}

fn is_a_count(name: &str) -> bool {
    words(name).any(|word| COUNTS.contains(&word.as_str()))
}

impl Number {
    /// How far rounding may have moved it. A number with few digits is near many a cell by chance.
    fn slack(&self) -> f64 {
        let text = self.value.abs().to_string();
        let decimals = text.split_once('.').map_or(0, |it| it.1.len() as i32);
        let digits = text.trim_start_matches(['0', '.']).bytes().filter(u8::is_ascii_digit).count();
        (self.value.abs() * 1e-9).max(if digits >= 4 && decimals > 0 {
            0.5 / 10f64.powi(decimals)
        } else {
            0.0
        })
    }

    /// Every count goes by one name, as two may be called differently.
    fn as_count(&self) -> Option<(String, i64)> {
        let name = if is_a_count(&self.name) { String::new() } else { self.name.clone() };
        (self.value >= 1.0 && self.value.fract() == 0.0).then_some((name, self.value as i64))
    }
}

impl<'a> Flagger<'a> {
    pub fn new(thresholds: &'a Thresholds, store: Objects) -> Self {
        Self { thresholds, store, counts: BTreeMap::new(), cells: HashMap::new() }
    }

    pub fn remember(&mut self, job: &Job, outputs: &[Output]) {
        for count in outputs.iter().flat_map(numbers_in).filter_map(|it| it.as_count()) {
            self.counts.entry(count).or_insert_with(|| format!("run {}", job.id));
        }
    }

    pub fn flags(
        &mut self,
        job: &Job,
        (made, manifest): (&Made, &Manifest),
        outputs: &[Output],
    ) -> Result<Vec<Flag>> {
        let (limits, mut flags, mut searched) = (self.thresholds, Vec::new(), Vec::new());
        let mut with_rows = BTreeMap::new();
        for (alias, table) in
            manifest.sources.iter().filter_map(|(alias, it)| Some((alias, it.table.as_ref()?)))
        {
            self.counts
                .entry((String::new(), table.schema.rows as i64))
                .or_insert_with(|| format!("the rows of {alias}"));
            let has_read =
                |start: String| made.end.read.iter().any(|file| file.starts_with(&start));
            let all = !made.start.needs.is_empty() || has_read(format!("/data/{alias}/"));
            let columns = (0..table.chunks.len())
                .filter(|at| all || has_read(format!("/tables/{alias}/{at}.")));
            let key = (made.start.snapshot, alias.clone(), Vec::from_iter(columns));
            if table.schema.rows.saturating_mul(key.2.len() as u64) > MAX_VALUES {
                let text = format!(
                    "it read too much of {alias} for dda to look for small or dominated cells"
                );
                flags.push(Flag { kind: "not searched", output: None, text });
            } else {
                if !self.cells.contains_key(&key) {
                    self.cells.insert(key.clone(), self.risky_cells(table, &key.2)?);
                }
                let known = table.schema.columns.iter().flat_map(|it| words(&it.name)).collect();
                let shown = outputs.iter().map(|it| {
                    let start =
                        String::from_utf8_lossy(&it.bytes[..it.bytes.len().min(MAX_SEARCHED)]);
                    Shown::new(&start, it.name.ends_with(".csv"), &known)
                });
                let found = table.find_glimpses(&Vec::from_iter(shown), &key.2, &self.store)?;
                with_rows.extend(found.into_iter().map(|place| (&outputs[place].name, alias)));
                searched.push(key);
            }
        }
        let named = outputs.iter().flat_map(numbers_in).filter(|it| it.name != PRINTED);
        let named = BTreeSet::from_iter(named.map(|it| it.value.to_bits()));
        for output in outputs {
            let (numbers, mut found) = (numbers_in(output), BTreeMap::<_, BTreeSet<String>>::new());
            let mut flag = |kind, text| found.entry(kind).or_default().insert(text);
            if let Some(alias) = with_rows.get(&output.name) {
                flag(ROWS, format!("it has cells of {alias}"));
            }
            let lines = output.bytes.iter().filter(|it| **it == b'\n').count();
            for (alias, source) in &manifest.sources {
                let rows = source.table.as_ref().map_or(f64::INFINITY, |it| it.schema.rows as f64);
                let is_long = lines.max(numbers.len()) as f64 >= rows * limits.share_of_the_data;
                if is_long
                    || output.bytes.len() as f64 >= source.size() as f64 * limits.share_of_the_data
                {
                    flag(
                        LARGE,
                        format!(
                            "its {lines} lines and {} bytes could hold much of {alias}",
                            output.bytes.len()
                        ),
                    );
                }
            }
            let is_new = |it: &&Number| it.name != PRINTED || !named.contains(&it.value.to_bits());
            for number @ Number { name, value } in numbers.iter().filter(is_new) {
                if let Some((key, count)) = number.as_count() {
                    let near = limits.close_count.ceil() as i64 - 1;
                    let (least, most) = (count - near.max(0), count.saturating_add(near.max(0)));
                    // Whatever its name, it may be a count.
                    let others = [key, String::new()]
                        .into_iter()
                        .flat_map(|key| self.counts.range((key.clone(), least)..=(key, most)));
                    if *value < limits.small_count {
                        flag("small count", format!("{name} is {count}"));
                    } else if let Some(((_, other), whose)) =
                        others.filter(|it| it.0.1 != count).min_by_key(|it| it.0.1.abs_diff(count))
                    {
                        flag(
                            "close count",
                            format!(
                                "{name} is {count}, which is {} from the {other} of {whose}",
                                count.abs_diff(*other)
                            ),
                        );
                    }
                }
                // A small whole number is the sum of many a cell by chance.
                let slack = number.slack();
                for (cells, measures) in searched
                    .iter()
                    .map(|key| &self.cells[key])
                    .filter(|_| value.fract() != 0.0 || value.abs() >= 100.0)
                {
                    let near = cells.get(cells.partition_point(|it| it.value < value - slack));
                    if let Some(Cell { kind, what, .. }) =
                        near.filter(|it| it.value <= value + slack)
                    {
                        flag(kind, format!("{name} is {value}, {what}"));
                    }
                    for (column, all) in measures {
                        let rows = all.partition_point(|it| it <= value)
                            - all.partition_point(|it| it < value);
                        if rows > 0 && (rows as f64) < limits.small_count {
                            flag(
                                "small cell",
                                format!(
                                    "{name} is {value}, the {column} of {}",
                                    count(rows, "row")
                                ),
                            );
                        }
                    }
                }
            }
            for (kind, texts) in found {
                let more = texts
                    .len()
                    .checked_sub(MAX_FLAGS)
                    .filter(|it| *it > 0)
                    .map(|it| format!("and {it} more"));
                let texts = texts.into_iter().take(MAX_FLAGS).chain(more);
                flags.extend(texts.map(|text| Flag {
                    kind,
                    output: Some(output.name.clone()),
                    text,
                }));
            }
        }
        self.remember(job, outputs);
        Ok(flags)
    }

    /// Of each number among `columns`: over all rows, by each category among them, and by each two.
    fn risky_cells(&self, table: &Table, columns: &[usize]) -> Result<Risky> {
        let name = |at: &usize| &table.schema.columns[*at].name;
        let (mut categories, mut measures) = (Vec::new(), Vec::new());
        for at in columns {
            let groups = table.groups_by(*at, &self.store)?;
            let kinds = groups.iter().max().map_or(0, |last| last + 1);
            categories.extend(
                (kinds <= MAX_GROUPS && kinds * 2 <= groups.len()).then(|| (name(at), groups)),
            );
            measures.extend(table.numbers(*at, &self.store)?.map(|numbers| (name(at), numbers)));
        }
        let places = 0..categories.len();
        let pairs = places.clone().flat_map(|one| (0..one).map(move |other| vec![other, one]));
        let groupings = [vec![]].into_iter().chain(places.map(|at| vec![at])).chain(pairs);
        let mut cells = Vec::new();
        for by in groupings.take(MAX_GROUPINGS) {
            let group_of =
                |row: usize| by.iter().fold(0, |key, at| key * MAX_GROUPS + categories[*at].1[row]);
            let names = Vec::from_iter(by.iter().map(|at| categories[*at].0.as_str()));
            let place = if by.is_empty() {
                String::new()
            } else {
                format!(" in a group by {}", names.join(" and "))
            };
            for (measure, numbers) in measures.iter().filter(|it| !names.contains(&it.0.as_str())) {
                // The rows, their sum, the sum of their sizes, and the two largest of those.
                let mut groups = HashMap::<usize, [f64; 5]>::new();
                for (row, number) in numbers.iter().enumerate().filter(|it| !it.1.is_nan()) {
                    let ([rows, sum, sizes, first, second], size) =
                        (groups.entry(group_of(row)).or_default(), number.abs());
                    (*rows, *sum, *sizes) = (*rows + 1.0, *sum + number, *sizes + size);
                    (*first, *second) = (first.max(size), second.max(first.min(size)));
                }
                for [rows, sum, sizes, first, second] in groups.into_values() {
                    let share = (first + second) / sizes;
                    let (kind, why) = match rows < self.thresholds.small_count {
                        true => {
                            ("small cell", format!("which has only {}", count(rows as u64, "row")))
                        }
                        false if share >= self.thresholds.dominance => (
                            "dominated cell",
                            format!("of which two rows make {:.0}%", 100.0 * share),
                        ),
                        false => continue,
                    };
                    let both = [("sum", sum), ("mean", sum / rows)];
                    cells.extend(both.map(|(of, value)| Cell {
                        value,
                        kind,
                        what: format!("the {of} of {measure}{place}, {why}"),
                    }));
                }
            }
        }
        cells.sort_by(|one, other| {
            one.value.total_cmp(&other.value).then_with(|| one.what.len().cmp(&other.what.len()))
        });
        let sorted = measures.into_iter().map(|(name, mut all)| {
            all.retain(|it| !it.is_nan());
            all.sort_by(f64::total_cmp);
            (name.clone(), all)
        });
        Ok((cells, sorted.collect()))
    }
}
