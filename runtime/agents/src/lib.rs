//! dda's rules, enforced where an agent acts: guards before a tool call, and a check of its claims
//! at the end of a turn. They stop slips, and not a determined shell.

pub mod effects;
pub mod event;
pub mod guards;
pub mod situation;
