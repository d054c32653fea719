//! One module for each group of commands. Each turns a step's result into a [`Reply`].

mod agents;
mod approve;
mod curve;
mod custodian;
mod diff;
mod doctor;
mod drafts;
mod engine;
mod gate;
mod go;
mod hosts;
mod init;
mod lock;
mod log;
mod mcp;
mod meta;
mod page;
mod profile;
mod rehearse;
mod report;
mod review;
mod run;
mod status;
mod test;
mod verdict;
mod verify;

pub use approve::entry_line;

use dda_core::Result;
use dda_evidence::Workdir;
use dda_record::witness::Witnesses;
use dda_workflow::publish::export::Contents;

use crate::args::{ApproverCommand, Args, Command, EngineCommand};
use crate::context::{Context, from_here};
use crate::reply::Reply;

pub fn dispatch(command: Command, context: &mut Context) -> Result<Reply> {
    context.only_judges = !matches!(
        command,
        Command::Init { .. }
            | Command::Repeat { .. }
            | Command::Go { .. }
            | Command::Synthetic { .. }
            | Command::Meta { .. }
            | Command::Rehearse(_)
            | Command::Lock { .. }
            | Command::Snapshot(_)
            | Command::Profile { .. }
            | Command::Run(_)
            | Command::Grid { .. }
            | Command::Test(_)
            | Command::Recover { .. }
            | Command::Approve(_)
    );
    // A reviewer's check changes nothing in a repository, whatever its config names.
    if matches!(command, Command::Verify(_) | Command::VerifyChain { .. }) {
        context.data_in_git.get_or_init(|| Ok(()));
    }
    match command {
        Command::Init { place, own, .. } if own != Default::default() => {
            init::from_files(context.at(place)?, own)
        }
        Command::Init { place, example, .. } => init::init(context.at(place)?, example),
        Command::Go { place, anyway } => Ok(go::go(context.at(place)?, anyway)),
        Command::Repeat { dir, data } => init::repeat(context, &dir, &data),
        Command::Synthetic { folder } => rehearse::synthetic(context, &folder),
        Command::Meta { alias, levels } => meta::meta(context, alias.as_deref(), &levels),
        Command::Rehearse(args) => rehearse::rehearse(context, args),
        Command::Lock { place, amend } => lock::lock(context.at(place)?, amend.as_deref()),
        Command::Snapshot(place) => lock::snapshot(context.at(place)?),
        Command::Profile { place, limits } => profile::profile(context.at(place)?, limits),
        Command::Run(args) => run::run(context, args),
        Command::Grid { variant, limits } => run::grid(context, variant.as_deref(), limits),
        Command::Test(place) => test::test(context.at(place)?),
        Command::Report { place, copy } => report::report(context.at(place)?, copy.as_deref()),
        Command::Reopen { place, reason } => report::reopen(context.at(place)?, &reason),
        Command::Export { file, no_data, no_engine } => {
            report::export(context, &file, Contents { data: !no_data, engines: !no_engine })
        }
        Command::Page { file } => page::page(&file),
        Command::Archive(place) => report::archive(context.at(place)?),
        Command::Diff { a, b } => diff::diff(context, [&a, &b]),
        Command::Verify(args) => Ok(verify::verify(context, args)),
        Command::VerifyChain { place, remote, offline } => {
            verify::verify_chain(context.at(place)?, (!offline).then_some(&remote))
        }
        Command::Recover { place, from, remote } => {
            verify::recover(context.at(place)?, from, &remote)
        }
        Command::Gate { gate, place } => Ok(gate::gate(context.at(place)?, gate)),
        Command::Review(command) => review::review(context, command),
        Command::Approve(args) => approve::approve(context, args),
        Command::Approved { what } => approve::approved(context, what),
        Command::Approver(ApproverCommand::Add { name, key, telegram_user_id }) => {
            approve::add_approver(context, &name, key.as_deref(), telegram_user_id)
        }
        Command::Define { name } => drafts::define(context, &name),
        Command::Correct(args) => drafts::correct(context, args),
        Command::Witness { place, remote, authority } => verify::witness(
            context.at(place)?,
            Witnesses { remotes: remote, authorities: authority },
        ),
        Command::Abandon { place, reason } => lock::abandon(context.at(place)?, &reason),
        Command::Status(place) => Ok(status::status(context.at(place)?)),
        Command::Log(place) => log::log(context.at(place)?),
        Command::Show { variant, output } => log::show(context, &variant, output.as_deref()),
        Command::Start { place, session, seat } => {
            agents::start(context.at(place)?, session, seat.seat)
        }
        Command::Stop { session } => agents::stop(context, session.as_deref()),
        Command::Allow { guard, reason } => agents::allow(context, guard, reason.as_deref()),
        Command::Guards { command } => agents::guards(context, command),
        Command::Audit { place, session } => agents::audit(context.at(place)?, session.as_deref()),
        Command::Custodian(args) => custodian::set_up(context, args),
        Command::Serve { file, analyst } => custodian::serve(context, &file, &analyst),
        Command::Release(command) => custodian::release(context, command),
        Command::Install { host, write: false } => hosts::preview(context, host),
        Command::Install { host, write: true } => hosts::install(host),
        Command::Hook { host } => Ok(hosts::hook(context, host)),
        Command::Mcp(seat) => mcp::mcp(context, seat.seat),
        Command::Completions { shell } => Ok(completions(shell)),
        Command::Doctor(place) => Ok(doctor::doctor(context.at(place)?)),
        Command::Engine(EngineCommand::List) => engine::list(context),
        Command::Engine(EngineCommand::Pack { folder }) => engine::pack(context, &folder),
        Command::Engine(EngineCommand::Install { name, from }) => {
            engine::install(context, &name, from.as_deref())
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Reply {
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut <Args as clap::CommandFactory>::command(),
        "dda",
        &mut script,
    );
    Reply {
        json: serde_json::json!({"script": String::from_utf8_lossy(&script)}),
        raw: Some(script),
        ..Reply::default()
    }
}

/// Ends a reply with the command to run next.
fn with_next(mut reply: Reply, workdir: &Workdir) -> Result<Reply> {
    advise(&mut reply, &dda_workflow::status(workdir)?.next, workdir);
    Ok(reply)
}

fn advise(reply: &mut Reply, next: &dda_workflow::Next, workdir: &Workdir) {
    say_next(reply, next.first.as_deref(), &from_here(&next.step.to_string(), workdir));
}

fn say_next(reply: &mut Reply, first: Option<&str>, next: &str) {
    if let Some(first) = first {
        reply.json["first"] = first.into();
        reply.text.line(format_args!("first: {first}"));
    }
    reply.json["next"] = next.into();
    reply.text.line(format_args!("next: {next}"));
}
