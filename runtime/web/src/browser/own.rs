//! The reader's own copies of the data, which come without the aliases that `--data` takes.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

use dda_core::{Digest, Result};
use dda_record::sources::locked_sources;
use dda_signing::ssh::PublicKey;
use dda_snapshot::{Cursor, Input};
use dda_verify::bundle::Bundle;
use dda_verify::compare::{Findings, Mismatch};
use dda_verify::derive::copies_of;

use super::glue::{self, File};

const MAX_KEY_BYTES: u64 = 16 << 10;

#[derive(Default)]
pub struct OwnFiles {
    /// By alias, for the sources of which they hold a whole copy.
    pub given: BTreeMap<String, Vec<Input>>,
    /// The public keys among them, which the reader thereby trusts as custodians.
    pub trusted: Vec<PublicKey>,
    /// Those that are no locked file: the name, the digest, and that of the locked one of that name.
    pub strangers: Vec<(String, Digest, Option<Digest>)>,
}

fn key_in(file: u32) -> Option<PublicKey> {
    let mut text = String::new();
    Cursor::new(Arc::new(File(file))).take(MAX_KEY_BYTES).read_to_string(&mut text).ok()?;
    PublicKey::parse(text.trim_start_matches('\u{feff}')).ok()
}

impl OwnFiles {
    pub fn sorted_for(bundle: &Bundle) -> Result<Self> {
        let files =
            (1..glue::file_count()).map(|at| Input::new(&File(at).name(), Arc::new(File(at))));
        let (files, mut own) = (Vec::from_iter(files), Self::default());
        let sources = locked_sources(&*bundle.objects(), &bundle.chain.state)?;
        for locked in sources.iter().filter(|it| copies_of(&it.source, &files).is_some()) {
            own.given.insert(locked.alias.clone(), files.clone());
        }
        let locked = || sources.iter().flat_map(|locked| &locked.source.files);
        for (at, file) in (0..).zip(&files) {
            let digest = file.sha256()?;
            if let Some(key) = key_in(at + 1) {
                own.trusted.push(key);
            } else if locked().all(|it| it.sha256 != digest) {
                let namesake = locked().find(|it| it.name.rsplit('/').next() == Some(&file.name));
                own.strangers.push((file.name.clone(), digest, namesake.map(|it| it.sha256)));
            }
        }
        Ok(own)
    }

    /// A reader who gave a file takes `ok` to be about that file too.
    pub fn object(&self, found: &mut Findings) {
        for (name, digest, locked) in &self.strangers {
            let cause =
                format!("your file `{name}` is not the data that was locked, and was not used");
            match locked {
                Some(locked) => found.mismatches.push(Mismatch {
                    run: None,
                    variant: None,
                    what: format!(
                        "the SHA-256 of your copy of {name}; saving a file again changes it"
                    ),
                    recorded: locked.to_string(),
                    replayed: digest.to_string(),
                    in_report: false,
                    test: None,
                }),
                None => found.leave(&[], cause, ""),
            }
        }
    }
}
