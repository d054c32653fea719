//! Going on with a step that waited for a person, once the person has acted.

use std::time::{Duration, Instant};

use dda_core::{Digest, ErrorKind, Result};
use dda_record::state::State;
use dda_workflow::people::approvers::note_approvers;
use dda_workflow::people::phone::collect_replies;

use crate::args::Command;
use crate::commands::{dispatch, entry_line};
use crate::context::Context;
use crate::reply::Reply;

const GLANCE: Duration = Duration::from_millis(250);
const CUSTODIANS_PATIENCE: Duration = Duration::from_secs(10);
const LONG_POLL: Duration = Duration::from_secs(2);

/// Runs `command`. If it needs a person, a reply from a phone may already be there; after that it waits for
/// up to `patience`, and runs it again whenever the journal has grown.
pub fn run(command: &Command, context: &mut Context, patience: Duration) -> Reply {
    let (began, mut told) = (Instant::now(), String::new());
    loop {
        // Taken first, so that nothing which happens during the step is missed.
        let seen = (!patience.is_zero()).then(|| head(context)).flatten();
        let reply = dispatch(command.clone(), context).unwrap_or_else(Reply::failure);
        let Some(waiting) = reply.error.as_ref().filter(|error| error.kind == ErrorKind::Waiting)
        else {
            return reply;
        };
        if !patience.is_zero() && told != waiting.cause {
            told.clone_from(&waiting.cause);
            context.tell([
                format!("waiting: {}", waiting.cause).as_str(),
                &format!("  {}", waiting.remedy),
            ]);
        }
        match news(context, seen, || patience.saturating_sub(began.elapsed())) {
            Ok(true) => {}
            Ok(false) => return reply,
            Err(error) if error.kind == ErrorKind::Refused => return Reply::failure(error),
            Err(error) => {
                context.notes.push(format!("{}; {}", error.cause, error.remedy));
                return reply;
            }
        }
    }
}

fn head(context: &Context) -> Option<Digest> {
    Some(context.workdir().ok()?.read().ok()?.journal.head())
}

/// Whether anything was recorded before the time ran out.
fn news(context: &mut Context, seen: Option<Digest>, left: impl Fn() -> Duration) -> Result<bool> {
    let workdir = context.workdir()?;
    note_approvers(&workdir)?;
    // Only asking tells whether a custodian has decided.
    if !left().is_zero() && !State::fold(&workdir.read()?.journal)?.awaited().is_empty() {
        std::thread::sleep(left().min(CUSTODIANS_PATIENCE));
        return Ok(true);
    }
    loop {
        let replies = collect_replies(&workdir, left().min(LONG_POLL))?;
        context.notes.extend(replies.iter().map(entry_line));
        if !replies.is_empty() || (!left().is_zero() && head(context) != seen) {
            return Ok(true);
        }
        if left().is_zero() {
            return Ok(false);
        }
        std::thread::sleep(left().min(GLANCE));
    }
}
