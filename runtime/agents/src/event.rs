//! What an agent does, and what dda answers, in terms that no host owns.

use std::path::PathBuf;

/// One call of a hook.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The host's id for it.
    pub session: String,
    /// The session that started this one, whose binding it inherits.
    pub parent: Option<String>,
    /// What relative paths start from.
    pub cwd: PathBuf,
    /// What is happening.
    pub moment: Moment,
}

/// The points of a turn at which a host asks.
#[derive(Clone, Debug, PartialEq)]
pub enum Moment {
    /// The user has spoken, and a turn begins.
    Prompt {
        /// What the user wrote.
        text: String,
    },
    /// A tool is about to run, and can still be refused.
    BeforeTool(Call),
    /// A tool has run.
    AfterTool(Call, Outcome),
    /// The agent has finished its reply.
    TurnEnd {
        /// That reply.
        message: String,
        /// The host can hand the agent a notice now. Otherwise it is kept for the next prompt.
        can_go_on: bool,
        /// The agent is already going on because a hook told it to.
        again: bool,
    },
    /// Nothing to judge, though `parent` may be news.
    Other,
}

/// One use of a tool.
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
    /// A command for a POSIX shell.
    Shell {
        /// Its whole text.
        command: String,
        /// Where it runs, if not in the event's folder.
        cwd: Option<PathBuf>,
    },
    /// A program in Python, or another language, that the host runs.
    Code(String),
    /// Reading one file.
    Read(PathBuf),
    /// Reading what is below a folder, or only the files whose names match `glob`.
    Search {
        /// The folder.
        path: PathBuf,
        /// `None` for every file.
        glob: Option<String>,
    },
    /// Making or changing one file.
    Write(PathBuf),
    /// A search or a fetch, with its query or address.
    Web(String),
    /// Passing the call's texts and files to people.
    Send,
    /// Passing them to another agent, whatever the tool is called.
    Delegate,
}

/// How a tool call went.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// False if it failed, went to the background, or the host does not say.
    pub succeeded: bool,
    /// What it gave back.
    pub output: String,
}

/// What the host is to do. The default is to go on and say nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// Before a tool: it must not run, for this reason. At the end of a turn: go on, with this notice.
    pub stop: Option<String>,
    /// At a prompt: for the agent to read.
    pub context: Option<String>,
    /// For the person to see.
    pub line: Option<String>,
}
