//! Reading a hook's JSON. Every host names the event, the session and the tool with the same keys.

use std::fmt;
use std::path::PathBuf;

use dda_core::{Error, Result};
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use crate::event::{Act, Call, Event, Moment};

/// Hermes sends the whole conversation with each prompt.
pub const MAX_BYTES: usize = 64 << 20;

pub fn unreadable(cause: impl fmt::Display) -> Error {
    Error::input(
        format!("the hook's payload {cause}"),
        "try the call another way. If every call fails, a person should run `dda doctor`",
    )
}

pub fn parse(bytes: &[u8]) -> Result<Value> {
    if bytes.len() > MAX_BYTES {
        return Err(unreadable(format_args!("is over {} MiB", MAX_BYTES >> 20)));
    }
    serde_json::from_slice(bytes)
        .or_else(|_| serde_json::from_str(&well_formed(&String::from_utf8_lossy(bytes))))
        .map_err(|error| unreadable(format_args!("is not JSON: {error}")))
}

/// A host that cuts a text short may leave half of a surrogate pair, which serde refuses.
fn well_formed(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut well_formed, mut rest) = (String::new(), json.trim_start_matches('\u{feff}'));
    while let Some(start) = rest.find('\\') {
        well_formed += &rest[..start];
        rest = &rest[start..];
        let (kept, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (&rest[..12], 12),
            (Some(0xd800..0xe000), _) => ("\u{fffd}", 6),
            _ if rest.starts_with(r"\\") => (r"\\", 2),
            _ => (r"\", 1),
        };
        well_formed += kept;
        rest = &rest[length..];
    }
    well_formed + rest
}

/// What can be told of a payload before the place where it stops making sense.
#[derive(Default)]
pub struct Heading {
    pub event: Option<String>,
    pub session: Option<String>,
}

impl Heading {
    pub fn of(bytes: &[u8]) -> Self {
        let mut heading = Self::default();
        serde_json::Deserializer::from_slice(bytes).deserialize_map(&mut heading).ok();
        heading.session.take_if(|session| session.is_empty());
        heading
    }
}

impl<'de> Visitor<'de> for &mut Heading {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "hook_event_name" => self.event = map.next_value()?,
                "session_id" => self.session = map.next_value()?,
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

pub trait Fields {
    /// The text under `key`, unless it is empty.
    fn text(&self, key: &str) -> Option<&str>;

    /// A call whose argument is not where it belongs cannot be judged, and so must not pass.
    fn required(&self, key: &str) -> Result<&str> {
        self.text(key).ok_or_else(|| unreadable(format_args!("has no text under `{key}`")))
    }

    fn path(&self, key: &str) -> Result<PathBuf> {
        self.required(key).map(PathBuf::from)
    }

    /// The `command`, in the folder under `folder` if there is one.
    fn shell(&self, folder: Option<&str>) -> Result<Act> {
        let cwd = folder.and_then(|key| self.text(key)).map(PathBuf::from);
        Ok(Act::Shell { command: self.required("command")?.into(), cwd })
    }

    /// Below `path`, in the files that match the pattern under `glob`.
    fn search(&self, glob: &str) -> Act {
        let path = self.text("path").unwrap_or(".").into();
        Act::Search { path, glob: self.text(glob).map(Into::into) }
    }
}

impl Fields for Value {
    fn text(&self, key: &str) -> Option<&str> {
        self[key].as_str().filter(|text| !text.is_empty())
    }
}

pub fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

/// A search or a fetch, for one query or address or a list of them.
pub fn web(what: &Value) -> Act {
    Act::Web(texts(what).join(" "))
}

pub fn call(payload: &Value, acts: impl Fn(&str, &Value) -> Result<Vec<Act>>) -> Result<Call> {
    let (tool, input) = (payload.required("tool_name")?, &payload["tool_input"]);
    Ok(Call { tool: tool.into(), acts: acts(tool, input)?, texts: texts(input) })
}

pub fn event(payload: &Value, session: &str, moment: Moment) -> Result<Event> {
    // A hook starts in its host's folder.
    let cwd = std::path::absolute(payload.text("cwd").unwrap_or("."))
        .map_err(|_| unreadable("has no `cwd`"))?;
    Ok(Event { session: session.into(), parent: None, cwd, moment })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_was_cut_inside_a_character_is_still_read() {
        let read = |json: &[u8]| parse(json).unwrap().as_str().unwrap().to_owned();
        assert_eq!(
            read(br#""\ud83d\ude00 \ud83d \ude00\\ud83d\n""#),
            "😀 \u{fffd} \u{fffd}\\ud83d\n"
        );
        assert_eq!(read(b"\"caf\xc3\""), "caf\u{fffd}");
        assert_eq!(read("\u{feff}\"é\"".as_bytes()), "é");
        for broken in [r#""\ud83"#, r#""\uéééé""#, "\"\\", "", &"[".repeat(100_000)] {
            assert!(parse(broken.as_bytes()).unwrap_err().cause.contains("is not JSON"));
        }
    }
}
