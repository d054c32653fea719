//! Whether a rehearsal failed by the code's own fault, or by that of the made-up values.

use dda_core::Source;
use dda_verify::job::Finished;

use crate::run::meta::Meta;

/// Python's errors that no other data would cure.
const OF_THE_TEXT: [&str; 7] = [
    "SyntaxError",
    "IndentationError",
    "TabError",
    "NameError",
    "ImportError",
    "ModuleNotFoundError",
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
    /// Probably the code, since other values do not help: a misspelt column, say.
    CodeOrLabels,
    /// Probably the made-up values.
    Values,
    /// The code names this source, which has no table, so its synthetic files are empty.
    Raw(String),
}

impl Blame {
    pub(crate) fn of(failed: &Finished, code: &Source, sources: &[Meta]) -> Self {
        let stderr = String::from_utf8_lossy(failed.stderr.bytes());
        let heads =
            stderr.lines().rev().filter_map(|line| line.split(':').next()?.rsplit('.').next());
        let mut errors = heads.filter(|head| head.ends_with("Error") && !head.contains(' '));
        let error = errors.next().filter(|_| code.language.engine() == Some("python"));
        let is_named = |name: &str| {
            code.files.values().any(|file| String::from_utf8_lossy(file.bytes()).contains(name))
        };
        let mut raw = sources.iter().filter(|meta| meta.schema.is_none());
        let raw =
            raw.find(|it| is_named(&it.alias) || it.files.iter().any(|(name, _)| is_named(name)));
        let is_at_a_limit =
            failed.end.stop.iter().any(|it| it.cause.limit(&Default::default()).is_some());
        match (error, raw) {
            _ if is_at_a_limit => Self::Code,
            (Some(error), _) if OF_THE_TEXT.contains(&error) => Self::Code,
            (_, Some(raw)) if code.language != dda_core::Language::Sql => {
                Self::Raw(raw.alias.clone())
            }
            _ if failed.end.failed_before_the_data() => Self::Code,
            (Some(error), _) if !OF_THE_VALUES.contains(&error) => Self::CodeOrLabels,
            _ => Self::Values,
        }
    }
}
