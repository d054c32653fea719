//! A reviewer that is a program. Its folder is empty, but nothing confines it there.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, thread};

use dda_core::text::shell_word;
use dda_core::{Error, IoContext, Result};
use dda_record::reviewer::FaultKind;
use dda_record::reviewer::shell_line;

use crate::group::Group;
use crate::{Fault, MAX_REPLY, Request};

const TICK: Duration = Duration::from_millis(20);
/// Agents log a great deal, so this only guards the disk.
const MAX_STDERR: u64 = 16 * MAX_REPLY;

/// Finds the program from `workdir`, since it will not be run there.
pub(crate) fn resolve(words: &[String], workdir: &Path) -> Result<Command> {
    let workdir = path::absolute(workdir).or_cannot("find", workdir)?;
    let program = words.first().map_or("", String::as_str);
    let mut command = Command::new(find(program, &workdir)?);
    match shell_line(words).and_then(leading_path) {
        Some((script, rest)) => {
            let script = shell_word(&find(script, &workdir)?.to_string_lossy());
            command.arg("-c").arg(script + rest)
        }
        None => command.args(words.iter().skip(1)),
    };
    Ok(command)
}

/// Splits off the first word of a shell line, if it is plainly a path.
fn leading_path(line: &str) -> Option<(&str, &str)> {
    let end = line.find(|c: char| c.is_whitespace() || ";|&<>".contains(c));
    let (word, rest) = line.split_at(end.unwrap_or(line.len()));
    (word.contains('/') && !word.contains('=') && shell_word(word) == word).then_some((word, rest))
}

fn find(program: &str, workdir: &Path) -> Result<PathBuf> {
    which::which_in(program, env::var_os("PATH"), workdir).map_err(|_| {
        Error::input(
            format!("the reviewer's program {} is missing or not executable", shell_word(program)),
            "install it, make it executable with `chmod +x`, or correct `command` in config.yaml",
        )
    })
}

pub(crate) fn ask(command: Command, request: &Request, limit: Duration) -> Result<String, Fault> {
    run(command, request, limit).unwrap_or_else(|error| {
        Err(Fault::new(FaultKind::Refused, format!("cannot run the command: {error}")))
    })
}

fn run(
    mut command: Command,
    request: &Request,
    limit: Duration,
) -> io::Result<Result<String, Fault>> {
    // Files and not pipes: nothing can fill up, or be held open by a child that lingers.
    let (mut stdin, stdout, stderr) =
        (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    write!(stdin, "{}\n\n{}", request.brief, request.packet)?;
    stdin.rewind()?;
    let folder = dda_scratch::Scratch::new()?;
    command
        .current_dir(folder.path())
        .env_clear()
        .envs(env::vars_os().filter(|(name, _)| is_passed_on(name)))
        .env("DDA_REVIEW_ID", request.id)
        .stdin(stdin)
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);

    let mut group = Group::start(&mut command)?;
    let ended = wait(&mut group.member, &stdout, &stderr, limit)?;
    drop(group);

    let reply = String::from_utf8(contents(stdout, MAX_REPLY)?);
    Ok(match ended {
        Ok(status) if status.success() => {
            reply.map_err(|_| Fault::new(FaultKind::Malformed, "the reply is not UTF-8"))
        }
        Ok(status) => Err(failure(status, &contents(stderr, MAX_STDERR)?)),
        Err(fault) => Err(fault),
    })
}

/// The others lead back to the analysis, or hold the bot's token.
fn is_passed_on(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    !(name.starts_with("DDA_") || name.starts_with("GIT_") || name == "PWD" || name == "OLDPWD")
}

fn wait(
    child: &mut Child,
    stdout: &File,
    stderr: &File,
    limit: Duration,
) -> io::Result<Result<ExitStatus, Fault>> {
    let started = Instant::now();
    loop {
        let status = child.try_wait()?;
        if stdout.metadata()?.len() > MAX_REPLY {
            return Ok(Err(Fault::too_large()));
        }
        if stderr.metadata()?.len() > MAX_STDERR {
            return Ok(Err(Fault::new(FaultKind::ServerError, "the command flooded its stderr")));
        }
        match status {
            Some(status) => return Ok(Ok(status)),
            None if started.elapsed() >= limit => return Ok(Err(Fault::timed_out(limit))),
            None => thread::sleep(TICK),
        }
    }
}

fn contents(mut file: File, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn failure(status: ExitStatus, stderr: &[u8]) -> Fault {
    // These two are how a shell says that it cannot run the program.
    let kind = match status.code() {
        Some(126 | 127) => FaultKind::Refused,
        _ => FaultKind::ServerError,
    };
    let stderr = String::from_utf8_lossy(stderr);
    let last = stderr.trim().lines().next_back().map(|line| format!(": {line}"));
    Fault::new(kind, format!("the command failed ({status}){}", last.unwrap_or_default()))
}
