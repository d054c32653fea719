//! What a spec expects of a table. The profile checks it, and the synthetic data obeys it.

use std::fmt;

use indexmap::IndexMap;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::names::column_name;
use crate::source::TypeName;

/// `rows: 344`, and any number of `column: {…}`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Expectation {
    /// How many the table has.
    pub rows: Option<u64>,
    /// By name.
    pub columns: IndexMap<String, Expected>,
}

/// Values are kept as they were written, since only the column's type says what they mean.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    /// The column's type.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<TypeName>,
    /// No value is lower.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<String>,
    /// No value is higher.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<String>,
    /// Every value is one of these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub levels: Option<Vec<String>>,
    /// True if no value repeats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unique: Option<bool>,
    /// False if no value is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nulls: Option<bool>,
    /// Of all its values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sum: Option<String>,
    /// How many values are not null.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// Made-up rows go through the `levels` in turn, this many to each. No spec can say so.
    #[serde(skip)]
    pub rows_to_a_level: Option<usize>,
}

/// A column may be called `rows` too.
enum Rows {
    Count(u64),
    Column(Expected),
}

struct RowsVisitor;

impl<'de> Visitor<'de> for RowsVisitor {
    type Value = Rows;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number of rows")
    }

    fn visit_u64<E: de::Error>(self, count: u64) -> Result<Rows, E> {
        Ok(Rows::Count(count))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Rows, A::Error> {
        Expected::deserialize(MapAccessDeserializer::new(map)).map(Rows::Column)
    }
}

impl<'de> Deserialize<'de> for Rows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RowsVisitor)
    }
}

struct ExpectationVisitor;

impl<'de> Visitor<'de> for ExpectationVisitor {
    type Value = Expectation;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("columns, each with what is expected of it")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Expectation, A::Error> {
        let mut expectation = Expectation::default();
        while let Some(name) = map.next_key::<String>()? {
            match if name == "rows" { map.next_value()? } else { Rows::Column(map.next_value()?) } {
                Rows::Count(count) => expectation.rows = Some(count),
                Rows::Column(expected) => {
                    if expectation.columns.insert(column_name(&name), expected).is_some() {
                        return Err(de::Error::custom(format!(
                            "the column `{name}` is given twice"
                        )));
                    }
                }
            }
        }
        Ok(expectation)
    }
}

impl<'de> Deserialize<'de> for Expectation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ExpectationVisitor)
    }
}
