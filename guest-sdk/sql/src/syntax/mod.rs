//! From source text to syntax trees, and the names in them.

mod dialect;
mod params;
mod pivot;
mod tokens;

use std::collections::BTreeSet;

use sqlparser::ast::{Ident, ObjectName, Query, Statement};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer};

use crate::failure::{Failure, Result};
use dialect::Analytic;
pub use params::Params;
pub use pivot::PIVOT_ON;
pub use tokens::{GROUPING_SETS, SAMPLE, UNPIVOT};
use tokens::{keyword, refuse_unparsed, respelled};

const MAX_NESTING: usize = 200;

/// Each statement with its tokens. All are parsed before any runs, so a typo costs no time.
pub fn parse(source: &str) -> Result<Vec<(Statement, Vec<TokenWithSpan>)>> {
    let tokens = Tokenizer::new(&Analytic, source).tokenize_with_location();
    let tokens =
        respelled(tokens.map_err(|error| Failure::from(error.message).at(error.location))?);
    let statements = tokens.split(|token| token.token == Token::SemiColon);
    statements.filter(|tokens| !tokens.is_empty()).map(statement).collect()
}

fn statement(tokens: &[TokenWithSpan]) -> Result<(Statement, Vec<TokenWithSpan>)> {
    refuse_unparsed(tokens)?;
    let mut parser = parser_of(tokens);
    let statement = parser.parse_statement();
    let statement =
        statement.map_err(|error| in_a_subquery(tokens).unwrap_or(syntax_error(error, tokens)))?;
    match parser.peek_token() {
        TokenWithSpan { token: Token::EOF, .. } => Ok((statement, tokens.to_vec())),
        TokenWithSpan { token, span } => Err(Failure::from(format!(
            "syntax error at `{token}`; is a comma, an operator or a `;` missing before it?"
        ))
        .at(span.start)),
    }
}

fn parser_of(tokens: &[TokenWithSpan]) -> Parser<'static> {
    Parser::new(&Analytic)
        .with_recursion_limit(MAX_NESTING)
        .with_tokens_with_locations(tokens.to_vec())
}

/// Where a subquery fails, the parser tries another reading, and tells only of that one's failure.
fn in_a_subquery(tokens: &[TokenWithSpan]) -> Option<Failure> {
    let mut open = Vec::new();
    tokens.iter().enumerate().find_map(|(index, token)| {
        open.extend((token.token == Token::LParen).then_some(index + 1));
        let start = open.pop_if(|_| token.token == Token::RParen)?;
        let inside =
            Some(&tokens[start..=index]).filter(|inside| keyword(&inside[0]) == Keyword::SELECT)?;
        let mut parser = parser_of(inside);
        let parsed = parser.parse_query().and_then(|_| parser.expect_token(&Token::RParen));
        parsed.err().map(|error| syntax_error(error, inside))
    })
}

/// The parser gives the place only as the end of its message.
fn syntax_error(error: ParserError, tokens: &[TokenWithSpan]) -> Failure {
    let end = tokens.last().map_or(Location::new(1, 1), |token| token.span.end);
    let (ParserError::ParserError(text) | ParserError::TokenizerError(text)) = error else {
        return Failure::from(format!("this nests more than {MAX_NESTING} levels deep")).at(end);
    };
    let located = text.rsplit_once(" at Line: ").and_then(|(message, place)| {
        let (line, column) = place.split_once(", Column: ")?;
        Some((message, Location::new(line.parse().ok()?, column.parse().ok()?)))
    });
    let (message, at) = located.unwrap_or((&text, end));
    if message.starts_with("No infix parser") {
        return Failure::from(
            "not supported: this operator; use LIKE, or a function that the manual lists"
                .to_string(),
        )
        .at(at);
    }
    let message = message
        .replace("Expected:", "expected")
        .replace("Expected ", "expected ")
        .replace("found: EOF", "found the end of the statement")
        .replace("found:", "found");
    Failure::from(format!("syntax error: {message}")).at(at)
}

/// The query for these columns of a table, or for all if none is named.
pub fn select(columns: &[Ident], table: &ObjectName) -> Result<Query> {
    let columns: Vec<_> = columns.iter().map(Ident::to_string).collect();
    let columns = if columns.is_empty() { "*".into() } else { columns.join(", ") };
    let text = format!("SELECT {columns} FROM {table}");
    let query =
        Parser::new(&Analytic).try_with_sql(&text).and_then(|mut parser| parser.parse_query());
    Ok(*query.map_err(|error| error.to_string())?)
}

/// Names match in any case, quoted or not.
pub fn key(name: &Ident) -> String {
    name.value.to_lowercase()
}

pub fn dotted_key(name: &ObjectName) -> String {
    Vec::from_iter(name.0.iter().filter_map(|part| part.as_ident()).map(key)).join(".")
}

/// Adds `_1`, `_2` and so on to each name that came before, in any case.
pub fn distinct(mut names: Vec<String>) -> Vec<String> {
    let mut taken: BTreeSet<_> = names.iter().map(|name| name.to_lowercase()).collect();
    let mut seen = BTreeSet::new();
    for name in names.iter_mut().filter(|name| !seen.insert(name.to_lowercase())) {
        let mut numbered = (1_u32..).map(|number| format!("{name}_{number}"));
        if let Some(free) = numbered.find(|numbered| taken.insert(numbered.to_lowercase())) {
            *name = free;
        }
    }
    names
}
