//! JSON Lines: an object a line. Its keys are the columns, in the order in which they first occur.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;

use dda_core::{Error, Result};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::lines::{self, Lines, last_line_end};
use super::{Block, Cells, Reader, Records, Sheet, TextCells, Traits};
use crate::cell::Origin;
use crate::names::{MAX_COLUMNS, column_name};
use crate::synthetic::files::{SyntheticFile, Written, as_in_file};
use crate::{Progress, Type};

/// Rows that share no keys would otherwise make a vast, empty table.
const MAX_CELLS_A_BLOCK: usize = 8 << 20;

pub struct JsonLines;

impl Reader for JsonLines {
    fn traits(&self) -> Traits {
        let extensions = &["jsonl", "ndjson"];
        Traits { extensions, may_be_gzipped: true, has_keys: true, ..Traits::default() }
    }

    fn cells(&self) -> Cells<'_> {
        Cells::Text(self)
    }

    fn write(&self, synthetic: &SyntheticFile) -> Written {
        let mut bytes = Vec::new();
        for row in synthetic.rows.clone() {
            let entries = synthetic.columns().map(|(column, values)| {
                let value = match column.kind {
                    _ if !values.valid[row] => "null".into(),
                    Type::Text | Type::Date | Type::Timestamp { .. } => {
                        serde_json::to_string(&as_in_file(column, values, row))?
                    }
                    kind => values.spelled(row, kind),
                };
                Ok(format!("{}:{value}", serde_json::to_string(&column.header)?))
            });
            writeln!(bytes, "{{{}}}", entries.collect::<Written<Vec<_>>>()?.join(","))?;
        }
        synthetic.encoded(bytes)
    }
}

impl TextCells for JsonLines {
    fn blocks(
        &self,
        sheet: &Sheet,
        progress: &dyn Progress,
        emit: &mut dyn FnMut(Block) -> bool,
    ) -> Result<()> {
        lines::blocks(sheet, progress, last_line_end, &mut |lines| emit(Box::new(|| split(lines))))
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(Text<'de>, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn split(lines: Lines) -> Result<Records> {
    let (first_line, text) = (lines.first, lines.into_text()?);
    let text = with_words_quoted(&text);
    let mut records = Records::default();
    let mut fields = IndexMap::<String, String>::new();
    let mut places = IndexMap::<Cow<str>, usize>::new();
    let mut last_set_on = Vec::new();
    for (object, line) in text.lines().flat_map(|line| line.split('\r')).zip(first_line..) {
        // serde's own message may quote a value.
        let invalid = |error: serde_json::Error| {
            Error::input(
                format!("line {line} is not one JSON object (column {})", error.column().max(1)),
                "write one object a line; or set `format: raw`, which gives variants only the files",
            )
        };
        if object.trim().is_empty() {
            records.end_row(line);
            continue;
        }
        let mut json = serde_json::Deserializer::from_str(object);
        let entries = json.deserialize_map(Entries).map_err(invalid)?;
        json.end().map_err(invalid)?;
        for (Text(key), value) in entries {
            let index = *places.entry(key).or_insert_with_key(|key| {
                let entry = fields.entry(column_name(key));
                let index = entry.index();
                entry.or_insert_with(|| key.to_string());
                index
            });
            last_set_on.resize(fields.len(), 0);
            if std::mem::replace(&mut last_set_on[index], line) == line {
                return Err(Error::input(
                    format!(
                        "line {line} has the key `{}` twice, perhaps in another case",
                        fields[index]
                    ),
                    "rename one of the two",
                ));
            }
            match value.get() {
                "null" => {}
                // These were most likely bare, so a note about quotes would mislead.
                word @ ("\"Infinity\"" | "\"-Infinity\"") => {
                    records.set(index, word.trim_matches('"'), Origin::Typed)
                }
                quoted if quoted.starts_with('"') => {
                    let Text(text) = serde_json::from_str(quoted).map_err(invalid)?;
                    records.set(index, &text, Origin::Quoted);
                }
                nested if nested.starts_with(['[', '{']) => {
                    records.set(index, nested, Origin::Quoted)
                }
                scalar => records.set(index, scalar, Origin::Typed),
            }
        }
        records.keep_row(line);
        if fields.len() > MAX_COLUMNS || records.cell_count() > MAX_CELLS_A_BLOCK {
            return Err(too_many_keys());
        }
    }
    records.headers = Some(fields.into_values().collect());
    Ok(records)
}

/// Python writes NaN and Infinity bare, which JSON does not allow.
fn with_words_quoted(text: &str) -> Cow<'_, str> {
    if !text.contains("NaN") && !text.contains("Infinity") {
        return text.into();
    }
    let (mut quoted, mut rest, mut in_string) = (String::new(), text.chars(), false);
    loop {
        let bare = ["NaN", "Infinity", "-Infinity"].into_iter().filter(|_| !in_string);
        if let Some((word, after)) =
            bare.filter_map(|word| Some((word, rest.as_str().strip_prefix(word)?))).next()
        {
            quoted.extend(["\"", word, "\""]);
            rest = after.chars();
        }
        let Some(character) = rest.next() else { return quoted.into() };
        quoted.push(character);
        match character {
            '\\' => quoted.extend(rest.next()),
            '"' => in_string = !in_string,
            _ => {}
        }
    }
}

pub fn too_many_keys() -> Error {
    Error::input(
        format!(
            "its objects have too many different keys for a table, which has at most {MAX_COLUMNS} columns"
        ),
        "set `format: raw`, which gives variants only the files",
    )
}
