//! One call of a hook, from its stdin to its exit code.

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use dda_core::text::inert;
use dda_core::{Error, Result};

use super::payload::{self, Heading};
use super::{Host, claude_code, hermes, plugins};
use crate::event::{Answer, Event, Moment};
use crate::{Engine, MARK};

/// The exit codes that hosts agree on. After an error they go on.
const ERROR: u8 = 1;
const REFUSED: u8 = 2;

/// What the hook's process is to end with.
#[derive(Debug, PartialEq)]
pub struct Response {
    /// 0 to go on, 1 after an error, 2 to refuse the call.
    pub code: u8,
    /// The host's own form of the answer, if it has one.
    pub stdout: String,
    /// The reason for a refusal or an error.
    pub stderr: String,
}

/// Without an engine there is no state folder, and so no bound session.
pub fn respond(host: Host, stdin: impl Read, engine: Result<Engine>) -> Response {
    let mut bytes = Vec::new();
    let read = stdin.take(payload::MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
    match (read, engine) {
        (_, Err(error)) => failure(host, &error, false),
        (Err(error), Ok(engine)) => {
            let error = payload::unreadable(format_args!("cannot be read: {error}"));
            failure(host, &error, must_refuse(host, &bytes, &engine))
        }
        (Ok(_), Ok(engine)) => failing_closed(host, &bytes, &engine, answer),
    }
}

fn failing_closed(
    host: Host,
    bytes: &[u8],
    engine: &Engine,
    answer: fn(Host, &[u8], &Engine) -> Result<Response>,
) -> Response {
    catch_unwind(AssertUnwindSafe(|| answer(host, bytes, engine)))
        .unwrap_or_else(|_| {
            Err(Error::input(
                "dda met a fault of its own",
                "try the call another way, and report it",
            ))
        })
        .unwrap_or_else(|error| failure(host, &error, must_refuse(host, bytes, engine)))
}

fn answer(host: Host, bytes: &[u8], engine: &Engine) -> Result<Response> {
    let payload = payload::parse(bytes)?;
    let ask = |event: &Event| engine.answer(host.name(), event);
    let event = match host {
        Host::ClaudeCode => claude_code::event(&payload)?,
        Host::Pi | Host::Dsh => plugins::event(host, &payload)?,
        Host::Hermes => {
            let (child, event) = hermes::events(&payload, engine)?;
            child.as_ref().map(ask);
            event
        }
    };
    let answer = ask(&event);
    Ok(response(host, Some((&event, engine)), &answer))
}

/// Whether this may be a bound session's tool call. Refusing anything else would erase a prompt, or
/// keep a turn from ending.
fn must_refuse(host: Host, bytes: &[u8], engine: &Engine) -> bool {
    let before_tool = match host {
        Host::ClaudeCode => claude_code::EVENTS[0],
        Host::Hermes => hermes::EVENTS[0],
        Host::Pi | Host::Dsh => plugins::BEFORE_TOOL,
    };
    let Heading { event, session } = Heading::of(bytes);
    let is_bound = || match &session {
        Some(session) => engine.is_bound(session),
        None => engine.any_session_is_bound(),
    };
    event.is_none_or(|event| event == before_tool)
        && catch_unwind(AssertUnwindSafe(is_bound)).unwrap_or(true)
}

fn failure(host: Host, Error { cause, remedy, .. }: &Error, refuse: bool) -> Response {
    let text = format!("{MARK} dda cannot judge this: {}\nfix: {}", inert(cause), inert(remedy));
    if refuse {
        return response(host, None, &Answer { stop: Some(text), ..Answer::default() });
    }
    let stderr = format!("{text}\n");
    let answer = Answer { line: Some(text), ..Answer::default() };
    Response { code: ERROR, stderr, ..response(host, None, &answer) }
}

/// `judged` is `None` if the payload could not be read.
fn response(host: Host, judged: Option<(&Event, &Engine)>, answer: &Answer) -> Response {
    let moment = judged.map(|(event, _)| &event.moment);
    let is_call = matches!(moment, None | Some(Moment::BeforeTool(_)));
    let refusal = answer.stop.as_ref().filter(|_| is_call);
    let reply = match host {
        Host::ClaudeCode => moment.and_then(|moment| claude_code::reply(moment, answer)),
        Host::Hermes => hermes::reply(moment, answer),
        Host::Pi | Host::Dsh => Some(plugins::reply(
            answer,
            judged.map(|(event, engine)| engine.is_bound(&event.session)),
        )),
    };
    Response {
        code: if refusal.is_some() { REFUSED } else { 0 },
        stdout: reply.map(|reply| format!("{reply}\n")).unwrap_or_default(),
        stderr: refusal.map(|reason| format!("{reason}\n")).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use dda_workflow::guard::Role;

    use super::*;
    use crate::sessions::Binding;

    #[test]
    fn a_panic_refuses_only_the_tool_call_of_a_bound_session() {
        let state = tempfile::tempdir().unwrap();
        let engine = Engine { state: state.path().into(), cache: None, home: None };
        let binding = Binding {
            session: "bound".into(),
            seat: Role::Builder,
            workdir: "w".into(),
            analysis: "a".into(),
            stopped: false,
        };
        engine.sessions().bind(&binding).unwrap();
        let code = |event: &str, session: &str| {
            let payload = serde_json::json!({"hook_event_name": event, "session_id": session});
            let bytes = payload.to_string().into_bytes();
            failing_closed(Host::ClaudeCode, &bytes, &engine, |_, _, _| panic!("a fault")).code
        };
        assert_eq!(code("PreToolUse", "bound"), REFUSED);
        assert_eq!(code("PreToolUse", "free"), ERROR);
        assert_eq!(code("UserPromptSubmit", "bound"), ERROR);
        assert_eq!(code("Stop", "bound"), ERROR);
    }
}
