//! Runs on data that a custodian holds. They are replayed if the reader has a copy, and are otherwise
//! the custodian's word.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use dda_core::text::count;
use dda_core::{Digest, Hashed, Result};
use dda_record::sources::{self, LockedSource, in_source};
use dda_record::state::State;
use dda_signing::ssh::PublicKey;
use dda_snapshot::{Key, Manifest};

use crate::compare::{Findings, Mismatch};
use crate::derive::copies_of;
use crate::replay::Replayer;
use crate::verdict::Depth;

impl Replayer<'_> {
    /// Makes the chunks of each held snapshot of whose every source the reader has given a copy.
    pub(crate) fn check_held(
        &self,
        all: &[LockedSource],
        depth: &Depth,
        found: &mut Findings,
    ) -> Result<()> {
        let mut derived = Vec::new();
        for locked @ LockedSource { alias, source, .. } in all.iter().filter(|it| it.source.held) {
            let Some(copies) = depth.given.get(alias).and_then(|it| copies_of(source, it)) else {
                continue;
            };
            self.infer_again(locked, &copies, found)?;
            // Any key gives pseudonyms of the sizes that a run saw, and no run that read them is replayed.
            let (schema, key) =
                (source.table.as_ref().map(|it| it.schema.clone()), Key::new(&Hashed::new([])));
            let whole = dda_snapshot::store(&copies, schema, Some(&key), &*self.stores, &());
            derived.push((source, whole.map_err(in_source(alias))?));
            found.notes.push(format!("`{alias}` was derived from your copy, which has the SHA-256 that its custodian signed"));
        }
        for snapshot in self
            .state
            .locks
            .iter()
            .filter(|it| it.event.custodian.is_some())
            .filter_map(|it| it.snapshot)
        {
            let held = sources::manifest(&*self.stores, snapshot)?.sources.into_iter();
            let whole = held.map(|(alias, held)| {
                Some((alias, derived.iter().find(|it| *it.0 == held)?.1.clone()))
            });
            if let Some(sources) = whole.collect() {
                self.stores.remake(snapshot, &Manifest { sources }.to_object())?;
            }
        }
        Ok(())
    }

    /// The ids of the runs that only their custodian can make: it has the data, or the key of the
    /// pseudonyms that they read.
    pub(crate) fn attested(&self) -> Result<BTreeSet<String>> {
        let (mut attested, mut personal) =
            (BTreeSet::new(), BTreeMap::<Digest, Vec<String>>::new());
        for run in self.state.replayable().into_iter().filter(|run| run.is_held) {
            let snapshot = run.start.snapshot;
            if let Entry::Vacant(new) = personal.entry(snapshot) {
                let sources = self.manifest(snapshot)?.sources;
                let files = sources.iter().flat_map(|(alias, source)| {
                    let columns =
                        source.table.iter().flat_map(|it| it.schema.columns.iter().zip(0..));
                    columns
                        .filter(|it| it.0.pii)
                        .map(move |(_, at)| format!("/tables/{alias}/{at}."))
                });
                new.insert(files.collect());
            }
            let mut read = run.result().into_iter().flat_map(|end| &end.read);
            if self.stores.as_seen(snapshot) == snapshot
                || read.any(|file| personal[&snapshot].iter().any(|it| file.starts_with(it)))
                || run.start.needs.values().any(|step| attested.contains(step))
            {
                attested.insert(run.start.run.clone());
            }
        }
        Ok(attested)
    }
}

/// Says what the `attested` runs and tests rest on, and leaves open those whose custodian the reader
/// does not trust.
pub(crate) fn weigh(state: &State, attested: &[String], depth: &Depth, found: &mut Findings) {
    let mut by_key = BTreeMap::<_, Vec<_>>::new();
    for id in attested {
        let lock = state.lock_of(id);
        by_key.entry(lock.and_then(|lock| state.custodian_of(lock))).or_default().push(id);
    }
    for (key, ids) in by_key {
        let key = key.and_then(|key| PublicKey::parse(key).ok());
        let who = format!(
            "the custodian {}",
            key.as_ref().map(PublicKey::fingerprint).unwrap_or_default()
        );
        let (again, taken): (Vec<_>, Vec<_>) =
            ids.into_iter().partition(|id| depth.replayed_there.contains_key(*id));
        for id in again.iter().filter(|id| !depth.replayed_there[**id]) {
            let what = format!("what {who} gets for {id} today");
            found.mismatches.push(Mismatch::of_data(what, "its receipt", "otherwise"));
        }
        found.notes.extend(
            (!again.is_empty())
                .then(|| format!("{who} has made {} again for you", count(again.len(), "run"))),
        );
        let said = format!("{who} attested {}, not replayed here", count(taken.len(), "run"));
        if taken.is_empty() {
            continue;
        } else if key.is_some_and(|key| depth.trusted.contains(&key)) {
            found.notes.push(format!("{said}; you trust that key"));
        } else {
            let remedy = "get the custodian's key from them, and give its file with `--trust FILE`; or replay the runs on your own copy, with `--data`";
            let runs = Vec::from_iter(taken.iter().filter_map(|id| state.look(id)));
            found.leave(
                &runs,
                format!("{said}, and you have not said that you trust that key"),
                remedy,
            );
        }
    }
}
