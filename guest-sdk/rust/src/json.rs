//! As much JSON as it takes to read what the host writes, and to write figures. It is public
//! only for dda's own guests.

use std::path::Path;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    /// A number, `true`, `false` or `null`, as it was written.
    Word(String),
    Text(String),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

impl Json {
    /// Reads a file that the host wrote, which has no white space between tokens.
    pub fn read(path: impl AsRef<Path>) -> Option<Self> {
        Self::parse(&mut std::fs::read_to_string(path).ok()?.as_str())
    }

    fn parse(rest: &mut &str) -> Option<Self> {
        if eat(rest, '{') {
            let entry =
                |rest: &mut &str| Some((text(rest)?, eat(rest, ':').then(|| Self::parse(rest))??));
            return items(rest, '}', entry).map(Self::Object);
        }
        if eat(rest, '[') {
            return items(rest, ']', Self::parse).map(Self::List);
        }
        if rest.starts_with('"') {
            return text(rest).map(Self::Text);
        }
        let word;
        (word, *rest) = rest.split_at(rest.find([',', ']', '}']).unwrap_or(rest.len()));
        Some(Self::Word(word.into()))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Object(entries) = self else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Word(text) | Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn parsed<T: FromStr>(&self) -> Option<T> {
        self.as_str()?.parse().ok()
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub fn numbers<T: FromStr>(&self) -> Option<Vec<T>> {
        self.items()?.iter().map(Self::parsed).collect()
    }
}

fn eat(rest: &mut &str, expected: char) -> bool {
    rest.strip_prefix(expected).map(|after| *rest = after).is_some()
}

fn items<T>(rest: &mut &str, close: char, item: impl Fn(&mut &str) -> Option<T>) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while !eat(rest, close) {
        if !items.is_empty() && !eat(rest, ',') {
            return None;
        }
        items.push(item(rest)?);
    }
    Some(items)
}

/// The host escapes only quotes, backslashes and control characters, so no surrogates occur.
fn text(rest: &mut &str) -> Option<String> {
    let mut characters = rest.strip_prefix('"')?.chars();
    let mut text = String::new();
    loop {
        text.push(match characters.next()? {
            '"' => break,
            '\\' => match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'b' => '\u{8}',
                'f' => '\u{c}',
                'u' => char::from_u32(
                    u32::from_str_radix(&characters.by_ref().take(4).collect::<String>(), 16)
                        .ok()?,
                )?,
                other => other,
            },
            other => other,
        });
    }
    *rest = characters.as_str();
    Some(text)
}

pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\0'..' ' => quoted += &format!("\\u{:04x}", character as u32),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_nested_values_and_escapes() {
        let json = Json::parse(&mut r#"{"a":[1.5,{"b":null}],"c":"x\"\n\u001bé,}"}"#).unwrap();
        assert_eq!(json.get("c").unwrap().as_str(), Some("x\"\n\u{1b}é,}"));
        let inner = Json::Object(vec![("b".into(), Json::Word("null".into()))]);
        assert_eq!(json.get("a"), Some(&Json::List(vec![Json::Word("1.5".into()), inner])));
    }

    #[test]
    fn quotes_what_json_forbids() {
        assert_eq!(quote("a\"\\\né"), r#""a\"\\\u000aé""#);
    }
}
