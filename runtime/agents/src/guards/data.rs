//! Data is read only through the kernel, and a source is not changed.

use std::path::PathBuf;

use dda_core::text::shell_word;

use super::{Finding, shown};
use crate::effects::{Effects, Extent, FilePattern};
use crate::situation::Situation;

const NARROW: &str = "to search or copy other files, name their folder or leave this one out";

pub fn check(effects: &Effects, situation: &Situation) -> Finding {
    for (alias, pattern) in &situation.sources {
        if let Some(file) = changed(effects, &FilePattern::new(pattern)) {
            return Some((
                format!("this would change {}, of the source {alias}", shown(&file, situation)),
                "leave the source as it is, and clean it in a variant (`dda rehearse FILE`); for new \
                 data, name a new file in the config, and after the lock run `dda lock --amend REASON`"
                    .into(),
            ));
        }
        if let Some(file) = effects.reads_of(pattern).first() {
            let values = match situation.locked {
                None => "`dda rehearse FILE` tries a variant on made-up data",
                Some(_) => "`dda profile` and `dda run` read its values, on the record",
            };
            let remedy =
                format!("`dda meta {}` shows its columns, and {values}", shell_word(alias));
            let is_named = effects.reads().contains(&file.as_path());
            return Some((
                format!("this would read {}, of the source {alias}", shown(file, situation)),
                if is_named { remedy } else { format!("{remedy}; {NARROW}") },
            ));
        }
    }
    let (store, key) = (situation.git.join("dda/store"), situation.git.join("dda/pseudonym-key"));
    let named = effects.reads().into_iter().find(|file| file.starts_with(&store) || *file == key);
    let searched = || {
        let reached = |place: &&PathBuf| {
            effects.trees.iter().any(|tree| tree.root.starts_with(place) || tree.holds(place))
                && place.exists()
        };
        [&store, &key].into_iter().find(reached).map(PathBuf::as_path)
    };
    let path = named.or_else(searched)?;
    Some((
        format!("this would read {}, in dda's store of the data", shown(path, situation)),
        format!("`dda show VARIANT [OUTPUT]` prints what a run made; {NARROW}"),
    ))
}

/// A file of the source that exists, and would be altered.
fn changed(effects: &Effects, source: &FilePattern) -> Option<PathBuf> {
    effects.changes.iter().find_map(|write| {
        if source.matches(&write.path) && write.path.is_file() {
            return write.alters(&write.path).then(|| write.path.clone());
        }
        let is_recursive = matches!(write.extent, Extent::Below(_) | Extent::CopyOf(_));
        let may_reach = is_recursive && source.may_be_below(&write.path) && write.path.is_dir();
        may_reach.then(|| source.files().into_iter().find(|file| write.alters(file))).flatten()
    })
}
