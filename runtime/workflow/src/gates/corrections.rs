//! `corrections/<name>.yaml`: a mistake that a person found once, and that later analyses in the
//! repository are held to. The approved text is in the journal, so the file does not keep it alive.

use std::fmt;
use std::path::Path;

use dda_core::{Error, Hashed, Result};
use dda_evidence::Workdir;
use dda_record::condition::Condition;
use dda_record::layout::CORRECTIONS;
use dda_record::plan::Plan;
use dda_record::yaml;
use dda_record::yaml::is_unwritten;
use serde::Deserialize;

use crate::files::documents;
use crate::files::documents::EXTENSIONS;

/// A mistake that was once corrected, and how later analyses are held to the correction.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// The correction, in the person's words.
    pub what: String,
    /// Which analyses it bears on.
    pub triggers: Triggers,
    /// A condition that the results have to meet.
    pub check: Option<Condition>,
    /// A question for the reviewer of the results, to which yes is the good answer.
    pub ask: Option<String>,
    /// Why it no longer holds.
    pub retired: Option<String>,
}

/// Any one of these is enough.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Triggers {
    /// Aliases, or the names of files.
    #[serde(deserialize_with = "yaml::texts")]
    pub sources: Vec<String>,
    /// As the spec names them.
    #[serde(deserialize_with = "yaml::texts")]
    pub metrics: Vec<String>,
    /// Matched against the spec's tags and topics.
    #[serde(deserialize_with = "yaml::texts")]
    pub tags: Vec<String>,
}

impl Triggers {
    /// A source's files are named too, so that another alias does not shake a case off.
    pub(crate) fn of(plan: &Plan) -> Self {
        let files = plan.sources().flat_map(|(_, source)| &source.paths);
        let files =
            files.filter_map(|path| Some(Path::new(path).file_name()?.to_str()?.to_owned()));
        let files = files.filter(|name| !name.starts_with('*') && !is_unwritten(name));
        Self {
            sources: plan.spec.sources.iter().cloned().chain(files).collect(),
            metrics: plan.spec.metrics.clone(),
            tags: [&plan.spec.tags[..], &plan.spec.topics].concat(),
        }
    }

    fn named(&self) -> impl Iterator<Item = (&'static str, String)> {
        let lists = [("source", &self.sources), ("metric", &self.metrics), ("tag", &self.tags)];
        lists
            .into_iter()
            .flat_map(|(kind, names)| names.iter().map(move |name| (kind, name.to_lowercase())))
    }

    pub(crate) fn match_plan(&self, plan: &Plan) -> bool {
        let has: Vec<_> = Self::of(plan).named().collect();
        self.named().any(|trigger| has.contains(&trigger))
    }
}

impl fmt::Display for Triggers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named: Vec<_> = self.named().map(|(kind, name)| format!("the {kind} {name}")).collect();
        f.write_str(&named.join(", or "))
    }
}

impl Case {
    /// Reads the case called `name`; an error names its file.
    pub fn parse(name: &str, text: &Hashed) -> Result<Self> {
        let file = format!("{CORRECTIONS}/{name}.yaml");
        let mut case: Self = yaml::parse_texts(&String::from_utf8_lossy(text.bytes()), &file)?;
        let says_no = |reason: &mut String| {
            ["", "false", "no", "none"].contains(&&*reason.trim().to_lowercase())
        };
        case.retired.take_if(says_no);
        // A comma in a name with a dot may be a file's own.
        let is_a_list = |(_, name): (_, String)| name.contains(',') && !name.contains('.');
        let lacking = if is_unwritten(&case.what) {
            "`what` went wrong"
        } else if case.triggers == Triggers::default() {
            "a source, a metric or a tag in `triggers`"
        } else if case.triggers.named().any(is_a_list) {
            "several triggers as a list, like [a, b]"
        } else if case.ask.as_deref().map_or(case.check.is_none(), is_unwritten) {
            "a `check` on figures, or a question in `ask`"
        } else {
            return Ok(case);
        };
        Err(Error::refused(
            format!("the correction `{name}` is not finished"),
            format!("in {file}, write {lacking}"),
        ))
    }
}

/// The case in `file`, or else every one in the workdir's folder, by name.
pub(crate) fn drafts(workdir: &Workdir, file: Option<&Path>) -> Result<Vec<(String, Hashed)>> {
    let folder = workdir.root().join(CORRECTIONS);
    let mut files: Vec<_> = match file {
        Some(file) => {
            vec![documents::find(&folder, &file.to_string_lossy()).unwrap_or(file.into())]
        }
        None => std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect(),
    };
    files.retain(|path| {
        file.is_some()
            || path.extension().is_some_and(|end| EXTENSIONS.iter().any(|known| end == *known))
    });
    files.sort();
    let cases = files.iter().map(|file| {
        let (name, text) = documents::read(workdir, file)?;
        Case::parse(&name, &text).map(|_| (name, text))
    });
    cases.collect()
}
