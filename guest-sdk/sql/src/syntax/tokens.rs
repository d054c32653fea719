//! DuckDB's spellings that the parser would misread or not know, respelled or refused before it sees them.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::failure::{Result, unsupported};
use crate::functions::calendar::Unit;

/// The name of the call that stands for `GROUPING SETS`.
pub const GROUPING_SETS: &str = "grouping sets";
// What is not supported, and what to write instead.
pub const UNPIVOT: (&str, &str) = ("`unpivot`", "write a SELECT for each column, with UNION ALL");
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
            // These hints change no result.
            [.., last]
                if keyword(last) == Keyword::AS && keyword(&next) == Keyword::MATERIALIZED => {}
            [.., before, last]
                if [keyword(before), keyword(last), keyword(&next)]
                    == [Keyword::AS, Keyword::NOT, Keyword::MATERIALIZED] =>
            {
                _ = tokens.pop()
            }
            [.., last] if next.to_string().eq_ignore_ascii_case("isnull") && ends_a_value(last) => {
                tokens.extend(
                    ["IS", "NULL"]
                        .map(|word| TokenWithSpan::new(Token::make_keyword(word), next.span)),
                );
            }
            // A text goes on in the quotes on the next line.
            [.., TokenWithSpan { token: Token::SingleQuotedString(text), span }]
                if span.end.line < next.span.start.line
                    && let Token::SingleQuotedString(more) = &next.token =>
            {
                text.push_str(more);
                span.end = next.span.end;
            }
            _ => tokens.push(next),
        }
    }
    for index in 0..tokens.len() {
        if is_a_name(&tokens, index)
            && let Token::Word(word) = &mut tokens[index].token
        {
            word.keyword = Keyword::NoKeyword;
        }
        // The parser's ASOF is another dialect's. GLOBAL is a mark that it lets any join have.
        if let [first, second, ..] = &mut tokens[index..]
            && matches!(
                keyword(second),
                Keyword::JOIN | Keyword::LEFT | Keyword::INNER | Keyword::RIGHT | Keyword::FULL
            )
            && let Token::Word(word) = &mut first.token
            && word.keyword == Keyword::ASOF
        {
            word.keyword = Keyword::GLOBAL;
        }
    }
    super::pivot::as_selects(tokens)
}

fn ends_a_value(token: &TokenWithSpan) -> bool {
    use Keyword::*;
    match token.token {
        Token::Word(_) => !matches!(
            keyword(token),
            AS | SELECT | WHERE | AND | OR | NOT | WHEN | THEN | ELSE | BY | ON
        ),
        _ => {
            matches!(token.token, Token::RParen | Token::Number(..) | Token::SingleQuotedString(_))
        }
    }
}

/// Whether a word that the parser has a use for is here the name of a column or a table.
fn is_a_name(tokens: &[TokenWithSpan], index: usize) -> bool {
    use Keyword::*;
    let end = TokenWithSpan::new_eof();
    let at =
        |step: isize| index.checked_add_signed(step).and_then(|at| tokens.get(at)).unwrap_or(&end);
    let is_unit = |token: &TokenWithSpan| {
        Unit::named(&token.to_string()).is_ok() && token.to_string().len() > 2
    };
    let (before, after) = (at(-1), at(1));
    match keyword(at(0)) {
        _ if before.token == Token::Period || after.token == Token::Period => true,
        TOP => !matches!(after.token, Token::Number(..)),
        SORT | CLUSTER | DISTRIBUTE | CONNECT => keyword(after) != BY,
        START | MINUS | OPEN | GLOBAL | SETTINGS => true,
        Keyword::SAMPLE => keyword(before) != USING,
        VIEW => !matches!(keyword(before), CREATE | DROP | REPLACE | TEMP | TEMPORARY),
        EXCLUDE => {
            before.token != Token::Mul
                && !matches!(keyword(after), CURRENT | TIES | NO)
                && !matches!(keyword(before), PRECEDING | FOLLOWING | ROW)
        }
        VALUES | TRIM | STRUCT => after.token != Token::LParen,
        EXISTS => after.token != Token::LParen && !matches!(keyword(before), IF | NOT),
        INTERVAL => {
            let is_literal = match after.token {
                Token::Number(..)
                | Token::SingleQuotedString(_)
                | Token::Placeholder(_)
                | Token::LParen => true,
                Token::Minus => is_unit(at(3)),
                _ => {
                    keyword(after) == NoKeyword
                        && matches!(after.token, Token::Word(_))
                        && is_unit(at(2))
                }
            };
            !is_literal
        }
        _ => false,
    }
}

/// The parser would take these clauses for a typing error, or for an alias.
pub fn refuse_unparsed(tokens: &[TokenWithSpan]) -> Result<()> {
    use Keyword::*;
    for (index, pair) in tokens.windows(2).enumerate() {
        let begins = index == 0 || tokens[index - 1].token == Token::LParen;
        let (what, instead) = match (keyword(&pair[0]), keyword(&pair[1])) {
            (Keyword::UNPIVOT, NoKeyword) if begins && matches!(pair[1].token, Token::Word(_)) => {
                self::UNPIVOT
            }
            (_, JOIN) if pair[0].to_string().eq_ignore_ascii_case("positional") => {
                ("`positional` joins", "join on row_number() OVER ()")
            }
            (USING, Keyword::SAMPLE) => self::SAMPLE,
            (EXCLUDE, CURRENT | GROUP | TIES | NO) => {
                ("`exclude` in a frame", "use one frame before the row and one after it")
            }
            (IN, _) if pair[1].token == Token::LBracket => ("a list after `in`", "write IN (…)"),
            (RENAME, _) if index > 0 && tokens[index - 1].token == Token::Mul => {
                ("`rename`", "write * EXCLUDE (old), old AS new")
            }
            _ => continue,
        };
        return unsupported(what, instead).map_err(|failure| failure.at(pair[0].span.start));
    }
    Ok(())
}
