//! `start`, `stop`, `allow`, `guards` and `audit`.

use dda_agents::observed::Observed;
use dda_agents::sessions::Binding;
use dda_core::text::count;
use dda_core::{Error, IoContext, Result};
use dda_evidence::Workdir;
use dda_record::guard::{Action, Guard};
use dda_record::state::State;
use dda_workflow::guard::switches::Switches;
use dda_workflow::guard::{Role, switches, watch};
use serde_json::json;

use super::with_next;
use crate::args::GuardsCommand;
use crate::context::{Context, from_here, state_folder};
use crate::reply::Reply;

fn state_of(workdir: &Workdir) -> Result<State> {
    State::fold(&workdir.read()?.journal)
}

/// `session`, or else the one whose hook has just seen this command.
pub fn start(context: &mut Context, session: Option<String>, seat: Role) -> Result<Reply> {
    let (workdir, sessions) = (context.workdir()?, context.engine()?.sessions());
    let folders = [context.folder(), ".".as_ref()]
        .map(|folder| dunce::canonicalize(folder).or_cannot("resolve", folder));
    let session =
        session.or_else(|| folders.iter().flatten().find_map(|folder| sessions.take_card(folder)));
    let session = session.filter(|session| !session.trim().is_empty()).ok_or_else(|| {
        Error::input(
            "no session was named, and no hook has seen this command",
            "give its id with --session; `dda doctor` says whether the hooks are live",
        )
    })?;
    let analysis = state_of(&workdir)?.id;
    watch::watch(&workdir, &analysis)?;
    let binding =
        Binding { session, seat, workdir: workdir.root().into(), analysis, stopped: false };
    sessions.bind(&binding)?;
    let mut reply = Reply::new(json!(binding));
    reply.text.line(format_args!(
        "session {} is the {seat} of {}, and so are its subagents",
        binding.session,
        binding.workdir.display()
    ));
    if seat == Role::Judge {
        super::say_next(&mut reply, None, &from_here("dda verify", &workdir));
        return Ok(reply);
    }
    with_next(reply, &workdir)
}

/// Releases `session`, or else every session of this analysis.
pub fn stop(context: &mut Context, session: Option<&str>) -> Result<Reply> {
    let sessions = context.engine()?.sessions();
    let bound = match session {
        Some(session) => sessions.binding(session)?.into_iter().collect(),
        None => bound_to(context, &state_of(&context.workdir()?)?)?,
    };
    let mut reply = Reply::new(
        json!({"stopped": bound.iter().map(|binding| &binding.session).collect::<Vec<_>>()}),
    );
    for binding in &bound {
        // This is also the way out of a workdir that is broken or gone.
        let journaled = Workdir::find(&binding.workdir, &state_folder()?).and_then(|workdir| {
            switches::switch(&workdir, &[Guard::Person], Action::Release, None)
        });
        context
            .notes
            .extend(journaled.err().map(|error| format!("not journaled: {}", error.cause)));
        sessions.bind(&Binding { stopped: true, ..binding.clone() })?;
        reply.text.line(format_args!(
            "session {} is no longer bound; its reads of a source are recorded as exposure",
            binding.session
        ));
    }
    if bound.is_empty() {
        reply.text.line("no such session is bound");
    }
    Ok(reply)
}

fn bound_to(context: &Context, state: &State) -> Result<Vec<Binding>> {
    let all = context.engine()?.sessions().all().into_iter();
    Ok(all.filter(|binding| binding.analysis == state.id && !binding.stopped).collect())
}

pub fn allow(context: &mut Context, guard: Guard, reason: Option<&str>) -> Result<Reply> {
    switches::switch(&context.workdir()?, &[guard], Action::Allow, reason)?;
    let mut reply = Reply::new(json!({"allowed": guard}));
    reply.text.line(format_args!(
        "the {guard} guard will let its next refusal through, once; the report's footer says so"
    ));
    Ok(reply)
}

pub fn guards(context: &mut Context, command: Option<GuardsCommand>) -> Result<Reply> {
    let workdir = context.workdir()?;
    let change = match command {
        None | Some(GuardsCommand::Status) => None,
        Some(GuardsCommand::Enable(which)) => Some((Action::Enable, which)),
        Some(GuardsCommand::Disable(which)) => Some((Action::Disable, which)),
    };
    if let Some((action, which)) = change {
        let guards = if which.guards.is_empty() { &Guard::ALL[..] } else { &which.guards };
        switches::switch(&workdir, guards, action, which.reason.as_deref())?;
    }
    let state = state_of(&workdir)?;
    let (Switches { off, allowed }, bound) = (Switches::of(&state), bound_to(context, &state)?);
    let mut reply = Reply::new(json!({"guards": {}, "sessions": bound}));
    for guard in Guard::ALL {
        let (is_on, is_allowed) = (!off.contains(&guard), allowed.contains(&guard));
        reply.json["guards"][guard.to_string()] = json!({"on": is_on, "allowed_once": is_allowed});
        let once = if is_allowed { ", and lets its next refusal through" } else { "" };
        reply
            .text
            .field(&guard.to_string(), format_args!("{}{once}", if is_on { "on" } else { "off" }));
    }
    for Binding { session, seat, .. } in &bound {
        reply.text.line(format_args!("session {session} is bound, as the {seat}"));
    }
    if bound.is_empty() {
        reply
            .text
            .line("no session is bound, so nothing is guarded; `dda start --session ID` binds one");
    }
    Ok(reply)
}

pub fn audit(context: &mut Context, only: Option<&str>) -> Result<Reply> {
    let sessions = context.engine()?.sessions();
    let (bound, analysis) =
        match only.map(|session| sessions.binding(session)).transpose()?.flatten() {
            Some(binding) => (vec![binding.session], binding.analysis),
            None => {
                let all = sessions.all().into_iter().map(|binding| binding.session);
                (
                    all.filter(|session| only.is_none_or(|only| only == session)).collect(),
                    state_of(&context.workdir()?)?.id,
                )
            }
        };
    let mut reply = Reply::new(json!({}));
    let (mut claims, mut refusals, mut unsupported) = (Vec::new(), Vec::new(), 0);
    for session in &bound {
        let log = sessions.log(session, &analysis)?;
        if !log.is_empty() {
            reply.text.line(format_args!("session {session}"));
        }
        for entry in log {
            let mut json = json!(entry);
            json["session"] = session.as_str().into();
            match &entry.what {
                Observed::Claim(claim) => {
                    let verdict = if claim.supported { "supported" } else { "UNSUPPORTED" };
                    reply.text.line(format_args!(
                        "  {} {verdict}: \"{}\": {}",
                        entry.at, claim.said, claim.evidence
                    ));
                    reply.text.line(format_args!("    | {}", claim.sentence));
                    unsupported += usize::from(!claim.supported);
                    claims.push(json);
                }
                Observed::Refused { guard, seen } => {
                    reply
                        .text
                        .line(format_args!("  {} refused by the {guard} guard: {seen}", entry.at));
                    refusals.push(json);
                }
                _ => {}
            }
        }
    }
    reply.text.line(format_args!(
        "{}, {unsupported} unsupported; {} refused",
        count(claims.len(), "claim"),
        count(refusals.len(), "call")
    ));
    reply.json = json!({"claims": claims, "unsupported": unsupported, "refusals": refusals});
    Ok(reply)
}
