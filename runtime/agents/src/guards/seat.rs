//! A judge only looks, and a builder does not review its own work.

use dda_workflow::guard::Role;

use super::{Finding, dda_calls, has_flag, shown, verb};
use crate::effects::{DdaCall, Effects};
use crate::situation::Situation;

const ONLY_LOOK: &str = "look with `dda show`, `dda log` and `dda verify`, keep notes in a temporary \
    folder, and give findings with `dda review submit`";

pub fn check(effects: &Effects, situation: &Situation) -> Finding {
    if situation.seat == Role::Builder {
        dda_calls(effects).find(|call| call.subcommand == "review" && verb(call) == "submit")?;
        return Some((
            "`dda review submit` would have the builder review its own work".into(),
            "ask the reviewers with `dda review run STAGE`, or leave it to a judge's session"
                .into(),
        ));
    }
    let places = [&situation.workdir, &situation.repository, &situation.git];
    let is_inside = |path: &std::path::Path| places.iter().any(|place| path.starts_with(place));
    let write = effects
        .changes
        .iter()
        .find(|write| is_inside(&write.path) || places.iter().any(|place| write.alters(place)));
    let seen = if let Some(write) = write {
        format!("a judge writes nothing, and this would write {}", shown(&write.path, situation))
    } else if let Some(change) = effects.git_changes.iter().find(|change| is_inside(&change.folder))
    {
        format!(
            "a judge writes nothing, and `git {}` would change the repository",
            change.subcommand
        )
    } else {
        let call = dda_calls(effects).find(|call| !is_for_judges(call))?;
        format!("this `dda {}` is not among a judge's commands", call.subcommand)
    };
    Some((seen, ONLY_LOOK.into()))
}

fn is_for_judges(call: &DdaCall) -> bool {
    match call.subcommand.as_str() {
        "status" | "log" | "show" | "diff" | "verify" | "verify-chain" | "gate" | "approved"
        | "audit" | "doctor" | "completions" => true,
        "meta" => !has_flag(call, "--levels"),
        "guards" => matches!(verb(call), "status" | "help" | ""),
        "review" => matches!(verb(call), "packet" | "list" | "submit" | "help" | ""),
        "engine" => matches!(verb(call), "list" | "help" | ""),
        _ => false,
    }
}
