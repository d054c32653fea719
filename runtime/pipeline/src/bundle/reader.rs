//! The zip archive of a bundle from anyone. No entry's name is used as a path before it is known to
//! be one of dda's own, and nothing is unpacked before every size is checked.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::path::Path;

use dda_core::text::count;
use dda_core::{Error, Hashed, IoContext, Result};
use dda_evidence::Workdir;
use zip::read::{Config, ZipFile};
use zip::result::ZipResult;
use zip::unstable::read::ZipIterable;
use zip::{CompressionMethod, ZipArchive};

use super::{
    AFRESH, JOURNAL, LABEL, MAX_ENTRIES, MAX_ENTRY_BYTES, MAX_RATIO, OBJECTS, STATEMENT, STORE,
};
use crate::report;

/// What may follow an entry that was written as a stream. It is too short to hold another.
const MAX_DESCRIPTOR_BYTES: u64 = 24;

pub struct Reader<'a> {
    zip: ZipArchive<BufReader<File>>,
    file: &'a Path,
    /// The entries that are not unpacked yet.
    pub left: BTreeMap<String, usize>,
    pub bytes: u64,
}

impl<'a> Reader<'a> {
    pub fn open(file: &'a Path) -> Result<Self> {
        let name = file.display();
        let remedy = format!("give the file as `dda export` wrote it, or {AFRESH}");
        let cut = |error| {
            Error::input(
                format!("{name} is cut short, or is not a bundle of dda's ({error})"),
                &remedy,
            )
        };
        let refuse =
            |problem: String| Err(Error::input(format!("{name} is refused: {problem}"), &remedy));
        let opened = File::open(file).or_cannot("open", file)?;
        let Some(listed) = entries_within_limit(&opened).map_err(cut)? else {
            return refuse(format!("it has over {}", count(MAX_ENTRIES, "file")));
        };
        let mut zip = ZipArchive::new(BufReader::new(opened)).map_err(cut)?;
        // Another program might show the reviewer an entry that is not the one checked here.
        if zip.len() != listed || zip.validate_header_consistency().is_err() {
            return refuse("its entries repeat, overlap, or differ from its index".into());
        }
        let (mut left, mut bytes, mut spans) = (BTreeMap::new(), 0_u64, Vec::new());
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(cut)?;
            let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
            if let Some(fault) = fault_of(&entry, &path) {
                return refuse(format!("its entry {path:.200} {fault}"));
            }
            let end = entry.data_start().unwrap_or(0).saturating_add(entry.compressed_size());
            spans.push(entry.header_start()..end);
            bytes += entry.size();
            left.extend((!entry.is_dir()).then_some((path, index)));
        }
        if has_gaps(spans, zip.central_directory_start()) {
            return refuse(
                "it is another archive, or holds bytes that its index does not list".into(),
            );
        }
        if !left.contains_key(LABEL) {
            return refuse(format!("it has no {LABEL} at its top, outside any folder"));
        }
        Ok(Self { zip, file, left, bytes })
    }

    pub fn has_only_names_of_a_bundle(&self) -> bool {
        let folders = [OBJECTS, STORE, &format!("{}/", report::FOLDER)];
        self.left.keys().all(|name| {
            [LABEL, JOURNAL, STATEMENT].contains(&name.as_str())
                || folders.iter().any(|folder| name.starts_with(folder))
        })
    }

    pub fn take(&mut self, name: &str) -> Result<Vec<u8>> {
        let file = self.file.display();
        let index = self.left.remove(name).ok_or_else(|| {
            Error::input(format!("{file} is not a whole bundle: it lacks {name}"), AFRESH)
        })?;
        let damaged = |problem: String| {
            Error::altered(format!("{name} in {file} is damaged: {problem}"), AFRESH)
        };
        let entry = self.zip.by_index(index).map_err(|error| damaged(error.to_string()))?;
        let (size, mut bytes) = (entry.size(), Vec::new());
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| damaged(error.to_string()))?;
        if bytes.len() as u64 == size {
            Ok(bytes)
        } else {
            Err(damaged("it is not of the size that it states".into()))
        }
    }

    pub fn unpack_objects(&mut self, workdir: &Workdir) -> Result<()> {
        for (folder, objects) in [(OBJECTS, workdir.objects()), (STORE, workdir.store())] {
            let names: Vec<_> =
                self.left.keys().filter(|name| name.starts_with(folder)).cloned().collect();
            for name in names {
                let object = Hashed::new(self.take(&name)?);
                if name[folder.len()..] != object.digest().to_string() {
                    return Err(
                        self.altered(format!("the bytes of {name:.200} have another digest"))
                    );
                }
                objects.put_unsynced(&object)?;
            }
        }
        Ok(())
    }

    pub fn altered(&self, how: String) -> Error {
        Error::altered(format!("{} was altered: {how}", self.file.display()), AFRESH)
    }
}

/// Walks the index without keeping it. `ZipArchive` reads it into memory whole, and goes on to an
/// earlier one if it is damaged.
fn entries_within_limit(file: &File) -> ZipResult<Option<usize>> {
    let mut zip = ZipIterable::try_new(file, Config::default())?;
    if zip.len() > MAX_ENTRIES {
        return Ok(None);
    }
    zip.files()?.try_for_each(|entry| entry.map(drop))?;
    Ok(Some(zip.len()))
}

fn fault_of(entry: &ZipFile<impl Read>, path: &str) -> Option<String> {
    let leads_outside = entry.is_symlink()
        || path.starts_with('/')
        || path.contains(['\\', ':'])
        || path.split('/').any(|part| part == "..");
    let methods = [CompressionMethod::Stored, CompressionMethod::Deflated];
    Some(if leads_outside {
        "leads outside it".into()
    } else if entry.encrypted() {
        "is locked with a password".into()
    } else if !methods.contains(&entry.compression()) {
        "is packed by another method than deflate".into()
    } else if entry.size() > MAX_ENTRY_BYTES {
        "would unpack to over 1 GiB".into()
    } else if entry.size() > entry.compressed_size().saturating_mul(MAX_RATIO) {
        format!("would unpack to over {MAX_RATIO} times its packed size")
    } else {
        return None;
    })
}

/// A zip is found from its end, so a tar that ends in a bundle would pass for one.
fn has_gaps(mut entries: Vec<Range<u64>>, index_start: u64) -> bool {
    entries.extend([0..0, index_start..index_start]);
    entries.sort_unstable_by_key(|span| (span.start, span.end));
    entries.windows(2).any(|pair| pair[1].start.saturating_sub(pair[0].end) > MAX_DESCRIPTOR_BYTES)
}
