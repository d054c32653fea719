//! What of a run's end may be committed. A guest cannot be trusted to say, so the host looks: text,
//! the cells of one row, and names that are taken from cells all stay in the store.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use dda_core::{ChunkSource, Hashed, Result, Source};
use dda_record::event::{End, Start};
use dda_record::figures;
use dda_record::figures::Figures;
use dda_snapshot::{Manifest, Shown, Table, Type, words};
use dda_verify::job::Finished;
use serde_json::Value;

/// What the SDKs put in names of their own accord.
const OF_THE_SDKS: &str = "figures json result csv svg ci low high p value cells txt png intercept std error n r squared adjusted within pseudo log likelihood aic robust clustered t";
/// Names that begin so say that they are no cells, which spares a search of the data.
const STATISTICS: [&str; 9] = ["avg", "count", "mean", "median", "n", "sd", "std", "sum", "total"];
/// A shorter number in a name is a count or a rank, whatever address has it too.
const LEAST_DIGITS: usize = 4;

type Words = BTreeSet<String>;

/// For each source, the places of some of its columns.
type Columns<'a> = BTreeMap<&'a str, Vec<usize>>;

/// Looks at the ends of one variant's runs.
pub struct Screen<'a> {
    tables: BTreeMap<&'a str, &'a Table>,
    chunks: &'a dyn ChunkSource,
    /// Of the code and of the names of columns, which are committed anyway.
    known: Words,
    /// The cells of a grid ask the same.
    searched: Mutex<BTreeMap<(Words, Columns<'a>), Words>>,
}

impl<'a> Screen<'a> {
    /// For runs of `source` on `manifest`.
    pub fn new(manifest: &'a Manifest, source: &Source, chunks: &'a dyn ChunkSource) -> Self {
        let tables = manifest.sources.iter();
        let tables: BTreeMap<_, _> = tables
            .filter_map(|(alias, source)| Some((alias.as_str(), source.table.as_ref()?)))
            .collect();
        let code = source.files.values().filter_map(|file| str::from_utf8(file.bytes()).ok());
        let columns = tables.values().flat_map(|table| &table.schema.columns);
        let texts = code.chain(columns.map(|column| column.name.as_str())).chain([OF_THE_SDKS]);
        Self { known: texts.flat_map(words).collect(), tables, chunks, searched: Mutex::default() }
    }

    /// Takes out of the run's end what the data gave it, and returns the figures to commit.
    pub fn withhold(&self, start: &Start, finished: &mut Finished) -> Option<Hashed> {
        let all =
            if finished.end.gives_a_row() { Figures::new() } else { finished.parsed_figures() };
        let columns = self.within_reach(start, &finished.end);
        let names = all.keys().chain(finished.outputs.keys());
        let mut new: Words = names.flat_map(|name| words(name)).collect();
        let given: Words = words(&serde_json::json!(start.params).to_string()).collect();
        new.retain(|word| {
            let is_count = word.len() < LEAST_DIGITS && word.bytes().all(|it| it.is_ascii_digit());
            !is_count && !self.known.contains(word) && !given.contains(word)
        });
        // The run has to be recorded, so what cannot be looked up is withheld.
        let of_cells = self.of_cells(new.clone(), &columns).unwrap_or(new);
        let is_of_cells = |name: &str| words(name).any(|word| of_cells.contains(&word));
        finished.withhold_names(is_of_cells);
        self.strike_glimpses(finished, &columns);

        let file = finished.figures()?.clone();
        let of_rows = self.of_rows(&all, &columns);
        let committed = figures::with_only(
            &all,
            |name| !is_of_cells(name),
            |name| !all[name].is_string() && of_rows.as_ref().is_ok_and(|it| !it.contains(name)),
        );
        if committed == all && !finished.end.gives_a_row() {
            return Some(file);
        }
        let committed =
            Hashed::new(serde_json::to_vec(&committed).expect("figures have text keys"));
        finished.end.figures = Some(committed.digest());
        Some(committed)
    }

