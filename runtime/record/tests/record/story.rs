//! What happens in an analysis, in few words, and its journal with the fields that SPEC.md names.

use std::collections::BTreeMap;

use dda_core::{Digest, Limits};
use dda_record::journal::{FORMAT, Init, Journal};
use dda_record::state::State;
use serde_json::{Value, json};

use crate::dice::Dice;

pub type Name = &'static str;
/// A variant, and which of its texts.
pub type Code = (Name, usize);

pub const AT: &str = "2026-03-16T09:00:00Z";

#[derive(Clone, Debug, Default)]
pub struct Lock {
    pub id: usize,
    pub variants: Vec<Name>,
    /// Each variant with one that it needs.
    pub needs: Vec<(Name, Name)>,
    /// The values of `trim`, which only `a` has.
    pub grid: Vec<usize>,
    pub snapshot: usize,
    pub pending: bool,
    pub declares_exposure: bool,
    pub code: Vec<Code>,
}

#[derive(Clone, Debug, Default)]
pub struct Start {
    pub run: usize,
    pub code: Code,
    pub trim: Option<usize>,
    pub supersedes: Option<Name>,
    pub needs: Vec<(Name, usize)>,
    pub lock: usize,
    pub snapshot: usize,
}

#[derive(Clone, Debug, Default)]
pub struct End {
    pub run: usize,
    pub status: Name,
    pub read: Vec<Name>,
    pub alike_on_synthetic: bool,
}

#[derive(Clone, Debug)]
pub enum Step {
    Lock(Lock),
    Snapshot { lock: usize, snapshot: usize },
    Exposure,
    Levels,
    Freeze(Code),
    Profile { run: usize, lock: usize, code: Vec<Code> },
    Start(Start),
    End(End),
}

pub fn digest(number: usize) -> Digest {
    Digest::of(number.to_string().as_bytes())
}

pub fn run_id(run: usize) -> String {
    format!("{run:012x}")
}

fn freeze(&(variant, text): &Code) -> Value {
    json!({"kind": "freeze", "variant": variant, "path": format!("variants/{variant}.sql"),
        "language": "sql", "files": {"main.sql": digest(text)}})
}

impl Start {
    fn event(&self) -> Value {
        let source = Digest::derive("dda source", &[b"main.sql", digest(self.code.1).as_bytes()]);
        let needs = BTreeMap::from_iter(self.needs.iter().map(|&(name, run)| (name, run_id(run))));
        json!({"kind": "start", "run": run_id(self.run), "variant": self.code.0,
            "params": self.trim.map_or(json!({}), |trim| json!({"trim": trim})),
            "supersedes": self.supersedes, "needs": needs, "lock": digest(self.lock),
            "snapshot": digest(self.snapshot), "source": source, "module": Digest::ZERO,
            "seed": Digest::ZERO, "limits": Limits::default(),
            "kernel": {"wasmtime": "1", "behaviour": 1}})
    }
}

impl Step {
    pub fn event(&self) -> Value {
        match self {
            Self::Lock(lock) => {
                let needs = BTreeMap::from_iter(lock.needs.iter().map(|&(one, of)| (one, [of])));
                let grid = (!lock.grid.is_empty()).then(|| ("a", json!({"trim": lock.grid})));
                json!({"kind": "lock", "lock": digest(lock.id), "spec": Digest::ZERO,
                    "amends": lock.id.checked_sub(1).map(digest), "config": Digest::ZERO,
                    "snapshot": digest(lock.snapshot),
                    "pending": Vec::from_iter(lock.pending.then_some("later")),
                    "question": "Is b ahead?", "tier": "EXPLORE", "variants": lock.variants,
                    "needs": needs, "grid": BTreeMap::from_iter(grid),
                    "exposure_declared": lock.declares_exposure,
                    "code": Vec::from_iter(lock.code.iter().map(freeze))})
            }
            Self::Snapshot { lock, snapshot } => {
                json!({"kind": "snapshot", "lock": digest(*lock), "snapshot": digest(*snapshot)})
            }
            Self::Exposure => json!({"kind": "exposure", "analysis": "cd".repeat(16)}),
            Self::Levels => json!({"kind": "levels", "source": "orders", "column": "arm"}),
            Self::Freeze(code) => freeze(code),
            Self::Profile { run, lock, code } => {
                let (run, lock) = (*run, *lock);
                let mut event =
                    Start { run, lock, code: ("(profile)", 0), ..Start::default() }.event();
                event["kind"] = "profile".into();
                event["code"] = code.iter().map(freeze).collect();
                event
            }
            Self::Start(start) => start.event(),
            Self::End(end) => {
                let cause = if end.status == "aborted" { "kill" } else { "trap" };
                json!({"kind": "end", "run": run_id(end.run), "status": end.status,
                    "stop": (end.status != "completed").then(|| json!({"cause": cause, "detail": ""})),
                    "fuel": 1, "stdout": Digest::ZERO, "stderr": Digest::ZERO, "outputs": {},
                    "read": end.read, "alike_on_twin": end.alike_on_synthetic.then_some(1)})
            }
        }
    }
}

