//! One entry of `data_roots` in the config: where a source is, and how to read it.

use std::collections::BTreeMap;

use dda_core::{Error, Result, Tier};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use crate::names::column_name;

/// The manifest keeps the part of this that says how to read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    /// Files or globs, from the workdir.
    #[serde(skip_serializing)]
    pub paths: Vec<String>,
    /// The variable that holds the address of a PostgreSQL server.
    #[serde(skip_serializing)]
    pub url_env: Option<String>,
    /// Who holds it, if the analyst does not.
    #[serde(skip_serializing)]
    pub custodian: Option<Custodian>,
    /// What is asked of that server, or of the SQLite file in `paths`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// The lowest tier at which it may be used.
    #[serde(skip_serializing)]
    pub min_tier: Option<Tier>,
    /// The columns that reach variants only as pseudonyms.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pii_columns: Vec<String>,
    /// Whatever the files' names say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    /// One ASCII character, or `tab`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<String>,
    /// False if quotes are ordinary text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quotes: Option<bool>,
    /// Of text that is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// The decimal mark.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<Mark>,
    /// In the notation of strftime.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_format: Option<DateFormat>,
    /// What is null in every column, besides an empty cell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub null_values: Option<Vec<String>>,
    /// How many lines at the top to leave out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_rows: Option<u32>,
    /// How many rows at the end to leave out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_footer: Option<u16>,
    /// True fills short rows with nulls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pad_rows: Option<bool>,
    /// Where the names of the columns come from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<Header>,
    /// By column, in place of those that would be found.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub types: BTreeMap<String, TypeName>,
    /// A worksheet's name, or its number from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// The cells of a worksheet, such as `A5:F15`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<String>,
    /// True keeps rows that add up others as data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub totals: Option<bool>,
    /// False takes no columns from `key=value` folders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partitions: Option<bool>,
}

/// How the files of a source are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// No table, only the files.
    Raw,
    /// Delimited text, usually by commas.
    Csv,
    /// Delimited text, usually by tabs.
    Tsv,
    /// A JSON object a line.
    #[serde(alias = "ndjson")]
    Jsonl,
    /// An Excel workbook.
    Xlsx,
    /// Apache Parquet.
    Parquet,
    /// Text whose columns are lined up with spaces.
    Aligned,
    /// A workbook of Excel 97 to 2003.
    Xls,
    /// A binary Excel workbook.
    Xlsb,
    /// An OpenDocument spreadsheet.
    Ods,
    /// Stata's.
    Dta,
    /// SPSS's, compressed or not.
    #[serde(alias = "zsav")]
    Sav,
    /// A SAS data set.
    Sas7bdat,
    /// A SAS transport file.
    Xpt,
    /// What a database answered to a query.
    Query,
}

/// What stands between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mark {
    #[default]
    #[serde(rename = ".", alias = "point")]
    Point,
    #[serde(rename = ",", alias = "comma")]
    Comma,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`date_format` is a format, or a format for each column")]
pub enum DateFormat {
    Any(String),
    ByColumn(BTreeMap<String, String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`header` is true, false, a number of rows, or a list of names")]
pub enum Header {
    Present(bool),
    Rows(u8),
    /// For a file without a header.
    Names(Vec<String>),
}

/// A type as people name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TypeName {
    /// A whole number.
    #[serde(alias = "int")]
    Integer,
    /// A number that may be rounded.
    Float,
    /// An exact number.
    Decimal,
    /// True or false.
    #[serde(alias = "bool")]
    Boolean,
    /// Any text.
    #[serde(alias = "string")]
    Text,
    /// A day.
    Date,
    /// A day with a time.
    #[serde(alias = "datetime")]
    Timestamp,
}

impl std::fmt::Display for TypeName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The holder of a source that the analyst cannot open.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Custodian {
    /// What reaches its `dda serve`.
    #[serde(default)]
    pub command: Vec<String>,
    /// Where requests and replies lie as files, if nothing does.
    pub folder: Option<String>,
    /// The public key that signs its receipts.
    pub key: String,
}

impl Source {
    pub(crate) fn is_pii(&self, column: &str) -> bool {
        self.pii_columns.iter().any(|name| column_name(name) == column)
    }

