//! The draws that shuffle tests have made in this clone. They are no evidence: they let a test go on
//! after a kill, or after one more try, and `verify` never reads them.

use dda_core::{Digest, Result};

use crate::Workdir;

impl Workdir {
    /// Adds a line to those that are kept under `key`.
    pub fn keep_draws(&self, key: Digest, line: &str) -> Result<()> {
        // Its own line, whatever a kill has left of the last.
        let line = format!("\n{} {line}", Digest::of(line.as_bytes()));
        self.repo.private().append_or_make(&format!("draws/{key}"), line.as_bytes())
    }

    /// Those that are whole.
    pub fn kept_draws(&self, key: Digest) -> Result<Vec<String>> {
        let bytes = self.repo.private().read(&format!("draws/{key}"))?.unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let lines = text.lines().filter_map(|line| line.split_once(' '));
        let whole = lines.filter(|(sum, line)| Digest::of(line.as_bytes()).to_string() == *sum);
        Ok(whole.map(|(_, line)| line.into()).collect())
    }
}
