//! Small pieces of wording.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::Value;

/// The longest that a name or a value is shown, in characters.
pub const MAX_SHOWN: usize = 200;
const MAX_COMPARED: usize = 500;
const MAX_OFFERED: usize = 8;

pub fn clip(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        None => text.into(),
        Some(_) => text.chars().take(most.saturating_sub(1)).chain(['…']).collect(),
    }
}

/// Says that `name` is unknown, and offers the nearest known one, or else some of them.
pub fn unknown<'a>(lack: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known = known.into_iter().take(MAX_COMPARED).filter(|known| known.len() <= MAX_SHOWN);
    let known: Vec<&str> = known.collect::<BTreeSet<_>>().into_iter().collect();
    let name = clip(name, MAX_SHOWN);
    let same = known.iter().copied().find(|known| known.eq_ignore_ascii_case(&name));
    let near = same.or_else(|| similar::get_close_matches(name.as_str(), &known, 1, 0.6).pop());
    let offer = match near {
        Some(near) => format!("; did you mean `{near}`?"),
        None if known.is_empty() => String::new(),
        None => {
            let more = if known.len() > MAX_OFFERED { " and more" } else { "" };
            format!("; there is `{}`{more}", known[..known.len().min(MAX_OFFERED)].join("`, `"))
        }
    };
    format!("{lack} `{name}`{offer}")
}

/// A parameter or a figure, with every digit that was recorded.
pub fn exact(value: &Value) -> String {
    clip(&value.as_str().map_or_else(|| value.to_string(), str::to_owned), MAX_SHOWN)
}

pub fn when(at: &str) -> String {
    let shown = |time: Timestamp| time.strftime("%-d %b %Y, %H:%M UTC").to_string();
    at.parse().map_or_else(|_| at.into(), shown)
}

/// `a`, `a and b`, `a, b and c`.
pub fn list(items: impl IntoIterator<Item = impl Into<String>>) -> String {
    let items: Vec<String> = items.into_iter().map(Into::into).collect();
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}
