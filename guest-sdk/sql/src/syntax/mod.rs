//! From source text to syntax trees that mean to DataFusion what the source means to DuckDB.

mod clauses;
mod dialect;
mod names;
mod params;
mod recursion;
mod rewrite;
mod using;

use datafusion::common::Result;
use datafusion::sql::sqlparser::ast::{Ident, ObjectName, Query, Statement};
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer};

use crate::failure::Failure;
use dialect::Analytic;
pub use names::{SYNONYMS, Spellings, distinct};
pub use params::Params;
pub use rewrite::rewrite;
pub use using::MergeKeys;

const MAX_NESTING: usize = 200;

/// Each statement with its tokens. All are parsed before any runs, so a typo costs no time.
pub fn parse(source: &str) -> Result<Vec<(Statement, Vec<TokenWithSpan>)>, Failure> {
    let tokens = Tokenizer::new(&Analytic, source).tokenize_with_location();
    let mut tokens = tokens.map_err(|error| Failure::new(error.location, error.message))?;
    // `**` is another way to write `^`.
    tokens.dedup_by(|second, first| {
        let is_power = first.token == Token::Mul && second.token == Token::Mul;
        if is_power {
            first.token = Token::Caret;
        }
        is_power
    });
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    let statements = tokens.split(|token| token.token == Token::SemiColon);
    statements.filter(|tokens| !tokens.is_empty()).map(statement).collect()
}

fn statement(tokens: &[TokenWithSpan]) -> Result<(Statement, Vec<TokenWithSpan>), Failure> {
    let parser = Parser::new(&Analytic).with_recursion_limit(MAX_NESTING);
    let mut parser = parser.with_tokens_with_locations(tokens.to_vec());
    let end = tokens.last().map_or(Location::new(1, 1), |token| token.span.end);
    let statement = parser.parse_statement().map_err(|error| syntax_error(error, end))?;
    match parser.peek_token() {
        TokenWithSpan { token: Token::EOF, .. } => Ok((statement, tokens.to_vec())),
        TokenWithSpan { token, span } => Err(Failure::new(
            span.start,
            format!(
                "syntax error at `{token}`; is a comma, an operator or a `;` missing before it?"
            ),
        )),
    }
}

/// The parser gives the place only as the end of its message.
fn syntax_error(error: ParserError, end: Location) -> Failure {
    let (ParserError::ParserError(text) | ParserError::TokenizerError(text)) = error else {
        return Failure::new(end, format!("this nests more than {MAX_NESTING} levels deep"));
    };
    let located = text.rsplit_once(" at Line: ").and_then(|(message, place)| {
        let (line, column) = place.split_once(", Column: ")?;
        Some((message, Location::new(line.parse().ok()?, column.parse().ok()?)))
    });
    let (message, at) = located.unwrap_or((&text, end));
    let message = message
        .replace("Expected:", "expected")
        .replace("Expected ", "expected ")
        .replace("found: EOF", "found the end of the statement")
        .replace("found:", "found");
    Failure::new(at, format!("syntax error: {message}"))
}

/// The query for these columns of a table, or for all if none is named.
pub fn select(columns: &[Ident], table: &ObjectName) -> Result<Query> {
    let columns: Vec<_> = columns.iter().map(Ident::to_string).collect();
    let columns = if columns.is_empty() { "*".into() } else { columns.join(", ") };
    let text = format!("SELECT {columns} FROM {table}");
    Ok(*Parser::new(&Analytic).try_with_sql(&text)?.parse_query()?)
}
