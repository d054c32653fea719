//! Whether a rehearsal failed by the code's own fault, or by that of the made-up values.

use dda_core::Source;
use dda_record::code::readable;
use dda_snapshot::Schema;
use dda_verify::job::Finished;

use crate::run::meta::Meta;

/// Python's errors that no other data would cure.
const OF_THE_TEXT: [&str; 6] = [
    "SyntaxError",
    "IndentationError",
    "TabError",
    "NameError",
    "ImportError",
    "FileNotFoundError",
];
/// Those that good code meets on odd values.
const OF_THE_VALUES: [&str; 11] = [
    "AssertionError",
    "ConvergenceError",
    "FloatingPointError",
    "IndexError",
    "LinAlgError",
    "MergeError",
    "MissingDataError",
    "OverflowError",
    "PerfectSeparationError",
    "ValueError",
    "ZeroDivisionError",
];

/// What made a rehearsal fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Blame {
    /// It would fail on any data, or a limit stopped it.
    Code,
    /// It imports what is neither in the engine nor among the packages.
    Import,
    /// Probably the code, since other values do not help: a misspelt column, say.
    CodeOrLabels,
    /// Probably the made-up values.
    Values,
    /// The code reads more of this source than its table, and only that can be made up.
    Raw(String),
    /// It opens a file of this source, of which variants get only the table.
    Withheld(String),
}

impl Blame {
    pub(crate) fn of(failed: &Finished, code: &Source, sources: &[Meta]) -> Self {
        let stderr = String::from_utf8_lossy(failed.stderr.bytes());
        let mut errors = stderr.lines().rev().filter_map(|line| {
            let (head, message) = line.split_once(':').unwrap_or((line, ""));
            let name =
                head.rsplit('.').next().filter(|it| it.ends_with("Error") && !head.contains(' '));
            Some((name?, message))
        });
        let (error, message) =
            errors.next().filter(|_| code.language.engine() == Some("python")).unzip();
        let message = message.unwrap_or_default();
        let is_named = |name: &str| {
            code.files.iter().any(|(file, bytes)| readable(file, bytes).contains(name))
        };
        // As in "'lefft' is not a valid Merge type".
        let quotes_the_code = message.split('\'').skip(1).step_by(2).any(|word| {
            word.len() > 1 && (is_named(&format!("'{word}'")) || is_named(&format!("\"{word}\"")))
        });
        let has_other_sheets =
            |schema: &Schema| schema.parts.iter().any(|part| part.sheets.len() > 1);
        let mut raw = sources.iter().filter(|meta| {
            meta.schema
                .as_ref()
                .is_none_or(|it| has_other_sheets(it) && message.contains("Worksheet"))
        });
        let raw =
            raw.find(|it| is_named(&it.alias) || it.files.iter().any(|(name, _)| is_named(name)));
        let is_at_a_limit =
            failed.end.stop.iter().any(|it| it.cause.limit(&Default::default()).is_some());
        let withheld = sources.iter().find(|meta| {
            meta.schema.as_ref().is_some_and(|it| !it.shows_files())
                && meta.files.iter().any(|(name, _)| stderr.contains(name))
        });
        match (error, raw) {
            _ if is_at_a_limit => Self::Code,
            _ if let Some(meta) = withheld => Self::Withheld(meta.alias.clone()),
            (Some("ModuleNotFoundError"), _) => Self::Import,
            (Some(error), _) if OF_THE_TEXT.contains(&error) => Self::Code,
            (_, Some(raw)) if code.language != dda_core::Language::Sql => {
                Self::Raw(raw.alias.clone())
            }
            _ if failed.end.failed_before_the_data() => Self::Code,
            (Some(error), _) if quotes_the_code || !OF_THE_VALUES.contains(&error) => {
                Self::CodeOrLabels
            }
            _ => Self::Values,
        }
    }
}
