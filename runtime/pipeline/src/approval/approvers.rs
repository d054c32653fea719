//! The people who may approve, as the config lists them.

use std::path::{Path, PathBuf};

use dda_core::text::shell_word;
use dda_core::{ChunkSource, Error, Result};
use dda_evidence::{CONFIG, Workdir};
use dda_review::telegram;
use dda_signing::ssh::{self, PublicKey};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Kind, Subject};
use crate::config::{Config, FILE};
use crate::plan::read_text;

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
    let is_it = |file: &PathBuf| PublicKey::of_file(file).is_ok_and(|found| found == *key);
    ssh::find_key_file(home, key)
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

    /// Of the config among `subjects`, if there is one.
    pub(crate) fn proposed_by(
        subjects: &[Subject],
        objects: &dyn ChunkSource,
    ) -> Result<Option<Self>> {
        let config = subjects.iter().find(|one| matches!(one.kind, Kind::Config | Kind::Approvers));
        config.map(|config| Ok(Self::of(&Config::of(&objects.fetch(config.digest)?)?))).transpose()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.approvers.is_empty()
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
}

/// Lists a person in the config. With neither a key nor a Telegram id it makes a key under `home`.
/// Returns the entry, and the file of the key.
pub fn add_approver(
    workdir: &Workdir,
    name: &str,
    (key_file, telegram_user_id): (Option<&Path>, Option<i64>),
    home: &Path,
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
        None if !file.exists() => ssh::generate(file, name),
        _ => PublicKey::of_file(file),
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
