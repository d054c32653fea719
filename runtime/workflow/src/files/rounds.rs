//! Finding the other rounds of a repeated analysis, and taking in their records.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use dda_core::{ChunkSource, Digest, Hashed, Result};
use dda_evidence::{Notes, Workdir};
use dda_record::event::{Event, Exposure, Shared};
use dda_record::journal::Journal;
use dda_record::ledger::Ledger;
use dda_record::rounds::Round;
use dda_record::sources::manifest;
use dda_record::state::{Lock, State};
use dda_snapshot::{Manifest, Table};

use crate::files::session::Session;

/// Keeps each object that is fetched through it.
struct Gathering<'a>(&'a dyn ChunkSource, Mutex<BTreeMap<Digest, Hashed>>);

impl ChunkSource for Gathering<'_> {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        let object = self.0.fetch(digest)?;
        self.1.lock().unwrap_or_else(PoisonError::into_inner).insert(digest, object.clone());
        Ok(object)
    }
}

/// Another round's journal, with the objects that a report and the gates need of it.
pub(crate) struct Copy {
    pub round: Round,
    lines: usize,
    objects: Vec<Hashed>,
}

impl Copy {
    fn of((journal, state): (&Journal, &State), objects: &dyn ChunkSource) -> Result<Self> {
        let (gathering, text) =
            (Gathering(objects, Mutex::default()), Hashed::new(journal.to_bytes()));
        dda_verify::report::rounds::quoted(&gathering, (journal, state))?;
        let snapshots = state.looks().map(|run| run.start.snapshot);
        let texts = state.lock().into_iter().flat_map(|lock| [lock.event.spec, lock.event.config]);
        let mut named: Vec<_> = snapshots.chain(texts).collect();
        named.dedup();
        named.into_iter().try_for_each(|digest| gathering.fetch(digest).map(drop))?;
        let approved = Ledger::of_repeats(state, &gathering)?.is_some();
        let round = Round { analysis: state.id.clone(), journal: text.digest(), approved };
        let gathered = gathering.1.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Self {
            round,
            lines: journal.lines().len(),
            objects: gathered.into_values().chain([text]).collect(),
        })
    }

    pub fn event(&self) -> (Event, Vec<&Hashed>) {
        (Event::Round(self.round.clone()), self.objects.iter().collect())
    }
}

/// The fullest copy of each round that the repository, the register or one of those rounds knows of.
pub(crate) fn find(
    workdir: &Workdir,
    (journal, state): (&Journal, &State),
    with_own: bool,
) -> Result<Vec<Copy>> {
    let is_wanted = |id: &str| with_own || id != state.id;
    let (first, mut found) = (state.first_round(), BTreeMap::<String, Copy>::new());
    let mut take = |journal: &Journal, objects: &dyn ChunkSource| {
        let repeats = || journal.lines().iter().any(|line| line.kind == "repeat");
        let is_alone = !is_wanted(first) && state.rounds.is_empty();
        if (is_alone || journal.id().as_deref() != Some(first)) && !repeats() {
            return Ok(());
        }
        let round = State::fold(journal)?;
        if round.first_round() != first {
            return Ok(());
        }
        let held = round.rounds.iter().map(|held| held.event.open(objects));
        for one in held.chain([Ok((journal.clone(), round.clone()))]) {
            let (journal, state) = one?;
            if is_wanted(&state.id)
                && found.get(&state.id).is_none_or(|known| known.lines < journal.lines().len())
            {
                found.insert(state.id.clone(), Copy::of((&journal, &state), objects)?);
            }
        }
        Ok::<_, dda_core::Error>(())
    };
    take(journal, workdir)?;
    let mut others = workdir.neighbours(&Notes::default())?;
    for id in workdir.register().rounds_of(first).into_iter().chain([first.into()]) {
        others.extend(workdir.registered(&id)?);
    }
    others.iter().try_for_each(|other| take(&other.journal, other))?;
    Ok(found.into_values().collect())
}

/// That of the round whose plan and code this one began with.
pub(crate) fn last_lock(workdir: &Workdir, state: &State) -> Result<Option<Lock>> {
    let after = state.repeat.as_ref().map(|repeat| &repeat.after);
    let round = state.rounds.iter().find(|held| Some(&held.event.analysis) == after);
    Ok(round
        .map(|held| held.event.open(workdir))
        .transpose()?
        .and_then(|(_, it)| it.lock().cloned()))
}

/// Takes in the rounds that have begun or gone on since.
pub(crate) fn catch_up(session: &mut Session) -> Result<()> {
    let mut found = find(session.workdir, (session.writer.journal(), &session.state), false)?;
    let is_held =
        |copy: &Copy| session.state.rounds.iter().any(|it| it.event.journal == copy.round.journal);
    found.retain(|copy| !is_held(copy));
    session.record_all(&Vec::from_iter(found.iter().map(Copy::event)))
}

/// Journals the rows of `locked` that another round has looked at.
pub(crate) fn record_shared_rows(session: &mut Session, locked: &Manifest) -> Result<()> {
    let (workdir, mut found) = (session.workdir, Vec::new());
    for held in &session.state.rounds {
        let (_, round) = held.event.open(workdir)?;
        let mut looked_at: Vec<_> = round.looks().map(|run| run.start.snapshot).collect();
        looked_at.dedup();
        let looked_at =
            looked_at.into_iter().map(|it| manifest(workdir, it)).collect::<Result<Vec<_>>>()?;
        let stores = [Some(workdir.store()), workdir.store_of(&round.id)];
        for (alias, source) in &locked.sources {
            let seen = looked_at.iter().flat_map(|it| it.sources.get(alias)).map(|earlier| {
                let (ours, theirs) = source
                    .table
                    .as_ref()
                    .zip(earlier.table.as_ref())
                    .filter(|_| !source.held && !earlier.held)?;
                let compare =
                    |store| Table::overlap((ours, &workdir.store()), (theirs, store)).ok();
                stores.iter().flatten().find_map(|store| compare(store))
            });
            let shared = match seen.collect::<Option<Vec<_>>>() {
                None => Some(Shared::Unknown),
                Some(seen) => seen
                    .iter()
                    .filter(|it| it.is_beyond_chance)
                    .map(|it| it.rows)
                    .max()
                    .map(Shared::Rows),
            };
            let exposure = Exposure {
                analysis: round.id.clone(),
                source: Some(alias.clone()),
                shared,
                ..Exposure::default()
            };
            if shared.is_some() && !session.state.exposures.contains(&exposure) {
                workdir.notes.push(exposure.in_words());
                found.push((Event::Exposure(exposure), Vec::new()));
            }
        }
    }
    session.record_all(&found)
}
