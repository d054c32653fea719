//! The expansion of words: braces, `~`, variables, substitutions, splitting and globs.

use std::{env, mem};

use brush_parser::ParserOptions;
use brush_parser::word::{
    self, BraceExpressionMember as Member, BraceExpressionOrText as Brace, Parameter,
    ParameterExpr, SpecialParameter, TildeExpr, WordPiece, WordPieceWithSource,
};
use dda_core::Result;
use glob::Pattern;

use super::UNKNOWN;
use super::lifted::Lifted;
use super::paths::{self, MAX_PATH, WILDCARDS};
use super::syntax::{self, MAX_BYTES};
use super::walker::Walker;
use crate::hosts::Host;

/// The words that are kept of one word with braces.
const MAX_CHOICES: usize = 64;
/// About what a word or a path takes in memory.
pub const WORD_BYTES: usize = 128;

#[derive(Default)]
struct Field {
    text: String,
    /// The same, with what was quoted escaped.
    pattern: String,
    is_glob: bool,
    /// Quotes make a field even of nothing.
    begun: bool,
}

#[derive(Default)]
struct Fields {
    done: Vec<Field>,
    last: Field,
    bytes: usize,
}

impl Fields {
    fn push(&mut self, text: &str, quoted: bool) {
        self.bytes += text.len();
        let text = if self.bytes > MAX_BYTES { UNKNOWN } else { text };
        self.last.text.push_str(text);
        if self.last.text.len() < MAX_PATH {
            self.last.pattern.push_str(&if quoted { Pattern::escape(text) } else { text.into() });
        }
        self.last.is_glob |= !quoted && text.contains(WILDCARDS);
        self.last.begun |= quoted || !text.is_empty();
    }

    fn end(&mut self) {
        self.done.extend(Some(mem::take(&mut self.last)).filter(|field| field.begun));
    }

    fn push_values(&mut self, values: &[String], quoted: bool) {
        let separates = |c: char| c.is_ascii_whitespace() || c == '\0';
        let most = if quoted { 1 } else { usize::MAX };
        for (index, part) in values.iter().flat_map(|v| v.splitn(most, separates)).enumerate() {
            if self.bytes > MAX_BYTES {
                return;
            } else if index > 0 {
                self.end();
            }
            self.push(part, quoted);
        }
    }

    fn finish(mut self) -> Vec<Field> {
        self.end();
        self.done
    }
}

impl Walker {
    /// The arguments that one word becomes.
    pub fn fields(&mut self, word: &str) -> Result<Vec<String>> {
        if !word.contains(['\'', '"', '\\', '$', '`', '~', '{', '*', '?', '[']) {
            return Ok(vec![word.into()]);
        }
        let mut arguments = Vec::new();
        for choice in choices(word)? {
            for field in self.expand(&choice, false, false)? {
                let is_glob = field.is_glob && field.text.len() < MAX_PATH;
                match is_glob.then(|| paths::expand(&field.pattern, &self.shell.cwd)) {
                    Some(found) if !found.is_empty() => {
                        self.spend(found.len() * WORD_BYTES)?;
                        let slash = if field.text.ends_with('/') { "/" } else { "" };
                        arguments.extend(found.iter().map(|p| format!("{}{slash}", p.display())));
                    }
                    _ => arguments.push(field.text),
                }
            }
        }
        Ok(arguments)
    }

    /// A word that is neither split nor globbed, as in an assignment.
    pub fn text(&mut self, word: &str) -> Result<String> {
        self.expand(word, true, false).map(joined)
    }

    pub fn document(&mut self, body: &str) -> Result<String> {
        if !body.contains(['$', '`', '\\']) {
            return Ok(body.into());
        }
        self.expand(body, true, true).map(joined)
    }

    fn expand(&mut self, word: &str, quoted: bool, is_document: bool) -> Result<Vec<Field>> {
        let (word, documents) = Lifted::bodies(word);
        let mut fields = Fields::default();
        self.pieces(&syntax::pieces(&word, is_document)?, quoted, &documents, &mut fields)?;
        self.spend(fields.bytes.min(MAX_BYTES) + fields.done.len() * WORD_BYTES)?;
        Ok(fields.finish())
    }

