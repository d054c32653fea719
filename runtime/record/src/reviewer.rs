//! An entry of `reviewers:` in config.yaml, and the ways in which a call to one can fail.

use std::fmt;

use dda_core::text::shell_word;
use dda_core::{Digest, Error, Result};
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::address::{Address, check_variable_name};

const ANTHROPIC: &str = "https://api.anthropic.com";
/// The time limit of one attempt, unless the entry gives another.
pub const DEFAULT_SECONDS: u64 = 600;
const MAX_SECONDS: u64 = 86_400;

/// A model, a command or a person. Which fields it needs depends on `api`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reviewer {
    /// How it is reached.
    pub api: Api,
    /// A person needs one; no other is labelled by it.
    pub name: Option<String>,
    /// Of a model's server.
    pub base_url: Option<String>,
    /// As that server names it.
    pub model: Option<String>,
    /// The name of the variable that holds the key. Without it, no key is sent.
    pub api_key_env: Option<String>,
    /// The program and its arguments. A single string means `sh -c`.
    #[serde(default, deserialize_with = "words")]
    pub command: Vec<String>,
    /// A person's SSH public key.
    pub key: Option<String>,
    /// The time limit of one attempt; 600 by default.
    pub seconds: Option<u64>,
    /// By default 16,000 for `anthropic`, and the server's own limit for `openai`.
    pub max_tokens: Option<u32>,
}

/// How a reviewer is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// Any server with OpenAI's chat completions.
    Openai,
    /// Any server with Anthropic's messages.
    Anthropic,
    /// A program on this machine.
    Command,
    /// Someone who hands in signed findings.
    Person,
}

impl Api {
    fn name(self) -> &'static str {
        match self {
            Self::Openai => "openai",
            Self::Anthropic => "anthropic",
            Self::Command => "command",
            Self::Person => "person",
        }
    }
}

impl Reviewer {
    /// Checks the entry alone, without a look at the environment or the disk.
    pub fn check(&self) -> Result<()> {
        self.check_fields()?;
        if self.seconds.is_some_and(|seconds| !(1..=MAX_SECONDS).contains(&seconds)) {
            return Err(Error::input(
                format!("`seconds` is not between 1 and {MAX_SECONDS}"),
                format!("correct it, or remove it to allow {DEFAULT_SECONDS}"),
            ));
        }
        if self.max_tokens == Some(0) {
            return Err(Error::input("`max_tokens` is 0", "raise it, or remove it"));
        }
        if self.key.as_ref().is_some_and(|key| key.contains("PRIVATE KEY")) {
            return Err(Error::input(
                "`key` holds a private key",
                "make a new key pair, and put the line from its .pub file there",
            ));
        }
        if matches!(self.api, Api::Openai | Api::Anthropic) {
            let base = self.base()?;
            if let Some(variable) = &self.api_key_env {
                check_variable_name("api_key_env", variable)?;
                base.require_fit_for_a_key()?;
            }
        }
        Ok(())
    }

    fn check_fields(&self) -> Result<()> {
        const OF_A_MODEL: &[&str] =
            &["name", "base_url", "model", "api_key_env", "seconds", "max_tokens"];
        let (needed, allowed): (&[&str], &[&str]) = match self.api {
            // No default address: a forgotten line must not send the packet to a third party.
            Api::Openai => (&["base_url", "model"], OF_A_MODEL),
            Api::Anthropic if self.base_url.is_some() => (&["model"], OF_A_MODEL),
            Api::Anthropic => (&["model", "api_key_env"], OF_A_MODEL),
            Api::Command => (&["command"], &["name", "command", "seconds"]),
            Api::Person => (&["name"], &["name", "key"]),
        };
        let is_blank = |text: &str| text.trim().is_empty();
        let program = shell_line(&self.command).or(self.command.first().map(|s| &**s));
        // `None` for a field that is absent, else whether it is blank.
        let fields = [
            ("name", self.name.as_deref().map(is_blank)),
            ("base_url", self.base_url.as_deref().map(is_blank)),
            ("model", self.model.as_deref().map(is_blank)),
            ("api_key_env", self.api_key_env.as_deref().map(is_blank)),
            ("command", program.map(is_blank)),
            ("key", self.key.as_deref().map(is_blank)),
            ("seconds", self.seconds.map(|_| false)),
            ("max_tokens", self.max_tokens.map(|_| false)),
        ];
        let api = self.api.name();
        for (field, blank) in fields {
            let (cause, remedy) = match blank {
                None if needed.contains(&field) => (
                    format!("a reviewer with `api: {api}` needs `{field}`"),
                    format!("add `{field}` to its entry"),
                ),
                Some(_) if !allowed.contains(&field) => (
                    format!("a reviewer with `api: {api}` takes no `{field}`"),
                    format!("remove it; such a reviewer takes {}", allowed.join(", ")),
                ),
                Some(true) => (format!("`{field}` is empty"), "give it a value".to_owned()),
                _ => continue,
            };
            return Err(Error::input(cause, remedy));
        }
        Ok(())
    }

