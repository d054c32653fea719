//! What the hooks saw a bound session do, and what that amounts to at the end of a turn.

use std::collections::BTreeSet;
use std::path::Path;

use dda_core::Digest;
use dda_core::text::count;
use dda_record::guard::Guard;
use serde::{Deserialize, Serialize};

use crate::effects::{DdaCall, Effects};
use crate::event::{Call, Outcome};

/// dda's commands that replay every run, and those that leave something new to replay.
const CHECKS: [&str; 3] = ["verify", "report", "archive"];
const CHANGES: [&str; 6] = ["lock", "snapshot", "profile", "run", "grid", "test"];
const NAMES_SHOWN: usize = 3;

/// One line of a session's log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// In UTC.
    pub at: String,
    /// The id of the one that the session was bound to.
    pub analysis: String,
    /// What was seen.
    #[serde(flatten)]
    pub what: Observed,
}

impl Entry {
    /// Stamped with the present time.
    pub fn now(analysis: &str, what: Observed) -> Self {
        Self { at: format!("{:.0}", jiff::Timestamp::now()), analysis: analysis.into(), what }
    }
}

/// One thing that a hook saw.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Observed {
    /// A turn began.
    Prompt,
    /// A file in the workdir, or a command of dda's.
    Wrote {
        /// Its path from the workdir, or the command.
        what: String,
    },
    /// A command that replays every run has ended.
    Check {
        /// Such as `dda verify`.
        command: String,
        /// How it went.
        result: Checked,
    },
    /// A call was not let through.
    Refused {
        /// The one that refused it.
        guard: Guard,
        /// What the call would have done.
        seen: String,
    },
    /// The agent claimed something.
    Claim(Claim),
    /// dda had something to tell the agent at the end of a turn.
    Notice {
        /// What the agent is told.
        text: String,
        /// It waits for the next prompt.
        held: bool,
    },
    /// The turn is over, with this message.
    End {
        /// Only its digest is kept.
        message: Digest,
    },
}

/// What could be seen of a check's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checked {
    /// It succeeded, and its status could be seen.
    Passed,
    /// It did not succeed.
    Failed,
    /// The command would have succeeded either way.
    Hidden,
}

/// A statement of the agent's, held against what was observed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    /// The word or the number.
    pub said: String,
    /// The sentence that it stood in.
    pub sentence: String,
    /// Whether anything bears it out.
    pub supported: bool,
    /// What supports it, or what is lacking.
    pub evidence: String,
}

/// A tool of `dda mcp`, under whatever prefix the host gives it.
fn mcp_call(call: &Call, workdir: &Path) -> Option<DdaCall> {
    let (_, name) = call.tool.rsplit_once("dda_")?;
    Some(DdaCall {
        subcommand: name.trim_start_matches('_').into(),
        arguments: Vec::new(),
        folder: workdir.into(),
        status_shows: true,
        writes_follow: false,
    })
}

/// What a call does to the analysis in `workdir`, in order. A check is known only with its `outcome`.
pub fn of_call(
    call: &Call,
    effects: &Effects,
    outcome: Option<&Outcome>,
    workdir: &Path,
) -> Vec<Observed> {
    let own = effects.writes().into_iter().filter_map(|path| path.strip_prefix(workdir).ok());
    let writes: Vec<_> = own
        .filter(|path| !path.starts_with(".git"))
        .map(|path| Observed::Wrote { what: path.to_string_lossy().into() })
        .collect();
    let (mut observed, by_mcp) = (writes.clone(), mcp_call(call, workdir));
    for dda in effects.dda_calls().iter().chain(&by_mcp) {
        let command = format!("dda {}", dda.subcommand);
        if dda.asks_for_help() || !is_about(dda, workdir) {
            continue;
        } else if CHANGES.contains(&dda.subcommand.as_str()) {
            observed.push(Observed::Wrote { what: command });
        } else if let Some(outcome) = outcome.filter(|_| CHECKS.contains(&dda.subcommand.as_str()))
        {
            let says_failed = ["verify: failed", "\"ok\":false"]
                .iter()
                .any(|words| outcome.output.contains(words));
            let result = match (outcome.succeeded && !says_failed, dda.status_shows) {
                (false, _) => Checked::Failed,
                (true, false) => Checked::Hidden,
                (true, true) => Checked::Passed,
            };
            observed.push(Observed::Check { command, result });
            observed.extend(writes.iter().filter(|_| dda.writes_follow).cloned());
        }
    }
    observed
}

