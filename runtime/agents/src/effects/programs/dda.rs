//! Calls of dda itself. What it does with a path is its own business.

use crate::effects::status::Status;
use crate::effects::walker::Walker;
use crate::effects::{DdaCall, UNKNOWN};

impl Walker {
    pub(super) fn dda(&mut self, arguments: &[String]) -> Status {
        let mut folder = self.shell.cwd.clone();
        let mut kept = Vec::new();
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            match word.split_once('=').unwrap_or((word, "")) {
                ("--", _) => kept.extend([word].into_iter().chain(words.by_ref()).cloned()),
                ("--json" | "--wait", _) => {}
                ("--workdir", "") => folder = self.locate(words.next().map_or(".", String::as_str)),
                ("--workdir", given) => folder = self.locate(given),
                _ => kept.push(word.clone()),
            }
        }
        let has_subcommand = kept.first().is_some_and(|word| !word.starts_with('-'));
        let call = DdaCall {
            subcommand: if has_subcommand { kept.remove(0) } else { String::new() },
            arguments: kept,
            folder,
            status_shows: false,
            writes_follow: false,
        };
        let proven = (!call.asks_for_help()).then_some(self.effects.dda_calls.len());
        self.effects.dda_calls.push(call);
        self.note_settings(|_| true);
        self.print(UNKNOWN);
        Status { proven: proven.into_iter().collect(), ..Status::default() }
    }

    pub(super) fn note_settings(&mut self, counts: impl Fn(&str) -> bool) {
        for name in STATE_VARIABLES.into_iter().filter(|name| counts(name)) {
            if let Some(values) = self.shell.variables.get(name) {
                let value = values.first().filter(|value| !value.is_empty());
                self.effects.settings.push((name, value.map(|value| self.locate(value))));
            }
        }
    }
}

pub const STATE_VARIABLES: [&str; 3] = ["DDA_STATE_DIR", "XDG_STATE_HOME", "HOME"];
