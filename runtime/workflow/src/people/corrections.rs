//! Drafting a correction.

use dda_core::{Error, Hashed, Result};
use dda_evidence::Workdir;
use dda_record::condition::Condition;
use dda_record::layout::CORRECTIONS;
use dda_record::yaml::PLACEHOLDER;
use serde_json::json;

use crate::files::documents;
use crate::files::plan::read_plan;
use crate::gates::corrections::{Case, Triggers};

/// What the person said, as far as they said it.
#[derive(Default)]
pub struct Draft {
    /// If there is none, the first free `case-N`.
    pub name: Option<String>,
    /// The correction itself.
    pub what: Option<String>,
    /// If there are none, those of this analysis.
    pub triggers: Triggers,
    /// A condition that results have to meet.
    pub check: Option<String>,
    /// A question for the reviewer of the results.
    pub ask: Option<String>,
}

/// Writes a case. Returns its path in the workdir, and what it still lacks.
pub fn correct(workdir: &Workdir, draft: Draft) -> Result<(String, Option<Error>)> {
    let triggers = if draft.triggers == Triggers::default() {
        Triggers::of(&read_plan(workdir)?)
    } else {
        draft.triggers
    };
    if let Some(Err(problem)) = draft.check.clone().map(Condition::try_from) {
        return Err(Error::input(problem, "correct --check"));
    }
    let unused = |name: &String| documents::find(&workdir.root().join(CORRECTIONS), name).is_none();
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
    let path = documents::draft(workdir, CORRECTIONS, &name, &text)?;
    Ok((path, Case::parse(&name, &Hashed::new(text)).err()))
}
