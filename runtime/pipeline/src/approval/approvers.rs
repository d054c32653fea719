//! The people who may approve, as the config lists them.

use std::path::{Path, PathBuf};

use dda_core::text::shell_word;
use dda_core::{Error, Result, Tier};
use dda_evidence::{CONFIG, Workdir};
use dda_review::telegram;
use dda_signing::ssh::PublicKey;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Ledger;
use crate::Notes;
use crate::config::{Config, FILE};
use crate::event::Event;
use crate::plan::read_text;
use crate::session::Session;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approver {
    pub name: String,
    #[serde(default, serialize_with = "key_line", deserialize_with = "public_key")]
    pub key: Option<PublicKey>,
    pub telegram_user_id: Option<i64>,
}

fn key_line<S: Serializer>(key: &Option<PublicKey>, serializer: S) -> Result<S::Ok, S::Error> {
    key.as_ref().map(PublicKey::to_string).serialize(serializer)
}

fn public_key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PublicKey>, D::Error> {
    let line = Option::<String>::deserialize(deserializer)?;
    line.map(|line| PublicKey::parse(&line).map_err(de::Error::custom)).transpose()
}

/// The file of `key`: in `~/.ssh`, or else where this account last used it.
pub fn key_file_of(workdir: &Workdir, home: &Path, key: &PublicKey) -> Option<PathBuf> {
    let is_it = |file: &PathBuf| dda_keys::public_key(file).is_ok_and(|found| found == *key);
    dda_keys::find_key_file(home, key)
        .or_else(|| workdir.register().key_file(&key.to_string()).filter(is_it))
}

/// The part of a config that decides whose word counts. Whoever names the bot's server could
/// answer for anyone, so that belongs to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Authority {
    pub approvers: Vec<Approver>,
    pub(crate) telegram: telegram::Settings,
}

