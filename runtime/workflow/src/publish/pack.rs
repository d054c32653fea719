//! Compressing the entries of a bundle, the same way every time.

use std::collections::BTreeSet;
use std::io::{self, Cursor, Write};

use dda_core::{ChunkSource, Digest, Error, Hashed, Host, IoContext, Result};
use dda_verify::bundle::{MAX_ENTRY_BYTES, MAX_RATIO, STORE};
use dda_verify::stores::Stores;
use rayon::prelude::*;
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// How many entries are compressed side by side, and so are in memory at once.
const AT_ONCE: usize = 16;

pub type Archive = ZipArchive<Cursor<Vec<u8>>>;

/// Hands `add` an archive of each object, under the name of its folder.
pub fn pack(
    objects: &[(&str, &Digest)],
    (host, stores): (&Host, &Stores),
    mut add: impl FnMut(Archive) -> Result<()>,
) -> Result<()> {
    host.progress.doing("packing");
    host.progress.begin(objects.len() as u64);
    for batch in objects.chunks(AT_ONCE) {
        let entries = batch.par_iter().map(|(folder, digest)| {
            compressed(&format!("{folder}{digest}"), stores.fetch(**digest)?.bytes())
        });
        entries.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(&mut add)?;
        host.progress.advance(batch.len() as u64);
    }
    Ok(())
}

/// A large file of an engine takes a while to compress, and is the same in every bundle.
pub fn packed_once(
    objects: &BTreeSet<Digest>,
    (host, stores): (&Host, &Stores),
) -> Result<Archive> {
    let names: Vec<_> = objects.iter().map(|digest| &digest.as_bytes()[..]).collect();
    let packed = host.engines.cached(Digest::derive("dda packed", &names), &|| {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let objects: Vec<_> = objects.iter().map(|digest| (STORE, digest)).collect();
        pack(&objects, (host, stores), |entry| in_memory(zip.merge_archive(entry)))?;
        Ok(Hashed::new(in_memory(zip.finish())?.into_inner()))
    })?;
    in_memory(ZipArchive::new(Cursor::new(packed.into_bytes())))
}

fn in_memory<T>(result: ZipResult<T>) -> Result<T> {
    result.map_err(io::Error::from).or_cannot("compress", "the engine")
}

/// An archive of one entry.
pub fn compressed(name: &str, bytes: &[u8]) -> Result<Archive> {
    if bytes.len() as u64 > MAX_ENTRY_BYTES {
        return Err(Error::refused(
            format!("{name} is over 1 GiB, the most that a bundle takes in one file"),
            "hand over a clone and the source files",
        ));
    }
    let with = |method, level| -> ZipResult<_> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file(
            name,
            SimpleFileOptions::DEFAULT.compression_method(method).compression_level(level),
        )?;
        zip.write_all(bytes)?;
        zip.finish_into_readable()
    };
    let packed = with(CompressionMethod::Deflated, Some(2)).and_then(|mut zip| {
        let room = zip.by_index_raw(0)?.compressed_size();
        if bytes.len() as u64 <= room.saturating_mul(MAX_RATIO) {
            Ok(zip)
        } else {
            with(CompressionMethod::Stored, None)
        }
    });
    packed.map_err(io::Error::from).or_cannot("compress", name)
}
