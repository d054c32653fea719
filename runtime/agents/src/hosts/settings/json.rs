//! Claude Code's `settings.json`.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::{Hook, Merged, dda_in, is_set};
use crate::hosts::claude_code::EVENTS;

/// JSON whose keys stay in the user's order.
#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum Ordered {
    Object(IndexMap<String, Ordered>),
    List(Vec<Ordered>),
    Other(Value),
}

impl Ordered {
    fn field(&mut self, key: &str, absent: Self) -> Option<&mut Self> {
        let Self::Object(fields) = self else { return None };
        Some(fields.entry(key.into()).or_insert(absent))
    }

    /// Takes dda's entries out of a group, and says whether it is still needed.
    fn outlasts(&mut self, hook: &Hook) -> bool {
        let Self::Object(fields) = self else { return true };
        let Some(Self::List(entries)) = fields.get_mut("hooks") else { return true };
        let was_empty = entries.is_empty();
        entries.retain(|entry| dda_in(&json!(entry), hook.host).is_none());
        was_empty || !entries.is_empty()
    }
}

pub fn with_claude_code_hooks(text: &str, hook: &Hook) -> Merged {
    let source = if text.trim().is_empty() { "{}" } else { text };
    let mut settings: Ordered = serde_json::from_str(source).map_err(|error| error.to_string())?;
    let before = json!(settings);
    let lacking: Vec<_> = EVENTS.iter().filter(|event| !is_set(&before, event, hook)).collect();
    if lacking.is_empty() {
        return Ok(text.into());
    }
    let hooks =
        settings.field("hooks", Ordered::Object(IndexMap::new())).ok_or("it is not an object")?;
    for event in lacking {
        let Some(Ordered::List(groups)) = hooks.field(event, Ordered::List(Vec::new())) else {
            return Err(format!("`hooks.{event}` cannot hold a list"));
        };
        groups.retain_mut(|group| group.outlasts(hook));
        let entry = json!({"type": "command", "command": hook.command()});
        groups.push(Ordered::Other(json!({"hooks": [entry]})));
    }

    let mut indents =
        text.lines().filter_map(|line| line.split_once('"')).map(|(indent, _)| indent);
    let indent = indents.find(|indent| !indent.is_empty() && indent.trim().is_empty());
    let mut merged = Vec::new();
    let formatter = PrettyFormatter::with_indent(indent.unwrap_or("  ").as_bytes());
    settings
        .serialize(&mut Serializer::with_formatter(&mut merged, formatter))
        .map_err(|error| error.to_string())?;
    Ok(format!("{}\n", String::from_utf8_lossy(&merged)))
}