impl Authority {
    pub(crate) fn of(config: &Config) -> Self {
        Self { approvers: config.approvers.clone(), telegram: config.telegram.clone() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.approvers.is_empty()
    }

    pub(crate) fn has_a_key(&self) -> bool {
        self.approvers.iter().any(|approver| approver.key.is_some())
    }

    pub(crate) fn with_key(&self, key: &str) -> Option<&Approver> {
        let has_it = |known: &PublicKey| known.to_string() == key;
        self.approvers.iter().find(|approver| approver.key.as_ref().is_some_and(has_it))
    }

    pub(crate) fn with_user_id(&self, user_id: i64) -> Option<&Approver> {
        self.approvers.iter().find(|approver| approver.telegram_user_id == Some(user_id))
    }

    pub(crate) fn names(&self) -> String {
        let names: Vec<_> = self.approvers.iter().map(|approver| approver.name.as_str()).collect();
        names.join(" or ")
    }

    /// How to give an approval of `what`, by the means that these people have.
    pub(crate) fn how_to_approve(&self, what: &str) -> String {
        if self.is_empty() {
            return format!(
                "a person sets up a key with `dda approver add NAME`, and then runs `dda approve {what}`"
            );
        }
        let by_phone = format!("`dda approve {what} --telegram` asks by phone");
        let has = |means: fn(&Approver) -> bool| self.approvers.iter().any(means);
        match (has(|one| one.key.is_some()), has(|one| one.telegram_user_id.is_some())) {
            (false, _) => format!("{by_phone}, and {} replies", self.names()),
            (true, false) => format!("{} runs `dda approve {what}`", self.names()),
            (true, true) => format!("{} runs `dda approve {what}`, or {by_phone}", self.names()),
        }
    }

    /// The same, where only a signature will do.
    pub(crate) fn how_to_sign(&self, what: &str) -> String {
        let mut signers = self.clone();
        signers.approvers.retain_mut(|approver| {
            approver.telegram_user_id = None;
            approver.key.is_some()
        });
        if self.is_empty() || !signers.is_empty() {
            return signers.how_to_approve(what);
        }
        format!(
            "a person sets up a key with `dda approver add NAME`; then {}; then that person runs `dda approve {what}`",
            self.how_to_approve("config")
        )
    }

    pub(crate) fn how_to_change_the_list(&self) -> String {
        if self.has_a_key() { self.how_to_sign("config") } else { self.how_to_approve("config") }
    }

    /// The same, for an approval that is to count at `tier`, with the config as it is now.
    pub(crate) fn how_to_approve_at(&self, tier: Tier, what: &str, config: &Config) -> String {
        match tier {
            Tier::Publish if self.awaits_a_key_from(config) => self.how_to_approve("config"),
            Tier::Publish => self.how_to_sign(what),
            _ => self.how_to_approve(what),
        }
    }

    /// Whether `config` would give its first key to a list of phones.
    pub(crate) fn awaits_a_key_from(&self, config: &Config) -> bool {
        !self.has_a_key() && Self::of(config).has_a_key()
    }
}

/// Puts the first approvers on the record, where no edit of the config reaches them.
pub(super) fn list_first(session: &mut Session, approvers: &[Approver]) -> Result<()> {
    if approvers.is_empty() || !Ledger::of(&session.state, session.workdir)?.authority.is_empty() {
        return Ok(());
    }
    session.record(Event::Approvers { approvers: approvers.to_vec() }, &[])
}

/// Does that for approvers who were written into the config by hand, once a step waits for them.
pub fn note_approvers(workdir: &Workdir, notes: &mut Notes) -> Result<()> {
    list_first(&mut Session::open(workdir, notes)?, &Config::read(workdir)?.approvers)
}

/// Lists a person in the config. With neither a key nor a Telegram id it makes a key under `home`.
/// Returns the entry, and the file of the key.
pub fn add_approver(
    workdir: &Workdir,
    name: &str,
    (key_file, telegram_user_id): (Option<&Path>, Option<i64>),
    home: &Path,
    notes: &mut Notes,
) -> Result<(Approver, Option<PathBuf>)> {
    let text = String::from_utf8_lossy(read_text(workdir, CONFIG)?.bytes()).into_owned();
    // The rest is not checked, since a reviewer may be waiting for this approver's key.
    let listed_in = |text: &str| crate::yaml::parse::<Config>(text, FILE).map(|it| it.approvers);
    let before = listed_in(&text)?;
    require_person_name(name)?;
    if before.iter().any(|approver| approver.name == name) {
        return Err(Error::refused(
            format!("{FILE} lists {name} already"),
            "edit that entry, or give another name",
        ));
    }
    let stem: String = name.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    let own = telegram_user_id.is_none().then(|| home.join(".ssh").join(format!("dda_{stem}")));
    let file = key_file.map(PathBuf::from).or(own);
    let key = file.as_ref().map(|file| match key_file {
        None if !file.exists() => dda_keys::generate(file, name),
        _ => dda_keys::public_key(file),
    });
    let approver = Approver { name: name.into(), key: key.transpose()?, telegram_user_id };

    let key = approver.key.as_ref().map(|key| format!(", key: \"{key}\"")).unwrap_or_default();
    let id = telegram_user_id.map(|id| format!(", telegram_user_id: {id}")).unwrap_or_default();
    let entry = format!("- {{name: {}{key}{id}}}", serde_json::Value::from(name));
    let edited = with_entry(&text, &entry);
    let wanted = [vec![approver.clone()], before].concat();
    check(&wanted)?;
    match listed_in(&edited) {
        Ok(listed) if listed == wanted => workdir.write_file(FILE, edited.as_bytes())?,
        _ => {
            return Err(Error::input(
                format!("the list of approvers in {FILE} has a form that dda cannot add to"),
                format!("add this entry yourself: {}", shell_word(&entry)),
            ));
        }
    }
    if let Some((key, file)) = approver.key.as_ref().zip(file.as_ref()) {
        workdir.register().note_key_file(&key.to_string(), file)?;
    }
    let mut session = Session::open(workdir, notes)?;
    list_first(&mut session, &wanted)?;
    let authority = Ledger::of(&session.state, workdir)?.authority;
    if !authority.approvers.contains(&approver) {
        notes
            .push(format!("the word of {name} counts once {}", authority.how_to_change_the_list()));
    }
    Ok((approver, file))
}

/// Edits the text, so that the user's comments and layout stay.
fn with_entry(config: &str, entry: &str) -> String {
    let mut lines: Vec<String> = config.lines().map(String::from).collect();
    match lines.iter().position(|line| line.starts_with("approvers:")) {
        None => lines.extend(["approvers:".into(), format!("  {entry}")]),
        Some(at) => {
            let next = lines[at + 1..].iter().find(|line| !line.trim_start().starts_with('#'));
            let item = next.filter(|line| line.trim_start().starts_with('-'));
            let indent = item.map_or(2, |line| line.len() - line.trim_start().len());
            lines[at] = lines[at].replace(" []", "");
            lines.insert(at + 1, format!("{:indent$}{entry}", ""));
        }
    }
    lines.join("\n") + "\n"
}

fn require_person_name(name: &str) -> Result<()> {
    if name.trim().is_empty() || name.len() > 100 || name.contains(char::is_control) {
        return Err(Error::input("an approver's name is empty or over 100 bytes", "write a name"));
    }
    Ok(())
}

/// The record names a signer by their key or id, so each must belong to one name.
pub(crate) fn check(approvers: &[Approver]) -> Result<()> {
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
