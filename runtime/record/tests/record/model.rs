//! "Labels" in SPEC.md, sentence by sentence, for one clone. It keeps no state and uses nothing of
//! the crate: each question searches the whole story again.

use crate::story::{Code, End, Lock, Name, Start, Step};

const STRONGEST_FIRST: [Name; 5] =
    ["locked", "post-data-code", "post-data-locked", "corrected", "exploratory"];

#[derive(Clone, Copy)]
pub struct Model<'a>(pub &'a [Step]);

impl<'a> Model<'a> {
    pub fn locks(self) -> impl Iterator<Item = &'a Lock> {
        self.0.iter().filter_map(|step| if let Step::Lock(lock) = step { Some(lock) } else { None })
    }

    pub fn runs(self) -> impl Iterator<Item = &'a Start> {
        self.0.iter().filter_map(|step| if let Step::Start(run) = step { Some(run) } else { None })
    }

    fn looks(self) -> impl Iterator<Item = usize> {
        self.0.iter().filter_map(|step| match step {
            Step::Profile { run, .. } | Step::Start(Start { run, .. }) => Some(*run),
            _ => None,
        })
    }

    fn before(self, is_it: impl Fn(&Step) -> bool) -> Self {
        Self(&self.0[..self.0.iter().position(is_it).unwrap_or(self.0.len())])
    }

    fn before_the_first_look(self) -> Self {
        self.before(|step| matches!(step, Step::Profile { .. } | Step::Start(_)))
    }

    pub fn lock_label(self, lock: &Lock) -> Name {
        let early = self.before_the_first_look();
        if !early.locks().any(|one| one.id == lock.id) {
            "post-data"
        } else if early.locks().any(|one| one.declares_exposure)
            || early.0.iter().any(|step| matches!(step, Step::Exposure))
        {
            "pre-data (prior exposure)"
        } else {
            "pre-data"
        }
    }

    fn plans(self, lock: &Lock, run: &Start) -> bool {
        let role = run.supersedes.unwrap_or(run.code.0);
        let needs = lock.needs.iter().filter(|need| need.0 == role).map(|need| need.1);
        let bound = self.0.iter().find_map(|step| match step {
            Step::Snapshot { lock: id, snapshot } if *id == lock.id => Some(*snapshot),
            _ => None,
        });
        let snapshot = if lock.pending { bound } else { Some(lock.snapshot) };
        let grid = if role == "a" { &lock.grid[..] } else { &[] };
        lock.variants.contains(&role)
            && needs.eq(run.needs.iter().map(|need| need.0))
            && snapshot == Some(run.snapshot)
            && run.trim.map_or(grid.is_empty(), |trim| grid.contains(&trim))
    }

    fn failed(self, look: usize, how: impl Fn(&End) -> bool) -> bool {
        self.0.iter().any(|step| {
            matches!(step, Step::End(end) if end.run == look && end.status == "failed" && how(end))
        })
    }

    fn has_read_nothing(self, look: usize) -> bool {
        let is_data = |file: &Name| file.starts_with("/data/") || file.starts_with("/tables/");
        self.failed(look, |end| !end.read.iter().any(is_data))
    }

    fn came_first(self, code: Code) -> bool {
        let last = (0..self.0.len()).rev().find_map(|at| {
            let recorded = match &self.0[at] {
                Step::Lock(Lock { code, .. }) | Step::Profile { code, .. } => &code[..],
                Step::Freeze(code) => std::slice::from_ref(code),
                _ => &[],
            };
            let then = Self(&self.0[..at]);
            let own = recorded.iter().find(|one| one.0 == code.0);
            own.filter(|_| then.looks().all(|look| then.has_read_nothing(look)))
        });
        last == Some(&code)
    }

    pub fn is_repair(self, run: &Start) -> bool {
        let Some(role) = run.supersedes else { return false };
        let then = self.before(|step| matches!(step, Step::Start(one) if one.code.0 == run.code.0));
        let had_the_role = |variant| {
            variant == role
                || then.runs().any(|one| one.code.0 == variant && one.supersedes == Some(role))
        };
        let theirs: Vec<_> = self.runs().filter(|one| had_the_role(one.code.0)).collect();
        theirs.iter().all(|one| {
            self.has_read_nothing(one.run) || self.failed(one.run, |end| end.alike_on_synthetic)
        }) && (!theirs.is_empty() || self.came_first(run.code))
    }

    /// The row of the table for a run, from 0, and its label.
    pub fn row(self, run: &Start) -> (usize, Name) {
        let own = self.locks().find(|lock| lock.id == run.lock).unwrap();
        let early = self.before_the_first_look().locks().last();
        let early_plans = early.is_some_and(|lock| self.plans(lock, run));
        let frozen = (self.before(|step| matches!(step, Step::Start(_))).0.iter())
            .any(|step| matches!(step, Step::Freeze(code) if code.0 == run.code.0));
        let in_time = early_plans && (self.is_repair(run) || frozen);
        let table = [
            ("exploratory", !early_plans && !self.plans(own, run)),
            ("corrected", run.supersedes.is_some() && !self.is_repair(run)),
            ("locked", in_time && self.came_first(run.code)),
            ("post-data-code", in_time),
            ("post-data-locked", self.lock_label(own) == "post-data" && self.plans(own, run)),
            ("exploratory", true),
        ];
        let row = table.iter().position(|row| row.1).unwrap();
        (row, table[row].0)
    }

    pub fn run_label(self, run: &Start) -> Name {
        let needed = self.runs().filter(|one| run.needs.iter().any(|need| need.1 == one.run));
        let labels = needed.map(|one| self.run_label(one)).chain([self.row(run).1]);
        labels.max_by_key(|label| STRONGEST_FIRST.iter().position(|one| one == label)).unwrap()
    }
}
