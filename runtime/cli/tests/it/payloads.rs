//! `dda hook` on each host's tools, and on payloads that make no sense. Nothing here is run.

use std::fs::File;

use serde_json::{Value, json};

use crate::lab::{JOURNAL, Lab, Said};

const SOURCE: &str = "data/orders.csv";

impl Lab {
    pub fn hook(&self, host: &str, payload: impl ToString) -> Said {
        let file = self.outside("payload.json");
        std::fs::write(&file, payload.to_string()).unwrap();
        let mut hook = self.dda_command(&format!("hook {host}"));
        hook.stdin(File::open(file).unwrap()).output().unwrap().into()
    }
}

fn before_tool(host: &str, session: &str, tool: &str, input: &Value) -> Value {
    let event = match host {
        "claude-code" => "PreToolUse",
        "hermes" => "pre_tool_call",
        _ => "before_tool",
    };
    json!({"hook_event_name": event, "session_id": session, "tool_name": tool, "tool_input": input})
}

#[test]
fn each_tool_meets_its_guard_and_only_in_a_bound_session() {
    let lab = Lab::locked("a");
    lab.dda("start --session bound").ok();
    let patch = format!("*** Begin Patch\n*** Delete File: {JOURNAL}\n*** End Patch");
    for (host, tool, input, guard) in [
        ("claude-code", "Read", json!({"file_path": lab.path(SOURCE)}), "data"),
        ("claude-code", "Grep", json!({"pattern": "a", "glob": "*.csv"}), "data"),
        ("claude-code", "Monitor", json!({"command": "tail -f data/orders.csv"}), "data"),
        ("claude-code", "Write", json!({"file_path": lab.path(JOURNAL)}), "evidence"),
        ("claude-code", "NotebookEdit", json!({"notebook_path": "reports/a.ipynb"}), "publish"),
        ("claude-code", "WebSearch", json!({"query": "usual lift"}), "research"),
        ("claude-code", "WebFetch", json!({"url": "https://example.org"}), "research"),
        ("hermes", "terminal", json!({"command": "cat orders.csv", "workdir": "data"}), "data"),
        ("hermes", "search_files", json!({"pattern": "a", "path": "data"}), "data"),
        (
            "hermes",
            "execute_code",
            json!({"code": "print(open('data/orders.csv').read())"}),
            "data",
        ),
        ("hermes", "patch", json!({"mode": "patch", "patch": patch}), "evidence"),
        ("hermes", "web_extract", json!({"urls": ["https://example.org"]}), "research"),
        ("pi", "grep", json!({"pattern": "a", "path": SOURCE}), "data"),
        ("pi", "edit", json!({"path": JOURNAL}), "evidence"),
        ("dsh", "grep", json!({"pattern": "a", "include": "*.csv"}), "data"),
        ("dsh", "str_replace_editor", json!({"command": "view", "path": SOURCE}), "data"),
        ("dsh", "str_replace_editor", json!({"command": "create", "path": JOURNAL}), "evidence"),
        ("dsh", "web_search", json!({"query": "usual lift"}), "research"),
    ] {
        let refusal = lab.hook(host, before_tool(host, "bound", tool, &input)).exits(2);
        assert!(
            refusal.stderr.contains(&format!("The {guard} guard")),
            "{host} {tool}: {refusal:?}"
        );
        lab.hook(host, before_tool(host, "free", tool, &input)).ok();
    }
    for (host, tool, input) in [
        ("claude-code", "Grep", json!({"pattern": "a", "glob": "*.md"})),
        ("claude-code", "Glob", json!({"pattern": "data/*"})),
        ("hermes", "search_files", json!({"pattern": "*.csv", "target": "files"})),
        ("hermes", "a_new_tool", Value::Null),
    ] {
        let said = lab.hook(host, before_tool(host, "bound", tool, &input)).ok();
        assert_eq!(said.stdout + &said.stderr, "");
    }
}

#[test]
fn a_payload_that_cannot_be_judged_blocks_only_what_may_be_a_bound_call() {
    let lab = Lab::locked("a");
    let hosts = [("claude-code", "Bash"), ("hermes", "terminal"), ("pi", "bash"), ("dsh", "bash")];
    for (host, _) in hosts {
        lab.hook(host, "").exits(1).says("is not JSON");
    }
    lab.dda("start --session bound").ok();
    for (host, shell) in hosts {
        for (session, code) in [("bound", 2), ("free", 1)] {
            let payload = before_tool(host, session, shell, &json!({"command": 7})).to_string();
            lab.hook(host, &payload).exits(code).says("`command`");
            lab.hook(host, &payload[..payload.len() - 3]).exits(code).says("is not JSON");
        }
        lab.hook(host, "[]").exits(2);
    }
    assert_eq!(lab.hook("hermes", "").json()["action"], "block");
    lab.hook("claude-code", r#"{"hook_event_name": "Stop", "session_id": "bound", "#).exits(1);
}

#[test]
fn a_notice_that_hermes_cannot_take_waits_for_the_next_prompt() {
    let lab = Lab::with_a_run();
    lab.dda("start --session s").ok();
    let tell = |event: &str, extra: Value| {
        lab.hook("hermes", json!({"hook_event_name": event, "session_id": "s", "extra": extra}))
            .ok()
    };
    assert_eq!(tell("post_llm_call", json!({"assistant_response": "Verified."})).stdout, "");
    let prompt = || tell("pre_llm_call", json!({"user_message": "Thanks."}));
    assert!(prompt().json()["context"].as_str().unwrap().contains("retract"));
    assert_eq!(prompt().stdout, "");
}
