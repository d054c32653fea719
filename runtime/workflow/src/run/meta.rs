//! What may be known of a source without a look: its files, names, types and number of rows.

use dda_core::{Error, Host, Result};
use dda_evidence::Workdir;
use dda_record::config::Config;
use dda_record::event::{Event, Listed, Query};
use dda_record::ledger::Ledger;
use dda_record::plan::Plan;
use dda_record::sources::in_source;
use dda_record::state::State;
use dda_record::{config, sources};
use dda_snapshot::{Input, Levels, Schema, Source, SourceManifest, column_name};

use crate::files::custodian;
use crate::files::plan::{read_config, share_a_file};
use crate::files::secrets::Scanner;
use crate::files::session::Session;
use crate::files::sources::live;
use crate::files::temporary::stores_of;

/// The shape of one source, without any of its values.
pub struct Meta {
    /// The source's name in the config.
    pub alias: String,
    /// Names and sizes.
    pub files: Vec<(String, u64)>,
    /// `None` for a source that is only files.
    pub schema: Option<Schema>,
    /// This describes the snapshot, and not the live files.
    pub locked: bool,
}

enum Found {
    Locked(Box<SourceManifest>),
    /// By its custodian, before a lock.
    Told(Box<SourceManifest>),
    Live(Vec<Input>),
}

/// The snapshot of a source, unless its config has changed since; otherwise its files, if they exist.
fn find(
    (workdir, host): (&Workdir, &Host),
    state: &State,
    alias: &str,
    source: &Source,
) -> Result<Option<Found>> {
    if let Some(lock) = state.lock()
        && Plan::of(lock, workdir)?.config.data_roots.get(alias) == Some(source)
        && let Some(locked) = sources::bound(workdir, lock)?.sources.remove(alias)
    {
        return Ok(Some(Found::Locked(locked.into())));
    }
    if let Some(holder) = &source.custodian {
        host.progress.doing(&format!("asking the custodian of {alias}"));
        let told = custodian::describe(workdir, (&read_config(workdir)?, state), (alias, holder))?;
        return Ok(Some(Found::Told(told.source.into())));
    }
    let files = live(workdir, (alias, source), &*host.progress)?;
    if let Some(query) = source.query.clone().filter(|_| files.is_some()) {
        // Before anything of its answer is shown.
        let (mut session, asked) = (Session::open(workdir)?, Query { source: alias.into(), query });
        if !session.state.queries.contains(&asked) {
            Scanner::of(&read_config(workdir)?)
                .require_none("the query", asked.query.as_bytes())?;
            session.record(Event::Query(asked), &[])?;
            workdir.notes.push(format!("the query of `{alias}` is now on the record, since its count of rows can tell something; that is no look"));
        }
    }
    Ok(files.map(Found::Live))
}

impl Found {
    fn levels(
        self,
        workdir: &Workdir,
        host: &Host,
        (meta, source): (&Meta, &Source),
        columns: &[String],
    ) -> Vec<Result<(String, Levels)>> {
        if let Some(holder) = &source.custodian {
            let mut listed = custodian::labels(workdir, (&meta.alias, holder), columns);
            let of = |column: &String| {
                let listed = listed.as_mut().map_err(|error| error.clone())?;
                listed.remove_entry(&column_name(column)).ok_or_else(|| {
                    Error::refused(
                        format!("the custodian does not list the labels of `{column}`"),
                        "ask them to add it to `labels` in their file, or give its `levels` in the spec's `expect`",
                    )
                })
            };
            return columns.iter().map(of).collect();
        }
        let files = match self {
            Self::Locked(locked) | Self::Told(locked) => stores_of(workdir, host).files_of(&locked),
            Self::Live(files) => files,
        };
        let levels = columns.iter().map(|column| {
            let no_table =
                || Error::input("it has no table, and so no columns", "set its `format`");
            let schema = meta.schema.as_ref().ok_or_else(no_table)?;
            Ok((
                column_name(column),
                dda_snapshot::levels(&files, schema, column, &*host.progress)?,
            ))
        });
        levels.collect()
    }

    fn describe(&self, alias: &str, source: &Source, host: &Host) -> Result<Meta> {
        host.progress.doing(&format!("reading {alias}"));
        let (files, schema) = match self {
            Self::Locked(locked) | Self::Told(locked) => (
                locked.files.iter().map(|file| (file.name.clone(), file.size)).collect(),
                locked.table.as_ref().map(|table| table.schema.clone()),
            ),
            Self::Live(files) => (
                files.iter().map(|file| (file.name.clone(), file.size())).collect(),
                dda_snapshot::describe(files, source, &*host.progress)?,
            ),
        };
        Ok(Meta { alias: alias.into(), files, schema, locked: matches!(self, Self::Locked(_)) })
    }
}

