use std::fmt;

use serde::{Deserialize, Serialize};

/// How much review and approval an analysis needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Tier {
    /// No reviewer and no approval.
    Explore,
    /// One reviewer, and an approval of the plan.
    Decide,
    /// Two reviewers, and signed approvals of the plan and the report.
    Publish,
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_uppercase())
    }
}
