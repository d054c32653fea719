//! The shell parser, behind limits. It recurses and backtracks, so depth is checked first.

use std::fmt::Display;

use brush_parser::word::{self, WordPieceWithSource};
use brush_parser::{ParserOptions, Token, ast};
use dda_core::text::{inert, thousands};
use dda_core::{Error, Result};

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
    // The tokenizer never comes to the end of a here-document whose tag is empty and unmet.
    let mut tags = text.split("<<").skip(1).map(|rest| rest.trim_start_matches(['-', ' ', '\t']));
    if tags.any(|tag| has_empty_tag(tag)) && !text.contains("\n\n") {
        return Err(unparsed("a here-document has an empty tag"));
    }
    let tokens =
        brush_parser::uncached_tokenize_str(&format!("{text}\n"), &options.tokenizer_options())
            .map_err(unparsed)?;
    check(&tokens)?;
    brush_parser::parse_tokens(&tokens, &options).map_err(unparsed)
}

fn has_empty_tag(rest: &str) -> bool {
    let after = rest.strip_prefix("''").or(rest.strip_prefix("\"\""));
    after.is_some_and(|after| after.is_empty() || after.starts_with('\n'))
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

/// The bodies of the here-documents within a word's `$(…)`. The parser of words would take the quotes
/// and brackets of their prose for syntax, so they are lifted out, and put back afterwards.
#[derive(Default)]
pub struct Documents(Vec<String>);

impl Documents {
    pub fn lift(word: &str) -> (String, Self) {
        let (mut kept, mut bodies) = (String::new(), Vec::new());
        let mut rest = word;
        while let Some((line, after)) = rest.split_once('\n') {
            kept.extend([line, "\n"]);
            rest = after;
            if let Some(length) = body_length(line, rest).filter(|_| kept.contains("$(")) {
                kept.push_str(&Self::mark(bodies.len()));
                bodies.push(rest[..length].to_owned());
                rest = &rest[length..];
            }
        }
        (kept + rest, Self(bodies))
    }

    pub fn restore(&self, text: &str) -> String {
        let bodies = self.0.iter().enumerate();
        bodies.fold(text.into(), |text, (index, body)| text.replace(&Self::mark(index), body))
    }

    fn mark(index: usize) -> String {
        format!("\u{e001}{index}\n")
    }
}

fn body_length(line: &str, rest: &str) -> Option<usize> {
    let tag = line.split_once("<<")?.1.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    let tag = tag.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        if !tag.is_empty() && line.trim_matches(['\t', '\n']) == tag {
            return Some(length);
        }
        length += line.len();
    }
    None
}
