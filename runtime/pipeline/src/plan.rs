//! The spec and the config together.

use dda_core::text::shell_word;
use dda_core::{Error, Hashed, Result};
use dda_evidence::{ANALYSIS, CONFIG, SPEC, Workdir};
use dda_signing::ssh::PublicKey;
use dda_snapshot::{Source, locate};

use crate::config::Config;
use crate::event::Summary;
use crate::spec::Spec;
use crate::state::{Lock, State};
use crate::{definitions, documents};

#[derive(Clone)]
pub struct Plan {
    pub(crate) spec: Spec,
    pub(crate) config: Config,
    pub(crate) spec_text: Hashed,
    pub(crate) config_text: Hashed,
}

/// A file in `.analysis`, with its line ends normalised.
pub(crate) fn read_text(workdir: &Workdir, name: &str) -> Result<Hashed> {
    let bytes = workdir.read_file_up_to(name, documents::MAX_BYTES + 1)?.ok_or_else(|| {
        Error::input(format!("{ANALYSIS}/{name} is missing"), "run `dda init`, which puts it back")
    })?;
    documents::decode(&bytes, &format!("{ANALYSIS}/{name}"))
}

impl Plan {
    /// The files as they are now.
    pub fn read(workdir: &Workdir) -> Result<Self> {
        Self::parse(read_text(workdir, SPEC)?, read_text(workdir, CONFIG)?, None)
    }

    pub(crate) fn of(lock: &Lock, workdir: &Workdir) -> Result<Self> {
        let event = &lock.event;
        Self::parse(
            workdir.object(event.spec)?,
            workdir.object(event.config)?,
            Some(&event.summary),
        )
    }

    fn parse(spec_text: Hashed, config_text: Hashed, recorded: Option<&Summary>) -> Result<Self> {
        let spec = Spec::parse_locked(&String::from_utf8_lossy(spec_text.bytes()), recorded)?;
        let config = Config::of(&config_text)?;
        Ok(Self { spec, config, spec_text, config_text })
    }

    /// The sources that the spec uses.
    pub(crate) fn sources(&self) -> impl Iterator<Item = (&String, &Source)> {
        self.spec.sources.iter().filter_map(|alias| self.config.data_roots.get_key_value(alias))
    }

    /// Fails if a variant could read one source's `pii_columns` through another: in its table, or in
    /// the raw file, which a source without such columns hands over whole.
    pub(crate) fn require_no_way_round_pseudonyms(&self, workdir: &Workdir) -> Result<()> {
        for (alias, source) in self.sources() {
            for (name, other) in &self.config.data_roots {
                let is_another_sheet =
                    source.sheet != other.sheet && !source.pii_columns.is_empty();
                if let Some(column) = source.would_show(other).filter(|_| !is_another_sheet)
                    && share_a_file(workdir, source, other)
                {
                    return Err(Error::refused(
                        format!(
                            "`{alias}` has a file of `{name}`, and would show its personal column `{column}`"
                        ),
                        format!(
                            "list that column in the `pii_columns` of `{alias}` too, or give `{alias}` a file of its own"
                        ),
                    ));
                }
            }
        }
        Ok(())
    }

    /// The keys of the approvers and of the people who review, each with its owner.
    pub fn keys(&self) -> Vec<(String, PublicKey)> {
        let config = &self.config;
        let approvers =
            config.approvers.iter().filter_map(|one| Some((one.name.clone(), one.key.clone()?)));
        let reviewers = config.reviewers.iter().filter(|one| one.key.is_some());
        approvers
            .chain(reviewers.filter_map(|one| Some((one.label(), config.key_of(one)?))))
            .collect()
    }

    pub fn reviewers(&self) -> &[dda_review::Reviewer] {
        &self.config.reviewers
    }
}

pub(crate) fn share_a_file(workdir: &Workdir, one: &Source, other: &Source) -> bool {
    let files = |source: &Source| {
        let found = locate(workdir.root(), &source.paths).ok().flatten().unwrap_or_default();
        found.into_iter().map(|file| file.path).collect::<std::collections::HashSet<_>>()
    };
    one.paths.iter().any(|path| other.paths.contains(path))
        || !files(one).is_disjoint(&files(other))
}

/// Fails unless the spec, the config and the definitions are the ones that `lock` holds.
pub(crate) fn require_unchanged(workdir: &Workdir, lock: &Lock) -> Result<()> {
    let changed = |path: &str, locked| {
        Err(Error::refused(
            format!("{path} has changed since the lock"),
            format!(
                "record the change with `dda lock --amend REASON`, or undo it with `cp {ANALYSIS}/objects/{locked} {}`",
                shell_word(path)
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
            .unwrap_or(format!("{}/{name}.yaml", definitions::FOLDER).into());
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
