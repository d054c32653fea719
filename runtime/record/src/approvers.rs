//! The people who may approve, as the config lists them.

use dda_core::{Error, Remedy, Result, Step, Tier};
use dda_signing::ssh::PublicKey;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::config::{self, Config};

const SETS_UP: &str = "a person sets up a key with ";

/// An entry of the config's `approvers`. It has a key, a phone, or both.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approver {
    /// As the report shows it.
    pub name: String,
    /// For signing.
    #[serde(default, serialize_with = "key_line", deserialize_with = "public_key")]
    pub key: Option<PublicKey>,
    /// For replying by phone.
    pub telegram_user_id: Option<i64>,
}

fn key_line<S: Serializer>(key: &Option<PublicKey>, serializer: S) -> Result<S::Ok, S::Error> {
    key.as_ref().map(PublicKey::to_string).serialize(serializer)
}

fn public_key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PublicKey>, D::Error> {
    let line = Option::<String>::deserialize(deserializer)?;
    line.map(|line| PublicKey::parse(&line).map_err(de::Error::custom)).transpose()
}

/// The part of a config that decides whose word counts. Whoever names the bot's server could
/// answer for anyone, so that belongs to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Authority {
    /// Whose word counts.
    pub approvers: Vec<Approver>,
    /// The bot that asks them.
    pub telegram: config::Telegram,
}

impl Authority {
    /// As `config` has it, approved or not.
    pub fn of(config: &Config) -> Self {
        Self { approvers: config.approvers.clone(), telegram: config.telegram.clone() }
    }

    /// Whether nobody is listed.
    pub fn is_empty(&self) -> bool {
        self.approvers.is_empty()
    }

    /// Whether any of them can sign.
    pub fn has_a_key(&self) -> bool {
        self.approvers.iter().any(|approver| approver.key.is_some())
    }

    /// The owner of `key`, an OpenSSH line.
    pub fn with_key(&self, key: &str) -> Option<&Approver> {
        let has_it = |known: &PublicKey| known.to_string() == key;
        self.approvers.iter().find(|approver| approver.key.as_ref().is_some_and(has_it))
    }

    /// The owner of that Telegram account.
    pub fn with_user_id(&self, user_id: i64) -> Option<&Approver> {
        self.approvers.iter().find(|approver| approver.telegram_user_id == Some(user_id))
    }

    /// Joined by `or`.
    pub fn names(&self) -> String {
        let names: Vec<_> = self.approvers.iter().map(|approver| approver.name.as_str()).collect();
        names.join(" or ")
    }

    /// How to give an approval of `what`, by the means that these people have.
    pub fn how_to_approve(&self, what: &str) -> Remedy {
        let (signed, by_phone) = (Step::Approve(what.into()), Step::ApproveByPhone(what.into()));
        if self.is_empty() {
            return Step::AddApprover.amid(SETS_UP, format!(", and then runs `{signed}`"));
        }
        let has = |means: fn(&Approver) -> bool| self.approvers.iter().any(means);
        let runs = format!("{} runs ", self.names());
        match (has(|one| one.key.is_some()), has(|one| one.telegram_user_id.is_some())) {
            (false, _) => {
                by_phone.amid("", format!(" asks by phone, and {} replies", self.names()))
            }
            (true, false) => signed.amid(runs, ""),
            (true, true) => signed.amid(runs, format!(", or `{by_phone}` asks by phone")),
        }
    }

    /// The same, where only a signature will do.
    pub fn how_to_sign(&self, what: &str) -> Remedy {
        let mut signers = self.clone();
        signers.approvers.retain_mut(|approver| {
            approver.telegram_user_id = None;
            approver.key.is_some()
        });
        if self.is_empty() || !signers.is_empty() {
            return signers.how_to_approve(what);
        }
        let then = self.how_to_approve("config").words;
        Step::AddApprover
            .amid(SETS_UP, format!("; then {then}; then that person runs `dda approve {what}`"))
    }

    /// How to approve a config with other approvers: by signature, once anyone has a key.
    pub fn how_to_change_the_list(&self) -> Remedy {
        if self.has_a_key() { self.how_to_sign("config") } else { self.how_to_approve("config") }
    }

    /// The same, for an approval that is to count at `tier`, with the config as it is now.
    pub fn how_to_approve_at(&self, tier: Tier, what: &str, config: &Config) -> Remedy {
        match tier {
            Tier::Publish if self.awaits_a_key_from(config) => self.how_to_approve("config"),
            Tier::Publish => self.how_to_sign(what),
            _ => self.how_to_approve(what),
        }
    }

    /// Whether `config` would give its first key to a list of phones.
    pub fn awaits_a_key_from(&self, config: &Config) -> bool {
        !self.has_a_key() && Self::of(config).has_a_key()
    }
}

/// Refuses a name that is blank, is over 100 bytes, or has a control character.
pub fn require_person_name(name: &str) -> Result<()> {
    if name.trim().is_empty() || name.len() > 100 || name.contains(char::is_control) {
        return Err(Error::input("an approver's name is empty or over 100 bytes", "write a name"));
    }
    Ok(())
}

/// The record names a signer by their key or id, so each must belong to one name.
pub fn check(approvers: &[Approver]) -> Result<()> {
    for (index, one) in approvers.iter().enumerate() {
        require_person_name(&one.name)?;
        if one.key.is_none() && one.telegram_user_id.is_none() {
            return Err(Error::input(
                format!("the approver {} has no way to approve", one.name),
                "give them a `key` or a `telegram_user_id`",
            ));
        }
        if let Some(other) = approvers[..index].iter().find(|other| {
            other.name == one.name
                || (one.key.is_some() && other.key == one.key)
                || (one.telegram_user_id.is_some()
                    && other.telegram_user_id == one.telegram_user_id)
        }) {
            return Err(Error::input(
                format!("the approvers {} and {} share a name, key or id", other.name, one.name),
                "give each their own",
            ));
        }
    }
    Ok(())
}