    fn pieces(
        &mut self,
        pieces: &[WordPieceWithSource],
        quoted: bool,
        documents: &Lifted,
        fields: &mut Fields,
    ) -> Result<()> {
        for WordPieceWithSource { piece, .. } in pieces {
            match piece {
                WordPiece::Text(text) => fields.push(&documents.restore(text), quoted),
                WordPiece::SingleQuotedText(text) => fields.push(&documents.restore(text), true),
                WordPiece::AnsiCQuotedText(text) => fields.push(&unescape(text), true),
                WordPiece::EscapeSequence(text) => fields.push(&text[1..], true),
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    fields.last.begun |= inner.is_empty();
                    self.pieces(inner, true, documents, fields)?;
                }
                WordPiece::TildeExpansion(tilde) => {
                    let name = match tilde {
                        TildeExpr::Home => "HOME",
                        TildeExpr::WorkingDir => "PWD",
                        TildeExpr::OldWorkingDir => "OLDPWD",
                        _ => UNKNOWN,
                    };
                    fields.push(&self.variable(name).concat(), true);
                }
                WordPiece::ParameterExpansion(expression) => {
                    let values = self.expression(expression)?;
                    self.spend(values.iter().map(String::len).sum())?;
                    fields.push_values(&values, quoted);
                }
                WordPiece::CommandSubstitution(command)
                | WordPiece::BackquotedCommandSubstitution(command) => {
                    let command = documents.restore(command);
                    let walk =
                        |walker: &mut Self| walker.subshell(|walker| walker.script(&command));
                    let printed = match self.capture(walk) {
                        Ok((_, printed)) => printed,
                        // bash goes on after backquotes that hold prose, as Markdown's do.
                        Err(_) if matches!(piece, WordPiece::BackquotedCommandSubstitution(_)) => {
                            self.step().map(|()| UNKNOWN.into())?
                        }
                        Err(error) => return Err(error),
                    };
                    fields.push_values(&[printed.trim_end_matches('\n').into()], quoted);
                }
                WordPiece::ArithmeticExpression(sum) => {
                    self.deeper(|walker| walker.document(&sum.value))?;
                    fields.push(UNKNOWN, true);
                }
            }
        }
        Ok(())
    }

    pub fn variable(&self, name: &str) -> Vec<String> {
        match (name, self.shell.variables.get(name), &self.effects.home) {
            ("PWD", ..) => vec![self.shell.cwd.display().to_string()],
            (_, Some(values), _) => values.to_vec(),
            ("HOME", _, Some(home)) => vec![home.display().to_string()],
            // A hook and the agent's shell both have it from the host.
            _ if Host::ALL.iter().any(|host| host.variable() == Some(name)) => {
                vec![env::var(name).unwrap_or(UNKNOWN.into())]
            }
            _ => vec![UNKNOWN.into()],
        }
    }

    fn parameter(&self, parameter: &Parameter) -> Vec<String> {
        let nth = |values: &[String], n: usize| values.get(n).cloned().into_iter().collect();
        match (parameter, &self.shell.positional) {
            (Parameter::Named(name), _) => nth(&self.variable(name), 0),
            (Parameter::NamedWithAllIndices { name, .. }, _) => self.variable(name),
            (Parameter::NamedWithIndex { name, index }, _) => {
                index.parse().map_or(vec![UNKNOWN.into()], |n| nth(&self.variable(name), n))
            }
            (Parameter::Positional(n), Some(all)) => nth(all, (*n as usize).saturating_sub(1)),
            (Parameter::Special(SpecialParameter::AllPositionalParameters { .. }), Some(all)) => {
                all.to_vec()
            }
            (Parameter::Special(SpecialParameter::ShellName), _) => self.variable("0"),
            _ => vec![UNKNOWN.into()],
        }
    }

    fn expression(&mut self, expression: &ParameterExpr) -> Result<Vec<String>> {
        use ParameterExpr as E;
        let (parameter, word) = match expression {
            E::Parameter { parameter, indirect: false } => return Ok(self.parameter(parameter)),
            E::UseDefaultValues { parameter, default_value: word, .. }
            | E::AssignDefaultValues { parameter, default_value: word, .. }
            | E::IndicateErrorIfNullOrUnset { parameter, error_message: word, .. }
            | E::RemoveSmallestSuffixPattern { parameter, pattern: word, .. }
            | E::RemoveLargestSuffixPattern { parameter, pattern: word, .. }
            | E::RemoveSmallestPrefixPattern { parameter, pattern: word, .. }
            | E::RemoveLargestPrefixPattern { parameter, pattern: word, .. } => (parameter, word),
            _ => return Ok(vec![UNKNOWN.into()]),
        };
        let value = self.parameter(parameter).join(" ");
        let word = self.deeper(|walker| walker.text(word.as_deref().unwrap_or_default()))?;
        let pattern = Pattern::new(&word).ok().filter(|_| value.len() < MAX_PATH);
        let matches = |text: &str| pattern.as_ref().is_some_and(|pattern| pattern.matches(text));
        let cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
        let mut heads = cuts.clone().filter(|(_, tail)| matches(tail)).map(|(head, _)| head);
        let mut tails = cuts.filter(|(head, _)| matches(head)).map(|(_, tail)| tail);
        let result = match expression {
            E::RemoveSmallestSuffixPattern { .. } => heads.next_back(),
            E::RemoveLargestSuffixPattern { .. } => heads.next(),
            E::RemoveSmallestPrefixPattern { .. } => tails.next(),
            E::RemoveLargestPrefixPattern { .. } => tails.next_back(),
            E::IndicateErrorIfNullOrUnset { .. } => None,
            _ => (value.is_empty() || value == UNKNOWN).then_some(word.as_str()),
        };
        Ok(vec![result.unwrap_or(&value).into()])
    }
}

