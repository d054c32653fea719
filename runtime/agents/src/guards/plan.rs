//! The question comes before the code, and after the lock the code keeps to the plan.

use std::path::Path;

use super::{Finding, dda_calls, shown};
use crate::effects::{Effects, UNKNOWN};
use crate::situation::Situation;

const CODE: [&str; 6] = ["py", "sql", "rs", "wat", "r", "ipynb"];

pub fn check(effects: &Effects, situation: &Situation) -> Finding {
    if !situation.has_spec {
        return before_spec(effects, situation);
    }
    let tier = situation.locked?;
    let mut created = effects.changes.iter().filter(|write| write.may_create());
    let write = created.find(|write| is_unplanned(&write.path, situation))?;
    Some((
        format!("{} would be new code that the plan does not hold", shown(&write.path, situation)),
        format!(
            "list it under `variants` in the spec and run `dda lock --amend REASON`; raise the tier \
             if the work has outgrown {tier}"
        ),
    ))
}

fn before_spec(effects: &Effects, situation: &Situation) -> Finding {
    let variants = situation.workdir.join("variants");
    let spec = situation.spec();
    // One command may write the spec, and then a variant.
    let mut earlier = effects.changes.iter().take_while(|write| write.path != spec);
    let seen = match earlier.find(|write| write.may_create() && write.path.starts_with(&variants)) {
        Some(write) => format!("this would write {}", shown(&write.path, situation)),
        None if effects.writes().contains(&spec.as_path()) => return None,
        None => {
            let mut here = dda_calls(effects).filter(|c| c.folder.starts_with(&situation.workdir));
            let call = here.find(|call| matches!(call.subcommand.as_str(), "rehearse" | "run"))?;
            format!("`dda {}` would run a variant", call.subcommand)
        }
    };
    Some((
        format!("{seen} before the spec has a question"),
        "write the question and the plan in .analysis/spec.md first; `dda status` says what is missing"
            .into(),
    ))
}

fn is_unplanned(file: &Path, situation: &Situation) -> bool {
    let id = file.file_stem().unwrap_or_default().to_string_lossy();
    let is_planned = |id: &str| situation.planned.iter().any(|planned| planned == id);
    file.starts_with(&situation.workdir)
        && file
            .extension()
            .is_some_and(|ending| CODE.iter().any(|c| ending.eq_ignore_ascii_case(c)))
        && !file.starts_with(situation.workdir.join("variants/lib"))
        && !id.contains(UNKNOWN)
        && !is_planned(&id)
        && !corrected(&id).is_some_and(is_planned)
        && !file.exists()
}

/// `baseline` for `baseline-2`.
pub fn corrected(id: &str) -> Option<&str> {
    id.rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok()).map(|(id, _)| id)
}
