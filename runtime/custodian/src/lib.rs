//! The custodian's end: it holds the data, makes every run of an analyst who cannot open that, and
//! signs a receipt for each.
//!
//! A request is hostile until it is checked, and is on the custodian's own record before anything is
//! run. Under review it is only queued, so that not even the time of a reply depends on the data.
//! Code can hide rows in any output: the [`Flag`]s are aids to a person, and no guarantee.
//!
//! ```
//! let refused = dda_custodian::Settings::read("no such file".as_ref()).err().unwrap();
//! assert!(refused.cause.contains("no such file"));
//! ```
#![warn(missing_docs)]

mod book;
mod flags;
mod intake;
mod key;
mod release;
mod serve;
mod settings;
mod setup;
mod sources;
mod work;

use dda_core::{Host, IoContext, Result};
use dda_evidence::Workdir;

pub use book::{Decision, Job};
pub use flags::Flag;
pub use release::{Output, Shown};
pub use settings::Settings;
pub use setup::{Invitation, set_up};

/// A custodian, with its record open.
pub struct Custodian {
    /// As its file has them.
    pub settings: Settings,
    key: key::Key,
    /// Holds its journal, and its store of data and outputs.
    record: Workdir,
    host: Host,
}

impl Custodian {
    /// Makes its state folder on first use, for its own account alone.
    pub fn open(settings: Settings, host: Host) -> Result<Self> {
        let (key, state) = (key::Key::read(&settings.key)?, &settings.state);
        let mut folder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(state.join("own")).or_cannot("make", state)?;
        let first = std::fs::File::create(state.join("own/lock")).or_cannot("write in", state)?;
        first.lock().or_cannot("lock", state)?;
        let record = Workdir::apart(&state.join("own"))?;
        record.begin()?;
        Ok(Self { settings, key, record, host })
    }
}
