//! The gates. Each is computed from the evidence whenever it is asked for, and none is stored.

pub(crate) mod archive;
pub(crate) mod binding;
pub mod corrections;
pub(crate) mod forbidden;
pub(crate) mod planning;
pub(crate) mod report;
pub(crate) mod results;
pub(crate) mod reviews;
pub(crate) mod subjects;

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use dda_core::{Error, Host, Result};
use dda_evidence::Workdir;
use dda_record::approval::Subject;
use dda_record::ledger::{Entry, Ledger};
use dda_record::plan::Plan;
use dda_record::state::State;
use dda_verify::stores::Stores;
use serde::Serialize;

use crate::files::plan::read_plan;
use crate::files::session::check_chain;
use crate::files::temporary::stores_of;

/// A stage that an analysis has to pass, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Gate {
    /// Intake.
    G0,
    /// Define.
    G1,
    /// Tier.
    G2,
    /// Teardown.
    G3,
    /// Lock.
    G4,
    /// Profile.
    G5,
    /// Analyze.
    G6,
    /// Verify.
    G7,
    /// Report.
    G8,
    /// Archive.
    G9,
}

impl Gate {
    /// In the order in which they are passed.
    pub const ALL: [Self; 10] = [
        Self::G0,
        Self::G1,
        Self::G2,
        Self::G3,
        Self::G4,
        Self::G5,
        Self::G6,
        Self::G7,
        Self::G8,
        Self::G9,
    ];

    /// Those that judge the plan.
    pub const BEFORE_THE_LOCK: [Self; 4] = [Self::G0, Self::G1, Self::G2, Self::G3];

    /// The word that is shown beside its number.
    pub fn name(self) -> &'static str {
        [
            "intake", "define", "tier", "teardown", "lock", "profile", "analyze", "verify",
            "report", "archive",
        ][self as usize]
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl FromStr for Gate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_it =
            |gate: &Self| text.eq_ignore_ascii_case(&gate.to_string()) || text == gate.name();
        Self::ALL
            .into_iter()
            .find(is_it)
            .ok_or(format!("the gates are G0 to {}", Self::ALL[Self::ALL.len() - 1]))
    }
}

/// The record, the approvals in it that count, and the plan as its files have it now.
pub struct Judge<'a> {
    pub(crate) workdir: &'a Workdir,
    pub(crate) state: &'a State,
    /// Which of the approvals count.
    pub ledger: Ledger,
    plan: Result<Plan>,
    waiting: OnceLock<Vec<&'a str>>,
    stores: OnceLock<Arc<Stores>>,
    whole: OnceLock<Result<State>>,
}

impl<'a> Judge<'a> {
    /// # Errors
    /// `Altered` if a signature does not hold.
    pub fn of(workdir: &'a Workdir, state: &'a State) -> Result<Self> {
        let mut judge = Self {
            workdir,
            state,
            ledger: state.check_signatures(workdir)?,
            plan: read_plan(workdir),
            waiting: OnceLock::new(),
            stores: OnceLock::new(),
            whole: OnceLock::new(),
        };
        if let (Some(_), Ok(plan)) = (&state.repeat, &judge.plan)
            && let Ok(routine) = judge.routine()
        {
            judge.ledger.inherit(state, (&routine, &plan.config_text), workdir)?;
        }
        Ok(judge)
    }

    /// What its replays read from, and have read.
    pub(crate) fn stores(&self, host: &Host) -> &Arc<Stores> {
        self.stores.get_or_init(|| stores_of(self.workdir, host))
    }

    pub(crate) fn plan(&self) -> Result<&Plan> {
        self.plan.as_ref().map_err(Error::clone)
    }

    /// For a question about every run, which an abridged state cannot answer.
    pub(crate) fn whole_state(&self) -> Result<&State> {
        if self.state.is_whole() {
            return Ok(self.state);
        }
        let fold = || State::fold(&self.workdir.read()?.sound()?.journal);
        self.whole.get_or_init(fold).as_ref().map_err(Error::clone)
    }

    /// [`State::still_to_run`], which goes through every cell of a grid.
    pub(crate) fn still_to_run(&self) -> &[&'a str] {
        self.waiting.get_or_init(|| self.state.still_to_run())
    }

    pub(crate) fn require_approval(&self, subject: &Subject) -> Result<&Entry> {
        self.ledger.require(subject, self.strictest_tier()?, &self.plan()?.config)
    }

    /// Why `gate` passes, or else why not. With no `host` it is quick: it hashes no data, and takes
    /// the register's word that the runs were replayed.
    pub fn rule(&self, gate: Gate, host: Option<&Host>) -> Result<String> {
        match gate {
            Gate::G0 => self.intake(),
            Gate::G1 => self.defined(),
            Gate::G2 => self.tiered(),
            Gate::G3 => self.torn_down(),
            Gate::G4 => self.locked(),
            Gate::G5 => self.profiled(host.is_some()),
            Gate::G6 => self.analysed(),
            Gate::G7 => self.verified(host),
            Gate::G8 => self.reported(host),
            Gate::G9 => {
                self.require(&Gate::ALL[..Gate::G9 as usize], host)?;
                self.archivable(host.is_some())
            }
        }
    }

    /// Fails at the first of `gates` that does, and names it.
    pub(crate) fn require(&self, gates: &[Gate], host: Option<&Host>) -> Result<()> {
        gates.iter().try_for_each(|&gate| {
            self.rule(gate, host).map(drop).map_err(|error| error.within(gate))
        })
    }
}

/// The quick rulings of one moment. Each is made when it is first asked for, and only then.
pub(crate) struct Rulings<'a> {
    pub judge: Judge<'a>,
    made: [OnceLock<Result<String>>; Gate::ALL.len()],
}

impl<'a> Rulings<'a> {
    pub fn by(judge: Judge<'a>) -> Self {
        Self { judge, made: Default::default() }
    }

    pub fn on(&self, gate: Gate) -> &Result<String> {
        self.made[gate as usize].get_or_init(|| {
            if gate != Gate::G9 {
                return self.judge.rule(gate, None);
            }
            for &earlier in &Gate::ALL[..gate as usize] {
                self.on(earlier).clone().map_err(|error| error.within(earlier))?;
            }
            self.judge.archivable(false)
        })
    }
}

/// Checks the chain, and then rules on `gate` in full. It changes no evidence.
pub fn gate(workdir: &Workdir, host: &Host, gate: Gate) -> Result<String> {
    Judge::of(workdir, &check_chain(workdir)?.state)?.rule(gate, Some(host))
}
