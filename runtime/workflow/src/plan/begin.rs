//! Beginning an analysis from the files that an analyst has: a config and a spec that lock as they are.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use dda_core::{Error, Hashed, IoContext, Language, Result};
use dda_evidence::{ANALYSIS, CONFIG, SPEC, Workdir};
use dda_record::code::readable;
use dda_record::config::Config;
use dda_record::layout::VARIANTS;
use dda_record::names::require_name;
use dda_record::spec;
use dda_record::yaml::is_unwritten;
use dda_snapshot::{Located, locate};
use serde_json::{Value, json};

use crate::files::exposure::record_saved_outputs;
use crate::files::session::Session;
use crate::files::variant::{language_of, read_main};
use crate::gates::planning::is_one_sentence;
use crate::plan::init::{CONFIG_TEMPLATE, init};
use crate::run::hints::Hints;

/// What a new analysis is made of. Its files have been found, and nothing is written yet.
pub struct Beginning {
    /// The paths of each alias, as they were given.
    pub sources: BTreeMap<String, Vec<PathBuf>>,
    /// The primary first.
    pub variants: Vec<Copy>,
    /// A custodian's lines for `data_roots`.
    entry: Option<String>,
    question: String,
    seen: String,
}

/// A file of code, and what it is to be in the workdir.
pub struct Copy {
    /// As it was given.
    pub from: PathBuf,
    /// From the workdir.
    pub path: String,
    id: String,
    bytes: Vec<u8>,
}

/// A file's stem, with `_` for what a name cannot have.
fn name_for(file: &Path) -> String {
    let unzipped = if file.extension().is_some_and(|it| it == "gz") {
        file.with_extension("")
    } else {
        file.into()
    };
    let stem = unzipped.file_stem().unwrap_or_default().to_string_lossy();
    let parts = stem.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
    let name = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_");
    let name = name.trim_start_matches('-');
    name[..name.floor_char_boundary(64)].into()
}

/// A path without an alias gets `usual`, or else its own name.
pub(crate) fn sources(
    data: &[String],
    usual: Option<&str>,
) -> Result<BTreeMap<String, Vec<PathBuf>>> {
    let mut sources = BTreeMap::<_, Vec<_>>::new();
    for given in data {
        dda_record::config::require_no_address(given)?;
        let named = given.split_once('=').filter(|_| !Path::new(given).exists());
        let named = named.filter(|(alias, _)| !alias.contains(['/', '\\']));
        let (alias, path) = named.map_or(
            (usual.map_or_else(|| name_for(given.as_ref()), String::from), given.as_str()),
            |(alias, path)| (alias.into(), path),
        );
        if locate(".".as_ref(), &[path.into()])?.is_none() {
            return Err(Error::input(
                format!("there is no file at {path}"),
                "check the path after --data",
            ));
        }
        if named.is_none() && usual.is_none() && (alias.is_empty() || sources.contains_key(&alias))
        {
            return Err(Error::input(
                format!("the name of {path} gives it no alias of its own"),
                "write --data ALIAS=PATH; files with one alias make one table",
            ));
        }
        require_name("the alias of a source", &alias)?;
        sources.entry(alias).or_default().push(path.into());
    }
    Ok(sources)
}

impl Copy {
    /// A run has only the locked files, and knows them by the ends of their paths. Only here, beside
    /// the code, can it be seen that a path in it means others.
    fn require_no_other_file(&self, given: &[Located]) -> Result<()> {
        let mut hints = Hints::default();
        hints.add(&readable(
            &language_of(&self.from)?.main_file(),
            &Hashed::new(self.bytes.clone()),
        ));
        let is_given = |file: &Located| given.iter().any(|it| it.path == file.path);
        let is_named_alike =
            |file: &Located| given.iter().any(|it| it.path.file_name() == file.path.file_name());
        let ending = |path: &Path| path.extension().map(|it| it.to_owned());
        let endings: Vec<_> = given.iter().filter_map(|it| ending(&it.path)).collect();
        for text in hints
            .texts()
            .into_iter()
            .filter(|it| ending(it.as_ref()).is_some_and(|it| endings.contains(&it)))
        {
            let folders =
                [self.from.with_file_name(""), PathBuf::new()].map(|it| Path::new(".").join(it));
            let found = folders.iter().filter_map(|folder| locate(folder, &[text.into()]).ok()?);
            let found: Vec<_> = found.collect();
            let Some(files) =
                found.first().filter(|_| !found.iter().any(|it| it.iter().all(is_given)))
            else {
                continue;
            };
            let is_part = files.iter().any(is_given);
            if let Some(other) =
                files.iter().find(|it| !is_given(it) && (is_part || is_named_alike(it)))
            {
                return Err(Error::input(
                    format!(
                        "`{text}` in {} means {}, which is not among the data",
                        self.from.display(),
                        other.path.display()
                    ),
                    "give that file after --data too, or correct the path in the code",
                ));
            }
        }
        Ok(())
    }
}

