//! What an agent does, and what dda answers, in terms that no host owns.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub session: String,
    /// The session that started this one, whose binding it inherits.
    pub parent: Option<String>,
    pub cwd: PathBuf,
    pub moment: Moment,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Moment {
    /// The user has spoken, and a turn begins.
    Prompt {
        text: String,
    },
    BeforeTool(Call),
    AfterTool(Call, Outcome),
    TurnEnd {
        message: String,
        /// The host can hand the agent a notice now. Otherwise it is kept for the next prompt.
        can_go_on: bool,
        /// The agent is already going on because a hook told it to.
        again: bool,
    },
    /// Nothing to judge, though `parent` may be news.
    Other,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The host's own name for the tool.
    pub tool: String,
    /// Empty if the adapter knows that the tool touches nothing, or does not know the tool.
    pub acts: Vec<Act>,
    /// Every text among its arguments.
    pub texts: Vec<String>,
}

/// Paths may be relative, and may begin with `~`.
#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    Shell {
        command: String,
        cwd: Option<PathBuf>,
    },
    /// A program in Python, or another language, that the host runs.
    Code(String),
    Read(PathBuf),
    /// Reading what is below a folder, or only the files whose names match `glob`.
    Search {
        path: PathBuf,
        glob: Option<String>,
    },
    Write(PathBuf),
    /// A search or a fetch, with its query or address.
    Web(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// False if it failed, went to the background, or the host does not say.
    pub succeeded: bool,
    pub output: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// Before a tool: it must not run, for this reason. At the end of a turn: go on, with this notice.
    pub stop: Option<String>,
    /// At a prompt: for the agent to read.
    pub context: Option<String>,
    /// For the person to see.
    pub line: Option<String>,
}