    /// One of the `pii_columns` of `other` that is not among these.
    pub fn would_show<'a>(&self, other: &'a Self) -> Option<&'a String> {
        other.pii_columns.iter().find(|name| !self.is_pii(&column_name(name)))
    }

    /// Whether the two give the columns of a file the same names.
    pub fn names_columns_like(&self, other: &Self) -> bool {
        let layout = |source: &Self| {
            let Self {
                query,
                format,
                delimiter,
                quotes,
                encoding,
                skip_rows,
                header,
                sheet,
                range,
                ..
            } = source.clone();
            (query, format, delimiter, quotes, encoding, skip_rows, header, sheet, range)
        };
        layout(self) == layout(other)
    }

    /// Where it lies, in words that hold no secret.
    pub fn place(&self) -> String {
        match &self.url_env {
            Some(variable) => format!("the database at ${variable}"),
            None if self.custodian.is_some() => "its custodian".into(),
            None => self.paths.join(", "),
        }
    }

    pub(crate) fn declared(&self, column: &str) -> Option<TypeName> {
        self.types.iter().find(|(name, _)| column_name(name) == column).map(|(_, kind)| *kind)
    }

    pub(crate) fn date_format(&self, column: &str) -> Option<&str> {
        match self.date_format.as_ref()? {
            DateFormat::Any(format) => Some(format),
            DateFormat::ByColumn(formats) => {
                let own = formats.iter().find(|(name, _)| column_name(name) == column);
                own.map(|(_, format)| format.as_str())
            }
        }
    }

    /// Null in a column of any type.
    #[inline]
    pub(crate) fn is_null(&self, text: &str) -> bool {
        text.is_empty() || self.null_values.iter().flatten().any(|null| null.trim() == text)
    }

    /// Null in a column that is not text, unless `null_values` says what is.
    pub(crate) fn looks_null(&self, text: &str) -> bool {
        const USUAL: [&str; 13] = [
            "NA", "N/A", "NaN", "null", "None", "NaT", "<NA>", "\\N", "#N/A", "#DIV/0!", "#VALUE!",
            "#REF!", "#NUM!",
        ];
        self.null_values.is_none() && USUAL.iter().any(|null| null.eq_ignore_ascii_case(text))
    }

    /// Python's spellings work too, such as `latin-1`, `utf_16_le` and `utf-8-sig`.
    pub(crate) fn known_encoding(&self) -> Result<Option<&'static Encoding>> {
        let Some(label) = &self.encoding else { return Ok(None) };
        let dashed = label.to_lowercase().replace('_', "-").replace("-sig", "");
        let joined = dashed.rsplit_once('-').map(|(start, end)| [start, end].concat());
        let mut spellings = [label.clone(), dashed].into_iter().chain(joined);
        let known = spellings.find_map(|name| Encoding::for_label_no_replacement(name.as_bytes()));
        known.map(Some).ok_or_else(|| {
            Error::input(
                format!("`encoding: {label}` is unknown"),
                "use a name such as windows-1252, shift_jis or utf-16le",
            )
        })
    }

    /// A misspelt name must not pass: in `pii_columns` it would leave the column in the clear.
    pub(crate) fn require_known(&self, columns: &[&str]) -> Result<()> {
        let dated = match &self.date_format {
            Some(DateFormat::ByColumn(formats)) => formats.keys().collect(),
            _ => Vec::new(),
        };
        let keys = [
            ("pii_columns", self.pii_columns.iter().collect()),
            ("types", self.types.keys().collect()),
            ("date_format", dated),
        ];
        for (key, names) in keys {
            if let Some(name) = names.iter().find(|name| !columns.contains(&&*column_name(name))) {
                return Err(Error::input(
                    format!("`{key}` names `{name}`, and there is no such column"),
                    format!("name one of: {}", columns.join(", ")),
                ));
            }
        }
        Ok(())
    }
}
