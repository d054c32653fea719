//! The spec and the config together, and what they must satisfy to be locked.

use dda_core::{Error, Hashed, Result, Tier, text};
use dda_evidence::{ANALYSIS, CONFIG, SPEC, Workdir};
use dda_snapshot::Source;

use crate::config::{self, Config};
use crate::spec::{self, Audience, Spec};
use crate::state::Lock;

const MAX_BYTES: usize = 1 << 20;
const PLACEHOLDER: &str = "TODO";
const TOPICS_THAT_DECIDE: [&str; 4] = ["money", "health", "trading", "safety"];

pub struct Plan {
    pub(crate) spec: Spec,
    pub(crate) config: Config,
    pub(crate) spec_text: Hashed,
    pub(crate) config_text: Hashed,
}

/// A file in `.analysis`, with its line ends normalised.
pub(crate) fn read_text(workdir: &Workdir, name: &str) -> Result<Hashed> {
    let bytes = workdir.read_file(name)?.ok_or_else(|| {
        Error::input(format!("{ANALYSIS}/{name} is missing"), "run `dda init`, which puts it back")
    })?;
    if bytes.len() > MAX_BYTES {
        return Err(Error::input(format!("{ANALYSIS}/{name} is over 1 MiB"), "shorten it"));
    }
    let text = text::normalise(&bytes).ok_or_else(|| {
        Error::input(format!("{ANALYSIS}/{name} is not UTF-8 text"), "save it as UTF-8")
    })?;
    Ok(Hashed::new(text))
}

impl Plan {
    /// The files as they are now.
    pub fn read(workdir: &Workdir) -> Result<Self> {
        Self::parse(read_text(workdir, SPEC)?, read_text(workdir, CONFIG)?)
    }

    pub(crate) fn of(lock: &Lock, workdir: &Workdir) -> Result<Self> {
        Self::parse(workdir.object(lock.event.spec)?, workdir.object(lock.event.config)?)
    }

    fn parse(spec_text: Hashed, config_text: Hashed) -> Result<Self> {
        let spec = Spec::parse(&String::from_utf8_lossy(spec_text.bytes()))?;
        let config = Config::parse(&String::from_utf8_lossy(config_text.bytes()))?;
        Ok(Self { spec, config, spec_text, config_text })
    }

    /// The sources that the spec uses.
    pub(crate) fn sources(&self) -> impl Iterator<Item = (&String, &Source)> {
        self.spec.sources.iter().filter_map(|alias| self.config.data_roots.get_key_value(alias))
    }

    pub fn require_lockable(&self) -> Result<()> {
        let spec = &self.spec;
        let unwritten = |text: &str| text.trim().is_empty() || text.trim() == PLACEHOLDER;
        let fields = [
            ("question", &spec.question),
            ("decision", &spec.decision),
            ("prior_exposure", &spec.prior_exposure),
        ];
        if let Some((field, _)) = fields.iter().find(|(_, text)| unwritten(text)) {
            return Err(Error::refused(
                format!("`{field}` is not written yet"),
                format!("write it in {}", spec::FILE),
            ));
        }
        if spec.variants.is_empty() {
            return Err(Error::refused(
                "no variant is planned",
                format!("list one in `variants` in {}", spec::FILE),
            ));
        }
        if let Some(alias) =
            spec.sources.iter().find(|alias| !self.config.data_roots.contains_key(*alias))
        {
            let known: Vec<_> = self.config.data_roots.keys().map(String::as_str).collect();
            return Err(Error::refused(
                format!(
                    "the spec uses the source `{alias}`, and the config has only: {}",
                    known.join(", ")
                ),
                format!(
                    "correct `sources` in {}, or add it to `data_roots` in {}",
                    spec::FILE,
                    config::FILE
                ),
            ));
        }
        if let Some((alias, _)) =
            self.sources().find(|(_, root)| root.paths.iter().any(|path| unwritten(path)))
        {
            return Err(Error::refused(
                format!("the paths of `{alias}` are not written yet"),
                format!("write them in {}", config::FILE),
            ));
        }
        self.require_explore()
    }

    /// Higher tiers need reviews and approvals. Without those, locking one would claim too much.
    fn require_explore(&self) -> Result<()> {
        let spec = &self.spec;
        let decides = |topic: &&String| {
            TOPICS_THAT_DECIDE.iter().any(|known| topic.eq_ignore_ascii_case(known))
        };
        let floors = self
            .sources()
            .filter_map(|(alias, root)| Some((root.min_tier?, format!("`min_tier` of `{alias}`"))));
        let floors = floors
            .chain([(spec.tier, "`tier`".into())])
            .chain(
                spec.informs_a_decision()
                    .then(|| (Tier::Decide, "a `decision` other than none".into())),
            )
            .chain(
                spec.topics
                    .iter()
                    .find(decides)
                    .map(|topic| (Tier::Decide, format!("the topic {topic}"))),
            )
            .chain(
                (spec.audience == Audience::External)
                    .then(|| (Tier::Publish, "`audience: external`".into())),
            );
        match floors.max() {
            Some((tier, reason)) if tier > Tier::Explore => Err(Error::refused(
                format!(
                    "{reason} puts this analysis at {tier}, which needs reviews and approvals that this dda cannot record"
                ),
                "lock it at EXPLORE only if no decision rests on it and it stays in your team",
            )),
            _ => Ok(()),
        }
    }
}

/// Fails unless the spec and the config are the ones that `lock` holds.
pub(crate) fn require_unchanged(workdir: &Workdir, lock: &Lock) -> Result<()> {
    for (name, locked) in [(SPEC, lock.event.spec), (CONFIG, lock.event.config)] {
        if read_text(workdir, name)?.digest() != locked {
            return Err(Error::refused(
                format!("{ANALYSIS}/{name} has changed since the lock"),
                format!(
                    "record the change with `dda lock --amend REASON`, or undo it with `cp {ANALYSIS}/objects/{locked} {ANALYSIS}/{name}`"
                ),
            ));
        }
    }
    Ok(())
}
