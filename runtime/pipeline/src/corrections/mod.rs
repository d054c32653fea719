//! `corrections/<name>.yaml`: a mistake that a person found once, and that later analyses in the
//! repository are held to. The approved text is in the journal, so the file does not keep it alive.

mod matching;

use std::fmt;
use std::path::Path;

use dda_core::{Error, Hashed, Result};
use dda_evidence::Workdir;
use serde::Deserialize;
use serde_json::json;

pub(crate) use matching::adoptions;
pub use matching::{Adopted, InForce};

use crate::condition::Condition;
use crate::documents::{self, EXTENSIONS, PLACEHOLDER, is_unwritten};
use crate::plan::Plan;

pub(crate) const FOLDER: &str = "corrections";

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub what: String,
    pub triggers: Triggers,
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
    #[serde(deserialize_with = "documents::texts")]
    pub sources: Vec<String>,
    #[serde(deserialize_with = "documents::texts")]
    pub metrics: Vec<String>,
    #[serde(deserialize_with = "documents::texts")]
    pub tags: Vec<String>,
}

impl Triggers {
    /// A source's files are named too, so that another alias does not shake a case off.
    fn of(plan: &Plan) -> Self {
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

    fn match_plan(&self, plan: &Plan) -> bool {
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
    pub fn parse(name: &str, text: &Hashed) -> Result<Self> {
        let file = format!("{FOLDER}/{name}.yaml");
        let mut case: Self =
            crate::yaml::parse_texts(&String::from_utf8_lossy(text.bytes()), &file)?;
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
    let folder = workdir.root().join(FOLDER);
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

/// What the person said, as far as they said it.
#[derive(Default)]
pub struct Draft {
    pub name: Option<String>,
    pub what: Option<String>,
    /// If there are none, those of this analysis.
    pub triggers: Triggers,
    pub check: Option<String>,
    pub ask: Option<String>,
}

/// Writes a case. Returns its path in the workdir, and what it still lacks.
pub fn correct(workdir: &Workdir, draft: Draft) -> Result<(String, Option<Error>)> {
    let triggers = if draft.triggers == Triggers::default() {
        Triggers::of(&Plan::read(workdir)?)
    } else {
        draft.triggers
    };
    if let Some(Err(problem)) = draft.check.clone().map(Condition::try_from) {
        return Err(Error::input(problem, "correct --check"));
    }
    let unused = |name: &String| documents::find(&workdir.root().join(FOLDER), name).is_none();
    let name = draft.name.or_else(|| (1_u32..).map(|number| format!("case-{number}")).find(unused));
    let name = name.unwrap_or_default();
    let ask = draft.ask.or_else(|| draft.check.is_none().then(|| PLACEHOLDER.into()));
    // JSON is YAML, and keeps the person's words as text.
    let line = |key: &str, given: Option<String>, example: &str| match given {
        Some(text) => format!("{key}: {}", json!(text)),
        None => format!("# {key}: {example}"),
    };
    let text = format!(
        "# Once a person runs `dda approve correction {name}`, this binds later analyses in the repository.\n\
         what: {}\n\
         # An analysis that has any one of these is held to it.\n\
         triggers:\n  sources: {}\n  metrics: {}\n  tags: {}\n\
         # A check on the figures of its main variant, a question for its reviewer, or both.\n{}\n{}\n\
         # To end it, say why and approve it again. Deleting this file changes nothing.\n\
         # retired: The export no longer holds refunds.\n",
        json!(draft.what.as_deref().unwrap_or(PLACEHOLDER)),
        json!(triggers.sources),
        json!(triggers.metrics),
        json!(triggers.tags),
        line("check", draft.check, "refunds_counted == 0"),
        line("ask", ask, "Are refunded orders left out?"),
    );
    let path = documents::draft(workdir, FOLDER, &name, &text)?;
    Ok((path, Case::parse(&name, &Hashed::new(text)).err()))
}
