//! Regular expressions, in the syntax of RE2, which DuckDB uses.

use std::cell::RefCell;

use regex::{Captures, Regex, RegexBuilder};

use super::call::Row;
use super::parse::Reader;
use super::{Call, Entry};
use crate::data::Value;
use crate::failure::{Result, fail};
use crate::plan::{Expr, Function};
use crate::types::Type::{self, Boolean, Integer, Text};

const TEST: &str = "(text, pattern[, options])";

pub const ALL: &[Entry<Expr>] = &[
    ("regexp_matches regexp_like", TEST, |call| test(call, false)),
    ("regexp_full_match", TEST, |call| test(call, true)),
    ("regexp_extract", "(text, pattern[, group][, options])", |call| {
        let has_group = call.args.get(2).is_some_and(|third| third.kind != Text);
        let kinds: &[Type] =
            if has_group { &[Text, Text, Integer, Text] } else { &[Text, Text, Text] };
        if has_group && !matches!(call.args[2].value(), Some(Value::Integer(0..=9))) {
            return fail!("`regexp_extract` takes a fixed group from 0 to 9");
        }
        let pattern = Pattern::new(call, kinds.len() - 1, false)?;
        pattern.apply(call.taking(kinds, 1)?, Text, move |regex, row| {
            let group = if has_group { row.integer(2) } else { 0 };
            let found = regex.captures(row.text(0)).and_then(|groups| groups.get(group as usize));
            Ok(found.map_or("", |found| found.as_str()).into())
        })
    }),
    ("regexp_replace", "(text, pattern, replacement[, options])", |call| {
        let pattern = Pattern::new(call, 3, false)?;
        let most = usize::from(!pattern.options.contains('g'));
        pattern.apply(call.taking(&[Text, Text, Text, Text], 1)?, Text, move |regex, row| {
            let pieces = replacement(row.text(2), regex.captures_len())?;
            let expand = |groups: &Captures| {
                let group = |group: usize| groups.get(group).map_or("", |found| found.as_str());
                String::from_iter(pieces.iter().map(|piece| piece.map_or_else(|text| text, group)))
            };
            Ok(Value::Text(regex.replacen(row.text(0), most, expand)))
        })
    }),
];

fn test(call: &Call, is_whole: bool) -> Result<Expr> {
    let args = call.taking(&[Text, Text, Text], 1)?;
    Pattern::new(call, 2, is_whole)?
        .apply(args, Boolean, |regex, row| Ok(regex.is_match(row.text(0)).into()))
}

/// Each piece is the number of a group, or else text. Only `\0` to `\9` and `\\` are special.
fn replacement(text: &str, groups: usize) -> Result<Vec<Result<usize, &str>>> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        pieces.push(Err(before));
        pieces.push(match after.bytes().next() {
            Some(b'\\') => Err("\\"),
            Some(digit @ b'0'..=b'9') if usize::from(digit - b'0') < groups => Ok((digit - b'0').into()),
            _ => return fail!("`regexp_replace` has a \\ in '{text:.80}' that names no group; write \\\\ for one itself"),
        });
        rest = &after[1..];
    }
    pieces.push(Err(rest));
    Ok(pieces)
}

struct Pattern {
    name: String,
    options: String,
    is_whole: bool,
}

impl Pattern {
    fn new(call: &Call, options_at: usize, is_whole: bool) -> Result<Self> {
        let options = if options_at < call.args.len() {
            call.constant_text(options_at)?
        } else {
            String::new()
        };
        let known = if call.name == "regexp_replace" { "cilmnpsg \t\n" } else { "cilmnps \t\n" };
        if let Some(unknown) = options.chars().find(|option| !known.contains(*option)) {
            return fail!("`{}` has no option '{unknown}'", call.name);
        }
        Ok(Self { name: call.name.into(), options, is_whole })
    }

