//! The rounds of an analysis that is repeated. Each holds a copy of every other's journal, so that it
//! is judged by itself alone.

use std::collections::BTreeMap;

use dda_core::{ChunkSource, Digest, Hashed, Result};
use serde::{Deserialize, Serialize};

use crate::approval::{Kind, Subject};
use crate::chain::forged;
use crate::config::Config;
use crate::journal::Journal;
use crate::ledger::{Entry, Ledger};
use crate::state::{Dated, State};

/// What makes an analysis a later round of another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repeat {
    /// The id of the first round.
    pub first: String,
    /// That of the one whose plan and code it began with.
    pub after: String,
    /// One more than the rounds that there were.
    pub number: usize,
    /// By alias: the path by which the code knows a source's one file, which is an earlier round's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub known_as: BTreeMap<String, String>,
}

/// Another round.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Round {
    /// Its id.
    pub analysis: String,
    /// The object that holds its journal, as far as it went.
    pub journal: Digest,
    /// It has an approval of its repeats. The others need not be read for a gate.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub approved: bool,
}

impl Round {
    /// # Errors
    /// `Altered` if that is no sound journal of this analysis.
    pub fn open(&self, objects: &dyn ChunkSource) -> Result<(Journal, State)> {
        let parsed = Journal::parse(objects.fetch(self.journal)?.bytes(), &Journal::default());
        let journal =
            parsed.map(|it| it.journal).ok().filter(|it| it.id().as_ref() == Some(&self.analysis));
        let journal = journal
            .ok_or_else(|| forged(format!("its copy of round {} is unsound", self.analysis)))?;
        State::fold(&journal).map(|state| (journal, state))
    }
}

/// All that a round has to keep, to be the same analysis on other data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Routine {
    /// The text of the spec.
    pub spec: Digest,
    /// That of the config. Its `paths` may differ.
    pub config: Digest,
    /// By metric.
    pub definitions: BTreeMap<String, Digest>,
    /// By the name of the wheel.
    pub packages: BTreeMap<String, Digest>,
    /// The source that has each planned variant's role.
    pub code: BTreeMap<String, Digest>,
}

impl Routine {
    /// Of the lock in force.
    pub fn of(state: &State) -> Option<Self> {
        let lock = &state.lock()?.event;
        let code = lock
            .summary
            .variants
            .iter()
            .filter_map(|id| Some((id.clone(), state.code_of(id)?.source())));
        let (definitions, packages) = (lock.definitions.clone(), lock.packages.clone());
        Some(Self {
            spec: lock.spec,
            config: lock.config,
            definitions,
            packages,
            code: code.collect(),
        })
    }

    /// What an approval of its repeats is of.
    pub fn subject(&self) -> Subject {
        let lists = [&self.definitions, &self.packages, &self.code]
            .map(|it| serde_json::json!(it).to_string());
        let parts = [&self.spec.as_bytes()[..], self.config.as_bytes()].into_iter();
        let parts: Vec<_> = parts.chain(lists.iter().map(String::as_bytes)).collect();
        Subject::of(Kind::Repeats, Digest::derive("dda repeats", &parts))
    }

    /// `config` is the text of its own.
    pub fn is_repeat_of(
        &self,
        config: &Hashed,
        other: &Self,
        objects: &dyn ChunkSource,
    ) -> Result<bool> {
        Ok(Self { config: other.config, ..self.clone() } == *other
            && Config::differ_only_in_paths([config, &objects.fetch(other.config)?]))
    }
}

impl State {
    /// The id of the first round, which may be this one.
    pub fn first_round(&self) -> &str {
        self.repeat.as_ref().map_or(&self.id, |repeat| &repeat.first)
    }

    /// The code that has the role of a planned variant: as it is frozen, or else as it was locked.
    pub fn code_of(&self, planned: &str) -> Option<&crate::event::Freeze> {
        let locked = || self.lock()?.event.code.iter().find(|it| it.variant == planned);
        self.frozen(self.holder_of(planned)).or_else(locked)
    }

    /// Fails unless it has every round that it follows, and every one that those know of.
    pub(crate) fn check_rounds(&self, objects: &dyn ChunkSource) -> Result<()> {
        let mut named =
            Vec::from_iter(self.repeat.iter().flat_map(|it| [it.first.clone(), it.after.clone()]));
        for round in &self.rounds {
            let (_, other) = round.event.open(objects)?;
            if other.first_round() != self.first_round() {
                return Err(forged(format!("analysis {} is no round of it", other.id)));
            }
            named.extend(other.rounds.into_iter().map(|it| it.event.analysis));
        }
        let is_held = |id: &&String| {
            **id == self.id || self.rounds.iter().any(|it| it.event.analysis == **id)
        };
        named
            .iter()
            .find(|id| !is_held(id))
            .map_or(Ok(()), |id| Err(forged(format!("it leaves out the round {id}"))))
    }
}

impl Ledger {
    /// The approval of its repeats, if that counts for the round as it is.
    pub fn of_repeats(state: &State, objects: &dyn ChunkSource) -> Result<Option<Entry>> {
        let Some((lock, routine)) =
            state.lock().zip(Routine::of(state)).filter(|_| state.abandoned.is_none())
        else {
            return Ok(None);
        };
        let (ledger, tier) = (Self::without_rounds(state, objects)?, lock.event.summary.tier);
        let counts = |entry: &&Entry| {
            entry.assurance().counts_at(tier)
                && (entry.signer.is_some() || ledger.authority.is_empty())
        };
        Ok(ledger.of_subject(&routine.subject()).filter(counts).cloned())
    }

    /// Lets another round's approval of its repeats stand for that of this plan, if `routine` is the same.
    pub fn inherit(
        &mut self,
        state: &State,
        (routine, config): (&Routine, &Hashed),
        objects: &dyn ChunkSource,
    ) -> Result<()> {
        if std::mem::take(&mut self.is_inherited) {
            self.entries.remove(0);
        }
        self.has_lapsed = false;
        // Other data for a round that has seen some is a second try, which a person has to know of.
        let is_another_try = state.lock().is_some_and(|lock| {
            lock.after_look || state.looks().next().is_some() && lock.event.config != routine.config
        });
        for Dated { event: round, seq, .. } in
            state.rounds.iter().rev().filter(|it| it.event.approved && state.repeat.is_some())
        {
            let (_, other) = round.open(objects)?;
            let (Some(mut entry), Some(approved)) =
                (Self::of_repeats(&other, objects)?, Routine::of(&other))
            else {
                continue;
            };
            self.has_lapsed =
                is_another_try || !routine.is_repeat_of(config, &approved, objects)?;
            if !self.has_lapsed {
                let definitions = routine.definitions.iter();
                entry.approval.event.subjects = [
                    Subject::of(Kind::Spec, routine.spec),
                    Subject::tier(other.require_lock()?.event.summary.tier),
                    Subject::of(Kind::Config, routine.config),
                ]
                .into_iter()
                .chain(
                    definitions
                        .map(|(name, digest)| Subject::named(Kind::Definition, name, *digest)),
                )
                .collect();
                let given = format!(
                    "it was given in analysis {} for its repeats, and not for this data",
                    other.id
                );
                entry.caveat =
                    Some(entry.caveat.map_or(given.clone(), |more| format!("{given}; {more}")));
                // It vouches for no line of this journal.
                (entry.approval.seq, entry.covers) = (*seq, None);
                self.entries.insert(0, entry);
                self.is_inherited = true;
                break;
            }
        }
        Ok(())
    }
}
