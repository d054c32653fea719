//! One attempt to get a reviewer's reply.

use std::path::Path;
use std::time::Duration;

use dda_core::{Digest, Result};
use dda_record::reviewer::{Api, DEFAULT_SECONDS, FaultKind, Reviewer, shell_line};

use crate::model::Model;
use crate::secret::{self, Secrets};
use crate::{Fault, anthropic, command, openai};

/// What a reviewer is sent.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// A command finds it in `DDA_REVIEW_ID`.
    pub id: &'a str,
    /// It must describe the verdict's form, since not every reviewer is shown `schema`.
    pub brief: &'a str,
    /// The material under review.
    pub packet: &'a str,
    /// The JSON Schema of the verdict. A server may enforce it; this crate does not.
    pub schema: &'a serde_json::Value,
}

/// Stands for the contents of the files that a command names by their paths, if it names any.
pub fn program(reviewer: &Reviewer, workdir: &Path) -> Option<Digest> {
    let words = match shell_line(&reviewer.command) {
        Some(line) => line.split(|c: char| c.is_whitespace() || ";|&'\"".contains(c)).collect(),
        None => Vec::from_iter(reviewer.command.iter().map(String::as_str)),
    };
    // What follows a `>` is written anew by each call.
    let words = words.into_iter().take_while(|word| !word.contains('>'));
    let files = words.map(|word| workdir.join(word)).filter(|file| file.is_file());
    let files: Vec<_> = files.filter_map(|file| std::fs::read(file).ok()).collect();
    let parts: Vec<_> = files.iter().map(Vec::as_slice).collect();
    (!parts.is_empty()).then(|| Digest::derive("dda program", &parts))
}

/// Fails if the key's variable is not set or the program is missing. It sends nothing.
pub fn require_ready(reviewer: &Reviewer, workdir: &Path) -> Result<()> {
    reviewer.check()?;
    if reviewer.api == Api::Command {
        command::resolve(&reviewer.command, workdir)?;
    }
    api_key(reviewer).map(drop)
}

fn api_key(reviewer: &Reviewer) -> Result<Option<String>> {
    reviewer.api_key_env.as_deref().map(secret::read).transpose()
}

/// Makes exactly one attempt, and returns the text of the reply, which is never blank.
pub fn ask(reviewer: &Reviewer, request: &Request, workdir: &Path) -> Result<String, Fault> {
    reviewer.check()?;
    let key = api_key(reviewer)?;
    let secrets = match reviewer.api {
        Api::Command => Secrets::of_environment(),
        _ => Secrets::new(key.clone()),
    };
    let text = secrets.clean(send(reviewer, request, key.as_deref(), workdir))?;
    if text.trim().is_empty() {
        return Err(Fault::new(FaultKind::Malformed, "the reply holds no text"));
    }
    Ok(text)
}

fn send(
    reviewer: &Reviewer,
    request: &Request,
    key: Option<&str>,
    workdir: &Path,
) -> Result<String, Fault> {
    let limit = Duration::from_secs(reviewer.seconds.unwrap_or(DEFAULT_SECONDS));
    let name = reviewer.model.as_deref().unwrap_or_default();
    let model = || {
        reviewer.base().map(|base| Model {
            base,
            name,
            key,
            max_tokens: reviewer.max_tokens,
            limit,
        })
    };
    match reviewer.api {
        Api::Openai => openai::ask(&model()?, request),
        Api::Anthropic => anthropic::ask(&model()?, request),
        Api::Command => command::ask(command::resolve(&reviewer.command, workdir)?, request, limit),
        Api::Person => Err(Fault::new(
            FaultKind::Refused,
            "a person is not called, but hands in findings with `dda review submit`",
        )),
    }
}
