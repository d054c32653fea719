//! Programs in Python, JavaScript or R. They are not parsed in full: strings are followed through
//! variables, lists and joined paths, to the calls that they are handed to.

mod calls;
mod sql;
mod tokens;

use std::collections::HashMap;

use super::UNKNOWN;
use super::options::among;
use super::syntax::MAX_BYTES;
use super::walker::Walker;
use calls::Invocation;
use tokens::Token;

/// Brackets deeper than this are read as if they stood alone.
const MAX_DEPTH: usize = 64;
const MAX_ITEMS: usize = 64;
const MAX_TEXT: usize = 16 << 10;

/// One string, or those of a list. Empty if it is no string, or is not known.
type Value = Vec<String>;

impl Walker {
    /// `file` is where the program lies.
    pub fn code(&mut self, code: &str, file: Option<&str>) {
        let cwd = self.shell.cwd.clone();
        let file = Value::from_iter(file.map(|file| self.locate(file).display().to_string()));
        let mut variables =
            HashMap::from([("__dirname".into(), parent(&file)), ("__file__".into(), file)]);
        self.statements(&code[..code.floor_char_boundary(MAX_BYTES)], &mut variables);
        self.shell.cwd = cwd;
    }

    fn statements(&mut self, code: &str, variables: &mut HashMap<String, Value>) {
        let tokens = tokens::tokens(code);
        let mut reader = Reader { walker: self, rest: &tokens, variables, depth: 0 };
        while !reader.rest.is_empty() {
            reader.item();
        }
    }
}

struct Reader<'a> {
    walker: &'a mut Walker,
    rest: &'a [Token],
    variables: &'a mut HashMap<String, Value>,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn take(&mut self, mark: char) -> bool {
        let found = self.rest.first() == Some(&Token::Mark(mark));
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    /// An expression, with the name that it is given by `=` or `in`. Takes at least one token.
    fn item(&mut self) -> (Option<&'a str>, Value) {
        let (name, is_variable) = match self.rest {
            [Token::Name(_), Token::Mark('='), Token::Mark('=' | '>'), ..] => (None, false),
            [Token::Name(name), Token::Mark('='), ..] => (Some(name), self.depth == 0),
            [Token::Name(name), Token::Mark(':'), Token::Name(kind), Token::Mark('='), ..]
                if among(kind, "Path str Final string") =>
            {
                self.rest = &self.rest[2..];
                (Some(name), self.depth == 0)
            }
            [Token::Name(name), Token::Name(word), ..] if among(word, "in of") => {
                (Some(name), true)
            }
            _ => (None, false),
        };
        self.rest = &self.rest[if name.is_some() { 2 } else { 0 }..];
        let value = self.expression();
        if let Some(name) = name.filter(|_| is_variable) {
            self.variables.insert(name.clone(), value.clone());
        }
        (name.map(String::as_str), value)
    }

    fn expression(&mut self) -> Value {
        let mut value = self.chain();
        loop {
            value = match () {
                () if self.take('/') => join(&value, "/", &self.chain()),
                () if self.take('+') => join(&value, "", &self.chain()),
                () => return value,
            };
        }
    }

    /// A value, with the attributes and calls that follow it.
    fn chain(&mut self) -> Value {
        let Some((first, rest)) = self.rest.split_first() else { return Value::new() };
        self.rest = rest;
        let mut names = Vec::new();
        let mut value = match first {
            Token::Text { text, formats: true } => vec![self.format(text)],
            Token::Text { text, .. } => vec![text.clone()],
            Token::Name(name) if among(name, "in if and or not return await with else") => {
                return Value::new();
            }
            Token::Name(name) => {
                names.push(name.as_str());
                self.variables.get(name.as_str()).cloned().unwrap_or_default()
            }
            Token::Mark(open @ ('(' | '[')) => {
                let items = self.items(if *open == '(' { ')' } else { ']' });
                // An unknown item keeps its place, as among the words of a command.
                let values = items.into_iter().flat_map(|(_, value)| match *open {
                    '[' => or_unknown(&value),
                    _ => value,
                });
                values.take(MAX_ITEMS).collect()
            }
            Token::Mark(_) => return Value::new(),
        };
        loop {
            if let [Token::Mark('.'), Token::Name(name), rest @ ..] = self.rest {
                names.push(name);
                self.rest = rest;
                value = match (name.as_str(), rest) {
                    (_, [Token::Mark('('), ..]) => value,
                    ("parent", _) => parent(&value),
                    ("parents", [Token::Mark('['), Token::Name(place), ..]) => {
                        let above = place.parse::<u8>().unwrap_or_default();
                        (0..=above).fold(value, |value, _| parent(&value))
                    }
                    _ => Value::new(),
                };
            } else if self.take('(') {
                let arguments = self.items(')');
                let call = Invocation { names: &names, receiver: value, arguments };
                value = self.walker.invocation(call);
            } else if self.take('[') {
                let keys = self.items(']');
                if let (Some(&"environ"), [(_, key)]) = (names.last(), keys.as_slice()) {
                    value = self.walker.variable(&key.concat());
                }
            } else {
                return value;
            }
        }
    }

    fn items(&mut self, close: char) -> Vec<(Option<&'a str>, Value)> {
        let mut items = Vec::new();
        if self.depth >= MAX_DEPTH {
            return items;
        }
        self.depth += 1;
        let mut begins = true;
        while !self.rest.is_empty() && !self.take(close) {
            if self.take(',') {
                begins = true;
            } else if !self.take('\n') {
                let item = self.item();
                items.extend(begins.then_some(item));
                begins = false;
            }
        }
        self.depth -= 1;
        items
    }

    fn format(&mut self, text: &str) -> String {
        let text = text.replace("${", "{");
        let mut parts = text.split('{');
        let mut result = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (inner, after) = part.split_once('}').unwrap_or(("", part));
            if inner.contains('(') {
                self.walker.statements(inner, self.variables);
            }
            let value = self.variables.get(inner).and_then(|value| value.first());
            result
                .extend([value.filter(|_| result.len() < MAX_TEXT).map_or(UNKNOWN, |v| v), after]);
        }
        result
    }
}

fn or_unknown(value: &[String]) -> Value {
    if value.is_empty() { vec![UNKNOWN.into()] } else { value.to_vec() }
}

fn parent(paths: &[String]) -> Value {
    paths.iter().filter(|path| !path.ends_with(UNKNOWN)).map(|path| format!("{path}/..")).collect()
}

fn join(heads: &[String], separator: &str, tails: &[String]) -> Value {
    if heads.is_empty() && tails.is_empty() {
        return Value::new();
    }
    let tails = or_unknown(tails);
    let pair = |head: &String, tail: &String| match separator {
        "/" if tail.starts_with('/') => tail.clone(),
        _ if head.len() + tail.len() > MAX_TEXT => UNKNOWN.into(),
        _ => format!("{head}{separator}{tail}"),
    };
    let heads = or_unknown(heads);
    let pairs = heads.iter().flat_map(|head| tails.iter().map(|tail| pair(head, tail)));
    pairs.take(MAX_ITEMS).collect()
}
