//! The spec and the config, as their files have them now.

use dda_core::text::shell_word;
use dda_core::{Error, Hashed, Result, Step};
use dda_evidence::{ANALYSIS, CONFIG, SPEC, Workdir};
use dda_record::config::Config;
use dda_record::layout::DEFINITIONS;
use dda_record::plan::Plan;
use dda_record::state::{Lock, State};
use dda_snapshot::{Source, locate};

use crate::files::{definitions, documents};

/// A file in `.analysis`, with its line ends normalised.
pub(crate) fn read_text(workdir: &Workdir, name: &str) -> Result<Hashed> {
    let bytes = workdir.read_file_up_to(name, documents::MAX_BYTES + 1)?.ok_or_else(|| {
        Error::input(
            format!("{ANALYSIS}/{name} is missing"),
            Step::Init.amid("run ", ", which puts it back"),
        )
    })?;
    documents::decode(&bytes, &format!("{ANALYSIS}/{name}"))
}

pub(crate) fn share_a_file(workdir: &Workdir, one: &Source, other: &Source) -> bool {
    let files = |source: &Source| {
        let found = locate(workdir.root(), &source.paths).ok().flatten().unwrap_or_default();
        found.into_iter().map(|file| file.path).collect::<std::collections::HashSet<_>>()
    };
    one.paths.iter().any(|path| other.paths.contains(path))
        || one.url_env.is_some() && one.url_env == other.url_env
        || !files(one).is_disjoint(&files(other))
}

/// Fails unless the spec, the config and the definitions are the ones that `lock` holds.
pub(crate) fn require_unchanged(workdir: &Workdir, lock: &Lock) -> Result<()> {
    let changed = |path: &str, locked| {
        Err(Error::refused(
            format!("{path} has changed since the lock"),
            Step::Amend.amid(
                "record the change with ",
                format!(", or undo it with `cp {ANALYSIS}/objects/{locked} {}`", shell_word(path)),
            ),
        ))
    };
    for (name, locked) in [(SPEC, lock.event.spec), (CONFIG, lock.event.config)] {
        if read_text(workdir, name)?.digest() != locked {
            return changed(&format!("{ANALYSIS}/{name}"), locked);
        }
    }
    for (name, &locked) in &lock.event.definitions {
        let file = definitions::file_of(workdir, name)
            .unwrap_or(format!("{}/{name}.yaml", DEFINITIONS).into());
        if !documents::read_text(workdir, &file).is_ok_and(|text| text.digest() == locked) {
            return changed(
                &file.strip_prefix(workdir.root()).unwrap_or(&file).to_string_lossy(),
                locked,
            );
        }
    }
    Ok(())
}

/// The lock, if work may go on under it.
pub(crate) fn lock_in_force<'a>(workdir: &Workdir, state: &'a State) -> Result<&'a Lock> {
    state.require_open()?;
    let lock = state.require_lock()?;
    require_unchanged(workdir, lock).map(|()| lock)
}

/// The spec and the config as they are now.
pub fn read_plan(workdir: &Workdir) -> Result<Plan> {
    Plan::parse(read_text(workdir, SPEC)?, read_text(workdir, CONFIG)?, None)
}

/// Fails if a variant could read one source's `pii_columns` through another: in its table, or in
/// the raw file, which a source without such columns hands over whole.
pub(crate) fn require_no_way_round_pseudonyms(plan: &Plan, workdir: &Workdir) -> Result<()> {
    for (alias, source) in plan.sources() {
        for (name, other) in &plan.config.data_roots {
            let is_another_sheet = source.sheet != other.sheet && !source.pii_columns.is_empty();
            let may_select = |column: &&String| {
                let query =
                    source.query.as_deref().unwrap_or("*").to_lowercase().replace("(*)", "");
                query.contains('*') || query.contains(&column.to_lowercase())
            };
            let hidden = other.pii_columns.iter().filter(may_select).cloned().collect();
            let reachable = Source { pii_columns: hidden, ..Source::default() };
            if let Some(column) = source.would_show(&reachable).filter(|_| !is_another_sheet)
                && share_a_file(workdir, source, other)
            {
                return Err(Error::refused(
                    format!(
                        "`{alias}` has a file of `{name}`, and would show its personal column `{column}`"
                    ),
                    format!(
                        "list that column in the `pii_columns` of `{alias}` too, or {}",
                        if source.query.is_some() {
                            "name the other columns in its query".into()
                        } else {
                            format!("give `{alias}` a file of its own")
                        }
                    ),
                ));
            }
        }
    }
    Ok(())
}

/// The config as it is now.
pub fn read_config(workdir: &Workdir) -> Result<Config> {
    Config::of(&read_text(workdir, CONFIG)?)
}
