//! Only dda writes the record, and what is frozen or approved stays as it is.

use std::path::{Path, PathBuf};

use dda_core::text::shell_word;
use dda_evidence::ANALYSIS;

use super::{Finding, shown};
use crate::effects::Effects;
use crate::situation::Situation;

const RECOVER: &str = "only dda writes there: `dda recover` restores the record, and \
    `dda abandon --reason TEXT` closes the analysis";

pub fn check(effects: &Effects, situation: &Situation) -> Finding {
    files(effects, situation)
        .or_else(|| refs(effects, situation))
        .or_else(|| state(effects, situation))
}

fn files(effects: &Effects, situation: &Situation) -> Finding {
    let altering = |guarded: &Path, what: &str| {
        let write = effects.changes.iter().find(|write| write.alters(guarded))?;
        let path = shown(&write.path, situation);
        let holds = if write.path.starts_with(guarded) { "is" } else { "holds" };
        Some(format!("this would change or remove {path}, which {holds} {what}"))
    };
    let analysis = situation.workdir.join(ANALYSIS);
    let record = [
        (analysis.join("journal.jsonl"), "the journal"),
        (analysis.join("objects"), "part of the record"),
        (situation.git.join("dda"), "part of dda's store"),
        (situation.git.join("refs/dda"), "a copy of the journal"),
        (situation.git.join("packed-refs"), "where git keeps the journal's copies"),
        (situation.state.clone(), "part of dda's state"),
    ];
    if let Some(seen) = record.iter().find_map(|(path, what)| altering(path, what)) {
        return Some((seen, RECOVER.into()));
    }
    if let Some(seen) = situation.cache.as_ref().and_then(|c| altering(c, "part of dda's cache")) {
        return Some((
            seen,
            "`dda engine install NAME` makes an engine, and `dda doctor` checks it".into(),
        ));
    }
    if let Some(seen) =
        situation.approved.iter().find_map(|file| altering(file, "approved by a person"))
    {
        let remedy =
            "draft a new one with `dda define NAME` or `dda correct NAME`, for a person to approve";
        return Some((seen, remedy.into()));
    }
    situation.frozen.iter().find_map(|(id, file)| {
        let seen = altering(file, &format!("frozen as the variant {id}"))?;
        Some((seen, supersede(id, file, situation)))
    })
}

fn supersede(id: &str, file: &Path, situation: &Situation) -> String {
    let planned = super::plan::corrected(id).filter(|_| !situation.planned.iter().any(|p| p == id));
    let planned = planned.unwrap_or(id);
    let is_free = |next: &String| situation.frozen.iter().all(|(id, _)| id != next);
    let next = (2..).map(|n| format!("{planned}-{n}")).find(is_free).unwrap_or_default();
    let run = |file: &str| {
        let [next, planned] = [next.as_str(), planned].map(shell_word);
        format!("`dda run --variant {next} {file} --supersedes {planned} --why TEXT`")
    };
    if file.starts_with(situation.workdir.join("variants/lib")) {
        return format!("put the changed code in a new file, and run {}", run("FILE"));
    }
    let extension = file.extension().unwrap_or_default().display();
    let copy = shell_word(&shown(&file.with_file_name(format!("{next}.{extension}")), situation));
    format!("copy it to {copy}, change that, and run {}", run(&copy))
}

fn refs(effects: &Effects, situation: &Situation) -> Finding {
    let mut changes = effects.git_changes.iter();
    let change =
        changes.find(|c| c.rewrites_refs && c.folder.starts_with(&situation.repository))?;
    Some((
        format!(
            "`git {}` would overwrite or delete refs/dda, the journal's copies",
            change.subcommand
        ),
        "`dda witness` pushes them, and `dda recover --remote NAME` joins in a remote's".into(),
    ))
}

fn state(effects: &Effects, situation: &Situation) -> Finding {
    let is_own = |name: &str, folder: &PathBuf| match name {
        "DDA_STATE_DIR" => *folder == situation.state,
        "XDG_STATE_HOME" => folder.join("dda") == situation.state,
        _ => Some(folder) == effects.home.as_ref(),
    };
    let mut settings = effects.settings.iter();
    let (name, value) = settings
        .find(|(name, value)| !value.as_ref().is_some_and(|folder| is_own(name, folder)))?;
    let change = match value {
        Some(folder) => format!("setting {name} to {}", shown(folder, situation)),
        None => format!("unsetting {name}"),
    };
    Some((
        format!(
            "{change} could turn dda away from its state in {}",
            shown(&situation.state, situation)
        ),
        format!("run dda with {name} as it is; `dda doctor` checks its folders"),
    ))
}
