//! `.analysis/config.yaml`: where the data is, and who reviews and approves.

use std::collections::BTreeMap;

use dda_core::{Error, Hashed, Result};
use dda_signing::ssh::PublicKey;
use dda_snapshot::{Custodian, Source};
use serde::Deserialize;

use crate::address::{Address, check_variable_name};
use crate::approvers::Approver;
use crate::names::require_name;
use crate::reviewer::{Api, Reviewer};
use crate::witness::Witnesses;
use crate::{approvers, guard, yaml};

/// Its path from the workdir.
pub const FILE: &str = ".analysis/config.yaml";

/// A config that has been checked.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    version: u32,
    /// The sources, by alias.
    pub data_roots: BTreeMap<String, Source>,
    /// Who may approve.
    #[serde(default)]
    pub approvers: Vec<Approver>,
    /// Who is asked to review, in order.
    #[serde(default)]
    pub reviewers: Vec<Reviewer>,
    /// The bot for approvals by phone.
    #[serde(default)]
    pub telegram: Telegram,
    /// Who is asked to vouch for the journal.
    #[serde(default)]
    pub witnesses: Witnesses,
    /// For the guards on an agent's tools.
    #[serde(default)]
    pub agents: guard::Settings,
}

impl Config {
    /// [`Config::parse`] for a stored object.
    pub fn of(text: &Hashed) -> Result<Self> {
        Self::parse(&String::from_utf8_lossy(text.bytes()))
    }

    /// Checks the text alone: it looks at no data file or variable.
    pub fn parse(text: &str) -> Result<Self> {
        let config: Self = yaml::parse(text, FILE)?;
        if config.version != 1 {
            return Err(Error::input(
                format!("{FILE} has version {}, and this dda reads version 1", config.version),
                "set `version: 1`, or install a newer dda",
            ));
        }
        for (alias, source) in &config.data_roots {
            require_name("the alias of a source", alias).map_err(|error| error.within(FILE))?;
            check_place(source).map_err(|error| error.within(format!("{FILE}: `{alias}`")))?;
        }
        config.check_people().map_err(|error| error.within(FILE))?;
        Ok(config)
    }

    /// Whether two configs differ at most in the files that their sources name.
    pub fn differ_only_in_paths(texts: [&Hashed; 2]) -> bool {
        let [one, other] = texts.map(|text| {
            let mut read: serde_json::Value =
                yaml::parse(&String::from_utf8_lossy(text.bytes()), FILE).ok()?;
            let sources = read.get_mut("data_roots")?.as_object_mut()?.values_mut();
            sources.filter_map(|it| it.get_mut("paths")).for_each(|paths| drop(paths.take()));
            let mut typed = Self::of(text).ok()?.data_roots;
            typed.values_mut().for_each(|source| source.paths.clear());
            Some((read, typed))
        });
        one.is_some() && one == other
    }

    fn check_people(&self) -> Result<()> {
        approvers::check(&self.approvers)?;
        self.telegram.check()?;
        for (index, reviewer) in self.reviewers.iter().enumerate() {
            reviewer.check()?;
            reviewer.key.as_deref().map(PublicKey::parse).transpose()?;
            let key = self.key_of(reviewer);
            if reviewer.api == Api::Person && key.is_none() {
                return Err(Error::input(
                    format!("the reviewer {} has no key to sign with", reviewer.label()),
                    "give them a `key`, or the name of an approver who has one",
                ));
            }
            let is_same = |other: &Reviewer| {
                other.identity() == reviewer.identity()
                    || (key.is_some() && self.key_of(other) == key)
            };
            if self.reviewers[..index].iter().any(is_same) {
                return Err(Error::input(
                    format!("the reviewer {} is listed twice", reviewer.label()),
                    "remove one, or list another",
                ));
            }
        }
        Ok(())
    }

    /// The key of a person who reviews: their own, or that of the approver of that name.
    pub fn key_of(&self, reviewer: &Reviewer) -> Option<PublicKey> {
        let own = reviewer.key.as_deref().and_then(|key| PublicKey::parse(key).ok());
        let namesake = self.approvers.iter().find(|one| reviewer.name.as_ref() == Some(&one.name));
        own.or_else(|| namesake?.key.clone()).filter(|_| reviewer.api == Api::Person)
    }