    fn compile(&self, pattern: &str) -> Result<Regex> {
        let last_of = |rivals: &str| self.options.chars().rfind(|option| rivals.contains(*option));
        let pattern =
            if self.options.contains('l') { regex::escape(pattern) } else { translated(pattern) };
        let build = |pattern: &str| {
            let mut builder = RegexBuilder::new(pattern);
            builder.case_insensitive(last_of("ci") == Some('i'));
            builder.dot_matches_new_line(last_of("mnps") == Some('s')).build()
        };
        let whole =
            |regex| if self.is_whole { build(&format!("\\A(?:{pattern})\\z")) } else { Ok(regex) };
        build(&pattern).and_then(whole).or_else(|error| {
            let error = error.to_string();
            let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            fail!("`{}` cannot read its pattern: {reason}", self.name)
        })
    }

    fn apply(
        self,
        args: Vec<Expr>,
        kind: Type,
        body: impl for<'a> Fn(&Regex, &Row<'a>) -> Result<Value<'a>> + 'static,
    ) -> Result<Expr> {
        let fixed = if let Some(Value::Text(pattern)) = args[1].value() {
            pattern.into()
        } else {
            String::new()
        };
        let (name, latest) = (self.name.clone(), RefCell::new((self.compile(&fixed)?, fixed)));
        let function = Function::by_row(&name, &kind, false, move |row| {
            let mut latest = latest.borrow_mut();
            if latest.1 != row.text(1) {
                *latest = (self.compile(row.text(1))?, row.text(1).into());
            }
            body(&latest.0, row)
        });
        let can_fail = args[1..].iter().any(|arg| arg.value().is_none());
        Ok(Expr::call(function.failing(can_fail), kind, args))
    }
}

/// The same pattern for the `regex` crate, whose `\d`, `\s`, `\w` and `\b` know more than ASCII, and
/// which gives `\<`, and `&&` or `[` in a class, meanings that they lack in RE2.
fn translated(pattern: &str) -> String {
    let (mut out, mut rest) = (String::new(), pattern);
    // In a class, where its members begin.
    let mut members: Option<usize> = None;
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        match (character, members) {
            ('\\', _) => {
                let escaped = rest.chars().next();
                rest = &rest[escaped.map_or(0, char::len_utf8)..];
                let negation =
                    if escaped.is_some_and(|one| one.is_ascii_uppercase()) { "^" } else { "" };
                out += &match escaped {
                    Some('d' | 'D') => format!("[{negation}0-9]"),
                    Some('s' | 'S') => format!("[{negation}\\t\\n\\f\\r ]"),
                    Some('w' | 'W') => format!("[{negation}0-9A-Za-z_]"),
                    Some(edge @ ('b' | 'B')) => format!("(?-u:\\{edge})"),
                    Some(plain @ ('<' | '>')) => plain.into(),
                    other => String::from_iter(['\\'].into_iter().chain(other)),
                };
            }
            ('[', None) => {
                let is_negated = rest.starts_with('^');
                rest = &rest[is_negated.into()..];
                out += if is_negated { "[^" } else { "[" };
                members = Some(out.len());
            }
            ('[', Some(_)) if rest.starts_with(':') && rest.contains(":]") => {
                let name;
                (name, rest) = rest.split_once(":]").unwrap_or_default();
                out += &format!("[{name}:]");
            }
            (']', Some(start)) if out.len() > start => {
                out.push(']');
                members = None;
            }
            ('[' | ']' | '&' | '~', Some(_)) => out.extend(['\\', character]),
            ('-', Some(start)) if out.len() == start || out.ends_with('-') => out += "\\x2d",
            ('{', None)
                if !out.ends_with("\\p")
                    && !out.ends_with("\\P")
                    && !out.ends_with("\\x")
                    && !is_count(rest) =>
            {
                out += "\\{"
            }
            _ => out.push(character),
        }
    }
    out
}

/// Whether what follows a `{` makes it a repetition, as in `{2}`, `{2,}` and `{2,5}`.
fn is_count(text: &str) -> bool {
    let mut rest = Reader(text);
    let least = rest.digits(usize::MAX);
    if rest.eat(",") {
        rest.digits(usize::MAX);
    }
    !least.is_empty() && rest.eat("}")
}
