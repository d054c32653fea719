//! `table.json`, and the column files that it lists.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use super::Chunk;
use crate::json::Json;

const TABLES: &str = "/tables";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// Of 64 bits.
    Integer,
    Float,
    /// Exact, of up to 38 digits, `scale` of them after the point.
    Decimal {
        scale: u8,
    },
    Boolean,
    Text,
    /// Days since 1970-01-01.
    Date,
    /// Microseconds since 1970-01-01T00:00: in UTC, or else on a clock of no stated zone.
    Timestamp {
        utc: bool,
    },
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Integer => "integer",
            Self::Float => "float",
            Self::Decimal { .. } => "decimal",
            Self::Boolean => "boolean",
            Self::Text => "text",
            Self::Date => "date",
            Self::Timestamp { .. } => "timestamp",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Column {
    /// In lower case.
    pub name: String,
    pub kind: Type,
    file: PathBuf,
    /// Where each group's chunk begins in the file, and where the last one ends.
    offsets: Vec<u64>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Layout {
    pub alias: String,
    pub rows: u64,
    /// How many rows each group has. Each column has one chunk a group.
    pub groups: Vec<usize>,
    pub columns: Vec<Column>,
}

/// The sources that have a table, sorted.
pub fn aliases() -> Vec<String> {
    let entries = fs::read_dir(TABLES).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

impl Layout {
    /// # Errors
    /// If no source of that name has a table. The message lists those that do.
    pub fn of(alias: &str) -> Result<Self, String> {
        Self::read(&Path::new(TABLES).join(alias)).ok_or_else(|| {
            format!("there is no table `{alias}`; the tables are: {}", aliases().join(", "))
        })
    }

    /// The table in `folder`, if there is one.
    pub fn read(folder: &Path) -> Option<Self> {
        let json = Json::read(folder.join("table.json"))?;
        let groups: Vec<usize> = json.get("groups")?.numbers()?;
        let column = |json: &Json| {
            let kind = match json.get("type")?.as_str()? {
                "integer" => Type::Integer,
                "float" => Type::Float,
                "decimal" => Type::Decimal { scale: json.get("scale")?.parsed()? },
                "boolean" => Type::Boolean,
                "text" => Type::Text,
                "date" => Type::Date,
                "timestamp" => Type::Timestamp { utc: json.get("utc")?.parsed()? },
                _ => return None,
            };
            let mut offsets = vec![0];
            for size in json.get("sizes")?.numbers::<u32>()? {
                offsets.push(offsets.last()? + u64::from(size));
            }
            let (name, file) = (json.get("name")?.as_str()?, json.get("file")?.as_str()?);
            (offsets.len() == groups.len() + 1).then(|| Column {
                name: name.into(),
                kind,
                file: folder.join(file),
                offsets,
            })
        };
        Some(Self {
            alias: folder.file_name()?.to_string_lossy().into_owned(),
            rows: json.get("rows")?.parsed()?,
            columns: json.get("columns")?.items()?.iter().map(column).collect::<Option<_>>()?,
            groups,
        })
    }

    /// The column of that name, in any case.
    ///
    /// # Errors
    /// If there is none. The message lists those that there are.
    pub fn column(&self, name: &str) -> Result<&Column, String> {
        let wanted = name.trim().to_lowercase();
        self.columns.iter().find(|column| column.name == wanted).ok_or_else(|| {
            let names: Vec<_> = self.columns.iter().map(|column| column.name.as_str()).collect();
            format!(
                "`{}` has no column `{name}`; its columns are: {}",
                self.alias,
                names.join(", ")
            )
        })
    }
}

impl Column {
    pub fn open(&self) -> ColumnFile {
        ColumnFile { column: self.clone(), bytes: Vec::new() }
    }
}

/// Reads a column's chunks, one at a time, into one buffer.
#[derive(Debug)]
pub struct ColumnFile {
    column: Column,
    bytes: Vec<u8>,
}

impl ColumnFile {
    /// # Errors
    /// If there is no such group, or its chunk is damaged.
    pub fn chunk(&mut self, group: usize) -> Result<Chunk<'_>, String> {
        let Self { column, bytes } = self;
        let mut read = || {
            let &[start, end] = column.offsets.get(group..)?.first_chunk()?;
            bytes.resize(usize::try_from(end - start).ok()?, 0);
            // Opened anew each time, as a table may have more columns than a guest has descriptors.
            let mut file = File::open(&column.file).ok()?;
            file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(bytes)).ok()
        };
        read()
            .and_then(|()| Chunk::parse(bytes))
            .ok_or_else(|| format!("chunk {group} of the column `{}` cannot be read", column.name))
    }
}
