//! The custodian's own record: a journal like an analysis's, and what it folds to.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{Digest, Error, Result};
use dda_evidence::Writer;
use dda_record::custody::Looks;
use dda_record::journal::Journal;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Custodian;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(clippy::large_enum_variant, reason = "each is read and dropped at once")]
pub enum Entry {
    /// Any request, before it is read.
    Request {
        analyst: String,
    },
    /// A snapshot was taken: what analysts are told of it, and all of it.
    Source {
        alias: String,
        told: Digest,
        whole: Digest,
    },
    Asked(Job),
    /// The object with what a job gave.
    Made {
        id: String,
        outcome: Digest,
    },
    /// The time that an analyst's own request took.
    Spent {
        analyst: String,
        seconds: f64,
    },
    Shown {
        ids: Vec<String>,
    },
    Decided {
        id: String,
        decision: Decision,
    },
    /// Released with no review.
    Passed {
        id: String,
    },
    /// The journal's own lines, such as its first.
    #[serde(other)]
    Other,
}

/// A run, a profile or a test that an analyst has asked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// As their journal has it.
    pub id: String,
    /// Who asked.
    pub analyst: String,
    /// In which analysis.
    pub analysis: String,
    /// Such as `baseline[days=7]`.
    pub title: String,
    /// Stands for what was asked.
    pub(crate) asked: Digest,
    /// The digest of its line in their journal.
    pub(crate) line: Digest,
    /// The file with the custodian's copy of that journal.
    pub(crate) copy: String,
    /// The aliases of its sources, and the digests of their files.
    pub(crate) data: BTreeSet<String>,
    /// When it was asked for.
    #[serde(skip)]
    pub at: String,
    #[serde(skip)]
    pub(crate) outcome: Option<Digest>,
    #[serde(skip)]
    pub(crate) was_shown: bool,
    /// `None` while it waits.
    #[serde(skip)]
    pub decision: Option<Decision>,
}

/// What the custodian has said of a job. It is final.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// All but these outputs may leave.
    Released(BTreeSet<String>),
    /// Nothing may, for this reason.
    Refused(String),
}

#[derive(Default)]
pub struct Book {
    /// In the order in which they were asked for.
    pub jobs: Vec<Job>,
    places: BTreeMap<String, usize>,
    /// Each snapshot's alias and time, what is told of it, and all of it.
    pub sources: Vec<(String, String, Digest, Digest)>,
    /// The time and the analyst of each request, and of each spell of work with its seconds.
    pub requests: Vec<(String, String)>,
    pub spent: Vec<(String, String, f64)>,
    /// The analyses of which something has left with no review.
    pub unreviewed: BTreeSet<String>,
}

pub fn is_within(hours: i64, at: &str) -> bool {
    let age = at.parse().map(|at| Timestamp::now().duration_since(at));
    age.is_ok_and(|age| age < SignedDuration::from_hours(hours))
}

impl Book {
    pub fn of(journal: &Journal) -> Result<Self> {
        let mut book = Self::default();
        for line in journal.lines() {
            let unknown = |_| {
                Error::input(
                    "the custodian's record has a line that this dda cannot read",
                    "install a newer dda",
                )
            };
            let at = line.at.clone();
            match line.event().map_err(unknown)? {
                Entry::Request { analyst } => book.requests.push((at, analyst)),
                Entry::Spent { analyst, seconds } => book.spent.push((at, analyst, seconds)),
                Entry::Source { alias, told, whole } => book.sources.push((alias, at, told, whole)),
                Entry::Asked(job) => {
                    book.places.insert(job.id.clone(), book.jobs.len());
                    book.jobs.push(Job { at, ..job });
                }
                Entry::Made { id, outcome } => {
                    book.change(&id, |job| _ = job.outcome.get_or_insert(outcome))
                }
                Entry::Shown { ids } => {
                    ids.iter().for_each(|id| book.change(id, |job| job.was_shown = true))
                }
                Entry::Decided { id, decision } => {
                    book.change(&id, |job| _ = job.decision.get_or_insert(decision))
                }
                Entry::Passed { id } => {
                    book.unreviewed.extend(book.job(&id).map(|job| job.analysis.clone()));
                    let all = Decision::Released(BTreeSet::new());
                    book.change(&id, |job| _ = job.decision.get_or_insert(all))
                }
                Entry::Other => {}
            }
        }
        Ok(book)
    }

    fn change(&mut self, id: &str, how: impl FnOnce(&mut Job)) {
        if let Some(place) = self.places.get(id) {
            how(&mut self.jobs[*place]);
        }
    }

    pub fn job(&self, id: &str) -> Option<&Job> {
        self.places.get(id).map(|place| &self.jobs[*place])
    }

    /// What `analyst` has asked of `data`. `is_here` says which jobs their journal of `analysis` has.
    pub fn looks(
        &self,
        (analyst, analysis): (&str, &str),
        data: &BTreeSet<String>,
        is_here: impl Fn(&Job) -> bool,
    ) -> Looks {
        let mut looks = Looks::default();
        for job in self.jobs.iter().filter(|it| it.analyst == analyst && !it.data.is_disjoint(data))
        {
            if job.analysis == analysis && is_here(job) {
                looks.here += 1;
                continue;
            }
            *if job.analysis == analysis { &mut looks.dropped } else { &mut looks.elsewhere } += 1;
            looks.earlier += u64::from(looks.here == 0);
        }
        looks
    }
}

pub fn append(writer: &mut Writer, entries: &[Entry]) -> Result<()> {
    if entries.is_empty() {
        Ok(())
    } else {
        writer.append_all(entries.iter().map(|it| (it, &[][..])))
    }
}

impl Custodian {
    pub(crate) fn book(&self) -> Result<Book> {
        Book::of(self.record.resume()?.journal())
    }

    /// Once this returns, no kill erases them.
    pub(crate) fn note(&self, entries: &[Entry]) -> Result<()> {
        append(&mut self.record.resume()?, entries)
    }

    /// Every job, the earliest first.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        Ok(self.book()?.jobs)
    }
}
