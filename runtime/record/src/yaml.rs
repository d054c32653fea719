//! YAML as people mean it: a name such as `no`, `010` or `1.10` is the text that was written.

use std::fmt;

use dda_core::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, de};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use crate::grid::parameter_value;

/// What a template has where the analyst is to write.
pub const PLACEHOLDER: &str = "TODO";

/// Where a scalar stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Key,
    Value,
    Item,
}

/// The config, whose keys and lists hold only names. A repeated key is an error, and so is an
/// unknown one where `T` denies them.
pub fn parse<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    let text = quoted(text, |place, _| place != Place::Value);
    parse_with(&text, file, serde_saphyr::Options::default())
}

/// A definition or a correction, which holds only text.
pub fn parse_texts<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    let is_null = |word: &str| matches!(word, "~" | "null" | "Null" | "NULL");
    let text = quoted(text, |place, word| place != Place::Value || !is_null(word));
    parse_with(&text, file, serde_saphyr::Options::default())
}

/// The spec, where an item of a list means what it means after `--param`.
pub(crate) fn parse_spec<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    let text = quoted(text, |place, word| {
        place == Place::Key || place == Place::Item && parameter_value(word).is_string()
    });
    parse_typed(&text, file)
}

/// With the types that YAML 1.2 gives.
pub(crate) fn parse_typed<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    parse_with(text, file, serde_saphyr::options! { strict_booleans: true })
}

fn parse_with<T: DeserializeOwned>(
    text: &str,
    file: &str,
    options: serde_saphyr::Options,
) -> Result<T> {
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let message =
            error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
        // To an analyst a variant is code.
        let message = message.replace("unknown variant", "unknown value");
        Error::input(format!("{file}: {message}"), format!("correct that line of {file}"))
    })
}

/// Whether YAML might take a bare word for a number, a boolean or a null.
fn may_be_typed(word: &str) -> bool {
    const WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    word.chars().all(|c| c.is_ascii_alphanumeric() || "+-._~".contains(c))
        && (word.starts_with(|c: char| !c.is_ascii_alphabetic())
            || WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

/// `text` with quotes round each such word that `is_text`. Once serde has a typed value, its
/// spelling is lost. Faults are left for the real parse to report, on the same lines.
fn quoted(text: &str, is_text: impl Fn(Place, &str) -> bool) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    // For each open list or mapping, the place of its next node.
    let mut open = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(std::result::Result::ok) {
        match event {
            Event::SequenceStart { .. } => open.push(Place::Item),
            Event::MappingStart { .. } => open.push(Place::Key),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => drop(open.pop()),
            Event::Scalar { ref value, style: ScalarStyle::Plain { .. }, tag: None, .. } => {
                if let Some(range) = span.byte_range().filter(|range| range.start >= copied)
                    && text.get(range.clone()) == Some(value)
                    && may_be_typed(value)
                    && open.last().is_some_and(|&place| is_text(place, value))
                {
                    result.extend([&text[copied..range.start], "\"", value, "\""]);
                    copied = range.end;
                }
            }
            _ => {}
        }
        let ends_a_node = matches!(
            event,
            Event::Scalar { .. }
                | Event::Alias { .. }
                | Event::SequenceEnd { .. }
                | Event::MappingEnd { .. }
        );
        match open.last_mut().filter(|_| ends_a_node) {
            Some(place @ Place::Key) => *place = Place::Value,
            Some(place @ Place::Value) => *place = Place::Key,
            _ => {}
        }
    }
    result + &text[copied..]
}

/// Whether `text` is blank, or still the placeholder.
pub fn is_unwritten(text: &str) -> bool {
    let rest = text.trim().strip_prefix(PLACEHOLDER);
    text.trim().is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
}

/// A list of texts, which people also write as one text, or leave blank.
pub fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    struct Texts;

    impl<'de> de::Visitor<'de> for Texts {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("text, or a list of texts")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }

        fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
            Ok(vec![text.into()])
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(list))
        }
    }

    deserializer.deserialize_any(Texts)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn keys_and_items_stay_as_written_and_other_values_keep_their_types() {
        let text = "é: 1 # 2\n1.1: {010: yes, 10: [n, 1.10, null]}\n1.10:\n  - &a 010\n  - *a\n  - {on: }\n";
        assert_eq!(
            parse::<Value>(text, "f").unwrap(),
            json!({
                "é": 1,
                "1.1": {"010": true, "10": ["n", "1.10", "null"]},
                "1.10": ["010", "010", {"on": null}]
            })
        );
    }
}
