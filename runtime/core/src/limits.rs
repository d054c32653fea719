use serde::{Deserialize, Serialize};

/// The bytes in one unit of a limit that ends in `_mb`.
pub const MIB: u64 = 1 << 20;

/// What a run may use. A guest cannot see a limit: reaching one stops the run. So raising a limit
/// never changes the result of a run that completes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// About one unit a WebAssembly instruction.
    pub fuel: u64,
    /// The guest's memory.
    pub memory_mb: u64,
    /// Wall time.
    pub seconds: u64,
    /// The bytes held under `/out` and `/tmp` together.
    pub output_mb: u64,
    /// stdout and stderr together.
    pub stdout_mb: u64,
    /// The files and folders under `/out` and `/tmp` together.
    pub files: u64,
}

impl Limits {
    /// All that a 32-bit guest can address.
    pub const MAX_MEMORY_MB: u64 = 4096;
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel: 5_000_000_000_000,
            memory_mb: 3072,
            seconds: 3600,
            output_mb: 1024,
            stdout_mb: 16,
            files: 10_000,
        }
    }
}

/// Some of the [`Limits`], as a spec or a command line gives them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LimitOverrides {
    /// See [`Limits::fuel`].
    pub fuel: Option<u64>,
    /// See [`Limits::memory_mb`].
    pub memory_mb: Option<u64>,
    /// See [`Limits::seconds`].
    pub seconds: Option<u64>,
    /// See [`Limits::output_mb`].
    pub output_mb: Option<u64>,
    /// See [`Limits::stdout_mb`].
    pub stdout_mb: Option<u64>,
    /// See [`Limits::files`].
    pub files: Option<u64>,
}

impl LimitOverrides {
    /// `base` with these in its place, and no more memory than a guest can address.
    pub fn over(self, base: Limits) -> Limits {
        Limits {
            fuel: self.fuel.unwrap_or(base.fuel),
            memory_mb: self.memory_mb.unwrap_or(base.memory_mb).min(Limits::MAX_MEMORY_MB),
            seconds: self.seconds.unwrap_or(base.seconds),
            output_mb: self.output_mb.unwrap_or(base.output_mb),
            stdout_mb: self.stdout_mb.unwrap_or(base.stdout_mb),
            files: self.files.unwrap_or(base.files),
        }
    }
}
