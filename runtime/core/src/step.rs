//! The way past a refusal, as a value that a caller can act on.

use std::fmt;

use crate::text::shell_word;

/// What to do next. It is shown as the command that does it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Begin an analysis.
    Init,
    /// Draft the definition of this metric.
    Define(String),
    /// Set up a person who may approve.
    AddApprover,
    /// Have this approved, by signature.
    Approve(String),
    /// Have this approved, from a phone.
    ApproveByPhone(String),
    /// Ask the reviewers of this stage.
    AskReviewers(String),
    /// Have the named person read the packet of this stage.
    ReadPacket(Box<(String, String)>),
    /// Answer this finding.
    Answer(String),
    /// Do every next step that needs no person.
    Go,
    /// Lock the plan.
    Lock,
    /// Lock a changed plan, with a reason.
    Amend,
    /// Bind the sources that came later.
    Snapshot,
    /// Profile the data.
    Profile,
    /// Make the planned runs.
    RunPlanned,
    /// Make the shuffle test.
    Test,
    /// Replay the runs.
    Verify,
    /// Render the report.
    Report,
    /// Close the analysis.
    Archive,
    /// Put back what was lost.
    Recover,
    /// Install the engine of this name.
    InstallEngine(String),
    /// A whole command line, for a person to weigh and complete.
    Suggested(String),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Init => f.write_str("dda init"),
            Self::Define(metric) => write!(f, "dda define {metric}"),
            Self::AddApprover => f.write_str("dda approver add NAME"),
            Self::Approve(what) => write!(f, "dda approve {what}"),
            Self::ApproveByPhone(what) => write!(f, "dda approve {what} --telegram"),
            Self::AskReviewers(stage) => write!(f, "dda review run {stage}"),
            Self::ReadPacket(of) => {
                write!(f, "dda review packet {} --reviewer {}", of.0, shell_word(&of.1))
            }
            Self::Answer(finding) => write!(f, "dda review answer {finding} TEXT"),
            Self::Go => f.write_str("dda go"),
            Self::Lock => f.write_str("dda lock"),
            Self::Amend => f.write_str("dda lock --amend REASON"),
            Self::Snapshot => f.write_str("dda snapshot"),
            Self::Profile => f.write_str("dda profile"),
            Self::RunPlanned => f.write_str("dda run --all"),
            Self::Test => f.write_str("dda test"),
            Self::Verify => f.write_str("dda verify"),
            Self::Report => f.write_str("dda report"),
            Self::Archive => f.write_str("dda archive"),
            Self::Recover => f.write_str("dda recover"),
            Self::InstallEngine(name) => write!(f, "dda engine install {name}"),
            Self::Suggested(command) => f.write_str(command),
        }
    }
}

impl Step {
    /// A remedy that names this step amid other words.
    pub fn amid(self, before: impl fmt::Display, after: impl fmt::Display) -> Remedy {
        Remedy { words: format!("{before}`{self}`{after}"), step: Some(self) }
    }
}

/// How to get past a refusal: words, a step, or both.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Remedy {
    /// The whole of it, for a person.
    pub words: String,
    /// The first step that it names.
    pub step: Option<Step>,
}

impl Remedy {
    /// The same amid other words.
    pub fn amid(self, before: impl fmt::Display, after: impl fmt::Display) -> Self {
        Self { words: format!("{before}{}{after}", self.words), ..self }
    }
}

impl From<Step> for Remedy {
    fn from(step: Step) -> Self {
        step.amid("run ", "")
    }
}

impl From<String> for Remedy {
    fn from(words: String) -> Self {
        Self { words, step: None }
    }
}

impl From<&String> for Remedy {
    fn from(words: &String) -> Self {
        words.clone().into()
    }
}

impl From<&str> for Remedy {
    fn from(words: &str) -> Self {
        words.to_owned().into()
    }
}
