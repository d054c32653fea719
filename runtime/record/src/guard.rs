//! The guards on an agent's tools, and a person's switching of them.

use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The config's `agents`.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The tools and programs through which things are sent out; `*` stands for any text.
    pub channels: Vec<String>,
    /// For how many turns a passing check counts, its own included.
    pub claim_turns: NonZeroU32,
    /// More words that claim work to be done.
    pub claim_words: Vec<String>,
    /// More words that deny a claim.
    pub negations: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        let channels = [
            "mail",
            "mailx",
            "msmtp",
            "mutt",
            "sendmail",
            "hermes send",
            "*send_message*",
            "*send_email*",
            "*post_message*",
        ];
        Self {
            channels: channels.map(String::from).into(),
            claim_turns: NonZeroU32::new(3).expect("3 is not 0"),
            claim_words: Vec::new(),
            negations: Vec::new(),
        }
    }
}

/// One rule for an agent, which a person can switch off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Guard {
    /// Data is read only through the kernel.
    Data,
    /// Only dda writes the record.
    Evidence,
    /// After the lock, what others have found must not steer the analysis.
    Research,
    /// Approving and overriding are for people.
    Person,
    /// A judge only looks, and a builder does not review its own work.
    Seat,
    /// The question comes before the code, which then keeps to the plan.
    Plan,
    /// A report leaves only once it has passed G8.
    Publish,
    /// The check at the end of a turn.
    Claims,
}

impl Guard {
    /// In the order that they are listed.
    pub const ALL: [Self; 8] = [
        Self::Data,
        Self::Evidence,
        Self::Research,
        Self::Person,
        Self::Seat,
        Self::Plan,
        Self::Publish,
        Self::Claims,
    ];
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Guard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = Self::ALL.map(|guard| guard.to_string());
        let index = names.iter().position(|name| name == text);
        index.map(|index| Self::ALL[index]).ok_or(format!("the guards are {}", names.join(", ")))
    }
}

/// What was done to a guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// A person lets the next refusal through.
    Allow,
    /// That has happened.
    Override,
    /// It is off until it is enabled.
    Disable,
    /// It is on again.
    Enable,
    /// A person has unbound a session.
    Release,
}

/// A change to a guard, which the report discloses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Switch {
    /// Which one.
    pub guard: Guard,
    /// What was done to it.
    pub action: Action,
    /// The person's reason, or what an override let through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl fmt::Display for Switch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.action {
            Action::Allow => "was set to let one call through",
            Action::Override => "was overridden",
            Action::Disable => "was switched off",
            Action::Enable => "was switched on",
            Action::Release => {
                return f.write_str("an agent's session was released from the guards");
            }
        };
        write!(f, "the {} guard {what}", self.guard)?;
        self.text.iter().try_for_each(|text| write!(f, " ({text})"))
    }
}
