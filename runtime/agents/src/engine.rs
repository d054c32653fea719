//! The one engine behind every host's hooks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use dda_core::text::{inert, shell_word};
use dda_core::{Error, Result};
use dda_evidence::{ANALYSIS, CONFIG, Workdir};
use dda_record::guard::Guard;
use dda_workflow::guard;
use dda_workflow::guard::watch::Watched;
use dda_workflow::guard::{switches, watch};

use crate::effects::{self, Effects};
use crate::event::{Act, Answer, Call, Event, Moment};
use crate::guards::{self, Refusal};
use crate::observed::{self, Observed, Standing};
use crate::sessions::{Binding, Sessions};
use crate::situation::Situation;
use crate::{MARK, claims, exposure, hosts};

/// What is left to guard once an analysis is closed.
const LASTING: [Guard; 4] = [Guard::Evidence, Guard::Person, Guard::Seat, Guard::Publish];
/// With these a session that an error has blocked can still fix it.
const REPAIRS: [&str; 4] = ["dda status", "dda doctor", "dda recover", "dda guards status"];

/// Answers the events of every host, for one account.
pub struct Engine {
    /// dda's state folder.
    pub state: PathBuf,
    /// dda's cache folder, which a bound session must not change.
    pub cache: Option<PathBuf>,
    /// What `~` stands for.
    pub home: Option<PathBuf>,
}

impl Engine {
    /// Those of this account.
    pub fn sessions(&self) -> Sessions {
        Sessions::under(&self.state)
    }

    /// True also if that cannot be told.
    pub fn is_bound(&self, session: &str) -> bool {
        !matches!(self.sessions().binding(session), Ok(None))
    }

    /// Stopped ones do not count.
    pub fn any_session_is_bound(&self) -> bool {
        self.sessions().all().iter().any(|binding| !binding.stopped)
    }

    fn stamp(&self, host: &str) -> PathBuf {
        self.state.join("hosts").join(host)
    }

    /// When a hook of `host` last called.
    pub fn last_seen(&self, host: &str) -> Option<SystemTime> {
        self.stamp(host).metadata().ok()?.modified().ok()
    }

    /// An error blocks a bound session's tool call, and is shown at any other moment.
    pub fn answer(&self, host: &str, event: &Event) -> Answer {
        let stamp = self.stamp(host);
        std::fs::create_dir_all(stamp.with_file_name(""))
            .and_then(|()| std::fs::write(&stamp, "seen"))
            .ok();
        let sessions = self.sessions();
        let noted = event
            .parent
            .as_ref()
            .map_or(Ok(()), |parent| sessions.note_parent(&event.session, parent));
        let binding = match (sessions.binding(&event.session), &event.parent) {
            (Ok(None), Some(parent)) if noted.is_err() => sessions.binding(parent),
            (found, _) => found,
        };
        let answer = match &binding {
            Ok(None) => return self.unbound(event),
            Ok(Some(binding)) => self.bound(binding, event),
            Err(error) => Err(error.clone()),
        };
        answer.unwrap_or_else(|Error { cause, remedy, .. }| {
            let text = format!("{MARK} dda cannot guard this session: {}\nfix: {}", inert(&cause), inert(&remedy));
            match &event.moment {
                Moment::BeforeTool(call) if binding.is_ok_and(|bound| bound.is_some_and(|bound| self.is_repair(call, event, &bound))) => Answer::default(),
                Moment::BeforeTool(_) => {
                    let way_out = format!("Until then its tool calls are refused. A person can release it with `dda stop --session {}`.", shell_word(&event.session));
                    Answer { stop: Some(format!("{text}\n{}", inert(&way_out))), ..Answer::default() }
                }
                Moment::Other => Answer::default(),
                _ => Answer { line: Some(text), ..Answer::default() },
            }
        })
    }

    fn resolve(&self, path: impl AsRef<Path>, cwd: &Path) -> PathBuf {
        effects::resolve(path.as_ref(), cwd, self.home.as_deref())
    }

