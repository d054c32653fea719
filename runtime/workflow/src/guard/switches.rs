//! Overrides and switches, and the reads that no guard stopped. All are on the record.

use std::collections::BTreeSet;

use dda_core::{Error, Result};
use dda_evidence::Workdir;
use dda_record::event::{Event, Exposure};
use dda_record::guard::{Action, Guard, Switch};
use dda_record::state::State;
use serde::{Deserialize, Serialize};

use crate::files::secrets::Scanner;
use crate::files::session::Session;

const MAX_TEXT_CHARACTERS: usize = 300;

fn new_switch(guard: Guard, action: Action, text: Option<&str>) -> Switch {
    // The journal is committed, and a command may hold a key.
    let text = text.filter(|text| Scanner::default().require_none("", text.as_bytes()).is_ok());
    Switch {
        guard,
        action,
        text: text.map(|text| text.chars().take(MAX_TEXT_CHARACTERS).collect()),
    }
}

/// How the guards stand after the journal's switches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Switches {
    /// Those that are switched off.
    pub off: BTreeSet<Guard>,
    /// Those that will let their next refusal through.
    pub allowed: BTreeSet<Guard>,
}

impl Switches {
    /// Applies every switch of `state`, in order.
    pub fn of(state: &State) -> Self {
        let mut switches = Self::default();
        state.switches.iter().for_each(|switch| switches.apply(&switch.event));
        switches
    }

    pub(crate) fn apply(&mut self, Switch { guard, action, .. }: &Switch) {
        match action {
            Action::Allow => self.allowed.insert(*guard),
            Action::Override => self.allowed.remove(guard),
            Action::Disable => self.allowed.remove(guard) | self.off.insert(*guard),
            Action::Enable => self.allowed.remove(guard) | self.off.remove(guard),
            Action::Release => false,
        };
    }
}

/// Journals a person's `action` on each of `guards` that it changes.
pub fn switch(
    workdir: &Workdir,
    guards: &[Guard],
    action: Action,
    reason: Option<&str>,
) -> Result<Switches> {
    let mut session = Session::open(workdir)?;
    session.state.require_open()?;
    let now = Switches::of(&session.state);
    let mut events = Vec::new();
    for guard in guards {
        let (is_off, is_allowed) = (now.off.contains(guard), now.allowed.contains(guard));
        let changes = match action {
            Action::Allow if is_off => {
                return Err(Error::refused(
                    format!("the {guard} guard is off, so it refuses nothing"),
                    format!("run `dda guards enable {guard}`"),
                ));
            }
            Action::Allow => !is_allowed,
            Action::Disable => !is_off,
            // It need not make a report stale: whatever the session does next will.
            Action::Release => session.state.current_report().is_err(),
            Action::Enable | Action::Override => is_off || is_allowed,
        };
        events.extend(
            changes.then(|| (Event::Guard(new_switch(*guard, action, reason)), Vec::new())),
        );
    }
    session.record_all(&events)?;
    Ok(Switches::of(&session.state))
}

/// Uses up the allowance of each guard, for what it saw. Unless all have one, none is used.
pub fn use_allowances(workdir: &Workdir, refusals: &[(Guard, &str)]) -> Result<bool> {
    let mut session = Session::open(workdir)?;
    let allowed = Switches::of(&session.state).allowed;
    if session.state.require_open().is_err()
        || !refusals.iter().all(|(guard, _)| allowed.contains(guard))
    {
        return Ok(false);
    }
    let used = refusals.iter().map(|(guard, seen)| {
        (Event::Guard(new_switch(*guard, Action::Override, Some(seen))), Vec::new())
    });
    session.record_all(&used.collect::<Vec<_>>()).map(|()| true)
}

/// Journals that an agent's `session` read the sources `aliases`. Once there is a report the data has
/// been seen anyway, and the register keeps the read for the next look.
pub fn note_reads(workdir: &Workdir, session_id: &str, aliases: &BTreeSet<String>) -> Result<()> {
    let mut session = Session::open(workdir)?;
    if session.state.require_open().is_err() || !session.state.reports.is_empty() {
        return Ok(());
    }
    let exposures = aliases.iter().map(|alias| Exposure {
        analysis: session_id.into(),
        source: Some(alias.clone()),
        agent: true,
        ..Exposure::default()
    });
    let news = exposures.filter(|exposure| !session.state.exposures.contains(exposure));
    session.record_all(
        &news.map(|exposure| (Event::Exposure(exposure), Vec::new())).collect::<Vec<_>>(),
    )
}
