//! What git must not hold: raw data, a bundle with data, and secrets.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use dda_core::{Digest, Error, Result};
use dda_evidence::{Tracked, Workdir};
use dda_record::sources::locked_sources;
use dda_verify::bundle;

use crate::files::ignored::{files_at, untrack};
use crate::files::secrets::Scanner;
use crate::gates::Judge;

/// A secret is short, so a larger file is taken to be something else.
const MAX_SCANNED_BYTES: u64 = 8 << 20;
const ZIP_BEGINS: &[u8] = b"PK\x03\x04";

pub struct Forbidden<'w> {
    workdir: &'w Workdir,
    /// The source of each locked file and of each chunk, by its SHA-256.
    copies: HashMap<Digest, String>,
    /// Theirs, which spare reading most other files.
    sizes: HashSet<u64>,
    /// The source of each live file.
    live: HashMap<PathBuf, String>,
    secrets: Scanner,
}

impl<'w> Judge<'w> {
    pub(crate) fn forbidden(&self) -> Result<Forbidden<'w>> {
        let (workdir, config) = (self.workdir, &self.plan()?.config);
        let (mut copies, mut sizes, mut secrets) =
            (HashMap::new(), HashSet::new(), Scanner::of(config));
        let sources = locked_sources(workdir, self.state)?;
        for locked in &sources {
            let files = locked.source.files.iter().map(|file| (file.sha256, file.size));
            // As an unzipped bundle has them.
            let chunks = locked.source.chunks().map(|chunk| (chunk.digest, chunk.size.into()));
            for (digest, size) in files.chain(chunks).filter(|(_, size)| *size > 0) {
                copies.insert(digest, locked.alias.clone());
                sizes.insert(size);
            }
            let table = locked.source.table.as_ref();
            if let Some(key) = table.and_then(|table| workdir.store().get(table.key?).ok()?) {
                secrets.know(&String::from_utf8_lossy(key.bytes()), "the key of the pseudonyms");
            }
        }
        let mut live = HashMap::new();
        let locked = sources.iter().map(|locked| (&locked.alias, &locked.config));
        for (alias, source) in locked.chain(&config.data_roots) {
            let files = source.paths.iter().flat_map(|glob| files_at(workdir, glob));
            live.extend(files.map(|file| (file, alias.clone())));
        }
        Ok(Forbidden { workdir, copies, sizes, live, secrets })
    }
}

impl Forbidden<'_> {
    /// Checks a file that is about to be committed, by its path in the workdir.
    pub fn require_not_in(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.require_no_data(path, &self.workdir.root().join(path), bytes)?;
        self.secrets.require_none(path, bytes)
    }

    fn require_no_data(&self, name: &str, file: &Path, bytes: &[u8]) -> Result<()> {
        let is_plausible = self.sizes.contains(&(bytes.len() as u64));
        let copied = || is_plausible.then(|| self.copies.get(&Digest::of(bytes))).flatten();
        let what = match self.live.get(file).or_else(copied) {
            Some(alias) => format!("the raw data of `{alias}`"),
            None if bytes.starts_with(ZIP_BEGINS) && bundle::holds_data(bytes) => {
                "a bundle with raw data".into()
            }
            None => return Ok(()),
        };
        Err(Error::refused(
            format!("{name} is {what}, and dda archives none"),
            "move it out of the analysis's own folders",
        ))
    }

    /// Data is looked for in all that git tracks, and secrets in what it tracks of the workdir.
    pub fn require_untracked(&self) -> Result<()> {
        self.workdir.tracked()?.iter().try_for_each(|file| {
            self.require_harmless(file).map_err(|error| {
                error.within("git tracks what it must not").with_remedy(untrack(&file.path))
            })
        })
    }

    fn require_harmless(&self, tracked: &Tracked) -> Result<()> {
        let (name, file) = (&tracked.path, self.workdir.repository().join(&tracked.path));
        let found = file.symlink_metadata().ok().filter(|found| found.is_file());
        let size_on_disk = found.map(|found| found.len());
        let is_suspect = |size: u64| self.sizes.contains(&size) || begins_as_a_zip(&file);
        // git cannot show a blob's first bytes alone, so for a large one the file's stand in.
        let is_read =
            |size| size <= MAX_SCANNED_BYTES || size_on_disk != Some(size) || is_suspect(size);
        let blob =
            tracked.size.filter(|size| is_read(*size)).map(|_| self.workdir.read_tracked(tracked));
        let blob = blob.transpose()?.unwrap_or_default();
        self.require_no_data(name, &file, &blob)?;
        // Other line ends, or a filter such as Git LFS, give the blob other bytes than the file.
        if size_on_disk != tracked.size && size_on_disk.is_some_and(is_suspect) {
            self.require_no_data(name, &file, &std::fs::read(&file).unwrap_or_default())?;
        }
        if tracked.is_in_workdir && blob.len() as u64 <= MAX_SCANNED_BYTES {
            self.secrets.require_none(name, &blob)?;
        }
        Ok(())
    }

    /// A source of which git has a file among its objects, though it may track none.
    pub fn source_in_history(&self) -> Option<&String> {
        let copied = self.live.iter().filter(|(file, _)| self.workdir.git_has_a_copy_of(file));
        copied.map(|(_, alias)| alias).min()
    }
}

fn begins_as_a_zip(file: &Path) -> bool {
    let mut first = [0; ZIP_BEGINS.len()];
    File::open(file).and_then(|mut file| file.read_exact(&mut first)).is_ok() && first == ZIP_BEGINS
}
