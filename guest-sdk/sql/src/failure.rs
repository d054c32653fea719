//! What went wrong, where in the source, and in words meant for an analyst.

use std::panic::{self, PanicHookInfo};
use std::process;

use datafusion::arrow::error::ArrowError;
use datafusion::common::utils::datafusion_strsim::levenshtein;
use datafusion::common::{Column, DataFusionError, SchemaError};
use datafusion::sql::sqlparser::tokenizer::{Location, Token, TokenWithSpan};

pub const CLOCKS: [&str; 5] = ["now", "today", "current_date", "current_time", "current_timestamp"];
const NAMES_LISTED: usize = 20;
const TYPE_NAMES: [(&str, &str); 6] = [
    ("Utf8View", "text"),
    ("Utf8", "text"),
    ("UInt64", "integer"),
    ("Int64", "integer"),
    ("Float64", "float"),
    ("Date32", "date"),
];
const SHOWN_BEFORE: usize = 60;
const SHOWN_WIDTH: usize = 120;

#[derive(Debug)]
pub struct Failure {
    pub at: Location,
    pub message: String,
}

impl Failure {
    pub fn new(at: Location, message: impl Into<String>) -> Self {
        Self { at, message: message.into() }
    }

    /// An error in the statement that consists of `tokens`.
    pub fn within(tokens: &[TokenWithSpan], error: &DataFusionError) -> Self {
        let error = error.iter().next().unwrap_or(error);
        let message = describe(error.find_root(), tokens);
        let planned = error.diagnostic().and_then(|diagnostic| diagnostic.span);
        let at = match planned {
            Some(span) => Location::new(span.start.line, span.start.column),
            None => mention(tokens, &message).unwrap_or(start_of(tokens)),
        };
        Self { at, message }
    }

    pub fn render(&self, source: &str) -> String {
        let (line, column) = (self.at.line.max(1) as usize, self.at.column.max(1) as usize);
        let text = source.lines().nth(line - 1).unwrap_or_default();
        let skipped = if column > SHOWN_WIDTH { column - SHOWN_BEFORE } else { 0 };
        let shown = text.chars().skip(skipped).take(SHOWN_WIDTH);
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let label = format!("  line {line}: ");
        let width = label.len() + column - skipped;
        format!("main.sql:{line}:{column}: {}\n{label}{shown}\n{:>width$}\n", self.message, '^')
    }
}

fn start_of(tokens: &[TokenWithSpan]) -> Location {
    tokens.first().map_or(Location::new(1, 1), |token| token.span.start)
}

/// Where the statement has the first thing that `message` quotes. An operator or a function that
/// it has several times could be any of them, and then the statement's start is the honest answer.
fn mention(tokens: &[TokenWithSpan], message: &str) -> Option<Location> {
    let quoted = message.split('`').nth(1)?;
    let name = quoted.rsplit('.').next()?;
    let mut found = tokens.iter().filter(|token| match &token.token {
        Token::Word(word) => word.value.to_lowercase() == name,
        Token::SingleQuotedString(text) => text == quoted,
        Token::DoubleColon => quoted == "cast",
        other => other.to_string() == quoted,
    });
    let first = found.next()?;
    (!message.starts_with('`') || found.next().is_none()).then_some(first.span.start)
}

fn describe(error: &DataFusionError, tokens: &[TokenWithSpan]) -> String {
    match error {
        DataFusionError::SchemaError(error, _) => match error.as_ref() {
            SchemaError::FieldNotFound { field, valid_fields } => {
                no_column(field, valid_fields, tokens)
            }
            SchemaError::AmbiguousReference { field } => {
                format!("more than one column is called `{}`; put its table before it", field.name)
            }
            other => other.to_string(),
        },
        DataFusionError::ArrowError(error, _) => match error.as_ref() {
            ArrowError::ArithmeticOverflow(detail) => format!("a number overflows ({detail})"),
            ArrowError::CastError(detail)
            | ArrowError::ComputeError(detail)
            | ArrowError::InvalidArgumentError(detail)
            | ArrowError::ParseError(detail) => plain(detail),
            other => other.to_string(),
        },
        DataFusionError::NotImplemented(detail) => format!("not supported: {}", plain(detail)),
        DataFusionError::Plan(detail)
        | DataFusionError::Execution(detail)
        | DataFusionError::Internal(detail) => plain(detail),
        other => plain(&other.message()),
    }
}

