//! dda's entries in a host's own settings, which belong to the user: everything else is kept.

mod json;
mod lines;
mod yaml;

use dda_core::text::shell_word;
use serde_json::Value;

use super::Host;

pub use json::with_claude_code_hooks;
pub use yaml::{dsh_has_plugin, parse as parse_yaml, with_dsh_plugin, with_hermes_hooks};

/// Why a file cannot be merged into.
pub type Merged = Result<String, String>;

/// The command that a host is to run.
pub struct Hook<'a> {
    pub host: Host,
    pub dda: &'a str,
}

impl Hook<'_> {
    pub fn command(&self) -> String {
        format!("{} hook {}", shell_word(self.dda), self.host)
    }
}

/// The dda that an entry's `command` calls as a hook of `host`, even behind a wrapper such as `env`.
pub fn dda_in(entry: &Value, host: Host) -> Option<String> {
    match shlex::split(entry["command"].as_str()?)?.as_slice() {
        [.., dda, hook, name] if hook == "hook" && name == host.name() => {
            let file = std::path::Path::new(dda).file_name()?.to_str()?;
            file.contains("dda").then(|| dda.clone())
        }
        _ => None,
    }
}

/// Whether an entry, or a group of them, is on and applies to every tool.
pub fn is_unconditional(entry: &Value, host: Host) -> bool {
    let any = if host == Host::ClaudeCode { "*" } else { ".*" };
    entry["matcher"].as_str().is_none_or(|matcher| ["", ".*", any].contains(&matcher))
        && entry["if"].is_null()
        && entry["async"] != true
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The entries that `host` runs at every `event`.
pub fn entries<'a>(settings: &'a Value, event: &str, host: Host) -> Vec<&'a Value> {
    let applies = |entry: &&Value| is_unconditional(entry, host);
    let listed = items(&settings["hooks"][event]).iter().filter(applies);
    match host {
        Host::ClaudeCode => {
            listed.flat_map(|group| items(&group["hooks"])).filter(applies).collect()
        }
        _ => listed.collect(),
    }
}

/// Whether this dda, and no other, is already called at every `event`.
fn is_set(settings: &Value, event: &str, hook: &Hook) -> bool {
    let entries = entries(settings, event, hook.host);
    entries.into_iter().filter_map(|entry| dda_in(entry, hook.host)).eq([hook.dda])
}
