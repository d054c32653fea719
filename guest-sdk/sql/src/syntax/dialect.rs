//! DuckDB's grammar. The parser's own version of it reads `f(a = 1)` as a named argument, and
//! binds `^` and `||` otherwise than DuckDB does.

use std::any::TypeId;

use datafusion::sql::sqlparser::ast::{Expr, UnaryOperator};
use datafusion::sql::sqlparser::dialect::{Dialect, DuckDbDialect};
use datafusion::sql::sqlparser::keywords::{Keyword, RESERVED_FOR_COLUMN_ALIAS};
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::Token;

// Among the parser's own: comparison 20, `+` 30, `*` 40, `::` 50.
const CONCATENATION: u8 = 25;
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

    fn is_column_alias(&self, keyword: &Keyword, _parser: &mut Parser) -> bool {
        // Other dialects reserve these, and a list would end before them as at a trailing comma.
        let is_free =
            [Keyword::TOP, Keyword::VIEW, Keyword::SORT, Keyword::CLUSTER, Keyword::MINUS];
        is_free.contains(keyword) || !RESERVED_FOR_COLUMN_ALIAS.contains(keyword)
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        match parser.peek_token_ref().token {
            Token::Caret => Some(Ok(POWER)),
            Token::StringConcat => Some(Ok(CONCATENATION)),
            _ => None,
        }
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        parser.consume_token(&Token::Minus).then(|| {
            let expr = Box::new(parser.parse_subexpr(NEGATION)?);
            Ok(Expr::UnaryOp { op: UnaryOperator::Minus, expr })
        })
    }

    supports!(
        allow_extract_single_quotes,
        supports_bitwise_shift_operators,
        supports_comma_separated_trim,
        supports_dictionary_syntax,
        supports_filter_during_aggregation,
        supports_group_by_expr,
        supports_nested_comments,
        supports_notnull_operator,
        supports_numeric_literal_underscores,
        supports_order_by_all,
        supports_select_wildcard_exclude,
        supports_select_wildcard_replace,
        supports_trailing_commas,
        supports_window_clause_named_window_reference,
        supports_window_function_null_treatment_arg
    );
}