impl Beginning {
    /// Each of `data` is `[ALIAS=]PATH`. `seen` is `none`, or what the analyst has seen of the data.
    pub fn new(data: &[String], code: &[PathBuf], question: &str, seen: &str) -> Result<Self> {
        let [question, seen] =
            [question, seen].map(|it| Vec::from_iter(it.split_whitespace()).join(" "));
        if is_unwritten(&question) || !is_one_sentence(&question) {
            return Err(Error::input(
                "the question has to be one sentence",
                "give one after --question",
            ));
        }
        if is_unwritten(&seen) {
            return Err(Error::input(
                "--seen says nothing",
                "give `none`, or what you have seen of this data",
            ));
        }
        let mut variants = Vec::<Copy>::new();
        for from in code {
            let id = name_for(from);
            require_name("a variant's id", &id)?;
            if variants.iter().any(|other| other.id == id) {
                return Err(Error::input(
                    format!("two files of code are called `{id}`"),
                    "rename one",
                ));
            }
            let path = format!("{VARIANTS}/{id}.{}", language_of(from)?.extension());
            variants.push(Copy { from: from.clone(), path, id, bytes: read_main(from)? });
        }
        let sources = sources(data, None)?;
        let paths = sources.values().flatten().map(|path| path.to_string_lossy().into_owned());
        let given = locate(".".as_ref(), &Vec::from_iter(paths))?.unwrap_or_default();
        variants.iter().try_for_each(|copy| copy.require_no_other_file(&given))?;
        Ok(Self { sources, variants, entry: None, question, seen })
    }

