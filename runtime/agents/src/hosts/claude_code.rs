//! Claude Code's command hooks. A subagent's calls carry its parent's `session_id`.

use dda_core::Result;
use serde_json::{Value, json};

use super::payload::{self, Fields, texts, web};
use crate::event::{Act, Answer, Event, Moment, Outcome};

pub const EVENTS: [&str; 5] =
    ["PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "Stop"];

pub fn event(payload: &Value) -> Result<Event> {
    let call = || payload::call(payload, acts);
    let moment = match payload.required("hook_event_name")? {
        "PreToolUse" => Moment::BeforeTool(call()?),
        "PostToolUse" => Moment::AfterTool(call()?, outcome(payload)),
        "PostToolUseFailure" => {
            let output = texts(&payload["error"]).concat();
            Moment::AfterTool(call()?, Outcome { succeeded: false, output })
        }
        "UserPromptSubmit" => Moment::Prompt { text: texts(&payload["prompt"]).concat() },
        "Stop" => Moment::TurnEnd {
            message: texts(&payload["last_assistant_message"]).concat(),
            can_go_on: true,
            again: payload["stop_hook_active"] == true,
        },
        _ => Moment::Other,
    };
    payload::event(payload, payload.required("session_id")?, moment)
}

fn acts(tool: &str, input: &Value) -> Result<Vec<Act>> {
    Ok(vec![match tool {
        "Bash" => input.shell(None)?,
        "Monitor" if input.text("command").is_some() => input.shell(None)?,
        "PowerShell" => Act::Code(input.required("command")?.into()),
        "Read" => Act::Read(input.path("file_path")?),
        "Grep" => input.search("glob"),
        "Write" | "Edit" | "MultiEdit" => Act::Write(input.path("file_path")?),
        "NotebookEdit" => Act::Write(input.path("notebook_path")?),
        "WebFetch" => web(&input["url"]),
        "WebSearch" => web(&input["query"]),
        "Artifact" | "SendUserFile" => {
            let files = [&input["file_path"], &input["files"]].into_iter().flat_map(texts);
            return Ok(files.map(|file| Act::Read(file.into())).chain([Act::Send]).collect());
        }
        _ => return Ok(Vec::new()),
    }])
}

fn outcome(payload: &Value) -> Outcome {
    let response = &payload["tool_response"];
    let is_unfinished = payload["tool_name"] == "Monitor"
        || payload["tool_input"]["run_in_background"] == true
        || response["interrupted"] == true
        || response.text("backgroundTaskId").is_some();
    // A status other than 0 that the host explains away, such as grep's 1, is reported as a success.
    let has_failed = response.text("returnCodeInterpretation").is_some()
        || response["success"] == false
        || response["isError"] == true;
    let output = match response["stdout"].as_str() {
        Some(stdout) => format!("{stdout}{}", response.text("stderr").unwrap_or_default()),
        None => texts(response).join("\n"),
    };
    Outcome { succeeded: !response.is_null() && !is_unfinished && !has_failed, output }
}

/// There is never a `permissionDecision`: "allow" would skip the user's own permission prompt.
pub fn reply(moment: &Moment, answer: &Answer) -> Option<Value> {
    let mut reply = json!({});
    if let Some(line) = &answer.line {
        reply["systemMessage"] = json!(line);
    }
    match (moment, &answer.stop, &answer.context) {
        (Moment::TurnEnd { .. }, Some(notice), _) => {
            reply["decision"] = "block".into();
            reply["reason"] = json!(notice);
        }
        (Moment::Prompt { .. }, _, Some(context)) => {
            reply["hookSpecificOutput"] =
                json!({"hookEventName": "UserPromptSubmit", "additionalContext": context});
        }
        _ => {}
    }
    (reply != json!({})).then_some(reply)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_ended_well_has_succeeded() {
        let succeeded = |input: Value, response: Value| {
            outcome(&json!({"tool_name": "Bash", "tool_input": input, "tool_response": response}))
                .succeeded
        };
        let plain = json!({"stdout": "ok", "stderr": "", "interrupted": false, "isImage": false});
        assert!(succeeded(json!({}), plain.clone()));
        assert!(!succeeded(json!({"run_in_background": true}), plain));
        assert!(!succeeded(json!({}), json!({"stdout": "", "interrupted": true})));
        assert!(!succeeded(json!({}), json!({"stdout": "", "backgroundTaskId": "b1"})));
        assert!(!succeeded(json!({}), json!({"returnCodeInterpretation": "No matches found"})));
        assert!(!succeeded(json!({}), Value::Null));
    }
}
