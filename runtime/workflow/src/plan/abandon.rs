use dda_core::{Error, Result};
use dda_evidence::Workdir;
use dda_record::event::Event;

use crate::files::session::Session;

/// Closes the analysis without an answer. What it tried and saw stays on the record.
pub fn abandon(workdir: &Workdir, reason: &str) -> Result<()> {
    if reason.trim().is_empty() {
        return Err(Error::input("the reason is empty", "say after --reason why the work ends"));
    }
    let mut session = Session::open(workdir)?;
    let line = session.writer.journal().lines().iter().rfind(|line| line.kind == "abandon");
    // If git refused the commit the first time, only that is left to do.
    if line.map_or(Ok(true), |line| workdir.has_committed(line.seq, line.digest()))? {
        session.state.require_open()?;
        workdir.require_committable()?;
        session.record(Event::Abandon { reason: reason.trim().into() }, &[])?;
    }
    session.commit("Abandon the analysis", &dda_core::text::inert(reason))
}
