//! Keys: reading them from the environment, and keeping them out of what is shown or stored.

use std::cmp::Reverse;
use std::env;

use dda_core::{Error, Result};

use crate::Fault;

const MARK: &str = "[hidden]";
const MAX_LINE: usize = 300;
/// A shorter key is a stand-in, such as `ollama`, and hiding it in a reply would mangle words.
const SHORTEST_KEY: usize = 8;

pub(crate) fn read(variable: &str) -> Result<String> {
    let value = env::var_os(variable).unwrap_or_default();
    let value = value.to_string_lossy();
    match value.trim() {
        "" => Err(Error::input(
            format!("the environment variable {variable} is not set"),
            format!("export {variable} with the key as its value, then run the command again"),
        )),
        key if key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(key.to_owned()),
        _ => Err(Error::input(
            format!("{variable} holds a space or another character that no key has"),
            format!("copy the key again, and export it alone as {variable}"),
        )),
    }
}

/// The strings to strike from text that came from outside.
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(keys: impl IntoIterator<Item = String>) -> Self {
        // Some JSON writers escape a slash.
        let mut keys: Vec<_> =
            keys.into_iter().flat_map(|key| [key.replace('/', r"\/"), key]).collect();
        // A key that begins another must not leave the other's tail in view.
        keys.sort_by_key(|key| Reverse(key.len()));
        Self(keys)
    }

    /// A command brings its own keys, which can only be told by the names of their variables.
    pub fn of_environment() -> Self {
        Self::new(env::vars_os().filter_map(|(name, value)| {
            let name = name.to_str()?.to_ascii_uppercase();
            let named =
                ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|end| name.ends_with(end));
            let value = value.to_str()?.trim();
            (named && value.len() >= SHORTEST_KEY).then(|| value.to_owned())
        }))
    }

    pub fn hide(&self, text: &str) -> String {
        let keys = self.0.iter().filter(|key| key.len() >= SHORTEST_KEY);
        keys.fold(text.to_owned(), |text, key| text.replace(key, MARK))
    }

    /// One short line that is safe for a terminal. It is cut last, so no half of a key is left.
    pub fn line(&self, text: &str) -> String {
        let text = self.0.iter().fold(text.to_owned(), |text, key| text.replace(key, MARK));
        let words = text.split(|c: char| c.is_whitespace() || c.is_control());
        let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        match line.char_indices().nth(MAX_LINE) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        }
    }

    pub fn clean(&self, outcome: Result<String, Fault>) -> Result<String, Fault> {
        outcome.map(|text| self.hide(&text)).map_err(|fault| Fault {
            detail: self.line(&fault.detail),
            partial: fault.partial.map(|text| self.hide(&text)),
            ..fault
        })
    }
}