    /// Of what a notebook showed, only the summaries enter a report unasked.
    fn strike_glimpses(&self, finished: &mut Finished, columns: &Columns) {
        let Some(summaries) = &mut finished.end.summaries else { return };
        let names: Vec<_> =
            summaries.iter().filter(|it| it.starts_with("cells/")).cloned().collect();
        let shown = names.iter().map(|name| {
            let bytes = finished.outputs[name].bytes();
            let text = if name.ends_with(".png") { words_of_a_picture(bytes) } else { bytes };
            Shown::new(&String::from_utf8_lossy(text), name.ends_with(".csv"), &self.known)
        });
        let shown: Vec<_> = shown.collect();
        for (table, places) in
            self.tables.values().zip(columns.values()).filter(|_| !shown.is_empty())
        {
            let found = table.find_glimpses(&shown, places, self.chunks);
            for place in found.unwrap_or_else(|_| (0..names.len()).collect()) {
                summaries.remove(&names[place]);
            }
        }
    }

    /// A raw file or an earlier step may have brought any column.
    fn within_reach(&self, start: &Start, end: &End) -> Columns<'a> {
        let has_read = |start: String| {
            end.read.range(start.clone()..).next().is_some_and(|file| file.starts_with(&start))
        };
        let reached = self.tables.iter().map(|(alias, table)| {
            let all = !start.needs.is_empty() || has_read(format!("/data/{alias}/"));
            let columns = 0..table.chunks.len();
            (
                *alias,
                columns.filter(|at| all || has_read(format!("/tables/{alias}/{at}."))).collect(),
            )
        });
        reached.collect()
    }

    /// Those of `sought` that cells of text hold, and that are in no label of a group.
    fn of_cells(&self, sought: Words, columns: &Columns<'a>) -> Result<Words> {
        if sought.is_empty() {
            return Ok(sought);
        }
        let mut searched = self.searched.lock().unwrap_or_else(PoisonError::into_inner);
        let question = (sought, columns.clone());
        if let Some(found) = searched.get(&question) {
            return Ok(found.clone());
        }
        let (mut in_cells, mut in_labels) = (Words::new(), Words::new());
        for (table, places) in self.tables.values().zip(columns.values()) {
            for &at in places.iter().filter(|at| table.schema.columns[**at].kind == Type::Text) {
                let found = table.find_words(at, &question.0, self.chunks)?;
                in_cells.extend(found.in_cells);
                in_labels.extend(found.in_labels);
            }
        }
        Ok(searched.entry(question).or_insert(&in_cells - &in_labels).clone())
    }

    /// The figures that are named after two or more columns, as `age` and `pay` or `top_age` and
    /// `top_pay` are, and that one row has.
    fn of_rows<'f>(&self, all: &'f Figures, columns: &Columns) -> Result<BTreeSet<&'f str>> {
        let mut of_rows = BTreeSet::new();
        for (table, places) in self.tables.values().zip(columns.values()) {
            // A date is text in a figure, and so is withheld whatever it is.
            let comparable = places.iter().map(|at| (&table.schema.columns[*at], *at));
            let by_name: BTreeMap<Vec<_>, _> = comparable
                .filter(|(column, _)| !matches!(column.kind, Type::Date | Type::Timestamp { .. }))
                .map(|(column, at)| (words(&column.name).collect(), at))
                .collect();
            let mut by_prefix = BTreeMap::<_, (Vec<&str>, Vec<(usize, &Value)>)>::new();
            for (name, value) in all.iter().filter(|(_, value)| !value.is_null()) {
                let words: Vec<_> = words(name).collect();
                let mut cuts = (0..words.len()).map(|cut| words.split_at(cut));
                let found = cuts.find_map(|(prefix, rest)| Some((prefix, *by_name.get(rest)?)));
                if let Some((prefix, column)) = found
                    && !prefix.iter().any(|word| STATISTICS.contains(&word.as_str()))
                {
                    let (names, cells) = by_prefix.entry(prefix.to_vec()).or_default();
                    names.push(name);
                    cells.push((column, value));
                }
            }
            let (names, sought): (Vec<_>, Vec<_>) =
                by_prefix.into_values().filter(|(names, _)| names.len() > 1).unzip();
            let found = table.find_rows(&sought, self.chunks)?;
            of_rows.extend(found.into_iter().flat_map(|place| &names[place]));
        }
        Ok(of_rows)
    }
}

/// The Python engine writes a chart's labels into the PNG, ahead of its pixels.
fn words_of_a_picture(png: &[u8]) -> &[u8] {
    let Some(at) = png.windows(4).position(|kind| kind == b"iTXt") else { return &[] };
    let length = png[..at].last_chunk().map_or(0, |length| u32::from_be_bytes(*length));
    png[at + 4..].get(..length as usize).unwrap_or_default()
}