    pub(crate) fn effects(&self, call: &Call, cwd: &Path) -> Result<Effects> {
        effects::of(call, cwd, self.home.as_deref())
    }

    fn is_repair(&self, call: &Call, event: &Event, binding: &Binding) -> bool {
        let config = self.resolve(format!("{ANALYSIS}/{CONFIG}"), &binding.workdir);
        let may_write = binding.seat == guard::Role::Builder;
        !call.acts.is_empty()
            && call.acts.iter().all(|act| match act {
                Act::Read(path) => self.resolve(path, &event.cwd) == config,
                Act::Write(path) => may_write && self.resolve(path, &event.cwd) == config,
                Act::Shell { command, .. } => {
                    let command = command.trim().trim_end_matches(" --json");
                    REPAIRS.contains(&command) && (may_write || command != "dda recover")
                }
                _ => false,
            })
    }

    /// Never blocked, whatever goes wrong.
    fn unbound(&self, event: &Event) -> Answer {
        match &event.moment {
            Moment::BeforeTool(call) => {
                let effects = self.effects(call, &event.cwd).unwrap_or_default();
                for start in effects.dda_calls().iter().filter(|dda| dda.subcommand == "start") {
                    self.sessions().leave_card(&start.folder, &event.session).ok();
                }
                let failure = exposure::note(self, event, &effects, None).err();
                let line = failure.map(|error| {
                    format!(
                        "{MARK} a read of a source could not be journaled: {}",
                        inert(&error.cause)
                    )
                });
                Answer { line, ..Answer::default() }
            }
            Moment::Prompt { text } => {
                let is_named =
                    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == "dda");
                let context = (is_named || exposure::nearest_workdir(&event.cwd).is_some()).then(|| {
                    let command = format!("dda start --session {}", shell_word(&event.session));
                    format!("{MARK} Before you work on a dda analysis, run `{}` in its folder. Until then, reading its data is recorded as exposure.", inert(&command))
                });
                Answer { context, ..Answer::default() }
            }
            _ => Answer::default(),
        }
    }

    fn bound(&self, binding: &Binding, event: &Event) -> Result<Answer> {
        let sessions = self.sessions();
        // A subagent answers to its parent, whose turn goes on.
        let is_own_turn = binding.session == event.session;
        match &event.moment {
            Moment::BeforeTool(call) => self.before_tool(binding, event, call),
            Moment::AfterTool(call, outcome) => {
                let effects = self.effects(call, &event.cwd).unwrap_or_default();
                sessions.observe(
                    binding,
                    observed::of_call(call, &effects, Some(outcome), &binding.workdir),
                )?;
                Ok(Answer::default())
            }
            Moment::Prompt { .. } if is_own_turn => {
                let held = Standing::of(sessions.log(&binding.session, &binding.analysis)?).held;
                sessions.observe(binding, vec![Observed::Prompt])?;
                Ok(Answer {
                    context: (!held.is_empty()).then(|| held.join("\n")),
                    ..Answer::default()
                })
            }
            Moment::TurnEnd { message, can_go_on, again } if is_own_turn => {
                let (workdir, watched) = self.open(binding)?;
                claims::end_turn(
                    &sessions,
                    binding,
                    (&workdir, &watched),
                    message,
                    (*can_go_on, *again),
                )
            }
            _ => Ok(Answer::default()),
        }
    }

    fn open(&self, binding: &Binding) -> Result<(Workdir, Watched)> {
        let workdir = Workdir::find(&binding.workdir, &self.state)?;
        let watched = watch::watch(&workdir, &binding.analysis)?;
        Ok((workdir, watched))
    }

    fn before_tool(&self, binding: &Binding, event: &Event, call: &Call) -> Result<Answer> {
        let (workdir, watched) = self.open(binding)?;
        let situation = self.situation(binding, &workdir, &watched);
        let (effects, mut refusals) = match self.effects(call, &event.cwd) {
            Ok(effects) => {
                let refusals =
                    guards::judge(call, &effects, &situation, &|| watch::report_passes(&workdir));
                (effects, refusals)
            }
            // It might do anything, so the first guard that is on stands for all.
            Err(Error { cause, remedy, .. }) => {
                let guard = Guard::ALL
                    .into_iter()
                    .find(|guard| *guard != Guard::Claims && is_on(*guard, &watched));
                (
                    Effects::default(),
                    guard.map(|guard| Refusal { guard, seen: cause, remedy }).into_iter().collect(),
                )
            }
        };
        refusals.retain(|refusal| is_on(refusal.guard, &watched));
        let lacking: Vec<_> = refusals
            .iter()
            .filter(|refusal| !watched.switches.allowed.contains(&refusal.guard))
            .collect();
        let seen: Vec<_> =
            refusals.iter().map(|refusal| (refusal.guard, refusal.seen.as_str())).collect();
        if refusals.is_empty() || (lacking.is_empty() && switches::use_allowances(&workdir, &seen)?)
        {
            exposure::note(self, event, &effects, Some((&workdir, &situation.sources)))?;
            self.sessions()
                .observe(binding, observed::of_call(call, &effects, None, &binding.workdir))?;
            return Ok(Answer::default());
        }
        let shown = if lacking.is_empty() { refusals.iter().collect() } else { lacking };
        let observed = shown
            .iter()
            .map(|refusal| Observed::Refused { guard: refusal.guard, seen: refusal.seen.clone() });
        self.sessions().observe(binding, observed.collect())?;
        let reasons = shown.iter().map(|Refusal { guard, seen, remedy }| {
            let way_past = if watched.closed { "dda stop".into() } else { format!("dda allow {guard}") };
            let how_often = if watched.closed { "release this session" } else { "let it through once" };
            format!("{MARK} The {guard} guard refused this call: {}\nfix: {}\nA person, and not you, can {how_often} with `{way_past}`.", inert(seen), inert(remedy))
        });
        Ok(Answer { stop: Some(reasons.collect::<Vec<_>>().join("\n")), ..Answer::default() })
    }

    /// Each alias with each of its paths, and with the files that a glob reaches through a link.
    pub(crate) fn sources(
        &self,
        workdir: &Workdir,
        paths: &[(String, String)],
    ) -> Vec<(String, PathBuf)> {
        let mut sources = BTreeSet::new();
        for (alias, path) in paths {
            let pattern = self.resolve(workdir.root().join(path), workdir.root());
            if !pattern.is_file() {
                let matcher = glob::Pattern::new(&pattern.to_string_lossy()).ok();
                let found =
                    dda_snapshot::locate(workdir.root(), std::slice::from_ref(path)).ok().flatten();
                let elsewhere = found.into_iter().flatten().filter(|file| {
                    matcher.as_ref().is_none_or(|glob| !glob.matches_path(&file.path))
                });
                sources.extend(elsewhere.map(|file| (alias.clone(), file.path)));
            }
            sources.insert((alias.clone(), pattern));
        }
        sources.into_iter().collect()
    }

    fn situation(&self, binding: &Binding, workdir: &Workdir, watched: &Watched) -> Situation {
        let resolved = |path: &Path| self.resolve(path, workdir.root());
        Situation {
            session: binding.session.clone(),
            seat: binding.seat,
            workdir: workdir.root().into(),
            repository: workdir.repository().into(),
            git: workdir.git_folder().into(),
            state: resolved(&self.state),
            cache: self.cache.as_deref().map(resolved),
            hooks: self.home.as_deref().map(hosts::hook_files).unwrap_or_default(),
            sources: self.sources(workdir, &watched.sources),
            has_spec: watched.has_spec,
            locked: watched.locked,
            planned: watched.planned.clone(),
            frozen: watched.frozen.iter().map(|(id, file)| (id.clone(), resolved(file))).collect(),
            approved: watched.approved.iter().map(|file| resolved(file)).collect(),
            channels: watched.settings.channels.clone(),
        }
    }
}

fn is_on(guard: Guard, watched: &Watched) -> bool {
    !watched.switches.off.contains(&guard) && (!watched.closed || LASTING.contains(&guard))
}
