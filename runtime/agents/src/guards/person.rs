//! Approving, overriding and switching the guards are for people.

use std::path::Path;

use dda_evidence::ANALYSIS;
use dda_workflow::guard::Role;

use super::{Finding, dda_calls, has_flag, shown, verb};
use crate::effects::{DdaCall, Effects, Options, Program, UNKNOWN, Write, resolve};
use crate::situation::Situation;

const ASK: &str = "ask the person to run it in their own terminal";

pub fn check(effects: &Effects, situation: &Situation) -> Finding {
    if let Some(finding) = dda_calls(effects).find_map(|call| command(call, situation)) {
        return Some(finding);
    }
    if effects.programs.iter().any(signs_for_dda) {
        return Some((
            "`ssh-keygen -Y sign` in the namespace dda would sign in a person's name".into(),
            "ask the person to run `dda approve` in their own terminal".into(),
        ));
    }
    let write = effects.changes.iter().find(|write| alters_hooks(write, situation))?;
    Some((
        format!(
            "this would change {}, where a host's hooks are set",
            shown(&write.path, situation)
        ),
        "ask the person to make the change; `dda install HOST` prints dda's settings".into(),
    ))
}

fn command(call: &DdaCall, situation: &Situation) -> Finding {
    let (does, remedy) = match (call.subcommand.as_str(), verb(call)) {
        ("approve", _) if !has_flag(call, "--telegram") => (
            "gives a person's word",
            format!("{ASK}, or below PUBLISH ask them by phone with `dda approve WHAT --telegram`"),
        ),
        ("approver", _) => ("says who may approve", format!("{ASK}; `dda status` says what waits")),
        ("allow", _) | ("guards", "enable" | "disable") => (
            "overrides or switches a guard",
            format!("{ASK}; `dda guards status` shows the guards"),
        ),
        ("install", _) if has_flag(call, "--write") => {
            ("would change a host's hooks", format!("{ASK}; `dda install HOST` only prints them"))
        }
        ("hook", _) => (
            "takes events from the host alone",
            "`dda doctor` says whether the hooks are live".into(),
        ),
        ("stop", _) => {
            ("would unbind a session", format!("{ASK}; `dda guards status` shows the guards"))
        }
        ("start", _) if rebinds(call, situation) => (
            "would bind this session to another role or workdir",
            format!("{ASK}, or use a new session with `dda start --session ID`"),
        ),
        _ => return None,
    };
    Some((format!("`dda {}` {does}", call.subcommand), remedy))
}

fn rebinds(call: &DdaCall, situation: &Situation) -> bool {
    let options = Options::parse(&call.arguments, "--session --seat");
    let session = options.value("--session");
    let folder = resolve(Path::new(options.operands.first().unwrap_or(&".")), &call.folder, None);
    let nearest = folder.ancestors().find(|folder| folder.join(ANALYSIS).is_dir());
    let seat = options.value("--seat").map_or(Role::Builder.to_string(), String::from);
    session.is_none_or(|id| id == situation.session || id.contains(UNKNOWN))
        && (seat != situation.seat.to_string() || nearest != Some(&situation.workdir))
}

fn signs_for_dda(program: &Program) -> bool {
    program.name == "ssh-keygen" && {
        let options = Options::parse(&program.arguments, "-Y -n -f -I -s -O");
        options.value("-Y") == Some("sign") && options.value("-n") == Some("dda")
    }
}

fn alters_hooks(write: &Write, situation: &Situation) -> bool {
    // Removing a host's whole folder takes its settings along.
    let settings = ["settings.json", "settings.local.json", "config.yaml", "cordis.patch.yml"];
    let below = settings.map(|file| write.path.join(file));
    below.iter().chain([&write.path]).any(|file| is_hook_setting(file) && write.alters(file))
        || situation.hooks.iter().any(|file| write.alters(file))
}

/// By the usual names of the hosts' folders, which a project or another profile has too.
fn is_hook_setting(file: &Path) -> bool {
    let names: Vec<_> = file.iter().map(|name| name.to_string_lossy().to_lowercase()).collect();
    let below = |host: &str| names.iter().rposition(|name| name == host).map(|at| &names[at + 1..]);
    let is_ours = |name: &str| name.split(|c: char| !c.is_alphanumeric()).any(|word| word == "dda");
    matches!(below(".claude"), Some([name]) if name.starts_with("settings") && name.ends_with(".json"))
        || matches!(below(".hermes"), Some([name] | [_, _, name])
            if name == "config.yaml" || name.starts_with("shell-hooks-allowlist"))
        || matches!(below(".dsh"), Some([name]) if name == "cordis.patch.yml")
        || [".pi", ".dsh"].into_iter().filter_map(below).flatten().any(|name| is_ours(name))
}
