//! The parser knows only the standard's `t PIVOT (… FOR … IN …)`. DuckDB's short form is respelled:
//! `PIVOT t ON a USING f GROUP BY g` as `SELECT f FROM t WHERE "pivot on"(a) GROUP BY g`.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::tokens::keyword;

/// No query can spell it without quotes.
pub const PIVOT_ON: &str = "pivot on";

/// How many tokens come before one of `ends` outside any parentheses, or before the query's end.
fn until(tokens: &[TokenWithSpan], ends: &[Keyword]) -> usize {
    let mut depth = 0;
    let ends_it = |token: &TokenWithSpan| {
        depth += i32::from(token.token == Token::LParen) - i32::from(token.token == Token::RParen);
        depth < 0 || token.token == Token::SemiColon || depth == 0 && ends.contains(&keyword(token))
    };
    tokens.iter().position(ends_it).unwrap_or(tokens.len())
}

fn begins_with(tokens: &[TokenWithSpan], word: Keyword) -> bool {
    tokens.first().is_some_and(|first| keyword(first) == word)
}

pub fn as_selects(mut tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    use Keyword::*;
    for at in (0..tokens.len()).rev() {
        let (span, rest) = (tokens[at].span, &tokens[at + 1..]);
        let is_standard = || {
            matches!(rest, [open, inside @ ..]
                if open.token == Token::LParen && begins_with(&inside[until(inside, &[FOR])..], FOR))
        };
        if keyword(&tokens[at]) != PIVOT || is_standard() {
            continue;
        }
        let (table, rest) = rest.split_at(until(rest, &[ON, SELECT, FROM, WHERE]));
        if table.is_empty() || !begins_with(rest, ON) {
            continue;
        }
        let (on, rest) = rest.split_at(until(rest, &[USING, GROUP, ORDER, LIMIT]));
        let using = &rest[..until(rest, &[GROUP, ORDER, LIMIT])];
        let own = |token| vec![TokenWithSpan::new(token, span)];
        let word = |word| own(Token::make_word(word, None));
        let (open, close) = (|| own(Token::LParen), || own(Token::RParen));
        let results = match using {
            [] => [word("count"), open(), own(Token::Mul), close()].concat(),
            [_, results @ ..] => results.into(),
        };
        let select = [
            word("SELECT"),
            results,
            word("FROM"),
            table.into(),
            word("WHERE"),
            word(PIVOT_ON),
            open(),
            on[1..].into(),
            close(),
        ];
        let end = at + table.len() + on.len() + using.len();
        tokens.splice(at..=end, select.concat());
    }
    tokens
}