fn joined(fields: Vec<Field>) -> String {
    fields.into_iter().map(|field| field.text).collect::<Vec<_>>().join(" ")
}

/// The common escapes of `$'…'`, `printf` and `echo -e`.
pub fn unescape(text: &str) -> String {
    let plain = |part: &str| part.replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'");
    text.split("\\\\").map(plain).collect::<Vec<_>>().join("\\")
}

fn choices(word: &str) -> Result<Vec<String>> {
    let opens = |piece: &WordPieceWithSource| matches!(&piece.piece, WordPiece::Text(text) if text.contains('{'));
    // The parser panics on a number in braces that does not fit in 64 bits.
    let numbers_fit = || word.split(|c: char| !c.is_ascii_digit()).all(|digits| digits.len() < 19);
    if word.contains('{')
        && word.len() < MAX_PATH
        && numbers_fit()
        && syntax::pieces(&Lifted::bodies(word).0, false)?.iter().any(opens)
        && let Ok(Some(parts)) = word::parse_brace_expansions(word, &ParserOptions::default())
    {
        return Ok(product(&parts));
    }
    Ok(vec![word.into()])
}

fn product(parts: &[Brace]) -> Vec<String> {
    let member = |member: &Member| -> Vec<String> {
        match *member {
            Member::Child(ref parts) => product(parts),
            Member::NumberSequence { start, end, .. } => {
                (start.min(end)..=start.max(end)).take(MAX_CHOICES).map(|n| n.to_string()).collect()
            }
            Member::CharSequence { start, end, .. } => {
                let letters = (start.min(end)..=start.max(end)).filter(char::is_ascii_alphabetic);
                letters.map(String::from).collect()
            }
        }
    };
    parts.iter().fold(vec![String::new()], |heads, part| {
        let tails = match part {
            Brace::Text(text) => vec![text.clone()],
            Brace::Expr(members) => members.iter().flat_map(member).collect(),
        };
        let all =
            heads.iter().flat_map(|head| tails.iter().map(move |tail| format!("{head}{tail}")));
        all.take(MAX_CHOICES).collect()
    })
}