    /// How this takes away a check that `earlier` had, if it does. Reviewers may be added after those.
    pub fn loosens(&self, earlier: &Self) -> Option<String> {
        let who = |config: &Self, place: usize| {
            config.reviewers.get(place).map(|one| (one.identity(), config.key_of(one)))
        };
        let replaced =
            (0..earlier.reviewers.len()).find(|&place| who(self, place) != who(earlier, place));
        if let Some(place) = replaced {
            return Some(format!("replaces the reviewer {}", earlier.reviewers[place].label()));
        }
        earlier.data_roots.iter().find_map(|(alias, was)| {
            let heirs = self.data_roots.iter().filter(|(name, now)| {
                *name == alias || now.paths.iter().any(|path| was.paths.contains(path))
            });
            let column = heirs.filter_map(|(_, now)| now.would_show(was)).next()?;
            Some(format!("takes `{column}` out of the `pii_columns` of `{alias}`"))
        })
    }

    /// The source of that alias, or an error that lists the known ones.
    pub fn source(&self, alias: &str) -> Result<&Source> {
        self.data_roots.get(alias).ok_or_else(|| {
            let known: Vec<_> = self.data_roots.keys().map(String::as_str).collect();
            Error::input(
                format!("the config has no source `{alias}`, only: {}", known.join(", ")),
                format!("correct the name, or add it to `data_roots` in {FILE}"),
            )
        })
    }
}

/// An address may hold a password, so the error does not quote it.
pub fn require_no_address(path: &str) -> Result<()> {
    if !path.contains("://") {
        return Ok(());
    }
    Err(Error::input(
        "an address stands where the path of a file is due",
        format!(
            "download the file; or put a database's address in a variable, and give `url_env` and `query` in {FILE}"
        ),
    ))
}

fn check_custodian(source: &Source, custodian: &Custodian) -> Result<()> {
    PublicKey::parse(&custodian.key).map_err(|error| error.within("the custodian's `key`"))?;
    let bare = Source {
        custodian: Some(custodian.clone()),
        min_tier: source.min_tier,
        ..Source::default()
    };
    let (cause, remedy) = if *source != bare {
        ("its custodian says where it is and how it is read", "leave only `custodian` here")
    } else if custodian.command.is_empty() == custodian.folder.is_none() {
        (
            "its `custodian` needs either a `command` or a `folder`",
            "copy the entry that the custodian gave you",
        )
    } else {
        return Ok(());
    };
    Err(Error::input(cause, remedy))
}

/// Fails unless the source says plainly where it is.
pub fn check_place(source: &Source) -> Result<()> {
    if let Some(custodian) = &source.custodian {
        return check_custodian(source, custodian);
    }
    source.url_env.iter().try_for_each(|name| check_variable_name("url_env", name))?;
    source.paths.iter().try_for_each(|path| require_no_address(path))?;
    let (cause, remedy) = match (&source.url_env, source.paths.len(), &source.query) {
        (None, 0, _) => (
            "it has no paths",
            "list its files in `paths`, or name a database's variable in `url_env`",
        ),
        (Some(_), 1.., _) => ("it has both `paths` and `url_env`", "take one out"),
        (Some(_), _, None) => {
            ("it has no `query`", "add one, such as `query: select * from orders`")
        }
        (None, 2.., Some(_)) => {
            ("a `query` goes to one SQLite file", "give each file a source of its own")
        }
        (.., Some(_)) if source.format.is_some() => {
            ("`format` does not apply to a `query`", "take one out")
        }
        _ => return Ok(()),
    };
    Err(Error::input(cause, remedy))
}

/// Which bot asks for approvals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Telegram {
    /// `https://api.telegram.org` by default.
    pub base_url: Option<String>,
    /// The name of the variable that holds the token; `DDA_TELEGRAM_TOKEN` by default.
    pub token_env: Option<String>,
}

impl Telegram {
    /// Checks the settings alone, without a look at the environment.
    pub fn check(&self) -> Result<()> {
        check_variable_name("token_env", self.variable())?;
        self.base()?.require_fit_for_a_key()
    }

    /// Where its server is.
    pub fn base(&self) -> Result<Address> {
        Address::base(self.base_url.as_deref().unwrap_or("https://api.telegram.org"))
    }

    /// The name of the variable that holds the token.
    pub fn variable(&self) -> &str {
        self.token_env.as_deref().unwrap_or("DDA_TELEGRAM_TOKEN")
    }
}
