//! Making a custodian's key and file, and what an analyst needs to reach it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dda_core::text::shell_word;
use dda_core::{Error, IoContext, Result};
use dda_record::names::require_name;
use dda_signing::ssh::PublicKey;
use serde_json::json;

use crate::Custodian;
use crate::key::Key;

/// What the custodian hands on.
pub struct Invitation {
    /// Each source's alias, with its schema if it is a table. Analysts are told that with no review.
    pub sources: Vec<(String, Option<dda_snapshot::Schema>)>,
    /// The custodian's public key.
    pub key: String,
    /// For the custodian's `~/.ssh/authorized_keys`.
    pub authorized_keys: String,
    /// For `data_roots` in the analyst's config.
    pub entry: String,
}

/// Writes `file`, and a key beside it. An earlier key of that name is kept.
///
/// # Errors
/// If `file` exists.
pub fn set_up(file: &Path, data: &[(String, PathBuf)]) -> Result<()> {
    if file.exists() {
        return Err(Error::refused(
            format!("{} exists", file.display()),
            "add the source to its `data_roots` by hand, and leave out --data",
        ));
    }
    let mut sources = BTreeMap::<_, Vec<_>>::new();
    for (alias, path) in data {
        require_name("the alias of a source", alias)?;
        sources
            .entry(alias)
            .or_default()
            .push(std::path::absolute(path).or_cannot("resolve", path)?);
    }
    let file = std::path::absolute(file).or_cannot("resolve", file)?;
    let (key, state) = (file.with_extension("key"), file.with_extension("state"));
    std::fs::create_dir_all(file.with_file_name("")).or_cannot("make the folder of", &file)?;
    if !key.exists() {
        Key::make(&key)?;
    }
    let sources =
        sources.iter().map(|(alias, paths)| format!("  {alias}: {{paths: {}}}\n", json!(paths)));
    let text = format!(
        "key: {}\nstate: {}\nrelease: review   # or `all`: every result leaves at once\ndata_roots:\n{}",
        json!(key),
        json!(state),
        String::from_iter(sources)
    );
    std::fs::write(&file, text).or_cannot("write", &file)
}

impl Custodian {
    /// Reads every source, and says how `analyst`, who logs in with `login`, reaches `program` at `address`.
    pub fn invite(
        &self,
        (program, file): (&Path, &Path),
        (analyst, login): (&str, Option<&PublicKey>),
        address: &str,
    ) -> Result<Invitation> {
        require_name("an analyst's name", analyst)?;
        let sources = self
            .settings
            .data_roots
            .keys()
            .map(|alias| Ok((alias.clone(), self.snapshot(alias)?.table.map(|it| it.schema))));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let file = std::path::absolute(file).or_cannot("resolve", file)?;
        let [program, file] = [program, &file].map(|it| shell_word(&it.to_string_lossy()));
        // sshd takes a backslash for an escape only before a quote.
        let command =
            format!("{program} serve --config {file} --analyst {analyst}").replace('"', "\\\"");
        let login = login.map_or("THE-ANALYST'S-PUBLIC-KEY".into(), ToString::to_string);
        let custodian =
            format!("{{command: [ssh, -T, {}], key: {}}}", json!(address), json!(self.key.public));
        Ok(Invitation {
            entry: sources
                .iter()
                .map(|(alias, _)| format!("  {alias}: {{custodian: {custodian}}}\n"))
                .collect(),
            authorized_keys: format!("restrict,command=\"{command}\" {login}"),
            key: self.key.public.clone(),
            sources,
        })
    }
}