/// False for a call on another analysis, on a bundle, which may be older than the last write, or on
/// shards, which are a part or hearsay.
fn is_about(dda: &DdaCall, workdir: &Path) -> bool {
    let mut words = dda.arguments.iter();
    let mut folder = dda.folder.clone();
    while let Some(word) = words.next().filter(|_| CHECKS.contains(&dda.subcommand.as_str())) {
        if matches!(word.as_str(), "--data" | "--trust") {
            words.next();
        } else if word.starts_with("--shard") || word.starts_with("--merge") {
            return false;
        } else if !word.starts_with('-') {
            folder = crate::effects::resolve(word.as_ref(), &dda.folder, None);
        }
    }
    let nearest = folder
        .ancestors()
        .find(|folder| *folder == workdir || folder.join(dda_evidence::ANALYSIS).is_dir());
    !folder.is_file() && nearest == Some(workdir)
}

/// A fold over a session's log.
#[derive(Default)]
pub struct Standing {
    /// How many turns are over.
    turn: u32,
    is_open: bool,
    /// The last check since the last write, and its turn.
    check: Option<(String, Checked, u32)>,
    last_write: Option<String>,
    /// Files, and commands of dda's that change the record.
    pub written_this_turn: BTreeSet<String>,
    /// Whether the agent has had a notice already.
    pub noticed_this_turn: bool,
    /// The notices that wait for the next prompt.
    pub held: Vec<String>,
    /// Of the turn that has just ended, if nothing has happened since.
    pub ended_with: Option<Digest>,
}

impl Standing {
    /// After all of `log`.
    pub fn of(log: Vec<Entry>) -> Self {
        let mut standing = Self::default();
        log.into_iter().for_each(|entry| standing.apply(entry.what));
        standing
    }

    fn apply(&mut self, observed: Observed) {
        self.ended_with = None;
        match observed {
            Observed::Prompt => {
                self.close_turn();
                self.held.clear();
            }
            Observed::End { message } => {
                self.is_open = true;
                self.ended_with = Some(message);
                return self.close_turn();
            }
            Observed::Wrote { what } => {
                self.written_this_turn.insert(what.clone());
                (self.last_write, self.check) = (Some(what), None);
            }
            // A status that is hidden says nothing against a pass that was seen.
            Observed::Check { result: Checked::Hidden, .. }
                if matches!(self.check, Some((_, Checked::Passed, _))) => {}
            Observed::Check { command, result } => self.check = Some((command, result, self.turn)),
            Observed::Notice { text, held } => {
                self.noticed_this_turn = true;
                self.held.extend(held.then_some(text));
            }
            Observed::Refused { .. } | Observed::Claim(_) => {}
        }
        self.is_open = true;
    }

    fn close_turn(&mut self) {
        self.turn += u32::from(std::mem::take(&mut self.is_open));
        self.written_this_turn.clear();
        self.noticed_this_turn = false;
    }

    /// The check that supports "done", or else what is lacking.
    pub fn evidence(&self, turns: u32) -> Result<String, String> {
        let since = self
            .last_write
            .as_ref()
            .map_or("in this session".into(), |what| format!("after the last write ({what})"));
        match &self.check {
            Some((command, Checked::Passed, turn)) if self.turn - turn < turns => {
                Ok(format!("`{command}` passed {since}"))
            }
            Some((command, Checked::Passed, turn)) => {
                Err(format!("`{command}` last passed {} ago", count(self.turn - turn, "turn")))
            }
            Some((command, Checked::Failed, _)) => Err(format!("`{command}` did not pass {since}")),
            Some((command, Checked::Hidden, _)) => Err(format!(
                "the exit status of `{command}` was hidden by the rest of its command line"
            )),
            None => Err(format!("no `dda verify` or `dda report` has passed {since}")),
        }
    }

    /// As in "changed variants/a.sql, and ran `dda run`".
    pub fn writes_in_words(&self) -> String {
        let is_command =
            |what: &&str| what.strip_prefix("dda ").is_some_and(|it| CHANGES.contains(&it));
        let (commands, files): (Vec<_>, Vec<_>) =
            self.written_this_turn.iter().map(String::as_str).partition(is_command);
        let changed = match files.split_at_checked(NAMES_SHOWN) {
            _ if files.is_empty() => None,
            Some((shown, more @ [_, ..])) => {
                Some(format!("changed {} and {} more", shown.join(", "), more.len()))
            }
            _ => Some(format!("changed {}", files.join(", "))),
        };
        let ran = (!commands.is_empty()).then(|| format!("ran `{}`", commands.join("`, `")));
        Vec::from_iter(changed.into_iter().chain(ran)).join(", and ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_changed_and_commands_are_run() {
        for (writes, expected) in [
            (&["dda lock"][..], "ran `dda lock`"),
            (&["a", "b", "dda notes.md"], "changed a, b, dda notes.md"),
            (&["dda run", "z.sql", "dda lock"], "changed z.sql, and ran `dda lock`, `dda run`"),
            (&["a", "b", "c", "d", "dda run"], "changed a, b, c and 1 more, and ran `dda run`"),
        ] {
            let wrote = |what: &&str| Entry::now("a", Observed::Wrote { what: what.to_string() });
            assert_eq!(
                Standing::of(writes.iter().map(wrote).collect()).writes_in_words(),
                expected
            );
        }
    }
}
