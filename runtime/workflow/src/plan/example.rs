//! A whole small analysis of synthetic data, for a newcomer to run.

use dda_core::{Error, Language, Result};
use dda_evidence::Workdir;

use crate::plan::init;

macro_rules! carried {
    ($path:literal) => {
        include_str!(concat!("../../../../", $path))
    };
}

const FILES: [(&str, &str); 4] = [
    (".analysis/spec.md", carried!("snapshots/checkout/spec.md")),
    (".analysis/config.yaml", carried!("snapshots/checkout/config.yaml")),
    ("data/visits.csv", carried!("snapshots/checkout/data/visits.csv")),
    ("answer.md", carried!("snapshots/checkout/answer.md")),
];

const PAPER: [(&str, &str); 5] = [
    (".analysis/spec.md", carried!("snapshots/training/spec.md")),
    (".analysis/config.yaml", carried!("snapshots/training/config.yaml")),
    ("data/workers.csv", carried!("snapshots/training/data/workers.csv")),
    ("answer.md", carried!("snapshots/training/answer.md")),
    ("variants/effect.sql", carried!("variants/effect.sql")),
];

/// Begins the example that reads like a short paper, as [`init_example`] does the other.
pub fn init_paper(workdir: &Workdir) -> Result<String> {
    begin(workdir, &PAPER)
}

/// Begins an analysis that is ready to lock, with its variant in SQL, Python or else Rust. Returns
/// its id.
///
/// # Errors
/// If a file of the example is there already. Nothing is written then.
pub fn init_example(workdir: &Workdir, language: Language) -> Result<String> {
    let variant = match language {
        Language::Sql => ("variants/baseline.sql", carried!("variants/baseline.sql")),
        Language::Python => ("variants/baseline.py", carried!("variants/baseline.py")),
        _ => ("variants/baseline.rs", carried!("variants/baseline.rs")),
    };
    begin(workdir, &[&FILES[..], &[variant]].concat())
}

fn begin(workdir: &Workdir, files: &[(&str, &str)]) -> Result<String> {
    let files = || files.iter();
    if let Some((path, _)) = files().find(|(path, _)| workdir.root().join(path).exists()) {
        return Err(Error::refused(
            format!("the example would overwrite {}", workdir.root().join(path).display()),
            "give it a new folder: `dda init --example DIR`",
        ));
    }
    let id = init::init(workdir)?;
    files().try_for_each(|(path, text)| workdir.write_file(path, text.as_bytes()))?;
    Ok(id)
}
