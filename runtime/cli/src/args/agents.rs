//! The arguments of the commands that concern agents.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use dda_agents::hosts::Host;
use dda_record::guard::Guard;
use dda_workflow::guard::Role;

#[derive(Clone, Args)]
pub struct RoleArgs {
    /// A judge writes nothing, and runs no variant
    #[arg(long, default_value = "builder", value_parser = seat())]
    pub seat: Role,
}

fn seat() -> impl TypedValueParser<Value = Role> {
    let seats = PossibleValuesParser::new(["builder", "judge"]);
    seats.map(|word| if word == "judge" { Role::Judge } else { Role::Builder })
}

pub fn host() -> impl TypedValueParser<Value = Host> {
    let hosts = PossibleValuesParser::new(Host::ALL.map(Host::name));
    hosts.try_map(|name| Host::named(&name).ok_or("there is no such host"))
}

#[derive(Clone, Subcommand)]
pub enum GuardsCommand {
    /// Say which guards are on, and which sessions are bound
    #[command(after_help = "Example:\n  dda guards status")]
    Status,
    /// Switch guards on again
    #[command(after_help = "Example:\n  dda guards enable research")]
    Enable(WhichGuards),
    /// Switch guards off. That is journaled, and the report says so
    #[command(
        after_help = "Example:\n  dda guards disable research --reason \"The method needs a paper\""
    )]
    Disable(WhichGuards),
}

#[derive(Clone, Args)]
pub struct WhichGuards {
    /// data, evidence, research, person, seat, plan, publish or claims [default: all]
    #[arg(value_name = "GUARD")]
    pub guards: Vec<Guard>,
    /// Why, for the report's footer
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
}
