//! The seven guards. Each holds what a call would do against the analysis as it stands.

mod data;
mod evidence;
mod person;
mod plan;
mod publish;
mod research;
mod seat;

use std::path::Path;

use dda_core::text::inert;
use dda_record::guard::Guard;

use crate::effects::{DdaCall, Effects};
use crate::event::Call;
use crate::situation::Situation;

/// One guard's objection to a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// Whose it is.
    pub guard: Guard,
    /// What the call would do, safe for a terminal.
    pub seen: String,
    /// What to do in its place.
    pub remedy: String,
}

/// What was seen, and the remedy.
type Finding = Option<(String, String)>;

/// At most one refusal for each guard. `report_passes` is asked only when a report would be sent.
pub fn judge(
    call: &Call,
    effects: &Effects,
    situation: &Situation,
    report_passes: &dyn Fn() -> bool,
) -> Vec<Refusal> {
    let findings = [
        (Guard::Data, data::check(effects, situation)),
        (Guard::Evidence, evidence::check(effects, situation)),
        (Guard::Research, research::check(effects, situation)),
        (Guard::Person, person::check(effects, situation)),
        (Guard::Seat, seat::check(effects, situation)),
        (Guard::Plan, plan::check(effects, situation)),
        (Guard::Publish, publish::check(call, effects, situation, report_passes)),
    ];
    let refusal = |(guard, finding): (Guard, Finding)| {
        finding.map(|(seen, remedy)| Refusal { guard, seen: inert(&seen), remedy: inert(&remedy) })
    };
    findings.into_iter().filter_map(refusal).collect()
}

/// Relative to the workdir, where it is below it.
fn shown(path: &Path, situation: &Situation) -> String {
    let below = path.strip_prefix(&situation.workdir).ok();
    below.filter(|below| below.file_name().is_some()).unwrap_or(path).display().to_string()
}

/// The calls of dda that do more than print their help.
fn dda_calls(effects: &Effects) -> impl Iterator<Item = &DdaCall> {
    effects.dda_calls().iter().filter(|call| !call.asks_for_help())
}

/// `submit` in `dda review submit`.
fn verb(call: &DdaCall) -> &str {
    call.arguments.first().map_or("", String::as_str)
}

fn has_flag(call: &DdaCall, flag: &str) -> bool {
    call.arguments.iter().any(|word| word.split('=').next() == Some(flag))
}
