//! A source as it would be had chance assigned one column otherwise. SPEC.md has the rules, since
//! recorded tests replay by them.

mod fields;
mod units;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dda_core::{ChunkSink, ChunkSource, Content, Digest, Error, Hashed, Result};

use crate::encode::encode;
use crate::manifest::file_name;
use crate::values::Values;
use crate::{Input, Schema, SourceManifest, Table, column_name, store, synthetic};
use fields::Fields;
use units::Units;

/// Each core holds a shuffled copy of the column, and of the files where those are read.
const MAX_ROWS: u64 = 50_000_000;
const MAX_FILE_MB: u64 = 512;

type Mounts = BTreeMap<String, Content>;

/// How a column was assigned at random, by the names of columns.
#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    /// What was assigned.
    pub column: &'a str,
    /// It was assigned apart in each combination of these.
    pub within: &'a [String],
    /// Rows that agree in these were assigned together.
    pub by: &'a [String],
}

impl Assignment<'_> {
    /// Fails unless the table has each of its columns.
    pub fn require_in(&self, schema: &Schema) -> Result<()> {
        let others = self.within.iter().chain(self.by).map(String::as_str);
        others.chain([self.column]).try_for_each(|name| place(schema, name).map(drop))
    }
}

fn place(schema: &Schema, name: &str) -> Result<usize> {
    let wanted = column_name(name);
    schema.columns.iter().position(|column| column.name == wanted).ok_or_else(|| {
        Error::input(
            format!("`shuffle` names `{name}`, which is no column of its source"),
            "correct the spec; `dda meta` lists the columns",
        )
    })
}

/// Makes the shuffles of one source.
pub struct Shuffler<'a> {
    alias: &'a str,
    source: &'a SourceManifest,
    table: &'a Table,
    /// The column, and the one that has its value labels or its codes, by their places.
    moved: BTreeMap<usize, Values>,
    units: Units,
    files: Option<Files>,
}

/// What the raw files are made again from.
enum Files {
    /// Delimited text keeps every other byte.
    Text(Fields),
    /// Every column, for the writer of any other format.
    Columns(Vec<Values>),
}

/// Keeps nothing: the digests are enough.
struct Nowhere;

impl ChunkSink for Nowhere {
    fn keep(&self, _: &Hashed) -> Result<()> {
        Ok(())
    }
}

impl<'a> Shuffler<'a> {
    /// # Errors
    /// If a column is missing, or the rows cannot have been assigned in that way.
    pub fn new(
        (alias, source): (&'a str, &'a SourceManifest),
        assignment: Assignment,
        chunks: &dyn ChunkSource,
    ) -> Result<Self> {
        let table =
            source.table.as_ref().filter(|it| it.schema.rows <= MAX_ROWS).ok_or_else(|| {
                Error::refused(
                    format!(
                        "`{alias}` is no table of at most 50 million rows, so it cannot be shuffled"
                    ),
                    "name another source in `shuffle`, or take that out of the spec",
                )
            })?;
        let (schema, at) = (&table.schema, place(&table.schema, assignment.column)?);
        let coded = |it: &crate::Column| it.labels.labels_of.clone().unwrap_or(it.name.clone());
        let moved = (0..schema.columns.len())
            .filter(|other| coded(&schema.columns[*other]) == coded(&schema.columns[at]))
            .map(|place| Ok((place, table.values(place, chunks)?)));
        let moved = moved.collect::<Result<BTreeMap<_, _>>>()?;
        let all = |names: &[String]| -> Result<Vec<_>> {
            names.iter().map(|name| table.values(place(schema, name)?, chunks)).collect()
        };
        let units = Units::of(&moved[&at], &all(assignment.within)?, &all(assignment.by)?)?;
        Ok(Self { alias, source, table, moved, units, files: None })
    }

    /// The files of the table that a shuffle changes, as a run's record names them.
    pub fn column_files(&self) -> BTreeSet<String> {
        let name = |at: usize| file_name(at, &self.table.schema.columns[at].name);
        self.moved.keys().map(|at| format!("/tables/{}/{}", self.alias, name(*at))).collect()
    }

