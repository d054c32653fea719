//! The shell hooks of Hermes Agent.

use std::path::PathBuf;

use dda_core::Result;
use serde_json::{Value, json};

use super::folder;
use super::payload::{self, Fields, texts, web};
use crate::Engine;
use crate::event::{Act, Answer, Event, Moment, Outcome};

/// `pre_verify` comes only in a turn that edited a file, so `post_llm_call` tells of the others.
pub const EVENTS: [&str; 6] = [
    "pre_tool_call",
    "post_tool_call",
    "pre_llm_call",
    "pre_verify",
    "post_llm_call",
    "subagent_start",
];

/// The payload's event, and before it the news of a child if there is any.
pub fn events(payload: &Value, engine: &Engine) -> Result<(Option<Event>, Event)> {
    let mut event = event(payload)?;
    // Hermes sets this for a worktree, a resumed session and a gateway.
    let given = std::env::var_os("TERMINAL_CWD").map(PathBuf::from);
    let given = given.filter(|folder| folder.is_absolute() && folder.is_dir());
    let known = folder::of(engine, event.parent.as_ref().unwrap_or(&event.session));
    event.cwd = known.or(given).unwrap_or(event.cwd);
    let task = task_of(payload, &event);
    for child in task.iter().chain([&event]).filter(|event| event.parent.is_some()) {
        folder::keep(engine, &child.session, &child.cwd);
    }
    if let Moment::AfterTool(call, _) = &event.moment
        && payload["tool_input"]["background"] != true
        && let Some(folder) = folder::after(call, &event.cwd, engine)
    {
        folder::keep(engine, &event.session, &folder);
    }
    Ok((task, event))
}

fn event(payload: &Value) -> Result<Event> {
    let (extra, call) = (&payload["extra"], || payload::call(payload, acts));
    let said = |key| texts(&extra[key]).join("\n");
    let moment = match payload.required("hook_event_name")? {
        "pre_tool_call" => Moment::BeforeTool(call()?),
        // It never ran, and may be the very call that dda refused.
        "post_tool_call" if extra["status"] == "blocked" => Moment::Other,
        "post_tool_call" => Moment::AfterTool(call()?, outcome(payload)),
        "pre_llm_call" => Moment::Prompt { text: said("user_message") },
        "pre_verify" => Moment::TurnEnd {
            message: said("final_response"),
            can_go_on: true,
            again: extra["attempt"].as_u64() > Some(0),
        },
        "post_llm_call" => {
            Moment::TurnEnd { message: said("assistant_response"), can_go_on: false, again: false }
        }
        "subagent_start" => {
            let child =
                payload::event(payload, extra.required("child_session_id")?, Moment::Other)?;
            return Ok(Event { parent: Some(payload.required("session_id")?.into()), ..child });
        }
        _ => Moment::Other,
    };
    let session =
        payload.required("session_id").or_else(|error| extra.text("task_id").ok_or(error));
    payload::event(payload, session?, moment)
}

/// The tools that a script of `execute_code` calls are reported under a task and no session, so the
/// task is made a child of the session first.
fn task_of(payload: &Value, event: &Event) -> Option<Event> {
    let task = payload["extra"].text("task_id").filter(|task| *task != event.session)?;
    matches!(&event.moment, Moment::BeforeTool(call) if call.tool == "execute_code").then(|| {
        Event {
            session: task.into(),
            parent: Some(event.session.clone()),
            cwd: event.cwd.clone(),
            moment: Moment::Other,
        }
    })
}