    /// Where a model's server is.
    pub fn base(&self) -> Result<Address> {
        let url = self.base_url.as_deref();
        match self.api {
            // People write it both with the version and without.
            Api::Anthropic => Ok(Address::base(url.unwrap_or(ANTHROPIC))?.without_suffix("/v1")),
            _ => Address::base(url.unwrap_or_default()),
        }
    }

    /// Says what is asked. Only a person goes by `name`, so that no model can pose as another.
    pub fn label(&self) -> String {
        match self.api {
            Api::Openai | Api::Anthropic => {
                let model = self.model.as_deref().unwrap_or("a model");
                match self.base() {
                    Ok(base) => format!("{model} at {}", base.host_and_port()),
                    Err(_) => model.to_owned(),
                }
            }
            Api::Command => {
                let words: Vec<_> = match shell_line(&self.command) {
                    Some(line) => line.split_whitespace().map(str::to_owned).collect(),
                    None => self.command.iter().map(|word| shell_word(word)).collect(),
                };
                format!("command {}", words.join(" "))
            }
            Api::Person => self.name.clone().unwrap_or_default(),
        }
    }

    /// [`Digest::derive`] in the domain `dda reviewer` over the api, the normalised base URL, the
    /// model, a person's name, and then each word of the command. What is absent is empty.
    pub fn identity(&self) -> Digest {
        let base = self.base().map(|base| base.to_string()).unwrap_or_default();
        let model = self.model.as_deref().unwrap_or_default();
        let person = self.name.as_deref().filter(|_| self.api == Api::Person).unwrap_or_default();
        let mut parts = [self.api.name(), &base, model, person].map(str::as_bytes).to_vec();
        parts.extend(self.command.iter().map(String::as_bytes));
        Digest::derive("dda reviewer", &parts)
    }
}

fn words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    struct Words;

    impl<'de> de::Visitor<'de> for Words {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a shell command, or a list of a program and its arguments")
        }

        fn visit_str<E: de::Error>(self, line: &str) -> Result<Self::Value, E> {
            Ok(["sh", "-c", line].map(str::to_owned).to_vec())
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(list))
        }
    }

    deserializer.deserialize_any(Words)
}

/// The line of a command that means `sh -c`.
pub fn shell_line(words: &[String]) -> Option<&str> {
    match words {
        [shell, flag, line] if shell == "sh" && flag == "-c" => Some(line.trim()),
        _ => None,
    }
}

/// Why a call brought no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// The server could not be reached, or sent nothing back.
    Unreachable,
    /// No whole reply came within the time limit.
    TimedOut,
    /// The server asked for a pause.
    RateLimited,
    /// The server failed, or the command exited with an error.
    ServerError,
    /// The reply stopped before its end.
    CutOff,
    /// The reply is no verdict.
    Malformed,
    /// The request was turned down, and would be again.
    Refused,
}

impl FaultKind {
    /// Whether the same request might succeed another time.
    pub fn is_transient(self) -> bool {
        self != Self::Refused
    }

    /// What the analyst can do about it.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Unreachable => {
                "check the network, the reviewer's `base_url` and that its server runs, then ask \
                 again"
            }
            Self::TimedOut => "ask again, or raise the reviewer's `seconds` in config.yaml",
            Self::RateLimited => "wait a few minutes, then ask again",
            Self::ServerError => {
                "check that the reviewer's server or command works, then ask again"
            }
            Self::CutOff => {
                "ask again, or raise the reviewer's `max_tokens` in config.yaml or its server's \
                 context size"
            }
            Self::Malformed => "ask again, or list a reviewer that can reply in JSON",
            Self::Refused => {
                "check the reviewer's entry in config.yaml, its key and credit, and that the \
                 packet fits its context"
            }
        }
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unreachable => "unreachable",
            Self::TimedOut => "timed out",
            Self::RateLimited => "rate limited",
            Self::ServerError => "server error",
            Self::CutOff => "cut off",
            Self::Malformed => "malformed",
            Self::Refused => "refused",
        })
    }
}
