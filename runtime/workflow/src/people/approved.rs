//! Whether each text, as it is now, is approved.

use dda_core::{Error, Result, Tier};
use dda_evidence::Workdir;
use dda_record::approval::{Kind, Subject};
use dda_record::ledger::Entry;
use serde::Serialize;

use crate::files::session::check_chain;
use crate::gates::Judge;

/// Whether one artifact, as it is now, is approved.
#[derive(Debug, Serialize)]
pub struct Standing {
    /// The artifact, as it is now.
    #[serde(flatten)]
    pub subject: Subject,
    /// Something else was approved in its place.
    pub stale: bool,
    /// Its approval in the ledger, if it has one.
    #[serde(skip)]
    pub entry: Option<Entry>,
    /// Why it does not count, if it does not.
    #[serde(skip)]
    pub problem: Option<Error>,
}

/// The standing of each artifact of `kinds`, or else of the plan and its definitions.
pub fn approved(workdir: &Workdir, kinds: &[Kind]) -> Result<Vec<Standing>> {
    let state = check_chain(workdir)?.state;
    let judge = Judge::of(workdir, &state)?;
    let (plan, ledger) = (judge.plan()?, &judge.ledger);
    let mut wanted = kinds.to_vec();
    if kinds.is_empty() {
        wanted.extend(Kind::PLAN.into_iter().chain([Kind::Definition]));
        wanted.extend((plan.spec.tier == Tier::Publish).then_some(Kind::Report));
    }
    let mut standings = Vec::new();
    for kind in wanted {
        for (subject, _) in judge.subjects(kind, None)? {
            let outdated = (kind == Kind::Report).then(|| judge.intact_report().err()).flatten();
            let entry = ledger.of_subject(&subject).filter(|_| outdated.is_none()).cloned();
            let problem = outdated.or(ledger.require(&subject, plan.spec.tier, &plan.config).err());
            let stale = entry.is_none() && ledger.latest(&subject).is_some();
            standings.push(Standing { entry, stale, subject, problem });
        }
    }
    Ok(standings)
}
