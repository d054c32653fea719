//! Whether a host would really call dda.

use std::path::Path;

use dda_core::{Error, Result};
use jiff::Timestamp;
use serde_json::Value;

use super::{CONSENTS, MANIFEST, Saved, Setup};
use crate::Engine;
use crate::hosts::settings::{self, dda_in, items};
use crate::hosts::{Host, claude_code, hermes};

fn read(path: &Path, parse: fn(&str) -> Result<Value, String>) -> Result<Value> {
    let Saved { text, .. } = Saved::read(path)?;
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    parse(&text)
        .map_err(|why| Error::input(format!("{}: {why}", path.display()), "correct that file"))
}

fn parse_json(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}

impl Setup {
    /// For `doctor`: the settings, and whether the host has in fact called.
    pub fn liveness(&self, engine: &Engine) -> Result<String> {
        let seen = engine.last_seen(self.host.name()).and_then(|at| Timestamp::try_from(at).ok());
        let seen =
            seen.map_or("none has called yet".into(), |at| format!("the last call was at {at:.0}"));
        match self.require_live() {
            Ok(()) => Ok(format!("{}: the hooks are live; {seen}", self.host)),
            Err(error) => {
                Err(Error { cause: format!("{}: {}; {seen}", self.host, error.cause), ..error })
            }
        }
    }

    /// Fails with the first reason why some hook would not reach dda.
    pub fn require_live(&self) -> Result<()> {
        let parse = if self.host == Host::ClaudeCode { parse_json } else { settings::parse_yaml };
        let settings = self.settings_file().map_or(Ok(Value::Null), |file| read(&file, parse))?;
        match self.host {
            Host::Hermes => {
                self.require_hooks(&settings, &hermes::EVENTS)?;
                self.require_consent(&settings)
            }
            Host::ClaudeCode if settings["disableAllHooks"] == true => Err(Error::input(
                "its settings have `disableAllHooks`",
                "remove that, so that hooks run",
            )),
            Host::ClaudeCode => self.require_hooks(&settings, &claude_code::EVENTS),
            Host::Dsh if !settings::dsh_has_plugin(&settings, &self.plugin_url()) => {
                Err(self.lacking("the hooks are not set"))
            }
            Host::Pi | Host::Dsh => self.require_plugin(),
        }
    }

    fn lacking(&self, cause: impl Into<String>) -> Error {
        Error::input(cause, format!("run `dda install {} --write`", self.host))
    }

    fn require_dda(&self, dda: &str) -> Result<()> {
        let file = match (dda.strip_prefix("~/"), std::env::home_dir()) {
            (Some(below), Some(home)) => home.join(below),
            _ => dda.into(),
        };
        let gone = |_| self.lacking(format!("the hooks call {dda}, which cannot be run"));
        which::which(file).map(drop).map_err(gone)
    }

    /// dda's entry for `event`, with the dda that it calls.
    fn entry<'a>(&self, settings: &'a Value, event: &str) -> Option<(&'a Value, String)> {
        let mut entries = settings::entries(settings, event, self.host).into_iter();
        entries.find_map(|entry| Some((entry, dda_in(entry, self.host)?)))
    }

    fn require_hooks(&self, settings: &Value, events: &[&str]) -> Result<()> {
        let mut unset = Vec::new();
        for event in events {
            match self.entry(settings, event) {
                Some((_, dda)) => self.require_dda(&dda)?,
                None => unset.push(*event),
            }
        }
        match unset.len() {
            0 => Ok(()),
            all if all == events.len() => Err(self.lacking("the hooks are not set")),
            _ => Err(self.lacking(format!("no hook is set for every {}", unset.join(", ")))),
        }
    }

    /// Hermes skips a hook until the user has agreed to that very command at that event.
    fn require_consent(&self, settings: &Value) -> Result<()> {
        let list = read(&self.folder.join(CONSENTS), parse_json)?;
        let is_agreed = |event: &&str| {
            let command =
                self.entry(settings, event).and_then(|(entry, _)| entry["command"].as_str());
            items(&list["approvals"]).iter().any(|approval| {
                approval["event"] == *event
                    && approval["command"].as_str() == command.map(str::trim)
            })
        };
        if settings["hooks_auto_accept"] == true || hermes::EVENTS.iter().all(is_agreed) {
            return Ok(());
        }
        Err(Error::input(
            "the hooks are skipped until you consent to them",
            "start `hermes` at a terminal and agree to each, or start it once with --accept-hooks",
        ))
    }

    fn require_plugin(&self) -> Result<()> {
        let manifest = read(&self.plugin_folder().join(MANIFEST), parse_json)?;
        let dda = manifest["dda"].as_str().ok_or_else(|| self.lacking("the hooks are not set"))?;
        self.require_dda(dda)?;
        for (path, text) in self.plugin(dda) {
            if Saved::read(&path)?.text != text {
                return Err(self.lacking(format!("{} is not this dda's", path.display())));
            }
        }
        Ok(())
    }
}
