//! G9: what may be committed.

use dda_core::{Digest, Error, Result, Step};

use crate::files::committed_code;
use crate::gates::Judge;

impl Judge<'_> {
    /// G9, but for the gates before it.
    pub(crate) fn archivable(&self, scan: bool) -> Result<String> {
        committed_code::that_ran(self.workdir, self.state)?;
        let (seq, line) = self.state.last_needed.unwrap_or((0, Digest::ZERO));
        if !self.workdir.has_committed(seq, line)? {
            return Err(Error::refused("the branch lacks the latest evidence", Step::Archive));
        }
        let mut clean = String::new();
        if scan {
            let forbidden = self.forbidden()?;
            forbidden.require_untracked()?;
            clean = forbidden.source_in_history().map_or(", with no raw data or secret".into(), |alias| {
                format!(". git tracks no raw data or secret now, but still has a copy of `{alias}` from an earlier commit or `git add`")
            });
        }
        let closed = if self.state.archived.is_some() { "it is archived: " } else { "" };
        Ok(format!("{closed}every gate passes, and the evidence is committed{clean}"))
    }
}
