//! A whole small analysis of synthetic data, for a newcomer to run.

use dda_core::{Error, Result};
use dda_evidence::Workdir;
use dda_record::layout::DRAFT;
use dda_record::{config, spec};

use crate::plan::init;

macro_rules! carried {
    ($($part:literal),+) => {
        include_str!(concat!("../../../../", $($part),+))
    };
}

/// The example of a folder below `snapshots/`, with its one file of data and its one of code.
macro_rules! example {
    ($folder:literal, $data:literal, $code:literal, $about:literal) => {
        Example {
            data: concat!("data/", $data),
            about: $about,
            code: concat!("variants/", $code),
            texts: [
                carried!("snapshots/", $folder, "/spec.md"),
                carried!("snapshots/", $folder, "/config.yaml"),
                carried!("snapshots/", $folder, "/answer.md"),
                carried!("snapshots/", $folder, "/data/", $data),
                carried!("variants/", $code),
            ],
        }
    };
}

/// An analysis that is ready to lock.
pub struct Example {
    /// The path of its data.
    pub data: &'static str,
    /// What that data is of.
    pub about: &'static str,
    /// The path of its variant.
    pub code: &'static str,
    texts: [&'static str; 5],
}

impl Example {
    /// An A/B test, in SQL.
    pub const SQL: Self = example!("checkout", "visits.csv", "baseline.sql", "visits to a shop");
    /// The same in Python.
    pub const PYTHON: Self = example!("checkout", "visits.csv", "baseline.py", "visits to a shop");
    /// The same in Rust.
    pub const RUST: Self = example!("checkout", "visits.csv", "baseline.rs", "visits to a shop");
    /// One that reads like a short paper.
    pub const PAPER: Self =
        example!("training", "workers.csv", "effect.sql", "workers and their earnings");
    /// One in which a tempting result does not survive the shuffle test.
    pub const LUCK: Self =
        example!("reminder", "customers.csv", "spending.sql", "customers and what they spent");

    /// Begins it, and returns its id.
    ///
    /// # Errors
    /// If one of its files is there already. Nothing is written then.
    pub fn begin(&self, workdir: &Workdir) -> Result<String> {
        let paths = [spec::FILE, config::FILE, DRAFT, self.data, self.code];
        if let Some(path) = paths.iter().find(|path| workdir.root().join(path).exists()) {
            return Err(Error::refused(
                format!("the example would overwrite {}", workdir.root().join(path).display()),
                "give it a new folder: `dda init --example DIR`",
            ));
        }
        let id = init::init(workdir)?;
        let mut files = paths.iter().zip(self.texts);
        files.try_for_each(|(path, text)| workdir.write_file(path, text.as_bytes()))?;
        Ok(id)
    }
}
