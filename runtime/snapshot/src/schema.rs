//! What was found out about a source: enough to derive its columns again, and no value.

use serde::{Deserialize, Serialize};

use crate::source::{Format, Mark, Source, TypeName};

pub const MAX_DECIMAL_DIGITS: u32 = 38;

/// The version of the rules that read a table. Each that was released is kept, since a snapshot is
/// derived and checked again by its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rules {
    /// Those of the first release.
    First = 1,
    /// These refuse a title, a row of units or of totals, and notes.
    Second = 2,
    /// Those that a new snapshot is read by.
    Current = 3,
}

/// The shape of a source's table, and how its files are read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    /// The number of its [`Rules`].
    pub inference: u32,
    /// Of all its files.
    pub format: Format,
    /// What the config said of how to read.
    pub options: Source,
    /// One for each file.
    pub parts: Vec<Part>,
    /// In all its files.
    pub rows: u64,
    /// In the order of the first file, then those from folders.
    pub columns: Vec<Column>,
    /// What was skipped or converted, and what looks doubtful.
    pub notes: Vec<String>,
}

/// Where the table lies in one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Part {
    /// Of delimited text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<char>,
    /// Of aligned text: where each column begins and ends, in characters. With none, any space parts them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spans: Option<Vec<[usize; 2]>>,
    /// The worksheet that is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// All the worksheets of the workbook.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sheets: Vec<String>,
    /// The lines above the header that were taken for a title.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub title: Vec<u64>,
    /// The lines below it that were taken for no data, where the config did not say so.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<u64>,
    /// The line, from 1, of the first row of data.
    pub first_line: u64,
    /// The first line that is no longer data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u64>,
    /// The names of its fields in order, unless they are those of the columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Vec<String>>,
}

/// One column of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// As variants know it.
    pub name: String,
    /// As the file spells it.
    pub header: String,
    /// The type of its values.
    #[serde(flatten)]
    pub kind: Type,
    /// How the file writes them.
    #[serde(flatten)]
    pub spelling: Spelling,
    /// Its values are replaced by pseudonyms.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pii: bool,
    /// Its values are in the names of the files' `key=value` folders.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partition: bool,
    /// Of a duration, which is read as a number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<Unit>,
    /// What the file says of it.
    #[serde(flatten)]
    pub labels: Labels,
}

/// What a file says of a column besides its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Labels {
    /// A variable's label, or the unit below its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Its value labels, unless those may be people's own values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub codes: Vec<Code>,
    /// It also has values without a label.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partly_labelled: bool,
    /// The column whose value labels this one holds. It does not lie in the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels_of: Option<String>,
}

/// A value label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    /// The value that is stored, as a clean CSV file has it.
    pub code: String,
    /// What it stands for.
    pub label: String,
}

/// What a column's numbers count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// Of a duration.
    Seconds,
}

/// How a column's values are written in the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spelling {
    #[serde(skip_serializing_if = "is_point")]
    pub decimal: Mark,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub day_first: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_format: Option<String>,
}

fn is_point(mark: &Mark) -> bool {
    *mark == Mark::Point
}

/// How a column's values are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Type {
    /// 64 bits, with a sign.
    Integer,
    /// 64 bits.
    Float,
    /// Exact, with up to 38 digits.
    Decimal {
        /// The digits after the decimal mark.
        scale: u8,
    },
    /// True or false.
    Boolean,
    /// UTF-8.
    Text,
    /// Days since 1970.
    Date,
    /// Microseconds since 1970.
    Timestamp {
        /// False for times with no zone.
        utc: bool,
    },
}

impl Type {
    /// As the config names it.
    pub fn name(self) -> TypeName {
        match self {
            Self::Integer => TypeName::Integer,
            Self::Float => TypeName::Float,
            Self::Decimal { .. } => TypeName::Decimal,
            Self::Boolean => TypeName::Boolean,
            Self::Text => TypeName::Text,
            Self::Date => TypeName::Date,
            Self::Timestamp { .. } => TypeName::Timestamp,
        }
    }
}

impl From<TypeName> for Type {
    /// Where the data say no more, a decimal is money.
    fn from(name: TypeName) -> Self {
        match name {
            TypeName::Integer => Self::Integer,
            TypeName::Float => Self::Float,
            TypeName::Decimal => Self::Decimal { scale: 2 },
            TypeName::Boolean => Self::Boolean,
            TypeName::Text => Self::Text,
            TypeName::Date => Self::Date,
            TypeName::Timestamp => Self::Timestamp { utc: false },
        }
    }
}

impl Column {
    pub(crate) fn new(name: &str, header: &str, kind: Type) -> Self {
        let (name, header, spelling) = (name.into(), header.into(), Spelling::default());
        let labels = Labels::default();
        Self { name, header, kind, spelling, pii: false, partition: false, unit: None, labels }
    }
}

impl Schema {
    /// The version of the rules that found it.
    pub fn rules(&self) -> Rules {
        match self.inference {
            ..=1 => Rules::First,
            2 => Rules::Second,
            _ => Rules::Current,
        }
    }

    /// Whether a column holds personal data.
    pub fn has_pii(&self) -> bool {
        self.columns.iter().any(|column| column.pii)
    }

    /// Whether variants get the files besides the table. Code that read a file by itself would take
    /// a row of totals for data, and nothing would show it.
    pub fn shows_files(&self) -> bool {
        !self.has_pii()
            && self.format != Format::Query
            && self.parts.iter().all(|part| part.left_out.is_empty())
    }

    pub(crate) fn fields_of(&self, part: &Part) -> Vec<String> {
        let own = self.columns.iter().filter(|column| !column.partition);
        part.fields.clone().unwrap_or_else(|| own.map(|column| column.name.clone()).collect())
    }

    /// For reading just these columns of the files.
    pub(crate) fn of_columns(&self, columns: Vec<Column>) -> Self {
        let part = |part: &Part| Part { fields: Some(self.fields_of(part)), ..part.clone() };
        Self { columns, parts: self.parts.iter().map(part).collect(), ..self.clone() }
    }
}
