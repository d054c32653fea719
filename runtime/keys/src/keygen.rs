//! All that needs a secret key, left to `ssh-keygen`.

use std::env;
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use dda_core::{Error, IoContext, Result};
use dda_scratch::Scratch;
use dda_signing::ssh::{NAMESPACE, PublicKey, verify};

use crate::files::{private_file, public_beside, public_key, quoted};

/// Signs `message` and returns the armoured signature, which is known to pass [`verify`].
///
/// `key_file` is a private key, or a `.pub` whose key is in ssh-agent or beside it. The call
/// blocks while `ssh-keygen` asks for a passphrase or a touch.
pub fn sign(key_file: &Path, message: &[u8]) -> Result<String> {
    let key = public_key(key_file)?;
    // On standard input, the message would be read as the passphrase when there is no terminal.
    let folder = Scratch::new().or_cannot("make a folder in", env::temp_dir())?;
    let statement = folder.path().join("statement");
    fs::write(&statement, message).or_cannot("write", &statement)?;

    let mut command = Command::new("ssh-keygen");
    command.args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"]).arg(key_file).arg(&statement);
    if key.is_fido() {
        // A passphrase is asked for on the terminal itself, but a touch on standard error.
        command.stderr(Stdio::inherit());
    }
    let output = run(&mut command)?;
    if !output.status.success() {
        return Err(why_unsigned(key_file, &output));
    }

    let written = statement.with_extension("sig");
    let signature = fs::read_to_string(&written).or_cannot("read", &written)?.replace('\r', "");
    if verify(&signature, message)? != key {
        return Err(Error::refused(
            format!("ssh-keygen signed with another key than {}", key_file.display()),
            "move away the .pub file beside it, which belongs to another key",
        ));
    }
    Ok(signature)
}

/// Makes an Ed25519 key at `path` and its `.pub` beside it, and the folder if need be. The person
/// is asked for a passphrase, and may leave it empty.
///
/// Refuses if either file exists, or if there is no way to ask: `ssh-keygen` would then make a key
/// without a passphrase and not say so.
pub fn generate(path: &Path, comment: &str) -> Result<PublicKey> {
    for taken in [path, &public_beside(path)] {
        if taken.symlink_metadata().is_ok() {
            return Err(Error::refused(
                format!("{} already exists", taken.display()),
                "use that key, or choose another path for the new one",
            ));
        }
    }
    if !can_ask() {
        return Err(no_terminal("a new key").with_remedy("have its owner run the command in a terminal of their own, or name a key that they have with --key PATH"));
    }
    if let Some(parent) = path.parent() {
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(parent).or_cannot("make", parent)?;
    }
    // A line end in the comment would break the .pub file in two.
    let comment = comment.replace(char::is_control, " ");
    let mut command = Command::new("ssh-keygen");
    command.args(["-q", "-t", "ed25519", "-C", &comment, "-f"]).arg(path);
    // "Passphrases do not match" is for the person, and our standard output may be JSON.
    let output = run(command.stdout(io::stderr()))?;
    if !output.status.success() {
        let cause = format!("ssh-keygen could not make {}", path.display());
        let remedy = "check that you can write to that folder, then run the command again";
        return Err(with_stderr(Error::input(cause, remedy), &output));
    }
    public_key(path)
}

fn run(command: &mut Command) -> Result<Output> {
    // Without a terminal there it prefers a graphical prompt; a pipe is not its to drain.
    let stdin = if io::stdin().is_terminal() { Stdio::inherit() } else { Stdio::null() };
    command.stdin(stdin).output().map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "ssh-keygen is not installed, or not on the PATH".to_owned(),
            _ => format!("cannot start ssh-keygen: {error}"),
        };
        Error::input(cause, "install OpenSSH 8.2 or later (on Debian or Ubuntu, openssh-client)")
    })
}

/// Whether `ssh-keygen` can reach a person: on a terminal, or through `SSH_ASKPASS`.
fn can_ask() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let askpass = match env::var("SSH_ASKPASS_REQUIRE").as_deref() {
        Ok("force") => true,
        Ok("never") => false,
        _ => is_set("SSH_ASKPASS") && is_set("DISPLAY"),
    };
    askpass || io::stdin().is_terminal() || File::open("/dev/tty").is_ok()
}

fn no_terminal(key: &str) -> Error {
    Error::refused(
        format!("there is no terminal on which to ask for the passphrase of {key}"),
        "have the key's owner run the command in a terminal of their own",
    )
}

fn why_unsigned(key_file: &Path, output: &Output) -> Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let private = private_file(key_file);
    let path = private.as_deref().unwrap_or(key_file);
    let name = path.display();
    if said.contains("agent refused") {
        Error::refused(
            format!("ssh-agent refused to sign with {name}"),
            "run the command again, and confirm or touch the key when asked",
        )
    } else if private.is_none() && !said.is_empty() {
        Error::refused(
            format!("{name} is a public key, and its private key is not in ssh-agent or beside it"),
            "give the private key's file instead, or load it with `ssh-add`",
        )
    } else if said.contains("UNPROTECTED PRIVATE KEY FILE") {
        Error::refused(
            format!("other users can access {name}, so ssh-keygen will not use it"),
            format!("run `chmod 600 {}`", quoted(path)),
        )
    } else if said.contains("incorrect passphrase") && !can_ask() {
        no_terminal(&name.to_string())
    } else if said.contains("incorrect passphrase") {
        Error::refused(
            format!("the passphrase for {name} was wrong"),
            "run the command again, and type the passphrase that was chosen for this key",
        )
    } else {
        let cause = format!("ssh-keygen did not sign with {name} ({})", output.status);
        let remedy = "check that OpenSSH is 8.2 or later and that any security key is plugged in, \
                      then run the command again";
        with_stderr(Error::refused(cause, remedy), output)
    }
}

fn with_stderr(error: Error, output: &Output) -> Error {
    match String::from_utf8_lossy(&output.stderr).trim() {
        "" => error,
        said => error.with_detail(said),
    }
}
