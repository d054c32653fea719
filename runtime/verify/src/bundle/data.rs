//! Which of the data a bundle holds. Writing one and checking one both ask here.

use std::collections::BTreeSet;

use dda_core::{Digest, Error, Result};
use dda_record::sources::LockedSource;
use dda_snapshot::{Column, RawFile, SourceManifest};

fn columns(source: &SourceManifest) -> impl Iterator<Item = &Column> {
    source.table.iter().flat_map(|table| &table.schema.columns)
}

fn is_personal(source: &SourceManifest) -> bool {
    source.table.as_ref().is_some_and(|table| table.schema.has_pii())
}

/// None of a source with personal data, which leaves only as columns.
pub fn raw_files(source: &SourceManifest) -> &[RawFile] {
    if is_personal(source) { &[] } else { &source.files }
}

/// The chunks of every locked source that may leave.
///
/// # Errors
/// If one lock holds in the clear what another has marked as personal.
pub fn chunks(sources: &[LockedSource]) -> Result<BTreeSet<Digest>> {
    let mut digests = BTreeSet::new();
    for LockedSource { alias, source, .. } in sources.iter().filter(|it| !it.source.held) {
        let is_hidden = |name: &str| {
            let versions = sources.iter().filter(|other| other.alias == *alias);
            versions.flat_map(|it| columns(&it.source)).any(|it| it.pii && it.name == name)
        };
        let personal = sources.iter().filter(|other| is_personal(&other.source));
        let shares_a_file = personal
            .flat_map(|other| &other.source.files)
            .any(|file| raw_files(source).iter().any(|own| own.sha256 == file.sha256));
        if shares_a_file || columns(source).any(|column| !column.pii && is_hidden(&column.name)) {
            return Err(Error::refused(
                format!(
                    "a snapshot of `{alias}` holds in the clear what is marked elsewhere as `pii_columns`"
                ),
                "export it with --no-data",
            ));
        }
        let of_files = raw_files(source).iter().flat_map(|file| &file.chunks);
        let of_columns = source.table.iter().flat_map(|table| table.chunks.iter().flatten());
        digests.extend(of_files.chain(of_columns).map(|chunk| chunk.digest));
    }
    Ok(digests)
}
