//! A process that does not outlive its handle. On Unix, neither do the processes it starts.

use std::io;
use std::process::{Child, Command};

pub(crate) struct Group {
    pub member: Child,
    #[cfg(unix)]
    _keeper: Keeper,
}

impl Group {
    #[cfg(unix)]
    pub fn start(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let keeper = Command::new("/bin/sh")
            .args(["-c", "read _; kill -s KILL -- -$$"])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map(Keeper)?;
        let member = command.process_group(keeper.0.id().cast_signed()).spawn()?;
        Ok(Self { member, _keeper: keeper })
    }

    #[cfg(not(unix))]
    pub fn start(command: &mut Command) -> io::Result<Self> {
        Ok(Self { member: command.spawn()? })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.member.kill().is_ok() {
            let _ = self.member.wait();
        }
    }
}

/// Leads the process group, and kills it when its stdin closes. Ctrl-C does not reach another
/// group, but the pipe closes however dda ends.
#[cfg(unix)]
struct Keeper(Child);

#[cfg(unix)]
impl Drop for Keeper {
    fn drop(&mut self) {
        // Waiting closes its stdin first.
        let _ = self.0.wait();
    }
}
