//! The zip archive of a bundle from anyone. No entry's name is ever used as a path, and nothing is
//! unpacked before every size is checked.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Seek};
use std::ops::Range;

use dda_core::text::count;
use dda_core::{ChunkSource, Digest, Error, Hashed, Result, Store};
use dda_record::layout::REPORTS;
use rayon::prelude::*;
use zip::read::{Config, ZipFile};
use zip::result::ZipResult;
use zip::unstable::read::ZipIterable;
use zip::{CompressionMethod, ZipArchive};

use crate::bundle::{
    AFRESH, JOURNAL, LABEL, MAX_ENTRIES, MAX_ENTRY_BYTES, MAX_RATIO, OBJECTS, STATEMENT, STORE,
};

/// What may follow an entry that was written as a stream. It is too short to hold another.
const MAX_DESCRIPTOR_BYTES: u64 = 24;
/// Larger entries are hashed one at a time, so that more cores take no more memory.
const MAX_BYTES_A_CORE: u64 = 16 << 20;

/// An archive whose index and sizes have been checked.
pub struct Reader<R> {
    zip: ZipArchive<R>,
    name: String,
    /// Each file's place in the index and its size, by its name.
    entries: BTreeMap<String, (usize, u64)>,
}

impl<R: Read + Seek + Clone> Reader<R> {
    /// `name` stands for it in errors.
    pub fn open(name: &str, bytes: R) -> Result<Self> {
        let remedy = format!("give the file as `dda export` wrote it, or {AFRESH}");
        let cut =
            |_| Error::input(format!("{name} is cut short, or is not a bundle of dda's"), &remedy);
        let refuse =
            |problem: String| Err(Error::input(format!("{name} is refused: {problem}"), &remedy));

        let Some(listed) = entries_within_limit(bytes.clone()).map_err(cut)? else {
            return refuse(format!("it has over {}", count(MAX_ENTRIES, "file")));
        };
        let mut zip = ZipArchive::new(bytes).map_err(cut)?;
        // Another program might show the reviewer an entry that is not the one checked here.
        if zip.len() != listed || zip.validate_header_consistency().is_err() {
            return refuse("its entries repeat, overlap, or differ from its index".into());
        }
        let (mut entries, mut spans) = (BTreeMap::new(), Vec::new());
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(cut)?;
            let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
            if let Some(fault) = fault_of(&entry, &path) {
                return refuse(format!("its entry {path:.200} {fault}"));
            }
            let end = entry.data_start().unwrap_or(0).saturating_add(entry.compressed_size());
            spans.push(entry.header_start()..end);
            entries.extend((!entry.is_dir()).then_some((path, (index, entry.size()))));
        }
        if has_gaps(spans, zip.central_directory_start()) {
            return refuse(
                "it is another archive, or holds bytes that its index does not list".into(),
            );
        }
        if !entries.contains_key(LABEL) {
            return refuse(format!("it has no {LABEL} at its top, outside any folder"));
        }
        Ok(Self { zip, name: name.into(), entries })
    }

    /// Whether it can be replaced by another bundle without loss.
    pub fn has_only_names_of_a_bundle(&self) -> bool {
        let folders = [OBJECTS, STORE, &format!("{REPORTS}/")];
        self.entries.keys().all(|name| {
            [LABEL, JOURNAL, STATEMENT].contains(&name.as_str())
                || folders.iter().any(|folder| name.starts_with(folder))
        })
    }

    /// The bytes of the entry `name`.
    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let (file, mut zip) = (&self.name, self.zip.clone());
        let &(index, _) = self.entries.get(name).ok_or_else(|| {
            Error::input(format!("{file} is not a whole bundle: it lacks {name}"), AFRESH)
        })?;
        let damaged = |problem: String| {
            Error::altered(format!("{name} in {file} is damaged: {problem}"), AFRESH)
        };
        let entry = zip.by_index(index).map_err(|error| damaged(error.to_string()))?;
        let (size, mut bytes) = (entry.size(), Vec::new());
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| damaged(error.to_string()))?;
        if bytes.len() as u64 == size {
            Ok(bytes)
        } else {
            Err(damaged("it is not of the size that it states".into()))
        }
    }

    /// The error for a bundle that was changed in this way.
    pub fn altered(&self, how: String) -> Error {
        Error::altered(format!("{} was altered: {how}", self.name), AFRESH)
    }

    fn object(&self, name: &str, digest: Option<Digest>) -> Result<Hashed> {
        Some(Hashed::new(self.read(name)?))
            .filter(|object| Some(object.digest()) == digest)
            .ok_or_else(|| self.altered(format!("the bytes of {name:.200} have another digest")))
    }

    fn name_of(&self, digest: Digest) -> Option<String> {
        let names = [OBJECTS, STORE].map(|folder| format!("{folder}{digest}"));
        names.into_iter().find(|name| self.entries.contains_key(name))
    }
}

impl<R: Read + Seek + Clone + Send + Sync> Reader<R> {
    /// Hashes every object, and returns the names of the other entries.
    pub(crate) fn check_objects(&self) -> Result<BTreeSet<&str>> {
        let digest = |name: &str| {
            [OBJECTS, STORE].iter().find_map(|it| name.strip_prefix(it)).map(str::parse)
        };
        let (objects, others): (BTreeSet<_>, _) =
            self.entries.keys().map(String::as_str).partition(|name| digest(name).is_some());
        let check = |name: &str| self.object(name, digest(name).and_then(|it| it.ok())).map(drop);
        let (small, large): (Vec<_>, Vec<_>) =
            objects.into_iter().partition(|name| self.entries[*name].1 <= MAX_BYTES_A_CORE);
        let small: Vec<_> = small.into_par_iter().map(check).collect();
        small.into_iter().chain(large.into_iter().map(check)).collect::<Result<()>>()?;
        Ok(others)
    }
}

impl<R: Read + Seek + Clone + Send + Sync> ChunkSource for Reader<R> {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        self.object(
            &self.name_of(digest).unwrap_or_else(|| format!("{OBJECTS}{digest}")),
            Some(digest),
        )
    }
}

impl<R: Read + Seek + Clone + Send + Sync> Store for Reader<R> {
    fn has(&self, digest: Digest) -> bool {
        self.name_of(digest).is_some()
    }
}

/// Walks the index without keeping it. `ZipArchive` reads it into memory whole, and goes on to an
/// earlier one if it is damaged.
fn entries_within_limit(file: impl Read + Seek) -> ZipResult<Option<usize>> {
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
