//! Running the compiler on source that may be a stranger's.

use std::io;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

pub const SECONDS: u64 = 120;
/// These three hold on Linux, for the linker too.
pub const CPU_SECONDS: u64 = 60;
pub const MEMORY_MB: u64 = 2048;
#[cfg(target_os = "linux")]
const FILE_MB: u64 = 256;

/// `None` if it took too long, and was ended.
pub fn run(command: &mut Command) -> io::Result<Option<ExitStatus>> {
    #[cfg(target_os = "linux")]
    limit(command);
    let (mut child, began) = (command.spawn()?, Instant::now());
    while began.elapsed().as_secs() < SECONDS {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    child.kill()?;
    child.wait().map(|_| None)
}

#[cfg(target_os = "linux")]
fn limit(command: &mut Command) {
    use dda_core::MIB;
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let caps = [
        (Resource::Cpu, CPU_SECONDS),
        (Resource::Data, MEMORY_MB * MIB),
        (Resource::Fsize, FILE_MB * MIB),
        (Resource::Core, 0),
    ];
    let lower = move || {
        caps.into_iter().try_for_each(|(resource, cap)| {
            let cap = Some(getrlimit(resource).current.map_or(cap, |own| own.min(cap)));
            Ok(setrlimit(resource, Rlimit { current: cap, maximum: cap })?)
        })
    };
    // SAFETY: between fork and exec it makes only these system calls, and allocates nothing.
    #[allow(unsafe_code)]
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, lower);
    }
}
