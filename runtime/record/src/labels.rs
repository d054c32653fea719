//! Labels are computed from the order of events. None is stored, so none can be chosen.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use dda_core::{Digest, LockLabel, RunLabel};

use crate::event::Params;
use crate::state::{Lock, Run, State};

/// A label, or else why the run is exploratory.
type Labelled = Result<RunLabel, &'static str>;

/// What a label depends on, for a run that was made or is about to be.
pub struct Attempt<'a> {
    /// The variant's id.
    pub variant: &'a str,
    /// The cell that it runs.
    pub params: &'a Params,
    /// The planned variant whose role it takes over.
    pub supersedes: Option<&'a str>,
    /// For each variant whose outputs it sees, the run that made them.
    pub needs: &'a BTreeMap<String, String>,
    /// The lock that it runs under.
    pub lock: Digest,
    /// The data that it reads.
    pub snapshot: Digest,
    /// The digest of its code.
    pub source: Digest,
}

impl<'a> Attempt<'a> {
    fn of(Run { start, .. }: &'a Run) -> Self {
        Self {
            variant: &start.variant,
            params: &start.params,
            supersedes: start.supersedes.as_deref(),
            needs: &start.needs,
            lock: start.lock,
            snapshot: start.snapshot,
            source: start.source,
        }
    }
}

impl Lock {
    fn lists(&self, attempt: &Attempt) -> bool {
        let (summary, role) = (&self.event.summary, attempt.supersedes.unwrap_or(attempt.variant));
        let needs = summary.needs_of(role);
        self.snapshot == Some(attempt.snapshot)
            && summary.variants.iter().any(|id| id == role)
            && needs.len() == attempt.needs.len()
            && needs.iter().all(|needed| attempt.needs.contains_key(needed))
    }

    fn has_cell_of(&self, attempt: &Attempt) -> bool {
        let role = attempt.supersedes.unwrap_or(attempt.variant);
        self.has_cell(role, attempt.params)
    }
}

impl State {
    /// Whether `lock` came before a look, and before any other exposure to the data.
    pub fn lock_label(&self, lock: &Lock) -> LockLabel {
        match (lock.after_look, self.exposed) {
            (true, _) => LockLabel::PostData,
            (false, true) => LockLabel::PriorExposure,
            (false, false) => LockLabel::PreData,
        }
    }

    /// Exploratory, unless [`State::label`] finds it planned.
    pub fn run_label(&self, run: &Run) -> RunLabel {
        self.label(&Attempt::of(run)).unwrap_or(RunLabel::Exploratory)
    }

    /// Whether even a run of `variant` as planned, in its primary cell, would be exploratory.
    pub fn planned_run_is_exploratory(&self, variant: &str, lock: &Lock, snapshot: Digest) -> bool {
        let role = self.role_of(variant);
        let results = lock.event.summary.needs_of(role).iter().filter_map(|needed| {
            Some((needed.clone(), self.result_of(needed, snapshot)?.start.run.clone()))
        });
        let (params, needs) = (&lock.event.summary.primary_cell(role), &results.collect());
        let supersedes = Some(role).filter(|role| *role != variant);
        let (lock, source) = (lock.event.lock, Digest::ZERO);
        self.label(&Attempt { variant, params, supersedes, needs, lock, snapshot, source }).is_err()
    }

    /// The label that reports and bundles of format 1 show, which overlooks when the code was written.
    pub fn label_in_format_1(&self, run: &Run) -> RunLabel {
        self.weakest(&Attempt::of(run), Self::planned_label).unwrap_or(RunLabel::Exploratory)
    }

    /// The label of a planned run, or else why the run is exploratory.
    pub fn label(&self, attempt: &Attempt) -> Labelled {
        self.weakest(attempt, Self::own_label)
    }

    /// A label is never stronger than that of a run whose output it needs.
    fn weakest(&self, attempt: &Attempt, own: fn(&Self, &Attempt) -> Labelled) -> Labelled {
        let mut label = own(self, attempt)?;
        let (mut pending, mut seen) = (Vec::from_iter(attempt.needs.values()), BTreeSet::new());
        while let Some(run) = pending.pop().and_then(|id| self.find_run(id).ok()) {
            if seen.insert(&run.start.run) {
                let inherited = own(self, &Attempt::of(run));
                label =
                    label.max(inherited.map_err(|_| "it needs the output of an exploratory run")?);
                pending.extend(run.start.needs.values());
            }
        }
        Ok(label)
    }

    fn own_label(&self, attempt: &Attempt) -> Labelled {
        let Attempt { variant, source, supersedes, .. } = *attempt;
        let label = match (self.planned_label(attempt)?, supersedes) {
            (RunLabel::Corrected, Some(planned))
                if self.code_order.is_repair(variant, planned, source) =>
            {
                match self.plans(attempt)? {
                    (true, _) => RunLabel::Locked,
                    (false, _) => RunLabel::PostDataLocked,
                }
            }
            (label, _) => label,
        };
        // A join can make an amendment post-data, which must not revive what that had dropped.
        let mut chain = successors(self.lock_named(attempt.lock), |lock| {
            self.lock_named(lock.event.amends?).filter(|amended| amended.seq < lock.seq)
        });
        let own_plan = chain.find(|lock| !lock.after_own_look);
        let label =
            match own_plan.is_none_or(|lock| lock.lists(attempt) && lock.has_cell_of(attempt)) {
                true => label,
                false if self.plans(attempt)?.1 => label.max(RunLabel::PostDataLocked),
                false => return Err("it is not in the locked plan"),
            };
        let is_late = !self.code_order.came_first(variant, source);
        Ok(if is_late { label.max(RunLabel::PostDataCode) } else { label })
    }

    /// Whether the last lock before the first look plans it, and whether its own later one does.
    fn plans(&self, attempt: &Attempt) -> Result<(bool, bool), &'static str> {
        // Only the last one counts, or amending before the first look would plan everything.
        let blind = self.locks.iter().rfind(|lock| !lock.after_look);
        // Packages are code too.
        let packages = self.lock_named(attempt.lock).map(|lock| &lock.event.packages);
        let blind = blind.filter(|lock| {
            lock.lists(attempt) && packages.is_none_or(|it| *it == lock.event.packages)
        });
        let late =
            self.lock_named(attempt.lock).filter(|lock| lock.after_look && lock.lists(attempt));
        let has_cell = |lock: &Lock| lock.has_cell_of(attempt);
        match (blind.is_some_and(has_cell), late.is_some_and(has_cell)) {
            _ if blind.or(late).is_none() => Err("it is not in the locked plan"),
            (false, false) => Err("its parameters are not in the locked plan"),
            planned => Ok(planned),
        }
    }

    fn planned_label(&self, attempt: &Attempt) -> Labelled {
        let (planned_blind, planned_late) = self.plans(attempt)?;
        let fixed_in_time = self.runs.is_empty() || self.fixed_in_time.contains(attempt.variant);
        let freezes = self.freezes.get(attempt.variant).map_or(&[][..], Vec::as_slice);
        if freezes.iter().any(|freeze| freeze.files != freezes[0].files) {
            Err("two clones gave it different code")
        } else if attempt.supersedes.is_some() {
            Ok(RunLabel::Corrected)
        } else if planned_blind && fixed_in_time {
            Ok(RunLabel::Locked)
        } else if planned_late {
            Ok(RunLabel::PostDataLocked)
        } else {
            Err("its file did not exist when the first run began")
        }
    }
}
