//! The file formats. Each is a module with a [`Reader`], and has a line in [`READERS`].

mod delimited;
mod jsonl;
mod lines;
mod parquet;
mod query;
mod records;
mod sas;
mod sheet;
mod spss;
mod stata;
mod typed;
mod variables;
mod workbook;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use dda_core::{Error, Result};

pub use self::jsonl::too_many_keys;
pub use self::query::QueryColumn;
pub use self::records::{Records, Row, Spread};
pub use self::sheet::{Block, Sheet, TextCells};
pub use self::typed::{Emit, Loss, OpenTyped, TypedColumn, TypedFile};
pub use self::variables::DAYS_TO_1970;
use crate::synthetic::files::{SyntheticFile, Written};
use crate::{Cursor, Format, Input, Source};

static READERS: &[(Format, &dyn Reader)] = &[
    (Format::Csv, &delimited::CSV),
    (Format::Tsv, &delimited::TSV),
    (Format::Jsonl, &jsonl::JsonLines),
    (Format::Aligned, &delimited::ALIGNED),
    (Format::Xlsx, &workbook::Kind::Xlsx),
    (Format::Xls, &workbook::Kind::Xls),
    (Format::Xlsb, &workbook::Kind::Xlsb),
    (Format::Ods, &workbook::Kind::Ods),
    (Format::Parquet, &parquet::Parquet),
    (Format::Dta, &stata::Stata),
    (Format::Sav, &spss::Spss),
    (Format::Sas7bdat, &sas::DataSet),
    (Format::Xpt, &sas::Transport),
    (Format::Query, &query::Answer),
];

pub trait Reader: Sync {
    fn traits(&self) -> Traits;

    fn cells(&self) -> Cells<'_>;

    /// A synthetic file in the layout of the real one.
    fn write(&self, synthetic: &SyntheticFile) -> Written;
}

/// What the shared rules need to know of a format.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub extensions: &'static [&'static str],
    /// It is read from start to end, and so its name may end in `.gz`.
    pub may_be_gzipped: bool,
    /// The usual one. Such formats can be mixed in a source, and do not tell text from numbers.
    pub delimiter: Option<char>,
    /// `sheet` and `range` apply, and a row may end early.
    pub has_sheets: bool,
    /// Each row names its fields, so there is no header and files may differ in their columns.
    pub has_keys: bool,
}

pub enum Cells<'a> {
    /// Rows of text, in which the header and the types have to be found.
    Text(&'a dyn TextCells),
    /// Columns that have their names and types already.
    Typed(OpenTyped),
}

impl Format {
    /// What a file's name says that it is, and whether it is gzipped.
    pub fn named(name: &str) -> (Self, bool) {
        let name = name.to_lowercase();
        let unzipped = name.strip_suffix(".gz");
        let (_, extension) = unzipped.unwrap_or(&name).rsplit_once('.').unwrap_or_default();
        let found = READERS.iter().find(|(_, reader)| {
            let traits = reader.traits();
            traits.extensions.contains(&extension) && (traits.may_be_gzipped || unzipped.is_none())
        });
        (found.map_or(Self::Raw, |(format, _)| *format), unzipped.is_some())
    }

    /// `None` for files that are not read as a table.
    pub(crate) fn reader(self) -> Option<&'static dyn Reader> {
        READERS.iter().find(|(format, _)| *format == self).map(|(_, reader)| *reader)
    }

    pub(crate) fn traits(self) -> Traits {
        self.reader().map(Reader::traits).unwrap_or_default()
    }

    pub(crate) fn cells(self) -> Result<Cells<'static>> {
        self.reader().map(Reader::cells).ok_or_else(misplaced)
    }

    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// The format of a source's table: the config's, or else the one that the names of its files agree
/// on. `None` if it has no table.
pub fn format_of(files: &[Input], source: &Source) -> Result<Option<Format>> {
    let named = |file: &Input| Format::named(&file.name).0;
    let first = files.first().map_or(Format::Raw, named);
    let is_delimited = |format: Format| format.traits().delimiter.is_some();
    let alike = |format| format == first || is_delimited(format) && is_delimited(first);
    let stated = source.query.as_ref().map(|_| Format::Query).or(source.format);
    let format = match (stated, files.iter().find(|file| !alike(named(file)))) {
        (Some(format), _) => format,
        (None, None) => first,
        (None, Some(odd)) => {
            return Err(Error::input(
                format!("{} and {} are of different formats", files[0].name, odd.name),
                "make each a source of its own, or set `format`; `format: raw` gives variants only the files",
            ));
        }
    };
    if format.reader().is_some() {
        require_keys_apply(source, format)?;
        return Ok(Some(format));
    }
    if source.pii_columns.is_empty() {
        return Ok(None);
    }
    let mut names: Vec<_> =
        READERS.iter().map(|(format, _)| format.name()).filter(|it| it != "query").collect();
    let last = names.pop().unwrap_or_default();
    Err(Error::input(
        "it is not read as a table, so its `pii_columns` cannot be replaced by pseudonyms",
        format!("set `format` to {} or {last}", names.join(", ")),
    ))
}

/// If a key that chooses rows were ignored, the table would hold rows that were meant to go.
fn require_keys_apply(source: &Source, format: Format) -> Result<()> {
    let is_workbook = format.traits().has_sheets;
    let has_lines = matches!(format.cells()?, Cells::Text(_));
    let idle = [
        ("sheet", source.sheet.is_some() && !is_workbook),
        ("range", source.range.is_some() && !is_workbook),
        ("skip_rows", source.skip_rows.is_some_and(|rows| rows > 0) && !has_lines),
        ("skip_footer", source.skip_footer.is_some_and(|rows| rows > 0) && !has_lines),
    ];
    let Some((key, _)) = idle.iter().find(|(_, is_idle)| *is_idle) else { return Ok(()) };
    let instead =
        if has_lines { "`skip_rows` and `skip_footer` leave" } else { "a variant can leave" };
    Err(Error::input(
        format!("`{key}` does not apply to {} files", format.name()),
        format!("take `{key}` out of the config; {instead} rows out"),
    ))
}

fn undecodable() -> Error {
    Error::input(
        "it holds text that is not in the encoding it was read with",
        "name its `encoding`, such as windows-1252 or utf-8",
    )
}

/// For a recorded schema that no version of the rules can have found.
fn misplaced() -> Error {
    Error::input(
        "the snapshot does not say where its table lies in a file of this format",
        "get the evidence again from whoever locked it",
    )
}

/// Calls into a library that may panic on a damaged file, and makes an error of that.
fn shielded<T>(bytes: &Cursor, read: impl FnOnce(&Cursor) -> Result<T>) -> Result<T> {
    thread_local!(static SHIELDED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !SHIELDED.get() {
                usual(panic)
            }
        }));
    });
    let outer = SHIELDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(|| read(bytes)));
    SHIELDED.set(outer);
    bytes.require_no_failure()?;
    result.unwrap_or_else(|_| Err(Error::input("the file is damaged", "export it again")))
}
