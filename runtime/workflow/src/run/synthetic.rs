//! The synthetic data of a rehearsal: as lifelike as the plan, the code and listed labels make it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use dda_core::{ChunkSource, Content, Error, Host, IoContext, Language, Result, Source};
use dda_evidence::Workdir;
use dda_record::code::readable;
use dda_record::event::{Params, Summary};
use dda_record::plan::Plan;
use dda_record::sources::in_source;
use dda_record::state::State;
use dda_snapshot::{Format, Manifest, SYNTHETIC_ROWS, SourceManifest, expected_schema, synthesize};
use dda_verify::stores::Stores;

use crate::files::plan::read_plan;
use crate::files::temporary::stores_of;
use crate::files::variant::{file_to_run, read_variant};
use crate::run::guess::{self, Data};
use crate::run::hints::Hints;
use crate::run::meta::{self, Meta};

const FEW_NUMBERS: usize = 12;
const MOST_ROWS: u64 = 20_000;
/// Where the Python module finds the columns, in a folder of synthetic files.
const COLUMNS: &str = ".dda";

/// All that may be known of the sources without a look.
pub(crate) struct Outline<'a> {
    pub workdir: &'a Workdir,
    pub host: &'a Host,
    pub plan: Plan,
    pub state: State,
    pub sources: Vec<Meta>,
    hints: Hints,
    /// By alias and column: those that the journal says were listed.
    labels: BTreeMap<(String, String), Vec<String>>,
}

impl<'a> Outline<'a> {
    /// Under the spec and the config as they are now.
    pub fn of(workdir: &'a Workdir, host: &'a Host) -> Result<Self> {
        let (plan, state) = (read_plan(workdir)?, State::fold(&workdir.read()?.journal)?);
        let sources = plan.spec.sources.iter().map(|alias| {
            let source = plan.config.source(alias)?;
            let meta = meta::describe(workdir, host, &state, (alias, source))?.unwrap_or_else(|| {
                workdir.notes.push(format!("source `{alias}` does not exist yet, so its synthetic data has only the columns in `expect`"));
                let name = Path::new(source.paths.first().unwrap_or(alias)).file_name().unwrap_or_default().to_string_lossy();
                let expectation = plan.spec.expect.get(alias).cloned().unwrap_or_default();
                let schema = expected_schema(&name, source, &expectation);
                Meta { alias: alias.clone(), files: vec![(name.into(), 0)], schema, locked: false }
            });
            let raw = format!("source `{alias}` has no table, so its synthetic files are empty");
            workdir.notes.extend(meta.schema.is_none().then_some(raw));
            Ok(meta)
        });
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let mut labels = BTreeMap::new();
        for meta in &sources {
            let listed = state.listed.iter().filter(|listed| listed.source == meta.alias);
            let columns: Vec<_> = listed.map(|listed| listed.column.clone()).collect();
            let found = meta::listable(workdir, host, (&plan.config, &state), (meta, &columns))?;
            labels.extend(
                found.into_iter().map(|(name, it)| ((meta.alias.clone(), name), it.labels)),
            );
        }
        Ok(Self { workdir, host, plan, state, sources, hints: Hints::default(), labels })
    }

    /// Takes note of the values that this code names.
    pub fn suit(&mut self, code: &Source) {
        for (name, file) in code.files.iter().filter(|_| code.language != Language::Wasm) {
            self.hints.add(&readable(name, file));
        }
    }

    /// Lists the labels of the categories that the code names, on the record as `meta --levels` does.
    /// Returns whether there were any more to list.
    pub fn list_labels(&mut self) -> Result<bool> {
        let (workdir, before) = (self.workdir, self.labels.len());
        for meta in &self.sources {
            let stated = self.plan.spec.expect.get(&meta.alias).map(|expected| &expected.columns);
            let names = meta.schema.iter().flat_map(|it| &it.columns).map(|it| it.name.clone());
            let is_unknown = |name: &String| {
                self.hints.mentions(name)
                    && !self.labels.contains_key(&(meta.alias.clone(), name.clone()))
                    && stated.and_then(|it| it.get(name)?.levels.as_ref()).is_none()
            };
            let (columns, known) =
                (Vec::from_iter(names.filter(is_unknown)), (&self.plan.config, &self.state));
            let mut found = meta::listable(workdir, self.host, known, (meta, &columns))?;
            // Many numbers, such as ages, are measurements, and nobody asked to see them.
            found.retain(|(_, it)| {
                it.labels.len() + it.withheld <= FEW_NUMBERS
                    || it.labels.iter().any(|it| it.parse::<i64>().is_err())
            });
            meta::record_listing(workdir, &meta.alias, found.iter().map(|(name, _)| name))?;
            for (name, levels) in found {
                workdir.notes.push(format!(
                    "listed the labels of `{name}` for the rehearsal; that is on the record, and is no look"
                ));
                self.labels.insert((meta.alias.clone(), name), levels.labels);
            }
        }
        Ok(self.labels.len() > before)
    }

