//! pi and dsh, whose plugins are dda's own. `hosts/plugins/bridge.js` is the other end.

use dda_core::Result;
use serde_json::{Value, json};

use super::Host;
use super::payload::{self, Fields, web};
use crate::event::{Act, Answer, Event, Moment, Outcome};

pub const BEFORE_TOOL: &str = "before_tool";

pub fn event(host: Host, payload: &Value) -> Result<Event> {
    let call = || payload::call(payload, if host == Host::Pi { pi_acts } else { dsh_acts });
    let text = payload.text("text").unwrap_or_default().to_owned();
    let moment = match payload.required("hook_event_name")? {
        BEFORE_TOOL => Moment::BeforeTool(call()?),
        "after_tool" => Moment::AfterTool(
            call()?,
            Outcome { succeeded: payload["succeeded"] == true, output: text },
        ),
        "prompt" => Moment::Prompt { text },
        "turn_end" => {
            Moment::TurnEnd { message: text, can_go_on: true, again: payload["again"] == true }
        }
        _ => Moment::Other,
    };
    let event = payload::event(payload, payload.required("session_id")?, moment)?;
    Ok(Event { parent: payload.text("parent_session_id").map(Into::into), ..event })
}

fn pi_acts(tool: &str, input: &Value) -> Result<Vec<Act>> {
    let of = |input: &Value| {
        Ok(Some(match tool {
            "bash" => input.shell(None)?,
            "powershell" => Act::Code(input.required("command")?.into()),
            "read" => Act::Read(input.path("path")?),
            "grep" => input.search("glob"),
            "write" | "edit" => Act::Write(input.path("path")?),
            _ => return Ok(None),
        }))
    };
    let respelt = input["respelt"].as_array().into_iter().flatten();
    [input].into_iter().chain(respelt).filter_map(|it| of(it).transpose()).collect()
}

fn dsh_acts(tool: &str, input: &Value) -> Result<Vec<Act>> {
    Ok(vec![match tool {
        "bash" => input.shell(Some("workdir"))?,
        "pwsh" => Act::Code(input.required("command")?.into()),
        "run_code" => Act::Code(input.required("code")?.into()),
        "read" | "read_image" => Act::Read(input.path("file_path")?),
        "grep" => input.search("include"),
        "write" | "edit" => Act::Write(input.path("file_path")?),
        "str_replace_editor" if input["command"] == "view" => Act::Read(input.path("path")?),
        "str_replace_editor" => Act::Write(input.path("path")?),
        "web_search" | "web_fetch" => web(input),
        "send_message" => Act::Delegate,
        _ => return Ok(Vec::new()),
    }])
}

/// Always an object, so that a plugin can tell dda's silence from its absence. By `bound` it knows
/// which sessions to stop should dda be gone.
pub fn reply(Answer { stop, context, line }: &Answer, bound: Option<bool>) -> Value {
    json!({"stop": stop, "context": context, "line": line, "bound": bound})
}
