//! A custodian's receipts: what each says, and whether it is of this record.

use std::collections::BTreeMap;

use dda_core::{ChunkSource, Digest, Error, Result};
use dda_signing::ssh;
use dda_snapshot::SourceManifest;
use serde::{Deserialize, Serialize};

use crate::chain::forged;
use crate::event::{End, Freeze, Start};
use crate::plan::Plan;
use crate::shuffle::Test;
use crate::sources;
use crate::state::{Run, State};

/// A receipt as it is journaled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signed {
    /// The signer's, as a lock names it.
    pub key: String,
    /// A [`Receipt`], as JSON.
    pub statement: String,
    /// Of [`Signed::message`].
    pub signature: String,
}

/// What a custodian signs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    /// The id of the one that asked.
    pub analysis: String,
    /// Whom the custodian knows to have asked.
    pub analyst: String,
    /// When it was signed.
    pub at: String,
    /// Nothing of this analysis has left that custodian unless a person there approved it.
    pub reviewed: bool,
    /// All that this analyst has asked of this data.
    pub looks: Looks,
    /// What it is for.
    pub subject: Subject,
}

/// Runs, profiles and tests, whether or not they were released.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Looks {
    /// In the journal that came with the request.
    pub here: u64,
    /// Of this analysis, and no longer in that journal.
    pub dropped: u64,
    /// Of other analyses.
    pub elsewhere: u64,
    /// Those of the last two kinds that came before any of the first.
    pub earlier: u64,
}

impl Looks {
    /// Those that the journal does not show.
    pub fn off_the_record(self) -> u64 {
        self.dropped.saturating_add(self.elsewhere)
    }

    /// Of any kind.
    pub fn all(self) -> u64 {
        self.here.saturating_add(self.off_the_record())
    }
}

/// What a receipt is for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The count of looks alone.
    Looks,
    /// A snapshot of one source.
    Source {
        /// Its name.
        alias: String,
        /// The object that holds its part of a manifest.
        source: Digest,
    },
    /// A run or a profile.
    Run(Box<Made>),
    /// A shuffle test.
    Test {
        /// Its id.
        test: String,
        /// The digest of the line that began it.
        line: Digest,
        /// Its [`Luck`](crate::shuffle::Luck), or why there is none.
        luck: Result<Digest, String>,
    },
    /// What was made again for a reader. It is never journaled.
    Replayed {
        /// The reader's.
        nonce: String,
        /// By id, whether it gave the same.
        same: BTreeMap<String, bool>,
    },
}

/// A run as the custodian made it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Made {
    /// The digest of the line that asked for it, which fixes all before that too.
    pub line: Digest,
    /// With the custodian's own module, engine, limits and kernel.
    pub start: Start,
    /// What built that module.
    pub compiler: Option<String>,
    /// As it was released.
    pub end: End,
}

impl Signed {
    /// The bytes that are signed for `statement`.
    pub fn message(statement: &str) -> Vec<u8> {
        format!("dda receipt\n{statement}\n").into_bytes()
    }

    /// What it says, whether or not its signature holds.
    pub fn receipt(&self) -> Option<Receipt> {
        serde_json::from_str(&self.statement).ok()
    }

    /// Whether `key` signed it.
    pub fn holds(&self) -> bool {
        let signer = ssh::verify(&self.signature, &Self::message(&self.statement));
        signer.is_ok_and(|signer| signer.to_string() == self.key)
    }
}

impl Start {
    /// Stands for all of it that is the analyst's to say.
    pub fn as_asked(&self) -> Digest {
        let Self {
            run, variant, params, why, supersedes, needs, lock, snapshot, source, seed, ..
        } = self;
        let asked = serde_json::json!([
            run, variant, params, why, supersedes, needs, lock, snapshot, source, seed
        ]);
        Digest::of(asked.to_string().as_bytes())
    }
}

impl State {
    /// The key of the custodian whose data this lock holds.
    pub fn custodian_of(&self, lock: Digest) -> Option<&String> {
        self.lock_named(lock)?.event.custodian.as_ref()
    }

    /// The lock under which the run, the profile or the test `id` was begun.
    pub fn lock_of(&self, id: &str) -> Option<Digest> {
        let test = || self.tests.iter().map(|it| &it.event.begun).find(|it| it.test == id);
        self.look(id).map(|run| run.start.lock).or_else(|| Some(test()?.lock))
    }

    /// The ids of the runs and tests that a custodian has yet to answer.
    pub fn awaited(&self) -> Vec<&String> {
        let runs = self.looks().filter(|run| run.end.is_none() && run.is_held);
        let tests = self.own_tests().map(|it| &it.event).filter(|it| it.is_open());
        let tests = tests.filter(|it| self.custodian_of(it.begun.lock).is_some());
        runs.map(|run| &run.start.run).chain(tests.map(|it| &it.begun.test)).collect()
    }

    /// The receipt that knows of the most looks.
    pub fn fullest_receipt(&self) -> Option<&Receipt> {
        let receipts = self.receipts.iter().map(|(_, receipt)| receipt);
        receipts.max_by_key(|it| (it.looks.all(), it.looks.here))
    }

