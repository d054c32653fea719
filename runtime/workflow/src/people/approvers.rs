//! Listing an approver.

use std::path::{Path, PathBuf};

use dda_core::text::shell_word;
use dda_core::{Error, Result};
use dda_evidence::{CONFIG, Workdir};
use dda_record::approvers::{Approver, check, require_person_name};
use dda_record::config::{Config, FILE};
use dda_record::event::Event;
use dda_record::ledger::Ledger;
use dda_record::yaml;

use crate::files::plan::{read_config, read_text};
use crate::files::session::Session;

/// Puts the first approvers on the record, where no edit of the config reaches them.
pub(crate) fn list_first(session: &mut Session, approvers: &[Approver]) -> Result<()> {
    if approvers.is_empty() || !Ledger::of(&session.state, session.workdir)?.authority.is_empty() {
        return Ok(());
    }
    session.record(Event::Approvers { approvers: approvers.to_vec() }, &[])
}

/// Does that for approvers who were written into the config by hand, once a step waits for them.
pub fn note_approvers(workdir: &Workdir) -> Result<()> {
    list_first(&mut Session::open(workdir)?, &read_config(workdir)?.approvers)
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
    let listed_in = |text: &str| yaml::parse::<Config>(text, FILE).map(|it| it.approvers);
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
    let mut session = Session::open(workdir)?;
    list_first(&mut session, &wanted)?;
    let authority = Ledger::of(&session.state, workdir)?.authority;
    if !authority.approvers.contains(&approver) {
        workdir.notes.push(format!(
            "the word of {name} counts once {}",
            authority.how_to_change_the_list().words
        ));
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
