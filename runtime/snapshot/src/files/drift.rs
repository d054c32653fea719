//! Whether the live files still are what the snapshot holds. Runs never read them, so drift is
//! reported and fails nothing.

use std::path::Path;

use dda_core::{Digest, Hashed};

use crate::input::CHUNK_BYTES;
use crate::{Located, RawFile, SourceManifest, partition, sha256};

/// Ties a large file's size and times to its digest, as git's index does. Small files are simply
/// hashed, and get none.
pub fn stamp(path: &Path, file: &RawFile) -> Option<Hashed> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.len() > CHUNK_BYTES)?;
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = metadata.created().ok();
    Some(Hashed::new(format!(
        "{} {} {:?} {changed:?}",
        file.sha256,
        metadata.len(),
        metadata.modified().ok()?
    )))
}

/// How the `live` files differ from `source`, if they do. `stamped` knows the stamps made with it.
pub fn drift(
    source: &SourceManifest,
    live: &[Located],
    stamped: impl Fn(Digest) -> bool,
) -> Option<String> {
    // The first release left out of a name the `key=value` folders that all files share.
    let may_lack_folders = source.table.is_none() || source.rules() == crate::Rules::First;
    let is_named = |(live, file): (&Located, &RawFile)| {
        live.name.strip_suffix(&file.name).is_some_and(|above| {
            let shared = above.strip_suffix('/').filter(|_| may_lack_folders);
            above.is_empty()
                || shared
                    .is_some_and(|all| all.split('/').all(|one| partition::split(one).is_some()))
        })
    };
    if live.len() != source.files.len() || !live.iter().zip(&source.files).all(is_named) {
        return Some("its paths now match other files".into());
    }
    let unchanged = |path: &Path, file: &RawFile| {
        path.metadata().is_ok_and(|metadata| metadata.len() == file.size)
            && (stamp(path, file).is_some_and(|stamp| stamped(stamp.digest()))
                || sha256(path) == Ok(file.sha256))
    };
    let (changed, _) =
        live.iter().zip(&source.files).find(|(live, file)| !unchanged(&live.path, file))?;
    Some(format!("{} has changed", changed.name))
}