    /// Takes its sources from `file`, which holds the entry that their custodian gave.
    pub fn add_held(&mut self, file: &Path) -> Result<()> {
        let text = std::fs::read_to_string(file).or_cannot("read", file)?;
        let lines =
            text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|it| !it.is_empty());
        let entry = String::from_iter(lines.map(|line| format!("  {line}\n")));
        let config = Config::parse(&format!("version: 1\ndata_roots:\n{entry}")).ok();
        let held = config
            .map(|it| it.data_roots)
            .filter(|all| !all.is_empty() && all.values().all(|it| it.custodian.is_some()));
        let held = held.ok_or_else(|| {
            Error::input(
                format!("{} is no entry of a custodian's", file.display()),
                "save in it only the lines that `dda custodian` printed for you, one for each source",
            )
        })?;
        (self.sources, self.entry) =
            (held.into_keys().map(|alias| (alias, Vec::new())).collect(), Some(entry));
        Ok(())
    }

    /// Writes it into `workdir`, and returns the analysis's id.
    ///
    /// # Errors
    /// If that would overwrite anything but a template. Nothing is written then.
    pub fn write(&self, workdir: &Workdir) -> Result<String> {
        let mut files = vec![
            (format!("{ANALYSIS}/{CONFIG}"), self.config(workdir)?.into_bytes()),
            (format!("{ANALYSIS}/{SPEC}"), self.spec().into_bytes()),
        ];
        for Copy { path, bytes, .. } in &self.variants {
            let is_there = read_main(&workdir.root().join(path)).is_ok_and(|own| own == *bytes);
            files.extend((!is_there).then(|| (path.clone(), bytes.clone())));
        }
        for (path, bytes) in &files {
            let harmless = [bytes, CONFIG_TEMPLATE.as_bytes(), spec::TEMPLATE.as_bytes()];
            if workdir.read_path(path)?.is_some_and(|there| !harmless.contains(&&there[..])) {
                return Err(Error::refused(
                    format!("that would overwrite {}", workdir.root().join(path).display()),
                    "give a new folder, or edit that file",
                ));
            }
        }
        let id = init(workdir)?;
        // Before the copies, which no longer show it.
        for Copy { from, path, .. } in &self.variants {
            if Language::of(from) == Some(Language::Notebook) {
                record_saved_outputs(&mut Session::open(workdir)?, Some((from, path)))?;
            }
        }
        files.iter().try_for_each(|(path, bytes)| workdir.write_file(path, bytes))?;
        Ok(id)
    }

    fn spec(&self) -> String {
        let seen = if self.seen == "none" { "none".into() } else { quoted(&self.seen) };
        let fields = [
            ("question", quoted(&self.question)),
            ("sources", list(self.sources.keys())),
            ("variants", list(self.variants.iter().map(|it| &it.id))),
            ("prior_exposure", seen),
        ];
        let lines = spec::TEMPLATE.lines().map(|line| {
            let field = fields.iter().find(|(name, _)| line.split(':').next() == Some(name));
            field.map_or(format!("{line}\n"), |(name, value)| format!("{name}: {value}\n"))
        });
        lines.collect()
    }

    fn config(&self, workdir: &Workdir) -> Result<String> {
        if let Some(entry) = &self.entry {
            return Ok(format!("version: 1\ndata_roots:\n{entry}"));
        }
        let here = dunce::canonicalize(".").or_cannot("resolve", ".")?;
        let mut sources = String::new();
        for (alias, paths) in &self.sources {
            let paths: Vec<_> =
                paths.iter().map(|it| from_the_workdir(it, &here, workdir.root())).collect();
            sources += &format!("  {}:\n    paths: {}\n", quoted(alias), list(&paths));
        }
        let lines = || CONFIG_TEMPLATE.split_inclusive('\n');
        let above: String = lines().take_while(|line| !line.starts_with(' ')).collect();
        let below: String = lines().skip_while(|line| !line.contains("paths:")).skip(1).collect();
        Ok(above
            + &sources
            + &below.replace("orders", self.sources.keys().next_back().map_or("", |it| it)))
    }
}

/// A text that YAML reads as itself.
fn quoted(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./".contains(c);
    let is_a_value = serde_json::from_str::<Value>(&text.to_lowercase()).is_ok();
    if text.chars().all(is_plain) && !is_a_value { text.into() } else { json!(text).to_string() }
}

pub(crate) fn list<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    format!("[{}]", Vec::from_iter(texts.into_iter().map(|it| quoted(it))).join(", "))
}

/// `path` stays whole at the end, links and all, since the code may name the file by it.
pub(crate) fn from_the_workdir(path: &Path, here: &Path, workdir: &Path) -> String {
    let shared =
        here.components().zip(workdir.components()).take_while(|(one, other)| one == other).count();
    let up = workdir.components().skip(shared).map(|_| Component::ParentDir);
    let round: PathBuf =
        up.chain(here.components().skip(shared)).chain(path.components()).collect();
    let whole = here.join(path);
    let path = whole.strip_prefix(workdir).unwrap_or(if shared == 0 { &whole } else { &round });
    let path: PathBuf = path.components().collect();
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_leads_to_the_same_file_from_the_workdir() {
        for (given, here, written) in [
            ("nsw.csv", "/p", "../nsw.csv"),
            ("./study/in/a.csv", "/p", "in/a.csv"),
            ("../data/a.csv", "/p/code", "../code/../data/a.csv"),
            ("/srv/a.csv", "/p", "/srv/a.csv"),
        ] {
            assert_eq!(
                from_the_workdir(given.as_ref(), here.as_ref(), "/p/study".as_ref()),
                written
            );
        }
    }

    #[test]
    fn any_file_gets_a_name() {
        for (file, name) in [("d/NSW data (1).csv.gz", "NSW_data_1"), ("-ä.b.ipynb", "ä_b")] {
            assert_eq!(name_for(file.as_ref()), name);
        }
    }
}