    /// Gets ready to shuffle the raw files too.
    ///
    /// # Errors
    /// Says why not, unless a shuffle of the files reads back as that very shuffle of the table.
    pub fn prepare_files(&mut self, chunks: &dyn ChunkSource) -> Result<Result<(), String>> {
        if self.source.size() > MAX_FILE_MB << 20 {
            return Ok(Err(format!("its files have over {MAX_FILE_MB} MiB")));
        }
        let whole = self.source.files.iter().map(|file| {
            let parts = file.chunks.iter().map(|it| Ok(chunks.fetch(it.digest)?.into_bytes()));
            Ok(parts.collect::<Result<Vec<_>>>()?.concat())
        });
        let schema = &self.table.schema;
        let own = self.moved.keys().next().map_or("", |at| &schema.columns[*at].name);
        self.files = Fields::find(whole.collect::<Result<_>>()?, schema, own).map(Files::Text);
        if self.files.is_none() && self.source.files.len() == 1 {
            let all = (0..schema.columns.len()).map(|at| self.table.values(at, chunks));
            self.files = Some(Files::Columns(all.collect::<Result<_>>()?));
        }
        let donors = self.units.donors(Digest::ZERO, 1);
        let read_back = self.raw_files(&donors).ok().and_then(|files| {
            let files = files.into_iter().map(|(name, it)| Input::new(name, Arc::new(it)));
            store(&Vec::from_iter(files), Some(schema.clone()), None, &Nowhere, &()).ok()?.table
        });
        let mut expected = self.table.chunks.clone();
        for (at, chunks) in self.columns(&donors) {
            expected[at] =
                chunks.into_iter().map(|it| Nowhere.keep_bytes(it)).collect::<Result<_>>()?;
        }
        Ok(match read_back.is_some_and(|table| table.chunks == expected) {
            true => Ok(()),
            false => Err("dda cannot write its files again with only that column changed".into()),
        })
    }

    /// What shuffle `number` mounts in place of the table's files, and of the raw files if they are
    /// prepared. Number 0 leaves every row as it is.
    pub fn draw(&self, seed: Digest, number: u32) -> Result<[Mounts; 2]> {
        let (alias, donors) = (self.alias, self.units.donors(seed, number));
        let (mut table, mut tables) = (self.table.clone(), Mounts::new());
        for (at, chunks) in self.columns(&donors) {
            for (listed, chunk) in table.chunks[at].iter_mut().zip(&chunks) {
                listed.size = chunk.len() as u32;
            }
            let name = file_name(at, &table.schema.columns[at].name);
            tables.insert(format!("tables/{alias}/{name}"), Content::Bytes(chunks.concat().into()));
        }
        tables.insert(format!("tables/{alias}/table.json"), Content::Bytes(table.layout().into()));
        let files = self.raw_files(&donors)?.into_iter();
        let files =
            files.map(|(name, it)| (format!("data/{alias}/{name}"), Content::Bytes(it.into())));
        Ok([tables, files.collect()])
    }

    /// The chunks of each column that moves.
    fn columns(&self, donors: &[u32]) -> impl Iterator<Item = (usize, Vec<Vec<u8>>)> {
        self.moved.iter().map(move |(at, values)| {
            let mut rest = donors;
            let groups = self.table.groups.iter().map(|rows| rest.split_off(..*rows as usize));
            (*at, groups.map(|rows| encode(&values.pick(rows.unwrap_or_default()))).collect())
        })
    }

    fn raw_files(&self, donors: &[u32]) -> Result<Vec<(&String, Vec<u8>)>> {
        let (schema, names) = (&self.table.schema, self.source.files.iter().map(|it| &it.name));
        match &self.files {
            None => Ok(Vec::new()),
            Some(Files::Text(fields)) => Ok(names.zip(fields.shuffled(donors)).collect()),
            Some(Files::Columns(all)) => {
                let mut all = all.clone();
                self.moved.iter().for_each(|(at, values)| all[*at] = values.pick(donors));
                let write = |name: &str| {
                    synthetic::files::write(name, schema, &schema.parts[0], &all, 0..donors.len())
                };
                names.map(|name| Ok((name, write(name)?))).collect()
            }
        }
    }
}