fn acts(tool: &str, input: &Value) -> Result<Vec<Act>> {
    Ok(vec![match tool {
        "terminal" => return Ok(attached(input).chain([input.shell(Some("workdir"))?]).collect()),
        "send_message" => return Ok(attached(input).collect()),
        "execute_code" => Act::Code(input.required("code")?.into()),
        // What is typed into a running program, which may be a shell or any other interpreter.
        "process" | "process_manage" => {
            let data = input.text("data").unwrap_or_default();
            let words = data.lines().filter_map(shlex::split);
            let commands =
                words.filter_map(|it| shlex::try_join(it.iter().map(String::as_str)).ok());
            let commands =
                commands.map(|it| Act::Shell { command: format!("env {it}"), cwd: None });
            return Ok(commands.chain(input.text("data").map(|it| Act::Code(it.into()))).collect());
        }
        "read_file" => Act::Read(input.path("path")?),
        "search_files" if !matches!(input.text("target"), Some("files" | "find")) => {
            input.search("file_glob")
        }
        "patch" if input["mode"] == "patch" => {
            return Ok(patched(input.required("patch")?)
                .map(|path| Act::Write(path.into()))
                .collect());
        }
        "write_file" | "patch" => Act::Write(input.path("path")?),
        "web_search" | "x_search" => web(&input["query"]),
        "web_extract" => web(&input["urls"]),
        "browser_navigate" => web(&input["url"]),
        "browser_exec" => {
            let code = input.required("code")?;
            let addresses = code.split(['"', '\'', '\n']).filter(|it| it.contains("://"));
            return Ok(addresses
                .map(|it| Act::Web(it.into()))
                .chain([Act::Code(code.into())])
                .collect());
        }
        _ => return Ok(Vec::new()),
    }])
}

/// A message takes along the file in each `MEDIA:PATH`.
fn attached(input: &Value) -> impl Iterator<Item = Act> {
    let all = texts(input).join(" ");
    let paths = all
        .split("MEDIA:")
        .skip(1)
        .filter_map(|it| it.split([' ', '\n', '"', '\'']).find(|it| !it.is_empty()));
    Vec::from_iter(paths.map(|path| Act::Read(path.into()))).into_iter()
}

/// The files in a patch's headings, such as `*** Update File: a` and `*** Move File: a -> b`.
fn patched(patch: &str) -> impl Iterator<Item = &str> {
    let headings = patch.lines().filter_map(|line| line.strip_prefix("***")?.split_once("File:"));
    headings
        .flat_map(|(verb, files)| files.splitn(if verb.trim() == "Move" { 2 } else { 1 }, "->"))
        .map(str::trim)
}

/// `status` is "ok" even for a command that failed, so its own result is read.
fn outcome(payload: &Value) -> Outcome {
    let whole = payload["extra"].text("result").unwrap_or_default();
    // Hermes may add a hint after the object.
    let result = serde_json::Deserializer::from_str(whole).into_iter::<Value>().next();
    let result = result.and_then(Result::ok).unwrap_or_default();
    let has_ended_well = match payload.text("tool_name") {
        // A command that went to the background has a `pid`, and an exit code of 0.
        Some("terminal") => result["exit_code"] == 0 && result["pid"].is_null(),
        Some("execute_code") => result["status"] == "success",
        _ => result["success"] != false,
    };
    Outcome {
        succeeded: payload["extra"]["status"] == "ok" && has_ended_well,
        output: result["output"].as_str().unwrap_or(whole).into(),
    }
}

/// Hermes obeys only stdout, whatever the exit code. It shows the person nothing from a hook.
pub fn reply(moment: Option<&Moment>, answer: &Answer) -> Option<Value> {
    match (moment, &answer.stop) {
        (Some(Moment::TurnEnd { .. }), Some(notice)) => {
            Some(json!({"action": "continue", "message": notice}))
        }
        (_, Some(reason)) => Some(json!({"action": "block", "message": reason})),
        (_, None) => answer.context.as_ref().map(|context| json!({"context": context})),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_writes_every_file_in_its_headings() {
        let patch = "*** Begin Patch\n*** Update File: a->b.md\n+*** Add File: no\n***Delete  File:c d\r\n*** Move File: e -> f\n*** End Patch";
        let writes = ["a->b.md", "c d", "e", "f"].map(|path| Act::Write(path.into()));
        assert_eq!(acts("patch", &json!({"mode": "patch", "patch": patch})).unwrap(), writes);
    }

    #[test]
    fn only_a_command_that_ended_well_has_succeeded() {
        let succeeded = |result: &str| {
            outcome(&json!({"tool_name": "terminal", "extra": {"status": "ok", "result": result}}))
                .succeeded
        };
        assert!(succeeded(r#"{"output": "", "exit_code": 0, "error": null}"#));
        assert!(succeeded("{\"exit_code\": 0}\n\n[A hint]"));
        assert!(!succeeded(r#"{"output": "", "exit_code": 1, "error": null}"#));
        assert!(!succeeded(
            r#"{"output": "Background process started", "pid": 7, "exit_code": 0}"#
        ));
        assert!(!succeeded("cut short"));
    }
}
