//! The spec and the config together.

use dda_core::{ChunkSource, Error, Hashed, Result};
use dda_signing::ssh::PublicKey;
use dda_snapshot::{Custodian, Source};

use crate::config::Config;
use crate::event::Summary;
use crate::spec::Spec;
use crate::state::Lock;

/// What a lock fixes besides the data, parsed and as text.
#[derive(Clone)]
pub struct Plan {
    /// The question and the variants.
    pub spec: Spec,
    /// The sources and the people.
    pub config: Config,
    /// The bytes that a lock or an approval of the spec names.
    pub spec_text: Hashed,
    /// The same for the config.
    pub config_text: Hashed,
}

impl Plan {
    /// As `lock` fixed it, whatever the workdir holds now.
    pub fn of(lock: &Lock, objects: &dyn ChunkSource) -> Result<Self> {
        let event = &lock.event;
        Self::parse(objects.fetch(event.spec)?, objects.fetch(event.config)?, Some(&event.summary))
    }

    /// `recorded` is what a lock made of this spec, if one did.
    pub fn parse(
        spec_text: Hashed,
        config_text: Hashed,
        recorded: Option<&Summary>,
    ) -> Result<Self> {
        let spec = Spec::parse_locked(&String::from_utf8_lossy(spec_text.bytes()), recorded)?;
        let config = Config::of(&config_text)?;
        Ok(Self { spec, config, spec_text, config_text })
    }

    /// The sources that the spec uses.
    pub fn sources(&self) -> impl Iterator<Item = (&String, &Source)> {
        self.spec.sources.iter().filter_map(|alias| self.config.data_roots.get_key_value(alias))
    }

    /// The custodian of its sources, with its key as a lock names it.
    ///
    /// # Errors
    /// If they lie with several holders, as no run could then see them all.
    pub fn custodian(&self) -> Result<Option<(&Custodian, String)>> {
        let mut holders = self.sources().map(|(_, source)| source.custodian.as_ref());
        let first = holders.next().flatten();
        if holders.any(|other| other != first) {
            return Err(Error::refused(
                "the spec's sources are not all with one custodian, so no run could see them all",
                "have the custodian hold the others too, or take them out of `sources`",
            ));
        }
        first.map(|it| Ok((it, PublicKey::parse(&it.key)?.to_string()))).transpose()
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

    /// As the config lists them.
    pub fn reviewers(&self) -> &[crate::reviewer::Reviewer] {
        &self.config.reviewers
    }
}