/// Drops what DataFusion says to a programmer: lists of candidates, dumps of syntax trees, and
/// Arrow's names for types.
fn plain(detail: &str) -> String {
    if let Some((_, rest)) = detail.split_once("While expanding wildcard, column \"")
        && let Some((column, _)) = rest.split_once('"')
    {
        return format!("the column `{column}` must be in GROUP BY, or inside an aggregate");
    }
    let mut line = detail;
    for noise in ["\n", " { ", " (DataType: ", ". No function matches", ". Hint: Please try"] {
        line = line.split(noise).next().unwrap_or(line);
    }
    let line = match line.strip_prefix("Function '").and_then(|rest| rest.split_once('\'')) {
        Some((function, rest)) => format!("`{function}`{rest}"),
        None => format!("{line:.400}"),
    };
    TYPE_NAMES.iter().fold(line, |line, (arrow, ours)| line.replace(arrow, ours))
}

pub fn no_clock(name: &str) -> String {
    format!(
        "there is no `{name}`: a run must give the same result on any day, so write the date out \
         or pass it as a parameter"
    )
}

fn no_column(wanted: &Column, present: &[Column], tokens: &[TokenWithSpan]) -> String {
    let name = wanted.flat_name();
    if CLOCKS.contains(&name.as_str()) {
        return no_clock(&name);
    }
    let is_word = |token: &TokenWithSpan, text: &str| matches!(&token.token, Token::Word(word) if word.value.to_lowercase() == text);
    if tokens.windows(2).any(|pair| is_word(&pair[0], "as") && is_word(&pair[1], &name)) {
        return format!(
            "there is no column `{name}` here; to use an alias, select from a subquery or a CTE \
             that gives it"
        );
    }
    let spell = |column: &Column| match wanted.relation {
        Some(_) => column.flat_name(),
        None => column.name.clone(),
    };
    // Those with brackets are the planner's names for what the query computes.
    let names = present.iter().filter(|column| !column.name.contains('(')).map(spell).collect();
    no_such("column", &name, names)
}

/// Says that there is no such thing, and offers the nearest name, or else some that there are.
pub fn no_such(what: &str, wanted: &str, mut names: Vec<String>) -> String {
    names.sort();
    names.dedup();
    // Of two that are as far off, the one of the same length has two letters swapped.
    let distance = |name: &&String| (levenshtein(name, wanted), name.len().abs_diff(wanted.len()));
    let near = |name: &&String| {
        distance(name).0 <= 2.max(wanted.len() / 3)
            || (wanted.len() > 2 && name.starts_with(wanted))
    };
    let offer = match names.iter().filter(near).min_by_key(distance) {
        Some(nearest) => format!("; did you mean `{nearest}`?"),
        None if names.is_empty() => String::new(),
        None if names.len() <= NAMES_LISTED => format!("; the {what}s are: {}", names.join(", ")),
        None => {
            let nearest = names.iter().min_by_key(distance);
            nearest.map(|name| format!("; the nearest is `{name}`")).unwrap_or_default()
        }
    };
    format!("there is no {what} `{wanted}`{offer}")
}

/// Makes a panic, such as a checked overflow deep in a library, an error of this statement.
pub fn blame_panics_on(tokens: &[TokenWithSpan], source: &str) {
    let (at, source) = (start_of(tokens), source.to_string());
    panic::set_hook(Box::new(move |panic: &PanicHookInfo| {
        let detail = panic.payload_as_str().unwrap_or_default();
        let message = match detail {
            "capacity overflow" => "this statement needs more memory than a run can have".into(),
            _ if detail.contains("overflow") => "a number overflows in this statement".into(),
            _ => format!("the engine cannot run this statement: {}", plain(detail)),
        };
        eprint!("{}", Failure::new(at, message).render(&source));
        process::exit(1)
    }));
}
