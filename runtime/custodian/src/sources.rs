//! The custodian's snapshots, and what an analyst is told of them.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{ChunkSource, Digest, Error, Hashed, Result};
use dda_snapshot::{Manifest, SourceManifest, column_name};
use dda_workflow::{capture, stores_of};

use crate::Custodian;
use crate::book::{Book, Entry, is_within};

pub fn object_of(value: &impl serde::Serialize) -> Hashed {
    Hashed::new(serde_json::to_vec(value).expect("it has only text keys"))
}

/// What tells one source's looks from another's.
pub fn data_of(alias: &str, source: &SourceManifest) -> BTreeSet<String> {
    source.files.iter().map(|file| file.sha256.to_string()).chain([alias.into()]).collect()
}

impl Custodian {
    pub(crate) fn stored<T: serde::de::DeserializeOwned>(&self, digest: Digest) -> Result<T> {
        serde_json::from_slice(self.record.store().fetch(digest)?.bytes()).map_err(|_| {
            Error::input(
                "the custodian's store has an object that this dda cannot read",
                "install a newer dda",
            )
        })
    }

    /// The snapshot of a source as it is now. A database is asked at most once a day.
    pub(crate) fn snapshot(&self, alias: &str) -> Result<SourceManifest> {
        let source = self.settings.data_roots.get(alias).ok_or_else(|| {
            Error::refused(
                format!("it holds no source `{alias:.64}`"),
                "use the alias that the custodian gave you",
            )
        })?;
        let _turn = self.record.take_turn("snapshot")?;
        let book = self.book()?;
        let last = book.sources.iter().rfind(|it| it.0 == alias);
        let last = last.filter(|it| source.query.is_none() || is_within(24, &it.1));
        let earlier = last.map(|it| self.stored::<SourceManifest>(it.3)).transpose()?;
        // A new way of reading, or a column that is now personal, makes another snapshot.
        let reading = |it: &dda_snapshot::Source| serde_json::json!(it);
        let earlier = earlier.filter(|it| {
            it.table.as_ref().is_some_and(|it| reading(&it.schema.options) == reading(source))
        });
        let whole = capture(&self.record, (alias, source), earlier.as_ref(), &*self.host.progress)?;
        let whole = whole.ok_or_else(|| {
            Error::input(
                format!("source `{alias}` does not exist: {}", source.place()),
                "correct its `paths`",
            )
        })?;
        let object = object_of(&whole);
        if last.is_none_or(|it| it.3 != object.digest()) {
            self.record.store().put(&object)?;
            let told = object_of(&whole.as_held()).digest();
            self.note(&[Entry::Source { alias: alias.into(), told, whole: object.digest() }])?;
        }
        Ok(whole)
    }

    /// The snapshot of which an analyst's lock holds what was `told`. `None` if that is none of this
    /// custodian's, or if it has since withdrawn a source or called more of it personal.
    pub(crate) fn whole(&self, book: &Book, told: &Manifest) -> Result<Option<Manifest>> {
        let mut sources = BTreeMap::new();
        for (alias, source) in &told.sources {
            let digest = object_of(source).digest();
            let known = book.sources.iter().find(|it| it.0 == *alias && it.2 == digest);
            let then =
                source.table.as_ref().map(|it| it.schema.options.clone()).unwrap_or_default();
            let now =
                self.settings.data_roots.get(alias).filter(|now| then.would_show(now).is_none());
            let Some((.., whole)) = known.filter(|_| now.is_some()) else { return Ok(None) };
            sources.insert(alias.clone(), self.stored(*whole)?);
        }
        Ok(Some(Manifest { sources }))
    }

    /// Labels depend on the data, so under review they leave only for the columns that the file names.
    pub(crate) fn labels(
        &self,
        alias: &str,
        source: &SourceManifest,
        columns: &[String],
    ) -> BTreeMap<String, (Vec<String>, usize)> {
        let listed = self.settings.labels.get(alias).into_iter().flatten();
        let listed = BTreeSet::from_iter(listed.map(|name| column_name(name)));
        let files = stores_of(&self.record, &self.host).files_of(source);
        let asked = BTreeSet::from_iter(columns.iter().map(|name| column_name(name))).into_iter();
        let found =
            asked.filter(|it| listed.contains(it) || !self.settings.reviews()).filter_map(|name| {
                let found =
                    dda_snapshot::levels(&files, &source.table.as_ref()?.schema, &name, &())
                        .ok()?;
                Some((name, (found.labels, found.withheld)))
            });
        found.collect()
    }
}
