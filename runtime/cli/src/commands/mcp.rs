//! `mcp`: the tools of a role, described from the command line's own definitions.

use clap::{ArgAction, CommandFactory};
use dda_agents::mcp::{Parameter, Shape, Tool};
use dda_core::{IoContext, Result};
use dda_workflow::guard::Role;

use crate::args::Args;
use crate::context::Context;
use crate::reply::Reply;

/// What is not listed is not offered, and that is all that a person does.
const JUDGE: [&str; 13] = [
    "status",
    "log",
    "show",
    "diff",
    "meta",
    "verify",
    "verify-chain",
    "gate",
    "approved",
    "audit",
    "doctor",
    "review packet",
    "review list",
];
const BUILDER: [&str; 21] = [
    "init",
    "go",
    "repeat",
    "rehearse",
    "lock",
    "snapshot",
    "profile",
    "run",
    "grid",
    "test",
    "define",
    "correct",
    "review run",
    "review answer",
    "report",
    "export",
    "archive",
    "reopen",
    "abandon",
    "recover",
    "witness",
];

fn tool(root: &clap::Command, name: &str, seat: Role) -> Tool {
    let command = name
        .split(' ')
        .fold(root, |command, word| command.find_subcommand(word).expect("each tool is a command"));
    let workdir = root.get_arguments().filter(|argument| argument.get_id() == "workdir");
    // Listing labels is journaled, which a judge must not cause.
    let is_offered = |argument: &&clap::Arg| match argument.get_id().as_str() {
        "dir" => name == "verify",
        // It takes any address, and an agent is to reach only the repository's own remotes.
        "witness" => false,
        // It is a command to run.
        "custodian" => false,
        id => id != "levels" || seat == Role::Builder,
    };
    let parameters = command.get_arguments().filter(is_offered).chain(workdir).map(|argument| {
        let choices =
            argument.get_possible_values().iter().map(|value| value.get_name().into()).collect();
        let form = argument.get_value_names().into_iter().flatten().find(|form| form.contains('='));
        let about = argument.get_help().map(ToString::to_string).unwrap_or_default();
        Parameter {
            name: argument.get_id().to_string(),
            about: form.map_or(about.clone(), |form| format!("Each as {form}. {about}")),
            flag: argument.get_long().map(String::from),
            shape: match argument.get_action() {
                ArgAction::SetTrue => Shape::Switch,
                ArgAction::Append => Shape::List,
                _ => Shape::Text(choices),
            },
            required: argument.is_required_set(),
        }
    });
    Tool {
        words: name.split(' ').map(String::from).collect(),
        about: command.get_about().map(ToString::to_string).unwrap_or_default(),
        read_only: JUDGE.contains(&name) && (name != "meta" || seat == Role::Judge),
        parameters: parameters.collect(),
    }
}

pub fn mcp(context: &Context, seat: Role) -> Result<Reply> {
    let (root, builder) = (Args::command(), if seat == Role::Builder { &BUILDER[..] } else { &[] });
    let tools = JUDGE.iter().chain(builder).map(|name| tool(&root, name, seat)).collect();
    let folder = dunce::canonicalize(context.folder()).or_cannot("open", context.folder())?;
    dda_agents::mcp::serve(std::env::current_exe().or_cannot("find", "dda")?, folder, tools)?;
    Ok(Reply::new(serde_json::json!({})))
}
