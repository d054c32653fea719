//! What went wrong, where in the source, and in words meant for an analyst.

use std::panic::{self, PanicHookInfo};
use std::{io, process};

use sqlparser::tokenizer::{Location, Token, TokenWithSpan};
use strsim::levenshtein;

const NAMES_LISTED: usize = 20;
const SHOWN_BEFORE: usize = 60;
const SHOWN_WIDTH: usize = 120;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Failure {
    at: Option<Location>,
    message: String,
}

/// `Err` of a [`Failure`] with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => {
        Err($crate::failure::Failure::from(format!($($message)*)))
    };
}
pub(crate) use fail;

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { at: None, message }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        error.to_string().into()
    }
}

impl Failure {
    /// Gives it a place, unless it has a nearer one.
    pub fn at(self, place: Location) -> Self {
        Self { at: self.at.or((place.line > 0).then_some(place)), ..self }
    }

    /// Places it in the statement that consists of `tokens`.
    pub fn within(self, tokens: &[TokenWithSpan]) -> Self {
        let place = mention(tokens, &self.message).unwrap_or(start_of(tokens));
        self.at(place)
    }

    pub fn render(&self, source: &str) -> String {
        let at = self.at.unwrap_or(Location::new(1, 1));
        let (line, column) = (at.line.max(1) as usize, at.column.max(1) as usize);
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
    let name = quoted.rsplit('.').next()?.to_lowercase();
    let mut found = tokens.iter().filter(|token| match &token.token {
        Token::Word(word) => word.value.to_lowercase() == name,
        Token::SingleQuotedString(text) => text == quoted,
        Token::DoubleColon => quoted == "cast",
        other => other.to_string() == quoted,
    });
    let first = found.next()?;
    (!message.starts_with('`') || found.next().is_none()).then_some(first.span.start)
}

pub fn unsupported<T>(what: &str, instead: &str) -> Result<T> {
    fail!("not supported: {what}; {instead}")
}

/// Says that there is no such thing, and offers the nearest name, or else some that there are.
pub fn no_such(what: &str, wanted: &str, mut names: Vec<String>) -> Failure {
    let clocks = ["now", "today", "current_date", "current_time", "current_timestamp"];
    if clocks.contains(&wanted) {
        return Failure::from(format!(
            "there is no `{wanted}`: a run must give the same result on any day, so write the date \
             out or pass it as a parameter"
        ));
    }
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
        None => "; the manual's sql.md lists the functions, and `dda meta` the columns".into(),
    };
    format!("there is no {what} `{wanted}`{offer}").into()
}

/// Makes a panic, such as a checked overflow, an error of this statement.
pub fn blame_panics_on(tokens: &[TokenWithSpan], source: &str) {
    let (at, source) = (start_of(tokens), source.to_string());
    panic::set_hook(Box::new(move |panic: &PanicHookInfo| {
        let detail = panic.payload_as_str().unwrap_or_default();
        let message = match detail {
            "capacity overflow" => "this statement needs more memory than a run can have".into(),
            _ if detail.contains("overflow") => "a number overflows in this statement".into(),
            _ => format!("the engine cannot run this statement: {detail:.400}"),
        };
        eprint!("{}", Failure::from(message).at(at).render(&source));
        process::exit(1)
    }));
}
