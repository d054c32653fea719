//! The `config.yaml` of Hermes, and the `cordis.patch.yml` of dsh.

use serde_json::{Value, json};

use super::lines::Lines;
use super::{Hook, Merged, dda_in, is_set, items};
use crate::hosts::hermes::EVENTS;

const DSH_ID: &str = "dda";

pub fn parse(text: &str) -> Result<Value, String> {
    serde_saphyr::from_str(text).map_err(|error| {
        error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter)
    })
}

/// Puts `item` in the list at `path`, in place of those that are dda's. Nothing else may change.
fn put(text: &str, path: &[&str], item: &str, is_ours: impl Fn(&Value) -> bool) -> Merged {
    let mut expected = parse(text)?;
    let mut list = &mut expected;
    for key in path {
        if !list.is_object() && !list.is_null() {
            return Err(format!("there is no mapping to hold `{key}`"));
        }
        list = &mut list[key];
    }
    let name = if path.is_empty() { "it".into() } else { format!("`{}`", path.join(".")) };
    if !list.is_array() && !list.is_null() {
        return Err(format!("{name} is not a list"));
    }
    let numbered = items(list).iter().enumerate();
    let stale: Vec<_> = numbered.filter(|(_, old)| is_ours(old)).map(|(at, _)| at).collect();
    let kept = items(list).iter().filter(|old| !is_ours(old));
    *list = kept.chain(items(&parse(item)?)).cloned().collect();

    let mut lines = Lines::of(text);
    lines.put(path, &stale, item);
    let merged = lines.text();
    if parse(&merged).is_ok_and(|found| found == expected) {
        Ok(merged)
    } else {
        Err(format!("{name} uses brackets or aliases, which dda does not edit"))
    }
}

pub fn with_hermes_hooks(text: &str, hook: &Hook) -> Merged {
    let settings = parse(text)?;
    // A string of JSON is one of YAML too.
    let item = format!("- command: {}", json!(hook.command()));
    let mut lacking = EVENTS.iter().filter(|event| !is_set(&settings, event, hook));
    lacking.try_fold(text.to_owned(), |text, event| {
        put(&text, &["hooks", event], &item, |entry| dda_in(entry, hook.host).is_some())
    })
}

fn inserted(patches: &Value) -> impl Iterator<Item = &Value> {
    items(patches)
        .iter()
        .flat_map(|patch| items(&patch["insert"]))
        .filter(|row| row["id"] == DSH_ID)
}

/// Whether the plugin at `url` is loaded, and no patch switches it off.
pub fn dsh_has_plugin(patches: &Value, url: &str) -> bool {
    let amended = items(patches).iter().filter(|patch| patch["id"] == DSH_ID);
    inserted(patches).any(|row| row["name"] == url)
        && inserted(patches).chain(amended).all(|row| row["disabled"] != true)
}

pub fn with_dsh_plugin(text: &str, url: &str) -> Merged {
    if dsh_has_plugin(&parse(text)?, url) {
        return Ok(text.into());
    }
    let item = format!("- insert:\n    - id: {DSH_ID}\n      name: {}", json!(url));
    let merged = put(text, &[], &item, |patch| {
        patch["id"] == DSH_ID || matches!(items(&patch["insert"]), [row] if row["id"] == DSH_ID)
    })?;
    match inserted(&parse(&merged)?).count() {
        1 => Ok(merged),
        _ => Err(format!("it has another entry with the id `{DSH_ID}`")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::Host;

    const HOOK: Hook = Hook { host: Host::Hermes, dda: "/it's a #path: \"x\"/dda" };

    #[test]
    fn every_line_of_the_user_outlasts_a_merge() {
        for text in [
            "",
            "# only a comment",
            "---\nmodel: a # which\n...\n",
            "model: a\nhooks:\n# none yet\nz: 1\n",
            "hooks:\n    pre_tool_call:\n    # mine\n    - command: a\n      matcher: terminal\n\n# next\nz: [1]",
            "\"hooks\":\n  output_spill: {max: 1}\n  pre_verify:\n    - command: |\n        a\n        - b\n",
            "prompt: |\n  hooks:\n    pre_verify: x\nother:\n  hooks: 1\n",
            "a: &shared {b: 1}\nc:\n  <<: *shared\n123: on\nbig: 12345678901234567890\n",
        ] {
            let merged = with_hermes_hooks(text, &HOOK).expect(text);
            let mut lines = merged.lines();
            assert!(text.lines().all(|line| lines.any(|kept| kept == line)), "{merged}");
            assert!(EVENTS.iter().all(|event| is_set(&parse(&merged).unwrap(), event, &HOOK)));
            assert_eq!(with_hermes_hooks(&merged, &HOOK).unwrap(), merged);
        }
    }

    #[test]
    fn an_empty_value_or_an_older_dda_gives_way() {
        let hook = Hook { dda: "/new/dda", ..HOOK };
        let text = "hooks:\n  pre_tool_call:\n  - command: /old/dda hook\n      hermes\n  # mine\n  - command: a\n  post_tool_call: [ ] # none\n";
        let expected = "hooks:\n  pre_tool_call:\n  # mine\n  - command: a\n  - command: \"/new/dda hook hermes\"\n  post_tool_call: # none\n    - command: \"/new/dda hook hermes\"\n";
        assert!(with_hermes_hooks(text, &hook).unwrap().starts_with(expected));
        assert_eq!(with_hermes_hooks("hooks: {}\n", &hook), with_hermes_hooks("", &hook));
    }

    #[test]
    fn what_cannot_be_edited_safely_is_refused() {
        for text in [
            "a: [",
            "- a list",
            "beyond_64_bits: 123456789012345678901234567890",
            "hooks: 3",
            "hooks: {pre_verify: [{command: a}]}",
            "hooks:\n  pre_verify: a",
            "hooks:\n  pre_tool_call: &same\n    - command: a\n  on_session_end: *same\n",
        ] {
            assert!(with_hermes_hooks(text, &HOOK).is_err(), "{text}");
        }
    }

    #[test]
    fn the_patches_of_dsh_keep_their_expressions() {
        let ours = "- insert:\n    - id: dda\n      name: \"file:///new\"\n";
        let theirs = "# mine\n- id: tools\n  config:\n    mode: !!js process.env.MODE || 'code'\n";
        let older = format!("{}{theirs}- id: dda\n  disabled: true\n", ours.replace("new", "old"));
        for text in [theirs, &older, &format!("{theirs}{ours}")] {
            assert_eq!(with_dsh_plugin(text, "file:///new").unwrap(), format!("{theirs}{ours}"));
        }
        assert_eq!(
            with_dsh_plugin("# none\n[]\n", "file:///new").unwrap(),
            format!("# none\n\n{ours}")
        );
    }
}
