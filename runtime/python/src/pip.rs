//! Downloading a wheel with the user's pip, so that its index, proxy and certificate settings apply.

use std::path::Path;
use std::process::{Command, Stdio};

use dda_core::{Error, Result};

/// The words that call it.
pub type Pip<'a> = &'a [&'a str];

/// Any Python will do, as nothing is installed.
pub const USUAL: [Pip; 4] =
    [&["python3", "-m", "pip"], &["python", "-m", "pip"], &["py", "-m", "pip"], &["pip3"]];

/// `python -m` imports from the current folder, so `folder` must not be somebody's workdir.
fn command(pip: Pip, folder: &Path) -> Command {
    let mut command = Command::new(pip[0]);
    command.args(&pip[1..]).current_dir(folder).stdin(Stdio::null());
    command
}

pub fn find<'a>(pips: &[Pip<'a>], folder: &Path) -> Result<Pip<'a>> {
    let works = |pip: &Pip| {
        command(pip, folder).arg("--version").output().is_ok_and(|output| output.status.success())
    };
    let missing = || Error::input("pip was not found", "install Python 3 with pip");
    pips.iter().copied().find(works).ok_or_else(missing)
}

/// Only a wheel, since building from source would run the package's code on this machine.
pub fn download(pip: Pip, folder: &Path, options: &[&str], requirement: &str) -> Result<()> {
    let failed = |why: String| Error::input(why, "check the name, the version and the connection");
    let output = command(pip, folder)
        .args(["download", "--no-deps", "--only-binary", ":all:", "--disable-pip-version-check"])
        .args(options)
        .args(["--no-input", "--dest", ".", "--", requirement])
        .output()
        .map_err(|error| failed(format!("pip did not start: {error}")))?;
    if !output.status.success() {
        return Err(
            failed("pip failed".into()).with_detail(String::from_utf8_lossy(&output.stderr))
        );
    }
    Ok(())
}