pub fn journal(steps: &[Step]) -> Journal {
    let mut journal = Journal::default();
    journal.push(AT, &Init { format: FORMAT, analysis: "ab".repeat(16), follows: None }, &[]);
    steps.iter().for_each(|step| journal.push(AT, &step.event(), &[]));
    journal
}

pub fn fold(steps: &[Step]) -> State {
    State::fold(&journal(steps)).unwrap()
}

/// Two clones go on from `shared`, and ours joins theirs.
pub fn joined(shared: &[Step], ours: &[Step], theirs: &[Step]) -> State {
    let mut both = journal(&[shared, ours].concat());
    let mut other = journal(shared);
    // A join takes equal events of the same time for one.
    theirs.iter().for_each(|step| other.push("2026-03-17T09:00:00Z", &step.event(), &[]));
    both.join(AT, &other);
    State::fold(&both).unwrap()
}

/// It plans `variants`, and records text 0 of each.
pub fn lock(id: usize, variants: &[Name]) -> Step {
    let code = variants.iter().map(|&variant| (variant, 0)).collect();
    Step::Lock(Lock { id, variants: variants.into(), code, ..Lock::default() })
}

pub fn start(run: usize, code: Code, lock: usize) -> Start {
    Start { run, code, lock, ..Start::default() }
}

pub fn end(run: usize, status: Name, read: &[Name]) -> End {
    End { run, status, read: read.into(), alike_on_synthetic: false }
}

/// A story that one clone could tell. Runs overlap, and some never end.
pub fn random(dice: &mut Dice) -> Vec<Step> {
    let some_code = |dice: &mut Dice, variants: &[Name]| -> Vec<Code> {
        let texts = variants.iter().map(|&variant| (variant, dice.pick(&[0, 0, 0, 0, 1, 2])));
        texts.filter(|code| code.1 < 2).collect()
    };
    let (mut steps, mut frozen) = (Vec::new(), BTreeMap::new());
    let (mut lock, mut starts, mut open) = (Lock::default(), Vec::<Start>::new(), Vec::new());
    for run in 0..2 + dice.below(20) {
        let choice = if run == 0 { 0 } else { dice.below(20) };
        match choice {
            0..3 => {
                let variants = dice.pick::<&[Name]>(&[&["a"], &["a", "b"], &["a", "b", "c"]]);
                let needs = [("b", "a"), ("c", "b")].into_iter().take(variants.len() - 1);
                lock = Lock {
                    id: if run == 0 { 0 } else { lock.id + 1 },
                    variants: variants.into(),
                    needs: needs.filter(|_| dice.below(3) > 0).collect(),
                    grid: dice.pick::<&[usize]>(&[&[], &[], &[], &[0, 1], &[1, 2]]).into(),
                    snapshot: dice.pick(&[0, 0, 0, 0, 1]),
                    pending: dice.below(8) == 0,
                    declares_exposure: dice.below(8) == 0,
                    code: some_code(dice, variants),
                };
                steps.push(Step::Lock(lock.clone()));
            }
            3 => steps.push(dice.pick(&[Step::Exposure, Step::Levels])),
            _ if lock.pending => {
                (lock.pending, lock.snapshot) = (false, dice.below(2));
                steps.push(Step::Snapshot { lock: lock.id, snapshot: lock.snapshot });
            }
            4 => {
                let code = some_code(dice, &lock.variants);
                steps.push(Step::Profile { run, lock: lock.id, code });
                open.push(run);
            }
            5..15 => {
                let variant = dice.pick(&["a", "a", "a", "b", "b", "c", "a2", "a2", "a3", "b2"]);
                let role = &variant[..1];
                let others = lock.variants.iter().filter(|_| starts.is_empty());
                let written: Vec<_> = others.copied().filter(|_| dice.below(4) > 0).collect();
                for variant in written.into_iter().chain([variant]) {
                    let text = *frozen.entry(variant).or_insert(dice.pick(&[0, 0, 0, 1]));
                    steps.push(Step::Freeze((variant, text)));
                }
                let needed = [("b", "a"), ("c", "b")].into_iter().find(|need| need.0 == role);
                let needs = needed.filter(|_| dice.below(4) > 0).and_then(|(_, needed)| {
                    Some((needed, starts.iter().rfind(|one| one.code.0.starts_with(needed))?.run))
                });
                let has_trim = (role == "a" && !lock.grid.is_empty()) != (dice.below(10) == 0);
                let start = Start {
                    trim: has_trim.then(|| dice.pick(&[0, 1, 1, 2])),
                    supersedes: (role != variant).then_some(role),
                    needs: Vec::from_iter(needs),
                    snapshot: lock.snapshot,
                    ..start(run, (variant, frozen[variant]), lock.id)
                };
                steps.push(Step::Start(start.clone()));
                starts.push(start);
                open.push(run);
            }
            _ => {}
        }
        if !open.is_empty() && dice.below(4) > 0 {
            let status = dice.pick(&["completed", "failed", "failed", "failed", "aborted"]);
            let read =
                dice.pick::<&[Name]>(&[&[], &["/schema.json"], &["/data/x"], &["/tables/x"]]);
            let alike_on_synthetic = status == "failed" && dice.below(2) == 0;
            let run = open.swap_remove(dice.below(open.len()));
            steps.push(Step::End(End { alike_on_synthetic, ..end(run, status, read) }));
        }
    }
    steps
}
