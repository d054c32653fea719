//! The shell parser, behind limits. It recurses and backtracks, so depth is checked first.

use std::fmt::Display;

use brush_parser::word::{self, WordPieceWithSource};
use brush_parser::{ParserOptions, Token, ast};
use dda_core::text::{inert, thousands};
use dda_core::{Error, Result};

use super::lifted::Lifted;
use super::options::among;

pub const MAX_BYTES: usize = 1 << 20;
pub const MAX_NESTING: usize = 12;
const MAX_SUBSTITUTIONS: usize = 2_000;
const MAX_TOKENS: usize = 20_000;

pub fn too_much(what: impl Display) -> Error {
    Error::input(format!("the command {what}"), "split it into smaller commands")
}

pub fn too_deep() -> Error {
    too_much(format!("nests over {MAX_NESTING} levels deep"))
}

pub fn unparsed(why: impl Display) -> Error {
    let why: String = why.to_string().chars().take(200).collect();
    Error::input(
        format!("the command cannot be parsed as bash: {}", inert(&why)),
        "correct its syntax, or split it into simpler commands",
    )
}

pub fn program(text: &str) -> Result<ast::Program> {
    if text.len() > MAX_BYTES {
        return Err(too_much("is over 1 MiB long"));
    }
    let substitutions: usize = ["$(", "${", "$["].map(|s| text.matches(s).count()).iter().sum();
    if substitutions > MAX_SUBSTITUTIONS {
        return Err(too_much(format!(
            "has over {} substitutions",
            thousands(MAX_SUBSTITUTIONS as u64)
        )));
    }
    let options = ParserOptions::default();
    let (text, hidden) = Lifted::substitutions_after_tags(text);
    // Unless a line end follows an empty here-document tag, the tokenizer allocates without end.
    // A backslash may swallow the first. And for each closing bracket on a tag's line it may take
    // one more character after the body, and panics if there is none.
    let spare = if text.contains("<<") { text.matches([')', '}', ']']).count() } else { 0 };
    let text = format!("{text}\n\n{}\n\n", " ".repeat(spare));
    let mut tokens = brush_parser::uncached_tokenize_str(&text, &options.tokenizer_options())
        .map_err(unparsed)?;
    for token in &mut tokens {
        if let Token::Word(word, _) = token {
            *word = hidden.restore(word);
        }
    }
    check(&tokens)?;
    brush_parser::parse_tokens(&tokens, &options).map_err(unparsed)
}

fn check(tokens: &[Token]) -> Result<()> {
    if tokens.len() > MAX_TOKENS {
        return Err(too_much(format!("has over {} words", thousands(MAX_TOKENS as u64))));
    }
    let (mut parentheses, mut blocks, mut at_start) = (0_usize, 0_usize, true);
    for (index, token) in tokens.iter().enumerate() {
        let text = token.to_str();
        match text {
            "(" => parentheses += 1,
            ")" => parentheses = parentheses.saturating_sub(1),
            "if" | "for" | "while" | "until" | "case" | "{" if at_start => blocks += 1,
            "fi" | "done" | "esac" | "}" if at_start => blocks = blocks.saturating_sub(1),
            _ => {}
        }
        if parentheses + blocks > MAX_NESTING {
            return Err(too_deep());
        }
        // The parser panics on a descriptor that does not fit in 32 bits.
        if let Some(next @ Token::Operator(operator, _)) = tokens.get(index + 1)
            && operator.starts_with(['<', '>'])
            && token.location().end.index == next.location().start.index
            && text.len() > 9
            && text.bytes().all(|byte| byte.is_ascii_digit())
        {
            return Err(unparsed(format!("{text} is no file descriptor")));
        }
        at_start = matches!(token, Token::Operator(..))
            || (at_start
                && among(text, "if then elif else while until do { } fi done esac ! time"));
    }
    Ok(())
}

pub fn pieces(text: &str, is_document: bool) -> Result<Vec<WordPieceWithSource>> {
    if nesting(text, is_document) > MAX_NESTING {
        return Err(too_deep());
    }
    // `~1` is a place in the stack of folders, on which the parser panics if the number is long.
    let numbered =
        text.trim_start_matches(['~', '+', '-']).starts_with(|c: char| c.is_ascii_digit());
    let options = ParserOptions { tilde_expansion_at_word_start: !numbered, ..Default::default() };
    let parse = if is_document { word::parse_heredoc } else { word::parse };
    parse(text, &options).map_err(unparsed)
}

/// The depth of the brackets in a word that mean something to the shell.
fn nesting(text: &str, is_document: bool) -> usize {
    let mut open = Vec::new();
    let (mut depth, mut deepest, mut previous) = (0, 0, ' ');
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        let quoted = open.last().map_or(is_document, |closer| *closer == '"');
        match character {
            '\\' => _ = characters.next(),
            '\'' if !quoted => _ = characters.find(|next| *next == '\''),
            _ if open.last() == Some(&character) => {
                depth -= usize::from(open.pop() != Some('"'));
            }
            '"' if !quoted => open.push('"'),
            '(' | '{' | '[' if !quoted || previous == '$' => {
                open.push(match character {
                    '(' => ')',
                    '{' => '}',
                    _ => ']',
                });
                depth += 1;
                deepest = deepest.max(depth);
            }
            _ => {}
        }
        previous = character;
    }
    deepest
}
