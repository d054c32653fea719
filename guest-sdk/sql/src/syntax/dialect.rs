//! DuckDB's grammar. The parser's own version of it reads `f(a = 1)` as a named argument, and
//! binds several operators otherwise than DuckDB does. Grouping sets are read as calls here, since the
//! parser's own rule for them refuses a key that begins with a parenthesis.

use std::any::TypeId;

use sqlparser::ast::{Expr, UnaryOperator};
use sqlparser::dialect::{Dialect, DuckDbDialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::tokens::keyword;

// Among the parser's own: comparison 20, `+` 30, `*` 40, `::` 50.
const MEMBERSHIP: u8 = 22;
const OTHER_OPERATOR: u8 = 25;
const POWER: u8 = 44;
const NEGATION: u8 = 46;

#[derive(Debug)]
pub struct Analytic;

macro_rules! supports {
    ($($feature:ident),*) => {$(
        fn $feature(&self) -> bool {
            true
        }
    )*};
}

impl Dialect for Analytic {
    fn dialect(&self) -> TypeId {
        TypeId::of::<DuckDbDialect>()
    }

    fn is_identifier_start(&self, character: char) -> bool {
        character.is_alphabetic() || character == '_'
    }

    fn is_identifier_part(&self, character: char) -> bool {
        character.is_alphanumeric() || character == '_'
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        match parser.peek_token_ref().token {
            Token::Caret => Some(Ok(POWER)),
            Token::StringConcat
            | Token::Ampersand
            | Token::Pipe
            | Token::ShiftLeft
            | Token::ShiftRight
            | Token::Tilde
            | Token::TildeAsterisk
            | Token::ExclamationMarkTilde
            | Token::ExclamationMarkTildeAsterisk => Some(Ok(OTHER_OPERATOR)),
            _ => None,
        }
    }

    fn prec_value(&self, precedence: Precedence) -> u8 {
        match precedence {
            Precedence::Between | Precedence::Like => MEMBERSHIP,
            other => DuckDbDialect.prec_value(other),
        }
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        if parser.consume_tokens(&[Token::LParen, Token::RParen]) {
            return Some(Ok(Expr::Tuple(Vec::new())));
        }
        // After `ANY (`, the parser's own rule ends a subquery in parentheses before its UNION.
        if matches!(
            keyword(parser.get_previous_token()),
            Keyword::ANY | Keyword::ALL | Keyword::SOME
        ) && parser.get_current_token().token == Token::LParen
            && parser.peek_token_ref().token == Token::LParen
            && let Some(query) = parser.maybe_parse(|parser| parser.parse_query()).ok().flatten()
        {
            return Some(Ok(Expr::Subquery(query)));
        }
        parser.consume_token(&Token::Minus).then(|| {
            let expr = Box::new(parser.parse_subexpr(NEGATION)?);
            Ok(Expr::UnaryOp { op: UnaryOperator::Minus, expr })
        })
    }

    /// The parser's own rule takes a list that begins with a subquery for that subquery alone.
    fn parse_infix(
        &self,
        parser: &mut Parser,
        left: &Expr,
        _: u8,
    ) -> Option<Result<Expr, ParserError>> {
        let negated = parser.peek_keyword(Keyword::NOT);
        let ahead = |place: usize| parser.peek_nth_token_ref(place + usize::from(negated));
        if keyword(ahead(0)) != Keyword::IN
            || [1, 2].iter().any(|&at| ahead(at).token != Token::LParen)
        {
            return None;
        }
        let list = parser.maybe_parse(|parser| {
            (0..2 + usize::from(negated)).for_each(|_| parser.advance_token());
            let list = parser.parse_comma_separated(Parser::parse_expr)?;
            parser.expect_token(&Token::RParen).map(|_| list)
        });
        Some(list.transpose()?.map(|list| Expr::InList {
            expr: Box::new(left.clone()),
            list,
            negated,
        }))
    }

    supports!(
        allow_extract_single_quotes,
        supports_bitwise_shift_operators,
        supports_comma_separated_trim,
        supports_dictionary_syntax,
        supports_filter_during_aggregation,
        supports_from_first_select,
        supports_nested_comments,
        supports_notnull_operator,
        supports_numeric_literal_underscores,
        supports_order_by_all,
        supports_select_wildcard_exclude,
        supports_select_wildcard_replace,
        supports_string_escape_constant,
        supports_trailing_commas,
        supports_window_clause_named_window_reference
    );
}