/// `None` if the source does not exist yet.
pub(crate) fn describe(
    workdir: &Workdir,
    host: &Host,
    state: &State,
    (alias, source): (&str, &Source),
) -> Result<Option<Meta>> {
    let found = find((workdir, host), state, alias, source).map_err(in_source(alias))?;
    found.map(|found| found.describe(alias, source, host).map_err(in_source(alias))).transpose()
}

fn missing(alias: &str, source: &Source) -> Error {
    Error::input(
        format!("source `{alias}` does not exist: {}", source.paths.join(", ")),
        format!("correct its `paths` in {}", config::FILE),
    )
}

/// Describes the source `alias`, or else every source of the config. It journals only a database's query.
pub fn meta(workdir: &Workdir, host: &Host, alias: Option<&str>) -> Result<Vec<Meta>> {
    let (config, state) = (read_config(workdir)?, State::fold(&workdir.read()?.journal)?);
    let aliases = alias.map_or_else(
        || config.data_roots.keys().map(String::as_str).collect(),
        |alias| vec![alias],
    );
    let metas = aliases.into_iter().map(|alias| {
        let source = config.source(alias)?;
        describe(workdir, host, &state, (alias, source))?.ok_or_else(|| missing(alias, source))
    });
    metas.collect()
}

/// Fails if `source` would show a column that a source of the same files calls personal: in the
/// config as it is now, as it was approved, or as it was locked.
fn require_nothing_personal(
    workdir: &Workdir,
    (config, state): (&Config, &State),
    source: &Source,
    columns: &[String],
) -> Result<()> {
    let locked = state.lock().map(|lock| Plan::of(lock, workdir)).transpose()?.map(|it| it.config);
    let approved = Ledger::of(state, workdir)?.config;
    let asked: Vec<_> = columns.iter().map(|column| column_name(column)).collect();
    let configs = [config].into_iter().chain(&approved).chain(&locked);
    for (alias, other) in configs.flat_map(|config| &config.data_roots) {
        let is_personal =
            |name: &String| asked.contains(&column_name(name)) || !source.names_columns_like(other);
        if let Some(column) = other.pii_columns.iter().find(|name| is_personal(name))
            && share_a_file(workdir, source, other)
        {
            return Err(Error::refused(
                format!(
                    "that could list `{column}`, which is among the `pii_columns` of `{alias}` in the config as it is, was approved or was locked"
                ),
                "use its pseudonyms in a variant; if the config has changed, have it approved and locked first",
            ));
        }
    }
    Ok(())
}

/// Each column, with its labels.
type Listing = Vec<(String, Levels)>;

/// The labels of category columns. They are returned only once the journal says that they were seen.
pub fn levels(
    workdir: &Workdir,
    host: &Host,
    alias: &str,
    columns: &[String],
) -> Result<(Meta, Listing)> {
    let (config, state) = (read_config(workdir)?, State::fold(&workdir.read()?.journal)?);
    let source = config.source(alias)?;
    require_nothing_personal(workdir, (&config, &state), source, columns)?;
    let found = find((workdir, host), &state, alias, source)
        .map_err(in_source(alias))?
        .ok_or_else(|| missing(alias, source))?;
    let meta = found.describe(alias, source, host).map_err(in_source(alias))?;
    let levels = found.levels(workdir, host, (&meta, source), columns).into_iter();
    let levels = levels.collect::<Result<Vec<_>>>().map_err(in_source(alias))?;
    record_listing(workdir, alias, levels.iter().map(|(column, _)| column))?;
    Ok((meta, levels))
}

pub(crate) fn record_listing<'a>(
    workdir: &Workdir,
    alias: &str,
    columns: impl Iterator<Item = &'a String>,
) -> Result<()> {
    let events = columns.map(|column| {
        (Event::Levels(Listed { source: alias.into(), column: column.clone() }), Vec::new())
    });
    Session::open(workdir)?.record_all(&events.collect::<Vec<_>>())
}

/// Those of `columns` that may be listed. Nothing of them may be shown before the journal has them.
pub(crate) fn listable(
    workdir: &Workdir,
    host: &Host,
    (config, state): (&Config, &State),
    (meta, columns): (&Meta, &[String]),
) -> Result<Listing> {
    let source = config.source(&meta.alias)?;
    let is_impersonal = |column: &&String| {
        require_nothing_personal(workdir, (config, state), source, std::slice::from_ref(column))
            .is_ok()
    };
    let columns: Vec<_> = columns.iter().filter(is_impersonal).cloned().collect();
    if columns.is_empty() {
        return Ok(Vec::new());
    }
    let found = find((workdir, host), state, &meta.alias, source)?.into_iter();
    Ok(found
        .flat_map(|found| found.levels(workdir, host, (meta, source), &columns))
        .flatten()
        .collect())
}
