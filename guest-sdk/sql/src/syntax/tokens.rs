//! DuckDB's spellings that the parser would misread or not know, respelled or refused before it sees them.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::failure::{Result, unsupported};

/// The name of the call that stands for `GROUPING SETS`.
pub const GROUPING_SETS: &str = "grouping sets";
// What is not supported, and what to write instead.
pub const PIVOT: (&str, &str) =
    ("`pivot` and `unpivot`", "write sum(x) FILTER (WHERE k = 'a') for each column, or UNION ALL");
pub const SAMPLE: (&str, &str) = ("`tablesample` and USING SAMPLE", "use WHERE random() < 0.1");

pub fn keyword(token: &TokenWithSpan) -> Keyword {
    if let Token::Word(word) = &token.token { word.keyword } else { Keyword::NoKeyword }
}

pub fn respelled(written: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let mut tokens: Vec<TokenWithSpan> = Vec::new();
    for mut next in written.into_iter().filter(|token| !matches!(token.token, Token::Whitespace(_)))
    {
        if let Token::EscapedStringLiteral(text) = next.token {
            next.token = Token::SingleQuotedString(text);
        }
        match &mut tokens[..] {
            [.., last]
                if last.token == Token::Mul
                    && next.token == Token::Mul
                    && last.span.end == next.span.start =>
            {
                last.token = Token::Caret;
            }
            [.., last] if keyword(last) == Keyword::GROUPING && keyword(&next) == Keyword::SETS => {
                last.token = Token::make_word(GROUPING_SETS, None);
            }
            // Inside the parentheses, the parser would give it to a call that ends the last argument.
            [.., way, last]
                if matches!(keyword(way), Keyword::IGNORE | Keyword::RESPECT)
                    && keyword(last) == Keyword::NULLS
                    && next.token == Token::RParen =>
            {
                tokens.insert(tokens.len() - 2, next);
            }
            [.., call, filter, last]
                if call.token == Token::RParen
                    && keyword(filter) == Keyword::FILTER
                    && last.token == Token::LParen
                    && keyword(&next) != Keyword::WHERE =>
            {
                tokens.extend([TokenWithSpan::new(Token::make_keyword("WHERE"), next.span), next]);
            }
            _ => tokens.push(next),
        }
    }
    tokens
}

/// The parser would take these clauses for a typing error, or for an alias.
pub fn refuse_unparsed(tokens: &[TokenWithSpan]) -> Result<()> {
    use Keyword::*;
    for (index, pair) in tokens.windows(2).enumerate() {
        let begins = index == 0 || tokens[index - 1].token == Token::LParen;
        let (what, instead) = match (keyword(&pair[0]), keyword(&pair[1])) {
            (Keyword::PIVOT | UNPIVOT, NoKeyword)
                if begins && matches!(pair[1].token, Token::Word(_)) =>
            {
                self::PIVOT
            }
            (ASOF, JOIN | LEFT | INNER) => (
                "`asof` joins",
                "use LEFT JOIN LATERAL (SELECT … WHERE b.day <= a.day ORDER BY b.day DESC LIMIT 1) ON true",
            ),
            (_, JOIN) if pair[0].to_string().eq_ignore_ascii_case("positional") => {
                ("`positional` joins", "join on row_number() OVER ()")
            }
            (USING, Keyword::SAMPLE) => self::SAMPLE,
            (EXCLUDE, CURRENT | GROUP | TIES | NO) => {
                ("`exclude` in a frame", "use one frame before the row and one after it")
            }
            _ => continue,
        };
        return unsupported(what, instead).map_err(|failure| failure.at(pair[0].span.start));
    }
    Ok(())
}