    pub fn made_up(&self, data: Data, stores: &Stores) -> Result<Manifest> {
        let mut synthetic = Manifest::default();
        for Meta { alias, files, schema, .. } in &self.sources {
            let mut expectation = self.plan.spec.expect.get(alias).cloned().unwrap_or_default();
            let mut rows = SYNTHETIC_ROWS;
            if let Some(schema) = schema {
                for column in &schema.columns {
                    let expected = expectation.columns.entry(column.name.clone()).or_default();
                    let listed = self.labels.get(&(alias.clone(), column.name.clone()));
                    expected.levels =
                        expected.levels.take().or(listed.filter(|it| !it.is_empty()).cloned());
                    *expected =
                        guess::expected((column, schema), expected.clone(), &self.hints, data);
                }
                if data != Data::Rough && schema.rows > 0 {
                    rows = schema.rows.min(MOST_ROWS) as usize;
                }
                if data == Data::Tame {
                    guess::arrange_a_panel(schema, &self.hints, rows, &mut expectation);
                }
            }
            let names: Vec<_> = files.iter().map(|(name, _)| name.clone()).collect();
            let made = synthesize(alias, &names, schema.as_ref(), (&expectation, rows), stores);
            synthetic.sources.insert(alias.clone(), made.map_err(in_source(alias))?);
        }
        Ok(synthetic)
    }
}

/// A folder of synthetic data.
pub struct SyntheticFiles {
    /// Each source's, below the folder.
    pub files: Vec<String>,
    /// The columns, as a run finds them under `/tables`.
    pub tables: PathBuf,
    /// Those of the primary variant's primary cell.
    pub params: Params,
}

/// Writes the data that a rehearsal of the planned variants would begin with. It records nothing.
///
/// # Errors
/// If `folder` holds anything, since a made-up file has the name of a real one.
pub fn write_synthetic(workdir: &Workdir, host: &Host, folder: &Path) -> Result<SyntheticFiles> {
    if folder.exists() && fs::read_dir(folder).or_cannot("list", folder)?.next().is_some() {
        return Err(Error::input(
            format!(
                "{} is not empty, and made-up files have the names of the real ones",
                folder.display()
            ),
            "give a new folder",
        ));
    }
    let (mut outline, stores) = (Outline::of(workdir, host)?, stores_of(workdir, host));
    let summary = Summary::of(&outline.plan.spec);
    for id in &summary.variants {
        // Code that is being written may not be readable yet.
        let file = file_to_run(workdir, &outline.state, outline.state.holder_of(id)).ok().flatten();
        file.iter()
            .flat_map(|file| read_variant(workdir, file))
            .for_each(|it| outline.suit(&it.source));
    }
    let synthetic = outline.made_up(Data::Rough, &stores)?;
    let write = |name: &str, content: &Content| {
        let (file, mut bytes) = (folder.join(name), Vec::new());
        match content {
            Content::Bytes(whole) => bytes.extend(&whole[..]),
            Content::Chunks(chunks) => {
                for chunk in &chunks[..] {
                    bytes.extend(stores.fetch(chunk.digest)?.bytes());
                }
            }
        }
        let made = fs::create_dir_all(file.with_file_name(""));
        made.and_then(|()| fs::write(&file, bytes)).or_cannot("write", &file)
    };
    let all = || {
        let is_of_files = |it: &SourceManifest| {
            it.table.as_ref().is_none_or(|it| it.schema.format != Format::Query)
        };
        synthetic
            .sources
            .iter()
            .filter(move |(_, it)| is_of_files(it))
            .flat_map(|(alias, it)| it.files.iter().map(move |file| (alias, file)))
    };
    let mut files = Vec::new();
    for (alias, file) in all() {
        let is_alone = all().filter(|(_, other)| other.name == file.name).count() == 1;
        let name = if is_alone { file.name.clone() } else { format!("{alias}/{}", file.name) };
        // A locked name may come from anyone.
        if !Path::new(&name)
            .components()
            .all(|part| matches!(part, std::path::Component::Normal(_)))
        {
            return Err(Error::altered(
                format!("`{alias}` has a file called {name}"),
                "get a fresh clone",
            ));
        }
        write(&name, &Content::Chunks(file.chunks[..].into()))?;
        files.push(name);
    }
    for (name, content) in synthetic.mounts().iter().filter(|(name, _)| name.starts_with("tables/"))
    {
        write(&format!("{COLUMNS}/{name}"), content)?;
    }
    let params = summary.variants.first().map(|id| summary.primary_cell(id)).unwrap_or_default();
    Ok(SyntheticFiles { files, tables: folder.join(COLUMNS).join("tables"), params })
}