    /// Whether a receipt of `key` is for this analysis, and for what this journal asked.
    pub fn admits(&self, key: &str, receipt: &Receipt) -> bool {
        let is_its = |lock| self.custodian_of(lock).is_some_and(|own| own == key);
        let asked = (self.runs.len() + self.profiles.len() + self.tests.len()) as u64;
        let fits = match &receipt.subject {
            Subject::Looks | Subject::Source { .. } => true,
            Subject::Replayed { .. } => false,
            Subject::Run(made) => self.look(&made.end.run).is_some_and(|run| {
                is_its(run.start.lock)
                    && run.start.as_asked() == made.start.as_asked()
                    // Joining writes a line anew.
                    && (run.line == made.line || run.joined)
            }),
            Subject::Test { test, line, .. } => self.tests.iter().any(|it| {
                let begun = &it.event.begun;
                begun.test == *test && is_its(begun.lock) && (it.event.line == *line || it.joined)
            }),
        };
        fits && receipt.analysis == self.id && receipt.looks.here <= asked
    }

    /// Takes in a receipt, and returns the end of a run that it brings.
    pub(crate) fn add_receipt(&mut self, signed: Signed) -> Option<End> {
        let receipt = signed.receipt().filter(|it| self.admits(&signed.key, it));
        self.has_a_false_result |= receipt.is_none();
        let receipt = receipt?;
        self.exposed |= receipt.looks.earlier > 0;
        let subject = receipt.subject.clone();
        self.receipts.push((signed, receipt));
        match subject {
            Subject::Looks | Subject::Source { .. } | Subject::Replayed { .. } => None,
            Subject::Test { test, luck, .. } => {
                let test = self.tests.iter_mut().rfind(|it| it.event.begun.test == test);
                let test = test.map(|it| &mut it.event).filter(|it| it.is_open())?;
                (test.luck, test.refusal) = (luck.as_ref().ok().copied(), luck.err());
                test.has_a_receipt = true;
                None
            }
            Subject::Run(made) => {
                let Made {
                    start: Start { module, engine, limits, kernel, .. }, compiler, end, ..
                } = *made;
                let asked = self.look(&end.run).filter(|run| run.end.is_none())?.start.clone();
                let start = Start { module, engine, limits, kernel, ..asked.clone() };
                if self.freeze_of(&start).is_none() {
                    let freeze = Freeze {
                        module: Some(module),
                        engine,
                        compiler,
                        ..self.freeze_of(&asked)?.clone()
                    };
                    self.freezes.entry(freeze.variant.clone()).or_default().push(freeze);
                }
                self.look_mut(&end.run)?.start = start;
                Some(end)
            }
        }
    }

    /// Checks every signature, and that each held source has its receipt.
    pub(crate) fn check_receipts(&self, objects: &dyn ChunkSource) -> Result<()> {
        // A run that came before its lock would not know of its custodian.
        let is_early = |run: &Run| run.is_held != self.custodian_of(run.start.lock).is_some();
        let is_unsigned = |it: &Test| {
            self.custodian_of(it.begun.lock).is_some() && it.luck.is_some() && !it.has_a_receipt
        };
        if self.has_a_false_result
            || self.looks().any(is_early)
            || self.tests.iter().any(|it| is_unsigned(&it.event))
            || !self.receipts.iter().all(|(signed, _)| signed.holds())
        {
            return Err(forged(
                "a result on a custodian's data has no receipt that was given for it".into(),
            ));
        }
        for lock in &self.locks {
            let key = Plan::of(lock, objects)?.custodian()?.map(|(_, key)| key);
            let is_vouched_for = |alias: &String, source: &SourceManifest| {
                self.receipts.iter().any(|(signed, receipt)| {
                    let Subject::Source { alias: named, source: object } = &receipt.subject else {
                        return false;
                    };
                    Some(&signed.key) == key.as_ref()
                        && named == alias
                        && source_in(objects, *object).is_ok_and(|it| it == *source)
                })
            };
            let sources = sources::bound(objects, lock)?.sources;
            let is_right = |(alias, source): (_, &SourceManifest)| match key {
                Some(_) => is_vouched_for(alias, source),
                None => !source.held,
            };
            let is_whole = key.is_none() || lock.event.pending.is_empty();
            if key != lock.event.custodian || !is_whole || !sources.iter().all(is_right) {
                return Err(forged(format!(
                    "lock {} does not hold what its custodian signed",
                    lock.version
                )));
            }
        }
        Ok(())
    }
}

/// The source that a receipt names.
pub fn source_in(objects: &dyn ChunkSource, object: Digest) -> Result<SourceManifest> {
    let source = serde_json::from_slice::<SourceManifest>(objects.fetch(object)?.bytes()).ok();
    source.filter(|it| *it == it.as_held()).ok_or_else(|| {
        Error::input(
            "a custodian's account of a source cannot be read",
            "install the dda that the custodian has",
        )
    })
}
