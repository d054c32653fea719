//! A throwaway account: its own home, environment and agent, and no terminal.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::{env, fs, thread};

use dda_signing::ssh::PublicKey;

/// Paths are relative to the home, which is also the working directory.
pub const ASKPASS: &[(&str, &str)] =
    &[("SSH_ASKPASS", "./askpass"), ("SSH_ASKPASS_REQUIRE", "force")];
pub const AGENT: &[(&str, &str)] = &[("SSH_AUTH_SOCK", "agent")];
pub const KINDS: [&str; 5] =
    ["ed25519", "ecdsa -b 256", "ecdsa -b 384", "ecdsa -b 521", "rsa -b 2048"];

/// Runs the calling test again in a process of its own, since the programs that the crate starts
/// inherit the environment.
pub fn isolated(variables: &[(&str, &str)], test: impl FnOnce()) {
    if env::var_os("DDA_TEST_ISOLATED").is_some() {
        rustix::process::setsid().unwrap();
        fs::create_dir(".ssh").unwrap();
        test();
        return fs::write("passed", "").unwrap();
    }
    let home = tempfile::tempdir().unwrap();
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .current_dir(&home)
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .env("HOME", home.path())
        .env("DDA_TEST_ISOLATED", "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && home.path().join("passed").exists(), "{said}");
}

pub fn try_shell(line: &str) -> Output {
    assert!(env::var_os("DDA_TEST_ISOLATED").is_some(), "this would use the real account");
    Command::new("sh").args(["-c", line]).output().unwrap()
}

#[track_caller]
pub fn shell(line: &str) -> String {
    let output = try_shell(line);
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Makes `.ssh/NAME` and its `.pub`.
pub fn new_key(name: &str, kind: &str, passphrase: &str) -> (PathBuf, PublicKey) {
    shell(&format!("ssh-keygen -q -a 1 -t {kind} -N '{passphrase}' -C 'a b' -f '.ssh/{name}'"));
    let line = fs::read_to_string(format!(".ssh/{name}.pub")).unwrap();
    (Path::new(".ssh").join(name), PublicKey::parse(&line).unwrap())
}

/// What the person answers under [`ASKPASS`].
pub fn will_type(passphrase: &str) {
    fs::write("askpass", format!("#!/bin/sh\necho '{passphrase}'\n")).unwrap();
    fs::set_permissions("askpass", fs::Permissions::from_mode(0o700)).unwrap();
}

pub fn openssh_accepts(allowed_signers: &str, signature: &str, message: &[u8]) -> bool {
    fs::write("allowed", format!("{allowed_signers}\n")).unwrap();
    fs::write("signature", signature).unwrap();
    fs::write("message", message).unwrap();
    try_shell("ssh-keygen -Y verify -f allowed -I lead -n dda -s signature < message")
        .status
        .success()
}

/// Listens where [`AGENT`] points, until it is dropped.
pub struct Agent(Child);

impl Agent {
    pub fn start() -> Self {
        let mut command = Command::new("ssh-agent");
        let mut agent =
            Self(command.args(["-D", "-s", "-a", "agent"]).stdout(Stdio::piped()).spawn().unwrap());
        // It prints its address once it listens.
        let mut line = String::new();
        BufReader::new(agent.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(line.starts_with("SSH_AUTH_SOCK="), "{line}");
        agent
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
