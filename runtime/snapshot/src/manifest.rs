use std::collections::BTreeMap;

use dda_core::{Chunk, Content, Digest, Error, Hashed, Result};
use serde::{Deserialize, Serialize};

use crate::schema::{Column, MAX_DECIMAL_DIGITS, Rules, Schema, Type};

/// What a snapshot holds. The snapshot's digest is that of this, as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// By alias.
    pub sources: BTreeMap<String, SourceManifest>,
}

/// What a snapshot holds of one source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceManifest {
    /// In the order in which they are read.
    pub files: Vec<RawFile>,
    /// `None` for a source that is only files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<Table>,
    /// A custodian has it, and this lists no chunk.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub held: bool,
}

/// The bytes of one locked file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RawFile {
    /// Its name under `/data/<alias>/`.
    pub name: String,
    /// In bytes.
    pub size: u64,
    /// Of the whole file, so that anyone can confirm it with `sha256sum`.
    pub sha256: Digest,
    /// End to end, they are the file.
    pub chunks: Vec<Chunk>,
}

/// The typed columns of a source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// How they were derived from its files.
    pub schema: Schema,
    /// The key of its pseudonyms, in the store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Digest>,
    /// How many rows each group has.
    pub groups: Vec<u32>,
    /// For each column, the chunk of each group.
    pub chunks: Vec<Vec<Chunk>>,
}

impl Manifest {
    /// Fails unless its parts fit together.
    pub fn parse(object: &Hashed) -> Result<Self> {
        let unreadable = |problem: String| {
            Error::input(
                format!("the list of a snapshot's files cannot be read: {problem}"),
                "install the dda that made it, or a newer one",
            )
        };
        let manifest: Self = serde_json::from_slice(object.bytes())
            .map_err(|error| unreadable(error.to_string()))?;
        match manifest.sources.iter().find(|(_, source)| !source.is_consistent()) {
            Some((alias, _)) => {
                Err(unreadable(format!("the parts of `{alias}` do not fit together")))
            }
            None => Ok(manifest),
        }
    }

    /// As it is stored.
    pub fn to_object(&self) -> Hashed {
        Hashed::new(serde_json::to_vec(self).expect("a manifest has only text keys"))
    }

    /// The files that a guest sees of it.
    pub fn mounts(&self) -> BTreeMap<String, Content> {
        let chunked = |chunks: &[Chunk]| Content::Chunks(chunks.into());
        let mut mounts = BTreeMap::new();
        for (alias, source) in &self.sources {
            if source.table.as_ref().is_none_or(|table| table.schema.shows_files()) {
                for file in &source.files {
                    mounts.insert(format!("data/{alias}/{}", file.name), chunked(&file.chunks));
                }
            }
            if let Some(table) = &source.table {
                mounts.insert(
                    format!("tables/{alias}/table.json"),
                    Content::Bytes(table.layout().into()),
                );
                for (index, (column, chunks)) in
                    table.schema.columns.iter().zip(&table.chunks).enumerate()
                {
                    mounts.insert(
                        format!("tables/{alias}/{}", file_name(index, &column.name)),
                        chunked(chunks),
                    );
                }
            }
        }
        mounts
    }
}

impl SourceManifest {
    /// Of its files, in bytes.
    pub fn size(&self) -> u64 {
        self.files.iter().fold(0, |total, file| total.saturating_add(file.size))
    }

    /// What its custodian may tell of it. A chunk's digest or size would confirm a guess of a column.
    pub fn as_held(&self) -> Self {
        let files = self.files.iter().map(|file| RawFile { chunks: Vec::new(), ..file.clone() });
        let table = self.table.as_ref().map(|Table { schema, .. }| Table {
            schema: schema.clone(),
            key: None,
            groups: Vec::new(),
            chunks: vec![Vec::new(); schema.columns.len()],
        });
        Self { files: files.collect(), table, held: true }
    }

    /// The version of the rules that read it.
    pub fn rules(&self) -> Rules {
        self.table.as_ref().map_or(Rules::Current, |table| table.schema.rules())
    }

    /// Whether a guest finds the same table in both. Pseudonyms count only under one key.
    pub fn has_table_of(&self, other: &Self) -> bool {
        let Some((ours, theirs)) = self.table.as_ref().zip(other.table.as_ref()) else {
            return false;
        };
        let has_key = theirs.key.is_some();
        let outline = |(column, chunks): (&Column, &Vec<Chunk>)| {
            (column.header.clone(), column.kind, (has_key || !column.pii).then(|| chunks.clone()))
        };
        let [ours, theirs] = [ours, theirs].map(|table| {
            Vec::from_iter(table.schema.columns.iter().zip(&table.chunks).map(outline))
        });
        ours == theirs
    }

    /// Of the files, and of the columns.
    pub fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        let columns = self.table.iter().flat_map(|table| table.chunks.iter().flatten());
        self.files.iter().flat_map(|file| &file.chunks).chain(columns)
    }

    fn is_consistent(&self) -> bool {
        let whole = |file: &RawFile| {
            self.held
                || file.chunks.iter().map(|chunk| u64::from(chunk.size)).sum::<u64>() == file.size
        };
        self.files.iter().all(whole)
            && (!self.held || *self == self.as_held())
            && self.table.as_ref().is_none_or(|Table { schema, groups, chunks, .. }| {
                let too_fine = |kind| matches!(kind, Type::Decimal { scale } if u32::from(scale) > MAX_DECIMAL_DIGITS);
                schema.parts.len() == self.files.len()
                    && (self.held || schema.rows == groups.iter().map(|&rows| u64::from(rows)).sum::<u64>())
                    && schema.columns.len() == chunks.len()
                    && schema.columns.iter().all(|column| !too_fine(column.kind))
                    && chunks.iter().all(|column| column.len() == groups.len())
            })
    }
}

/// With the name in it, the record of what a run read can be read by a person.
pub(crate) fn file_name(index: usize, column: &str) -> String {
    let plain = column.chars().take(48).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    format!("{index}.{}", plain.collect::<String>())
}

impl Table {
    /// `table.json`. Guests read these very bytes, so they are part of the stored format.
    pub(crate) fn layout(&self) -> Vec<u8> {
        #[derive(Serialize)]
        struct Layout<'a> {
            rows: u64,
            groups: &'a [u32],
            columns: Vec<Listed<'a>>,
        }
        #[derive(Serialize)]
        struct Listed<'a> {
            name: &'a str,
            header: &'a str,
            #[serde(flatten)]
            kind: Type,
            file: String,
            sizes: Vec<u32>,
        }
        let columns = self.schema.columns.iter().zip(&self.chunks).enumerate();
        let columns = columns.map(|(index, (column, chunks))| Listed {
            name: &column.name,
            header: &column.header,
            kind: column.kind,
            file: file_name(index, &column.name),
            sizes: chunks.iter().map(|chunk| chunk.size).collect(),
        });
        let layout =
            Layout { rows: self.schema.rows, groups: &self.groups, columns: columns.collect() };
        serde_json::to_vec(&layout).expect("a layout has only text keys")
    }
}
