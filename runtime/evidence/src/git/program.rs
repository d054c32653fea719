//! Running the `git` program, for what only it can do.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use dda_core::{Error, IoContext, Result};

use super::Repo;

/// A call that is yet to be made.
pub struct Call {
    pub command: Command,
    verb: String,
    pub stdin: Vec<u8>,
    pub patience: Duration,
}

pub struct Ended {
    verb: String,
    /// `None` if it was given up on.
    status: Option<ExitStatus>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Repo {
    /// `git` with these arguments, on the repository and the index that gix has open.
    pub fn call(&self, arguments: &[&str]) -> Call {
        let mut command = Command::new("git");
        command.current_dir(&self.top).env("GIT_INDEX_FILE", self.git().index_path());
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR"] {
            command.env_remove(name);
        }
        // git 2.47 crashes on adding below a folder of a sparse index. The user's next command
        // makes the index sparse again.
        for setting in ["gc.auto=0", "maintenance.auto=false", "index.sparse=false"] {
            command.args(["-c", setting]);
        }
        command.args(arguments);
        Call { command, verb: arguments[0].into(), stdin: Vec::new(), patience: Duration::MAX }
    }

    /// `why` completes "as …".
    pub fn require_the_program(&self, why: &str) -> Result<()> {
        self.call(&["version"]).output().map(drop).map_err(|error| {
            Error::input(
                format!("dda needs the git program here, as {why}; {error}"),
                "install git, and put it on the PATH",
            )
        })
    }
}

impl Call {
    pub fn with_stdin(self, stdin: Vec<u8>) -> Self {
        Self { stdin, ..self }
    }

    /// Its streams are files: a pipe could fill up, be held open by what a hook left running, or
    /// break under git if dda is killed.
    pub fn run(mut self) -> Result<Ended> {
        let run = || {
            let (mut stdin, stdout, stderr) =
                (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
            stdin.write_all(&self.stdin)?;
            stdin.rewind()?;
            self.command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
            let status = wait_for(&mut self.command.spawn()?, self.patience)?;
            let (stdout, stderr) = (contents(stdout)?, contents(stderr)?);
            Ok(Ended { verb: self.verb, status, stdout, stderr })
        };
        run().or_cannot("run", "git")
    }

    /// The stdout of a call that has to succeed.
    pub fn output(self) -> Result<Vec<u8>> {
        self.run()?.or("put right what git says, then run the command again")
    }
}

impl Ended {
    /// How git answers a question with no.
    pub fn says_no(&self) -> bool {
        self.status.and_then(|status| status.code()) == Some(1)
    }

    /// Its stdout, or else an error with `remedy`.
    pub fn or(self, remedy: &str) -> Result<Vec<u8>> {
        let how = match self.status {
            Some(status) if status.success() => return Ok(self.stdout),
            Some(_) => "failed",
            None => "took too long",
        };
        let error = Error::input(format!("`git {}` {how}", self.verb), remedy);
        Err(error.with_detail(String::from_utf8_lossy(&self.stderr)))
    }
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}

/// `None` if it had to be killed, which its status would not tell: on Windows that is a plain code.
fn wait_for(program: &mut Child, patience: Duration) -> io::Result<Option<ExitStatus>> {
    let began = Instant::now();
    while began.elapsed() < patience {
        if let Some(status) = program.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    program.kill()?;
    program.wait().map(|_| None)
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Stdio;

    use super::*;

    #[test]
    fn only_a_program_that_was_given_up_on_counts_as_slow() {
        let ended = |script, patience| {
            let mut shell = Command::new("/bin/sh");
            let mut shell = shell.args(["-c", script]).stdin(Stdio::piped()).spawn().unwrap();
            wait_for(&mut shell, patience).unwrap().map(|status| status.success())
        };
        assert_eq!(ended("exit 0", Duration::MAX), Some(true));
        assert_eq!(ended("kill -9 $$", Duration::MAX), Some(false));
        assert_eq!(ended("read never", Duration::ZERO), None);
    }
}
